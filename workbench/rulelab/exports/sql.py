"""A model as one query that SQLite, PostgreSQL and DuckDB all run.

Each decider becomes an expression that is NULL where the default class decides. A vote or a
scorecard lays its rules out as a small table for each row, and aggregates those that match.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log

import numpy as np

from rulelab.data.attribute import Attribute, Label, label_text
from rulelab.errors import InputError
from rulelab.exports import sql_cells
from rulelab.exports.sql_predicates import SqlPredicates
from rulelab.exports.sql_text import NEWLINE_IN_TEXT, ROW, indented, name, number, text
from rulelab.models.deciders import Aggregate, Branch, Cutoff, Decider, FirstMatch, Points
from rulelab.models.decisions import Decisions
from rulelab.models.model import Model
from rulelab.rules.rules import Rules
from rulelab.text import counted, printable
from rulelab.ties import TOLERANCE

READING = """\
-- The rest reads each cell as in training, from a typed column or from text. A date or a time
-- becomes microseconds. An unreadable cell stops the query, in SQLite with "integer overflow".\
"""


class _InexpressibleError(Exception):
    pass


def as_sql(model: Model, table: str) -> str | None:
    """A query for the table's rows with `prediction` added; None if the decider is of no form."""
    writer = _Writer(model.level.rules, predicates := SqlPredicates(model.disclosed))
    try:
        decided, default = writer.decision(model.level.decider)
    except _InexpressibleError:
        return None
    if not all(parts := table.split(".")):
        raise InputError(f"{table!r} is not the name of a table.")
    decision = "COALESCE(\n" + indented(f"{decided},\n{default}") + "\n)"
    if predicates.tested:
        cells = sql_cells.reading(list(predicates.tested.values()))
        decision = "(\n" + indented(f"SELECT {decision}\n{READING}\nFROM {cells}") + "\n)"
    # DuckDB turns a subquery into a join, which would shuffle the rows.
    query = (
        f"-- {printable(model.scheme)}: {counted(model.n_rules, 'rule')}.\n"
        f"SELECT {ROW}.*, {decision} AS prediction\n"
        f"FROM {'.'.join(map(name, parts))} AS {ROW}\nORDER BY ROW_NUMBER() OVER ();\n"
    )
    return query.replace(NEWLINE_IN_TEXT, "\n")


