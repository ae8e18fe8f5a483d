"""Settling a column's attribute from its cells, by the same rules whatever format it came in."""

import re
from dataclasses import replace

from rulelab.data.aliases import case_counts
from rulelab.data.attribute import Attribute, Kind, Label
from rulelab.data.cells import Column, Loose, Text, Typed, loosen
from rulelab.data.convert import cleaned, convert, member_texts, plain_column, type_option
from rulelab.data.kinds import kind_of
from rulelab.data.labels import as_known_labels, as_labels, merged, retyped, truths
from rulelab.data.members import likely_separator
from rulelab.data.source import Opened
from rulelab.data.spelling import Spelling, not_available
from rulelab.errors import InputError
from rulelab.notes import Note
from rulelab.text import excerpt, listed, quote


def infer(
    column: Column, name: str, kind: Kind | None, spelling: Spelling, source: Opened
) -> tuple[Typed, list[Note]]:
    """A column as the kind that is given, or that it declares, or that its values show."""
    if isinstance(column, tuple) and kind in (None, column[0].kind):
        return _as_declared(column, name, spelling, source), []
    if isinstance(column, Text) and kind is None:
        for quick in "numeric", "date":
            if plain := plain_column(column, Attribute(name, quick, (), spelling), source, True):
                return plain, []
    if kind in (None, "nominal"):
        cells = cleaned(loosen(column), name, spelling, strip=source.written)
        if (kind := kind or kind_of(cells)) == "nominal":
            return _as_labels(cells, name, spelling, source)
    return convert(column, Attribute(name, kind, (), spelling), source, learning=True), []


def as_scale(
    column: Column, name: str, scale: list[str], spelling: Spelling, source: Opened
) -> Typed:
    """A column of ordered labels. With no scale given, 9 comes before 10, and A2 before B1."""
    (found, codes), _ = infer(column, name, "nominal", spelling, source)
    labels = retyped(scale) or list(found.labels)
    if not scale and not (isinstance(column, tuple) and column[0].kind == "nominal"):
        labels.sort(key=_natural)
    own = replace(found.spelling, caseless=source.written and not case_counts(scale))
    wanted = Attribute(name, "nominal", tuple(labels), own, ordered=True)
    read, codes = as_known_labels(wanted, Loose(codes, list(found.labels)))
    if (off_scale := codes >= len(labels)).any():
        row = int(off_scale.argmax())
        raise InputError(
            f"{source.place(row)}: {excerpt(read.texts[codes[row]])} is not on the scale of"
            f" {name!r}. Add it there or, if it stands for a missing value, name it with --missing."
        )
    return wanted, codes


def as_members(
    column: Column, name: str, separator: str, spelling: Spelling, source: Opened
) -> Typed:
    """A column of sets or of words. Its labels are its cells, as text."""
    cells = loosen(column)
    spelling = replace(spelling, members=separator or likely_separator(cells.values))
    return as_labels(name, member_texts(cells, name, spelling), spelling)


def _natural(label: Label) -> list[tuple[bool, float | str]]:
    if not isinstance(label, str):
        return [(False, label)]
    parts = enumerate(re.split(r"(\d{1,100}(?:\.\d+)?)", label))
    return [(False, float(part)) if at % 2 else (True, part.lower()) for at, part in parts if part]


def _as_declared(column: Typed, name: str, given: Spelling, source: Opened) -> Typed:
    """A typed column keeps its attribute, with what the user's options add to it."""
    found, cells = column
    if given == Spelling() and name == found.name:
        return column
    own = found.spelling
    stated = {key: value for key, value in vars(given).items() if value}
    spelling = replace(replace(own, **stated), missing=(*own.missing, *given.missing))
    attribute = replace(found, name=name, spelling=spelling)
    if found.kind != "nominal":
        return convert(column, attribute, source)
    if not given.missing:
        return attribute, cells
    # Only the user's markers take a declared label away. A declared `?` stays one.
    clean = cleaned(loosen(column), name, given, strip=False).values
    labels = [
        label if value is not None or str(label).strip() in {"", "?"} - {*given.missing} else None
        for label, value in zip(found.labels, clean, strict=True)
    ]
    kept = tuple(label for label in labels if label is not None)
    return as_known_labels(replace(attribute, labels=kept), Loose(cells, labels))


def _as_labels(
    cells: Loose, name: str, spelling: Spelling, source: Opened
) -> tuple[Typed, list[Note]]:
    values, notes = cells.values, []
    if not spelling.declared and len(values) < 100:
        values = truths([None if not_available(value) else value for value in values]) or values
    if source.written and values is cells.values:
        texts = (value for value in values if type(value) is str)
        caseless = not spelling.declared and not case_counts(texts)
        markers = [marker for marker in source.spelling.missing if marker not in values]
        spelling = replace(spelling, caseless=caseless, missing=(*spelling.missing, *markers))
        cells, groups = merged(Loose(cells.codes, retyped(values)), caseless)
        values, notes = cells.values, [_case_note(name, groups)] if groups else []
    return as_labels(name, Loose(cells.codes, values), spelling), notes


def _case_note(name: str, groups: list[list[str]]) -> Note:
    shown = "; ".join(map(listed, groups[:3])) + "; and others" * (len(groups) > 3)
    text = (
        f"In {quote(name)}, words that differ only in case are one label: {shown}."
        f" To keep them apart, give {type_option(name, 'labels')}."
    )
    return Note(f"case {name}", text, private=True)
