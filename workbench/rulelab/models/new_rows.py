"""What is unfamiliar in the rows that a model is given."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from rulelab.arrays import Array, Ints
from rulelab.data.attribute import Attribute
from rulelab.data.table import Table
from rulelab.models.label_counts import LabelCounts
from rulelab.notes import Note
from rulelab.text import counted, listed, quote


def unfamiliar(
    table: Table, attributes: Sequence[Attribute], counts: Mapping[str, LabelCounts]
) -> Iterator[Note]:
    """A note on each column with new labels, and a warning where it has nothing else or nothing.

    The table was read like the attributes. One row alone is no cause for a warning.
    """
    for known in attributes:
        at, name = table.position(known.name), quote(known.name)
        found, column = table.attributes[at], table.columns[at]
        if len(table) > 1 and found.missing(column[:1]).all() and found.missing(column).all():
            text = f"{name} is empty in all {len(table):,} rows, as it was not in training."
            yield Note(f"empty {name}", text, warning=True)
        elif len(found.labels) > len(known.labels) and not known.has_members:
            sizes = np.bincount(column + 1, minlength=len(found.labels) + 1)[1:]
            if len(new := _new_labels(known, found, sizes, counts.get(known.name))):
                rows, labels = sizes[new].sum(), listed([found.texts[code] for code in new], 5)
                if len(table) > 1 and rows == sizes.sum():
                    text = f"Every label of {name} is new to the model: {labels}."
                    yield Note(f"new {name}", text, warning=True)
                else:
                    text = f"In {counted(rows, 'row')}, {name} is new to the model: {labels}."
                    yield Note(f"new {name}", text)


def new_classes(table: Table, classes: Attribute, sizes: Array | None = None) -> Iterator[Note]:
    """A warning about the classes that training never saw. `sizes` are those that it did see."""
    at = table.position(classes.name)
    found, column = table.attributes[at], table.columns[at]
    rows = np.bincount(column + 1, minlength=len(found.labels) + 1)[1:]
    rows[: len(classes.labels)] *= False if sizes is None else sizes == 0
    if rows.any():
        labels = listed([found.texts[code] for code in np.flatnonzero(rows)])
        text = (
            f"In {counted(rows.sum(), 'row')}, {quote(classes.name)} has a class that no training"
            f" row has, which counts as an error: {labels}."
        )
        yield Note("new classes", text, warning=True)


def _new_labels(
    known: Attribute, found: Attribute, sizes: Ints, counts: LabelCounts | None
) -> Ints:
    codes = np.flatnonzero(sizes[len(known.labels) :]) + len(known.labels)
    if counts is None or not counts.hashed:
        return codes
    return codes[[not counts.knows(found.texts[code], known.spelling.caseless) for code in codes]]
