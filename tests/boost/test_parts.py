"""Each part of boost, against an answer worked out another way."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

import rulelab
from rulelab_plugins.boost import forest, smoothing
from rulelab_plugins.boost.beam import Beam
from rulelab_plugins.boost.distillation import TransferSet, distill
from rulelab_plugins.boost.sampling import sample_of
from rulelab_plugins.boost.scorecard import INTERCEPT_RIDGE, RIDGE, Scorecard


def training_of(data, discretizer="thresholds"):
    table = rulelab.load(data)
    items = rulelab.lookup(rulelab.Discretizer, discretizer)(table)
    return rulelab.Training.of(table, items, np.ones(len(table.class_attribute.labels)), 1)


def conditions(frame, discretizer="thresholds"):
    return [str(condition) for condition in training_of(frame, discretizer).items.conditions]


def mixed(seed, n=120):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": random.integers(8, size=n) / 2, "z": random.normal(size=n)})
    frame["colour"] = random.choice(list("rgb"), n)
    return frame.mask(random.random(frame.shape) < 0.1).assign(y=random.choice(list("abc"), n))


def test_thresholds_gives_every_kind_of_condition():
    columns = {"x": [1, 2, 2, None], "c": list("rgbr"), "t": list("uvuv"), "same": [5] * 4}
    assert sorted(conditions(pd.DataFrame({**columns, "y": list("aabb")}))) == [
        *("c != b", "c != g", "c != r", "c = b", "c = g", "c = r", "t = u", "t = v"),
        *("x <= 1.5", "x > 1.5", "x is missing"),
    ]


def test_thresholds_cuts_at_quantiles():
    frame = pd.DataFrame({"x": np.arange(100) / 2, "y": list("ab") * 50})
    assert conditions(frame, "thresholds(cuts=3)")[::2] == [
        f"x <= {cut}" for cut in (12.25, 24.75, 37.25)
    ]


def test_a_common_value_leaves_the_cuts_to_the_others():
    frame = pd.DataFrame({"x": np.append(np.zeros(950), np.arange(1, 51)), "y": list("ab") * 500})
    assert len(conditions(frame, "thresholds(cuts=20)")) >= 2 * 10


@pytest.mark.parametrize("seed", range(5))
def test_a_step_of_the_beam_finds_the_best_item(seed):
    training, random = training_of(mixed(seed)), np.random.default_rng(seed)
    n, numbers = len(training), np.arange(len(training.items))
    beam = Beam(
        training.bins, training.items, np.ones((1, len(numbers)), bool), numbers[:0, None] > numbers
    )
    # Every row is of one size, so that none is sampled away.
    hessians = random.choice([0.25, 0.5], n).astype(np.float32)
    gradients = (1 - hessians) * random.choice([-1, 1], n).astype(np.float32)
    start = np.array([[random.choice(numbers), -1]], np.int32)
    found = beam.search(start, 1, 0, gradients, hessians, 1.0)

    def worths(antecedents):
        covers = training.matches(training.rules(antecedents, [0] * len(antecedents))).matrix()
        g, h = gradients @ covers, hessians @ covers
        return g * abs(g) / (h * (1 - h / hessians.sum()) + abs(g) / 3 + 1), covers.T

    every, covers = worths([[start[0, 0], item] for item in numbers])
    narrower = covers.any(axis=1) & (covers.sum(axis=1) < worths(start)[1].sum())
    assert worths(found)[0][0] == pytest.approx(every[narrower].max(), rel=1e-5)
    assert (beam.covers(found) == worths(found)[1]).all()


@pytest.fixture
def card():
    """Six rules on three classes, whose best points are all positive."""
    random = np.random.default_rng(0)
    covers, labels = random.random((6, 300)) < 0.3, np.arange(6) % 3
    chances = softmax(np.eye(3)[labels].T @ (covers * random.uniform(1, 2, (6, 1))), axis=0)
    targets = (chances * random.uniform(0.5, 2, 300)).astype(np.float32)
    card = Scorecard.blank(TransferSet(np.zeros((1, 300), np.uint8), targets), 1)
    for rule, label in enumerate(labels):
        card = card.plus(np.array([[rule]], np.int32), label, covers[[rule]])
    return settled(replace(card, points=card.points + card.is_rule))


def settled(card):
    for _ in range(10):
        card = card.refitted()
    return card


def best_fit(card):
    def loss(points):
        scores = np.eye(3)[card.labels].T @ (card.covers * points[:, None])
        penalty = np.where(card.is_rule, RIDGE, INTERCEPT_RIDGE) @ points**2 / 2
        return penalty - (card.transfer_set.targets * log_softmax(scores, axis=0)).sum()

    return minimize(loss, np.zeros(len(card.labels)))


def test_newtons_method_reaches_scipys_optimum(card):
    best = best_fit(card)
    assert card.loss == pytest.approx(best.fun, rel=1e-5)
    assert card.points[3:] == pytest.approx(best.x[3:], abs=0.01)


def test_dropping_and_adding_a_rule_are_valued_near_their_true_worth(card):
    smaller = card.without(8)
    assert smaller.loss == pytest.approx(best_fit(smaller).fun, rel=1e-4)
    gains, _ = smaller.candidate_gains(card.labels[8], card.covers[[8, 5]])
    assert gains[0] == pytest.approx(smaller.loss - card.loss, rel=0.3)
    assert gains[1] < 0.01 * gains[0], "the card has that rule already"


def test_no_teacher_sees_the_class_of_a_row_that_it_scores():
    random = np.random.default_rng(0)
    bins, labels = random.integers(1, 30, (5, 400), np.uint8), random.integers(2, size=400)
    truth, nominal = (labels == np.arange(2)[:, None]).astype(np.float32), np.zeros(5, bool)
    votes = forest.shares(bins, nominal, labels.astype(np.int32), 2, random, 1)
    for scores in (votes, smoothing.estimates(bins, nominal, truth, random)):
        assert 0.4 < (scores.argmax(axis=0) == labels).mean() < 0.6


def test_both_teachers_learn_an_interaction():
    random = np.random.default_rng(0)
    bins, nominal = random.integers(1, 3, (3, 300), np.uint8), np.ones(3, bool)
    labels = (bins[0] == bins[1]).astype(np.int32)
    truth = (labels[:200] == np.arange(2)[:, None]).astype(np.float32)
    votes = forest.shares(bins, nominal, labels[:200], 2, random, 1)
    for scores in (votes, smoothing.estimates(bins, nominal, truth, random)):
        assert (scores.argmax(axis=0) == labels).all()


def test_a_transfer_set_weighs_classes_by_their_costs():
    training = training_of("iris")
    for costs, expected in (([1, 1, 1], [50, 50, 50]), ([4, 1, 1], [100, 25, 25])):
        transfer_set = distill(
            sample_of(replace(training, costs=np.array(costs, float)), np.arange(3), None), 0, 1
        )
        assert transfer_set.targets.sum(axis=1) == pytest.approx(expected, rel=0.15)


def test_the_resolver_fits_rules_without_points_as_scipy_does():
    table = rulelab.load("iris")
    model = rulelab.fit("cba(resolve=points)", table)
    rules, truth = model.level.rules, table.class_codes[:, None] == np.arange(3)
    covers, favours = model.matches(table).matrix(), np.eye(3)[rules.label]

    def logs(values):
        return log_softmax(values[:3] + covers @ (favours * values[3:, None]), axis=1)

    def loss(values):
        return (
            (values[3:] ** 2).sum() / 2 + (values[:3] ** 2).sum() / 200 - logs(values)[truth].sum()
        )

    bounds = [(None, None)] * 3 + [(0, None)] * len(rules)
    best = minimize(loss, np.zeros(3 + len(rules)), bounds=bounds, method="SLSQP").x
    assert model.predict_proba(table) == pytest.approx(np.exp(logs(best)), abs=0.01)


def test_the_resolver_keeps_given_points_and_fits_the_rest():
    training, scheme = training_of("iris"), rulelab.parse("boost(max_rules=4)")
    rules, context = scheme.mine(training), rulelab.Context(scheme, training)
    rules = replace(rules, points=np.eye(3)[rules.label] * np.c_[[np.nan, 1.234, -0.5, 0]])
    own = scheme.resolve(rules, context).points.sum(axis=1)
    assert own[0] > 1
    assert own[1:].tolist() == [1.234, -0.5, 0]
    refitted = rulelab.lookup(rulelab.Resolver, "points(refit=true)")(rules, context)
    bare = scheme.resolve(replace(rules, points=None), context)
    assert (refitted.points == bare.points).all()


def test_bounds_on_one_attribute_are_merged():
    rules = rulelab.fit("boost", "glass").level.rules
    bounds = [
        [c for c in rules.conditions(rule) if isinstance(c, rulelab.Interval)]
        for rule in range(len(rules))
    ]
    assert any(-np.inf < c.low < c.high < np.inf for own in bounds for c in own)
    assert all(a.attribute != b.attribute for own in bounds for a, b in combinations(own, 2))
