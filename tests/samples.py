"""Small tables in the oracle's plain form, and the means to hand them to rulelab."""

import random
from dataclasses import replace
from typing import NamedTuple

import numpy as np

import rulelab


class Sample(NamedTuple):
    attributes: list
    classes: tuple
    rows: list

    @property
    def table(self):
        declared = [*self.attributes, ("class", self.classes)]
        cells = zip(*([*values, label] for values, label in self.rows), strict=True)
        attributes, columns = zip(*map(_column, declared, cells), strict=True)
        return rulelab.Table(
            "sample", attributes, columns, np.ones(len(self.rows)), len(columns) - 1
        )


def _column(declared, cells):
    name, labels = declared
    if labels is None:
        return rulelab.Attribute(name, "numeric"), np.array(cells, float)
    codes = [-1 if cell is None else labels.index(cell) for cell in cells]
    return rulelab.Attribute(name, "nominal", tuple(labels)), np.array(codes, np.int32)


def weighted(table, weights):
    """The table, as if a column had given it these weights."""
    return replace(table, weights=np.array(weights, float), weight_column="w")


def lettered(text):
    """Rows such as "epy eqn": a letter for each attribute, then the class; "?" is missing."""
    rows = [[None if cell == "?" else cell for cell in word] for word in text.split()]
    *columns, classes = (
        tuple(dict.fromkeys(filter(None, cells))) for cells in zip(*rows, strict=True)
    )
    attributes = list(zip("ABC", columns, strict=False))
    return Sample(attributes, classes, [(tuple(row[:-1]), row[-1]) for row in rows])


def drawn(seed, sizes=(6, 15, 40, 90, 150)):
    """Training and test rows with missing values, duplicates, ties, copies and 1 to 6 classes."""
    draw = random.Random(seed)
    classes = tuple("uvwxyz"[: draw.randint(1, 6)])
    kinds = [draw.choice([None, "a", "ab", "ab", "abc", "abcd"]) for _ in range(draw.randint(1, 6))]
    copied = draw.random() < 0.3
    attributes = [
        (f"x{at}", kind and tuple(kind)) for at, kind in enumerate(kinds + kinds[:copied])
    ]
    gaps, noise = draw.choice([0, 0, 0.1, 0.3]), draw.choice([0, 0.2, 0.5])

    def row():
        label = min(draw.randrange(len(classes)), draw.randrange(len(classes) + 2))
        values = []
        for at, kind in enumerate(kinds):
            hint = label + at if draw.random() > noise + 0.1 else draw.randrange(12)
            value = kind[hint % len(kind)] if kind else (3 * hint + draw.randrange(5)) / 10
            values.append(None if draw.random() < gaps else value)
        return tuple(values + values[:copied]), classes[label]

    train = [row() for _ in range(draw.choice(sizes))]
    train += draw.choices(train, k=draw.choice([0, 10])) + [(row()[0], None)] * draw.randrange(2)
    test = [row() for _ in range(40)]
    return Sample(attributes, classes, train), Sample(attributes, classes, test)


def plain_rules(rules):
    """Each of rulelab's rules as (conditions, label, covered, correct), in the oracle's terms."""

    def plain(condition):
        if isinstance(condition, rulelab.Interval):
            return condition.attribute.name, condition.low, condition.high
        return condition.attribute.name, condition.attribute.labels[condition.code]

    return [
        (tuple(map(plain, rules.conditions(at))), rules.classes.labels[label], covered, correct)
        for at, (label, covered, correct) in enumerate(
            zip(rules.label, rules.covered, rules.correct, strict=True)
        )
    ]


AWKWARD = [
    "it's",
    'say "x"',
    "a;--",
    "<b>b</b>",
    "=SUM(A1)",
    "[red]\x1b[31m",
    "two\nlines",
    "中文",
    "AND",
]


def mixed_frame(seed, rows=300, classes=3, labels=("p", "q", "r", "s")):
    """A frame with a column of every kind, each with gaps, and a class that depends on them all."""
    import pandas as pd

    draw = np.random.default_rng(seed)
    y = draw.integers(0, classes, rows)

    def hint(size):
        return np.where(draw.random(rows) < 0.55, y, draw.integers(0, size, rows)) % size

    frame = pd.DataFrame({
        "size": (hint(3) * 0.7 + draw.integers(0, 12, rows) / 10).round(1),
        labels[1]: np.array(labels, object)[hint(len(labels))],
        "level": pd.Categorical(hint(3) * 10),
        "flag": pd.array(hint(2) == 1, "boolean"),
        "day": pd.to_datetime(hint(3) * 9 + draw.integers(0, 9, rows), unit="D", origin="2024"),
    })  # fmt: skip
    frame = frame.mask(draw.random(frame.shape) < 0.08)
    frame["outcome"] = np.array(labels, object)[y % len(labels)]
    return frame
