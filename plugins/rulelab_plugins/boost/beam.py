"""Beam search for antecedents, on histograms of the loss's gradients and Hessians."""

import numpy as np

from rulelab import Items
from rulelab.arrays import Array, Bits, Floats, Ints, Mask
from rulelab.compiled import inline, kernel

WIDTH = 3
MOST_ROWS = 8000
HALF = 32
"""A row's gradient and Hessian share one integer, so that a histogram takes one exact addition."""
LOW = (1 << HALF) - 1


class Beam:
    """Finds antecedents among some rows. An antecedent's free places hold -1.

    `allowed`, classes x items, has the items that a class's rules may hold. Each row of `required`
    is a set of items, of which every rule must hold one.
    """

    def __init__(self, bins: Array, items: Items, allowed: Mask, required: Mask) -> None:
        self.allowed, self._required = allowed, required
        self._bins, self._spans = bins, items.spans
        # All attributes' bins are cells of one histogram, whose cell 0 stays empty.
        self._offsets = np.cumsum([1, *items.bin_counts])
        narrow = np.uint16 if self._offsets[-1] < 2**16 else np.uint32
        self._cells = np.ascontiguousarray(bins.T + self._offsets[:-1].astype(narrow), narrow)
        attribute, first, last, hole = items.spans.T
        start = self._offsets[attribute]
        edges = attribute, start + first - 1, start + last, (start + hole) * (hole > 0)
        self._edges = np.stack(edges, axis=1).astype(np.uint32)

    def covers(self, antecedents: Ints) -> Mask:
        """Antecedents x rows: whether the row holds every item."""
        return _covers(antecedents, self._bins, self._spans)

    def valid(self, antecedents: Ints) -> Ints:
        """The antecedents that are not empty and hold what is required."""
        kept: Ints = antecedents[(antecedents.max(axis=1) >= 0) & self._met(antecedents).all(0)]
        return kept

    def search(
        self, starts: Ints, steps: int, label: int, gradients: Array, hessians: Array, ridge: float
    ) -> Ints:
        """Add an item to the antecedents `starts`, `steps` times. Return the best of every step.

        `gradients` are of the log likelihood, so they are positive where a score should rise. With
        G their sum over its rows, and H that of `hessians`, an antecedent's gain is
        G |G| / (H (1 - H / all H) + |G| / 3 + ridge). That is Newton's estimate of the fall in
        loss, corrected for the intercept's moving too and for the growth of H along a long step.
        """
        rows, terms, unit = _sample(gradients, hessians)
        data = self._bins, self._spans, self._cells, self._offsets, self._edges
        found = []
        for _ in range(steps):
            usable = np.tile(self.allowed[label], (len(starts), 1))
            unmet = np.zeros(len(starts), bool)
            for members, met in zip(self._required, self._met(starts), strict=True):
                usable[~met & ~unmet] &= members
                unmet |= ~met
            starts = _extended(starts, usable, unmet, rows, terms, ridge / unit, *data)
            found.append(starts)
        return self.valid(np.vstack(found))

    def _met(self, antecedents: Ints) -> Mask:
        """Required sets x antecedents: whether the antecedent holds an item of the set."""
        return np.asarray((self._required[:, antecedents] & (antecedents >= 0)).any(axis=2))


@inline
def _holds(value: int, first: int, last: int, hole: int) -> bool:
    return (value >= first) & (value <= last) & ((value != hole) | (hole == 0))


@kernel
def _covers(antecedents: Ints, bins: Array, spans: Ints) -> Mask:
    covers = np.ones((len(antecedents), bins.shape[1]), np.bool_)
    for rule in range(len(antecedents)):
        for item in antecedents[rule]:
            if item >= 0:
                attribute, first, last, hole = spans[item]
                cover, values = covers[rule], bins[attribute]
                for row in range(len(cover)):
                    cover[row] &= _holds(values[row], first, last, hole)
    return covers


