"""SQL that reads a table's cells as `predict` does, be its columns typed or all text.

A cell first becomes text, which is all that the three databases agree on. Then it goes through a
few steps, each a subquery, to its value: a number, a label, or a date or time in microseconds.
A cell that `predict` would read by rules that these steps lack stops the query.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import isfinite
from sys import float_info

from rulelab.data.aliases import as_seen, spelled_number
from rulelab.data.attribute import Attribute, label_text
from rulelab.data.convert import missing_texts, missing_values
from rulelab.data.dates import MICRO, swaps_iso
from rulelab.data.members import WORD_BREAKS, WORDS
from rulelab.data.spelling import BLANKS, NOT_AVAILABLE
from rulelab.errors import InputError
from rulelab.exports.sql_text import ROW, among, indented, name, number, text

CELL = "cell"
NBSP = "\N{NO-BREAK SPACE}"
DIGITS = "0123456789"
DOUBLE = "DOUBLE PRECISION"
# Of the three, only SQLite has a REAL of eight bytes.
IN_SQLITE = f"CAST(0.1 AS REAL) = CAST(0.1 AS {DOUBLE})"


def reading(attributes: Sequence[Attribute]) -> str:
    """A subquery with one row, which has each attribute's value under the attribute's name."""
    for attribute in attributes:
        _check(attribute.source, attributes)
    steps = [[_as_text(attribute), *_steps(attribute)] for attribute in attributes]
    named = []
    for depth in range(last := max(map(len, steps))):
        selected = [
            f"{own[depth]} AS {name(one.name)}" if depth < len(own) else value(one)
            for one, own in zip(attributes, steps, strict=True)
        ]
        source = f"\nFROM step_{depth} AS {CELL}" if depth else ""
        # Without the limit, a database would copy each expression to wherever it is used.
        select = "SELECT\n" + indented(",\n".join(selected)) + f"{source}\nLIMIT 1 OFFSET 0"
        named.append(f"step_{depth + 1} AS (\n{indented(select)}\n)")
    return (
        "(\n" + indented(f"WITH {', '.join(named)}\nSELECT * FROM step_{last}") + f"\n) AS {CELL}"
    )


def value(attribute: Attribute) -> str:
    """An attribute's value, as the step before left it."""
    return f"{CELL}.{name(attribute.name)}"


def _check(attribute: Attribute, attributes: Sequence[Attribute]) -> None:
    own = attribute.name
    others = {*attribute.spelling.namesakes, *(one.source.name for one in attributes)} - {own}
    for other in sorted(other for other in others if other.lower() == own.lower()):
        raise InputError(
            f"SQLite and DuckDB cannot tell the columns {own!r} and {other!r} apart. Rename one of"
            " them, and train again."
        )
    if swaps_iso(pattern := attribute.spelling.pattern):
        raise InputError(
            f"SQL cannot tell the dates of {own!r}, which are {pattern}, from ISO ones."
        )


def _raw(attribute: Attribute) -> str:
    return f"{ROW}.{name((attribute.spelling.made_from or attribute).name)}"


def _as_text(attribute: Attribute) -> str:
    return f"TRIM(CAST({_raw(attribute)} AS TEXT), ' \t{NBSP}')"


def _steps(attribute: Attribute) -> list[str]:
    if attribute.spelling.part:
        return _calendar_part(attribute)
    if attribute.has_members:
        return _members(attribute)
    if attribute.kind == "nominal" and not are_numbers(attribute):
        return [_label(attribute)]
    if attribute.kind == "date":
        return _date(attribute)
    return _time(attribute) if attribute.kind == "time" else _number(attribute)


def are_numbers(attribute: Attribute) -> bool:
    """Whether the labels are numbers that a double holds exactly."""
    return bool(attribute.labels) and all(
        type(label) in (int, float) and abs(label) < 1e15  # type: ignore[arg-type]
        for label in attribute.labels
    )


def _case(branches: Iterable[tuple[str, str]], otherwise: str) -> str:
    lines = [f"WHEN {test} THEN {result}" for test, result in branches]
    return "CASE\n" + indented("\n".join([*lines, f"ELSE {otherwise}"])) + "\nEND"


