"""Attributes and their conditions, as the model file has them."""

from math import inf, isfinite
from typing import Any

from rulelab.data.attribute import Attribute
from rulelab.data.dates import ORDERS, check_pattern
from rulelab.data.spelling import Spelling
from rulelab.rules.conditions import Condition, Differs, Equals, Interval, Missing

# Each key of a spelling, with its field and its type. A key is left out where it says nothing.
SPELLING: dict[str, tuple[str, type]] = {
    "missing": ("missing", list),
    "decimal": ("decimal", str),
    "grouped": ("grouped", bool),
    "brackets": ("brackets", bool),
    "prefix": ("prefix", str),
    "suffix": ("suffix", str),
    "order": ("order", str),
    "pattern": ("pattern", str),
    "first_year": ("first_year", int),
    "caseless": ("caseless", bool),
    "separator": ("separator", str),
    "encoding": ("encoding", str),
    "namesakes": ("namesakes", list),
    "declared": ("declared", bool),
    "made_from": ("made_from", dict),
}


def plain_attribute(attribute: Attribute) -> dict[str, Any]:
    spelling = {}
    for key, (field, kind) in SPELLING.items():
        if value := getattr(attribute.spelling, field):
            spelling[key] = plain_attribute(value) if kind is dict else kind(value)
    labels = [plain_number(label) for label in attribute.labels]
    named = {"type": "Attribute", "name": attribute.name, "kind": attribute.kind}
    return named | {"labels": labels, "spelling": spelling}


def read_attribute(plain: dict[str, Any]) -> Attribute:
    stated: dict[str, Any] = {}
    for key, value in plain["spelling"].items():
        field, kind = SPELLING[key]
        members = value if kind is list else ()
        require(type(value) is kind and all(type(m) is str for m in members), f"{key} is malformed")
        stated[field] = (
            read_attribute(value) if kind is dict else (*value,) if kind is list else value
        )
    spelling = Spelling(**stated)
    labels = tuple(float(one["value"]) if isinstance(one, dict) else one for one in plain["labels"])
    attribute = Attribute(plain["name"], plain["kind"], labels, spelling)
    require(
        isinstance(attribute.name, str)
        and attribute.kind in ("nominal", "numeric", "date", "time")
        and isinstance(plain["labels"], list)
        and all(isinstance(label, str | int | float) for label in labels)
        and len(attribute.codes) == len(labels)
        and spelling.decimal in (None, ".", ",")
        and spelling.order in (None, *ORDERS)
        and (spelling.pattern is None or check_pattern(spelling.pattern))
        and 0 < (spelling.first_year or 1) < 9900,
        "an attribute is not well formed",
    )
    return attribute


def plain_condition(condition: Condition) -> dict[str, Any]:
    plain: dict[str, Any] = {"attribute": condition.attribute.name}
    match condition:
        case Equals(attribute, code):
            return plain | {"is": attribute.texts[code]}
        case Differs(attribute, code):
            return plain | {"is_not": attribute.texts[code]}
        case Missing():
            return plain | {"missing": True}
        case Interval(_, low, high):
            return plain | {k: v for k, v in (("above", low), ("up_to", high)) if isfinite(v)}


def read_condition(plain: dict[str, Any], attribute: Attribute) -> Condition:
    if "is" in plain:
        return Equals(attribute, attribute.codes[plain["is"]])
    if "is_not" in plain:
        return Differs(attribute, attribute.codes[plain["is_not"]])
    if "missing" in plain:
        return Missing(attribute)
    low, high = float(plain.get("above", -inf)), float(plain.get("up_to", inf))
    require(attribute.kind != "nominal" and low < high, "an interval is empty")
    return Interval(attribute, low, high)


def plain_number(value: Any) -> Any:
    """JSON has no infinity and no NaN."""
    is_odd = isinstance(value, float) and not isfinite(value)
    return {"type": "float", "value": str(value)} if is_odd else value


def require(holds: object, otherwise: str) -> None:
    """Whatever fails while a model is read is reported as damage."""
    if not holds:
        raise ValueError(otherwise)
