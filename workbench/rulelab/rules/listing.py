"""A rule list from the text that a model prints."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf

import numpy as np

from rulelab.errors import InputError, suggest
from rulelab.rules.condition_text import RULE_FORM
from rulelab.rules.conditions import Condition
from rulelab.rules.items import Items
from rulelab.rules.reading import WrittenRule, read_rule
from rulelab.rules.rules import Rules
from rulelab.rules.training import Training


def read_rules(text: str, origin: str, training: Training) -> Rules:
    """The rules of a text in their order, counted on the training rows.

    An ELSE line sets the default class. Points, if any rule has them, are the column `points`.
    """
    listed: list[WrittenRule] = []
    default = None
    known = (*training.classes.texts, *training.source.absent_classes)
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if not (rule := read_rule(line, training.source)):
                continue
            if rule.label not in known:
                raise InputError(f"There is no class {rule.label!r}. {suggest(rule.label, known)}")
            if default is not None:
                raise InputError(
                    "Nothing may follow ELSE. Of a model with two levels, give the first alone."
                )
        except InputError as error:
            raise InputError(f"{origin}, line {number}: {error}") from None
        if rule.conditions:
            listed.append(rule)
        else:
            default = rule.label
    if not listed and default is None:
        raise InputError(f"{origin} has no rule. {RULE_FORM}")
    rules = rules_from([rule for rule in listed if rule.label in training.classes.codes], training)
    return replace(
        rules, chosen_default=None if default is None else training.classes.codes.get(default)
    )


def rules_from(written: Sequence[WrittenRule], training: Training) -> Rules:
    """Rules with items of their own, counted on the training rows."""

    def place(condition: Condition) -> tuple[float, ...]:
        within = (getattr(condition, name, inf) for name in ("code", "low", "high"))
        return training.source.positions[condition.attribute.source.name], *within

    distinct = dict.fromkeys(condition for rule in written for condition in rule.conditions)
    numbers = {condition: at for at, condition in enumerate(sorted(distinct, key=place))}
    width = max((len(rule.conditions) for rule in written), default=0)
    antecedents = np.full((len(written), width), -1)
    for antecedent, rule in zip(antecedents, written, strict=True):
        antecedent[: len(rule.conditions)] = sorted(map(numbers.__getitem__, rule.conditions))
    labels = [training.classes.codes[rule.label] for rule in written]
    rules = training.with_items(Items(numbers)).rules(antecedents, labels)
    points = np.array([rule.points for rule in written], np.float64)
    return rules if np.isnan(points).all() else rules.with_columns(points=points)
