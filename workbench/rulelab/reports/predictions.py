"""A model laid against new rows: its predictions as a table, and how its rules hold up."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rulelab.data.cells import Loose, Text, factorize, loosen
from rulelab.data.columns import distinct_names
from rulelab.data.load import FileOptions, Source, open_like, open_source
from rulelab.data.source import Opened, Request
from rulelab.data.table import Table
from rulelab.data.weighted import unweighted_rows, weight_attributes, with_weights
from rulelab.errors import InputError
from rulelab.experiments.statistics import ALPHA
from rulelab.models.decisions import Decisions
from rulelab.models.model import Model
from rulelab.models.new_rows import new_classes
from rulelab.notes import Note
from rulelab.reports.layout import columns, percent
from rulelab.reports.table_files import Output
from rulelab.text import counted

BY_WEIGHT = "The confidences are by weight. The counts in brackets and the test are of real rows.\n"


def predictions(
    model: Model, data: Source, explain: bool, reading: FileOptions
) -> tuple[list[Output], list[Note]]:
    """Every row as it was, with the predictions added; and what there is to remark."""
    request = Request(reading, every_row=True)
    classes, column = model.level.rules.classes, model.level.rules.weight_column
    opened = open_like(data, model.attributes, request, also=[classes, *weight_attributes(column)])
    table = opened.like(model.attributes)
    decisions = model.decide(model.laid_on(table))
    notes = [*table.notes, *model.remarks(table), *_defaults(decisions)]
    try:
        if opened.has(classes):
            actual = with_weights(opened.like([classes]), data, opened, column)
            notes += [*_accuracy(model, actual, decisions), *unweighted_rows(actual, column)]
    except InputError as error:
        unread = "classes" if column is None else "classes or their weights"
        notes.append(
            Note("accuracy", f"There is no accuracy, as the {unread} cannot be read. {error}")
        )
    # A format that declares its types has converted the words that it had.
    source = (
        open_source(data, replace(request, verbatim=True)) if opened.source.typed else opened.source
    )
    added = list(_added(model, table, decisions, explain))
    return [*_given(source, {one.name for one in added}), *added], notes


def _given(source: Opened, taken: set[str]) -> Iterator[Output]:
    names = [f"input_{name}" if name in taken else name for name in source.header]
    for at, name in enumerate(distinct_names(names)):
        column = source.fetch(at, True)
        cells = loosen(column)
        if isinstance(column, Text) and column.absent:
            cells = Loose(cells.codes % (len(cells.values) + 1), [*cells.values, column.absent])
        is_text = isinstance(column, Text) or source.typed
        stored = source.arrow(at) if source.arrow else None
        yield Output("" if at in source.unnamed else name, cells, is_text, stored)


def _added(model: Model, table: Table, decisions: Decisions, explain: bool) -> Iterator[Output]:
    """The prediction, a probability for each class and, on request, the explanation."""
    classes = model.level.rules.classes
    yield Output("prediction", Loose(decisions.label, list(classes.labels)))
    for text, chances in zip(classes.texts, decisions.probabilities.T, strict=True):
        # Many rows share a probability, and making text of a float is the slow part.
        distinct, position = np.unique(chances, return_inverse=True)
        yield Output(f"probability_{text}", Loose(position, distinct.tolist()))
    for name, cells in model.explain(table).as_columns().items() if explain else ():
        yield Output(name, factorize(cells))


def _defaults(decisions: Decisions) -> Iterator[Note]:
    if by_default := int(decisions.by_default.sum()):
        rows = f"{counted(by_default, 'row')} of {len(decisions.label):,}"
        yield Note("default", f"No rule decided {rows}.")


def _accuracy(model: Model, actual: Table, decisions: Decisions) -> Iterator[Note]:
    actual = replace(actual, target=0)
    yield from new_classes(actual, model.level.rules.classes)
    if total := actual.row_counts.sum():
        hits = actual.class_codes == decisions.label
        right = actual.row_counts[hits].sum()
        share, rows = percent(right, total), f"{right:,} of {total:,} rows are right"
        if actual.is_weighted:
            by_weight = percent(actual.row_weights[hits].sum(), actual.row_weights.sum())
            yield Note("accuracy", f"Accuracy {by_weight} by weight: {rows}, which is {share}.")
        else:
            yield Note("accuracy", f"Accuracy {share}: {rows}.")


def recount_report(model: Model, data: Source) -> str:
    """Each rule with its counts on new rows, and a mark if it does significantly worse there."""
    from scipy.special import bdtrc

    rows: list[tuple[object, ...]] = [("", "now", "confidence", "was", "rule")]
    recounted = model.rules.by_level(data)
    for level, now in zip(model.levels, recounted, strict=True):
        was, wrong = level.rules, now.covered - now.correct
        error_rate = (was.covered - was.correct + 1) / (was.covered + 2)
        failing = (wrong > 0) & (bdtrc(wrong - 1, now.covered, error_rate) <= ALPHA)
        for at, line in enumerate(level.decider.lines(was)[:-1]):
            mark = "!!" if failing[at] else "" if now.covered[at] else "--"
            shares = (percent(r.weighted_correct[at], r.weighted_covered[at]) for r in (now, was))
            rows.append((mark, f"({now.covered[at]}/{wrong[at]})", *shares, line))
    marks = [row[0] for row in rows]
    weighted = any(rules.weighted for rules in (*recounted, model.level.rules))
    return (
        f"{columns(rows, left=5)}\n"
        f"{weighted * BY_WEIGHT}"
        f"!! {counted(marks.count('!!'), 'rule')} did significantly worse than in training"
        f" (binomial test, {ALPHA:.0%} level)\n"
        f"-- {counted(marks.count('--'), 'rule')} matched no row"
    )