def _absent(attribute: Attribute) -> list[tuple[str, str]]:
    """The branches for a missing value. Among labels, NA is a label."""
    cell, markers = value(attribute), missing_texts(attribute.spelling)
    if attribute.kind == "nominal" and attribute.label_type is not bool:
        return [(f"{cell} IN {among([*BLANKS, *markers])}", "NULL")]
    words = (f"LOWER({cell}) IN {among([*BLANKS, *NOT_AVAILABLE])}", "NULL")
    return [words, *[(f"{cell} IN {among(markers)}", "NULL")] * bool(markers)]


def _failure(attribute: Attribute, kind: str) -> str:
    """An error. PostgreSQL and DuckDB quote the text that they cannot cast; SQLite overflows."""
    cause = text(f"The query cannot read this {kind} in {attribute.name}: ")
    return f"ABS(CAST({cause} || {value(attribute)} AS BIGINT) - 9223372036854775807 - 1)"


def _is_text(attribute: Attribute) -> str:
    """Whether the cell is stored as text. SQLite sorts it after every number; the others cast a
    literal to the column's type, which drops its leading zero."""
    raw = _raw(attribute)
    return (
        f"CASE WHEN {IN_SQLITE} THEN COALESCE({raw}, NULL) >= '\t0'"
        f" ELSE CAST(COALESCE(NULLIF({raw}, {raw}), '01') AS TEXT) = '01' END"
    )


def _label(attribute: Attribute) -> str:
    cell, whole = value(attribute), f"CAST({_raw(attribute)} AS TEXT)"
    exact = [one for one in attribute.texts if as_seen(one) != one or one in BLANKS]
    branches = [(f"{whole} IN {among(exact)}", whole)] * bool(exact) + _absent(attribute)
    for code, own in enumerate(attribute.texts):
        # In a column of numbers, the label 02 has become 2.
        spelled = spelled_number(own)
        if spelled is not None and attribute.aliases[spelled] == [code]:
            forms = [label_text(spelled), repr(float(spelled))]
            stored = f"{cell} IN {among(forms)} AND NOT {_is_text(attribute)}"
            branches += [(stored, text(own))] * (own not in forms)
    spaced = any(" " in as_seen(one) for one in attribute.texts)
    return _case(branches, f"REPLACE({cell}, '{NBSP}', ' ')" if spaced else cell)


def _members(attribute: Attribute) -> list[str]:
    """The cell with a separator on both sides of each member, and no padding."""
    cell, separator = value(attribute), attribute.spelling.members or ""
    if separator == WORDS:
        separator, spaced = " ", [f"LOWER({cell})"]
        # SQLite's parser allows only so many brackets in a row.
        for at, character in enumerate(WORD_BREAKS[1:], 1):
            spaced[-1] = f"REPLACE({spaced[-1]}, {text(character)}, ' ')"
            spaced += [cell] * (at % 12 == 0)
    else:
        spaced = [cell]
        for padding in ("    ", "  ", " ") if separator != " " else ():
            for padded in separator + padding, padding + separator:
                spaced[0] = f"REPLACE({spaced[0]}, {text(padded)}, {text(separator)})"
    spaced[-1] = f"{text(separator)} || {spaced[-1]} || {text(separator)}"
    return [_case(_absent(attribute), cell), *spaced]


def _calendar_part(attribute: Attribute) -> list[str]:
    """The position of a date's month, weekday or hour on its scale."""
    cell, date = value(attribute), attribute.source
    steps = _date(
        replace(date, name=attribute.name, spelling=replace(date.spelling, made_from=date))
    )
    # From the first of March in the year 0, a Wednesday, no date is negative.
    steps.append(_floor(f"({cell} + {719468 * 86400 * MICRO})", 3600 * MICRO))
    if attribute.spelling.part != "month":
        is_hour = attribute.spelling.part == "hour"
        return [*steps, f"{cell} % 24" if is_hour else f"({_floor(cell, 24)} + 2) % 7"]
    return [
        *steps,
        f"{_floor(cell, 24)} % 146097",
        f"CASE {cell} WHEN 146096 THEN 1460 ELSE {cell} % 36524 % 1461 END",
        f"5 * CASE {cell} WHEN 1460 THEN 365 ELSE {cell} % 365 END + 2",
        f"({_floor(cell, 153)} + 2) % 12",
    ]


