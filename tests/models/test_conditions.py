"""Ordered labels, sets, `or missing`, `has` and parts of dates, against pandas' own answers."""

import re
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import rulelab
from rulelab.rules import items
from rulelab.schemes.files import only_files
from rulelab.sklearn import RuleClassifier

pytestmark = pytest.mark.filterwarnings("ignore::rulelab.FitWarning")
GRADES = ["C 3", "A", "B"]
REGIONS = ["north", "east", "far, west", "(south)"]
TYPES = {"grade": f"ordered:{','.join(GRADES)}", "tags": "set", "note": "words"}


def frame(seed, rows=400):
    draw = np.random.default_rng(seed)

    def joined(words, glue):
        return [glue.join(draw.choice(words, draw.integers(1, 4), False)) for _ in range(rows)]

    drawn = pd.DataFrame({
        "grade": draw.choice(GRADES, rows),
        "region": draw.choice(REGIONS, rows),
        "debt": draw.integers(0, 9, rows).astype(float),
        "tags": joined(["red", "dark red", "it's", "blue"], "; "),
        "note": joined(["Late", "lately,", "(late)", "ÉCLAT!", "paid", "un-paid"], " "),
        "day": pd.to_datetime(draw.integers(-10**9, 2 * 10**9, rows), unit="s"),
    })  # fmt: skip
    drawn = drawn.mask(draw.random(drawn.shape) < 0.1)
    return drawn.assign(y=draw.choice(["no", "yes"], rows))


def has(column, pattern):
    return column.map(lambda cell: cell == cell and bool(re.search(pattern, cell))).astype(bool)


MEANINGS = {
    "grade <= A": lambda f: f.grade.isin(["C 3", "A"]),
    "grade >= A": lambda f: f.grade.isin(["A", "B"]),
    "grade = A": lambda f: f.grade == "A",
    "grade <= 'C 3' or missing": lambda f: (f.grade == "C 3") | f.grade.isna(),
    "region in (east, north)": lambda f: f.region.isin(["north", "east"]),
    "region in ('(south)', 'far, west')": lambda f: f.region.isin(REGIONS[2:]),
    "region not in (east, north)": lambda f: f.region.notna() & ~f.region.isin(REGIONS[:2]),
    "region = east or missing": lambda f: (f.region == "east") | f.region.isna(),
    "2 < debt <= 5 or missing": lambda f: f.debt.between(3, 5) | f.debt.isna(),
    "tags has red": lambda f: has(f.tags, "(^|; )red"),
    'tags has "it\'s" or missing': lambda f: has(f.tags, "it's") | f.tags.isna(),
    "tags has 'dark red' AND tags has blue": lambda f: has(f.tags, "dark") & has(f.tags, "blue"),
    "note has late": lambda f: has(f.note, r"(?i)\blate\b"),
    "note has éclat": lambda f: has(f.note, "ÉCLAT"),
    "month(day) in (Feb, Dec)": lambda f: f.day.dt.month.isin([2, 12]),
    "weekday(day) >= Sat": lambda f: f.day.dt.day_of_week >= 5,
    "3 <= hour(day) <= 9": lambda f: f.day.dt.hour.between(3, 9),
}


def written(condition, scheme="cba", **options):
    table = rulelab.load(frame(1), types=TYPES)
    with only_files({"r": f"IF {condition} THEN yes\nELSE no"}):
        return rulelab.fit(f"{scheme}(mine=given('r'))", table, **options)


def new_rows():
    rows = frame(2, 120)
    rows.loc[:5, ["grade", "region", "tags", "note"]] = "unseen"
    return rows


@pytest.mark.parametrize("condition", MEANINGS)
def test_it_prints_counts_matches_and_saves(condition, tmp_path):
    model, rows = written(condition), new_rows()
    [printed] = model.rules.to_pandas()["antecedent"]
    assert sorted(printed.split(" AND ")) == sorted(condition.split(" AND "))
    assert model.level.rules.covered == [MEANINGS[condition](frame(1)).sum()]
    assert model.rules.to_pandas(rows)["covered"][0] == MEANINGS[condition](rows).sum()
    model.save(tmp_path / "m.json")
    rows.to_csv(tmp_path / "rows.csv", index=False)
    loaded = rulelab.load_model(tmp_path / "m.json")
    assert str(loaded) == str(model)
    for source in rows, tmp_path / "rows.csv":
        assert ((loaded.predict(source) == "yes") == MEANINGS[condition](rows)).all()


