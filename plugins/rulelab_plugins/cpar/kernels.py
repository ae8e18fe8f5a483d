"""CPAR's inner loops. They count their work, in units of about one addition."""

from math import log
from typing import NamedTuple

import numpy as np

from rulelab import TOLERANCE
from rulelab.arrays import Array, Bits, Floats, Ints
from rulelab.compiled import common_steps, inline, intersect, kernel, lowest_bit, popcount

WORK_PER_ROW, WORK_PER_ITEM, WORK_PER_GAIN, WORDS_PER_WORK = 8, 6, 50, 3


class Positives(NamedTuple):
    """The rows of one class. Weights are whole numbers, so that sums are the same in any order."""

    start: int
    """The word at which these rows start in a bitset."""
    cells: Array
    """Rows x attributes: each value's cell in a histogram of all attributes' bins."""
    weights: Ints
    unit: float
    """What a weight of 1 stands for."""
    live: Bits
    """The rows that have any weight."""
    histogram: Ints
    """The weight in each cell, kept up to date as rows decay."""


@kernel
def grow(
    bits: Bits,
    edges: Ints,
    rows: Bits,
    positives: Positives,
    bounds: Ints,
    costs: Floats,
    digits: Bits,
    rule: Ints,
    length: int,
    min_gain: float,
    similarity: float,
) -> tuple[int, list[tuple[int, int]], int]:
    """Add items to the first `length` of `rule`, and narrow `rows[0]` to those that it matches.

    An item is the cells after `edges[item, 0]` up to `edges[item, 1]`, less `edges[item, 2]`. The
    last row of `edges` spans a whole attribute. Returns the rule's new length, a (place, item) for
    each item that was nearly as good, and the work done.
    """
    histogram, counted = positives.histogram.copy(), positives.live.copy()
    below, held = np.empty_like(histogram), np.empty(len(edges))
    gains, branches = np.empty(len(bits)), [(0, 0) for _ in range(0)]
    narrowed, work, words = 0, 0, rows.shape[1]
    while True:
        for place in range(narrowed, length):
            intersect(rows, 0, bits, rule[place], rows, 0, words)
            work += words
        narrowed = length

        work += _recount(positives, rows[0, positives.start :], counted, histogram)
        _weigh(histogram, below, edges, positives.unit, held)
        work += 2 * len(histogram) + WORK_PER_ITEM * len(bits)
        before = log(held[-1] / (held[-1] + _negative(rows, rows, 0, bounds, costs, digits)))

        highest = 0.0
        for item in range(len(bits)):
            positive, gains[item] = held[item], 0.0
            # No gain is above that of losing every negative row, which spares counting them.
            if _reaches(-before * positive, max(min_gain, min(similarity, 1) * highest) / 1.001):
                negative = _negative(rows, bits, item, bounds, costs, digits)
                gains[item] = positive * (log(positive / (positive + negative)) - before)
                highest = max(highest, gains[item])
                work += WORK_PER_GAIN + (words - len(counted)) // WORDS_PER_WORK
        if not (highest > 0 and _reaches(highest, min_gain)):
            return length, branches, work

        rule[length] = -1
        for item in range(len(bits)):
            if rule[length] < 0 and _reaches(gains[item], highest):
                rule[length] = item
            elif _reaches(gains[item], max(min_gain, similarity * highest)):
                branches.append((length, item))
        length += 1


@inline
def _recount(positives: Positives, rows: Bits, counted: Bits, histogram: Ints) -> int:
    """Narrow `counted` and its histogram to `rows`, by those that stay or go, if they are fewer."""
    staying, going = 0, 0
    for word in range(len(counted)):
        staying += popcount(counted[word] & rows[word])
        going += popcount(counted[word] & ~rows[word])
    afresh = staying < going
    for cell in range(len(histogram) if afresh else 0):
        histogram[cell] = 0
    for word in range(len(counted)):
        left = counted[word] & (rows[word] if afresh else ~rows[word])
        counted[word] &= rows[word]
        while left:
            row, left = 64 * word + lowest_bit(left), left & left - np.uint64(1)
            _add(positives.cells, row, positives.weights[row] * (1 if afresh else -1), histogram)
    work: int = 2 * len(counted) + min(staying, going) * (WORK_PER_ROW + positives.cells.shape[1])
    return work


@inline
def _add(cells: Array, row: int, weight: int, histogram: Ints) -> None:
    own = cells[np.uint64(row)]
    for attribute in range(len(own)):
        histogram[own[attribute]] += weight


@inline
def _weigh(histogram: Ints, below: Ints, edges: Ints, unit: float, held: Floats) -> None:
    """Set `held` to the weight in each item's cells. `below` is room for their running sum."""
    # The running sum may wrap around; the differences that are taken from it do not.
    running = np.uint64(0)
    for cell in range(len(histogram)):
        running += np.uint64(histogram[cell])
        below[cell] = running
    for item in range(len(edges)):
        within = np.int64(np.uint64(below[edges[item, 1]]) - np.uint64(below[edges[item, 0]]))
        held[item] = unit * (within - histogram[edges[item, 2]])


@inline
def _negative(
    rows: Bits, bits: Bits, item: int, bounds: Ints, costs: Floats, digits: Bits
) -> float:
    weight = 0.0
    for run in range(len(costs)):
        if costs[run]:
            start, end = bounds[run], bounds[run + 1]
            weight += costs[run] * common_steps(rows, 0, bits, item, digits, 0, start, end)
    return weight


@inline
def _reaches(gain: float, bar: float) -> bool:
    return gain >= bar - TOLERANCE * max(1.0, gain)


@kernel
def decay(positives: Positives, rows: Bits, factor: float) -> tuple[int, int]:
    """Multiply the weight of the positives among `rows[0]`. Returns the weight lost, and work."""
    lost, count = 0, 0
    for word in range(len(positives.live)):
        left = positives.live[word] & rows[0, positives.start + word]
        while left:
            bit, left = lowest_bit(left), left & left - np.uint64(1)
            row = 64 * word + bit
            loss = positives.weights[row] - int(positives.weights[row] * factor)
            positives.weights[row] -= loss
            positives.live[word] ^= np.uint64(positives.weights[row] == 0) << np.uint64(bit)
            _add(positives.cells, row, -loss, positives.histogram)
            lost, count = lost + loss, count + 1
    return lost, count * (WORK_PER_ROW + positives.cells.shape[1])