def _number(attribute: Attribute) -> list[str]:
    cell, raw, spelling = value(attribute), _raw(attribute), attribute.spelling
    bare = cell
    for unit in filter(None, (spelling.prefix.strip(), spelling.suffix.strip())):
        without = f"REPLACE({bare}, {text(unit)}, '')"
        is_repeated = f"LENGTH({bare}) - LENGTH({without}) > {len(unit)}"
        bare = f"CASE WHEN {is_repeated} THEN {bare} ELSE {without} END"
    if spelling.unit or spelling.grouped:
        bare = f"REPLACE(REPLACE({bare}, ' ', ''), '{NBSP}', '')"
    if spelling.brackets:
        bare = f"REPLACE(RTRIM({bare}, ')'), '(', '-')"
    steps = [_case(_absent(attribute), bare), *_ungrouped(attribute)]

    is_plain = (
        f"LTRIM({cell}, '+-.eE') <> '' AND (TRIM(LTRIM({cell}, '+-'), '{DIGITS}') IN ('', '.')"
        f" OR LOWER({cell}) LIKE '%e%' AND LTRIM({cell}, '{DIGITS}+-.eE') = '')"
    )
    # SQLite writes only 15 digits of a number, where the others write the fewest that are exact.
    exact = f"{IN_SQLITE} AND {cell} = CAST({raw} AS TEXT) THEN CAST({raw} AS {DOUBLE})"
    cast = f"CAST({cell} AS {DOUBLE})"
    words = {"true": 1, "false": 0, "inf": float_info.max, "-inf": -float_info.max}
    words |= {"infinity": words["inf"], "-infinity": words["-inf"]}
    worded = " ".join(f"WHEN '{word}' THEN {meaning!r}" for word, meaning in words.items())
    read = _case(
        [(is_plain, cast if attribute.label_type is int else f"CASE WHEN {exact} ELSE {cast} END")],
        f"CASE LOWER({cell}) {worded} ELSE {_failure(attribute, 'number')} END",
    )
    return [*steps, _unmarked(read, map(number, filter(isfinite, missing_values(attribute))))]


def _ungrouped(attribute: Attribute) -> list[str]:
    """The step that drops the marks between thousands, and makes a decimal comma a point."""
    cell, spelling = value(attribute), attribute.spelling
    if spelling.decimal == ",":
        size = f"LTRIM({cell}, '+-')"
        shapes = " OR ".join(f"{size} LIKE '{'_' * digits}.___'" for digits in (1, 2, 3))
        tests = (
            f"{cell} LIKE '%,%' AND {cell} NOT LIKE '%,%.%' OR {cell} LIKE '%.___.___'",
            f"({shapes}) AND {size} NOT LIKE '0%' AND {_is_text(attribute)}",
        )
        return [
            _case([(one, f"REPLACE(REPLACE({cell}, '.', ''), ',', '.')") for one in tests], cell)
        ]
    is_grouped = (
        f"({cell} LIKE '%_,___' OR {cell} LIKE '%_,___.%') AND {cell} NOT LIKE '%.%,%'"
        f" AND LTRIM({cell}, '+-') NOT LIKE '0%'"
    )
    return [_case([(is_grouped, f"REPLACE({cell}, ',', '')")], cell)] * spelling.grouped


