"""A scorecard as a chain of PMML models: a Scorecard for each class, and rules that compare them.

PMML's own ways to pick a class know neither costs nor a threshold, nor which class wins a tie.
"""

from collections.abc import Sequence
from copy import copy
from math import log
from xml.etree.ElementTree import Element

from rulelab.exports.pmml_predicates import add, label
from rulelab.models.deciders import Cutoff, Points
from rulelab.rules.rules import Rules
from rulelab.ties import TOLERANCE

Term = Element | str | float
"""An expression, the name of a field, or a constant."""


def add_chain(
    model: Element,
    rules: Rules,
    tests: Sequence[Element],
    card: Points,
    cutoff: Cutoff | None,
    inputs: Sequence[Element],
) -> None:
    """Fill a MiningModel. `inputs` has a MiningField for each attribute."""
    chain = add(model, "Segmentation", multipleModelMethod="modelChain")
    scores = [f"score({text})" for text in rules.classes.texts]
    for score, base, points in zip(scores, card.intercepts, card.points.T.tolist(), strict=True):
        own = _segment(chain, "Scorecard", "regression", initialScore=base, useReasonCodes="false")
        add(own, "MiningSchema").extend(map(copy, inputs))
        _output(add(own, "Output"), score, feature="predictedValue", isFinalResult="false")
        _add_points(add(own, "Characteristics"), tests, points)

    last = _segment(chain, "RuleSetModel", "classification")
    schema, output = add(last, "MiningSchema"), add(last, "Output")
    add(schema, "MiningField", name=rules.classes.name, usageType="target")
    for score in scores:
        add(schema, "MiningField", name=score)
    derived = add(last, "LocalTransformations")

    def derive(name: str, expression: Term) -> str:
        field = add(derived, "DerivedField", name=name, optype="continuous", dataType="double")
        field.append(_element(expression))
        return name

    def by_class(title: str, terms: Sequence[Term]) -> list[str]:
        pairs = zip(rules.classes.texts, terms, strict=True)
        return [derive(f"{title}({text})", term) for text, term in pairs]

    top = derive("max(score)", _apply("max", *scores))
    odds = by_class("odds", [_apply("exp", _apply("-", score, top)) for score in scores])
    total = derive("sum(odds)", _apply("sum", *odds))
    shares = by_class("share", [_apply("/", own, total) for own in odds])
    for text, share in zip(rules.classes.texts, shares, strict=True):
        _output(output, f"probability_{text}", feature="transformedValue").append(_element(share))

    costs = rules.costs.tolist()
    terms: list[Term] = [_apply("+", s, log(c)) for s, c in zip(scores, costs, strict=True)]
    if cutoff:
        terms = [_apply("*", share, cost) for share, cost in zip(shares, costs, strict=True)]
        terms[cutoff.label] = -1.0
    merits = by_class("merit", terms)
    best = derive("max(merit)", _apply("max", *merits))
    tied = _apply("-", best, _apply("*", TOLERANCE, _apply("max", _apply("abs", best), 1.0)))
    leads = by_class("lead", [_apply("-", merit, tied) for merit in merits])
    wins = [(at, lead, 0.0) for at, lead in enumerate(leads)]
    if cutoff:
        wins.insert(0, (cutoff.label, shares[cutoff.label], cutoff.threshold - TOLERANCE))
    rule_set = add(last, "RuleSet")
    add(rule_set, "RuleSelectionMethod", criterion="firstHit")
    for code, field, least in wins:
        rule = add(rule_set, "SimpleRule", score=label(rules.classes, code))
        add(rule, "SimplePredicate", field=field, operator="greaterOrEqual", value=least)


def _add_points(parent: Element, tests: Sequence[Element], points: Sequence[float]) -> None:
    """A characteristic for each rule. A Scorecard needs one, even if it has only a base."""
    earning = [(f"rule {at + 1}", tests[at], own) for at, own in enumerate(points) if own]
    for name, test, amount in earning or [("base", Element("False"), 0.0)]:
        characteristic = add(parent, "Characteristic", name=name)
        add(characteristic, "Attribute", partialScore=amount).append(test)
        add(add(characteristic, "Attribute", partialScore=0), "True")


def _segment(chain: Element, tag: str, function: str, **values: object) -> Element:
    segment = add(chain, "Segment", id=len(chain) + 1)
    add(segment, "True")
    return add(segment, tag, functionName=function, **values)


def _output(parent: Element, name: str, **values: str) -> Element:
    return add(parent, "OutputField", name=name, optype="continuous", dataType="double", **values)


def _apply(function: str, *terms: Term) -> Element:
    applied = Element("Apply", function=function)
    applied.extend(map(_element, terms))
    return applied


def _element(term: Term) -> Element:
    if isinstance(term, Element):
        return term
    if isinstance(term, str):
        return Element("FieldRef", field=term)
    constant = Element("Constant", dataType="double")
    constant.text = repr(term)
    return constant
