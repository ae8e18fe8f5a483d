"""A fitted scheme."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np

from rulelab.arrays import Array, Floats
from rulelab.data.source import Request
from rulelab.data.table import Attribute, Label, Table, label_array, label_text
from rulelab.errors import InputError, blaming
from rulelab.models.costs import class_of_interest
from rulelab.models.deciders import Cutoff, Decider, Level
from rulelab.models.decisions import Decisions
from rulelab.models.explanations import Explanations, explain
from rulelab.models.label_counts import LabelCounts, with_only
from rulelab.models.new_rows import unfamiliar
from rulelab.notes import Note, warn
from rulelab.rules.conditions import Differs, Equals
from rulelab.rules.items import Items
from rulelab.rules.matches import Matches
from rulelab.rules.rules import Rules
from rulelab.text import counted, printable, quote
from rulelab.writing import Location, write_atomically

if TYPE_CHECKING:
    import pandas as pd

    from rulelab.data.load import FileOptions, Source

CELLS_EXPLAINED_AT_ONCE = 1 << 24


class Stage(NamedTuple):
    """A miner or pruner, and the number of rules that it left."""

    name: str
    rules: int


@dataclass(frozen=True, eq=False, repr=False)
class ModelRules:
    """The rules of every level of a model."""

    model: Model

    def __len__(self) -> int:
        return sum(len(level.rules) for level in self.model.levels)

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        for number, level in enumerate(self.model.levels, 1):
            *lines, last = level.decider.lines(level.rules)
            if number > 1:
                learned = counted(level.rules.class_sizes.sum(), "row")
                yield f"\n# Level {number}, learned from {learned}"
            yield f"# {printable(level.decider.describe())}"
            yield from lines
            if number == 1 or last.startswith("BASE"):
                yield last

    def by_level(self, data: Source | None = None) -> list[Rules]:
        """Each level's rules, recounted on `data` if given: later levels on its conflict rows."""
        from rulelab.rules.recounting import recounted

        first, *later = (level.rules for level in self.model.levels)
        if data is None:
            return [first, *later]
        table = self.model.read(data, with_class=True)
        conflicts = table[self.model.laid_on(table).conflict]
        return [recounted(first, table), *(recounted(rules, conflicts) for rules in later)]

    def as_columns(self, data: Source | None = None) -> dict[str, list[Any]]:
        """What a table of these rules shows, by column."""
        tables = [
            {"level": np.full(len(rules), number)} | rules.as_columns()
            for number, rules in enumerate(self.by_level(data), 1)
        ]
        columns: dict[str, list[Any]] = {name: [] for table in tables for name in table}
        for table in tables:
            for name, column in columns.items():
                column += table[name].tolist() if name in table else [None] * len(table["level"])
        return {"rule": [*range(1, len(self) + 1)]} | columns

    def to_pandas(self, data: Source | None = None) -> pd.DataFrame:
        """A frame with a row for each rule, counted on the training rows or else on `data`."""
        import pandas as pd

        return pd.DataFrame(self.as_columns(data))


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Rules and the means to decide between them. It needs no training data to predict."""

    scheme: str
    """The scheme as it was typed."""
    full_scheme: str
    """The scheme's five slots, with every default filled in."""
    level: Level
    stages: tuple[Stage, ...]
    notes: tuple[Note, ...]
    costs: Mapping[str, float]
    """The cost of missing each class, unless all are 1."""
    label_counts: Mapping[str, LabelCounts] = field(default_factory=dict)
    """For each nominal attribute of the rules, how many training rows had each label."""

    def __repr__(self) -> str:
        return f"<Model {self.scheme}: {counted(self.n_rules, 'rule')}>"

    def __str__(self) -> str:
        rules = self.level.rules
        lines = [
            f"# {counted(self.n_rules, 'rule')} for {quote(rules.classes.name)}, with"
            f" (covered/wrong) on {counted(rules.class_sizes.sum(), 'training row')}"
        ]
        if self.costs:
            costs = ", ".join(f"{quote(text)} {cost:.4g}" for text, cost in self.costs.items())
            lines.append(f"# The cost of missing a row, which weighs on every decision: {costs}")
        return "\n".join([*lines, str(self.rules)])

    @property
    def classes(self) -> Array:
        """The class labels of the training rows, in the order of `predict_proba`'s columns."""
        return label_array(self.level.rules.classes.labels)

    @property
    def levels(self) -> tuple[Level, ...]:
        return (self.level, *self.level.decider.further_levels)

    @property
    def rules(self) -> ModelRules:
        return ModelRules(self)

    @property
    def n_rules(self) -> int:
        """The number of rules on every level. The default class is not one."""
        return len(self.rules)

    @cached_property
    def attributes(self) -> tuple[Attribute, ...]:
        """The columns that a prediction reads."""
        found: dict[str, Attribute] = {}
        for attribute in (one for part in _parts(self.level) for one in _attributes_of(part)):
            known = found.setdefault(attribute.name, attribute)
            more = [one for one in attribute.labels if label_text(one) not in known.codes]
            if more:
                found[known.name] = replace(known, labels=(*known.labels, *more))
        return tuple(found.values())

    @cached_property
    def disclosed(self) -> tuple[Attribute, ...]:
        """`attributes`, with only the labels that a file or an export may name."""
        parts = list(_parts(self.level))
        if any(isinstance(part, Table) for part in parts):
            return self.attributes
        used: dict[str, set[str]] = {attribute.name: set() for attribute in self.attributes}
        for condition in (c for part in parts if isinstance(part, Items) for c in part.conditions):
            if isinstance(condition, Equals | Differs):
                used[condition.attribute.name].add(condition.attribute.texts[condition.code])
        return tuple(with_only(one, used[one.name]) for one in self.attributes)

    def predict(self, data: Source) -> Array:
        """The predicted label of each row. Columns and labels are matched by name."""
        return self.classes.take(self.decide(self.matches(data)).label)

    def predict_proba(self, data: Source) -> Floats:
        """Rows x `classes`: probabilities that sum to 1."""
        return self.decide(self.matches(data)).probabilities

    def explain(self, data: Source) -> Explanations:
        """For each row: the rules that matched, and those that decided."""
        table = self._checked(data)
        step = max(1, CELLS_EXPLAINED_AT_ONCE // (self.n_rules + 1))
        pieces = (self.laid_on(table[at : at + step]) for at in range(0, len(table), step))
        with _blaming(self.level.decider):
            return Explanations(one for piece in pieces for one in explain(self.levels, piece))

    def read(self, data: Source, with_class: bool = False, **options: Unpack[FileOptions]) -> Table:
        """The columns that the model needs, read as they were in training."""
        from rulelab.data.load import open_like

        like = [*self.attributes, *[self.level.rules.classes] * with_class]
        return open_like(data, like, Request(options, every_row=not with_class)).like(like)

    def remarks(self, table: Table) -> list[Note]:
        """What is unfamiliar in rows that `read` gave."""
        return list(unfamiliar(table, self.attributes, self.label_counts))

    def matches(self, data: Source) -> Matches:
        """The first level's rules, laid against the rows."""
        return self.laid_on(self._checked(data))

    def laid_on(self, table: Table) -> Matches:
        """The same as `matches`, for rows that `read` gave, and with no warning."""
        return Matches(self.level.rules, table, np.arange(len(table)))

    def _checked(self, data: Source) -> Table:
        table = self.read(data)
        told = data.notes if isinstance(data, Table) else ()
        warn([note for note in table.notes if note not in told] + self.remarks(table), depth=3)
        return table

    def decide(self, matches: Matches) -> Decisions:
        decider = self.level.decider
        with _blaming(decider):
            made, shape = decider.decide(matches), (len(matches), len(matches.rules.costs))
            if not isinstance(made, Decisions) or not made.have_shape(*shape):
                raise TypeError("decide must return Decisions, with a class for each row")
        return made

    def with_threshold(self, threshold: float, positive: Label | None = None) -> Model:
        """The model, predicting `positive` (by default the rarest) from that probability up."""
        rules, decider = self.level.rules, self.level.decider
        if not isinstance(threshold, Real) or not 0 <= float(threshold) <= 1:
            raise InputError(f"A threshold is a probability from 0 to 1, not {threshold!r}.")
        if len(rules.class_sizes) < 2:
            raise InputError("A threshold needs a model with at least two classes.")
        label = class_of_interest(positive, rules.classes, rules.class_sizes)
        inner = decider.inner if isinstance(decider, Cutoff) else decider
        cutoff = Cutoff(inner, label, float(threshold), rules.classes.texts[label])
        return replace(self, level=Level(rules, cutoff))

    def without_rules(self, numbers: Iterable[int]) -> Model:
        """The model with some rules switched off, by their numbers from 1. Nothing is refitted."""
        kept = np.ones(self.n_rules, bool)
        for number in numbers:
            if not 1 <= number <= len(kept):
                raise InputError(
                    f"The model has {counted(len(kept), 'rule')}, so no rule {number}."
                )
            kept[number - 1] = False
        if kept.all():
            return self
        rules = [level.rules for level in self.levels]
        masks = np.split(kept, np.cumsum([len(one) for one in rules])[:-1])
        return replace(self, level=self.level.keeping(dict(zip(rules, masks, strict=True))))

    def to_json(self) -> str:
        """The text of the model's file."""
        from rulelab.models import model_file

        return model_file.dumps(self)

    def save(self, path: Location) -> None:
        """Write the model as JSON. It replaces only another model, and only if all goes well."""
        from rulelab.models import model_file

        model_file.check_place(path)
        write_atomically(path, self.to_json())


def load_model(path: Location) -> Model:
    """The model that `Model.save` wrote."""
    from rulelab.models import model_file

    return model_file.load(path)


def _blaming(decider: Decider) -> AbstractContextManager[None]:
    kind = type(decider)
    return blaming(f"The decider {kind.__name__} of the module {kind.__module__}")


def _parts(state: object) -> Iterator[Items | Table]:
    """All items and rows in a level, however deep a decider keeps them."""
    if isinstance(state, Items | Table):
        yield state
    elif isinstance(state, tuple | list | Mapping):
        for part in state.values() if isinstance(state, Mapping) else state:
            yield from _parts(part)
    elif is_dataclass(state) and not isinstance(state, Attribute):
        yield from _parts([getattr(state, field.name) for field in fields(state)])


def _attributes_of(part: Items | Table) -> Iterable[Attribute]:
    return part.attributes if isinstance(part, Items) else (one for one, _ in part.features)
