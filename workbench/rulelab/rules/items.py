"""Numbered conditions, and the rows that hold each."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from inspect import signature
from itertools import pairwise
from math import isfinite

import numpy as np

from rulelab.arrays import BLOCK, Array, Bits, Floats, Ints, empty_bits
from rulelab.data.attribute import Attribute
from rulelab.data.conform import conform
from rulelab.data.table import Table
from rulelab.rules.conditions import (
    Condition,
    Differs,
    Equals,
    Interval,
    Missing,
    intervals,
    labels_seen,
)
from rulelab.threads import by_column


class Items:
    """The conditions from which rules are made. An item is a position in this list.

    Each attribute's values fall into numbered bins: 0 for a missing value, then one for each label
    and one for all unseen labels, or one for each stretch between neighbouring bounds. An item is
    a run of bins, perhaps with a hole, which `spans` gives as (attribute, first, last, hole or 0).
    Items may therefore overlap. Conditions on one column must share one `Attribute`.
    """

    def __init__(self, conditions: Iterable[Condition]) -> None:
        self.conditions = tuple(conditions)
        attributes = {c.attribute.name: c.attribute for c in self.conditions}
        bounds: dict[str, set[float]] = {name: set() for name in attributes}
        for condition in self.conditions:
            if isinstance(condition, Interval):
                ends = (condition.low, condition.high)
                bounds[condition.attribute.name].update(filter(isfinite, ends))
        self.attributes = tuple(attributes.values())
        self.cuts = tuple(np.array(sorted(cuts), np.float64) for cuts in bounds.values())
        positions = {name: position for position, name in enumerate(attributes)}
        spans = [self._span(c, positions[c.attribute.name]) for c in self.conditions]
        self.spans = np.array(spans, np.int64).reshape(-1, 4)
        pairs = zip(self.attributes, self.cuts, strict=True)
        self.bin_counts = [2 + len(a.labels) + len(cuts) for a, cuts in pairs]

    @classmethod
    def from_cuts(cls, table: Table, find_cuts: Callable[..., Iterable[float]]) -> Items:
        """An item for each label seen, and for each interval of a number or date.

        `find_cuts(attribute, values, classes)` gets the values that are not missing, in ascending
        order, with their rows' classes. If the rows have weights, it also gets those, provided
        that it has a parameter `weights`.
        """
        takes_weights = "weights" in signature(find_cuts).parameters
        is_weighted = takes_weights and not (table.weights == 1).all()
        rows, classes = table.by_class
        ends = [*((classes[1:] != classes[:-1]).nonzero()[0] + 1).tolist(), len(rows)]
        conditions: list[Condition] = []
        for attribute, column in table.features:
            if attribute.kind == "nominal":
                conditions += labels_seen(attribute, column)
                continue
            if is_weighted:
                known = np.count_nonzero(~np.isnan(column))
                order = np.lexsort([table.weights, table.class_codes, column])[:known]
                values, labels = column[order], table.class_codes[order]
            else:
                values, labels = _ascending(column, rows, classes, ends)
            if len(values):
                extra = {"weights": table.weights[order]} if is_weighted else {}
                conditions += intervals(attribute, find_cuts(attribute, values, labels, **extra))
        return cls(conditions)

    def __len__(self) -> int:
        return len(self.conditions)

    def __getitem__(self, item: int) -> Condition:
        return self.conditions[item]

    def _span(self, condition: Condition, position: int) -> tuple[int, int, int, int]:
        match condition:
            case Equals(_, code):
                return position, code + 1, code + 1, 0
            case Differs(attribute, code):
                return position, 1, len(attribute.labels) + 1, code + 1
            case Missing():
                return position, 0, 0, 0
            case Interval(_, low, high):
                cuts = self.cuts[position]
                return position, bisect_right(cuts, low) + 1, bisect_left(cuts, high) + 1, 0

    def bins(self, table: Table, rows: Ints, jobs: int = 1) -> Array:
        """The bin of each value in the given rows of a table, as attributes x rows."""
        from rulelab.rules import kernels

        narrow = max(self.bin_counts, default=0) < 256
        bins = np.empty((len(self.attributes), len(rows)), np.uint8 if narrow else np.uint32)

        def fill(at: int) -> None:
            column = kernels.plain(conform(table, self.attributes[at]))
            if self.attributes[at].kind == "nominal":
                kernels.bin_labels(column, rows, bins[at])
            else:
                kernels.bin_numbers(column, rows, self.cuts[at], bins[at])

        by_column(fill, len(bins), len(rows), jobs)
        return bins

    def bitsets(self, bins: Array, items: Ints, group_sizes: Ints) -> Bits:
        """A bitset of rows for each of `items`. Every group of rows starts on a new block."""
        from rulelab.rules import kernels

        starts = word_starts(group_sizes)
        bits = empty_bits(len(items), starts[-1])
        kernels.pack(bins, self.spans[items], group_sizes, starts, bits)
        return bits


def _ascending(values: Floats, rows: Ints, classes: Ints, ends: list[int]) -> tuple[Floats, Ints]:
    """Sorting each class and merging is several times faster than one argsort of a long column."""
    values = values.take(rows)
    for start, end in pairwise([0, *ends]):
        values[start:end].sort()
    order = values.argsort(kind="stable")
    order = order[: len(order) - np.count_nonzero(np.isnan(values))]
    return values.take(order), classes.take(order)


def word_starts(group_sizes: Ints) -> Ints:
    """The word at which each group of rows starts in a bitset, and the total at the end."""
    starts = np.zeros(len(group_sizes) + 1, np.int64)
    np.cumsum(-(-group_sizes // (64 * BLOCK)) * BLOCK, out=starts[1:])
    return starts


def all_rows(group_sizes: Ints) -> Bits:
    """1 x words: the bitset that holds every row."""
    from rulelab.rules import kernels

    starts = word_starts(group_sizes)
    bits = empty_bits(1, starts[-1])
    kernels.fill(group_sizes, starts, bits[0])
    return bits


def renumber(antecedents: Ints, n_items: int) -> tuple[Ints, Ints]:
    """The items that antecedents use, and the antecedents as positions among those."""
    used = np.zeros(n_items + 1, bool)
    used[antecedents] = True
    positions = np.cumsum(used, dtype=np.int32) - 1
    positions[-1] = -1
    return np.flatnonzero(used[:-1]), positions.take(antecedents)
