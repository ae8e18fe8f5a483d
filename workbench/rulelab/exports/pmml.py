"""A first-match list as a PMML 4.4 rule set."""

from importlib.metadata import version
from math import inf
from xml.etree.ElementTree import Element, indent, tostring

import numpy as np

from rulelab.data.attribute import Attribute, label_text
from rulelab.data.convert import missing_texts, missing_values
from rulelab.data.spelling import BLANKS
from rulelab.exports.pmml_predicates import PmmlPredicates, add, bound, joined, label
from rulelab.models.deciders import Cutoff, FirstMatch
from rulelab.models.decisions import Decisions
from rulelab.models.model import Model

DATA_TYPES = {str: "string", int: "integer", float: "double", bool: "boolean"}


def as_pmml(model: Model) -> str | None:
    """The document; None if the model is not a first-match list."""
    rules, outer = model.level.rules, model.level.decider
    decider = outer.inner if isinstance(outer, Cutoff) else outer
    if not isinstance(decider, FirstMatch) or type(decider).decide is not FirstMatch.decide:
        return None
    rules = rules if decider.order is None else rules[decider.order]
    decisions = Decisions.from_rules(rules, np.append(np.arange(len(rules)), -1))
    if isinstance(outer, Cutoff):
        decisions = outer.applied(decisions, rules)
    scores = [label(rules.classes, code) for code in decisions.label.tolist()]
    chances = decisions.probabilities[np.arange(len(scores)), decisions.label].tolist()

    root = Element("PMML", xmlns="http://www.dmg.org/PMML-4_4", version="4.4")
    add(
        add(root, "Header", description=model.scheme),
        "Application",
        name="rulelab",
        version=version("rulelab"),
    )
    dictionary = add(root, "DataDictionary")
    rule_model = add(root, "RuleSetModel", functionName="classification")
    schema = add(rule_model, "MiningSchema")
    for attribute in (*model.disclosed, rules.classes):
        field = add(dictionary, "DataField", name=attribute.name, **_types(attribute))
        for marker in _markers(attribute):
            add(field, "Value", value=marker, property="missing")
        usage = "target" if attribute is rules.classes else "active"
        add(schema, "MiningField", name=attribute.name, usageType=usage)
    for code in range(len(rules.classes.labels)):
        add(field, "Value", value=label(rules.classes, code))

    predicates, derived = PmmlPredicates(model.disclosed), add(rule_model, "LocalTransformations")
    rule_set = add(rule_model, "RuleSet", defaultScore=scores[-1], defaultConfidence=chances[-1])
    add(rule_set, "RuleSelectionMethod", criterion="firstHit")
    for at in range(len(rules)):
        counts = {
            "recordCount": rules.covered[at],
            "nbCorrect": rules.by_class[at, decisions.label[at]],
        }
        rule = add(
            rule_set, "SimpleRule", id=at + 1, score=scores[at], confidence=chances[at], **counts
        )
        conditions = rules.conditions(at)
        rule.append(joined("and", [one.export(predicates) for one in conditions]))
    derived.extend(predicates.derived.values())
    if not predicates.derived:
        rule_model.remove(derived)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _types(attribute: Attribute) -> dict[str, str]:
    if attribute.kind == "nominal":
        return {"optype": "categorical", "dataType": DATA_TYPES[attribute.label_type]}
    if attribute.kind == "numeric":
        return {"optype": "continuous", "dataType": "double"}
    return {"optype": "ordinal", "dataType": "dateTime" if attribute.kind == "date" else "time"}


def _markers(attribute: Attribute) -> list[str]:
    """What stands for a missing value, of all that a field of this type can hold."""
    if attribute.kind == "nominal" and attribute.label_type is str:
        blanks = [blank for blank in BLANKS if blank not in attribute.codes]
        return [*blanks, *dict.fromkeys(missing_texts(attribute.spelling))]
    values = [value for value in missing_values(attribute) if abs(value) < inf]
    if attribute.kind in ("date", "time"):
        return [bound(attribute, value) for value in values]
    return [label_text(value) for value in values if attribute.label_type is not bool]
