"""A search that passes its budget keeps whole lengths, and says so."""

import gc
import re

import pytest

import rulelab
from samples import lettered, plain_rules


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(
    "limit", [{"max_candidates": 3000}, {"max_candidates": 40_000}, {"max_megabytes": 1}]
)
def test_a_cut_search_equals_a_shorter_one(limit, jobs):
    [(option, value)] = limit.items()
    with pytest.warns(rulelab.FitWarning, match=f"{option}={value}") as caught:
        cut = rulelab.mine("lymph", max_length=None, jobs=jobs, **limit)
    reached = int(re.search(r"rules of (\d+) item", str(caught[0].message))[1])
    assert 1 < reached < 5
    assert plain_rules(cut) == plain_rules(rulelab.mine("lymph", max_length=reached))


def test_a_search_within_its_budget_says_nothing():
    assert rulelab.mine("iris", max_length=None).notes == ()


def test_no_rule_is_explained_with_support_as_rows():
    table = lettered("ay an by bn " * 5).table
    with pytest.warns(rulelab.FitWarning, match="no rule and always predicts y"):
        model = rulelab.fit("cba(support=0.9)", table)
    assert any("(18 rows of 20)" in note.text for note in model.notes)
    assert model.n_rules == 0
    assert set(model.predict(table)) == {"y"}


@pytest.mark.filterwarnings("ignore::rulelab.FitWarning")
def test_the_budget_is_spent_to_the_last_candidate():
    # 6 items, and 12 pairs of them that are not on one attribute.
    table = lettered("acey adfn bcfy bden").table
    lengths = [rulelab.mine(table, max_length=2, max_candidates=n).length.max() for n in (17, 18)]
    assert lengths == [1, 2]


@pytest.mark.parametrize("scheme", ["cba", "dliac"])
def test_a_fit_frees_its_memory_without_the_garbage_collector(scheme):
    table = rulelab.load("credit-g")
    rulelab.fit(scheme, table, jobs=1)
    gc.collect()
    gc.disable()
    try:
        rulelab.fit(scheme, table, jobs=1)
        assert gc.collect() == 0
    finally:
        gc.enable()
