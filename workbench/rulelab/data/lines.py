"""The lines of a text file and their cells, where Arrow cannot say: at its ends, and in faults."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, tee
from typing import Any

from rulelab.data.content import release
from rulelab.data.layout import TAIL_ROWS, Row
from rulelab.data.options import MAX_LINE_BYTES
from rulelab.data.source import Content
from rulelab.data.text import LineError

END = "\r\n"
TAIL_BYTES = 1 << 16
LINE = re.compile(rb"([^\r\n]*)(?:\r\n|\r|\n)|([^\r\n]+)")
QUOTED = re.compile(r'(?<![^\s,;|])(?:"[^"]*")+')


def lines_of(content: Content, start: int, end: int) -> Iterator[str]:
    for count, line in enumerate(LINE.finditer(content, start, end), 1):
        yield (line[1] or line[2] or b"").decode() + "\n"
        if not count % 4096:
            release(content)


def footer_start(content: Content, lines: int) -> int:
    """Where the last so many lines start. Empty ones at the very end do not count."""
    begin, size, tail = len(content), TAIL_BYTES, list[bytes]()
    while begin and len(tail) <= lines:
        begin, size = max(0, len(content) - size), 2 * size
        tail = content[begin:].rstrip().splitlines(keepends=True)
    return begin + sum(map(len, tail[:-lines]))


def line_start(content: Content, start: int, lines: int) -> int:
    """Where the text goes on after so many lines."""
    following = islice(LINE.finditer(content, start), min(lines, len(content)), None)
    return next((line.start() for line in following), len(content))


def last_rows(content: Content, start: int, separator: str) -> tuple[list[int], list[list[str]]]:
    """The cells of the last lines, and where the file ends without none, one, two ... of them."""
    begin = max(start, len(content) - TAIL_BYTES)
    lines = content[begin:].splitlines(keepends=True)[begin > start :][-TAIL_ROWS:]
    ends, rows = [len(content)], list[list[str]]()
    for line in reversed(lines):
        # An odd quote closes a value that began on some line above.
        if line.count(b'"') % 2:
            break
        ends.append(ends[-1] - len(line))
        rows.insert(0, stripped(next(_reader([line.decode()], separator))))
    return ends, rows


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    if separator == " ":
        lines = (line.replace("\t", " ").strip(" \r\n") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def rows_of(lines: Iterable[str], separator: str, first: int) -> Iterator[Row]:
    """Each row with its line. A quote may be followed by padding, but not left open."""
    # The added line makes a quote left open on the last line span two, like any other.
    ahead, behind = tee(chain(lines, [END]))
    reader, done = _reader(ahead, separator), 0
    try:
        for cells in reader:
            if (start := next(behind)) is END:
                return
            if reader.line_num > done + 1:
                record = [start, *islice(behind, reader.line_num - done - 1)]
                next(_reader(record, separator, strict=True))
            yield first + done, cells
            done = reader.line_num
    except csv.Error:
        raise LineError(
            first + done,
            "a quote is not closed where its value ends. "
            'Inside a quoted value, write a quote twice: "5"" disk".',
        ) from None


def stripped(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells]
