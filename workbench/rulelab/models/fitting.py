"""The five stages, in order."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rulelab.arrays import Floats, Ints, Mask
from rulelab.data.table import Table
from rulelab.models.constraints import BoundConstraints, check_constraints
from rulelab.models.costs import Costs, class_costs, row_multiples
from rulelab.models.deciders import Decider, Level
from rulelab.models.diagnostics import diagnostics, serial_columns
from rulelab.models.label_counts import count_labels
from rulelab.models.model import Model, Stage
from rulelab.models.preparation import prepare
from rulelab.models.stage_cache import StageCache
from rulelab.notes import Note
from rulelab.rules.rules import Rules
from rulelab.rules.training import Training
from rulelab.schemes.components import Component, Ordering, Pruner, Resolver
from rulelab.schemes.scheme import Scheme


class Fitter:
    """Fits schemes on one table's rows, and shares the stages on which they agree."""

    def __init__(
        self, table: Table, costs: Costs = None, jobs: int = 1, skip_redundant: bool = True
    ) -> None:
        self.table, self.costs, self.jobs, self.skip_redundant = table, costs, jobs, skip_redundant
        self.cache = StageCache()

    def fit(self, scheme: Scheme) -> Model:
        context, notes, costs = self.begin(scheme)
        level, stages = context.run(self.cache)
        notes = [*notes, *diagnostics(context.training, level, stages)]
        model = Model(str(scheme), repr(scheme), level, stages, tuple(notes), costs)
        return replace(model, label_counts=count_labels(context.training.source, model.attributes))

    def mine(self, scheme: Scheme) -> Rules:
        """Every rule that a scheme's miner finds."""
        context, notes, _ = self.begin(scheme)
        return next(context.rule_lists(self.cache))[1].with_notes(*notes)

    def begin(self, scheme: Scheme) -> tuple["Context", list[Note], dict[str, float]]:
        """The rows with their items; what was left out; and the costs, unless all are 1."""
        self.cache.restart()
        table, notes, costs = self.cache.step("prepare", self._prepare)
        multiples = row_multiples(np.array([*costs.values()]))
        check_constraints(scheme, self.table)
        key = scheme.discretize, scheme.constraints
        training = self.cache.step(key, _discretize, scheme, table, multiples, self.jobs)
        context = Context(scheme, training, self.skip_redundant)
        return context, notes, costs if set(costs.values()) != {1} else {}

    def _prepare(self) -> tuple[Table, list[Note], dict[str, float]]:
        stated, codes = class_costs(self.costs, self.table), self.table.class_attribute.codes
        table, notes = prepare(self.table)
        return table, notes, {t: float(stated[codes[t]]) for t in table.class_attribute.texts}


@dataclass(frozen=True)
class Context:
    """What a resolver may draw on: the training rows, and the means to learn from them again."""

    scheme: Scheme
    training: Training
    may_skip: bool = True

    def relearn(self, rows: Mask | Ints, resolve: Resolver) -> Level:
        """Run this scheme's miner, ordering and pruners on some rows, with the same items."""
        scheme = replace(self.scheme, resolve=resolve)
        return replace(self, scheme=scheme, training=self.training[rows]).run(StageCache())[0]

    def learn(self, rows: Mask | Ints, scheme: Scheme) -> Level:
        """Fit any scheme, with items of its own, on some rows."""
        some = self.training[rows]
        scheme = replace(scheme, constraints=self.scheme.constraints.plus(scheme.constraints))
        training = _discretize(scheme, some.table, some.costs, some.jobs)
        return Context(scheme, training, self.may_skip).run(StageCache())[0]

    def run(self, cache: StageCache) -> tuple[Level, tuple[Stage, ...]]:
        """The last four stages, and how many rules the miner and each pruner left."""
        stages = []
        for component, rules in self.rule_lists(cache):
            if not isinstance(component, Ordering):
                stages.append(Stage(component.name, len(rules)))
        rules, trimmed = cache.step("finish", self._finish, rules)
        resolve = self.scheme.resolve
        decider = cache.step(resolve, resolve, rules, self)
        resolve.expect(Decider, decider)
        if not decider.fits(rules):
            raise resolve.fault(f"its {type(decider).__name__} does not fit the rules")
        return Level(trimmed, decider), tuple(stages)

    def rule_lists(self, cache: StageCache) -> Iterator[tuple[Component, Rules]]:
        """The miner, the ordering and each pruner, with the rules that it left."""
        scheme, costs = self.scheme, self.training.costs
        # With two classes, costs leave the rules of a class in the same order of confidence.
        skip = self.may_skip and scheme.drops_redundant_rules(len(costs) > 2 and costs.max() > 1)
        yield scheme.mine, (rules := cache.step((scheme.mine, skip), self._mine, skip))
        if scheme.order:
            yield scheme.order, (rules := cache.step(scheme.order, _sort, scheme.order, rules))
        for pruner in scheme.prune:
            yield pruner, (rules := cache.step(pruner, self._prune, pruner, rules))

    def _mine(self, skip: bool) -> Rules:
        rules: Rules = self.scheme.mine(self.training.skipping(skip))
        if not self.scheme.constraints.given:
            return rules
        return rules[BoundConstraints(self.scheme.constraints, self.training.source).met_by(rules)]

    def _prune(self, pruner: Pruner, rules: Rules) -> Rules:
        kept: Rules = pruner(rules, self.training.with_items(rules.items))
        return kept

    def _finish(self, rules: Rules) -> tuple[Rules, Rules]:
        if self.training.barred_classes:
            # The classes that have no rules can only be predicted for the rows that are left.
            left = self.training.left_by(rules)
            rules = rules.with_default(left) if left.any() else rules
        trimmed = rules.trimmed()
        return rules, trimmed.with_notes(*serial_columns(self.training, trimmed))


def _discretize(scheme: Scheme, table: Table, costs: Floats, jobs: int) -> Training:
    bound = BoundConstraints(scheme.constraints, table)
    items = bound.items(scheme.discretize(table), table)
    return bound.training(Training.of(table, items, costs, jobs))


def _sort(ordering: Ordering, rules: Rules) -> Rules:
    keys = ordering(rules)
    if any(np.shape(key) != (len(rules),) for key in keys):
        raise ordering.fault("each of its keys must have a value for each rule")
    return rules.sorted_by(keys)
