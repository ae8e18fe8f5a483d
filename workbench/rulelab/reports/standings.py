"""How schemes stand on one metric: by data set against a baseline, and across data sets."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from rulelab.arrays import Floats
from rulelab.experiments import statistics
from rulelab.experiments.metrics import metric_named
from rulelab.experiments.results import Result
from rulelab.experiments.statistics import Test
from rulelab.reports.grids import Grid
from rulelab.reports.layout import figure

BETTER, WORSE = "v", "*"


class Standings:
    """One metric over data sets x schemes."""

    def __init__(self, by_data: Sequence[Sequence[Result]], metric: str, baseline: int = 0) -> None:
        self.by_data, self.name, self.baseline = by_data, metric, baseline
        self.metric = metric_named(metric)
        self.heading = self.metric.heading or metric
        self.schemes = [result.scheme for result in by_data[0]]
        self.values = np.array([[result[metric] for result in results] for results in by_data])
        self._sign = 1 if self.metric.higher_is_better else -1

    @cached_property
    def t_tests(self) -> list[list[Test]]:
        """Data sets x schemes: the corrected t-test against the baseline. Above 0 is better."""
        return [[self._t_test(one, row[self.baseline]) for one in row] for row in self.by_data]

    @cached_property
    def complete(self) -> Floats:
        """The values of the data sets on which no scheme lacks one that it has elsewhere."""
        known = ~np.isnan(self.values)
        complete: Floats = self.values[(known == known.any(axis=0)).all(axis=1)]
        return complete

    @cached_property
    def means(self) -> Floats:
        """Each scheme's mean over the `complete` data sets."""
        rows = self.complete
        return rows.mean(axis=0) if len(rows) else np.full(len(self.schemes), np.nan)

    @cached_property
    def ranks(self) -> Floats:
        """Each scheme's mean rank over the `complete` data sets. The best has rank 1."""
        ranks, rated = np.full(len(self.schemes), np.nan), ~np.isnan(self.means)
        if rated.any():
            ranks[rated] = statistics.mean_ranks(self._sign * self.complete[:, rated])
        return ranks

    @cached_property
    def friedman(self) -> Test:
        return statistics.friedman(self._sign * self.complete[:, ~np.isnan(self.means)])

    @cached_property
    def wilcoxon(self) -> dict[int, Test]:
        """Each other scheme against the baseline across the data sets, with Holm's correction."""
        merits = self._sign * self.values.T
        others = [at for at in range(len(merits)) if at != self.baseline]
        tests = [statistics.wilcoxon(merits[at], merits[self.baseline]) for at in others]
        return dict(zip(others, statistics.holm(tests), strict=True))

    def grid(self, heads: Sequence[str], tested: bool = True) -> Grid:
        """The table, with a column for each of `heads`. If `tested`, it shows the tests too."""
        tested = tested and len(heads) > 1
        pad = "  " * tested
        rows = [
            [row[0].data, row[0].classes.name, *(self._cell(d, s, tested) for s in range(len(row)))]
            for d, row in enumerate(self.by_data)
        ]
        totals = []
        if len(rows) > 1:
            totals.append(["mean", "", *(self._figure(mean) + pad for mean in self.means)])
        if len(rows) > 1 and tested:
            totals += [
                [name, "", *(cell + pad for cell in cells)] for name, cells in self._across()
            ]
        header = ["data", "class", *(head + pad for head in heads)]
        remarks = [*self._remarks(heads[self.baseline])] if tested else []
        if 1 < len(rows) != len(self.complete):
            remarks.append(f"Means are of the {len(self.complete)} data sets with every figure.")
        return Grid(self.heading, header, rows, tuple(totals), 2, tuple(remarks))

    def _t_test(self, result: Result, baseline: Result) -> Test:
        if not result.trials or not baseline.trials:
            return Test(0.0, obstacle="a scheme failed")
        tested, trained = np.sum([(t.real_test_rows, t.train_rows) for t in result.trials], axis=0)
        ours, theirs = ([self._sign * v for v in r.by_fold(self.name)] for r in (result, baseline))
        return statistics.corrected_t_test(ours, theirs, tested / trained)

    def _figure(self, value: float) -> str:
        return figure(value * self.metric.scale, self.metric.digits)

    def _cell(self, data: int, scheme: int, tested: bool) -> str:
        failed = self.by_data[data][scheme].failure
        text = "failed" if failed else self._figure(self.values[data, scheme])
        return f"{text} {_mark(self.t_tests[data][scheme])}" if tested else text

    def _across(self) -> Iterator[tuple[str, list[str]]]:
        def record(at: int) -> str:
            marks = [_mark(row[at]) for row in self.t_tests if row[at].p is not None]
            return "/".join(str(marks.count(mark)) for mark in (BETTER, " ", WORSE))

        everyone = range(len(self.schemes))
        yield "win/tie/loss", ["" if at == self.baseline else record(at) for at in everyone]
        yield "mean rank", [figure(rank, 2) for rank in self.ranks]
        if len(self.values) >= statistics.LEAST_SETS:
            tests = self.wilcoxon
            yield "Wilcoxon p", [p_text(tests[at].p) if at in tests else "" for at in everyone]

    def _remarks(self, baseline: str) -> Iterator[str]:
        yield (
            f"{BETTER} is better and {WORSE} worse than {baseline}, by the corrected resampled"
            f" t-test at the {statistics.ALPHA:.0%} level."
        )
        tests = (test for row in self.t_tests for at, test in enumerate(row) if at != self.baseline)
        for obstacle in dict.fromkeys(test.obstacle for test in tests if test.obstacle):
            yield f"There is no t-test where {obstacle}."
        if 1 < len(self.values) < statistics.LEAST_SETS:
            yield f"Tests across data sets need at least {statistics.LEAST_SETS} of them."
        elif len(self.values) > 1:
            yield f"Wilcoxon's test is against {baseline}, with Holm's correction."
            for obstacle in {test.obstacle for test in self.wilcoxon.values()} - {""}:
                yield f"There is no Wilcoxon test where {obstacle}."
            if (test := self.friedman).p is None:
                yield f"There is no Friedman test, as {test.obstacle}."
            else:
                yield f"Friedman's test: chi-square {test.statistic:.2f}, p {p_text(test.p)}."


def p_text(p: float | None) -> str:
    return "-" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def _mark(test: Test) -> str:
    return " " if not test.significant else BETTER if test.difference > 0 else WORSE
