"""A table of results in the format that its file's name calls for."""

import bz2
import gzip
import io
import json
import lzma
import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, time, timedelta
from math import isfinite
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from rulelab.data.cells import CONTAINERS, Loose, cell_text, plain_value
from rulelab.data.labels import retyped
from rulelab.errors import InputError
from rulelab.writing import csv_text

SHEET_ROWS, SHEET_COLUMNS, SHEET_CHARACTERS = 1 << 20, 1 << 14, (1 << 15) - 1
COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
}
OTHER_FORMATS: tuple[str, ...] = (
    ".arff",
    ".ods",
    ".xls",
    ".xlsb",
    ".xlsm",
    ".zip",
    ".feather",
    ".arrow",
    ".dta",
)
OTHER_FORMATS += (
    ".sav",
    ".rds",
    ".pkl",
    ".db",
    ".sqlite",
    ".html",
    ".xml",
    ".pdf",
    ".orc",
    ".avro",
)
_FIXED_POINT = re.compile(r"-?(?:0|[1-9][0-9]{0,8})\.([0-9]{1,6})")


class Output(NamedTuple):
    """One column to write."""

    name: str
    cells: Loose
    is_text: bool = False
    """Whether it is from a text file, so that its numbers are texts too."""
    arrow: Any = None
    """The column as a Parquet file had it."""


def writer_for(path: str) -> Callable[[Sequence[Output]], bytes]:
    """What makes the content of a file of this name. A name of no known format gets CSV."""
    name = PurePath(path.lower())
    compress = COMPRESSORS.get(name.suffix)
    suffix = (name.with_suffix("") if compress else name).suffix
    if suffix in OTHER_FORMATS:
        raise InputError(f"{path} cannot be written as {suffix}. Choose from {', '.join(WRITERS)}.")
    write = WRITERS.get(suffix, WRITERS[".csv"])
    return (lambda columns: compress(write(columns))) if compress else write


def as_csv(columns: Sequence[Output], separator: str = ",") -> str:
    cells = (_expanded(one.cells, cell_text, "") for one in columns)
    return csv_text([one.name for one in columns], cells, separator)


def _expanded(cells: Loose, convert: Callable[[Any], Any], absent: Any = None) -> list[Any]:
    distinct = np.fromiter([*map(convert, cells.values), absent], object, len(cells.values) + 1)
    values: list[Any] = distinct[cells.codes].tolist()
    return values


def _typed(column: Output) -> Loose:
    """Plain values. A text file's column is numbers if each of them reads back as it was."""
    values = [
        cell_text(v) if isinstance(v, CONTAINERS) else plain_value(v) for v in column.cells.values
    ]
    if column.is_text:
        values = retyped([None if value == "" else value for value in values])
        # Amounts such as 12.50 are numbers too. Versions such as 1.10 and 1.9 differ in length.
        found = [_FIXED_POINT.fullmatch(value) for value in values if isinstance(value, str)]
        if all(found) and len({len(one[1]) for one in found if one}) == 1:
            values = [float(value) if isinstance(value, str) else value for value in values]
    return Loose(column.cells.codes, values)


def _parquet(columns: Sequence[Output]) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def array(cells: Loose) -> Any:
        try:
            distinct = pa.array(cells.values)
        except (pa.ArrowException, OverflowError):
            distinct = pa.array([None if v is None else cell_text(v) for v in cells.values])
        return distinct.take(pa.array(cells.codes, mask=cells.codes < 0))

    arrays = [array(_typed(one)) if one.arrow is None else one.arrow for one in columns]
    pq.write_table(pa.table(arrays, [one.name for one in columns]), stream := io.BytesIO())
    return stream.getvalue()


def _xlsx(columns: Sequence[Output]) -> bytes:
    from xlsxwriter import Workbook

    if len(columns[0].cells.codes) >= SHEET_ROWS or len(columns) > SHEET_COLUMNS:
        raise InputError(
            f"A sheet holds {SHEET_ROWS - 1:,} rows and {SHEET_COLUMNS:,} columns at most."
            " Write .csv or .parquet."
        )
    cells = [_expanded(_typed(one), _sheet_value) for one in columns]
    with Workbook(stream := io.BytesIO(), {"constant_memory": True}) as book:
        sheet = book.add_worksheet("predictions")
        patterns = {datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}
        formats = {kind: book.add_format({"num_format": one}) for kind, one in patterns.items()}
        for row, values in enumerate([[one.name for one in columns], *zip(*cells, strict=True)]):
            for at, value in enumerate(values):
                if isinstance(value, str):
                    # Written as a string, a text is never a formula or a link.
                    sheet.write_string(row, at, value)
                elif value is not None:
                    sheet.write(row, at, value, formats.get(type(value)))
    return stream.getvalue()


def _sheet_value(value: Any) -> Any:
    """A value as a sheet can hold it: with 15 digits, no zone and no year before 1900."""
    if isinstance(value, str) and len(value) > SHEET_CHARACTERS:
        raise InputError(
            f"A sheet's cell holds {SHEET_CHARACTERS:,} characters at most. Write .csv."
        )
    if isinstance(value, datetime):
        moment = value.astimezone(UTC) if value.tzinfo else value
        plain = datetime.combine(moment.date(), moment.time())
        return plain if plain.year > 1900 else cell_text(plain)
    if isinstance(value, timedelta):
        return (
            timedelta(seconds=value.total_seconds()) if value >= timedelta() else cell_text(value)
        )
    if isinstance(value, time):
        return cell_text(value) if value.tzinfo else value
    return cell_text(value) if isinstance(value, int | float) and not abs(value) < 1e15 else value


def _records(columns: Sequence[Output]) -> list[str]:
    def plain(value: Any) -> Any:
        is_json = isinstance(value, str | int | None) or (type(value) is float and isfinite(value))
        return value if is_json else cell_text(value)

    names, cells = [one.name for one in columns], [_expanded(_typed(c), plain) for c in columns]
    return [json.dumps(dict(zip(names, row, strict=True))) for row in zip(*cells, strict=True)]


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


WRITERS: dict[str, Callable[[Sequence[Output]], bytes]] = {
    ".csv": lambda columns: _encoded(as_csv(columns)),
    **dict.fromkeys((".tsv", ".tab"), lambda columns: _encoded(as_csv(columns, "\t"))),
    ".xlsx": _xlsx,
    ".parquet": _parquet,
    ".json": lambda columns: _encoded("[\n" + ",\n".join(_records(columns)) + "\n]\n"),
    **dict.fromkeys(
        (".jsonl", ".ndjson"), lambda columns: _encoded("\n".join([*_records(columns), ""]))
    ),
}
