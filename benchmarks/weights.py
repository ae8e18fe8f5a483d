"""The processor time of mining on one thread, without and with row weights.

python benchmarks/weights.py DATA_FOLDER [NAME...]
"""

import sys
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from time import process_time

import numpy as np

import rulelab
from mining_cases import CASES, quartile_table
from timing import best_time


def measure(folder, case):
    """The times with no weights, with whole weights from 1 to 5, and with log-normal ones."""
    table, draw = quartile_table(folder, case.name), np.random.default_rng(1)
    weightings = table.weights, draw.integers(1, 6, len(table)), draw.lognormal(0, 1, len(table))
    tables = (replace(table, weights=1.0 * weights, weight_column="w") for weights in weightings)
    mine = partial(rulelab.mine, max_length=case.max_length, max_megabytes=1024, jobs=1)
    runs = [partial(mine, one) for one in tables]
    # The runs take turns, so that a busy spell of the machine falls on all alike.
    rounds = [[best_time(run, 0.1, 2, process_time) for run in runs] for _ in range(4)]
    return np.min(rounds, axis=0)


def main(folder, *names):
    warnings.simplefilter("ignore", rulelab.FitWarning)
    print(f"{'set, most items':18} {'plain ms':>12} {'x 1 to 5':>12} {'x log-normal':>12}")
    all_ratios = []
    for case in (case for case in CASES if case.name in names or not names):
        plain, *weighted = measure(Path(folder), case)
        all_ratios.append(ratios := [seconds / plain for seconds in weighted])
        cells = (f"{one:12.2f}" for one in (1000 * plain, *ratios))
        print(f"{f'{case.name}, {case.max_length}':18}", *cells, flush=True)
    means = map(geometric_mean, zip(*all_ratios, strict=True))
    print(f"{'geometric mean':31}", *(f"{mean:12.2f}" for mean in means))


if __name__ == "__main__":
    main(*sys.argv[1:])
