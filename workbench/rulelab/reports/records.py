"""Results as plain data, for JSON, CSV and frames."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rulelab.experiments.metrics import METRICS, metric_named
from rulelab.experiments.results import Result
from rulelab.schemes.components import Metric


def known(value: Any) -> Any:
    """None for NaN, which JSON lacks."""
    return value if value == value else None


def summary(result: Result, chosen: Sequence[str] = ()) -> dict[str, Any]:
    """A result's figures. One that it lacks is None."""
    metrics = _with_reported(chosen)
    return {
        "data": result.data,
        "class": result.classes.name,
        "scheme": result.scheme,
        **{name: known(one(result.trials, result.costs)) for name, one in metrics.items()},
        "conflict_rows": result.conflicts.rows,
        "conflict_rows_right": result.conflicts.right,
        "default_rows": result.defaults.rows,
        "default_rows_right": result.defaults.right,
        "full_scheme": result.full_scheme,
        "notes": [note.text for note in result.notes],
        "error": result.failure and result.failure.message,
    }


def fold_records(results: Iterable[Result], chosen: Sequence[str] = ()) -> list[dict[str, Any]]:
    """The figures of each trial."""
    metrics = _with_reported(chosen)
    return [
        {
            "data": result.data,
            "scheme": result.scheme,
            "repeat": trial.repeat,
            "fold": trial.fold,
            "train_rows": trial.train_rows,
            "test_rows": trial.real_test_rows,
            **{name: known(one([trial], result.costs)) for name, one in metrics.items()},
        }
        for result in results
        for trial in result.trials
    ]


def as_records(columns: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """A record for each row of a table that is held by column."""
    rows = zip(*columns.values(), strict=True)
    return [dict(zip(columns, map(known, row), strict=True)) for row in rows]


def _with_reported(chosen: Sequence[str]) -> dict[str, Metric]:
    return {text: metric_named(text) for text in (*METRICS, *chosen)}
