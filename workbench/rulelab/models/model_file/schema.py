"""The current version of the model file: a model as plain JSON data, and back.

Reading it imports and runs nothing.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np

from rulelab.arrays import Array
from rulelab.data.table import Attribute
from rulelab.models.label_counts import LabelCounts
from rulelab.models.model import Model, Stage
from rulelab.models.model_file.attributes import (
    plain_attribute,
    plain_condition,
    plain_number,
    read_attribute,
    read_condition,
    require,
)
from rulelab.models.model_file.records import class_of, record_of
from rulelab.rules.items import Items
from rulelab.rules.rules import Rules
from rulelab.schemes.files import only_files
from rulelab.schemes.language import parse_scheme
from rulelab.schemes.scheme import Scheme, files_of


def plain_model(model: Model) -> dict[str, Any]:
    """The content of a model's file."""
    shown = {attribute.name: attribute for attribute in model.disclosed}
    writer = _Writer(shown)
    counts = {
        name: seen.naming_only(shown[name].codes)
        for name, seen in model.label_counts.items()
        if name in shown
    }
    return {
        "scheme": model.scheme,
        "full_scheme": model.full_scheme,
        "level": writer.plain(model.level),
        "stages": [{"name": stage.name, "rules": int(stage.rules)} for stage in model.stages],
        "notes": writer.plain([note for note in model.notes if not note.private]),
        "costs": dict(model.costs),
        "label_counts": {
            name: {"named": dict(seen.named), "hashed": dict(seen.hashed), "salt": seen.salt}
            for name, seen in counts.items()
        },
    }


def read_model(content: dict[str, Any]) -> Model:
    """The model whose file has this content."""
    counts = {
        name: LabelCounts(_whole(seen["named"]), _whole(seen["hashed"]), seen["salt"] + "")
        for name, seen in content["label_counts"].items()
    }
    model = Model(
        scheme=content["scheme"] + "",
        full_scheme=content["full_scheme"] + "",
        level=from_plain(content["level"]),
        stages=tuple(Stage(stage["name"], stage["rules"]) for stage in content["stages"]),
        notes=from_plain(content["notes"]),
        costs=dict(content["costs"].items()),
        label_counts=counts,
    )
    # Whatever is of the wrong type shows here, and not in the middle of a prediction.
    _ = str(model), model.attributes, [note.private for note in model.notes]
    return model


@dataclass(frozen=True)
class _Writer:
    shown: Mapping[str, Attribute]
    """Each attribute of the rules, with only the labels that may be written."""

    def plain(self, value: Any) -> Any:
        """Numbers, text and lists as they are; anything else as an object that names its type."""
        match value:
            case np.generic():
                return self.plain(value.item())
            case None | bool() | int() | float() | str():
                return plain_number(value)
            case tuple() | list():
                return [self.plain(member) for member in value]
            case Mapping():
                return {"type": "dict", "pairs": self.plain([*value.items()])}
            case np.ndarray() if value.dtype.kind in "biuf":
                return _plain_array(value)
            case Attribute():
                return plain_attribute(value)
            case Items():
                return self._items(value)
            case Rules():
                return self._rules(value)
            case Scheme():
                return {"type": "Scheme", "text": repr(value), "files": self.plain(files_of(value))}
        name, module, fields = record_of(type(value))
        state = {key: self.plain(getattr(value, field)) for key, field in fields.items()}
        return {"type": name} | ({"module": module} if module else {}) | state

    def _items(self, items: Items) -> dict[str, Any]:
        attributes = [plain_attribute(one) for one in items.attributes]
        for plain, attribute in zip(attributes, items.attributes, strict=True):
            shown, pairs = (
                self.shown[attribute.name].codes,
                zip(attribute.texts, plain["labels"], strict=True),
            )
            plain["labels"] = [label for text, label in pairs if text in shown]
        conditions = [plain_condition(condition) for condition in items.conditions]
        return {"type": "Items", "attributes": attributes, "items": conditions}

    def _rules(self, rules: Rules) -> dict[str, Any]:
        parts = (
            rules.lines(),
            rules.antecedents.tolist(),
            rules.label.tolist(),
            rules.by_class.tolist(),
        )
        listed = [
            {"text": text, "items": [i for i in items if i >= 0], "class": label, "counts": counts}
            for text, items, label, counts in zip(*parts, strict=True)
        ]
        return {
            "type": "Rules",
            "classes": self.plain(rules.classes),
            "class_sizes": rules.class_sizes.tolist(),
            "costs": rules.costs.tolist(),
            "items": self.plain(rules.items),
            "item_counts": rules.item_counts.tolist(),
            "rules": listed,
            "default_counts": rules.default_counts.tolist(),
            "chosen_default": self.plain(rules.chosen_default),
            "tested": int(rules.tested),
            "columns": self.plain(rules.columns),
        }


