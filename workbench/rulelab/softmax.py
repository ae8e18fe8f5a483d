"""The log loss of a softmax, which every component that fits scores minimises."""

from functools import cached_property

import numpy as np

from rulelab.arrays import Array

LOWEST_SCORE = -30
"""The floor keeps products clear of subnormal numbers, which are slow."""


class SoftmaxLoss:
    """The sum of -targets * log(softmax(scores)), in the precision of the scores.

    Both are classes x rows. `targets` says how many rows of each class a row stands for, and
    `weights` is its sum over the classes, for a caller that has it already.
    """

    def __init__(self, scores: Array, targets: Array, weights: Array | None = None) -> None:
        scores = np.ascontiguousarray(scores)
        self._scores, self._targets = scores - scores.max(axis=0), targets
        self._weights = targets.sum(axis=0) if weights is None else weights
        self._odds = np.exp(np.maximum(self._scores, LOWEST_SCORE))
        self._totals = self._odds.sum(axis=0)

    @cached_property
    def value(self) -> float:
        """The loss, summed over the rows."""
        normalisers = (self._weights * np.log(self._totals)).sum()
        return float(normalisers - (self._targets * self._scores).sum())

    @cached_property
    def probabilities(self) -> Array:
        """Classes x rows: the softmax."""
        probabilities: Array = self._odds / self._totals
        return probabilities

    @cached_property
    def gradients(self) -> Array:
        """Classes x rows: the derivative of the loss by each score."""
        gradients: Array = self._weights * self.probabilities - self._targets
        return gradients
