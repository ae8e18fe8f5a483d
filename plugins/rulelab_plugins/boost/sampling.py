"""Bounds on the rows and classes that a scorecard learns from."""

from typing import NamedTuple

import numpy as np

from rulelab import Training, sample_rows
from rulelab.arrays import Array, Floats, Ints, Mask

MOST_ROWS, MOST_CELLS, MOST_SCORES, FEWEST_ROWS = 200_000, 20_000_000, 600_000, 2000
FEW_CLASSES = 50


class Sample(NamedTuple):
    """Rows in order of class."""

    bins: Array
    """Attributes x rows."""
    sizes: Ints
    costs: Floats
    """How many rows a row of each class stands for."""
    nominal: Mask
    """Which attributes have labels."""


def grouped_classes(weights: Floats, wanted: Mask, max_rules: int) -> Ints:
    """A group for each class: its own, unless there are too many for each to have a rule.

    Then all but the heaviest wanted ones share the last group. The odds between classes without
    rules are the same in every row, so they can be learned as one.
    """
    most = max(max_rules, FEW_CLASSES)
    if len(weights) <= most + 1:
        return np.arange(len(weights))
    heaviest = np.sort(np.argsort(-weights * wanted, kind="stable")[: min(most, wanted.sum())])
    groups = np.full(len(weights), len(heaviest))
    groups[heaviest] = np.arange(len(heaviest))
    return groups


def sample_of(training: Training, groups: Ints, max_rows: int | None) -> Sample:
    """The rows to learn from, with each group of classes as one class."""
    n_groups = int(groups.max()) + 1
    room = min(MOST_ROWS, MOST_CELLS // len(training.bins), MOST_SCORES // n_groups)
    labels = groups[training.labels]
    rows = sample_rows(training.bins, labels, n_groups, max_rows or max(room, FEWEST_ROWS))
    bins, labels = training.bins.take(rows, axis=1), labels[rows]
    sizes = np.bincount(labels, minlength=n_groups)
    weights = np.bincount(groups, np.maximum(training.class_sizes, 1) * training.costs)
    costs = weights / np.maximum(sizes, 1)
    nominal = np.array([attribute.kind == "nominal" for attribute in training.items.attributes])
    # Sorted within their classes, the rows give the same transfer set in whatever order they came.
    return Sample(bins.take(np.lexsort((*bins, labels)), axis=1), sizes, costs, nominal)
