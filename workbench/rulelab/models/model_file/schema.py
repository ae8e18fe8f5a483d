"""The current version of the model file: a model as plain JSON data, and back.

Reading it imports and runs nothing.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rulelab.arrays import Array
from rulelab.data.attribute import Attribute
from rulelab.data.sparse import SparseColumn
from rulelab.models.description import model_text
from rulelab.models.label_counts import LabelCounts
from rulelab.models.model_file.attributes import (
    plain_attribute,
    plain_condition,
    plain_number,
    read_attribute,
    read_condition,
    require,
)
from rulelab.models.model_file.records import class_of, record_of
from rulelab.models.model_file.rules import plain_rules, read_rules
from rulelab.models.profile import Histogram, Profile
from rulelab.models.state import ModelState, Stage
from rulelab.rules.items import Items
from rulelab.rules.rules import Rules
from rulelab.schemes.files import only_files
from rulelab.schemes.language import parse_scheme
from rulelab.schemes.scheme import Scheme, files_of


def plain_model(model: ModelState) -> dict[str, Any]:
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
        "profile": _plain_profile(model.profile, shown),
    }


def read_model(content: dict[str, Any]) -> ModelState:
    """The model whose file has this content."""
    counts = {
        name: LabelCounts(_whole(seen["named"]), _whole(seen["hashed"]), seen["salt"] + "")
        for name, seen in content["label_counts"].items()
    }
    model = ModelState(
        scheme=content["scheme"] + "",
        full_scheme=content["full_scheme"] + "",
        level=from_plain(content["level"]),
        stages=tuple(Stage(stage["name"], stage["rules"]) for stage in content["stages"]),
        notes=from_plain(content["notes"]),
        costs=dict(content["costs"].items()),
        label_counts=counts,
        profile=_read_profile(content["profile"]),
    )
    # Whatever is of the wrong type shows here, and not in the middle of a prediction.
    _ = model_text(model), [note.private for note in model.notes], model.attributes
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
            case SparseColumn():
                return _plain_array(np.asarray(value))
            case Attribute():
                return plain_attribute(value)
            case Items():
                return self._items(value)
            case Rules():
                return plain_rules(value, self.plain)
            case Scheme():
                return {"type": "Scheme", "text": repr(value), "files": self.plain(files_of(value))}
        name, module, fields = record_of(type(value))
        state = {key: self.plain(getattr(value, field)) for key, field in fields.items()}
        return {"type": name} | ({"module": module} if module else {}) | state

    def _items(self, items: Items) -> dict[str, Any]:
        attributes = [plain_attribute(one) for one in items.attributes]
        for plain, attribute in zip(attributes, items.attributes, strict=True):
            shown, pairs = (
                self.shown.get(attribute.name, attribute).codes,
                zip(attribute.texts, plain["labels"], strict=True),
            )
            plain["labels"] = [label for text, label in pairs if text in shown]
        conditions = [plain_condition(condition) for condition in items.conditions]
        return {"type": "Items", "attributes": attributes, "items": conditions}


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
            return read_rules(state, from_plain)
        case "Scheme":
            with only_files(from_plain(state["files"])):
                return parse_scheme(state["text"])
    kind, record = class_of(name, state.pop("module", None))
    return kind(**{record.fields[key]: from_plain(part) for key, part in state.items()})


def _plain_profile(profile: Profile, names: Collection[str]) -> dict[str, Any]:
    def plain(histogram: Histogram) -> dict[str, Any]:
        return {"edges": histogram.edges.tolist(), "counts": histogram.counts.tolist()}

    return {
        "scores": profile.scores and plain(profile.scores),
        "values": {name: plain(one) for name, one in profile.values.items() if name in names},
        "joint_shares": dict(profile.joint_shares),
    }


def _read_profile(plain: dict[str, Any]) -> Profile:
    def histogram(plain: dict[str, Any]) -> Histogram:
        edges = np.array(plain["edges"], np.float64).reshape(-1)
        counts = np.array(plain["counts"], np.int64).reshape(len(edges) + 2)
        require((np.diff(edges) > 0).all() and counts.min() >= 0 < counts.sum(), "odd histogram")
        return Histogram(edges, counts)

    return Profile(
        None if plain["scores"] is None else histogram(plain["scores"]),
        {name: histogram(one) for name, one in plain["values"].items()},
        {text: float(share) for text, share in plain["joint_shares"].items()},
    )


def _whole(counts: dict[str, Any]) -> dict[str, int]:
    require(all(type(count) is int for count in counts.values()), "a count is not whole")
    return counts
