"""A model's rules as CSV."""

from rulelab.models.model import Model
from rulelab.writing import csv_text


def as_csv(model: Model) -> str:
    columns = model.rules.as_columns()
    columns["text"] = [rule.text for level in model.rules.described() for rule in level.rules]
    cells = ([cell if cell == cell else None for cell in column] for column in columns.values())
    return csv_text(list(columns), cells)
