"""Fitting several schemes on one split, and scoring them on its test rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np

from rulelab.arrays import Ints, Mask
from rulelab.errors import InputError, PluginError, blaming
from rulelab.experiments.curves import mean_auc
from rulelab.experiments.folds import stratified_folds
from rulelab.experiments.learners import Predictor
from rulelab.experiments.metrics import METRICS
from rulelab.experiments.protocols import Plan, Split
from rulelab.experiments.trials import Failure, Predictions, RuleFigures, Tally, Trial
from rulelab.models.costs import Costs, class_costs
from rulelab.models.decisions import Decisions
from rulelab.models.fitting import Fitter
from rulelab.models.model import Model
from rulelab.models.preparation import prepare
from rulelab.notes import Note
from rulelab.rules.matches import Matches
from rulelab.schemes.components import Learner, Miner
from rulelab.schemes.scheme import Method, Scheme, Tuning
from rulelab.ties import first_highest

FLATTERY = Note(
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


def run_split(
    plan: Plan, split: Split, methods: Sequence[Method], settings: Settings, jobs: int
) -> list[Trial | Failure]:
    """A trial of each method. One that fails does not stop the others."""
    scorer = Scorer(plan, split, settings, jobs)
    outcomes: dict[int, Trial | Failure] = {}
    for at in _sharing_order(methods):
        try:
            outcomes[at] = scorer.trial(methods[at])
        except (InputError, PluginError, MemoryError) as error:
            message = error.report() if isinstance(error, PluginError) else str(error)
            outcomes[at] = Failure(
                message or "It ran out of memory.", isinstance(error, InputError)
            )
    return [outcomes[at] for at in range(len(methods))]


def fit_model(method: Method, fitter: Fitter, groups: Ints | None = None) -> Model:
    """The model of a scheme, or of the choice that cross-validation on these rows favours."""
    if isinstance(method, Learner):
        raise InputError(f"{method.name} gives no rule model. It can be compared and evaluated.")
    if isinstance(method, Scheme):
        return fitter.fit(method)
    best = method.choices[_best_choice(method, fitter, groups)]
    model = fitter.fit(best)
    chosen = Note(f"tuned to {best}", f"Tuning chose {best}.")
    return replace(model, scheme=str(method), notes=(*model.notes, chosen))


class Scorer:
    """One split's rows, with the work that its schemes can share."""

    def __init__(self, plan: Plan, split: Split, settings: Settings, jobs: int) -> None:
        train, test = plan.rows(split)
        self._split, self._settings, self._cross = split, settings, plan.test is None
        self._groups = None if plan.groups is None else plan.groups[train]
        self._fitter = Fitter(plan.table[train], settings.costs, jobs, settings.skip_redundant)
        self._test, self._rows = plan.tested[test], np.flatnonzero(test)
        self._matches: Matches | None = None

    def trial(self, method: Method) -> Trial:
        if isinstance(method, Learner):
            return self._learner_trial(method)
        started = perf_counter()
        model = fit_model(method, self._fitter, self._groups)
        tuned = isinstance(method, Tuning)
        seconds = perf_counter() - started if tuned else self._fitter.cache.seconds
        if self._matches is None or self._matches.rules is not model.level.rules:
            self._matches = Matches(model.level.rules, self._test, np.arange(len(self._test)))
        matches, decisions = self._matches, model.decide(self._matches)
        predictions = self._predictions(matches.rules.classes.texts, decisions, matches.conflict)
        right = predictions.weights * (predictions.predicted == predictions.actual)
        conflicts, defaults = (
            Tally(int(predictions.weights @ rows), int(right @ rows))
            for rows in (matches.conflict, decisions.by_default)
        )
        later = sum(
            int(
                predictions.weights[matches.conflict]
                @ matches.against(r, matches.conflict).conflict
            )
            for r in (level.rules for level in model.levels[1:2])
        )
        conditions = sum(int(level.rules.length.sum()) for level in model.levels)
        figures = RuleFigures(conditions, model.stages, conflicts, defaults, later)
        given = self._cross and any(isinstance(p, Miner) and p.final for p in method.parts())
        notes = (*model.notes, *[FLATTERY] * given)
        return self._trial(predictions, seconds, model.n_rules, figures, notes)

    def _learner_trial(self, learner: Learner) -> Trial:
        started, fitter = perf_counter(), self._fitter
        table, notes = prepare(fitter.table)
        predictor = learner.expect(Predictor, learner(table, fitter.jobs))
        seconds, texts = perf_counter() - started, table.class_attribute.texts
        with blaming(learner.title):
            chances = np.asarray(predictor.probabilities(self._test), np.float64)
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
            self._rows, test.row_counts, test.class_codes, predicted, chances, conflict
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
        trained, confusion = self._fitter.table.row_counts.sum(), cells.reshape(size, size)
        return Trial(
            *self._split, int(trained), confusion.astype(np.int32), mean_auc(made), seconds, rules,
            figures, notes, kept,
        )  # fmt: skip


def _best_choice(tuning: Tuning, fitter: Fitter, groups: Ints | None) -> int:
    table, usable = fitter.table, fitter.table.row_counts > 0
    units = usable.sum() if groups is None else len(np.unique(groups[usable]))
    if units < 2:
        return 0
    folds = stratified_folds(
        table, usable, groups, min(tuning.folds, units), np.random.default_rng(tuning.seed)
    )
    plan, settings = Plan(table, folds[None]), Settings(fitter.costs, fitter.skip_redundant)
    trials: list[list[Trial]] = [[] for _ in tuning.choices]
    order = _sharing_order(tuning.choices)
    for split in plan.splits:
        scorer = Scorer(plan, split, settings, fitter.jobs)
        for at in order:
            trials[at].append(scorer.trial(tuning.choices[at]))
    metric, costs = METRICS[tuning.metric], class_costs(fitter.costs, table)
    values = np.array([[metric.of(of_choice, costs) for of_choice in trials]])
    return int(first_highest(np.nan_to_num(values if metric.higher_is_better else -values))[0])


def _sharing_order(methods: Sequence[Method]) -> list[int]:
    """An order in which the schemes that agree on their early stages are neighbours."""

    def early_stages(method: Method) -> tuple[object, ...]:
        if not isinstance(method, Scheme):
            return ()
        mining, _, pruning = repr(method).partition(", order=")
        return repr(method.constraints), mining, method.drops_redundant_rules(False), pruning

    return sorted(range(len(methods)), key=lambda at: early_stages(methods[at]))
