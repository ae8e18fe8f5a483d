"""The inner loops of fitting points."""

import numba
import numpy as np

from rulelab.arrays import Array, Floats, Ints, Mask
from rulelab.compiled import kernel
from rulelab_plugins.boost.sampling import FEW_CLASSES

NARROW = 8


# The compiler can use vector instructions for a sum only if it may reorder the additions.
@numba.njit(fastmath={"reassoc", "contract"}, forceinline=True)  # type: ignore[untyped-decorator]
def _sum_over(values: Array, cover: Mask) -> float:
    total = np.float32(0)
    for row in range(len(values)):
        total += values[row] * np.float32(cover[row])
    return float(total)


@kernel
def add_points(covers: Mask, labels: Ints, points: Array, scores: Array) -> None:
    """Add each rule's points to its class's score, in the rows that it covers."""
    for rule in range(len(labels)):
        cover, score, amount = covers[rule], scores[labels[rule]], np.float32(points[rule])
        for row in range(len(cover)):
            score[row] += amount * np.float32(cover[row])


@kernel
def sums(covers: Mask, labels: Ints, values: Array) -> Floats:
    """For each rule, the sum of its class's `values` over the rows that it covers."""
    totals = np.empty(len(labels))
    for rule in range(len(labels)):
        totals[rule] = _sum_over(values[labels[rule]], covers[rule])
    return totals


@kernel
def hessian_rows(
    covers: Mask,
    labels: Ints,
    by_class: Ints,
    first: int,
    probabilities: Array,
    weights: Array,
    result: Floats,
) -> None:
    """Fill in the lower triangle of the log loss's Hessian in the points, from row `first` on.

    `by_class` lists the rules in order of class, so that those of one class share a pass.
    """
    masses, terms = np.empty(len(weights), np.float32), np.empty(len(weights), np.float32)
    for rule in range(first, first + len(result)):
        cover, own, ready = covers[rule], probabilities[labels[rule]], -1
        for row in range(len(masses)):
            masses[row] = np.float32(cover[row]) * weights[row] * own[row]
        # Among many classes a rule covers few rows, and shares few passes.
        few = len(probabilities) > FEW_CLASSES and NARROW * cover.sum() < len(cover)
        inside = np.flatnonzero(cover if few else cover[:0]).astype(np.uint32)
        for other in by_class:
            if other > rule:
                continue
            same, theirs = np.float32(labels[other] == labels[rule]), probabilities[labels[other]]
            if few:
                total, shared = 0.0, covers[other]
                for at in inside:
                    total += masses[at] * (same - theirs[at]) * np.float32(shared[at])
                result[rule - first, other] = total
                continue
            if labels[other] != ready:
                ready = labels[other]
                for row in range(len(terms)):
                    terms[row] = masses[row] * (same - theirs[row])
            result[rule - first, other] = _sum_over(terms, covers[other])
