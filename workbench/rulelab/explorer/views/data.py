"""Choosing a table, and looking at its attributes."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from nicegui import ui

from rulelab import Attribute, Discretizer, Table, defaults, lookup
from rulelab.arrays import Array, Ints
from rulelab.data.bundled import bundled_names
from rulelab.data.options import read_types
from rulelab.explorer import charts, recipes, widgets
from rulelab.explorer.session import Dataset, Session
from rulelab.explorer.widgets import FIELD
from rulelab.reports.overview import overview
from rulelab.text import counted, listed

READING = {
    "separator": "Separator",
    "decimal": "Decimal mark",
    "encoding": "Encoding",
    "sheet": "Sheet",
}
BARS = 20


class DataView:
    def __init__(self, session: Session) -> None:
        self.session, self._filling = session, False
        self._source: str | Path = ""
        with widgets.columns():
            with widgets.panel("Data", "side"):
                self._bundled = ui.select(bundled_names(), label="Bundled set").props(FIELD)
                self._bundled.on_value_change(lambda event: event.value and self._open(event.value))
                widgets.upload(session, "Or upload ARFF, CSV, xlsx or Parquet", self._uploaded)
                self._fields: dict[str, Any] = {
                    "target": self._columns("Class", multiple=False),
                    "ignore": self._columns("Columns to ignore"),
                    "weight": self._columns("Row weights", multiple=False).props("clearable"),
                }
                with ui.expansion("How to read the file").props("dense"):
                    self._fields |= {name: self._text(label) for name, label in READING.items()}
                    skip = ui.number("Lines above the header", min=0, precision=0).props(FIELD)
                    self._fields["skip"] = skip.props("debounce=600")
                    self._fields["missing"] = self._columns("Cells that mean no value")
                    self._fields["nominal"] = self._columns("Columns of labels")
                    self._fields["types"] = self._columns("Types, as in day=date:%d/%m/%Y")
                    self._fields["header"] = ui.checkbox("The first line is a row").props("dense")
                for field in self._fields.values():
                    field.on_value_change(lambda: self._filling or self._load())
            self._main = ui.column().classes("main")

    def start(self) -> None:
        self._bundled.set_value(defaults.EXAMPLES["data"])

    def _columns(self, label: str, multiple: bool = True) -> ui.select:
        field = ui.select([], label=label, multiple=multiple, new_value_mode="add-unique")
        return field.props(f"{FIELD} {'use-chips' * multiple}")

    def _text(self, label: str) -> ui.input:
        return ui.input(label).props(f"{FIELD} debounce=600")

    async def _uploaded(self, path: Path) -> None:
        self._bundled.set_value(None)
        await self._open(path)

    async def _open(self, source: str | Path) -> None:
        self._source, self._filling = source, True
        for field in self._fields.values():
            field.set_value([] if getattr(field, "multiple", False) else None)
        self._fields["header"].set_value(False)
        for name in "target", "ignore", "nominal", "weight":
            self._fields[name].set_options([])
        self._filling = False
        await self._load()

    async def _load(self) -> None:
        options = {name: field.value for name, field in self._fields.items() if field.value}
        if "skip" in options:
            options["skip"] = int(options["skip"])
        if "header" in options:
            options["header"] = False
        source, session = self._source, self.session

        def work(_: object) -> tuple[Dataset, dict[str, Any]]:
            types = {"types": read_types(options["types"])} if "types" in options else {}
            data = Dataset.load(source, options | types)
            return data, overview(data.table)

        if not (loaded := await session.work("Reading", work)):
            return
        session.data, facts = loaded
        if isinstance(source, Path):
            session.uploaded[source.name] = session.data
        self._filling = True
        names = [*session.data.table.positions, *options.get("ignore", [])]
        names += [options["weight"]] if "weight" in options else []
        for name in "target", "ignore", "nominal", "weight":
            self._fields[name].set_options(names)
        self._fields["target"].set_value(facts["class"])
        self._filling = False
        await self._describe(session.data, facts)

    async def _describe(self, data: Dataset, facts: dict[str, Any]) -> None:
        table, described = data.table, facts["attributes"]
        sizes = counted(facts["rows"], "row"), counted(len(described), "attribute")
        title = f"{table.name}: {', '.join(sizes)}, {counted(len(facts['classes']), 'class')}"
        with self._main.clear():
            with widgets.columns().classes("items-stretch"):
                with widgets.panel(title, "flex-1"):
                    header = ["name", "type", "distinct", "missing"]
                    rows = ([one[key] for key in header] for one in described)
                    widgets.table(header, rows, 2, 10, lambda at: self._attribute(table, at))
                    if facts["identifiers"]:
                        widgets.hint(f"Left out, as identifiers: {listed(facts['identifiers'])}.")
                    for note in table.notes:
                        widgets.hint(note.text)
                self._detail = widgets.panel(classes="flex-1")
            widgets.recipe(recipes.describing(data))
        if described:
            await self._attribute(table, 0)

    async def _attribute(self, table: Table, at: int) -> None:
        attribute, column = table.features[at]
        found = await self.session.work(
            "Counting", lambda _: _distribution(table, attribute, column)
        )
        if not found:
            return
        names, counts, cuts = found
        with self._detail.clear():
            ui.label(f"{attribute.name}, by class").classes("title")
            charts.stacked_bars(names, table.class_attribute.texts, counts)
            widgets.hint(f"Missing in {counted(attribute.missing(column).sum(), 'row')}.")
            if attribute.kind != "nominal":
                widgets.hint(
                    f"Cuts of {defaults.SLOTS['discretize']} on all rows: {cuts or 'none'}."
                )


def _distribution(table: Table, attribute: Attribute, column: Array) -> tuple[list[str], Ints, str]:
    """The bars' names, their rows by class, and the cuts."""
    known = ~attribute.missing(column) & (table.class_codes >= 0)
    values, cuts = column[known], ""
    if attribute.kind == "nominal":
        commonest = np.sort(np.argsort(-np.bincount(values), kind="stable")[: BARS + 1])
        names = [attribute.texts[code] for code in commonest]
        bars = np.where(np.isin(values, commonest), commonest.searchsorted(values), len(names))
        names += ["(others)"] * bool((bars == len(names)).any())
    else:
        finite = values[np.isfinite(values)]
        edges = np.unique(np.linspace(finite.min(), finite.max(), BARS + 1) if len(finite) else [0])
        starts = edges[:-1] if len(edges) > 1 else edges
        bars = np.clip(starts.searchsorted(values, "right") - 1, 0, None)
        digits = 2 - int(np.log10(np.ptp(edges) or 1) // 1)
        is_date = attribute.kind != "numeric"
        names = [
            attribute.show(round(edge)) if is_date else f"{round(edge, digits):g}"
            for edge in starts
        ]
        others = set(table.positions) - {attribute.name, table.class_attribute.name}
        alone = replace(table.without(others)[known], weights=np.ones(len(values)))
        items = lookup(Discretizer, defaults.SLOTS["discretize"])(alone)
        cuts = ", ".join(attribute.show(cut) for found in items.cuts for cut in found.tolist())
    counts = np.zeros((len(names), len(table.class_attribute.labels)), np.int64)
    np.add.at(counts, (bars, table.class_codes[known]), 1)
    return names, counts, cuts
