"""CSV files and their kin. Their first and last lines show the layout, and Arrow reads the rest."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, tee
from typing import Any

from rulelab.data.cells import Text
from rulelab.data.grid import open_grid
from rulelab.data.kinds import shape
from rulelab.data.layout import HEAD_ROWS, TAIL_ROWS, Row, Top, count_notes, find_top
from rulelab.data.options import MAX_CELLS, MAX_LINE_BYTES, check_cells
from rulelab.data.source import Content, File, Opened, Request
from rulelab.data.spelling import TRUTHS, Spelling
from rulelab.data.text import LineError, in_utf8
from rulelab.errors import InputError

SEPARATORS = ",;\t|"
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
NO_SEPARATOR = "\x1f"
END = "\r\n"
TAIL_BYTES = 1 << 16
BOM = "\N{ZERO WIDTH NO-BREAK SPACE}".encode()
LINE = re.compile(rb"([^\r\n]*)(?:\r\n|\r|\n)|([^\r\n]+)")
QUOTED = re.compile(r'(?<![^\s,;|])(?:"[^"]*")+')
DECIMAL_COMMA = re.compile(r"-?[\d.]+,\d\d?")
EXCEL_DECLARATION = re.compile(r'"?sep=(.)"?\n')


def open_delimited(file: File, request: Request) -> Opened:
    """A text file with a row on each line."""
    content, notes = in_utf8(file, request)
    skip = request.options.get("skip") or 0
    start = _line_start(content, len(BOM) * (content[: len(BOM)] == BOM), skip)
    head = list(islice(_lines(content, start, len(content)), HEAD_ROWS))
    if any("\0" in line for line in head[:1]):
        raise LineError(1, "this is not UTF-8 text. If it is UTF-16, give --encoding utf-16-le.")
    separator = _separator(head, file, request)
    whole = chain(head, islice(_lines(content, start, len(content)), len(head), None))
    first = [(n, _stripped(row)) for n, row in islice(_rows(whole, separator, skip + 1), HEAD_ROWS)]
    top = _with_row_names(find_top(first, file, request, "line"), head)

    line = top.line if top.header is None else next((n for n, _ in first if n > top.line), None)
    start = len(content) if line is None else _line_start(content, start, line - skip - 1)
    ends, tail = _tail(content, start, separator)
    below, remarks = count_notes(tail, top, request)
    width = len(top.header or top.body[0])
    absent = "NA" if _is_from_r(head[top.line - skip - 1 :], separator) else ""
    body = _Body(file.origin, content, start, ends[below], line or 0, separator, width, top, absent)

    columns = body.columns()
    source = open_grid(file, request, top.header, columns, len(columns[0].strings), body.place)
    # Semicolons and decimal commas come from places where a point groups thousands.
    has_commas = any(DECIMAL_COMMA.fullmatch(cell) for cells in top.body for cell in cells)
    mark = "," if separator == ";" or (has_commas and separator != ",") else None
    source.spelling = Spelling((absent,) * bool(absent), mark, separator=separator)
    source.notes += [*notes, *remarks]
    return source


@dataclass(frozen=True)
class _Body:
    """The bytes that hold a file's rows."""

    origin: str
    content: Content
    start: int
    end: int
    line: int
    separator: str
    width: int
    top: Top
    absent: str

    def columns(self) -> list[Text]:
        """Arrow reads a regular file as it is. Any other is first checked, and written anew."""
        import pyarrow as pa

        if self.end - self.start > MAX_CELLS:
            pieces = range(self.start, self.end, MAX_LINE_BYTES)
            lines = sum(self.content[at : at + MAX_LINE_BYTES].count(b"\n") for at in pieces)
            check_cells(self.origin, lines, self.width)
        quoted = self.content.find(b'"', self.start, self.end) >= 0
        last = self.content[max(self.start, self.end - TAIL_BYTES) : self.end].splitlines()[-1:]
        if self.separator != " " and not any(line.count(b'"') % 2 for line in last):
            try:
                columns = self._parsed(pa.py_buffer(self.content)[self.start : self.end], quoted)
                if not quoted or not any(map(_may_be_misquoted, columns)):
                    return columns
            except pa.ArrowInvalid:
                pass
        return self._parsed(pa.py_buffer(self._regular()), True, 4 * MAX_LINE_BYTES)

    def place(self, row: int) -> str:
        line, _ = next(islice(self._rows(), row, None))
        return f"{self.origin}, line {line}"

    def _parsed(self, data: Any, quoted: bool, block: int = 0) -> list[Text]:
        import pyarrow as pa
        from pyarrow import csv as arrow

        names = list(map(str, range(self.width)))
        if not len(data):
            return [Text(pa.chunked_array([], pa.string())) for _ in names]
        table = arrow.read_csv(
            pa.BufferReader(data),
            arrow.ReadOptions(
                column_names=names, block_size=block or max(1 << 22, self.width << 12)
            ),
            arrow.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=quoted,
                ignore_empty_lines=self.width > 1,
            ),
            arrow.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[self.absent],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
        return [Text(column, self.absent) for column in table.columns]

    def _rows(self) -> Iterator[Row]:
        lines = _lines(self.content, self.start, self.end)
        if self.absent:
            # The csv module drops quotes, so padding must tell the label NA from R's bare one.
            lines = (
                QUOTED.sub(lambda m: '"NA\t"' if m[0] == '"NA"' else m[0], one) for one in lines
            )
        rows = _rows(lines, self.separator, self.line)
        return (row for row in rows if len(row[1]) > 1 or self.width == 1 or any(_stripped(row[1])))

    def _regular(self) -> bytes:
        """The rows, each with as many cells as the header has, and no padding around quotes."""
        named = _extent(self.top.header or self.top.body[0])
        text = io.StringIO()
        writer = csv.writer(text, delimiter=self.separator)
        for count, (line, cells) in enumerate(self._rows(), 1):
            if len(cells) != self.width:
                if _extent(cells) > self.width or (_extent(cells) and len(cells) < named):
                    raise LineError(line, self._misfit(named, len(cells)))
                cells = (cells + [""] * self.width)[: self.width]
                check_cells(self.origin, count, self.width)
            writer.writerow(cells)
        return text.getvalue().encode()

    def _misfit(self, expected: int, found: int) -> str:
        model = "the header" if self.top.header else "the row"
        return (
            f"{model} on line {self.top.line} has {expected} cells, but this has {found}. Quote a"
            f" value that holds {self.separator!r}, and remove any note. If the separator or the"
            " header is another, give --separator or --skip."
        )


