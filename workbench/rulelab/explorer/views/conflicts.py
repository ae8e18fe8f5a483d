"""The test rows whose rules disagree, and what each resolver makes of them."""

from functools import cache

import numpy as np
from nicegui import ui

import rulelab
from rulelab import Comparison, Model, Resolver, Scheme, defaults
from rulelab.experiments.protocols import Split
from rulelab.explorer import recipes, widgets
from rulelab.explorer.session import Run, Session
from rulelab.explorer.widgets import FIELD
from rulelab.reports.layout import percent
from rulelab.schemes.language import with_options
from rulelab.schemes.registry import registry
from rulelab.text import counted

MOST_ROWS = 1000
RIGHT, WRONG = "\N{CHECK MARK}", "\N{BALLOT X}"


class ConflictsView:
    def __init__(self, session: Session, run: Run, model: Model) -> None:
        self.session, self.run = session, run
        typed = run.evaluation.scheme
        # A tuning has no slots, so the scheme that it chose on all rows stands in for it.
        self._scheme = typed if isinstance(rulelab.parse(typed), Scheme) else model.full_scheme
        self._model_of = cache(self._fit)
        names = registry().names(Resolver)
        conflicts, tested = run.evaluation.conflicts.rows, run.evaluation.confusion.sum()
        extent = f"{conflicts:,} of {counted(tested, 'test row')}"
        if run.evaluation.plan.tested.is_weighted:
            extent = f"{percent(conflicts, tested)} of the test rows, by weight"
        with ui.column().classes("main"):
            with widgets.panel(f"{typed} is in conflict on {extent}"):
                widgets.hint("On such a row, the two highest-ranked matching rules disagree.")
                with ui.row().classes("no-wrap items-center gap-2"):
                    usual = [name for name in defaults.RESOLVERS if name in names]
                    self._resolvers = ui.select(
                        names,
                        label="Resolvers",
                        value=usual,
                        multiple=True,
                        new_value_mode="add-unique",
                    )
                    self._resolvers.props(f"{FIELD} use-chips").classes("grow")
                    widgets.button("Compare resolvers", self._compare)
            self._results = ui.column().classes("main")
        if conflicts:
            ui.timer(0, self._compare, once=True)

    async def _compare(self) -> None:
        run, names = self.run, list(self._resolvers.value)

        def work(progress: rulelab.Progress) -> tuple[list[str], Comparison]:
            texts = [self._with(name) for name in names]
            options = {"costs": run.costs, "reading": run.data.reading, **run.testing}
            schemes = dict(zip(names, texts, strict=True))
            return texts, rulelab.compare(
                schemes, run.data.table, predictions=True, progress=progress, **options
            )

        if done := await self.session.work("Resolving", work):
            with self._results.clear():
                self._show(done[1])
                widgets.recipe(recipes.resolving(run, done[0]))

    def _with(self, resolver: str) -> str:
        try:
            rulelab.parse(text := with_options(self._scheme, {"resolve": resolver}))
        except rulelab.InputError:
            # The typed scheme sets an option of the resolver that is being replaced.
            return with_options(repr(rulelab.parse(self._scheme)), {"resolve": resolver})
        return text

    def _show(self, comparison: Comparison) -> None:
        widgets.notes(comparison.failures)
        if not (results := [result for result in comparison.results if result.trials]):
            return
        made = [result.predictions for result in results]
        rows, texts = np.flatnonzero(made[0].conflict)[:MOST_ROWS], results[0].classes.texts
        splits = [Split(t.repeat, t.fold) for t in results[0].trials]
        ends = np.cumsum([len(t.predictions.rows) for t in results[0].trials if t.predictions])

        def verdicts(at: int) -> list[str]:
            actual, said = made[0].actual[at], [one.predicted[at] for one in made]
            marked = (f"{RIGHT if label == actual else WRONG} {texts[label]}" for label in said)
            return [str(made[0].rows[at] + 1), texts[actual], *marked]

        def clicked(place: int) -> object:
            at = rows[place]
            return self._competing(splits[ends.searchsorted(at, "right")], int(made[0].rows[at]))

        with widgets.columns():
            with widgets.panel("Accuracy", "side"):
                scores = [
                    [r.scheme, percent(r.conflicts.right, r.conflicts.rows), percent(r.accuracy)]
                    for r in results
                ]
                widgets.table(["resolver", "on conflicts", "on all rows"], scores)
            with widgets.panel("What each resolver decides", "flex-1").props("data-conflicts"):
                header = ["row", "actual", *(result.scheme for result in results)]
                decided = widgets.table(header, map(verdicts, rows), len(header), 6, clicked)
                for column in decided.columns[2:]:
                    column[":classes"] = (
                        f"row => row.{column['field']}[0] == '{WRONG}' ? 'wrong' : ''"
                    )
        self._detail = widgets.panel().props("data-competing")
        with self._detail:
            widgets.hint("Click a row to see the rules that compete for it.")
        if len(rows):
            ui.timer(0, lambda: clicked(0), once=True)

    def _fit(self, split: Split) -> Model:
        plan = self.run.evaluation.plan
        return rulelab.fit(self._scheme, plan.table[plan.rows(split)[0]], costs=self.run.costs)

    async def _competing(self, split: Split, row: int) -> None:
        tested = self.run.evaluation.plan.tested
        found = await self.session.work(
            "Explaining", lambda _: self._model_of(split).explain(tested[[row]])
        )
        if found:
            with self._detail.clear():
                ui.label(f"The rules that match row {row + 1}, in order of rank").classes("title")
                widgets.data_rows(tested, np.array([row]))
                lines = (rule.text for rule in found[0].matched if rule.level == 1)
                ui.label("\n".join(lines)).classes("code listing")
                widgets.hint(f"They were learned without this row's fold, number {split.fold}.")
