"""The teacher for long tables: gradient-boosted trees, which score rows and are never stored."""

from math import ceil
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from rulelab import SoftmaxLoss, in_threads
from rulelab.arrays import Array, Floats, Ints, Mask
from rulelab.compiled import inline, kernel
from rulelab_plugins.boost.sampling import Rows

FEWEST_BAGS, MOST_BAGS, TREES_IN_ALL, FOLDS = 2, 7, 450, 5
RATE, RIDGE, MIN_GAIN, DEPTH = 0.2, 1.0, 0.5, 4
ROW_SHARE, LINE_SHARE, SAMPLES = 0.7, 0.45, 8
MOST_TREES, PATIENCE = 400, 10


class Ensemble(NamedTuple):
    """What boosted trees make of the rows. The arrays are classes x rows."""

    probabilities: Floats
    held_out: Floats
    """The probabilities from a model that left the row out, or NaN if none did."""
    trees: float
    """The mean number of trees in a model."""


def boosted(rows: Rows, nominal: Mask, effort: float, seed: int, jobs: int) -> Ensemble:
    """The mean log odds of several boosted models, for two classes.

    Each leaves out another fifth of the rows, and stops once it no longer gains on those. Where
    that is soon, the classes are noisy, and the time saved goes into further models.
    """

    def bag(number: int) -> tuple[Array, int]:
        held = np.arange(len(rows.weights)) % FOLDS == number % FOLDS
        return _model(rows, nominal, held, np.random.default_rng([seed, number]))

    first = bag(0)
    bags = round(effort * np.clip(TREES_IN_ALL / first[1], FEWEST_BAGS, MOST_BAGS))
    log_odds, trees = zip(first, *in_threads(bag, range(1, bags), jobs), strict=True)
    mean, held_out = np.mean(log_odds, axis=0, dtype=np.float64), np.full(len(first[0]), np.nan)
    for number, own in enumerate(log_odds[:FOLDS]):
        held_out[number::FOLDS] = own[number::FOLDS]
    return Ensemble(expit([-mean, mean]), expit([-held_out, held_out]), float(np.mean(trees)))


def _model(rows: Rows, nominal: Mask, held: Mask, random: np.random.Generator) -> tuple[Array, int]:
    """The second class's log odds in each row, and how many trees were grown."""
    bins, targets, weights = rows.bins, rows.targets, rows.weights
    sizes, tested = bins.max(axis=1).astype(np.int64) + 1, np.flatnonzero(held)
    scores = np.log(targets.sum(axis=1, keepdims=True) + 0.01).repeat(len(held), axis=1)
    samples = (random.random((SAMPLES, len(held)), np.float32) < ROW_SHARE) & ~held
    truth, best, least, best_step = targets.take(tested, axis=1), scores[1] - scores[0], np.inf, 0
    for step in range(MOST_TREES):
        chances = SoftmaxLoss(scores, targets, weights).probabilities
        lines = np.sort(random.permutation(len(bins))[: ceil(LINE_SHARE * len(bins))])
        expected = weights * chances[1]
        terms = targets[1] - expected, expected * chances[0]
        _add_tree(bins, sizes, nominal, lines, samples[step % SAMPLES], *terms, scores[1])
        if (loss := SoftmaxLoss(scores.take(tested, axis=1), truth).value) < least:
            best, least, best_step = scores[1] - scores[0], loss, step
        if step - best_step == PATIENCE:
            break
    return best, step + 1


@inline
def _merit(sums: Any) -> float:
    """Twice the fall in loss from a Newton step, given the sums of gradients and of Hessians."""
    return float(sums.real * sums.real / (abs(sums.imag) + RIDGE))


@kernel
def _add_tree(
    bins: Array,
    sizes: Ints,
    nominal: Mask,
    lines: Ints,
    sample: Mask,
    gradients: Array,
    hessians: Array,
    scores: Array,
) -> None:
    """Grow a tree on a sample of the rows, a level at a time, and add its steps to all scores.

    Node k's children are 2k and 2k + 1. Only the latter, which is the lighter, has its rows
    counted; the other's histogram is what is left of k's. A gradient and its Hessian are the two
    parts of one complex number.
    """
    n = len(scores)
    nodes, totals = np.ones(n, np.uint8), np.zeros(2 << DEPTH, np.complex64)
    counted, terms, places = np.empty(n, np.uint32), np.empty(n, np.complex64), nodes.copy()
    histograms = np.zeros((len(lines), 1 << DEPTH, sizes.max()), np.complex64)
    for depth in range(DEPTH):
        count = 0
        for row in range(n):
            counted[count] = row
            count += sample[row] & nodes[row] & 1
        for at in range(count):
            row = counted[at]
            terms[at], places[at] = complex(gradients[row], hessians[row]), nodes[row]
        for pick in range(len(lines)):
            sums, values = histograms[pick], bins[lines[pick]]
            for at in range(count):
                sums[places[at], values[counted[at]]] += terms[at]
        for cell in range(0 if depth else sizes[lines[0]]):
            totals[1] += histograms[0, 1, cell]
        for node in range(1 << depth, 2 << depth):
            whole, split, part = totals[node], (0, 1, 0), np.complex64(0)
            best = _merit(whole) + 2 * MIN_GAIN
            for pick in range(len(lines) if whole.imag > 0 else 0):
                sums, line = histograms[pick], lines[pick]
                for cell in range(0 if node & 1 else sizes[line]):
                    sums[node, cell] = sums[node >> 1, cell] - sums[node + 1, cell]
                # The missing values, in bin 0, may go with the low ones or with the high.
                for start in range(1 if nominal[line] or sums[node, 0] == 0 else 2):
                    inside = np.complex64(0)
                    for last in range(start, sizes[line]):
                        inside = sums[node, last] if nominal[line] else inside + sums[node, last]
                        merit = _merit(inside) + _merit(whole - inside)
                        if merit > best:
                            best, part = merit, inside
                            split = line, last if nominal[line] else start, last
            flipped = 2 * part.imag > whole.imag
            totals[2 * node + flipped], totals[2 * node + 1 - flipped] = whole - part, part
            values, own = bins[split[0]], np.uint8(node)
            low, high = values.dtype.type(split[1]), values.dtype.type(split[2])
            for row in range(n):
                light = ((values[row] >= low) & (values[row] <= high)) != flipped
                nodes[row] = np.uint8(2 * own + light) if nodes[row] == own else nodes[row]
    steps = np.empty(len(totals), np.float32)
    for leaf in range(len(totals)):
        # The last term keeps a step below 1 where the class has been improbable so far.
        damping = abs(totals[leaf].imag) + RIDGE + RATE * abs(totals[leaf].real)
        steps[leaf] = RATE * totals[leaf].real / damping
    for row in range(n):
        scores[row] += steps[nodes[row]]
