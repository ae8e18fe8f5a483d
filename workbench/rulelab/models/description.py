"""A model's rules, as text and as a table."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rulelab.models.state import ModelState
from rulelab.rules.rules import Rules
from rulelab.text import counted, printable, quote

if TYPE_CHECKING:
    import pandas as pd

    from rulelab.data.load import Source


def model_text(model: ModelState) -> str:
    """What `show` prints."""
    rules = model.level.rules
    lines = [
        f"# {counted(len(ModelRules(model)), 'rule')} for {quote(rules.classes.name)}, with"
        f" (covered/wrong) on {counted(rules.class_sizes.sum(), 'training row')}"
    ]
    if model.costs:
        costs = ", ".join(f"{quote(text)} {cost:.4g}" for text, cost in model.costs.items())
        lines.append(f"# The cost of missing a row, which weighs on every decision: {costs}")
    return "\n".join([*lines, str(ModelRules(model))])


@dataclass(frozen=True, eq=False, repr=False)
class ModelRules:
    """The rules of every level of a model."""

    model: ModelState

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
        first, *later = (level.rules for level in self.model.levels)
        if data is None:
            return [first, *later]
        table = self.model.read(data, with_class=True)
        conflicts = table[self.model.laid_on(table).conflict]
        return [first.recounted(table), *(rules.recounted(conflicts) for rules in later)]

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
