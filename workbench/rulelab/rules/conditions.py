"""Conditions on one attribute."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import pairwise
from math import inf, nextafter
from sys import float_info

import numpy as np

from rulelab.arrays import Ints, Mask
from rulelab.data.attribute import Attribute
from rulelab.text import quote


@dataclass(frozen=True)
class Equals:
    """A nominal attribute has the label at position `code`."""

    attribute: Attribute
    code: int

    def __str__(self) -> str:
        return f"{quote(self.attribute.name)} = {quote(self.attribute.texts[self.code])}"


@dataclass(frozen=True)
class Differs:
    """A nominal attribute has a value, and it is not the label at position `code`."""

    attribute: Attribute
    code: int

    def __str__(self) -> str:
        return f"{quote(self.attribute.name)} != {quote(self.attribute.texts[self.code])}"


@dataclass(frozen=True)
class Missing:
    """An attribute has no value."""

    attribute: Attribute

    def __str__(self) -> str:
        return f"{quote(self.attribute.name)} is missing"


@dataclass(frozen=True)
class Interval:
    """A number or date lies above `low`, and at or below `high`. One end may be infinite."""

    attribute: Attribute
    low: float = -inf
    high: float = inf

    def __str__(self) -> str:
        name = quote(self.attribute.name)
        if self.low == -inf:
            high, moved = self._bound(self.high)
            return f"{name} {'<' if moved else '<='} {high}"
        low, closed = self._bound(self.low)
        if self.high == inf:
            return f"{name} {'>=' if closed else '>'} {low}"
        high, moved = self._bound(self.high)
        return f"{low} {'<=' if closed else '<'} {name} {'<' if moved else '<='} {high}"

    def _bound(self, value: float) -> tuple[str, bool]:
        """A bound's text, and whether that is of the next number up, which reads much better."""
        own, above = self.attribute.show(value), self.attribute.show(nextafter(value, inf))
        moved = len(above) + 3 < len(own) and value < float_info.max
        text = above if moved else own
        return quote(text) if self.attribute.kind == "date" else text, moved


Condition = Equals | Differs | Missing | Interval


def implies(one: Condition, other: Condition) -> bool:
    """Whether `other` holds for every value, among those that `one` knows, for which `one` does."""
    if one.attribute.name != other.attribute.name:
        return False
    if isinstance(one, Interval) and isinstance(other, Interval):
        return other.low <= one.low and one.high <= other.high
    if isinstance(one, Equals | Differs) and isinstance(other, Equals | Differs):
        own, named = one.attribute.texts[one.code], other.attribute.texts[other.code]
        held = {own} if isinstance(one, Equals) else set(one.attribute.texts) - {own}
        return held == {named} if isinstance(other, Equals) else named not in held
    return isinstance(one, Missing) and isinstance(other, Missing)


def seen_bins(attribute: Attribute, column: Ints) -> Mask:
    """Whether a nominal column is seen to have a missing value, and whether it has each label."""
    from rulelab.rules import kernels

    seen = np.zeros(len(attribute.labels) + 1, bool)
    kernels.mark_seen(kernels.plain(column), seen)
    return seen


def labels_seen(attribute: Attribute, column: Ints) -> list[Equals]:
    """A condition for each label in a nominal column; none if every row has the same one."""
    if np.count_nonzero(marked := seen_bins(attribute, column)) < 2:
        return []
    seen = marked[1:].nonzero()[0]
    if len(seen) < len(attribute.labels):
        attribute = replace(attribute, labels=tuple(attribute.labels[code] for code in seen))
    return [Equals(attribute, code) for code in range(len(seen))]


def intervals(attribute: Attribute, cuts: Iterable[float]) -> list[Interval]:
    """A condition for each interval that the cuts make; none if there is no cut."""
    bounds = sorted({-inf, *map(float, cuts), inf})
    if len(bounds) == 2:
        return []
    return [Interval(attribute, low, high) for low, high in pairwise(bounds)]


def midpoint(low: float, high: float) -> float:
    """The cut between two values, worked out in decimal so that it prints without noise."""
    low, high = max(float(low), -float_info.max), min(float(high), float_info.max)
    middle = float((Decimal(repr(low)) + Decimal(repr(high))) / 2)
    return middle if middle < high else low
