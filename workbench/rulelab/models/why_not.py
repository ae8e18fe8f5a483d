"""What became of one rule on its way through a scheme."""

from dataclasses import dataclass
from math import inf, isfinite

import numpy as np

from rulelab.errors import InputError, suggest
from rulelab.models.constraints import BoundConstraints
from rulelab.models.fitting import Fitter
from rulelab.rules.conditions import Condition, Interval, Missing, implies
from rulelab.rules.items import Items
from rulelab.rules.listing import rules_from
from rulelab.rules.reading import RULE_FORM, read_rule
from rulelab.rules.rules import Rules
from rulelab.rules.training import Training
from rulelab.schemes.scheme import Scheme
from rulelab.text import counted, quote

SHOWN_ITEMS = 4


@dataclass(frozen=True)
class Dropped:
    """A rule that a component did not let through, as the component's `why` is given it."""

    rule: Rules
    """The rule alone."""
    before: Rules
    """The rules that a pruner was given. For a miner, those that it found."""
    position: int
    """The rule's place in `before`, or -1 for a miner."""
    after: Rules
    training: Training


@dataclass(frozen=True, repr=False)
class Fate:
    """Whether a rule is in the model and, if it is not, which stage dropped it and why."""

    rule: str
    stage: str | None
    """The name of the component that dropped it, or None if it is kept."""
    reason: str

    def __repr__(self) -> str:
        verdict = f"Dropped by {self.stage}" if self.stage else "Kept"
        return f"{self.rule}\n{verdict}: {self.reason}"


def fate_of(text: str, scheme: Scheme, fitter: Fitter) -> Fate:
    """Follow a rule through the stages. The fitter must skip no rule."""
    context, *_ = fitter.begin(scheme)
    training = context.training
    keyed = text if text.lstrip()[:3].upper() == "IF " else f"IF {text}"
    if not (written := read_rule(keyed, training.source)):
        raise InputError(RULE_FORM)
    if written.label not in (classes := training.classes).codes:
        hint = suggest(written.label, classes.texts)
        raise InputError(f"No training row has the class {written.label!r}. {hint}")
    alone = rules_from([written], training)
    [line] = alone.lines()
    if not BoundConstraints(scheme.constraints, training.source).met_by(alone).all():
        return Fate(line, "the constraints", "it does not meet classes=, forbid= or require=.")

    before, position = None, -1
    for component, after in context.rule_lists(fitter.cache):
        items = sorted({_same(condition, after.items) for condition in written.conditions})
        if items[0] < 0 and before is None and not scheme.mine.final:
            absent = next(one for one in written.conditions if _same(one, after.items) < 0)
            return Fate(line, scheme.discretize.name, _no_such_item(absent, training.items))
        if (found := _position(after, items, classes.codes[written.label])) < 0:
            on_items = training.with_items(after.items)
            rule = alone if items[0] < 0 else on_items.rules([items], alone.label)
            dropped = Dropped(rule, after if before is None else before, position, after, on_items)
            reason = component.reason(dropped) or f"its job is this. {component.summary}"
            return Fate(line, component.name, reason)
        before, position = after, found
    return Fate(line, None, f"it is rule {position + 1:,} of {counted(len(after), 'rule')}.")


def _same(condition: Condition, items: Items) -> int:
    """The item that holds just where a condition does, or -1."""
    alike = (at for at, one in enumerate(items.conditions) if implies(one, condition))
    return next((at for at in alike if implies(condition, items[at])), -1)


def _position(rules: Rules, items: list[int], label: int) -> int:
    same = (rules.label == label) & (rules.length == len(items))
    for item in items:
        same &= (rules.antecedents == item).any(axis=1) & (item >= 0)
    return int(np.argmax(same)) if same.any() else -1


def _no_such_item(condition: Condition, items: Items) -> str:
    if isinstance(condition, Missing):
        return f"`{condition}` is a condition only with missing=true, and if a training row is so."
    name = condition.attribute.name
    others = [one for one in items.conditions if one.attribute.name == name]
    if not others:
        return f"it gives no condition on {quote(name)}, which is constant or has no cut."
    nearest = sorted(others, key=lambda one: _distance(one, condition))[:SHOWN_ITEMS]
    listed = "; ".join(str(one) for one in others if one in nearest)
    return f"`{condition}` is none of its conditions. The nearest are: {listed}."


def _distance(one: Condition, other: Condition) -> float:
    if not isinstance(one, Interval) or not isinstance(other, Interval):
        return inf
    gaps = [abs(a - b) for a in (one.low, one.high) for b in (other.low, other.high)]
    return min(filter(isfinite, gaps), default=inf)
