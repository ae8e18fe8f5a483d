"""Exports, run by real databases and by JPMML, predict what the model does."""

import csv
import io

import pandas as pd
import pytest

import rulelab
from samples import AWKWARD, mixed_frame

pytestmark = pytest.mark.filterwarnings("ignore::rulelab.FitWarning")
FIRST_MATCH = ["cba", "icar(missing=true)", "boost(resolve=first)", "cba(resolve=most_specific)"]
FIRST_MATCH += ["cba(support=1)"]
OTHERS = [
    "cmar",
    "cpar",
    "cmar(resolve=vote(confidence, gap=0.1, k=3))",
    "cmar(resolve=vote(support, combine=max))",
    "cmar(support=1)",
    "fac(resolve=double_learning)",
    "cmar(resolve=double_learning(second=boost, otherwise=vote(lift)))",
    "boost",
    "icar(resolve=logistic)",
]
VARIANTS = {"plain": (None, None), "costs": ({"a;--": 3}, None), "threshold": ({"it's": 2}, 0.2)}
TYPES = ["DOUBLE PRECISION", "TEXT", "INTEGER", "BOOLEAN", "TIMESTAMP", "TEXT", "INTEGER"]


def case(scheme, variant, labels=AWKWARD):
    """A model, and rows with gaps, unseen labels and a value on every cut."""
    costs, threshold = VARIANTS[variant]
    table = rulelab.load(mixed_frame(1, 500, 4, labels), missing=[-999, "n/a"] if costs else None)
    model = rulelab.fit(scheme, table, costs=costs)
    rows = mixed_frame(2, 150, 4, labels).astype({"level": "Int64"})
    rows.loc[:9, labels[1]], rows.loc[5:14, "level"] = "unseen", 77
    rows.loc[10:19, "size"], rows.loc[15:24, labels[1]] = -999, "n/a"
    for level in model.levels:
        for attribute, cuts in zip(
            level.rules.items.attributes, level.rules.items.cuts, strict=True
        ):
            values = pd.to_datetime(cuts, unit="s") if attribute.kind == "date" else cuts
            for at, value in enumerate(values):
                rows.loc[20 + at :: len(cuts) + 3, attribute.name] = value
    return model.with_threshold(threshold, labels[1]) if threshold else model, rows


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("scheme", FIRST_MATCH + OTHERS)
def test_sql_predicts_as_the_model_does(scheme, variant, database):
    (model, rows), (cursor, mark) = case(scheme, variant), database
    stored = rows.assign(day=rows["day"].map(str, na_action="ignore"), n=range(len(rows)))
    names = ['"' + name.replace('"', '""') + '"' for name in stored.columns]
    cursor.execute(
        f'CREATE TABLE "the rules" ({", ".join(map(" ".join, zip(names, TYPES, strict=True)))})'
    )
    cells = stored.astype(object).where(stored.notna(), None).to_numpy().tolist()
    cursor.executemany(f'INSERT INTO "the rules" VALUES ({", ".join([mark] * len(names))})', cells)
    result = cursor.execute(rulelab.export(model, "sql", table="the rules"))
    assert [column[0] for column in result.description] == [*stored.columns, "prediction"]
    predicted = [row[-1] for row in result.fetchall()]
    assert predicted == model.predict(rows).tolist()


def test_pmml_predicts_as_the_model_does(jpmml):
    labels = [label for label in AWKWARD if "\x1b" not in label]
    cases = [case(scheme, variant, labels) for scheme in FIRST_MATCH for variant in VARIANTS]
    assert jpmml(cases) == [model.predict(rows).tolist() for model, rows in cases]


@pytest.mark.parametrize(
    ("scheme", "to", "able"),
    [("cmar", "pmml", "sql and csv"), ("cba(resolve=two_stage)", "sql", "csv, for the rules")],
)
def test_a_format_that_cannot_express_a_model_names_those_that_can(scheme, to, able):
    with pytest.raises(rulelab.InputError, match=f"Only {able}"):
        rulelab.export(rulelab.fit(scheme, "iris"), to)


def test_csv_has_the_rules_and_runs_no_formula():
    model = rulelab.fit("cba", mixed_frame(1, 900, 9, AWKWARD))
    rows = list(csv.DictReader(io.StringIO(rulelab.export(model, "csv"))))
    assert [row["text"] for row in rows] == model.level.rules.lines()
    assert {row["class"] for row in rows} == {*AWKWARD, "'=SUM(A1)"} - {"=SUM(A1)"}