def to_plain(value: Any) -> Any:
    """A value that holds no rules, as plain data."""
    return _Writer({}).plain(value)


def _plain_array(array: Array) -> dict[str, Any]:
    finite = np.isfinite(array)
    cells = array if finite.all() else np.where(finite, array.astype(object), array.astype(str))
    layout = {"type": "array", "dtype": array.dtype.name, "shape": list(array.shape)}
    return layout | {"values": cells.tolist()}


def from_plain(plain: Any) -> Any:
    """The value that was written, with tuples for lists."""
    if isinstance(plain, list):
        return tuple(map(from_plain, plain))
    if not isinstance(plain, dict):
        return plain
    state = dict(plain)
    match name := state.pop("type"):
        case "float":
            return float(state["value"])
        case "dict":
            return dict(from_plain(state["pairs"]))
        case "array":
            require(np.dtype(state["dtype"]).kind in "biuf", "an array is not of numbers")
            return np.array(state["values"], state["dtype"]).reshape(state["shape"])
        case "Attribute":
            return read_attribute(state)
        case "Items":
            attributes = {a.name: a for a in map(read_attribute, state["attributes"])}
            return Items(
                read_condition(one, attributes[one["attribute"]]) for one in state["items"]
            )
        case "Rules":
            return _rules(state)
        case "Scheme":
            with only_files(from_plain(state["files"])):
                return parse_scheme(state["text"])
    kind, record = class_of(name, state.pop("module", None))
    return kind(**{record.fields[key]: from_plain(part) for key, part in state.items()})


def _whole(counts: dict[str, Any]) -> dict[str, int]:
    require(all(type(count) is int for count in counts.values()), "a count is not whole")
    return counts


def _rules(plain: dict[str, Any]) -> Rules:
    """Kernels check no index, so every number that becomes one is checked here."""
    items, classes, listed = (
        from_plain(plain["items"]),
        read_attribute(plain["classes"]),
        plain["rules"],
    )
    n_classes, used = len(classes.labels), [rule["items"] for rule in listed]
    antecedents = np.full((len(listed), max(map(len, used), default=0)), -1, np.int32)
    for antecedent, numbers in zip(antecedents, used, strict=True):
        require(all(0 <= number < len(items) for number in numbers), "a rule has an unknown item")
        antecedent[: len(numbers)] = numbers
    label = np.array([rule["class"] for rule in listed], np.int32).reshape(len(listed))
    costs = np.array(plain["costs"], np.float64).reshape(n_classes)
    chosen, columns = plain["chosen_default"], dict(from_plain(plain["columns"]))
    named = [*label.tolist(), 0 if chosen is None else chosen]
    require(all(type(at) is int and 0 <= at < n_classes for at in named), "a class is unknown")
    require(((costs >= 1) & (costs < inf)).all(), "a cost is below 1")
    require(all(len(column.tolist()) == len(listed) for column in columns.values()), "odd column")
    return Rules(
        items,
        classes,
        antecedents,
        label,
        _counts([rule["counts"] for rule in listed], len(listed), n_classes),
        _counts(plain["class_sizes"], n_classes),
        costs,
        _counts(plain["item_counts"], len(items), n_classes),
        _counts(plain["default_counts"], n_classes),
        int(plain["tested"]),
        columns,
        chosen_default=chosen,
    )


def _counts(values: list[Any], *shape: int) -> Array:
    counts = np.array(values, np.int32).reshape(shape)
    require((counts >= 0).all(), "a count is negative")
    return counts
