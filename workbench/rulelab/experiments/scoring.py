"""Scoring what was fitted on a split's training rows against its test rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from rulelab.arrays import Mask
from rulelab.errors import blaming
from rulelab.experiments.curves import mean_auc
from rulelab.experiments.learners import Predictor, unlabelled
from rulelab.experiments.protocols import Plan, Split
from rulelab.experiments.trials import Predictions, RuleFigures, Tally, Trial
from rulelab.models.costs import Costs, class_costs
from rulelab.models.decisions import Decisions
from rulelab.models.fitting import Fitter
from rulelab.models.model import Model
from rulelab.models.preparation import prepare
from rulelab.notes import Note
from rulelab.rules.matches import Matches
from rulelab.schemes.components import Learner, Miner
from rulelab.schemes.scheme import Method, Scheme
from rulelab.ties import first_highest

GIVEN_RULES = Note(
    "given rules",
    "The rules were given, not learned within each fold. If they came from these same rows, the"
    " figures flatter them: test them on other rows, with --test.",
    warning=True,
)


@dataclass(frozen=True)
class Settings:
    """What holds for every trial of an experiment."""

    costs: Costs = None
    skip_redundant: bool = True
    keep_predictions: bool = False


class Scorer:
    """One split's rows, with the work that its schemes can share."""

    def __init__(self, plan: Plan, split: Split, settings: Settings, jobs: int) -> None:
        train, test = plan.rows(split)
        self._split, self._settings, self._cross = split, settings, plan.test is None
        self.groups = None if plan.groups is None else plan.groups[train]
        self.fitter = Fitter(plan.table[train], settings.costs, jobs, settings.skip_redundant)
        self._test, self._rows = plan.tested[test], np.flatnonzero(test)
        # The weights keep the whole table's scale, so that folds can be pooled.
        tested = plan.tested
        self._weights = (tested.row_weights if tested.is_weighted else tested.row_counts)[test]
        self._matches: Matches | None = None

    def of_scheme(self, scheme: Scheme) -> Trial:
        """Fit a scheme on the training rows, and score it."""
        model = self.fitter.fit(scheme)
        return self.of_model(model, scheme, self.fitter.cache.seconds)

    def of_model(self, model: Model, method: Method, seconds: float) -> Trial:
        """Score a model that a method made of the training rows."""
        if self._matches is None or self._matches.rules is not model.level.rules:
            self._matches = Matches(model.level.rules, self._test, np.arange(len(self._test)))
        matches, decisions = self._matches, model.decide(self._matches)
        predictions = self._predictions(matches.rules.classes.texts, decisions, matches.conflict)
        right = predictions.weights * (predictions.predicted == predictions.actual)
        conflicts, defaults = (
            Tally(predictions.weights[rows].sum().item(), right[rows].sum().item())
            for rows in (matches.conflict, decisions.by_default)
        )
        in_conflict = predictions.weights[matches.conflict]
        later = sum(
            (in_conflict @ matches.against(r, matches.conflict).conflict).item()
            for r in (level.rules for level in model.levels[1:2])
        )
        conditions = sum(int(level.rules.length.sum()) for level in model.levels)
        figures = RuleFigures(conditions, model.stages, conflicts, defaults, later)
        given = self._cross and any(isinstance(p, Miner) and not p.learns for p in method.parts())
        notes = (*model.notes, *[GIVEN_RULES] * given)
        return self._trial(predictions, seconds, model.n_rules, figures, notes)

    def of_learner(self, learner: Learner) -> Trial:
        """Fit a learner on the training rows, and score it."""
        started, fitter = perf_counter(), self.fitter
        table, notes = prepare(fitter.table)
        predictor = learner.expect(Predictor, learner(table, fitter.jobs))
        seconds, texts = perf_counter() - started, table.class_attribute.texts
        rows = unlabelled(self._test, like=table)
        with blaming(learner.title):
            chances = np.asarray(predictor.probabilities(rows), np.float64)
        if chances.shape != (len(self._test), len(texts)):
            raise learner.fault("its predictor must give a probability for each row and class")
        codes = [fitter.table.class_attribute.codes[text] for text in texts]
        label = first_highest(chances * class_costs(fitter.costs, fitter.table)[codes])
        nowhere = np.zeros(len(label), bool)
        predictions = self._predictions(texts, Decisions(label, chances, nowhere), nowhere)
        return self._trial(predictions, seconds, predictor.n_rules, None, tuple(notes))

    def _predictions(self, texts: Sequence[str], made: Decisions, conflict: Mask) -> Predictions:
        """Decisions between the classes that training had, in terms of all the classes."""
        test = self._test
        codes = np.array([test.class_attribute.codes[text] for text in texts])
        chances = np.zeros((len(test), len(test.class_attribute.labels)))
        chances[:, codes] = made.probabilities
        predicted = codes[made.label]
        return Predictions(
            self._rows, self._weights, test.class_codes, predicted, chances, conflict
        )

    def _trial(
        self,
        made: Predictions,
        seconds: float,
        rules: int | None,
        figures: RuleFigures | None,
        notes: tuple[Note, ...],
    ) -> Trial:
        size = made.probabilities.shape[1]
        cells = np.bincount(made.actual * size + made.predicted, made.weights, size * size)
        # A lone test row has no AUC of its own, so such rows are pooled.
        kept = made if self._settings.keep_predictions or len(made.rows) == 1 else None
        confusion = cells.reshape(size, size).astype(made.weights.dtype)
        trained, tested = (int(one.row_counts.sum()) for one in (self.fitter.table, self._test))
        return Trial(
            *self._split, trained, confusion, mean_auc(made), seconds, rules, figures, notes, kept,
            float(cells.sum() / tested),
        )  # fmt: skip
