"""Metrics, reports and saved models on weighted rows."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import rulelab
from samples import mixed_frame

pytestmark = pytest.mark.filterwarnings("ignore::rulelab.FitWarning")


def frame_of(seed, rows=200):
    frame = mixed_frame(seed, rows, classes=2)
    frame.insert(0, "w", np.random.default_rng(seed).lognormal(size=rows).round(3))
    frame.loc[::17, "w"] = 0
    return frame


def loaded(frame):
    return rulelab.load(frame, target="outcome", weight="w")


def test_a_test_set_is_scored_by_its_own_weights_as_in_scikit_learn():
    test = frame_of(2)
    result = rulelab.evaluate("cmar", loaded(frame_of(1)), test=test)
    predicted, chances = result.model.predict(test), result.model.predict_proba(test)[:, 1]
    for name, theirs in {
        "accuracy": metrics.accuracy_score,
        "balanced_accuracy": metrics.balanced_accuracy_score,
        "kappa": metrics.cohen_kappa_score,
    }.items():
        assert result[name] == pytest.approx(theirs(test.outcome, predicted, sample_weight=test.w))
    f1 = metrics.f1_score(test.outcome, predicted, average="macro", sample_weight=test.w)
    auc = metrics.roc_auc_score(test.outcome, chances, sample_weight=test.w)
    assert (result["f1"], result["auc"]) == pytest.approx((f1, auc))
    assert result["cost"] == pytest.approx(1 - result.accuracy)
    assert result.trials[0].real_test_rows == (test.w > 0).sum()
    assert "weighted by w" in str(result)


def test_a_test_set_without_the_weights_gets_a_warning():
    result = rulelab.evaluate("cba", loaded(frame_of(1)), test=frame_of(2).drop(columns="w"))
    assert result.confusion.sum() == 200
    assert "Warning: Test set: There is no column w" in str(result)


def test_leave_one_out_keeps_the_weights():
    frame = frame_of(1, rows=30)
    result = rulelab.evaluate("cba", loaded(frame), folds="loo", jobs=1)
    made = result.predictions
    expected = np.average(made.actual == made.predicted, weights=frame.w[made.rows])
    assert result.accuracy == pytest.approx(expected)


def test_equal_weights_give_the_unweighted_report():
    frame = frame_of(1)
    tables = loaded(frame.assign(w=5)), frame.drop(columns="w")
    one, other = (str(rulelab.evaluate("cba", table, folds=3, jobs=1)) for table in tables)
    assert one == other


@pytest.mark.parametrize(
    "learner", ["majority", "oner", "decision_tree", "logistic_regression", "random_forest(9)"]
)
def test_a_learner_follows_the_weight_and_not_the_rows(learner):
    frame = pd.DataFrame({"x": [0, 1] * 20, "w": [1] * 30 + [9] * 10})
    frame["outcome"] = ["light"] * 30 + ["heavy"] * 10
    assert rulelab.evaluate(learner, loaded(frame), test=frame).accuracy == pytest.approx(0.75)


def test_a_classifier_that_takes_no_weights_is_refused():
    learners = [DecisionTreeClassifier(), KNeighborsClassifier()]
    comparison = rulelab.compare(learners, loaded(frame_of(1)), folds=2, jobs=1)
    [[tree, neighbours]] = comparison.by_data
    assert tree.failure is None
    assert "takes no sample_weight" in neighbours.failure.message


def test_stored_trials_keep_their_weights_and_are_not_taken_for_repeated_rows(tmp_path):
    frame = frame_of(1).assign(w=np.arange(200) % 3 + 1)
    table = loaded(frame)
    repeated = rulelab.Table(
        table.name, table.attributes, table.columns, table.weights, table.target
    )
    first, again, other = (
        rulelab.compare("cba", one, folds=2, jobs=1, out=tmp_path, predictions=True).by_data[0][0]
        for one in (table, table, repeated)
    )
    assert (again.confusion == first.confusion).all()
    assert again.accuracy == first.accuracy
    assert (first.confusion.sum(), other.confusion.sum()) == pytest.approx((200, frame.w.sum()))


def test_a_saved_model_scores_new_rows_by_their_weights(cli, tmp_path):
    train, test, path = tmp_path / "train.csv", tmp_path / "test.csv", tmp_path / "model.json"
    frame_of(1).to_csv(train, index=False)
    (rows := frame_of(2)).to_csv(test, index=False)
    assert cli("train", train, "-s", "cba", "--weight", "w", "-o", path).status == 0
    model = rulelab.load_model(path)
    assert str(model) == str(rulelab.fit("cba", rulelab.load(train, weight="w")))

    right = model.predict(test) == rows.outcome
    accuracy = np.average(right, weights=rows.w)
    assert f"Accuracy {accuracy:.2%} by weight" in cli("predict", path, test).err
    first = model.matches(test).matrix()[:, 0]
    [rule, *_] = json.loads(cli("show", path, "--data", test, "--json").out)["rules"]
    assert rule["covered"] == (first & (rows.w > 0)).sum()
    confidence = np.average(right[first], weights=rows.w[first])
    assert rule["confidence"] == pytest.approx(confidence, abs=1e-5)

    rows.assign(w="heavy").to_csv(test, index=False)
    unweighable = cli("predict", path, test)
    assert unweighable.status == 0
    assert "There is no accuracy" in unweighable.err


def test_a_weighted_model_reads_back_and_exports(tmp_path):
    frame = frame_of(1)[["w", "size", "q", "outcome"]]
    model = rulelab.fit("cba", loaded(frame))
    (listing := tmp_path / "rules.txt").write_text(str(model))
    again = rulelab.fit(f"cba(mine=given({str(listing)!r}))", loaded(frame))
    assert again.level.rules.lines() == model.level.rules.lines()
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("data", database)
        for one in model, rulelab.fit("cmar", loaded(frame)).with_threshold(0.3):
            found = pd.read_sql(rulelab.export(one, "sql"), database)
            assert found.prediction.tolist() == one.predict(frame).tolist()


def test_a_model_file_with_a_negative_weight_is_refused(tmp_path):
    content = json.loads(rulelab.fit("cba", loaded(frame_of(1))).to_json())
    content["level"]["rules"]["weighted"]["class_sizes"][0] = -1
    (path := tmp_path / "model.json").write_text(json.dumps(content))
    with pytest.raises(rulelab.InputError, match="damaged"):
        rulelab.load_model(path)
