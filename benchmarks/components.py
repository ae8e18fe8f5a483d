"""The time of every component on one large table, on one core, slowest first within each kind.

python benchmarks/components.py FILE [KIND...]

Measures, orderings and pruners get every rule that `frequent` mines by default. Resolvers get
ICAR's rules, and predict a tenth of the rows that was held out.
"""

import sys
import warnings
from functools import partial

import numpy as np

import rulelab
from rulelab import Context, Counts, Discretizer, Measure, Ordering, Pruner, Resolver, lookup
from rulelab.schemes.components import KINDS
from rulelab.schemes.registry import registry
from timing import best_time

SEVERAL = ["confidence, support", "confidence, support, lift, length"]
WITH_OPTIONS = {
    "mdl": ["mdl", "mdl(kononenko)"],
    "cuts": ['cuts("age = 30, 50")'],
    "keep": ["keep(lift > 1)"],
    "two_stage": ["two_stage", "two_stage(classes)"],
    **{name: [f"{name}({m})" for m in SEVERAL] for name in ("by", "pareto", "mean_rank")},
}


def runs(table):
    """For each kind, a function that runs the component with a given text."""
    held_out = np.arange(len(table)) % 10 == 0
    train, test, icar = table[~held_out], table[held_out], rulelab.parse("icar")
    costs = np.ones(len(table.class_attribute.labels))
    training = rulelab.Training.of(train, icar.discretize(train), costs, 1)
    mined = lookup(rulelab.Miner, "frequent")(training)
    mined = mined.sorted_by(lookup(Ordering, "csa")(mined))
    kept = rulelab.fit(icar, train, jobs=1).level.rules
    print(f"{len(train):,} rows, {len(mined):,} mined rules, {len(kept):,} of ICAR's")

    def resolve(text):
        decider = lookup(Resolver, text)(kept, Context(icar, training, items=kept.items))
        decider.decide(rulelab.Matches(kept, test, np.arange(len(test))))

    return {
        "discretizers": lambda text: lookup(Discretizer, text)(train),
        "measures": lambda text: lookup(Measure, text)(Counts(mined[:])),
        "orderings": lambda text: mined.sorted_by(lookup(Ordering, text)(mined[:])),
        "pruners": lambda text: lookup(Pruner, text)(mined[:], training),
        "resolvers": resolve,
        "schemes": lambda text: rulelab.fit(text, train, jobs=1).predict(test),
    }


def seconds(run):
    """The first run may compile, so a slow one is repeated only once."""
    first = best_time(run, 0, 1)
    return min(first, best_time(run, 0.1, 3 if first < 0.5 else 1))


def main(file, *kinds):
    warnings.simplefilter("ignore", rulelab.FitWarning)
    for kind, run in runs(rulelab.load(file)).items():
        if kinds and kind not in kinds:
            continue
        names = [component.name for component in registry().all(KINDS[kind])]
        texts = [text for name in names for text in WITH_OPTIONS.get(name, [name])]
        print(f"\n{kind}")
        for time, text in sorted(((seconds(partial(run, t)), t) for t in texts), reverse=True):
            print(f"  {1000 * time:10,.1f} ms  {text}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
