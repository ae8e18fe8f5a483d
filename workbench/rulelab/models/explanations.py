"""Why a model decided each row as it did."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from rulelab.data.attribute import Label, label_text
from rulelab.models.deciders import FirstMatch, Level
from rulelab.models.decisions import Evidence
from rulelab.models.description import LevelDescription, describe
from rulelab.rules.matches import Matches
from rulelab.text import quote

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class MatchedRule:
    """A rule that matched a row."""

    number: int | None
    """Its place in the model, from 1 and across levels. None if it was learned for this row."""
    level: int
    text: str
    label: Label
    weight: float | None = None
    """Its weight in a vote."""

    def __str__(self) -> str:
        return self.text if self.weight is None else f"{self.text}  weight {self.weight:.4g}"


@dataclass(repr=False)
class Explanation:
    """One row's prediction, with the rules behind it."""

    prediction: Label
    probabilities: dict[Label, float]
    by_default: bool
    """Whether no rule decided, so that the default class did."""
    level: int = 1
    """The level whose rules decided."""
    matched: list[MatchedRule] = field(default_factory=list)
    decided: list[MatchedRule] = field(default_factory=list)
    scores: dict[Label, float] = field(default_factory=dict)
    """Each class's total, where rules vote or add points."""
    base: str = ""
    """The default class where it decided, or the points from which every row starts."""

    @property
    def reason(self) -> str:
        """The deciding rules on one line."""
        return "; ".join(filter(None, [*map(str, self.decided), self.base]))

    def __repr__(self) -> str:
        chance = self.probabilities[self.prediction]
        how = "by default" if self.by_default else "by"
        level = f" level {self.level}" if any(rule.level > 1 for rule in self.matched) else ""
        lines = [
            f"{_named(self.prediction)}, with probability {chance:.3f}, decided {how}{level}:",
            *(f"  {line}" for line in [*self.decided, self.base] if line),
        ]
        if self.scores:
            scores = (f"{_named(label)} {score:.6g}" for label, score in self.scores.items())
            lines.append(f"Scores: {', '.join(scores)}")
        if others := [rule for rule in self.matched if rule not in self.decided]:
            lines += ["Also matched:", *(f"  {rule}" for rule in others)]
        return "\n".join(lines)


class Explanations(list[Explanation]):
    """An explanation for each row."""

    def __repr__(self) -> str:
        return "\n\n".join(f"Row {row}: {one}" for row, one in enumerate(self, 1))

    def as_columns(self) -> dict[str, list[object]]:
        """What a table of explanations shows beside the prediction, by column."""

        def numbers(rules: list[MatchedRule]) -> str:
            return " ".join(str(rule.number) for rule in rules if rule.number)

        return {
            "explanation": [one.reason for one in self],
            "level": [one.level for one in self],
            "by_default": [one.by_default for one in self],
            "deciding_rules": [numbers(one.decided) for one in self],
            "matched_rules": [numbers(one.matched) for one in self],
        }

    def to_pandas(self) -> pd.DataFrame:
        """A frame with a row for each explanation."""
        import pandas as pd

        return pd.DataFrame({"prediction": [one.prediction for one in self]} | self.as_columns())


def explain(levels: Sequence[Level], matches: Matches) -> list[Explanation]:
    """The explanations of a model with these levels, for the rows that its first was laid on."""
    decider, labels = levels[0].decider, matches.rules.classes.labels
    decisions = decider.decide(matches)
    parts = (
        decisions.label.tolist(),
        decisions.probabilities.tolist(),
        decisions.by_default.tolist(),
    )
    explanations = [
        Explanation(labels[label], dict(zip(labels, chances, strict=True)), by_default)
        for label, chances, by_default in zip(*parts, strict=True)
    ]
    stored = dict(zip((level.rules for level in levels), describe(levels), strict=True))
    for evidence in decider.evidence(matches):
        described = stored.get(evidence.rules)
        level = described.number if described else len(levels) + 1
        rules = _in_words(evidence, level, described)
        rows = [explanations[row] for row in evidence.rows.tolist()]
        for row, rule in _pairs(evidence.matched):
            rows[row].matched.append(rules[rule])
        for row, rule in _pairs(evidence.decided):
            rows[row].decided.append(rules[rule])
        for at, one in enumerate(rows):
            if (one.decided and one.decided[-1].level == level) or (one.by_default and level == 1):
                one.level = level
                if described:
                    one.base = described.base or (described.default if one.by_default else "")
                if evidence.scores is not None:
                    one.scores = dict(zip(labels, evidence.scores[at].tolist(), strict=True))
    return explanations


def _in_words(evidence: Evidence, level: int, stored: LevelDescription | None) -> list[MatchedRule]:
    """The rules of some evidence. Those that the model does not store were learned for the rows."""
    rules = (stored or describe([Level(evidence.rules, FirstMatch())])[0]).rules
    weights = [None] * len(rules) if evidence.weights is None else evidence.weights.tolist()
    return [
        MatchedRule(rule.number if stored else None, level, rule.text, rule.label, weight)
        for rule, weight in zip(rules, weights, strict=True)
    ]


def _pairs(mask: np.ndarray) -> Iterator[tuple[int, int]]:
    return zip(*(side.tolist() for side in np.nonzero(mask)), strict=True)


def _named(label: Label) -> str:
    return quote(label_text(label))
