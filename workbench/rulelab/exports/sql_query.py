"""A query as a chain of named steps, each of which computes columns from those before it."""

from collections.abc import Iterable, Mapping, Sequence

from rulelab.exports.sql_steps import CELL
from rulelab.exports.sql_text import indented, own_name


class Steps:
    """`limit` ends each step, or else a database copies an expression to wherever it is used."""

    def __init__(self, limit: str) -> None:
        self._limit = limit
        self._steps: list[str] = []
        self._names: set[str] = set()

    def __str__(self) -> str:
        return "WITH " + ",\n".join(self._steps)

    @property
    def last(self) -> str:
        return f"rulelab_{len(self._steps)}"

    def start(self, select: str) -> None:
        """Add a step that is given whole."""
        body = indented(f"{select}\n{self._limit}".rstrip())
        self._steps.append(f"rulelab_{len(self._steps) + 1} AS (\n{body}\n)")

    def select(self, columns: Iterable[str], remark: str = "") -> None:
        """Add a step with only these columns."""
        listed = indented(",\n".join(columns))
        self.start(
            f"-- {remark}\n" * bool(remark) + f"SELECT\n{listed}\nFROM {self.last} AS {CELL}"
        )

    def add(self, columns: Sequence[tuple[str, str]], remark: str = "") -> list[str]:
        """Add a step with more columns, each a title and an expression. Returns how to use them."""
        names = [self._unused(title) for title, _ in columns]
        added = (f"{sql} AS {name}" for name, (_, sql) in zip(names, columns, strict=True))
        self.select([f"{CELL}.*", *added], remark)
        return [f"{CELL}.{name}" for name in names]

    def keep(self, columns: Mapping[str, str]) -> None:
        """Add a step with only these expressions, by their names."""
        self.select(f"{sql} AS {name}" for name, sql in columns.items())

    def _unused(self, title: str) -> str:
        name, count = own_name(title), 1
        while name.lower() in self._names:
            name = own_name(f"{title} {(count := count + 1)}")
        self._names.add(name.lower())
        return name
