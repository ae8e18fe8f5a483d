"""The rows of an ARFF file, read a block at a time into columns."""

from collections import deque
from collections.abc import Iterator
from typing import TextIO

import numpy as np

from rulelab.data.arff.columns import Column, NominalColumn, WeightColumn
from rulelab.data.arff.header import Header
from rulelab.data.arff.tokens import split, unquote
from rulelab.data.options import check_cells
from rulelab.data.table import Table
from rulelab.data.text import LineError
from rulelab.errors import InputError
from rulelab.text import excerpt

BLOCK_CHARACTERS = 1 << 21


def read_rows(file: TextIO, header: Header, name: str, origin: str) -> Table:
    """The table made of the rows that follow the header."""
    weights, absent = WeightColumn("weight"), ("?", "<null>") if header.roles else ("?",)
    # All rows are counted first: a small sparse file can stand for a vast table.
    blocks: deque[tuple[bytes, int, int]] = deque()
    line, rows = header.line, 0
    for block in _blocks(file, header):
        text = np.frombuffer(block, np.uint8)
        starts = np.append(0, np.flatnonzero(text[:-1] == ord("\n")) + 1)
        room = int(np.count_nonzero((text[starts] != ord("\n")) & (text[starts] != ord("%"))))
        blocks.append((block, line, room))
        line, rows = line + len(starts), rows + room
        check_cells(origin, rows, len(header.columns))
    while blocks:
        _read_block(*blocks.popleft(), [*header.columns, weights], absent)
    attributes, columns = zip(*(column.finish() for column in header.columns), strict=True)
    return Table(name, attributes, columns, weights.finish()[1])


def _blocks(file: TextIO, header: Header) -> Iterator[bytes]:
    """Runs of whole lines, from the rest of the @data line on."""
    text = f"{header.rest}\n{file.read(BLOCK_CHARACTERS)}"
    while text:
        text += file.readline()
        yield (text if text.endswith("\n") else text + "\n").encode()
        text = file.read(BLOCK_CHARACTERS)


def _read_block(
    block: bytes, first_line: int, room: int, columns: list[Column], absent: tuple[str, ...]
) -> None:
    """Add a block's rows to the columns, the last of which is the weight."""
    from rulelab.data.arff import scanner

    def line_at(offset: int) -> int:
        return first_line + block.count(b"\n", 0, offset)

    text = np.frombuffer(block, np.uint8)
    numeric = np.array([column.numeric for column in columns])
    cells = np.zeros((len(columns), room))
    # These allow for a token in every byte. Pages that are never touched cost nothing.
    words, tokens = np.empty((len(text) + 1, 4), np.int64), np.empty((len(text), 3), np.int64)
    slots = np.zeros(1 << min(len(text), 2 * cells.size).bit_length(), np.int32)
    rows, n_words, fault, stop = scanner.scan_rows(text, numeric, cells, words, tokens, slots)

    meanings = np.empty(n_words)
    for word, (start, end, at, row) in enumerate(words[1:n_words].tolist(), 1):
        column, token = columns[at], block[start:end].decode()
        try:
            meanings[word] = column.missing if token in absent else column.value(unquote(token))
        except InputError as error:
            raise LineError(line_at(start), error) from None
        if numeric[at]:
            cells[at, row] = meanings[word]
    if fault:
        line = block[stop : block.index(b"\n", stop)].decode()
        raise LineError(line_at(stop), _explain(fault, line, columns[:-1]))

    for column, is_numeric, values in zip(columns, numeric, cells[:, :rows], strict=True):
        meanings[0] = column.omitted
        block_values = values if is_numeric else meanings[values.astype(np.intp)]
        column.blocks.append(block_values.astype(column.dtype))


def _explain(fault: int, line: str, columns: list[Column]) -> str:
    """What is wrong with the shape of a row."""
    from rulelab.data.arff import scanner

    if fault == scanner.WRONG_COUNT:
        return _explain_count(line, columns)
    return {
        scanner.OPEN_QUOTE: "a quote is not closed on this line. "
        'Put a value that holds a quote in quotes of the other kind: "it\'s".',
        scanner.STRAY_BRACE: "a brace is out of place. Quote a value that holds one. "
        "A row's weight comes last, as in {2}.",
        scanner.UNPAIRED: "a sparse row is pairs of an index and a value, in braces: "
        "{0 2.5, 3 'light haze'}.",
        scanner.BAD_INDEX: "each index in a sparse row must be a whole number "
        f"from 0 to {len(columns) - 1}.",
        scanner.UNORDERED: "the indices in a sparse row must rise, with no repeat.",
    }[fault]


def _explain_count(line: str, columns: list[Column]) -> str:
    tokens = split(line)
    count = tokens.index("{") if "{" in tokens else len(tokens)
    if tokens[0].startswith("@"):
        return f"{excerpt(tokens[0])} follows @data, where only rows belong."
    if count < len(columns):
        return (
            f"too few values: {count} for {len(columns)} attributes. "
            "Separate values with commas, and write a missing one as ?, not as an empty field."
        )
    cause = f"too many values: {count} for {len(columns)} attributes."
    fields = {field.strip() for field in line.split(",")}
    for column in columns:
        if isinstance(column, NominalColumn):
            for label in column.codes:
                if " " in label and label in fields:
                    return f"{cause} A space splits a value, so write {excerpt(label)} in quotes."
    return f"{cause} Quote a value that holds a space or a comma, and write decimals with a point."
