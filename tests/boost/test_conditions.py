"""Boost finds planted conditions of every kind exactly, and none in noise."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import rulelab

pytestmark = pytest.mark.filterwarnings("ignore::rulelab.FitWarning")


def noise(n, seed=0):
    random = np.random.default_rng(seed)
    columns = {"u": random.normal(size=n), "v": random.integers(100, size=n)}
    return pd.DataFrame(columns | {"w": random.choice(list("abcdefgh"), n)}), random


def found(frame, is_hit, scheme="boost", **options):
    table = rulelab.load(frame.assign(y=np.where(is_hit, "hit", "miss")), target="y", **options)
    return rulelab.fit(scheme, table).level.rules.antecedent_texts()


@pytest.mark.parametrize(("n", "shares"), [(5000, [0.05, 0.95]), (200, [0.2, 0.3, 0.5])])
def test_noise_gets_no_rule(n, shares):
    sizes = []
    for seed in range(20):
        frame, random = noise(n, seed)
        frame["y"] = random.choice(list("pqr")[: len(shares)], n, p=shares)
        sizes.append(rulelab.fit("boost", frame).n_rules)
    assert sizes.count(0) >= 19


@pytest.mark.parametrize("n", [1500, 8000])
def test_a_noisy_class_mostly_gets_its_true_rule_alone(n):
    models = []
    for seed in range(8):
        frame, random = noise(n, seed)
        frame["a"], frame["flag"] = random.integers(50, size=n), random.integers(2, size=n)
        is_hit = random.random(n) < expit(3 * ((frame.a > 30) & (frame.flag == 1)) - 2)
        models.append(found(frame, is_hit))
    assert models.count(["a > 30 AND flag > 0"]) >= 6


@pytest.mark.parametrize(("n", "scale"), [(20_000, 146), (2000, 250), (20_000, 900)])
def test_a_bound_is_exact_and_round_even_in_a_tail(n, scale):
    frame, random = noise(n)
    frame["amount"] = random.exponential(scale, n).round(2)
    assert found(frame, frame.amount > 900) == ["amount > 900"]


def test_few_cuts_or_given_ones_are_the_only_bounds():
    frame = pd.DataFrame({"x": np.arange(400)})
    texts = " ".join(found(frame, frame.x > 290, "boost(discretize=thresholds(cuts=3))"))
    assert {word for word in texts.split() if word.isdigit()} <= {"99", "199", "299"}
    assert "299" in texts


def test_labels_come_as_a_set():
    frame, _ = noise(600)
    assert found(frame, frame.w.isin(["b", "e", "g"])) == ["w in (b, e, g)"]


def test_ordered_labels_come_as_a_range():
    frame, _ = noise(600)
    assert found(frame, frame.w >= "f", types={"w": "ordered:a,b,c,d,e,f,g,h"}) == ["w >= f"]


def test_a_missing_value_joins_a_range():
    frame, random = noise(900)
    frame["v"] = frame.v.mask(random.random(900) < 0.1)
    frame["flag"] = random.integers(2, size=900)
    assert found(frame, ~(frame.v <= 79) & (frame.flag > 0)) == ["v > 79 or missing AND flag > 0"]


def test_a_member_of_a_set_is_found():
    frame, random = noise(600)
    frame["tags"] = [";".join(random.choice(list("klmnopq"), 2, replace=False)) for _ in frame.u]
    assert found(frame, frame.tags.str.contains("m"), types={"tags": "set:;"}) == ["tags has m"]


def test_a_season_is_told_by_its_month_even_from_one_year():
    frame, random = noise(1000)
    frame["day"] = pd.Timestamp("2023-01-01") + pd.to_timedelta(
        random.integers(365, size=1000), "D"
    )
    assert found(frame, frame.day.dt.month >= 11) == ["month(day) >= Nov"]


def test_a_forbidden_condition_is_not_reached_by_moving_a_bound():
    frame, _ = noise(3000)
    frame["v"] = np.arange(3000)
    assert found(frame, frame.v > 2410, 'boost(forbid="v > 2400", classes=hit, max_rules=1)') in (
        [f"v > {bound}"] for bound in range(2370, 2400)
    )


@pytest.mark.parametrize("n", [600, 4000])
def test_weights_decide_between_rows_that_disagree(n):
    frame, random = noise(n)
    heavy = random.random(n) < 0.4
    frame["y"] = np.where((frame.v > 49) == heavy, "hit", "miss")

    def fitted(weights):
        return rulelab.fit("boost", rulelab.load(frame.assign(t=weights), target="y", weight="t"))

    model = fitted(np.where(heavy, 6.0, 1.0))
    chances = model.predict_proba(frame)[:, 0]
    assert chances[frame.v > 49].mean() == pytest.approx(0.8, abs=0.05)
    assert (fitted(np.where(heavy, 6e3, 1e3)).predict_proba(frame)[:, 0] == chances).all()
    assert str(fitted(2.5)) == str(rulelab.fit("boost", frame))


def test_heavy_rows_are_no_evidence():
    sizes = []
    for seed in range(20):
        frame, random = noise(3000, seed)
        frame["t"], frame["y"] = random.lognormal(0, 1.5, 3000), random.choice(["p", "q"], 3000)
        sizes.append(rulelab.fit("boost", rulelab.load(frame, weight="t")).n_rules)
    assert sizes.count(0) >= 19


def test_a_long_table_depends_on_neither_threads_nor_the_order_of_rows():
    frame, random = noise(4000)
    frame["y"] = np.where(random.random(4000) < expit(frame.u + frame.v / 50 - 1), "p", "q")
    assert str(rulelab.fit("boost", frame, jobs=1)) == str(
        rulelab.fit("boost", frame[::-1], jobs=2)
    )
