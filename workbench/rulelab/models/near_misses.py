"""For each row, the rule that came nearest to deciding it otherwise."""

import numpy as np

from rulelab.arrays import Ints, Mask
from rulelab.data.table import Table
from rulelab.models.deciders import Decider
from rulelab.rules.matches import Matches


def near_misses(decider: Decider, matches: Matches, table: Table) -> tuple[Ints, Mask]:
    """Each row's nearest such rule, or -1; and rows x places, whether it fails that condition.

    The nearest rule fails the fewest conditions, and of those ranks highest.
    """
    rules, rows = matches.rules, np.arange(len(table))
    if not len(rules) or (able := decider.overturning(matches)) is None:
        return np.full(len(table), -1), np.zeros((len(table), 0), bool)
    # The last line is for the padding of antecedents, which never fails.
    fails = np.zeros((len(rules.items) + 1, len(table)), bool)
    for item, condition in enumerate(rules.items.conditions):
        fails[item] = ~condition.holds(table)
    failed = np.zeros((len(rules), len(table)), np.min_scalar_type(rules.antecedents.shape[1] + 1))
    for items in rules.antecedents.T:
        failed += fails[items]
    never = rules.antecedents.shape[1] + 1
    failed[~able.T | (failed == 0)] = never
    nearest = failed.argmin(axis=0)
    found = failed[nearest, rows] < never
    failing = fails[rules.antecedents[nearest], rows[:, None]] & found[:, None]
    return np.where(found, nearest, -1), failing
