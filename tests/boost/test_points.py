"""Points for any classes print, read back and show in tables."""

import numpy as np
import pandas as pd
import pytest

import rulelab

pytestmark = pytest.mark.filterwarnings("ignore::rulelab.FitWarning")

TEN_ROWS = pd.DataFrame({"x": range(10), "y": list("nnnnnnpnpp")})


@pytest.fixture
def given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def fit(text, data, options=""):
        (tmp_path / "rules.txt").write_text(text, encoding="utf-8")
        return rulelab.fit(f'boost(mine=given("rules.txt"){options})', data)

    return fit


@pytest.mark.parametrize("name", ["glass", "diabetes"])
@pytest.mark.parametrize("scheme", ["cba(resolve=logistic)", "rcar(penalty=0.01)"])
def test_any_printed_points_read_back(scheme, name, given):
    model = rulelab.fit(scheme, name)
    again = given(str(model), name)
    assert np.array_equal(again.level.decider.points, model.level.decider.points)
    assert np.array_equal(again.level.rules.label, model.level.rules.label)
    assert again.predict_proba(name) == pytest.approx(model.predict_proba(name), abs=0.02)


@pytest.mark.parametrize(
    ("effect", "label", "points"),
    [
        ("p +1.5", "p", [0, 1.5]),
        ("p -1.5", "n", [0, -1.5]),
        ("p -1.5, n +0", "p", [0, -1.5]),
        ("n +0.25, p -1e-05", "n", [0.25, -1e-5]),
    ],
)
def test_signed_points_say_which_class_a_rule_is_for(effect, label, points, given):
    model = given(f"IF x > 5 THEN {effect}", TEN_ROWS)
    assert model.level.decider.points.tolist() == [points]
    assert model.rules.to_pandas()["class"].tolist() == [label]
    assert f"IF x > 5 THEN {effect}  (4/" in str(model)


def test_a_rule_shows_its_rate_beside_the_overall_rate(given):
    model = given("IF x > 5 THEN p +2", TEN_ROWS)
    assert "IF x > 5 THEN p +2  (4/1)  # p 75.0% vs 30.0% overall" in str(model).split("\n")


def test_a_table_of_rules_has_the_points_of_every_class(given):
    text = "IF petal_width > 1 THEN virginica +1, setosa -2\nIF petal_width > 2 THEN virginica +3"
    frame = given(text, "iris").rules.to_pandas().filter(like="points")
    expected = {"points": [1, 3], "points_setosa": [-2, 0], "points_virginica": [1, 3]}
    assert frame.to_dict("list") == expected


def test_a_scorecard_without_rules_reads_back(given):
    model = given("BASE p -5", TEN_ROWS)
    assert model.predict_proba(TEN_ROWS)[0] == pytest.approx([0.7, 0.3], abs=0.005)
    assert str(given(str(model), TEN_ROWS)) == str(model)


@pytest.mark.parametrize(
    ("effect", "message"),
    [
        ("p +1, q -1", "line 1: There is no class 'q'"),
        ("p +1, p -1", "given points twice"),
        ("p +1, n", "classes with their points"),
        ("p +1, n +1.2.3", "not a number"),
    ],
)
def test_bad_points_are_named(effect, message, given):
    with pytest.raises(rulelab.InputError, match=message):
        given(f"IF x > 5 THEN {effect}", TEN_ROWS)