@kernel
def _sample(gradients: Array, hessians: Array) -> tuple[Ints, Ints, float]:
    """Rows, their packed terms, and the terms' unit. One row stands in for several slight ones."""
    total = 1e-30
    for row in range(len(gradients)):
        total += abs(gradients[row]) + hessians[row]
    least, unit = total / min(len(gradients), MOST_ROWS), total / 2 ** (HALF - 3)
    rows, terms = np.empty(len(gradients), np.uint32), np.empty(len(gradients), np.int64)
    count, carry = 0, least / 2
    for row in range(len(gradients)):
        size = abs(gradients[row]) + hessians[row]
        carry += min(size, least)
        if carry >= least:
            carry -= least
            scale = max(least / size, 1.0) / unit
            rows[count] = row
            gradient, hessian = np.int64(gradients[row] * scale), np.int64(hessians[row] * scale)
            terms[count] = (gradient << HALF) + hessian
            count += 1
    return rows[:count], terms[:count], unit


@kernel
def _histogram(
    antecedent: Ints, rows: Ints, terms: Ints, bins: Array, spans: Ints, cells: Array, below: Bits
) -> None:
    """Set `below` to the running sum, over all cells, of the terms of the rows that match."""
    inside = np.arange(len(rows)).astype(np.uint32)
    for item in antecedent:
        if item >= 0:
            attribute, first, last, hole = spans[item]
            values, count = bins[attribute], np.uint32(0)
            for at in inside:
                inside[count] = at
                count += np.uint32(_holds(values[rows[at]], first, last, hole))
            inside = inside[:count]
    below[:] = 0
    for at in inside:
        term, own = np.uint64(terms[at]), cells[rows[at]]
        for attribute in range(len(own)):
            below[own[attribute]] += term
    # The running sum may wrap around; the differences that are taken from it do not.
    running = np.uint64(0)
    for cell in range(len(below)):
        running += below[cell]
        below[cell] = running


@kernel
def _extended(
    starts: Ints,
    usable: Mask,
    unmet: Mask,
    rows: Ints,
    terms: Ints,
    ridge: float,
    bins: Array,
    spans: Ints,
    cells: Array,
    offsets: Ints,
    edges: Ints,
) -> Ints:
    """The best antecedents of one item more. Only each attribute's best item is a candidate."""
    per_whole = 1 / ((terms.sum() & LOW) + 1)
    below = np.empty(offsets[-1], np.uint64)
    candidates = np.zeros((len(starts), len(bins)), np.int64)
    totals, gains = candidates.copy(), np.full(candidates.shape, -np.inf)
    for start in range(len(starts)):
        _histogram(starts[start], rows, terms, bins, spans, cells, below)
        # An item must leave some rows out, unless it is required.
        idle = 0 if unmet[start] else np.int64(below[offsets[1] - 1])
        for item in range(len(edges)):
            attribute, hole = edges[item, 0], edges[item, 3]
            total = np.int64(below[edges[item, 2]] - below[edges[item, 1]])
            if hole:
                total -= np.int64(below[hole] - below[hole - 1])
            sum_gradients, sum_hessians = float(total >> HALF), float(total & LOW)
            damping = sum_hessians * (1 - sum_hessians * per_whole) + abs(sum_gradients) / 3 + ridge
            gain = sum_gradients * abs(sum_gradients) / damping
            if gain > gains[start, attribute] and usable[start, item] and total and total != idle:
                candidates[start, attribute] = item
                gains[start, attribute], totals[start, attribute] = gain, total
    return _best(starts, candidates, gains, totals)


@kernel
def _best(starts: Ints, candidates: Ints, gains: Floats, totals: Ints) -> Ints:
    """The best `WIDTH` candidates, as antecedents. Equal totals are one set of rows."""
    chosen, count = np.empty((WIDTH, starts.shape[1]), np.int32), 0
    while count < WIDTH and len(starts) and gains.max() > -np.inf:
        start, attribute = divmod(int(gains.argmax()), gains.shape[1])
        for place in range(starts.shape[1]):
            chosen[count, place] = starts[start, place]
        chosen[count, starts[start].argmin()] = candidates[start, attribute]
        count += 1
        for other in np.ndindex(totals.shape):
            if totals[other] == totals[start, attribute]:
                gains[other] = -np.inf
    return chosen[:count]
