"""A model in the formats of other programs. Exporters read only the core's forms of decider."""

from rulelab.errors import InputError, suggest
from rulelab.exports.pmml import as_pmml
from rulelab.exports.sql import as_sql
from rulelab.models.model import Model
from rulelab.writing import csv_text

FORMATS = ("csv", "sql", "pmml")


def export(model: Model, to: str, *, table: str = "data") -> str:
    """The rules as "csv"; the classifier as an "sql" query on `table`, or as a "pmml" rule set."""
    if to not in FORMATS:
        raise InputError(f"There is no format {to!r}. {suggest(to, FORMATS)}")
    if to == "csv":
        return _as_csv(model)
    if text := as_sql(model, table) if to == "sql" else as_pmml(model):
        return text
    able = "sql and csv" if to == "pmml" and as_sql(model, table) else "csv, for the rules alone,"
    raise InputError(
        f"{to} cannot express how this model decides. {model.level.decider.describe()}"
        f" Only {able} can."
    )


def _as_csv(model: Model) -> str:
    columns = model.rules.as_columns()
    columns["text"] = [rule.text for level in model.rules.described() for rule in level.rules]
    cells = ([cell if cell == cell else None for cell in column] for column in columns.values())
    return csv_text(list(columns), cells)
