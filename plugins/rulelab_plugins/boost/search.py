"""The search for a small scorecard that fits a transfer set: grow, retune and prune."""

from dataclasses import replace
from math import sqrt
from typing import NamedTuple

import numpy as np

from rulelab.arrays import Floats, Ints, Mask
from rulelab_plugins.boost import kernels
from rulelab_plugins.boost.beam import Beam
from rulelab_plugins.boost.sampling import FEW_CLASSES
from rulelab_plugins.boost.scorecard import RIDGE, Scorecard

MIN_GAIN, SHARE_OF_START, SHARE_OF_REST = 0.1, 0.0007, 0.001
SMALL_SAMPLE = 1000
ITEM_SHARE = 0.2
"""The least gain of an item, as a share of a rule's least gain."""
OVERGROWTH = 1.3
RETUNE_AT_GROWTH = 1.5


class Candidate(NamedTuple):
    """A rule, how far it would lower the loss, and the step in all points that does so."""

    gain: float
    antecedents: Ints
    label: int
    covers: Mask
    step: Floats


class Search:
    """Adds the rules that lower the loss enough to a blank card."""

    def __init__(self, blank: Scorecard, beam: Beam) -> None:
        self._blank, self._beam = blank, beam
        labels = np.flatnonzero(beam.allowed.any(axis=1)).tolist()
        # The gain of each class's last candidate. A rule for one class changes the others' little.
        self._last_gains = dict.fromkeys(labels, np.inf)

    def run(self, max_rules: int) -> Scorecard:
        card, due = self._blank, 4.0
        # Refitting may drop a rule, so the size alone would not bound the work.
        for _ in range(3 * max_rules):
            if card.n_rules >= max_rules * OVERGROWTH or (grown := self._grown(card)) is card:
                break
            card = grown
            if card.n_rules >= due:
                card, due = self._retuned(card), due * RETUNE_AT_GROWTH
        for _ in range(2):
            card = self._pruned(self._retuned(card).refitted(), max_rules)
        return card

    def _min_gain(self, card: Scorecard) -> float:
        """How far a rule must lower the loss: by a share of what there was, and of what is left.

        The shares are smaller with many classes, which divide the loss between them, and with many
        rows, where a small gain is a sure one.
        """
        start = SHARE_OF_START * self._blank.loss / sqrt(card.n_classes - 1)
        scale = min(1, sqrt(SMALL_SAMPLE / card.transfer_set.weights.sum()))
        return max(MIN_GAIN, scale * start, scale * SHARE_OF_REST * card.loss)

    def _grown(self, card: Scorecard) -> Scorecard:
        """The card with the best further rule, if that lowers the loss enough."""
        best, min_gain = None, self._min_gain(card)
        labels = sorted(self._last_gains, key=lambda label: -self._last_gains[label])
        for tried, label in enumerate(labels):
            # Among many classes some estimate is nearly always higher, so only untried ones count.
            stop_early = card.n_classes > FEW_CLASSES and self._last_gains[label] < np.inf
            if best and tried >= 2 and (stop_early or best.gain >= self._last_gains[label]):
                break
            candidate = self._candidate(card, label)
            self._last_gains[label] = candidate.gain if candidate else 0.0
            if candidate and candidate.gain > min_gain:
                best, min_gain = candidate, candidate.gain
        # Estimates rise as they age, so that no class is passed over for good.
        self._last_gains = {label: 1.02 * gain for label, gain in self._last_gains.items()}
        if not best:
            return card
        wider = card.plus(best.antecedents, best.label, best.covers)
        return card if (moved := wider.moved(best.step)) is wider else moved

    def _candidate(self, card: Scorecard, label: int) -> Candidate | None:
        probabilities, empty = card.probabilities[label], card.antecedents[:1]
        hessians = card.transfer_set.weights * probabilities * (1 - probabilities)
        found = self._beam.search(empty, empty.size, label, -card.gradients[label], hessians, RIDGE)
        if not len(found):
            return None
        covers = self._beam.covers(found)
        gains, steps = card.candidate_gains(label, covers)
        best = gains.argmax()
        return Candidate(gains[best], found[[best]], label, covers[[best]], steps[best])

    def _retuned(self, card: Scorecard) -> Scorecard:
        """Let each rule in turn drop, replace or add one item, while all points stay as they are.

        What a row gains from being covered is then known exactly, and is the same for any cover.
        """
        antecedents, covers = card.antecedents.copy(), card.covers.copy()
        odds, rows = card.probabilities.copy(), card.transfer_set
        item_penalty, totals = ITEM_SHARE * self._min_gain(card), odds.sum(axis=0)
        for rule in range(card.n_classes, len(card.labels)):
            label, points = card.labels[rule], float(card.points[rule])
            rise = np.float32(np.expm1(points))
            bare = odds[label] / (1 + rise * covers[rule])
            probabilities = bare / (bare + np.maximum(totals - odds[label], 0))
            normalisers = np.log(1 + rise * probabilities)
            gains = rows.targets[label] * points - rows.weights * normalisers
            found = self._neighbours(antecedents[rule], label, gains)
            theirs = self._beam.covers(found)
            rule_gains = kernels.sums(theirs, np.zeros(len(found), np.int64), gains[None])
            if best := (rule_gains - item_penalty * (found >= 0).sum(axis=1)).argmax():
                antecedents[rule], covers[rule] = found[best], theirs[best]
                odds[label] = bare * (1 + rise * covers[rule])
                totals = odds.sum(axis=0)
        return replace(card, antecedents=antecedents, covers=covers).refitted()

    def _neighbours(self, antecedent: Ints, label: int, gains: Floats) -> Ints:
        """An antecedent, then those of one item fewer, then the best with one changed or added."""
        shorter = np.where(np.eye(len(antecedent), dtype=bool), -1, antecedent)[antecedent >= 0]
        starts = np.vstack([shorter, antecedent]) if antecedent.min() < 0 else shorter
        changed = self._beam.search(starts, 1, label, gains, np.zeros_like(gains), RIDGE)
        return np.vstack([antecedent, self._beam.valid(shorter), changed])

    def _pruned(self, card: Scorecard, max_rules: int) -> Scorecard:
        """Drop the weakest rule, while there are too many or it gains too little."""
        while card.n_rules:
            rule_gains = np.where(card.is_rule, card.points**2 / card.inverse.diagonal(), np.inf)
            smaller = card.without(int(rule_gains.argmin()))
            if card.n_rules <= max_rules and smaller.loss - card.loss > self._min_gain(card):
                break
            card = smaller
        return card