def _date(attribute: Attribute) -> list[str]:
    """An ISO date or month, with any time and zone. It is first padded to a fixed layout."""
    cell = value(attribute)
    zone = f"LTRIM(SUBSTR({cell}, 12), '{DIGITS}:.')"
    time = f"SUBSTR({cell}, 12, LENGTH(SUBSTR({cell}, 12)) - LENGTH({zone}))"
    offset = f"REPLACE(REPLACE(REPLACE(TRIM({zone}), ':', ''), 'UTC', ''), 'Z', '')"
    is_day = (
        f"LTRIM(SUBSTR({cell}, 1, 10), '{DIGITS}-') = '' AND {cell} LIKE '____-__%'"
        f" AND SUBSTR({cell}, 6, 2) BETWEEN '01' AND '12' AND SUBSTR({cell}, 1, 4) NOT LIKE '%-%'"
    )
    is_moment = (
        f"REPLACE({cell}, 'T', ' ') LIKE '____-__-__ __:__%' AND ({offset} = '' OR LENGTH({offset})"
        f" IN (3, 5, 7) AND RTRIM({offset}, '{DIGITS}') IN ('+', '-'))"
    )
    padded = (
        f"SUBSTR({cell}, 1, 10) || {_padded(time)} || CASE WHEN {offset} = '' THEN '+000000'"
        f" ELSE SUBSTR({offset} || '0000', 1, 7) END"
    )
    midnight = "00:00:00.000000+000000"
    laid_out = _case(
        [
            *_absent(attribute),
            (f"{is_day} AND LENGTH({cell}) = 7", f"{cell} || '-01{midnight}'"),
            (f"{is_day} AND {cell} LIKE '____-__-__'", f"{cell} || '{midnight}'"),
            (f"{is_day} AND {is_moment}", padded),
        ],
        f"CAST({_failure(attribute, 'date')} AS TEXT)",
    )
    # Years start in March, so that a leap day is the last of its year.
    month = f"(({_field(cell, 6, 2)} + 9) % 12)"
    year = f"({_field(cell, 1, 4)} - {_floor(month, 10)})"
    days = (
        f"365 * {year} + {_floor(year, 4)} - {_floor(year, 100)} + {_floor(year, 400)}"
        f"\n+ {_floor(f'(153 * {month} + 2)', 5)} + {_field(cell, 9, 2)} - 719469"
    )
    ahead = f"({_field(cell, 27, 2)} * 60 + {_field(cell, 29, 2)}) * 60 + {_field(cell, 31, 2)}"
    sign = f"CASE WHEN SUBSTR({cell}, 26, 1) = '-' THEN -1 ELSE 1 END"
    seconds = f"({days}) * 86400\n- {sign} * ({ahead})"
    return [laid_out, _without_marked(attribute, f"({seconds}) * {MICRO}\n+ {_micros(cell, 11)}")]


def _time(attribute: Attribute) -> list[str]:
    cell = value(attribute)
    is_time = f"LTRIM({cell}, '{DIGITS}:.') = '' AND {cell} LIKE"
    laid_out = _case(
        [
            *_absent(attribute),
            (f"{is_time} '__:__%'", _padded(cell)),
            (f"{is_time} '_:__%'", _padded(f"('0' || {cell})")),
        ],
        f"CAST({_failure(attribute, 'time')} AS TEXT)",
    )
    return [laid_out, _without_marked(attribute, _micros(cell, 1))]


def _padded(time: str) -> str:
    """A time of at least hours and minutes, with all of its 15 characters."""
    return f"SUBSTR({time} || SUBSTR('00:00:00.000000', LENGTH({time}) + 1), 1, 15)"


def _micros(cell: str, start: int) -> str:
    hours, minutes, seconds = (_field(cell, start + at, 2) for at in (0, 3, 6))
    return f"(({hours} * 60 + {minutes}) * 60 + {seconds}) * {MICRO} + {_field(cell, start + 9, 6)}"


def _field(cell: str, start: int, length: int) -> str:
    return f"CAST(SUBSTR({cell}, {start}, {length}) AS BIGINT)"


def _floor(dividend: str, divisor: int) -> str:
    """A quotient rounded down, whether or not `/` does that by itself."""
    return f"CAST(({dividend} - {dividend} % {divisor}) / {divisor} AS BIGINT)"


def _without_marked(attribute: Attribute, micros: str) -> str:
    return _unmarked(micros, (str(round(one * MICRO)) for one in missing_values(attribute)))


def _unmarked(expression: str, markers: Iterable[str]) -> str:
    for marker in markers:
        expression = f"NULLIF({expression}, {marker})"
    return expression
