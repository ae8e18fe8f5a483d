"""The command and the Python that give the same result as a view."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from rulelab.explorer.session import Dataset, Run
from rulelab.schemes.registry import registry

FLAGS = {"target": "--class", "schemes": "-s", "costs": "--cost", "metrics": "--metric"}
FLAGS |= {"types": "--type"}


class Recipe(NamedTuple):
    command: str
    python: str


def describing(data: Dataset) -> Recipe:
    command = _command("info", data.name, **data.options)
    return Recipe(command, _script(f"data = {_load(data)}", "print(data.to_pandas().describe())"))


def evaluating(run: Run) -> Recipe:
    scheme, data, options = run.evaluation.scheme, run.data, _options(run)
    command = _command("evaluate", data.name, schemes=scheme, **data.options, **options)
    call = _call("evaluate", repr(scheme), "data", **_with_reading(options, data))
    return Recipe(command, _script(f"data = {_load(data)}", f"print({call})"))


def comparing(schemes: Sequence[str], sets: Sequence[Dataset | str], **options: Any) -> Recipe:
    """A command reads all its data sets alike, so one with other options gets its own."""
    alike: dict[str, list[str]] = {}
    for one in sets:
        name, own = (one, {}) if isinstance(one, str) else (one.name, one.options)
        alike.setdefault(_command("", schemes=list(schemes), **own, **options), []).append(name)
    commands = [
        f"rulelab compare {shlex.join(names)} {rest.removeprefix('rulelab').strip()}"
        for rest, names in alike.items()
    ]
    loaded = ", ".join(repr(one) if isinstance(one, str) else _load(one) for one in sets)
    call = _call("compare", "schemes", "data", **options)
    lines = f"schemes = {list(schemes)!r}", f"data = [{loaded}]", f"print({call})"
    return Recipe("\n".join(commands), _script(*lines))


def resolving(run: Run, schemes: Sequence[str]) -> Recipe:
    return comparing(schemes, [run.data], **_options(run), metrics="conflict_accuracy")


def training(run: Run, command: str, *python: str) -> Recipe:
    """Fitting the run's model, and then some use of it."""
    scheme, data, costs = run.evaluation.scheme, run.data, {"costs": run.costs} if run.costs else {}
    train = _command(
        "train", data.name, "-o", "model.json", schemes=scheme, **data.options, **costs
    )
    fit = _call("fit", repr(scheme), "data", **costs)
    return Recipe(
        f"{train}\n{command}", _script(f"data = {_load(data)}", f"model = {fit}", *python)
    )


def predicting(run: Run, row: Mapping[str, Any], off: list[int]) -> Recipe:
    reading = run.data.reading | {"without": off}
    command = _command("predict", "model.json", run.data.name, "--explain", **reading)
    without = [f"model = model.without_rules({off})"] * bool(off)
    return training(run, command, *without, f"print(model.explain({dict(row)!r}))")


def mining(run: Run, options: Mapping[str, str]) -> Recipe:
    data, costs = run.data, {"costs": run.costs} if run.costs else {}
    given = [f"{name}={text}" for name, text in options.items()]
    command = _command("mine", data.name, option=given, **data.options, **costs)
    call = _call("mine", "data", **options, **costs)
    return Recipe(command, _script(f"data = {_load(data)}", f"print({call}.to_pandas())"))


def _options(run: Run) -> dict[str, Any]:
    options: dict[str, Any] = run.testing | ({"costs": run.costs} if run.costs else {})
    return options | ({"test": Path(options["test"]).name} if "test" in options else {})


def _with_reading(options: dict[str, Any], data: Dataset) -> dict[str, Any]:
    return options | ({"reading": data.reading} if data.reading and "test" in options else {})


def _command(*words: str, **options: Any) -> str:
    parts = ["rulelab", *filter(None, words)]
    for name, value in (options | {"plugin": [*registry().sources]}).items():
        if value is False:
            parts.append(f"--no-{name}")
            continue
        if isinstance(value, Mapping):
            value = [f"{key}={one:{'g' * (name == 'costs')}}" for key, one in value.items()]
        for one in value if isinstance(value, list) else [value]:
            parts += [FLAGS.get(name, f"--{name}"), str(one)]
    return shlex.join(parts)


def _load(data: Dataset) -> str:
    return _call("load", repr(data.name), **data.options)


def _call(function: str, *arguments: str, **options: Any) -> str:
    named = (f"{name}={value!r}" for name, value in options.items())
    return f"rulelab.{function}({', '.join([*arguments, *named])})"


def _script(*lines: str) -> str:
    plugins = (f"rulelab.load_plugin({file!r})" for file in registry().sources)
    return "\n".join(["import rulelab", *plugins, *lines])
