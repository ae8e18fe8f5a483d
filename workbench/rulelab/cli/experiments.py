"""The commands that test schemes on held-out rows."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import rulelab
from rulelab import defaults
from rulelab.cli.options import (
    Costing,
    Data,
    DataSets,
    Jobs,
    Json,
    Loading,
    Out,
    Plugins,
    Positive,
    SchemeText,
    Testing,
    grouped,
)
from rulelab.cli.output import print_json, progress_bar, tell, tell_notes
from rulelab.errors import InputError
from rulelab.schemes.files import files_in
from rulelab.text import counted


@dataclass
class Comparing:
    """Where a comparison runs, and what it reports."""

    metric: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Repeatable; see `rulelab list metrics`."),
    ] = None
    baseline: Annotated[
        str | None, Option(metavar="SCHEME", help="What to test against.  [default: the first]")
    ] = None
    out: Out = None
    predictions: Annotated[
        bool, Option("--predictions", help="Write every test row's prediction to --out.")
    ] = False
    jobs: Jobs = None
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None
    json: Json = False


@grouped
def compare(
    data: DataSets = None,
    *,
    schemes: Annotated[
        list[str] | None,
        Option("--scheme", "-s", metavar="SCHEME", help="Repeatable.  [default: the classic 5]"),
    ] = None,
    testing: Testing,
    costing: Costing,
    comparing: Comparing,
    loading: Loading,
    plugins: Plugins,
) -> None:
    """Cross-validate many schemes on many data sets."""
    _compare(data or [], schemes or [], testing, costing, comparing, loading)


@grouped
def run(
    file: Annotated[str, Argument(help="An experiment, in TOML.")],
    *,
    testing: Testing,
    costing: Costing,
    comparing: Comparing,
    loading: Loading,
    plugins: Plugins,
) -> None:
    """Run the comparison that a file describes. An option here overrides the file's."""
    from rulelab.cli.experiment_file import read_experiment

    data, schemes = read_experiment(Path(file), [testing, costing, comparing, loading])
    with files_in(Path(file).parent):
        _compare(data, schemes, testing, costing, comparing, loading)


@grouped
def evaluate(
    data: Data,
    *,
    scheme: SchemeText = defaults.SCHEME,
    testing: Testing,
    costing: Costing,
    positive: Positive = None,
    jobs: Jobs = None,
    json: Json = False,
    loading: Loading,
    plugins: Plugins,
) -> None:
    """Cross-validate one scheme, and show its rules and errors."""
    table = loading.load(data)
    with progress_bar("Evaluating") as progress:
        evaluation = rulelab.evaluate(
            scheme,
            table,
            costs=costing.costs,
            positive=positive,
            jobs=jobs,
            progress=progress,
            **testing.given(loading),
        )
    _show(evaluation, json)


def _compare(
    data: list[str],
    schemes: list[Any],
    testing: Testing,
    costing: Costing,
    comparing: Comparing,
    loading: Loading,
) -> None:
    if comparing.predictions and not comparing.out:
        raise InputError("--predictions needs --out, the folder to write them to.")
    if comparing.out:
        rulelab.check_folder(comparing.out, data)
    tables = [loading.load(one) for one in data or defaults.standard_sets()]
    with progress_bar("Comparing") as progress:
        comparison = rulelab.compare(
            schemes or defaults.CLASSIC_SCHEMES,
            tables,
            costs=costing.costs,
            baseline=comparing.baseline,
            metrics=comparing.metric,
            out=comparing.out,
            predictions=comparing.predictions,
            jobs=comparing.jobs,
            cluster=comparing.cluster,
            progress=progress,
            **testing.given(loading),
        )
    _show(comparison, comparing.json)
    if comparing.out:
        reused = counted(comparison.experiment.reused, "stored fit")
        tell(f"Reused {reused}. The report is {Path(comparing.out, 'report.html')}")
    for failure in comparison.failures:
        tell(f"Error: {failure.text}")
    if failures := [result.failure for result in comparison.results if result.failure]:
        raise Exit(2 if all(failure.is_input_error for failure in failures) else 1)


def _show(outcome: "rulelab.Comparison | rulelab.Evaluation", json: bool) -> None:
    if json:
        print_json(outcome.as_json())
    else:
        print(outcome.report())
    tell_notes(outcome.notes)
