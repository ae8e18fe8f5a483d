"""A first-match list as a PMML 4.4 rule set."""

import re
from datetime import timedelta
from importlib.metadata import version
from math import inf
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from rulelab.data.attribute import Attribute, label_text
from rulelab.data.convert import missing_texts, missing_values
from rulelab.data.dates import EPOCH
from rulelab.data.labels import texts_for
from rulelab.data.spelling import BLANKS
from rulelab.errors import InputError
from rulelab.models.deciders import Cutoff, FirstMatch
from rulelab.models.decisions import Decisions
from rulelab.models.model import Model
from rulelab.rules.conditions import Condition, Differs, Equals, Interval, Missing

DATA_TYPES = {str: "string", int: "integer", float: "double", bool: "boolean"}
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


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
    scores = [_label(rules.classes, label) for label in decisions.label.tolist()]
    chances = decisions.probabilities[np.arange(len(scores)), decisions.label].tolist()

    root = Element("PMML", xmlns="http://www.dmg.org/PMML-4_4", version="4.4")
    _add(
        _add(root, "Header", description=model.scheme),
        "Application",
        name="rulelab",
        version=version("rulelab"),
    )
    dictionary = _add(root, "DataDictionary")
    rule_model = _add(root, "RuleSetModel", functionName="classification")
    schema = _add(rule_model, "MiningSchema")
    for attribute in (*model.disclosed, rules.classes):
        field = _add(dictionary, "DataField", name=attribute.name, **_types(attribute))
        for marker in _markers(attribute):
            _add(field, "Value", value=marker, property="missing")
        usage = "target" if attribute is rules.classes else "active"
        _add(schema, "MiningField", name=attribute.name, usageType=usage)
    for code in range(len(rules.classes.labels)):
        _add(field, "Value", value=_label(rules.classes, code))

    shown = {attribute.name: attribute for attribute in model.disclosed}
    rule_set = _add(rule_model, "RuleSet", defaultScore=scores[-1], defaultConfidence=chances[-1])
    _add(rule_set, "RuleSelectionMethod", criterion="firstHit")
    for at in range(len(rules)):
        counts = {
            "recordCount": rules.covered[at],
            "nbCorrect": rules.by_class[at, decisions.label[at]],
        }
        rule = _add(
            rule_set, "SimpleRule", id=at + 1, score=scores[at], confidence=chances[at], **counts
        )
        conditions = rules.conditions(at)
        rule.append(_joined("and", [_predicate(c, shown[c.attribute.name]) for c in conditions]))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _add(parent: Element, tag: str, **values: object) -> Element:
    texts = {name: str(value) for name, value in values.items()}
    for text in filter(_NOT_XML.search, texts.values()):
        raise InputError(f"XML cannot hold the control character in {text!r}. SQL and CSV can.")
    return SubElement(parent, tag, texts)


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
        return [_bound(attribute, value) for value in values]
    return [label_text(value) for value in values if attribute.label_type is not bool]


def _predicate(condition: Condition, attribute: Attribute) -> Element:
    def test(operator: str, **value: str) -> Element:
        return _add(
            Element(""), "SimplePredicate", field=attribute.name, operator=operator, **value
        )

    match condition:
        case Missing():
            return test("isMissing")
        case Equals(own, code) | Differs(own, code):
            code = attribute.codes[own.texts[code]]
            is_text = attribute.label_type is str
            forms = texts_for(attribute, code) if is_text else [_label(attribute, code)]
            joint, operator = (
                ("or", "equal") if isinstance(condition, Equals) else ("and", "notEqual")
            )
            return _joined(joint, [test(operator, value=form) for form in forms])
        case Interval(_, low, high):
            ends = {"greaterThan": low, "lessOrEqual": high}
            bounds = {sign: _bound(attribute, end) for sign, end in ends.items() if abs(end) < inf}
            return _joined("and", [test(sign, value=bound) for sign, bound in bounds.items()])


def _joined(operator: str, predicates: list[Element]) -> Element:
    if len(predicates) < 2:
        return predicates[0] if predicates else Element("True")
    joined = Element("CompoundPredicate", booleanOperator=operator)
    joined.extend(predicates)
    return joined


def _label(attribute: Attribute, code: int) -> str:
    return attribute.texts[code].lower() if attribute.label_type is bool else attribute.texts[code]


def _bound(attribute: Attribute, value: float) -> str:
    if attribute.kind == "numeric":
        return repr(value)
    if attribute.kind == "time" and not 0 <= value < 86400:
        raise InputError(f"PMML has no time such as {attribute.show(value)}. SQL and CSV do.")
    moment = EPOCH + timedelta(seconds=value)
    return (moment if attribute.kind == "date" else moment.time()).isoformat()
