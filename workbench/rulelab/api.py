"""The functions that users call. Each takes scheme text, and data in any form that `load` does."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from rulelab import defaults
from rulelab.arrays import Ints
from rulelab.data.attribute import Attribute, Label
from rulelab.data.load import FileOptions, Source, borrow, load
from rulelab.data.table import Table
from rulelab.data.weighted import unweighted_rows
from rulelab.errors import InputError, PluginError, suggest
from rulelab.experiments.learners import as_learner
from rulelab.experiments.metrics import metric_named
from rulelab.experiments.protocols import Protocol
from rulelab.experiments.running import Experiment, Progress
from rulelab.experiments.scoring import Settings
from rulelab.experiments.store import Store
from rulelab.experiments.tuning import fit_tuned
from rulelab.models.costs import Costs, class_costs, class_of_interest
from rulelab.models.fitting import Fitter
from rulelab.models.model import Model
from rulelab.models.why_not import Fate, fate_of
from rulelab.notes import Note, warn
from rulelab.reports.comparison import Comparison
from rulelab.reports.evaluation import Evaluation
from rulelab.reports.folder import check_folder
from rulelab.reports.validation import Validation
from rulelab.rules.rules import Rules
from rulelab.schemes.components import Learner
from rulelab.schemes.language import parse, parse_grid, parse_scheme, with_options
from rulelab.schemes.scheme import CUSTOM, Method, Tuning
from rulelab.threads import cores
from rulelab.validation.findings import Findings
from rulelab.validation.groups import Groups
from rulelab.writing import Location


def fit(
    scheme: str | Method,
    data: Source,
    *,
    target: str | None = None,
    costs: Costs = None,
    jobs: int | None = None,
) -> Model:
    """Fit a scheme on all rows, with up to `jobs` cores. By default it may use them all.

    `target` is the class, as for `load`. `costs` says what it costs to miss a row of each class,
    as {"bad": 5}, or is "balanced".
    """
    method, table = parse(scheme), borrow(data, target)
    model = _fit(method, Fitter(table, costs, cores(jobs)))
    warn(note for note in model.notes if note not in table.notes)
    return model


def mine(
    data: Source,
    *,
    target: str | None = None,
    costs: Costs = None,
    jobs: int | None = None,
    **options: Any,
) -> Rules:
    """Every rule that qualifies, for every class, shortest first.

    The options are the miner's, such as `support`, `confidence` and `max_length`, or a slot with
    its text, such as `discretize="mdl"`.
    """
    scheme = parse_scheme(with_options(CUSTOM, options))
    table = borrow(data, target)
    rules = Fitter(table, costs, cores(jobs), skip_redundant=False).mine(scheme)
    warn(note for note in rules.notes if note not in table.notes)
    return rules


def why_not(
    scheme: str | Method,
    data: Source,
    rule: str,
    *,
    target: str | None = None,
    costs: Costs = None,
    jobs: int | None = None,
) -> Fate:
    """Which stage of a scheme drops a rule, such as "IF age > 60 THEN bad", and why."""
    fitter = Fitter(borrow(data, target), costs, cores(jobs), skip_redundant=False)
    return fate_of(rule, parse_scheme(scheme), fitter)


def evaluate(
    scheme: str | Method,
    data: Source,
    *,
    target: str | None = None,
    costs: Costs = None,
    positive: Label | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
    **testing: Any,
) -> Evaluation:
    """Test a scheme on held-out rows, and fit it on all rows.

    `testing` has the fields of `Protocol`, such as `folds`, `seed` or `test`. `positive` is the
    class whose thresholds are shown; of two classes, it is the rarer by default.
    """
    method, protocol, jobs = parse(scheme), Protocol(**testing), cores(jobs)
    plan = protocol.plan(load(data, target=target))
    sizes, label = plan.table.class_rows, None
    if positive is not None or (sizes > 0).sum() == 2:
        label = class_of_interest(positive, plan.table.class_attribute, sizes)
    model = None
    if not isinstance(method, Learner):
        model = _fit(method, Fitter(plan.table, costs, jobs), plan.groups)
    experiment = Experiment([plan], {str(method): method}, Settings(costs, keep_predictions=True))
    [[result]] = experiment.run(jobs, None, None, progress)
    if failure := result.failure:
        raise (InputError if failure.is_input_error else PluginError)(failure.message)
    return Evaluation(**vars(result), model=model, protocol=protocol, plan=plan, positive=label)


def compare(
    schemes: Any = defaults.CLASSIC_SCHEMES,
    datasets: "Source | Iterable[Source] | None" = None,
    *,
    costs: Costs = None,
    baseline: str | None = None,
    metrics: str | Iterable[str] | None = None,
    out: Location | None = None,
    predictions: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
    skip_redundant: bool = True,
    progress: Progress | None = None,
    **testing: Any,
) -> Comparison:
    """Test schemes on the same splits of each data set: by default the classic five on the twelve.

    `schemes` holds scheme texts, grids, scikit-learn classifiers, or dicts of those by label. Each
    is tested against `baseline`, by default the first, on `metrics`. With `out`, finished trials
    are stored in that folder and reused, and the reports are written there; `predictions` adds
    each test row. `cluster` is the address of a Dask scheduler. `testing` is as for `evaluate`.
    """
    methods, protocol, jobs = _by_label(schemes), Protocol(**testing), cores(jobs)
    shown = tuple(_several(metrics or ["accuracy", *["cost"] * bool(costs)]))
    needs_rows = [metric_named(name).needs_predictions for name in shown]
    if baseline is not None and baseline not in methods:
        raise InputError(f"The baseline {baseline!r} is not compared. {suggest(baseline, methods)}")
    sources = _several(defaults.standard_sets() if datasets is None else datasets)
    plans = [protocol.plan(table) for table in _named_apart([load(data) for data in sources])]
    if not methods or not plans:
        raise InputError("A comparison needs at least one scheme and one data set.")
    for plan in plans:
        class_costs(costs, plan.table)
        if out is not None:
            given = (protocol.input_for(one, plan.table) for one in (protocol.folds, protocol.test))
            check_folder(out, [*sources, *given])

    settings = Settings(costs, skip_redundant, keep_predictions=predictions or any(needs_rows))
    experiment = Experiment(plans, methods, settings)
    with ExitStack() as opened:
        store = None if out is None else opened.enter_context(closing(Store(Path(out))))
        results = experiment.run(jobs, cluster, store, progress)
        first = 0 if baseline is None else list(methods).index(baseline)
        comparison = Comparison(results, experiment, protocol, first, shown, predictions)
        if store and out is not None:
            with store.locked():
                comparison.save(out)
    warn(comparison.failures)
    return comparison


def validate(
    model: Model,
    data: Source,
    *,
    by: str | None = None,
    positive: Label | None = None,
    progress: Progress | None = None,
    **reading: Unpack[FileOptions],
) -> Validation:
    """Hold a model against new rows: their drift and, if they have outcomes, its figures.

    `by` adds the results by a column. `positive` is the class of the gains and the calibration,
    by default that of the model's threshold or else the rarest.
    """
    label, groups = model.class_of_interest(positive), None
    also = [] if by is None else [Attribute(by, "nominal")]
    batches = partial(model.batches, data, with_class=True, also=also, **reading)
    if by is not None:
        groups = Groups.of(batches(), by)
    findings, name, notes = Findings(model, label, groups), "", dict[Note, None]()
    for table in batches(progress=progress):
        findings.add(table)
        unweighted = unweighted_rows(table, model.level.rules.weight_column)
        name, notes = table.name, notes | dict.fromkeys([*table.notes, *unweighted])
    if not findings.outcomes.rows:
        raise InputError(f"{name} has no rows.")
    return Validation(name, findings, tuple(notes))


def _fit(method: Method, fitter: Fitter, groups: Ints | None = None) -> Model:
    if isinstance(method, Learner):
        raise InputError(f"{method.name} gives no rule model. It can be compared and evaluated.")
    model = fit_tuned(method, fitter, groups) if isinstance(method, Tuning) else fitter.fit(method)
    return model.profiled(fitter.prepared)


def _by_label(schemes: Any) -> dict[str, Method]:
    methods: dict[str, Method] = {}
    for label, method in (pair for given in _several(schemes) for pair in _labelled(given)):
        if methods.setdefault(label, method) != method:
            raise InputError(f"Two different schemes are both called {label!r}. Label them apart.")
    return methods


def _labelled(given: Any) -> Iterator[tuple[str, Method]]:
    for label, one in given.items() if isinstance(given, Mapping) else [(None, given)]:
        if hasattr(one, "fit"):
            learner = as_learner(one)
            yield str(label or learner.name), learner
            continue
        for text, picks, method in parse_grid(one):
            picked = f" ({', '.join(picks)})" if picks else ""
            yield f"{label}{picked}" if label else text, method


def _several(given: Any) -> list[Any]:
    single = isinstance(given, str | Mapping) or hasattr(given, "columns") or hasattr(given, "fit")
    return [given] if single or not isinstance(given, Iterable) else list(given)


def _named_apart(tables: list[Table]) -> Iterator[Table]:
    seen: Counter[str] = Counter()
    for table in tables:
        seen[table.name] += 1
        yield replace(table, name=f"{table.name} ({n})") if (n := seen[table.name]) > 1 else table