def test_it_exports_to_sql(in_sql):
    rows = new_rows()
    cells = rows.astype(str).astype(object).where(rows.notna(), None).to_numpy().tolist()
    for condition, meaning in MEANINGS.items():
        predicted = in_sql(written(condition), dict.fromkeys(rows, "TEXT"), cells[:50])
        assert [one == "yes" for one in predicted] == meaning(rows)[:50].tolist(), condition


def test_it_exports_to_python(in_python):
    rows = new_rows()
    for condition, meaning in MEANINGS.items():
        predicted = map(in_python(written(condition)).predict, rows.to_dict("records"))
        assert [one == "yes" for one in predicted] == meaning(rows).tolist(), condition


def test_it_exports_to_pmml(jpmml):
    rows, lists = new_rows(), [*map(written, MEANINGS)]
    card = rulelab.Points(np.array([[0.0, 2.0]]), np.array([0.0, -1.0]))
    cards = [replace(model, level=replace(model.level, decider=card)) for model in lists]
    predicted = jpmml([(model, rows) for model in lists + cards])
    for (condition, meaning), labels in zip([*MEANINGS.items()] * 2, predicted, strict=True):
        assert [one == "yes" for one in labels] == meaning(rows).tolist(), condition


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("grade > B", "No value"),
        ("region <= north", "no order"),
        ("region in (north east)", "A set reads"),
        ("region in (nort)", "Did you mean 'north'"),
        ("debt in (1, 2)", "takes a range"),
        ("region has north", "one value in a cell"),
        ("tags = red", "takes `has`"),
        ("tags has rde", "Did you mean 'red'"),
        ("debt is missing or missing", "already"),
    ],
)
def test_a_mistake_is_named(condition, message):
    with pytest.raises(rulelab.InputError, match=message):
        written(condition)


def learnable():
    rows = frame(1, 900)
    flagged = MEANINGS["grade <= A"](rows) & MEANINGS["tags has red"](rows)
    return rulelab.load(rows.assign(y=flagged | MEANINGS["note has éclat"](rows)), types=TYPES)


@pytest.mark.parametrize("scheme", ["cba", "cmar", "cpar", "fac"])
def test_schemes_learn_from_scales_sets_and_words(scheme):
    model = rulelab.fit(scheme, learnable())
    assert {"grade <= A", "tags has red", "note has éclat"} <= set(
        map(str, model.level.rules.items)
    )
    assert "IF note has éclat THEN True" in str(model)


@pytest.mark.parametrize(
    ("constraint", "pattern", "everywhere"),
    [
        ("forbid=tags", "tags", False),
        ("forbid='tags has red'", "tags has red", False),
        ("forbid='grade <= A'", "grade <=", False),
        ("forbid='region in (north, east)'", "region = (north|east)", False),
        ("require='note has late'", "note has late", True),
        ("require='region in (north, east)'", r"region (in \(east, north\)|= north|= east)", True),
        ("require='debt > 4 or missing'", "debt > 4 or missing", True),
        ("require='weekday(day) >= Sat'", r"weekday\(day\) >= Sat", True),
    ],
)
def test_constraints_hold(constraint, pattern, everywhere):
    rules = rulelab.mine(learnable(), max_length=2, **dict([constraint.split("=", 1)]))
    assert {bool(re.search(pattern, line)) for line in rules.lines()} == {everywhere}


@pytest.mark.parametrize(
    ("condition", "forbidden"),
    [
        ("debt > 5 or missing", "'debt > 4'"),
        ("month(day) <= Mar", "day"),
        ("grade = A", "'grade <= A'"),
    ],
)
def test_a_forbidden_condition_has_no_disguise(condition, forbidden):
    with only_files({"r": f"IF {condition} THEN yes"}):
        scheme = f"cba(mine=given('r'), forbid={forbidden})"
        assert rulelab.fit(scheme, rulelab.load(frame(1), types=TYPES)).n_rules == 0


