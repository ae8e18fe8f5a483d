"""From a user's table to the rows that a scheme learns from."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rulelab.arrays import Floats
from rulelab.data.attribute import MISSING
from rulelab.data.convert import type_option
from rulelab.data.identifiers import identifiers
from rulelab.data.table import Table
from rulelab.errors import InputError
from rulelab.notes import Note
from rulelab.rules.conditions import seen_bins
from rulelab.rules.weights import MAX_STEPS, effective_rows, normalized
from rulelab.text import counted, listed, quote

LEAST_EFFECTIVE_SHARE = 0.02


def prepare(table: Table) -> tuple[Table, list[Note]]:
    """The real rows that have a class, with a mean weight of 1 and no identifying column."""
    notes = list(table.notes)
    if not table.row_counts.any():
        cause = "no row has both a class and a weight above 0" if len(table) else "it has no rows"
        raise InputError(f"{table.name}: there is nothing to learn from, as {cause}.")
    if unlabelled := int(np.count_nonzero(table.class_codes == MISSING)):
        notes.append(Note("no class", f"Left out {counted(unlabelled, 'row')} with no class."))
    table = table.unweighted()
    if table.weights_are_ratios:
        given = table.weights
        table = replace(table, weights=normalized(given), relative_weights=True)
        notes += _on_weights(table, given) if table.is_weighted else []
    if names := identifiers(table):
        text = (
            f"Left out {listed(names)}: nearly every row has its own value, as with a name or id."
            f" To learn from such a column, give its type, as in {_keeping(table, names[0])}."
        )
        notes.append(Note("identifiers", text, warning=True))
        table = table.without(set(names))
    return _with_present_classes(table), notes


def _on_weights(table: Table, given: Floats) -> Iterator[Note]:
    by = f" by {quote(table.weight_column)}" if table.weight_column else ""
    text = f"Rows are weighted{by}, scaled so that the mean row weighs 1."
    yield Note("weights", f"{text} Tests of significance count real rows.")
    effective = effective_rows(table.weights)
    if effective < LEAST_EFFECTIVE_SHARE * len(table):
        text = (
            f"A few rows have most of the weight: the {len(table):,} tell about as much as"
            f" {counted(effective, 'row')} of equal weight."
        )
        yield Note("uneven weights", text, warning=True)
    if raised := int(np.count_nonzero(given / given.max() < 0.5 / MAX_STEPS)):
        text = f"Raised the weight of {counted(raised, 'row')} to a millionth of the highest."
        yield Note("least weight", text)


def _keeping(table: Table, name: str) -> str:
    is_nominal = table.attributes[table.position(name)].kind == "nominal"
    return type_option(name, "labels" if is_nominal else "number")


def _with_present_classes(table: Table) -> Table:
    declared = table.class_attribute
    present = seen_bins(declared, table.class_codes)[1:]
    if present.all():
        return table
    classes = replace(declared, labels=tuple(declared.labels[at] for at in np.flatnonzero(present)))
    codes = (np.cumsum(present, dtype=np.int32) - 1).take(table.class_codes)
    attributes, columns = zip(*table.features, (classes, codes), strict=True)
    absent = tuple(text for text in declared.texts if text not in classes.codes)
    target = len(columns) - 1
    return replace(
        table, attributes=attributes, columns=columns, target=target, absent_classes=absent
    )
