"""Composing a scheme, testing it, and keeping the results."""

from pathlib import Path
from typing import Any

from nicegui import ui

import rulelab
from rulelab.explorer import recipes, widgets
from rulelab.explorer.composer import Composer
from rulelab.explorer.session import Dataset, Run, Session
from rulelab.explorer.widgets import FIELD
from rulelab.models.costs import Costs
from rulelab.reports.layout import figure, percent

TESTS = ("Cross-validation", "A split", "The training set", "A test file")
COSTS = ("Equal", "Balanced", "By class")
MOST_LINES, MOST_COSTS = 1000, 30


class ClassifyView:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._data: Dataset | None = None
        self._test_file: Path | None = None
        self._costs: dict[str, ui.number] = {}
        with widgets.columns():
            with ui.column().classes("side items-stretch gap-3 min-w-0"):
                with widgets.panel():
                    self._testing_form()
                    self._start = widgets.button("Start", self._run)
                with widgets.panel():
                    self._composer = Composer()
                self._history = widgets.panel().props("data-history")
            self._main = ui.column().classes("main")
        with self._main:
            ui.label("Choose a scheme and press Start.").classes("empty")
        self._history.set_visibility(False)

    def refresh(self) -> None:
        if (data := self.session.data) and data is not self._data:
            self._data = data
            self._start.set_text(f"Start on {data.table.name}")
            with self._cost_fields.clear():
                texts = data.table.class_attribute.texts[:MOST_COSTS]
                self._costs = {text: ui.number(text, value=1).props(FIELD) for text in texts}

    def _testing_form(self) -> None:
        with ui.grid(columns=2).classes("gap-2"):
            self._test = ui.select([*TESTS], label="Test on", value=TESTS[0]).props(FIELD)
            self._costing = ui.select([*COSTS], label="Costs", value=COSTS[0]).props(FIELD)
            self._folds = ui.number("Folds", value=10, precision=0).props(FIELD)
            self._share = ui.number("Share to train on", value=0.66, step=0.01).props(FIELD)
            self._seed = ui.number("Seed", value=1, precision=0).props(FIELD)
        self._upload = widgets.upload(self.session, "Upload the test file", self._test_uploaded)
        shown = {self._folds: TESTS[:1], self._share: TESTS[1:2], self._seed: TESTS[:2]}
        for field, tests in (shown | {self._upload: TESTS[3:]}).items():
            field.bind_visibility_from(self._test, "value", tests.__contains__)
        self._cost_fields = ui.grid(columns=2).classes("gap-2")
        self._cost_fields.bind_visibility_from(self._costing, "value", value=COSTS[2])

    async def _test_uploaded(self, path: Path) -> None:
        self._test_file = path
        self._upload.props["label"] = f"Test file: {path.name}"
        self._upload.update()

    def _testing(self, data: Dataset) -> dict[str, Any]:
        seed = {"seed": int(self._seed.value or 0)}
        choices: list[dict[str, Any]] = [
            {"folds": int(self._folds.value or 0)} | seed,
            {"split": self._share.value or 0} | seed,
            {"test": data.source},
            {"test": self._test_file},
        ]
        return choices[TESTS.index(self._test.value)]

    async def _run(self) -> None:
        session, data = self.session, self.session.data
        if not data or (testing := self._testing(data)).get("test", "") is None:
            session.report("Upload the test file first." if data else "Choose data first.")
            return
        by_class = {text: box.value or 0 for text, box in self._costs.items() if box.value != 1}
        choices: list[Costs] = [None, "balanced", by_class or None]
        scheme, costs = self._composer.text.value, choices[COSTS.index(self._costing.value)]
        evaluation = await session.work(
            "Evaluating",
            lambda progress: rulelab.evaluate(
                scheme, data.table, costs=costs, progress=progress, reading=data.reading, **testing
            ),
        )
        if evaluation:
            session.runs.append(Run(data, costs, testing, evaluation))
            self._show(session.runs[-1])

    def _show(self, run: Run) -> None:
        self.session.run, evaluation = run, run.evaluation
        self._list_runs()
        with self._main.clear():
            with widgets.panel(f"{evaluation.scheme} on {evaluation.data}"):
                widgets.hint(f"Predicting {evaluation.classes.name}. Test: {evaluation.protocol}.")
                summary, *grids = evaluation.grids()
                widgets.figures(
                    {row[0]: row[1] for row in summary.rows}
                    | {"Rules": figure(evaluation.rules, 1)}
                )
                if summary.remarks:
                    widgets.hint(f"Each is the {summary.header[1]}. {summary.remarks[0]}")
                if run.testing.get("test") == run.data.source:
                    ui.label("These are the training rows, which flatter a model.").classes(
                        "warning"
                    )
                widgets.notes(evaluation.notes)
            if evaluation.model:
                with widgets.panel("Model, from all rows"):
                    lines = str(evaluation.model).split("\n")
                    rest = ["... the Rules tab has the rest"] * (len(lines) > MOST_LINES)
                    ui.label("\n".join(lines[:MOST_LINES] + rest)).classes("code listing")
            with ui.grid(columns=2).classes("gap-3"):
                for grid in grids:
                    widgets.grid(grid, "col-span-2" if grid.remarks or len(grid.header) > 6 else "")
            widgets.recipe(recipes.evaluating(run))

    def _list_runs(self) -> None:
        self._history.set_visibility(True)
        with self._history.clear():
            ui.label("Results").classes("title")
            with ui.list().props("dense"):
                for number, run in reversed([*enumerate(self.session.runs, 1)]):
                    one, current = run.evaluation, "bg-blue-50" * (run is self.session.run)
                    with ui.item(on_click=lambda run=run: self._show(run)).classes(
                        f"px-2 {current}"
                    ):
                        ui.item_section(f"{number}. {one.data}: {one.scheme}").classes("break-all")
                        ui.item_section(percent(one.accuracy)).props("side")
