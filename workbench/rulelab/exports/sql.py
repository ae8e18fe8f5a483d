"""A model as one query that SQLite, PostgreSQL and DuckDB all run, or that sqlglot translates.

The query's steps read the cells and decide. SQL has no portable way to drop those steps' columns
from a table whose other columns are unknown. So the steps score each distinct set of cells, and
the table is joined to that. A join may reorder the rows, so the plainest export, of labels alone
in no dialect, runs the same steps as a subquery for each row.
"""

import re
from collections.abc import Mapping

from rulelab.data.attribute import Attribute
from rulelab.errors import InputError
from rulelab.exports import sql_cells
from rulelab.exports.forms import antecedents, is_exportable
from rulelab.exports.sql_deciders import Writer
from rulelab.exports.sql_dialects import dialect_named
from rulelab.exports.sql_predicates import SqlPredicates
from rulelab.exports.sql_query import Steps
from rulelab.exports.sql_steps import CELL, raw_name
from rulelab.exports.sql_text import NEWLINE_IN_TEXT, ROW, indented, name, own_name
from rulelab.models.model import Model
from rulelab.text import counted, printable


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
        return name(_folded(identifier) if unquoted and target.folds_names else identifier)

    predicates = SqlPredicates(model.disclosed)
    for level in model.levels:
        antecedents(level.rules, predicates, "".join)
    tested = list(predicates.tested.values())
    cells = {
        raw_name(one): f"{ROW}.{stored((one.spelling.made_from or one).name)}" for one in tested
    }
    source = f"{'.'.join(map(stored, parts))} AS {ROW}"

    is_joined = probabilities or dialect is not None
    steps = Steps(target.limit if is_joined else "LIMIT 1 OFFSET 0")
    steps.start(_distinct(cells, source) if is_joined else f"SELECT {_listed(cells) or '1 AS one'}")
    sql_cells.read(tested, steps)
    writer = Writer(model.level.rules, predicates, steps, probabilities)
    verdict = writer.verdict(model.level.decider)
    if is_joined:
        titles = _probability_names(model.level.rules.classes) if probabilities else []
        added = dict(zip(titles, verdict.probabilities, strict=True))
        query = _joined(steps, cells, source, {"prediction": verdict.label} | added)
    else:
        label = indented(f"{steps}\nSELECT {verdict.label}\nFROM {steps.last} AS {CELL}")
        # DuckDB turns a subquery into a join, which would shuffle the rows.
        query = (
            f"SELECT {ROW}.*, (\n{label}\n) AS prediction\n"
            f"FROM {source}\nORDER BY ROW_NUMBER() OVER ()"
        )
    head = f"-- {printable(model.scheme)}: {counted(model.n_rules, 'rule')}."
    return f"{head}\n{target.written(query.replace(NEWLINE_IN_TEXT, chr(10)))};\n"


def _folded(identifier: str) -> str:
    """A name as PostgreSQL stores it if it is given without quotes, where it can be so given."""
    if not re.fullmatch(r"[^\W\d][\w$]*", identifier):
        return identifier
    return re.sub("[A-Z]", lambda letter: letter[0].lower(), identifier)


def _probability_names(classes: Attribute) -> list[str]:
    return [name(f"probability_{label}") for label in classes.texts]


def _distinct(cells: Mapping[str, str], source: str) -> str:
    if not cells:
        return "SELECT 1 AS one"
    keys = {own_name(f"key {at}"): _key(cell) for at, cell in enumerate(cells.values(), 1)}
    return f"SELECT DISTINCT\n{indented(_listed({**cells, **keys}))}\nFROM {source}"


def _joined(steps: Steps, cells: Mapping[str, str], source: str, added: Mapping[str, str]) -> str:
    """The table's rows, each with the results for its cells."""
    kept: dict[str, str] = {}
    tests = []
    for at, (raw, cell) in enumerate(cells.items(), 1):
        key = own_name(f"key {at}")
        kept |= {raw: f"{CELL}.{raw}", key: _key(f"{CELL}.{raw}")}
        # The text makes the join quick. The value tells apart numbers that print alike.
        tests.append(f"scored.{key} = {_key(cell)} AND (scored.{raw} = {cell} OR {cell} IS NULL)")
    results = {title: own_name(f"result {at}") for at, title in enumerate(added, 1)}
    steps.keep(kept | {results[title]: sql for title, sql in added.items()})
    shown = _listed({title: f"scored.{result}" for title, result in results.items()})
    return (
        f"{steps}\nSELECT\n  {ROW}.*,\n{indented(shown)}\n"
        f"FROM {source} CROSS JOIN {steps.last} AS scored"
        + "\nWHERE " * bool(tests)
        + "\n  AND ".join(tests)
    )


def _key(cell: str) -> str:
    """A text that is never NULL. Its brackets make a trailing space count in MySQL."""
    return f"COALESCE('[' || CAST({cell} AS TEXT) || ']', '')"


def _listed(columns: Mapping[str, str]) -> str:
    return ",\n".join(f"{sql} AS {title}" for title, sql in columns.items())
