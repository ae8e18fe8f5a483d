"""A scorecard under construction, and the fitting of its points."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rulelab import SoftmaxLoss
from rulelab.arrays import Array, Floats, Ints, Mask
from rulelab_plugins.boost import kernels
from rulelab_plugins.boost.distillation import TransferSet

RIDGE = 0.15
INTERCEPT_RIDGE = 0.01
LONGEST_STEP = 4.0
WORK_PER_CALL = 500_000_000
"""Ctrl-C waits for a kernel to return."""


@dataclass(frozen=True, eq=False)
class Scorecard:
    """Rules with points. The first ones have no condition: they are the classes' intercepts."""

    transfer_set: TransferSet
    antecedents: Ints
    labels: Ints
    covers: Mask
    """Rules x the transfer set's rows."""
    points: Floats

    @classmethod
    def blank(cls, transfer_set: TransferSet, places: int) -> Scorecard:
        """The card with no rule, and room for this many items in an antecedent."""
        n_classes, n = transfer_set.targets.shape
        priors = np.log(transfer_set.targets.sum(axis=1, dtype=np.float64) + INTERCEPT_RIDGE)
        nothing = np.full((n_classes, places), -1, np.int32)
        everywhere = np.ones((n_classes, n), bool)
        return cls(transfer_set, nothing, np.arange(n_classes), everywhere, priors - priors.mean())

    @property
    def n_classes(self) -> int:
        return len(self.transfer_set.targets)

    @property
    def n_rules(self) -> int:
        return len(self.labels) - self.n_classes

    @property
    def is_rule(self) -> Mask:
        return np.arange(len(self.labels)) >= self.n_classes

    def only(self, kept: Mask) -> Scorecard:
        """The card with some of its rules."""
        rules = self.antecedents[kept], self.labels[kept], self.covers[kept]
        return Scorecard(self.transfer_set, *rules, self.points[kept])

    def plus(self, antecedents: Ints, label: int, covers: Mask) -> Scorecard:
        """The card with further rules for one class, which have no points yet."""
        return Scorecard(
            self.transfer_set,
            np.vstack([self.antecedents, antecedents]),
            np.append(self.labels, np.full(len(covers), label)),
            np.vstack([self.covers, covers]),
            np.append(self.points, np.zeros(len(covers))),
        )

    @cached_property
    def _softmax(self) -> SoftmaxLoss:
        scores = np.zeros_like(self.transfer_set.targets)
        kernels.add_points(self.covers, self.labels, self.points, scores)
        return SoftmaxLoss(scores, self.transfer_set.targets, self.transfer_set.weights)

    @cached_property
    def _ridges(self) -> Floats:
        return np.where(self.is_rule, RIDGE, INTERCEPT_RIDGE)

    @property
    def probabilities(self) -> Array:
        return self._softmax.probabilities

    @property
    def gradients(self) -> Array:
        """Classes x rows: the derivative of the loss by each score."""
        return self._softmax.gradients

    @cached_property
    def loss(self) -> float:
        """The log loss summed over the rows, plus the ridge penalty."""
        return self._softmax.value + float(self._ridges @ self.points**2) / 2

    @cached_property
    def inverse(self) -> Floats:
        """The inverse of the loss's Hessian."""
        lower = self._hessian_rows(self, 0)
        hessian = lower + lower.T
        # The margin keeps it positive definite, in spite of sums in single precision.
        np.fill_diagonal(hessian, lower.diagonal() * (1 + 1e-5) + self._ridges)
        return np.asarray(np.linalg.inv(hessian), np.float64)

    @cached_property
    def newton_step(self) -> Floats:
        sum_gradients = kernels.sums(self.covers, self.labels, self.gradients)
        return self.inverse @ -(sum_gradients + self._ridges * self.points)

    def refitted(self) -> Scorecard:
        """The card after one step of Newton's method."""
        return self.moved(self.newton_step)

    def moved(self, step: Floats) -> Scorecard:
        """The card after as much of a step as lowers the loss. A rule that hits 0 is dropped."""
        step = step / max(1, np.abs(step).max() / LONGEST_STEP)
        for _ in range(5):
            card = replace(self, points=self.points + step)
            if (spent := card.is_rule & (card.points <= 0)).any():
                card = card.only(~spent)
            if card.loss < self.loss:
                return card
            step = step / 2
        return self

    def without(self, rule: int) -> Scorecard:
        """The card less a rule, whose part the others take over as far as they can."""
        kept = np.arange(len(self.labels)) != rule
        shifts = self.inverse[rule] * self.points[rule] / self.inverse[rule, rule]
        return self.only(kept).moved(-shifts[kept]).refitted()

    def candidate_gains(self, label: int, covers: Mask) -> tuple[Floats, Floats]:
        """For each of some further rules: the fall in loss, and the step in all points to get it.

        -G and H are the gradient and Hessian that remain for the rule once the others have moved.
        Its points are then log(1 + G/H), which is exact where its class is still improbable.
        """
        known = len(self.labels)
        wider = self.plus(self.antecedents[:0], label, covers)
        hessian = self._hessian_rows(wider, known)
        shared = hessian[:, :known]
        shifts = shared @ self.inverse
        hessians = np.maximum(hessian.diagonal(known) - (shifts * shared).sum(axis=1), 0) + RIDGE
        sum_gradients = kernels.sums(covers, wider.labels[known:], self.gradients)
        descents = np.maximum(-sum_gradients - shared @ self.newton_step, 0)
        points = np.log1p(descents / hessians)
        steps = np.column_stack([self.newton_step - shifts * points[:, None], points])
        return (descents + hessians) * points - descents, steps

    def _hessian_rows(self, card: Scorecard, first: int) -> Floats:
        rules = card.covers, card.labels, card.labels.argsort()
        result = np.zeros((len(card.labels) - first, len(card.labels)))
        step = max(1, WORK_PER_CALL // card.covers.size)
        for at in range(0, len(result), step):
            part = result[at : at + step]
            kernels.hessian_rows(
                *rules, first + at, self.probabilities, self.transfer_set.weights, part
            )
        return result
