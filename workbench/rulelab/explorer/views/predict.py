"""One row's prediction, as its values and the model's rules are changed."""

from collections.abc import Callable
from typing import Any

from nicegui import ui

import rulelab
from rulelab import Attribute, InputError, Model
from rulelab.data.attribute import label_text
from rulelab.data.convert import value_of
from rulelab.data.numbers import amount
from rulelab.explorer import recipes, widgets
from rulelab.explorer.session import Run, Session
from rulelab.explorer.widgets import FIELD
from rulelab.reports.layout import percent
from rulelab.reports.predictions import Predictions
from rulelab.reports.table_files import csv_pieces
from rulelab.text import counted

MOST_CLASSES, MOST_RULES, MOST_LABELS = 6, 50, 2000


def _cell(attribute: Attribute, typed: str | None) -> str | float | None:
    """A field shows a number as rules print it, whatever decimal mark the file had."""
    is_number = attribute.kind == "numeric" and typed and amount(typed.strip())
    return value_of(attribute, typed) if typed and is_number else typed or None


class PredictView:
    def __init__(self, session: Session, run: Run, model: Model) -> None:
        self.session, self.run, self.whole, self.model = session, run, model, model
        self._off: dict[int, str] = {}
        self._filling = False
        with widgets.columns():
            with widgets.panel("A row", "side"):
                self._row = ui.number(
                    "Start from row", value=1, min=1, max=len(run.data.table), precision=0
                )
                self._row.props(FIELD).on_value_change(self._fill)
                with ui.grid(columns=2).classes("gap-2"):
                    self._fields = {a.name: self._field(a) for a in model.attributes}
                widgets.hint(
                    "These are the attributes that the rules use. An empty one is missing."
                )
            with ui.column().classes("main"):
                self._answer = widgets.panel().props("data-prediction")
                self._rules = widgets.panel().props("data-matched")
                with widgets.panel("Download"), ui.row().classes("gap-2"):
                    self._downloads()
                self._recipe = ui.column().classes("items-stretch")
        self._effect = ""
        self._fill()

    def _field(self, attribute: Attribute) -> Any:
        table = self.run.data.table
        if 0 < len(labels := table.attributes[table.position(attribute.name)].texts) <= MOST_LABELS:
            field: Any = ui.select([*labels], label=attribute.name, clearable=True)
        else:
            field = ui.input(attribute.name).props("debounce=200")
        return field.props(FIELD).on_value_change(self._predict)

    def _downloads(self) -> None:
        def offer(label: str, name: str, text: Callable[[Model], str]) -> None:
            async def download() -> None:
                if content := await self.session.work("Writing", lambda _: text(self.model)):
                    ui.download.content(content, name)

            widgets.button(label, download, outline=True)

        data = self.run.data
        offer("Model", "model.json", Model.to_json)
        for label, to in ("Rules as CSV", "csv"), ("SQL", "sql"), ("PMML", "pmml"):
            offer(label, f"model.{to}", lambda model, to=to: rulelab.export(model, to))  # type: ignore[misc]
        offer(
            "Predictions",
            "predictions.csv",
            lambda model: b"".join(
                csv_pieces(Predictions(model, data.source, data.reading, explain=True).batches())
            ).decode(),
        )

    def _fill(self) -> None:
        table = self.run.data.table
        row = min(max(int(self._row.value or 1), 1), len(table)) - 1
        self._filling = True
        for name, field in self._fields.items():
            attribute, column = table.attributes[at := table.position(name)], table.columns[at]
            field.set_value(None if attribute.missing(column[row]) else attribute.show(column[row]))
        self._filling = False
        self._predict()

    def _predict(self) -> None:
        if self._filling:
            return
        try:
            row = {
                one.name: _cell(one, self._fields[one.name].value) for one in self.whole.attributes
            }
            [answer], [whole] = self.model.explain(row), self.whole.explain(row)
        except InputError as error:
            with self._answer.clear():
                ui.label(str(error)).classes("text-negative")
            return
        with self._answer.clear():
            how = "the default class" if answer.by_default else "prediction"
            widgets.figures({how: label_text(answer.prediction)})
            likeliest = sorted(answer.probabilities.items(), key=lambda pair: -pair[1])
            with ui.grid(columns="auto 1fr auto").classes("gap-x-3 gap-y-1 items-center"):
                for label, chance in likeliest[:MOST_CLASSES]:
                    ui.label(label_text(label))
                    ui.linear_progress(chance, size="10px", show_value=False).props("rounded")
                    ui.label(f"{chance:.3f}")
            ui.label(str(answer)).classes("code listing")
        with self._rules.clear():
            ui.label("Switch a matching rule off").classes("title")
            listed = {rule.number: rule.text for rule in whole.matched[:MOST_RULES] if rule.number}
            with ui.column().classes("gap-1"):
                for number, text in sorted((listed | self._off).items()):
                    switch = ui.switch(f"{number}. {text}", value=number not in self._off)
                    switch.props("dense").classes("code")
                    switch.on_value_change(lambda _, n=number, t=text: self._toggle(n, t))
            widgets.hint(self._effect or ("" if listed else "No rule matches this row."))
        with self._recipe.clear():
            widgets.recipe(recipes.predicting(self.run, row, sorted(self._off)))

    async def _toggle(self, number: int, text: str) -> None:
        off, table = dict(self._off), self.run.data.table
        if off.pop(number, None) is None:
            off[number] = text

        def work(_: object) -> tuple[Model, str]:
            model, labelled = self.whole.without_rules(off), table.class_codes >= 0
            before, after = self.whole.predict(table), model.predict(table)
            was, now = (percent((p == table.labels).sum(), labelled.sum()) for p in (before, after))
            changed = counted(int((before != after).sum()), "prediction")
            effect = f"On the training rows that changes {changed}: accuracy {now}, from {was}."
            return model, effect if off else ""

        if done := await self.session.work("Predicting", work):
            self._off, (self.model, self._effect) = off, done
        with self._rules:
            self._predict()
