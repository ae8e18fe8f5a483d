"""Boost with costs, and on a held-out third of a long table, on one core.

python benchmarks/boost_hard_cases.py DATA_FOLDER

The folder holds uci/NAME.arff, folds/NAME.txt and large/census-income.arff.gz.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import balanced_accuracy_score

import rulelab
from boost_trials import trial


def held_out(folder, name, costs):
    """Each row's label, and its prediction from the other folds."""
    table = rulelab.load(folder / "uci" / f"{name}.arff")
    folds, predicted = np.loadtxt(folder / "folds" / f"{name}.txt"), table.labels.copy()
    for fold in np.unique(folds):
        model = rulelab.fit("boost", table[folds != fold], costs=costs, jobs=1)
        predicted[folds == fold] = model.predict(table[folds == fold])
    return table.labels, predicted


def main(folder):
    balanced = balanced_accuracy_score(*held_out(folder, "sick", "balanced"))
    print(f"sick, balanced costs: balanced accuracy {balanced:.1%}")
    labels, predicted = held_out(folder, "credit-g", {"bad": 5})
    costs = np.where(labels == "bad", 5, 1) * (labels != predicted)
    print(f"credit-g, bad=5: mean cost {costs.mean():.3f}")
    table = rulelab.load(folder / "large" / "census-income.arff.gz")
    test = np.random.default_rng(0).permutation(len(table)) % 3 == 0
    for method in "boost", "lightgbm":
        text = "AUC {auc:.2f}%, {conditions} conditions, {seconds:.1f} s"
        print(f"census-income, {method}:", text.format(**trial(method, table, test)), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
