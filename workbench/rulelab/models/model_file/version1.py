"""Version 1 of the model file, which release 0.1.0 wrote.

Its content is rewritten in the current schema. Every key that it has is named here as text, and no
class is, so nothing that is renamed in the program can change how it reads.
"""

from typing import Any

UNCHANGED = {
    "Aggregate": ("weights", "combine", "best", "gap", "weight_name"),
    "Branch": ("on_conflict", "otherwise"),
    "Cutoff": ("inner", "label", "threshold", "label_name"),
    "FirstMatch": ("order", "order_name"),
    "Items": ("attributes", "items"),
    "Level": ("rules", "decider"),
    "Note": ("topic", "text", "warning"),
    "Points": ("points", "intercepts"),
    "Rules": (
        *("classes", "class_sizes", "costs", "items", "item_counts", "rules", "default_counts"),
        *("chosen_default", "tested", "columns"),
    ),
    "Scheme": ("text", "files"),
    "Table": ("name", "attributes", "columns", "weights", "target", "typed", "absent_classes"),
    "dict": ("pairs",),
}


def upgraded(content: dict[str, Any]) -> dict[str, Any]:
    """The same model, as the current version has it."""
    # Version 1 knew one thing of how cells are written, and it held for every column.
    spelling = {"missing": [marker.strip() for marker in content["markers"]]}

    def part(value: Any) -> Any:
        if isinstance(value, list):
            return [part(member) for member in value]
        if not isinstance(value, dict) or value.get("type") in (None, "array", "float"):
            return value
        if "module" in value:
            return {key: part(member) for key, member in value.items()}
        if (kind := value["type"]) == "Attribute":
            named = {key: value[key] for key in ("type", "name", "kind", "labels")}
            return named | {"spelling": spelling}
        kept = {"type": kind} | {key: part(value[key]) for key in UNCHANGED[kind]}
        return kept | {"points": None, "weighted": None} if kind == "Rules" else kept

    return {
        "scheme": content["scheme"],
        "full_scheme": content["full_scheme"],
        "level": part(content["level"]),
        "stages": [{"name": name, "rules": rules} for name, rules in content["stages"]],
        "notes": part(content["notes"]),
        "costs": dict(content["costs"]["pairs"]),
        "label_counts": {},
        "profile": {"scores": None, "values": {}, "joint_shares": {}},
    }
