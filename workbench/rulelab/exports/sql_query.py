"""A query as a chain of named steps, each of which computes columns from those before it."""

from collections.abc import Iterable, Sequence

from rulelab.exports.sql_steps import CELL
from rulelab.exports.sql_text import indented, own_name


class Steps:
    """`limit` ends each step, or else a database copies an expression to wherever it is used."""

    def __init__(self, limit: str) -> None:
        self._limit = limit
        self._steps: list[str] = []
        self._names: set[str] = set()
        self._added: dict[tuple[tuple[str, str], ...], list[str]] = {}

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
        """Add columns, each a title and an expression, unless they are there. Returns them."""
        if known := self._added.get(key := tuple(columns)):
            return list(known)
        names = [self._unused(title) for title, _ in columns]
        added = (f"{sql} AS {name}" for name, (_, sql) in zip(names, columns, strict=True))
        self.select([f"{CELL}.*", *added], remark)
        self._added[key] = [f"{CELL}.{name}" for name in names]
        return list(self._added[key])

    def pad(self, columns: int, source: str) -> None:
        """Add a step that adds no row, but is taken to be as large as the source.

        SQLite expects fewer rows after each step, and in the end too few to index for a join.
        """
        self.start(
            f"-- This adds no row. It has SQLite make an index for the join.\n"
            f"SELECT * FROM {self.last}\n"
            f"UNION ALL SELECT {', '.join(['NULL'] * columns)} FROM {source} WHERE 1 = 0"
        )

    def _unused(self, title: str) -> str:
        name, count = own_name(title), 1
        while name.lower() in self._names:
            name = own_name(f"{title} {(count := count + 1)}")
        self._names.add(name.lower())
        return name
