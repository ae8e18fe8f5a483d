"""New rows, weighted as the training rows were."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rulelab.data.attribute import Attribute
from rulelab.data.columns import Columns
from rulelab.data.load import Source, open_like
from rulelab.data.source import Request
from rulelab.data.table import Table
from rulelab.notes import Note
from rulelab.text import quote


def read_weighted(
    source: Source, like: Sequence[Attribute], column: str | None, request: Request
) -> Table:
    """Some columns read as in training, with the weights of `column` if the source has it."""
    opened = open_like(source, like, request, also=weight_attributes(column))
    return with_weights(opened.like(like), source, opened, column)


def weight_attributes(column: str | None) -> list[Attribute]:
    """What a reader must be asked for, if the weight column is to be read."""
    return [] if column is None else [Attribute(column, "numeric")]


def with_weights(table: Table, source: Source, opened: Columns, column: str | None) -> Table:
    """Columns that were read from a source, with its weights. A table's own come first."""
    if isinstance(source, Table) and source.weights_are_ratios:
        return replace(table, weight_column=source.weight_column, relative_weights=True)
    if column is None or not all(map(opened.has, weight_attributes(column))):
        return table
    return replace(table, weights=opened.weights(column), weight_column=column)


def unweighted_rows(table: Table, column: str | None) -> Iterator[Note]:
    """A warning if the training rows were weighted by a column that these rows lack."""
    if column is not None and not table.weights_are_ratios:
        text = (
            f"There is no column {quote(column)}, so unlike in training the rows are not weighted."
        )
        yield Note("no weights", text, warning=True)
