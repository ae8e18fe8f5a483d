"""A fitted scheme."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from rulelab.arrays import Array, Floats
from rulelab.data.attribute import Label, label_array
from rulelab.data.table import Table
from rulelab.errors import InputError, blaming
from rulelab.models.costs import class_of_interest
from rulelab.models.deciders import Cutoff, Decider, Level
from rulelab.models.decisions import Decisions
from rulelab.models.description import ModelRules, model_text
from rulelab.models.explanations import Explanations, explain
from rulelab.models.new_rows import unfamiliar
from rulelab.models.state import ModelState
from rulelab.notes import Note, warn
from rulelab.rules.matches import Matches
from rulelab.text import counted
from rulelab.writing import Location, write_atomically

if TYPE_CHECKING:
    from rulelab.data.load import Source

CELLS_EXPLAINED_AT_ONCE = 1 << 24


@dataclass(frozen=True, eq=False, repr=False)
class Model(ModelState):
    """Rules and the means to decide between them. It needs no training data to predict."""

    def __repr__(self) -> str:
        return f"<Model {self.scheme}: {counted(self.n_rules, 'rule')}>"

    def __str__(self) -> str:
        return model_text(self)

    @property
    def classes(self) -> Array:
        """The class labels of the training rows, in the order of `predict_proba`'s columns."""
        return label_array(self.level.rules.classes.labels)

    @property
    def rules(self) -> ModelRules:
        return ModelRules(self)

    @property
    def n_rules(self) -> int:
        """The number of rules on every level. The default class is not one."""
        return len(self.rules)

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

    def remarks(self, table: Table) -> list[Note]:
        """What is unfamiliar in rows that `read` gave."""
        return list(unfamiliar(table, self.attributes, self.label_counts))

    def matches(self, data: Source) -> Matches:
        """The first level's rules, laid against the rows."""
        return self.laid_on(self._checked(data))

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

    state = model_file.load(path)
    return Model(**{part.name: getattr(state, part.name) for part in fields(state)})


def _blaming(decider: Decider) -> AbstractContextManager[None]:
    kind = type(decider)
    return blaming(f"The decider {kind.__name__} of the module {kind.__module__}")
