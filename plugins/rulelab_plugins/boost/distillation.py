"""The rows from which a scorecard learns: real and synthetic, labelled by two larger models.

Probabilities tell a small model far more than classes do, and synthetic rows keep it from fitting
the accidents of a small sample. So its size needs no inner cross-validation.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from rulelab.arrays import Array, Floats, Ints
from rulelab_plugins.boost import forest, smoothing
from rulelab_plugins.boost.regression import coefficients
from rulelab_plugins.boost.sampling import Sample

SYNTHETIC_ROWS = 3000
CROSS_CLASS_SHARE = 0.5
"""The share of synthetic rows whose second parent may have any class."""
HARD_LABEL_WEIGHT = 0.6
"""The share of a real row that goes to its own class, whatever the teachers say."""
MIN_REAL_SHARE = 0.3
"""The least share of the total weight that the real rows have."""
TEACHER_WEIGHT, TEACHER_RIDGE = 0.6, 4.0
"""A teacher's weight before any row is seen, and how firmly it is held there."""


@dataclass(frozen=True, eq=False)
class TransferSet:
    """Rows, each of which may belong to several classes in part."""

    bins: Array
    """Attributes x rows."""
    targets: Array
    """Classes x rows: how many training rows of the class the row stands for."""

    @cached_property
    def weights(self) -> Array:
        weights: Array = self.targets.sum(axis=0)
        return weights


def distill(sample: Sample, seed: int, jobs: int) -> TransferSet:
    """The transfer set of some training rows. A class's weight is multiplied by its cost."""
    random = np.random.default_rng(seed)
    real, sizes, costs, nominal = sample
    labels, n = np.arange(len(sizes), dtype=np.int32).repeat(sizes), real.shape[1]
    bins = np.hstack([real, _synthetic(real, labels, sizes, random)])
    truth = (labels == np.arange(len(sizes))[:, None]).astype(np.float32)

    votes = forest.shares(bins, nominal, labels, len(sizes), random, jobs)
    estimates = smoothing.estimates(bins, nominal, truth, random)
    # Both go on the scale of log odds, where no teacher may rule a class out.
    targets = _pooled(np.stack([np.log(votes + 0.02), 4 * estimates], axis=-1), truth)

    targets[:, :n] += HARD_LABEL_WEIGHT * (truth - targets[:, :n])
    share = max(MIN_REAL_SHARE, n / (n + SYNTHETIC_ROWS))
    targets *= np.repeat([share, (1 - share) * n / SYNTHETIC_ROWS], [n, SYNTHETIC_ROWS])
    targets *= costs[:, None] * n / (costs @ sizes)
    return TransferSet(bins, np.ascontiguousarray(targets, np.float32))


def _synthetic(bins: Array, labels: Ints, sizes: Ints, random: np.random.Generator) -> Array:
    """Rows that take each cell from one of two real rows."""
    first = np.arange(SYNTHETIC_ROWS) * len(labels) // SYNTHETIC_ROWS
    same_class = (sizes.cumsum() - sizes)[labels[first]] + random.integers(sizes[labels[first]])
    anyone = random.integers(len(labels), size=SYNTHETIC_ROWS)
    second = np.where(random.random(SYNTHETIC_ROWS) < CROSS_CLASS_SHARE, anyone, same_class)
    swapped = random.random((len(bins), SYNTHETIC_ROWS)) < 0.5
    return np.where(swapped, bins.take(second, axis=1), bins.take(first, axis=1))


def _pooled(scores: Floats, truth: Array) -> Floats:
    """Probabilities from scores (classes x rows x teachers), weighed to fit the real rows.

    No teacher has seen a real row that it scores, so the weights also calibrate.
    """
    teachers = np.ones(scores.shape[-1])
    known = scores[:, : truth.shape[1]]
    design, base = known.reshape(-1, len(teachers)), TEACHER_WEIGHT * known.sum(axis=-1)
    ridges, least = TEACHER_RIDGE * teachers, -TEACHER_WEIGHT * teachers
    weights = TEACHER_WEIGHT + coefficients(design, base, truth, ridges, least)
    probabilities: Floats = softmax(scores @ weights, axis=0)
    return probabilities
