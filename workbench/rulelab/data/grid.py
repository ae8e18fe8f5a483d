"""The columns of a text file or a sheet, less the rows and columns that are no data."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from rulelab.arrays import Ints
from rulelab.data.cells import Cells, cell_text
from rulelab.data.kinds import shape
from rulelab.data.layout import TOTALS
from rulelab.data.numbers import plain_number
from rulelab.data.source import File, Opened, Request
from rulelab.notes import Note
from rulelab.text import counted

BOM = "\N{ZERO WIDTH NO-BREAK SPACE}"


def open_grid(
    file: File,
    request: Request,
    header: list[str] | None,
    columns: Sequence[Cells],
    size: int,
    place: Callable[[int], str],
) -> Opened:
    """The table in `size` rows of cells. `place` says where each of those is."""
    names, rows, notes = (header or [])[: len(columns)], None, list[Note]()
    names += [""] * (len(columns) - len(names))
    if len(dropped := _no_data(header and names, columns, request.every_row, notes)):
        rows = np.delete(np.arange(size), dropped)
        columns, size = [column.take(rows) for column in columns], len(rows)
    while size and not request.every_row and (word := _total(columns, size)):
        notes.append(Note(f"total {word}", f"Left out the last row, which holds the {word}."))
        columns, size = [column.take(np.arange(size - 1)) for column in columns], size - 1

    def is_kept(at: int) -> bool:
        is_inner = header is None and at < len(columns) - 1
        return bool(names[at]) or is_inner or not columns[at].among([""]).all()

    kept = list(filter(is_kept, range(len(columns))))
    unnamed = {position for position, at in enumerate(kept) if header and not names[at]}
    has_index = unnamed == {0} and len(columns[kept[0]].loose.values) == size
    return Opened(
        file.name,
        file.origin,
        [names[at] or f"column {at + 1}" for at in kept],
        np.ones(size),
        lambda at, _: columns[kept[at]],
        place if rows is None else lambda row: place(int(rows[row])),
        written=True,
        passive={0} if has_index else set(),
        unnamed=unnamed,
        notes=notes,
    )


def _no_data(
    header: list[str] | None, columns: Sequence[Cells], every_row: bool, notes: list[Note]
) -> Ints:
    """Empty rows, and the header that files joined end to end repeat."""
    first = header[0] if header and len(header) > 1 else ""
    doubtful = np.flatnonzero(columns[0].among(["", first, BOM + first]))

    def having(texts: Sequence[str]) -> Ints:
        rows = doubtful
        for column, text in zip(columns, texts, strict=True):
            rows = rows[column.take(rows).among([text, BOM + text])] if len(rows) else rows
        return rows

    repeats = having(header) if header and len(header) > 1 else doubtful[:0]
    if len(repeats):
        notes.append(Note("headers", f"Left out {counted(len(repeats), 'repeat')} of the header."))
    return repeats if every_row else np.append(repeats, having([""] * len(columns)))


def _total(columns: Sequence[Cells], size: int) -> str | None:
    """The last row's word, if it says that it is a total and does hold a column's sum or mean."""
    words = []
    for at, column in enumerate(columns):
        if (text := column.text(size - 1)) and shape(text) not in ("number", "worded"):
            words.append((at, text.lower().rstrip(":")))
        if words and (len(words) > 1 or words[0][1] not in TOTALS):
            return None
    if not words or size < 2:
        return None
    for cells in (column.loose for column in columns):
        for mark in ".,":
            read = (plain_number(cell_text(value), mark) for value in cells.values)
            numbers = np.array([*read, None], np.float64)[cells.codes]
            above = numbers[:-1][~np.isnan(numbers[:-1])]
            is_mean = words[0][1] in ("average", "mean")
            expected = above.sum() / max(len(above) * is_mean, 1)
            if numbers[-1] and math.isclose(
                numbers[-1], expected, rel_tol=1e-2 if is_mean else 1e-6
            ):
                return words[0][1]
    return None
