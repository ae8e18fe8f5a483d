"""SQL that reads a table's cells as `predict` does, be its columns typed or all text.

A cell first becomes text, which is all that the three databases agree on. Then it goes through a
few steps, each a subquery, to its value: a number, a label, or a date or time in microseconds.
A cell that `predict` would read by rules that these steps lack stops the query.
"""

from collections.abc import Sequence
from math import isfinite
from sys import float_info

from rulelab.data.aliases import as_seen, spelled_number, whole_forms
from rulelab.data.attribute import Attribute, label_text
from rulelab.data.convert import missing_values
from rulelab.data.dates import swaps_iso
from rulelab.data.members import WORD_BREAKS, WORDS
from rulelab.data.spelling import BLANKS
from rulelab.errors import InputError
from rulelab.exports.sql_query import Steps
from rulelab.exports.sql_steps import (
    DIGITS,
    DOUBLE,
    IN_SQLITE,
    NBSP,
    PADDING,
    absent,
    case,
    failure,
    is_text,
    raw_cell,
    unmarked,
    value,
)
from rulelab.exports.sql_text import among, name, number, text
from rulelab.exports.sql_times import date_steps, part_steps, time_steps

READING = """\
These steps read each cell as in training, from a typed column or from text. A date or a time
-- becomes microseconds. An unreadable cell stops the query. The rules come after them."""


def read(attributes: Sequence[Attribute], query: Steps) -> None:
    """Add the steps from the cells to each attribute's value, under the attribute's name."""
    for attribute in attributes:
        _check(attribute.source, attributes)
    steps = [[_as_text(attribute), *_steps(attribute)] for attribute in attributes]
    cells = ", ".join(dict.fromkeys(map(raw_cell, attributes)))
    for depth in range(max(map(len, steps), default=0)):
        selected = [
            f"{own[depth]} AS {name(one.name)}" if depth < len(own) else value(one)
            for one, own in zip(attributes, steps, strict=True)
        ]
        query.select([cells, *selected], "" if depth else READING)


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


def _as_text(attribute: Attribute) -> str:
    return f"TRIM(CAST({raw_cell(attribute)} AS TEXT), {text(PADDING)})"


def _steps(attribute: Attribute) -> list[str]:
    if attribute.spelling.part:
        return part_steps(attribute)
    if attribute.has_members:
        return _members(attribute)
    if attribute.kind == "nominal" and not are_numbers(attribute):
        return [_label(attribute)]
    if attribute.kind == "date":
        return date_steps(attribute)
    return time_steps(attribute) if attribute.kind == "time" else _number(attribute)


def are_numbers(attribute: Attribute) -> bool:
    """Whether the labels are numbers that a double holds exactly."""
    return bool(attribute.labels) and all(
        type(label) in (int, float) and abs(label) < 1e15  # type: ignore[arg-type]
        for label in attribute.labels
    )


def _label(attribute: Attribute) -> str:
    cell, whole = value(attribute), f"CAST({raw_cell(attribute)} AS TEXT)"
    exact = [one for one in attribute.texts if as_seen(one) != one or one in BLANKS]
    branches = [(f"{whole} IN {among(exact)}", whole)] * bool(exact) + absent(attribute)
    for code, own in enumerate(attribute.texts):
        # In a column of numbers, the label 02 has become 2.
        spelled = spelled_number(own)
        if spelled is not None and attribute.aliases[spelled] == [code]:
            forms = [label_text(spelled), repr(float(spelled))]
            stored = f"{cell} IN {among(forms)} AND NOT {is_text(attribute)}"
            branches += [(stored, text(own))] * (own not in forms)
    if wholes := [one for one in attribute.texts if whole_forms(one)]:
        # A column of decimals writes the label 2 as 2.00.
        bare = f"RTRIM({cell}, '0')"
        is_padded = f"{bare} LIKE '%_.' AND {bare} <> {cell} AND {cell} NOT IN {among(wholes)}"
        branches.append(
            (f"{is_padded} AND LTRIM({cell}, '-{DIGITS}') LIKE '.%'", f"RTRIM({bare}, '.')")
        )
    spaced = any(" " in as_seen(one) for one in attribute.texts)
    return case(branches, f"REPLACE({cell}, '{NBSP}', ' ')" if spaced else cell)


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
    # Each database writes an array in a way of its own.
    is_array = f"SUBSTR({cell}, 1, 1) IN ('{{', '[') AND NOT {is_text(attribute)}"
    refusal = is_array, f"CAST({failure(attribute, 'array')} AS TEXT)"
    return [case([*absent(attribute), refusal], cell), *spaced]