def test_a_scale_comes_from_a_categorical_from_a_list_or_from_the_labels():
    rows = pd.DataFrame({"x": ["A10", "B1", "A9"], "y": list("aab")})
    ordered = rows.assign(x=pd.Categorical(rows.x, ["A9", "A10", "B1"], ordered=True))
    tables = [rulelab.load(rows, types={"x": kind}) for kind in ("ordered", "ordered:A9, A10, B1")]
    for table in [rulelab.load(ordered), *tables]:
        assert (table.attributes[0].ordered, table.columns[0].tolist()) == (True, [1, 2, 0])
    with pytest.raises(rulelab.InputError, match="position 1: 'B1' is not on the scale"):
        rulelab.load(rows, types={"x": "ordered:A9,A10"})


def test_lists_are_sets():
    rows = frame(1).assign(y=lambda f: MEANINGS["tags has red"](f))
    lists = rows.assign(tags=rows.tags.str.split("; "))
    texts = [str(rulelab.fit("cba", rulelab.load(one, types=TYPES))) for one in (rows, lists)]
    assert texts[0] == texts[1]
    assert "IF tags has red THEN True" in texts[0]


def sparse_problem(rows, columns, density):
    X = sparse.random(rows, columns, density, "csr", rng=1)
    X = sparse.hstack([sparse.random(rows, 2, 0.3, rng=2), X], "csr")
    return X, (X[:, :2].toarray() > 0.5).any(axis=1)


@pytest.mark.parametrize(
    "scheme", ["cba(discretize=equal_width(2), max_length=2)", "cpar", "dliac"]
)
def test_sparse_input_gives_the_dense_model(scheme, monkeypatch):
    X, y = sparse_problem(500, 12, 0.1)
    dense, with_sets = RuleClassifier(scheme).fit(X.toarray(), y), rulelab.fit(scheme, learnable())
    monkeypatch.setattr(items, "DENSE_BINS", 0)
    fitted = RuleClassifier(scheme).fit(X, y)
    assert str(fitted.model_) == str(dense.model_)
    assert (fitted.predict_proba(X) == dense.predict_proba(X.toarray())).all()
    assert str(rulelab.fit(scheme, learnable())) == str(with_sets)


def test_a_sparse_frame_and_file_give_the_dense_figures(tmp_path):
    X, y = sparse_problem(200, 6, 0.1)
    dense = pd.DataFrame(X.toarray()).add_prefix("x").assign(y=np.where(y, "b", "a"))
    header = "".join(f"@attribute {name} numeric\n" for name in dense.columns[:-1])
    rows = (
        ", ".join(f"{at} {cell}" for at, cell in enumerate(row) if cell not in (0, "a"))
        for row in dense.itertuples(index=False)
    )
    text = f"@relation r\n{header}@attribute y {{a,b}}\n@data\n" + "".join(
        f"{{{r}}}\n" for r in rows
    )
    (tmp_path / "t.arff").write_text(text)
    expected = rulelab.evaluate("cba", dense, folds=3, jobs=1)
    thin = dense.astype(dict.fromkeys(dense.columns[:-1], pd.SparseDtype(float, 0)))
    for source in thin, tmp_path / "t.arff":
        table = rulelab.load(source)
        assert isinstance(table[::2].columns[3], rulelab.SparseColumn)
        result = rulelab.evaluate("cba", table, folds=3, jobs=1)
        assert str(result.model) == str(expected.model)
        assert (result.confusion == expected.confusion).all()


def test_sparse_input_stays_sparse():
    X, y = sparse_problem(10_000, 1000, 0.001)
    RuleClassifier("cba").fit(X[:100], y[:100])
    tracemalloc.start()
    try:
        assert (RuleClassifier("cba").fit(X, y).predict(X) == y).mean() > 0.99
        assert tracemalloc.get_traced_memory()[1] < X.shape[0] * X.shape[1]
    finally:
        tracemalloc.stop()
