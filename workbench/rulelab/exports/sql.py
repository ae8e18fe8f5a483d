"""A model as one query that SQLite, PostgreSQL and DuckDB all run, or that sqlglot translates.

The query's steps read the cells and decide. SQL has no portable way to drop those steps' columns
from a table whose other columns are unknown. So the steps score each distinct set of cells, and
the table is joined to that. A join may reorder the rows, so the plainest export, of labels alone
in no dialect, runs the same steps as a subquery for each row.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from rulelab.errors import InputError
from rulelab.exports import sql_cells
from rulelab.exports.forms import antecedents, is_exportable
from rulelab.exports.sql_deciders import Writer
from rulelab.exports.sql_dialects import Dialect, dialect_named
from rulelab.exports.sql_predicates import SqlPredicates
from rulelab.exports.sql_query import Steps
from rulelab.exports.sql_steps import CELL, raw_name
from rulelab.exports.sql_text import NEWLINE_IN_TEXT, ROW, indented, name, own_name
from rulelab.models.model import Model
from rulelab.text import counted, printable

KEY = own_name("key")


def as_sql(
    model: Model, table: str, dialect: str | None, probabilities: bool, unquoted: bool
) -> str | None:
    """A query for the table's rows with `prediction` added; None if the decider is of no form."""
    target = dialect_named(dialect)
    if not is_exportable(model.level.decider):
        return None
    if not all(parts := table.split(".")):
        raise InputError(f"{table!r} is not the name of a table.")

    def stored(identifier: str) -> str:
        return name(target.unquoted(identifier) if unquoted else identifier)

    predicates = SqlPredicates(model.disclosed)
    for level in model.levels:
        antecedents(level.rules, predicates, "".join)
    tested = list(predicates.tested.values())
    cells = {
        raw_name(one): f"{ROW}.{stored((one.spelling.made_from or one).name)}" for one in tested
    }
    source = f"{'.'.join(map(stored, parts))} AS {ROW}"

    join = _Join(cells, source, target)
    is_joined = probabilities or dialect is not None
    steps = Steps(target.limit if is_joined else "LIMIT 1 OFFSET 0")
    steps.start(join.distinct() if is_joined else f"SELECT {_listed(cells) or '1 AS one'}")
    sql_cells.read(tested, steps)
    writer = Writer(model.level.rules, predicates, steps, probabilities)
    verdict = writer.verdict(model.level.decider)
    if is_joined:
        labels = model.level.rules.classes.texts if probabilities else ()
        titles = (name(f"probability_{label}") for label in labels)
        added = dict(zip(titles, verdict.probabilities, strict=True))
        query = join.query(steps, {"prediction": verdict.label} | added)
    else:
        label = indented(f"{steps}\nSELECT {verdict.label}\nFROM {steps.last} AS {CELL}")
        # DuckDB turns a subquery into a join, which would shuffle the rows.
        query = (
            f"SELECT {ROW}.*, (\n{label}\n) AS prediction\n"
            f"FROM {source}\nORDER BY ROW_NUMBER() OVER ()"
        )
    query = query.replace(NEWLINE_IN_TEXT, "\n")
    if target.translation:
        from rulelab.exports.sql_translation import translated

        query = translated(query, target.translation)
    return f"-- {printable(model.scheme)}: {counted(model.n_rules, 'rule')}.\n{query};\n"


@dataclass(frozen=True)
class _Join:
    """The first and last parts of a query that scores each distinct set of the table's cells."""

    cells: Mapping[str, str]
    """The table's columns that rules test, by their names in the steps."""
    source: str
    target: Dialect

    def distinct(self) -> str:
        if not self.cells:
            return "SELECT 1 AS one"
        listed = _listed({**self.cells, KEY: self._key(self.cells.values())})
        return f"SELECT DISTINCT\n{indented(listed)}\nFROM {self.source}"

    def query(self, steps: Steps, added: Mapping[str, str]) -> str:
        """The table's rows, each with the results for its cells."""
        kept = {raw: f"{CELL}.{raw}" for raw in self.cells}
        kept |= {KEY: self._key(kept.values())} if kept else {}
        results = {title: own_name(f"result {at}") for at, title in enumerate(added, 1)}
        kept |= {results[title]: sql for title, sql in added.items()}
        steps.select([_listed(kept)])
        if self.target.pads_join:
            steps.pad(len(kept), self.source)
        shown = _listed({title: f"scored.{result}" for title, result in results.items()})
        query = (
            f"{steps}\nSELECT\n  {ROW}.*,\n{indented(shown)}\n"
            f"FROM {self.source} CROSS JOIN {steps.last} AS scored"
        )
        if not self.cells:
            return query
        # The key makes the join quick. The values tell apart numbers that print alike.
        tests = [f"scored.{KEY} = {self._key(self.cells.values())}"]
        tests += [f"(scored.{raw} = {cell} OR {cell} IS NULL)" for raw, cell in self.cells.items()]
        return f"{query}\nWHERE " + "\n  AND ".join(tests)

    def _key(self, cells: Iterable[str]) -> str:
        """One text for some cells, in which gaps and letter case count."""
        texts = (f"COALESCE('[' || CAST({cell} AS TEXT) || ']', '-')" for cell in cells)
        return f"{self.target.digest}(\n" + indented("\n|| ".join(texts)) + "\n)"


def _listed(columns: Mapping[str, str]) -> str:
    return ",\n".join(f"{sql} AS {title}" for title, sql in columns.items())
