"""Dividing rows by one of their columns, into few enough groups to read."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from rulelab.arrays import Floats, Ints
from rulelab.data.attribute import Attribute
from rulelab.data.cells import Loose
from rulelab.data.load import load
from rulelab.data.table import Table
from rulelab.errors import InputError
from rulelab.models.profile import Histogram
from rulelab.rules.conditions import intervals

MOST_GROUPS = 30
MISSING, OTHERS = "(missing)", "(others)"


@dataclass(frozen=True)
class Groups:
    """Each value if there are few; else deciles of numbers and dates, or the commonest labels."""

    column: str
    names: list[str]
    places: dict[str, int]
    """The group of each value, by its text. The last two groups are for any other and for none."""

    @classmethod
    def of(cls, batches: Iterable[Table], column: str) -> "Groups":
        sizes = Counter[str]()
        for cells in (_cells(table, column) for table in batches):
            sizes.update(dict(zip(cells.values, cells.sizes.tolist(), strict=True)))
        texts = sorted(+sizes)
        attribute, values = _measured(column, texts)
        if len(texts) > MOST_GROUPS and attribute.kind != "nominal":
            deciles = Histogram.of_deciles(values.repeat([sizes[text] for text in texts]))
            names = [*map(str, intervals(attribute, deciles.edges))] or [column]
            bins = deciles.bins(values) + np.isnan(values)
            return cls(
                column, [*names, OTHERS, MISSING], dict(zip(texts, bins.tolist(), strict=True))
            )
        ordered = [texts[at] for at in values.argsort(kind="stable")]
        kept = set(sorted(ordered, key=lambda text: -sizes[text])[:MOST_GROUPS])
        names = [text for text in ordered if text in kept]
        return cls(column, [*names, OTHERS, MISSING], {text: at for at, text in enumerate(names)})

    def codes(self, table: Table) -> Ints:
        """Each row's position in `names`."""
        cells, last = _cells(table, self.column), len(self.names) - 1
        places = [self.places.get(text, last - 1) for text in cells.values]
        return np.array([*places, last]).take(cells.codes)


def _cells(table: Table, column: str) -> Loose:
    at = table.position(column)
    attribute, cells = table.attributes[at], np.asarray(table.columns[at])
    if attribute.kind == "nominal":
        return Loose(cells, list(attribute.texts))
    values, codes = np.unique(cells, return_inverse=True)
    texts = [attribute.show(value) for value in values.tolist() if value == value]
    return Loose(np.where(np.isnan(cells), -1, codes), texts)


def _measured(column: str, texts: list[str]) -> tuple[Attribute, Floats]:
    """The texts as numbers, dates or times if they are such, and else by their positions."""
    with suppress(InputError):
        table = load([{column: text, f"{column} class": "any"} for text in texts])
        if table.attributes[0].kind != "nominal" and len(table) == len(texts):
            return table.attributes[0], np.asarray(table.columns[0])
    return Attribute(column, "nominal"), np.arange(len(texts), dtype=float)
