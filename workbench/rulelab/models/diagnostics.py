"""What a user should know of a model that was just fitted."""

from collections.abc import Callable, Iterator

import numpy as np

from rulelab.arrays import Array
from rulelab.data.attribute import Attribute
from rulelab.data.identifiers import is_serial
from rulelab.data.table import Table
from rulelab.models.deciders import Level, Points
from rulelab.models.signal import chance_auc, findable_classes, leaks, luck, telling_classes
from rulelab.models.state import Stage
from rulelab.notes import Note
from rulelab.rules.rules import Rules
from rulelab.rules.training import Training
from rulelab.text import counted, listed, quote

NEGLECTED_SHARE = 0.25
NEGLECTED_ROWS = 10


def diagnostics(training: Training, level: Level, stages: tuple[Stage, ...]) -> Iterator[Note]:
    """The components' own notes, and why a model has no rule, or none for some class."""
    rules, texts = level.rules, level.rules.classes.texts
    yield from (*rules.notes, *leaks(training, rules), *luck(training, rules))
    if len(texts) == 1:
        text = f"Every training row has the class {quote(texts[0])}."
        yield Note("one class", text, warning=True)
    elif not rules:
        always = f"The model has no rule and always predicts {quote(texts[rules.default])}"
        yield Note("no rule", f"{always}, as {_why_empty(training, stages)}.", warning=True)
    elif not isinstance(level.decider, Points):
        named = {*rules.label.tolist(), rules.default, *training.barred_classes}
        if unnamed := [text for label, text in enumerate(texts) if label not in named]:
            helps = telling_classes(training)[[rules.classes.codes[one] for one in unnamed]].any()
            advice = _advice((rules.costs != 1).any()) if helps else ""
            text = f"No rule predicts {listed(unnamed)}.{advice}"
            yield Note("class without rule", text, warning=True)
    for number, further in enumerate(level.decider.further_levels, 2):
        warnings = (note for note in further.rules.notes if note.warning)
        yield from (
            Note(f"{n.topic} {number}", f"Level {number}: {n.text}", True) for n in warnings
        )


def serial_columns(training: Training, rules: Rules) -> Iterator[Note]:
    """A warning about each attribute of the rules that may be an id."""
    for attribute in rules.items.attributes:
        column = training.source.columns[training.source.position(attribute.source.name)]
        if attribute.kind == "numeric" and is_serial(column):
            name = quote(attribute.name)
            text = (
                f"Rules use {name}, which counts up like a row number. If it is one, --ignore it."
            )
            yield Note(f"serial {name}", text, warning=True)


def neglected_classes(
    table: Table,
    classes: Attribute,
    actual: Array,
    predicted: Array,
    auc: Callable[[int], float],
    costed: bool,
) -> Iterator[Note]:
    """A warning about the classes that are predicted far less often than they occur.

    Costs are advised if there is something to find: an attribute tells the class from the others,
    or the model's probabilities do, by their `auc`, in a table that is more than noise.
    """
    rare = np.flatnonzero((actual >= NEGLECTED_ROWS) & (predicted < NEGLECTED_SHARE * actual))
    if not len(rare):
        return
    findable = findable_classes(table)
    helps = bool(findable) and any(
        classes.texts[at] in findable
        or auc(at) > chance_auc(np.array([actual[at], actual.sum() - actual[at]]))
        for at in rare.tolist()
    )
    text = (
        f"The model hardly ever predicts {listed([classes.texts[at] for at in rare])}:"
        f" {counted(predicted[rare].sum(), 'time')}, against"
        f" {counted(actual[rare].sum(), 'such row')}.{_advice(costed) * helps}"
    )
    yield Note("neglected class", text, warning=True)


def _advice(costed: object) -> str:
    return " Try a higher --cost for it." if costed else " Try --cost balanced (costs= in Python)."


def _why_empty(training: Training, stages: tuple[Stage, ...]) -> str:
    emptied = next(stage for stage in stages if not stage.rules)
    if not all(items.any() for items in training.required):
        return "no item meets require=: the attribute is constant, or a number with no cut"
    if not training.items and emptied is stages[0]:
        return "no attribute is usable: each is constant, empty, or a number with no cut"
    if emptied is stages[0]:
        return f"the miner {emptied.name} found none"
    return f"the pruner {emptied.name} dropped the last of {stages[0].rules:,} mined"
