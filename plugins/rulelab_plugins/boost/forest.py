"""The first teacher: randomised trees, which label rows as they grow and are never stored."""

from math import ceil, sqrt

import numpy as np

from rulelab import in_threads
from rulelab.arrays import Array, Floats, Ints, Mask
from rulelab.compiled import inline, kernel

BATCHES, TREES_PER_BATCH = 8, 25
SAMPLE, LARGEST_SAMPLE = 0.8, 10_000
STEPS_PER_ROW = 1024
"""Weights are counted in whole steps, of which a row has this many on average."""
MOST_WORK = 100_000_000
"""A batch ends once it has read this many cells. Sparse columns make very deep trees."""


def shares(
    bins: Array,
    nominal: Mask,
    labels: Ints,
    weights: Floats,
    n_classes: int,
    random: np.random.Generator,
    jobs: int,
) -> Floats:
    """Classes x rows: the votes of the trees that did not learn from the row, as shares.

    The first rows have `labels` and `weights`. Each tree learns from a sample of those, and at
    each node takes the best of a few random splits, by Gini impurity.
    """
    sample = min(int(SAMPLE * len(labels)), LARGEST_SAMPLE)
    tries = ceil(1.5 * sqrt(len(bins)))
    steps = np.ceil(weights * STEPS_PER_ROW).astype(np.int64)

    def batch(state: Array) -> Floats:
        votes, attributes, work = np.zeros((bins.shape[1], n_classes)), np.arange(len(bins)), 0
        for _ in range(TREES_PER_BATCH):
            work += _grow(bins, nominal, labels, steps, sample, tries, attributes, state, votes)
            if work >= MOST_WORK:
                break
        return votes

    states = list(random.integers(2**63, size=(BATCHES, 1), dtype=np.uint64))
    votes = np.zeros((bins.shape[1], n_classes))
    for at in range(0, BATCHES, jobs):
        votes = sum(in_threads(batch, states[at : at + jobs], jobs), votes)
    result: Floats = votes.T / np.maximum(votes.T.sum(axis=0), 1)
    return result


@inline
def _draw(state: Array, below: int) -> int:
    """A random whole number, by a linear congruential generator."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return int(np.int64(state[0] >> np.uint64(33)) * below >> 31)


@inline
def _draw_into(members: Ints, place: int, end: int, state: Array) -> None:
    """One step of a shuffle."""
    pick = place + _draw(state, end - place)
    members[place], members[pick] = members[pick], members[place]


@inline
def _random_split(values: Array, nominal: bool, rows: Ints, state: Array) -> tuple[int, int]:
    """The first and last bin of a run that holds some rows but not all; 1 and 0 if none does."""
    one = other = int(np.int64(values[rows[_draw(state, len(rows))]]))
    start = _draw(state, len(rows))
    for at in range(start - len(rows), start):
        other = int(np.int64(values[rows[at]]))
        if other != one:
            break
    if one == other:
        return 1, 0
    if nominal:
        return one, one
    if min(one, other) == 0:
        return 0, 0
    return 1, min(one, other) + _draw(state, abs(one - other))


@inline
def _purity(
    values: Array,
    first: int,
    last: int,
    rows: Ints,
    labels: Ints,
    steps: Ints,
    sizes: Ints,
    left: Ints,
) -> float:
    """The rows' weight less the split's Gini impurity. `left` is room to count in."""
    left[:] = 0
    for row in rows:
        left[labels[row]] += steps[row] * ((values[row] >= first) & (values[row] <= last))
    n_left, n_right, inside, outside = 0, 0, 0, 0
    for label in range(len(sizes)):
        n_left += left[label]
        n_right += sizes[label] - left[label]
        inside += left[label] ** 2
        outside += (sizes[label] - left[label]) ** 2
    return inside / n_left + outside / n_right


@inline
def _partition(values: Array, first: int, last: int, rows: Ints) -> int:
    """Move the rows in a run of bins to the front, and count them."""
    count = 0
    for at in range(len(rows)):
        row = rows[at]
        rows[at], rows[count] = rows[count], row
        count += (values[row] >= first) & (values[row] <= last)
    return count


@kernel
def _grow(
    bins: Array,
    nominal: Mask,
    labels: Ints,
    steps: Ints,
    sample: int,
    tries: int,
    attributes: Ints,
    state: Array,
    votes: Floats,
) -> int:
    """Grow a tree, and count the cells read.

    A node holds rows to learn from, and out-of-bag rows that get its vote.
    """
    sizes, left = np.zeros(votes.shape[1], np.int64), np.zeros(votes.shape[1], np.int64)
    everyone = np.arange(len(votes)).astype(np.uint32)
    for place in range(sample):
        _draw_into(everyone, place, len(labels), state)
    nodes, work = [(0, sample, sample, len(everyone))], 0
    while nodes:
        start, end, oob_start, oob_end = nodes.pop()
        rows, out_of_bag = everyone[start:end], everyone[oob_start:oob_end]
        if not len(out_of_bag):
            continue
        sizes[:], total = 0, 0
        for row in rows:
            sizes[labels[row]] += steps[row]
            total += steps[row]
        best, split, tried = 0.0, (0, 0, 0), 0
        for place in range(len(attributes) if sizes.max() < total and work < MOST_WORK else 0):
            _draw_into(attributes, place, len(attributes), state)
            attribute = attributes[place]
            first, last = _random_split(bins[attribute], nominal[attribute], rows, state)
            work += len(rows)
            if first <= last:
                purity = _purity(bins[attribute], first, last, rows, labels, steps, sizes, left)
                if purity > best:
                    best, split = purity, (attribute, first, last)
                tried += 1
                if tried == tries:
                    break
        if tried:
            attribute, first, last = split
            middle = start + _partition(bins[attribute], first, last, rows)
            parted = oob_start + _partition(bins[attribute], first, last, out_of_bag)
            work += len(out_of_bag)
            nodes.append((start, middle, oob_start, parted))
            nodes.append((middle, end, parted, oob_end))
            continue
        for label in range(len(sizes)):
            if sizes[label]:
                for row in out_of_bag:
                    votes[row, label] += sizes[label] / total
    return work
