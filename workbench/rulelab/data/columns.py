"""The columns of an open source, under the user's options: inferred, or read as a model's."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rulelab.arrays import Floats
from rulelab.data.attribute import Attribute
from rulelab.data.calendar import part_codes
from rulelab.data.cells import Typed
from rulelab.data.convert import convert
from rulelab.data.inference import as_members, as_scale, infer
from rulelab.data.members import WORDS
from rulelab.data.options import FileOptions, column_type, column_types, missing_markers
from rulelab.data.source import Opened
from rulelab.data.spelling import Spelling
from rulelab.data.table import Table, find_column
from rulelab.data.target import made_class
from rulelab.errors import InputError
from rulelab.notes import Note
from rulelab.threads import by_column, cores
from rulelab.writing import escaped


class Columns:
    """A repeated name is followed by `.1`, `.2` and so on, as in pandas."""

    def __init__(self, source: Opened, options: FileOptions) -> None:
        self.source, self.options = source, options
        self.names = distinct_names(source.header)
        self.positions = {name: at for at, name in enumerate(self.names)}
        self._repeated = (
            Counter(source.header) - Counter(self.names) if self.names is not source.header else {}
        )
        self.types = column_types(options)
        self.markers = missing_markers(options, self.names)
        for name in [*map(str, options.get("types") or ()), *filter(None, self.markers)]:
            self.position(name)

    def position(self, name: str) -> int:
        """A column's position. Its name may have been escaped for a spreadsheet."""
        known = (
            name if name in self.positions or escaped(name) not in self.positions else escaped(name)
        )
        return find_column(self.source.origin, self.positions, known)

    def inferred(self, ignored: set[str]) -> Table:
        """The table of every column that is not ignored, each as the kind that it shows."""
        source = self.source
        for name in sorted({*ignored, *self.types}):
            self.position(name)
        kept = [
            at
            for at, name in enumerate(self.names)
            if {name, source.header[at]}.isdisjoint(ignored)
            and (at not in source.passive or name in self.types)
        ]
        for name in (self.names[at] for at in sorted(source.unnamed.intersection(kept))):
            if name not in self.types:
                raise InputError(
                    f"{source.origin}: {name} has values but no name. If lines stand above the"
                    f" header, give their number with --skip. Else name it, or give --ignore"
                    f" {name!r}."
                )
        alike = defaultdict(list)
        for name in dict.fromkeys(source.header):
            alike[name.lower()].append(name)

        def settle(position: int) -> tuple[Typed, list[Note]]:
            own = source.header[at := kept[position]]
            others = (one for one in alike[own.lower()][:9] if one != own or own in self._repeated)
            return self._infer(self.names[at], tuple(others))

        settled = self._each(settle, len(kept))
        notes = [note for _, remarks in settled for note in remarks]
        if renamed := [self.names[at] for at in kept if self.names[at] != source.header[at]]:
            text = (
                f"Some columns share a name, so the later ones are called {', '.join(renamed[:5])}."
            )
            notes.append(Note("repeated names", text))
        return self._table([column for column, _ in settled], notes)

    def as_labels(self, name: str) -> Typed:
        """A column as the labels that it would have if it did not look like numbers."""
        column = self.source.fetch(self.position(name), True)
        return infer(column, name, "nominal", self._spelling(name, Spelling()), self.source)[0]

    def weights(self, name: str) -> Floats:
        """A column as the rows' weights, times any that the source gives them."""
        column = self.source.fetch(self.position(name), False)
        spelling = self._spelling(name, Spelling(declared=True))
        (_, weights), _ = infer(column, name, "numeric", spelling, self.source)
        if (unfit := ~(np.isfinite(weights) & (weights >= 0))).any():
            row = int(unfit.argmax())
            found = "is missing" if np.isnan(weights[row]) else f"is {weights[row]:g}"
            raise InputError(
                f"{self.source.place(row)}: the weight {name!r} {found}, but must be a number of 0"
                " or more."
            )
        weighted: Floats = weights * self.source.weights
        return weighted

    def like(self, attributes: Sequence[Attribute]) -> Table:
        """The table of just these columns, each read as it was in training."""
        return self._table(self._each(lambda at: self._read(attributes[at]), len(attributes)), [])

    def has(self, attribute: Attribute) -> bool:
        """Whether a column is there, or the one that it is made from."""
        made_from = attribute.spelling.made_from
        names = {attribute.name, escaped(attribute.name), *([made_from.name] if made_from else [])}
        return not names.isdisjoint(self.positions)

    def measured(self, wanted: Attribute) -> Attribute | None:
        """The column of numbers, dates or times behind an attribute, as it is to be read here."""
        if (made_from := wanted.spelling.made_from) and wanted.name not in self.positions:
            return self.measured(made_from)
        if wanted.kind == "nominal" or not self.has(wanted):
            return None
        return replace(wanted, spelling=self._spelling(wanted.name, wanted.spelling))

    def _infer(self, name: str, namesakes: tuple[str, ...]) -> tuple[Typed, list[Note]]:
        source, given = self.source, self.types.get(name)
        stated = given or (column_type(name, text) if (text := source.types.get(name)) else None)
        spelling = Spelling(
            separator=source.spelling.separator,
            encoding=self.options.get("encoding"),
            namesakes=namesakes,
            declared=given is not None,
        )
        kind, spelling = stated.kind if stated else None, self._spelling(name, spelling)
        column = source.fetch(self.positions[name], kind == "nominal")
        if stated and stated.word == "ordered":
            return as_scale(column, name, stated.scale, spelling, source), []
        if stated and stated.word in ("set", "words"):
            separator = WORDS if stated.word == "words" else stated.detail
            return as_members(column, name, separator, spelling, source), []
        if stated and stated.word == "labels" and isinstance(column, tuple):
            plain = replace(column[0].spelling, members=None)
            column = replace(column[0], spelling=plain, ordered=False), column[1]
        return infer(column, name, kind, spelling, source)

    def _read(self, wanted: Attribute) -> Typed:
        name, source = wanted.name, self.source
        if (made_from := wanted.spelling.made_from) and name not in self.positions:
            behind, part = self._read(made_from), wanted.spelling.part
            return wanted, part_codes(part, behind[1]) if part else made_class(wanted, behind)
        at = self.position(name)
        if name in self._repeated and name not in wanted.spelling.namesakes:
            raise InputError(
                f"{source.origin} has several columns named {name!r}, where the"
                " training data had one. Rename all but one."
            )
        if given := self.types.get(name):
            if given.kind != wanted.kind:
                raise InputError(
                    f"The model reads {name!r} as {wanted.kind}, which --type cannot change."
                )
            source = replace(source, written=source.written and given.kind != "numeric")
        spelling = self._spelling(name, wanted.spelling)
        asked = wanted if spelling is wanted.spelling else replace(wanted, spelling=spelling)
        return convert(source.fetch(at, wanted.kind == "nominal"), asked, source)

    def _spelling(self, name: str, spelling: Spelling) -> Spelling:
        """A column's spelling, with what the options say of it."""
        stated: dict[str, Any] = {}
        if markers := [*self.markers.get(None, ()), *self.markers.get(name, ())]:
            stated["missing"] = tuple(dict.fromkeys([*spelling.missing, *markers]))
        if decimal := self.options.get("decimal"):
            stated |= {"decimal": decimal, "grouped": True}
        if (given := self.types.get(name)) and given.word == "date" and given.detail:
            stated["pattern"] = given.detail
        return replace(spelling, **stated) if stated else spelling

    def _each(self, work: Callable[[int], Any], count: int) -> list[Any]:
        """Arrow lets threads share a file's columns. The error is always the first column's."""

        def attempt(at: int) -> Any:
            try:
                return work(at)
            except InputError as error:
                return error

        if not self.source.spelling.separator:
            return list(map(work, range(count)))
        results = by_column(attempt, count, len(self.source.weights), cores(None))
        for error in (result for result in results if isinstance(result, InputError)):
            raise error
        return results

    def _table(self, pairs: list[Typed], notes: list[Note]) -> Table:
        source = self.source
        attributes, columns = zip(*pairs, strict=True) if pairs else ((), ())
        remarks = (*source.notes, *notes)
        return Table(source.name, attributes, columns, source.weights, None, source.typed, remarks)


def distinct_names(header: list[str]) -> list[str]:
    taken, times, names = set(header), Counter[str](), []
    if len(taken) == len(header):
        return header
    for name in header:
        own = name
        while times[name] and (own := f"{name}.{times[name]}") in taken:
            times[name] += 1
        times[name] += 1
        taken.add(own)
        names.append(own)
    return names