@dataclass(frozen=True)
class _Writer:
    rules: Rules
    predicates: SqlPredicates
    cutoff: Cutoff | None = None

    def decision(self, decider: Decider) -> tuple[str, str]:
        """The label where rules decide, else NULL; and the label of the default."""
        rules = self.rules
        default = Decisions.from_rules(rules, np.array([-1]))
        # A subclass may decide in a way of its own, so only the very forms will do.
        match decider if type(decider).decide in _FORMS else None:
            case FirstMatch(order):
                decided = self._first_match(rules if order is None else rules[order])
            case Aggregate() as aggregate:
                decided = self._vote(aggregate)
            case Points(_, intercepts) as points:
                default = Decisions.from_log_odds(rules, intercepts[None], np.array([True]))
                decided = self._scorecard(points)
            case Branch(level, otherwise):
                second, _ = replace(self, rules=level.rules).decision(level.decider)
                rest, label = self.decision(otherwise)
                passed_on = indented(f"CASE WHEN {self._conflict()} THEN {second} END,\n{rest}")
                return f"COALESCE(\n{passed_on}\n)", label
            case Cutoff(inner) as cutoff:
                return replace(self, cutoff=cutoff).decision(inner)
            case _:
                raise _InexpressibleError
        return decided, self._labels(default)[0]

    def _first_match(self, rules: Rules) -> str:
        labels = self._labels(Decisions.from_rules(rules, np.arange(len(rules))))
        cases = [
            f"  WHEN {a} THEN {b}\n"
            for a, b in zip(_antecedents(rules, self.predicates), labels, strict=True)
        ]
        return f"CASE\n{''.join(cases)}END" if cases else "NULL"

    def _conflict(self) -> str:
        rows = zip(
            self.rules.label.tolist(), _antecedents(self.rules, self.predicates), strict=True
        )
        listed = [(-1, 0, "FALSE"), *((at, *row) for at, row in enumerate(rows))]
        top = "SELECT class FROM rules WHERE matches ORDER BY number LIMIT 2"
        steps = {"rules (number, class, matches)": _values(listed), "first_two": top}
        return _subquery(steps, "SELECT MIN(class) <> MAX(class) FROM first_two")

    def _vote(self, vote: Aggregate) -> str:
        rules = self.rules
        weights = map(number, vote.weights.tolist())
        confidences = map(number, np.nan_to_num(rules.confidence).tolist())
        parts = rules.label.tolist(), weights, confidences, _antecedents(rules, self.predicates)
        rows = [(0, 0, 0.0, 0.0, "FALSE"), *zip(range(1, len(rules) + 1), *parts, strict=True)]
        steps = {"rules (number, class, weight, confidence, matches)": _values(rows)}
        voters = "rules WHERE matches"
        if vote.gap is not None:
            top = "FIRST_VALUE(confidence) OVER (ORDER BY number)"
            steps["near"] = f"SELECT class, weight, confidence - {top} AS gap FROM {voters}"
            voters = f"near WHERE ABS(gap) <= {number(vote.gap + TOLERANCE)}"
        if vote.best:
            place = "ROW_NUMBER() OVER (PARTITION BY class ORDER BY weight DESC)"
            steps["placed"] = f"SELECT class, weight, {place} AS place FROM {voters}"
            voters = f"placed WHERE place <= {vote.best}"
        total = f"{'SUM' if vote.combine == 'sum' else 'AVG'}(weight)"
        steps["totals"] = f"SELECT class, {total} AS total FROM {voters} GROUP BY class"
        steps["scores"] = (
            "SELECT class, label, cost, COALESCE(total, 0.0) AS score, MAX(total) OVER () AS fired"
            " FROM classes LEFT JOIN totals USING (class)"
        )
        n, k = int(rules.class_sizes.sum()), len(rules.class_sizes)
        share = "score / NULLIF(SUM(score) OVER (), 0)"
        return self._winner(steps, "score", f"({n} * {share} + 1) / {n + k}.0")

    def _scorecard(self, points: Points) -> str:
        antecedents, values = _antecedents(self.rules, self.predicates), points.points.tolist()
        rows = [(0, at, number(base), "TRUE") for at, base in enumerate(points.intercepts.tolist())]
        rows += [
            (rule + 1, at, number(value), antecedents[rule])
            for rule, label in enumerate(self.rules.label.tolist())
            for at, value in enumerate(values[rule])
            if value or at == label
        ]
        steps = {
            "rules (number, class, points, matches)": _values(rows),
            "totals": "SELECT class, SUM(points) AS score, MAX(number) AS last"
            " FROM rules WHERE matches GROUP BY class",
            "scores": "SELECT class, label, cost, log_cost, score, MAX(last) OVER () AS fired,"
            " score - MAX(score) OVER () AS behind FROM classes JOIN totals USING (class)",
        }
        # PostgreSQL refuses an exponential that underflows.
        odds = "EXP(CASE WHEN behind > -700 THEN behind ELSE -700 END)"
        return self._winner(steps, "score + log_cost", f"{odds} / SUM({odds}) OVER ()")

    def _winner(self, steps: dict[str, str], merit: str, probability: str) -> str:
        """The first class with the highest merit, given a step `scores` with a row for each."""
        costs, labels = self.rules.costs.tolist(), _class_literals(self.rules.classes)
        rows = [(at, labels[at], number(c), number(log(c))) for at, c in enumerate(costs)]
        steps, source = {"classes (class, label, cost, log_cost)": _values(rows)} | steps, "scores"
        if cutoff := self.cutoff:
            steps[source := "chances"] = f"SELECT *, {probability} AS probability FROM scores"
            flagged = f"probability >= {number(cutoff.threshold - TOLERANCE)}"
            merit = (
                f"CASE WHEN class <> {cutoff.label} THEN probability * cost"
                f" WHEN {flagged} THEN 1e9 ELSE -1 END"
            )
        steps["merits"] = f"SELECT class, label, {merit} AS merit FROM {source} WHERE fired > 0"
        steps["ranked"] = "SELECT *, MAX(merit) OVER () AS top FROM merits"
        slack = f"{TOLERANCE} * CASE WHEN ABS(top) > 1 THEN ABS(top) ELSE 1 END"
        best = f"SELECT label FROM ranked WHERE merit >= top - {slack} ORDER BY class LIMIT 1"
        return _subquery(steps, best)

    def _labels(self, decisions: Decisions) -> list[str]:
        if self.cutoff:
            decisions = self.cutoff.applied(decisions, self.rules)
        literals = _class_literals(self.rules.classes)
        return [literals[label] for label in decisions.label.tolist()]


_FORMS = {form.decide for form in (FirstMatch, Aggregate, Points, Branch, Cutoff)}


def _subquery(steps: dict[str, str], last: str) -> str:
    named = ",\n".join(f"{step} AS ({body})" for step, body in steps.items())
    return "(\n" + indented(f"WITH {named}\n{last}") + "\n)"


def _values(rows: Sequence[Sequence[object]]) -> str:
    return "VALUES\n" + ",\n".join(f"  ({', '.join(map(str, row))})" for row in rows) + "\n"


def _antecedents(rules: Rules, predicates: SqlPredicates) -> list[str]:
    tests = [condition.export(predicates) for condition in rules.items.conditions]
    return [
        " AND ".join(tests[item] for item in antecedent if item >= 0) or "TRUE"
        for antecedent in rules.antecedents.tolist()
    ]


def _class_literals(classes: Attribute) -> list[str]:
    return [_literal(label, classes) for label in classes.labels]


def _literal(label: Label, attribute: Attribute) -> str:
    if attribute.label_type is str:
        return text(label_text(label))
    return number(label) if isinstance(label, float) else str(label).upper()
