"""Chance, leaks, and advice on costs."""

import numpy as np
import pandas as pd
import pytest

import rulelab

pytestmark = pytest.mark.filterwarnings("ignore::rulelab.FitWarning")
SCHEMES = ["cba(support=0.002)", "cmar", "cpar", "boost"]


def noise(seed, rows=600, share=0.4):
    draw = np.random.default_rng(seed)
    frame = pd.DataFrame({name: draw.choice(list("abc"), rows) for name in "pqrs"})
    return frame.assign(x=draw.random(rows), y=np.where(draw.random(rows) < share, "yes", "no"))


def said(outcome):
    return " ".join(note.text for note in outcome.notes)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_noise_is_called_chance_and_gets_no_advice_on_costs(scheme):
    text = said(rulelab.evaluate(scheme, noise(1, share=0.1), folds=3, jobs=1))
    assert text.count("no better than chance") == 1
    assert "--cost" not in text


def test_a_fit_on_noise_says_so_and_one_on_an_interaction_does_not():
    assert "no better than chance" in said(rulelab.fit("cba", noise(2)))
    parity = noise(2).assign(y=lambda f: (f.p == f.q).map({True: "yes", False: "no"}))
    assert "chance" not in said(rulelab.fit("cba", parity))
    assert "chance" not in said(rulelab.evaluate("cba", parity, folds=3, jobs=1))


def test_costs_are_advised_for_a_rare_class_that_can_be_found():
    frame = noise(3, 3000)
    frame["y"] = np.where(
        np.random.default_rng(4).random(3000) < 0.02 + 0.3 * (frame.x > 0.9), "yes", "no"
    )
    assert "--cost balanced" in said(rulelab.evaluate("cba", frame, folds=3, jobs=1))


@pytest.mark.parametrize("scheme", SCHEMES)
def test_an_attribute_that_gives_the_class_away_is_named(scheme):
    frame = noise(5)
    is_yes = frame.y == "yes"
    for leak in np.where(is_yes, frame.p, "none"), frame.x + is_yes, frame.p.where(is_yes):
        model = rulelab.fit(scheme, frame.assign(leak=leak)[["leak", *frame]])
        assert "leak alone gives the class away" in said(model)


@pytest.mark.parametrize("name", ["iris", "breast-w", "tic-tac-toe", "wine"])
def test_a_good_attribute_is_no_leak(name):
    assert not {"leak", "chance"} & {note.topic for note in rulelab.fit("cba", name).notes}