def _may_be_misquoted(column: Text) -> bool:
    """Arrow lets an open quote run on over lines, and takes a quote after padding for text."""
    import pyarrow.compute as pc

    if column.holds("\n") or column.holds("\r"):
        return True
    return column.holds('"') and bool(
        pc.any(pc.match_substring_regex(column.strings, '^ +"')).as_py()
    )


def _separator(head: list[str], file: File, request: Request) -> str:
    """The separator that is given or declared, or else the one that splits most lines alike."""
    given = request.options.get("separator")
    separator = SEPARATOR_NAMES.get(given or "", given)
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n\0'):
        raise InputError(f"--separator must be one ASCII character, or tab, not {given!r}.")
    if head and (declaration := EXCEL_DECLARATION.fullmatch(head[0])) and head[0].isascii():
        separator, head[0] = separator or declaration[1], "\n"
    if separator:
        return separator
    lines = [line for line in QUOTED.sub("x", "".join(head)).split("\n") if line.strip()]
    if lines and lines[0].strip() in (request.wanted or ()):
        return NO_SEPARATOR
    scores = {one: _agreement(line.count(one) for line in lines) for one in SEPARATORS}
    best, rival, *_ = sorted(scores, key=lambda one: (scores[one], one == "\t"), reverse=True)
    spaces = _agreement(len(line.split()) - 1 for line in lines)
    is_spaced = spaces[0] >= max(2 * scores[best][0], len(lines) - 1, 1)
    if is_spaced and file.suffix not in (".csv", ".tsv"):
        return " "
    if not scores[best][0]:
        return NO_SEPARATOR
    # Commas are also decimal marks and punctuation, so they do not win by their number.
    is_tied = scores[best][0] == scores[rival][0] and (best == "," or scores[best] == scores[rival])
    if is_tied and "\t" not in (best, rival):
        raise InputError(
            f"{file.origin}: the separator may be {best!r} or {rival!r}. Name it with --separator."
        )
    return "\t" if is_tied else best


def _agreement(counts: Iterable[int]) -> tuple[int, int]:
    """How many lines have the commonest number of separators, and that number."""
    return max(
        ((lines, count) for count, lines in Counter(counts).items() if count), default=(0, 0)
    )


def _with_row_names(top: Top, head: list[str]) -> Top:
    """R's write.table gives each row a quoted name, and that column none."""
    longer = top.header and top.body and {len(row) for row in top.body} == {len(top.header) + 1}
    if longer and head[-1].startswith('"') and any(row[-1] for row in top.body):
        return top._replace(header=["", *(top.header or ())])
    return top


def _is_from_r(lines: list[str], separator: str) -> bool:
    """Whether the file quotes all its labels, so that a bare NA is none."""
    bare, quoted = QUOTED.subn("", "".join(lines))
    # The last lines may be notes, or the start of a quoted value.
    rows = [line for line in bare.partition('"')[0].split("\n") if separator in line] or [bare]
    cells = {
        cell.strip() for line in rows for cell in line.replace("\n", separator).split(separator)
    }
    return quoted > 0 and all(
        shape(cell) not in ("label", "worded") or cell.lower() in TRUTHS for cell in cells
    )


def _lines(content: Content, start: int, end: int) -> Iterator[str]:
    found = LINE.finditer(content, start, end)
    return ((line[1] or line[2] or b"").decode() + "\n" for line in found)


def _line_start(content: Content, start: int, lines: int) -> int:
    """Where the text goes on after so many lines."""
    following = islice(LINE.finditer(content, start), min(lines, len(content)), None)
    return next((line.start() for line in following), len(content))


def _tail(content: Content, start: int, separator: str) -> tuple[list[int], list[list[str]]]:
    """The cells of the last lines, and where the file ends without none, one, two ... of them."""
    begin = max(start, len(content) - TAIL_BYTES)
    lines = content[begin:].splitlines(keepends=True)[begin > start :][-TAIL_ROWS:]
    ends, rows = [len(content)], list[list[str]]()
    for line in reversed(lines):
        # An odd quote closes a value that began on some line above.
        if line.count(b'"') % 2:
            break
        ends.append(ends[-1] - len(line))
        rows.insert(0, _stripped(next(_reader([line.decode()], separator))))
    return ends, rows


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    if separator == " ":
        lines = (line.replace("\t", " ").strip(" \r\n") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _rows(lines: Iterable[str], separator: str, first: int) -> Iterator[Row]:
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


def _stripped(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells]


def _extent(cells: list[str]) -> int:
    """How many cells there are, up to the last that holds something."""
    return max((at for at, cell in enumerate(cells, 1) if cell.strip()), default=0)
