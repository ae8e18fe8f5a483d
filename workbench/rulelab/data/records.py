"""JSON and JSON Lines: an object for each row, or one of the layouts that pandas writes."""

import json
import re
from dataclasses import replace
from typing import Any

from rulelab.data.frames import open_records
from rulelab.data.options import check_bytes
from rulelab.data.source import File, Opened, Request
from rulelab.data.text import LineError, as_stream, in_utf8
from rulelab.errors import InputError

MAX_JSON_BYTES = 512 << 20
# A text that was cut short may end in half an emoji, which is no character.
_HALF_A_PAIR = re.compile(r"\\(?:\\|u[dD][89abAB]..\\u[dD][c-fC-F]..|(u[dD][89a-fA-F]..))")


def open_json(file: File, request: Request) -> Opened:
    """A file of one JSON value, or of one on each line."""
    check_bytes(file.origin, len(file.content), MAX_JSON_BYTES)
    content, notes = in_utf8(file, request)
    text = as_stream(content).read()
    values = _values(_HALF_A_PAIR.sub(lambda found: "\ufffd" if found[1] else found[0], text))
    is_whole = len(values) == 1 and (file.suffix == ".json" or isinstance(values[0], list))
    rows = _rows(values[0]) if is_whole else values
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise InputError(
            f"{file.origin} holds no table. It needs an object for each row, in a list or on a"
            ' line of its own, as in {"age": 41, "job": "nurse"}.'
        )
    return replace(
        open_records(rows, file.origin),
        name=file.name,
        place=lambda row: f"{file.origin}, record {row + 1}",
        written=True,
        notes=notes,
    )


def _values(text: str) -> list[Any]:
    values, at, decoder = [], 0, json.JSONDecoder()
    try:
        while (at := json.decoder.WHITESPACE.match(text, at).end()) < len(text):  # type: ignore[attr-defined]
            value, at = decoder.raw_decode(text, at)
            values.append(value)
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", text.count("\n", 0, at) + 1)
        raise LineError(line, f"this is not JSON: {getattr(error, 'msg', error)}.") from None
    return values


def _rows(value: Any) -> Any:
    """The rows of a list, of an object that holds one, or of an object of columns."""
    if not isinstance(value, dict) or not value:
        return value
    parts = list(value.values())
    match value:
        case {"columns": list(names), "data": list(rows)} if _all(rows, list):
            if all(len(row) == len(names) for row in rows):
                return [dict(zip(map(str, names), row, strict=True)) for row in rows]
            return None
        case {"schema": {"primaryKey": list(index)}, "data": list(rows)} if _all(rows, dict):
            return [{name: row[name] for name in row if name not in index} for row in rows]
    tables = [part for part in parts if isinstance(part, list) and part and _all(part, dict)]
    if tables:
        return tables[0] if len(tables) == 1 else None
    if _all(parts, list) and len(set(map(len, parts))) == 1:
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    if _all(parts, dict):
        is_numbered = all(map(str.isdigit, value)) and not all(map(str.isdigit, parts[0]))
        # A column has values of one kind, and a row seldom does.
        if is_numbered or all(
            len({type(one) is str for one in part.values() if one is not None}) > 1
            for part in parts
        ):
            return parts
        if any(part.keys() != parts[0].keys() for part in parts):
            return None
        return [{name: column[key] for name, column in value.items()} for key in parts[0]]
    return [value]


def _all(values: list[Any], kind: type) -> bool:
    return all(isinstance(value, kind) for value in values)
