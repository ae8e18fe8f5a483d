"""The types of ARFF column: what a word means in each, and how its blocks become one array."""

import math
import re
from abc import ABC, abstractmethod

import numpy as np

from rulelab.arrays import Array
from rulelab.data.arff.dates import DatePattern
from rulelab.data.attribute import MISSING, Attribute
from rulelab.errors import InputError, suggest
from rulelab.text import excerpt

# Java's spelling, whose type suffix Python lacks. Python's own would let 1_000 through.
NUMBER = re.compile(
    r"\s*([+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|nan|inf(?:inity)?))[df]?\s*",
    re.ASCII | re.IGNORECASE,
)


class Column(ABC):
    """A column while it is being read."""

    dtype: type[np.generic] = np.float64
    numeric = False  # whether the scanner may convert plain decimals itself
    missing: float = math.nan  # the value of a bare ?
    omitted: float = 0  # the value where a row says nothing

    def __init__(self, name: str) -> None:
        self.name = name
        self.blocks: list[Array] = []

    @abstractmethod
    def value(self, word: str) -> float:
        """The number that stands for `word` in this column."""

    @abstractmethod
    def finish(self) -> tuple[Attribute, Array]:
        """The attribute and all its values."""

    def _joined(self) -> Array:
        # Letting go of the blocks keeps the peak near one copy of the table.
        blocks, self.blocks = self.blocks, []
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)


class NumericColumn(Column):
    numeric = True

    def value(self, word: str) -> float:
        if match := NUMBER.fullmatch(word):
            return float(match[1])
        raise InputError(
            f"{self.name!r} is numeric, but {excerpt(word)} is not a number. "
            "Write numbers as 1234.5, and a missing value as a bare ?."
        )

    def finish(self) -> tuple[Attribute, Array]:
        return Attribute(self.name, "numeric"), self._joined()


class DateColumn(Column):
    def __init__(self, name: str, pattern: DatePattern) -> None:
        super().__init__(name)
        self.pattern = pattern

    def value(self, word: str) -> float:
        try:
            return self.pattern.seconds(word)
        except ValueError:
            raise InputError(
                f"{excerpt(word)} is not a date of the form {self.pattern.text}, "
                f"which {self.name!r} declares."
            ) from None

    def finish(self) -> tuple[Attribute, Array]:
        return Attribute(self.name, "date"), self._joined()


class NominalColumn(Column):
    dtype = np.int32
    missing: float = MISSING

    def __init__(self, name: str, labels: list[str]) -> None:
        super().__init__(name)
        self.codes = {label: code for code, label in enumerate(labels)}
        self.omitted = 0 if labels else MISSING

    def value(self, word: str) -> float:
        if word not in self.codes:
            raise InputError(
                f"{excerpt(word)} is not a declared label of {self.name!r}. "
                + suggest(word, self.codes)
            )
        return self.codes[word]

    def finish(self) -> tuple[Attribute, Array]:
        return Attribute(self.name, "nominal", tuple(self.codes)), self._joined()


class StringColumn(NominalColumn):
    """Nominal, with the labels seen. They are sorted, so that row order does not matter."""

    def __init__(self, name: str) -> None:
        super().__init__(name, [])

    def value(self, word: str) -> float:
        return self.codes.setdefault(word, len(self.codes))

    def finish(self) -> tuple[Attribute, Array]:
        labels = sorted(self.codes)
        ranks = np.full(len(labels) + 1, MISSING, np.int32)
        ranks[[self.codes[label] for label in labels]] = np.arange(len(labels))
        return Attribute(self.name, "nominal", tuple(labels)), ranks.take(self._joined())


class UnreadColumn(NumericColumn):
    """One that nobody asked for, so that any word will do."""

    def __init__(self, column: Column) -> None:
        super().__init__(column.name)
        self.numeric = column.numeric

    def value(self, word: str) -> float:
        return math.nan


class VerbatimColumn(StringColumn):
    """Any column, as the words that the file has."""

    def __init__(self, column: Column) -> None:
        super().__init__(column.name)
        implied = list(column.codes)[:1] if isinstance(column, NominalColumn) else ["0"]
        self.missing = self.value("?")
        self.omitted = self.value(implied[0] if implied else "?")


class WeightColumn(NumericColumn):
    """The {weight} that may end a row."""

    numeric = False
    missing = omitted = 1

    def value(self, word: str) -> float:
        match = NUMBER.fullmatch(word)
        if match and 0 <= (weight := float(match[1])) < math.inf:
            return weight
        raise InputError(f"a row's weight must be a number, 0 or more, not {excerpt(word)}.")
