"""The figures of several schemes on several data sets, as tables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from rulelab.experiments.protocols import Protocol
from rulelab.experiments.results import Result
from rulelab.experiments.running import Experiment
from rulelab.notes import Note
from rulelab.reports.grids import Grid
from rulelab.reports.layout import remarks, sections
from rulelab.reports.records import fold_records, summary
from rulelab.reports.standings import Standings

if TYPE_CHECKING:
    import pandas as pd

WIDEST_HEADS = 72


@dataclass(frozen=True, eq=False, repr=False)
class ComparisonTables:
    """A result for each data set and scheme, from which the page and the files are drawn."""

    by_data: Sequence[Sequence[Result]]
    experiment: Experiment
    protocol: Protocol
    baseline: int
    metrics: tuple[str, ...]
    with_predictions: bool
    """Whether its folder gets every test row's prediction."""

    @property
    def results(self) -> list[Result]:
        return [result for results in self.by_data for result in results]

    @property
    def schemes(self) -> list[str]:
        return [result.scheme for result in self.by_data[0]]

    @property
    def heads(self) -> list[str]:
        """What stands above each scheme's column: its label or, if they are long, a number."""
        if sum(map(len, self.schemes)) <= WIDEST_HEADS:
            return self.schemes
        return [f"({number})" for number in range(1, len(self.schemes) + 1)]

    @property
    def failures(self) -> list[Note]:
        return [
            Note("failure", f"{one.data}, {one.scheme} failed: {one.failure.message}", warning=True)
            for one in self.results
            if one.failure
        ]

    @property
    def notes(self) -> list[Note]:
        """The warnings, each with the data set and the schemes that gave it."""
        notes = []
        for plan, results in zip(self.experiment.plans, self.by_data, strict=True):
            givers: dict[Note, list[str]] = {note: [] for note in plan.notes}
            for result in results:
                for note in result.notes:
                    givers.setdefault(note, []).append(result.scheme)
            for note, schemes in givers.items():
                some = ", ".join(schemes) if 0 < len(schemes) < len(results) else ""
                origin = f"{plan.table.name} ({some})" if some else plan.table.name
                notes.append(replace(note, text=f"{origin}: {note.text}"))
        return [note for note in notes if note.warning]

    def standings(self, metric: str = "accuracy") -> Standings:
        """A metric's values, ranks and tests."""
        return Standings(self.by_data, metric, self.baseline)

    def grids(self, untested: Sequence[str] = ("rules",)) -> list[Grid]:
        """A table with tests for each chosen metric, then plain ones for some others."""
        heads = self.heads
        grids = [self.standings(name).grid(heads) for name in self.metrics]
        grids[0] = replace(grids[0], title=f"{grids[0].title}, {self.protocol}")
        grids += [self.standings(n).grid(heads, False) for n in untested if n not in self.metrics]
        if heads != self.schemes:
            key = [list(pair) for pair in zip(heads, self.schemes, strict=True)]
            grids.insert(0, Grid("Schemes", ["column", "scheme"], key, left=2))
        return grids

    def report(self) -> str:
        """The tables without the notes."""
        return sections(*map(str, self.grids()))

    def __repr__(self) -> str:
        return self.report()

    def __str__(self) -> str:
        return sections(self.report(), remarks([*self.failures, *self.notes]))

    def as_json(self) -> dict[str, Any]:
        """The figures as plain data."""
        standings = self.standings(self.metrics[0])
        tests = [test for row in standings.t_tests for test in row]
        results = [
            summary(result, self.metrics) | {"p_against_baseline": test.p}
            for result, test in zip(self.results, tests, strict=True)
        ]
        baseline, tested = self.schemes[self.baseline], self.metrics[0]
        return {
            "protocol": str(self.protocol),
            "baseline": baseline,
            "tested": tested,
            "results": results,
        }

    def to_pandas(self, by_fold: bool = False) -> pd.DataFrame:
        """A frame with a row for each data set and scheme, or for each of their folds."""
        import pandas as pd

        if by_fold:
            return pd.DataFrame(fold_records(self.results, self.metrics))
        return pd.DataFrame(self.as_json()["results"])
