"""Predictions and explanations, checked against the printed rules."""

import re

import numpy as np
import pandas as pd
import pytest

import rulelab
from samples import mixed_frame

pytestmark = pytest.mark.filterwarnings("ignore::rulelab.FitWarning")
FOGGY = {"visibility": "fog", "tide": "low", "wind_knots": 12}


def test_columns_and_labels_match_by_name_and_the_input_is_untouched():
    train, test = mixed_frame(1), mixed_frame(2)
    model = rulelab.fit("cmar", train)
    shuffled = test[test.columns[::-1]].drop(columns="outcome").assign(extra=[[1]] * len(test))
    shuffled["level"] = shuffled["level"].cat.reorder_categories([20, 0, 10])
    before = shuffled.copy()
    assert (model.predict_proba(shuffled) == model.predict_proba(test)).all()
    assert shuffled.equals(before)
    assert model.predict_proba(test).sum(axis=1) == pytest.approx(1)
    with pytest.raises(rulelab.InputError, match="no column 'size'"):
        model.predict(test.drop(columns="size"))


def test_an_unseen_label_matches_nothing():
    [one] = rulelab.fit("cba", "ferry").explain(FOGGY | {"visibility": "sandstorm"})
    assert (one.prediction, one.by_default, one.matched) == ("yes", True, [])
    assert one.reason == "ELSE yes  (11/1)"


def test_a_vote_is_explained_by_its_weights():
    [one] = rulelab.fit("cmar(resolve=vote(confidence))", "ferry").explain(FOGGY)
    assert [rule.text for rule in one.decided] == [
        "IF visibility = fog AND tide = low THEN no  (3/0)"
    ]
    assert [rule.number for rule in one.matched] == [2, 5]
    assert one.scores == pytest.approx({"yes": 13 / 17, "no": 1})


@pytest.mark.parametrize("vote", ["laplace, k=2", "confidence, gap=0.1", "lift, combine=max"])
def test_the_deciding_weights_add_up_to_the_winning_score(vote):
    model = rulelab.fit(f"cmar(resolve=vote({vote}))", mixed_frame(1))
    for one in model.explain(mixed_frame(2)):
        assert sum(rule.weight for rule in one.decided) == pytest.approx(one.scores[one.prediction])


def test_the_printed_points_add_up_to_the_prediction():
    for one in rulelab.fit("boost", mixed_frame(1)).explain(mixed_frame(2)):
        totals = dict.fromkeys("pqr", 0.0)
        for line in [one.base, *(rule.text.split("THEN")[1] for rule in one.decided)]:
            for label, points in re.findall(r" (\w) ([-+][\d.]+)", line):
                totals[label] += float(points)
        assert totals == pytest.approx(one.scores)
        assert totals[one.prediction] == pytest.approx(max(totals.values()))


def test_the_second_level_is_named_where_it_decides():
    model, test = rulelab.fit("fac(resolve=double_learning)", mixed_frame(1)), mixed_frame(2)
    explained = model.explain(test)
    assert {one.level for one in explained} == {1, 2}
    texts = model.rules.to_pandas().set_index("rule")["antecedent"]
    for one in (one for one in explained if not one.by_default):
        [rule] = one.decided
        assert (rule.level, rule.label) == (one.level, one.prediction)
        assert rule.text.startswith(f"IF {texts[rule.number]} THEN")
        assert one.level == 1 or one.matched[0].label != one.matched[1].label


def test_a_cut_prints_without_noise_and_is_the_one_applied():
    frame = pd.DataFrame({"x": [0.47] * 9 + [0.481] * 9, "y": ["a"] * 9 + ["b"] * 9})
    model = rulelab.fit("cba", frame)
    assert "IF x <= 0.4755 THEN a" in str(model)
    edge = pd.DataFrame({"x": [0.4755, np.nextafter(0.4755, 1)]})
    assert model.predict(edge).tolist() == ["a", "b"]


def test_rules_are_recounted_on_other_rows():
    model = rulelab.fit("cba", "ferry")
    rows = pd.DataFrame([FOGGY | {"sails": label} for label in ("yes", "no", "sunk", None)])
    counted = model.rules.to_pandas(data=rows)
    assert counted[["covered", "wrong"]].to_numpy().tolist() == [[0, 0], [0, 0], [3, 2]]
    assert model.rules.to_pandas(data="ferry").equals(model.rules.to_pandas())
    mined = rulelab.mine("ferry")
    assert mined.to_pandas(data="ferry").equals(mined.to_pandas())


def test_three_hundred_classes():
    frame = pd.DataFrame({"x": [f"v{at}" for at in range(300)] * 4})
    frame["y"] = frame["x"].str.upper()
    assert (rulelab.fit("cba(support=0.001)", frame).predict(frame) == frame["y"]).all()


@pytest.mark.parametrize("scheme", ["cba", "cmar", "boost"])
def test_a_threshold_flags_exactly_the_rows_that_reach_it(scheme):
    model, test = rulelab.fit(scheme, mixed_frame(1)), mixed_frame(2)
    chances = model.predict_proba(test)[:, 1]
    for threshold in 0, np.median(chances), 0.9:
        flagged = model.with_threshold(0.5).with_threshold(threshold, "q").predict(test) == "q"
        assert (flagged == (chances >= threshold)).all()


@pytest.mark.parametrize(
    "name", ["id_customer", "CUSTOMERID", "customer_no", "Fall Nr", "year", "paid"]
)
def test_a_row_number_is_left_out_or_warned_of(name):
    frame = mixed_frame(1).sort_values("outcome")
    frame.insert(0, name, np.arange(len(frame)) * (999 if name == "paid" else 1))
    model = rulelab.fit("cba", frame)
    assert (name in str(model)) == (name in ("year", "paid"))
    told = {note.topic.split()[0] for note in model.notes if name in note.text}
    assert told == {"year": {"serial", "leak"}, "paid": {"leak"}}.get(name, {"identifiers"})


def test_a_model_remembers_what_stood_for_a_missing_value(tmp_path):
    frame = mixed_frame(1)
    coded = frame.fillna({"size": -999, "q": "unknown"})
    rulelab.fit("boost", rulelab.load(coded, missing=[-999, "unknown"])).save(tmp_path / "m.json")
    model = rulelab.load_model(tmp_path / "m.json")
    assert (model.predict_proba(coded) == model.predict_proba(frame)).all()


def test_a_vote_that_only_rounding_would_decide_goes_to_the_first_class():
    rules = rulelab.fit("cba", "ferry").level.rules
    assert rulelab.Decisions.from_scores(rules, np.array([[0.3, 0.1 + 0.2]])).label == [0]
