import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.estimator_checks import parametrize_with_checks

import rulelab
from rulelab.sklearn import RuleClassifier
from samples import mixed_frame

pytestmark = pytest.mark.filterwarnings("ignore::rulelab.FitWarning")


@parametrize_with_checks([RuleClassifier(), RuleClassifier("cba")])
def test_it_keeps_the_contract(estimator, check):
    check(estimator)


def test_a_frame_gives_the_same_model_as_the_api():
    X = mixed_frame(1)
    model, y = rulelab.fit("cmar", X, costs={"q": 2}), X.pop("outcome")
    fitted = RuleClassifier("cmar", costs={"q": 2}).fit(X, y)
    assert str(fitted.model_) == str(model)
    assert (fitted.predict_proba(X) == model.predict_proba(X)).all()


def test_single_options_can_be_searched_within_a_pipeline():
    X = mixed_frame(1)
    y = X.pop("outcome")
    pick = make_column_transformer(("passthrough", ["size", "q"])).set_output(transform="pandas")
    grid = {
        "ruleclassifier__support": [0.02, 0.9],
        "ruleclassifier__scheme__resolve": ["first", "vote(laplace)"],
    }
    search = GridSearchCV(make_pipeline(pick, RuleClassifier("cba")), grid, cv=3).fit(X, y)
    assert search.best_params_["ruleclassifier__support"] == 0.02
    assert "support=0.02" in search.best_estimator_[-1].model_.full_scheme


def test_a_weight_is_a_number_of_rows():
    X = mixed_frame(1)
    y, weights = X.pop("outcome"), np.arange(len(X)) % 3
    rows = X.index.repeat(weights)
    weighted = RuleClassifier("cba").fit(X, y, sample_weight=weights)
    assert str(weighted.model_) == str(RuleClassifier("cba").fit(X.loc[rows], y[rows]).model_)


def weighted_text(X, y, weights):
    table = rulelab.load(X.assign(outcome=y, w=weights), target="outcome", weight="w")
    return str(rulelab.fit("cba", table))


def test_fractional_weights_are_ratios():
    X = mixed_frame(1)
    y, weights = X.pop("outcome"), np.arange(len(X)) % 3
    fitted = RuleClassifier("cba").fit(X, y, sample_weight=weights / 2)
    assert str(fitted.model_) == weighted_text(X, y, weights)


@pytest.mark.parametrize("class_weight", [{"p": 1, "q": 3, "r": 2}, "balanced"])
def test_class_weights_are_ratios_even_if_whole(class_weight):
    X = mixed_frame(1)
    y = X.pop("outcome")
    fitted = RuleClassifier("cba", class_weight=class_weight).fit(X, y)
    expected = weighted_text(X, y, compute_sample_weight(class_weight, y))
    assert fitted.model_.level.rules.class_sizes.sum() == len(X)
    assert str(fitted.model_) == expected


def test_adaboost_improves_on_a_weak_scheme():
    X = np.random.default_rng(0).normal(size=(900, 4))
    y = X.sum(axis=1) > 0
    weak = RuleClassifier("cba(max_length=1, discretize=equal_frequency(4), prune=[top(2)])")
    alone, boosted = (
        one.fit(X[:600], y[:600]).score(X[600:], y[600:])
        for one in (weak, AdaBoostClassifier(weak, n_estimators=30))
    )
    assert boosted > alone + 0.1