def _number(attribute: Attribute) -> list[str]:
    cell, raw, spelling = value(attribute), raw_cell(attribute), attribute.spelling
    bare = cell
    for unit in filter(None, (spelling.prefix.strip(), spelling.suffix.strip())):
        without = f"REPLACE({bare}, {text(unit)}, '')"
        is_repeated = f"LENGTH({bare}) - LENGTH({without}) > {len(unit)}"
        bare = f"CASE WHEN {is_repeated} THEN {bare} ELSE {without} END"
    if spelling.unit or spelling.grouped:
        bare = f"REPLACE(REPLACE({bare}, ' ', ''), '{NBSP}', '')"
    if spelling.brackets:
        negative = f"REPLACE(RTRIM({bare}, ')'), '(', '-')"
        bare = f"CASE WHEN {cell} LIKE '%(%)%' THEN {negative} ELSE {bare} END"
    steps = [case(absent(attribute), bare), *_ungrouped(attribute)]

    is_plain = (
        f"LTRIM({cell}, '+-.eE') <> '' AND SUBSTR({cell}, 1, 2) NOT IN ('--', '++', '+-', '-+')"
        f"\n  AND (TRIM(LTRIM({cell}, '+-'), '{DIGITS}') IN ('', '.')"
        f"\n  OR LOWER({cell}) LIKE '_%e%_' AND LTRIM({cell}, '{DIGITS}+-.eE') = '')"
    )
    # SQLite writes only 15 digits of a number, where the others write the fewest that are exact.
    exact = f"{IN_SQLITE} AND {cell} = CAST({raw} AS TEXT) THEN CAST({raw} AS {DOUBLE})"
    cast = f"CAST({cell} AS {DOUBLE})"
    words = {"true": 1, "false": 0, "inf": float_info.max, "-inf": -float_info.max}
    words |= {"infinity": words["inf"], "-infinity": words["-inf"]}
    worded = " ".join(f"WHEN '{word}' THEN {meaning!r}" for word, meaning in words.items())
    read = case(
        [(is_plain, cast if attribute.label_type is int else f"CASE WHEN {exact} ELSE {cast} END")],
        f"CASE LOWER({cell}) {worded} ELSE {failure(attribute, 'number')} END",
    )
    return [*steps, unmarked(read, map(number, filter(isfinite, missing_values(attribute))))]


def _ungrouped(attribute: Attribute) -> list[str]:
    """The step that drops the marks between thousands, and makes a decimal comma a point."""
    cell, spelling = value(attribute), attribute.spelling
    if spelling.decimal == ",":
        size = f"LTRIM({cell}, '+-')"
        shapes = " OR ".join(f"{size} LIKE '{'_' * digits}.___'" for digits in (1, 2, 3))
        tests = (
            f"{cell} LIKE '%,%' AND {cell} NOT LIKE '%,%.%' OR {cell} LIKE '%.___.___'",
            f"({shapes}) AND {size} NOT LIKE '0%' AND {is_text(attribute)}",
        )
        return [
            case([(one, f"REPLACE(REPLACE({cell}, '.', ''), ',', '.')") for one in tests], cell)
        ]
    is_grouped = (
        f"({cell} LIKE '%_,___' OR {cell} LIKE '%_,___.%') AND {cell} NOT LIKE '%.%,%'"
        f" AND LTRIM({cell}, '+-') NOT LIKE '0%'"
    )
    return [case([(is_grouped, f"REPLACE({cell}, ',', '')")], cell)] * spelling.grouped
