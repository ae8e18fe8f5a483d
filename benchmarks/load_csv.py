"""Time loading CSV files of 1,000,000 x 17 mixed cells, against Arrow's own reading of them.

python benchmarks/load_csv.py
"""

import csv
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from pyarrow.csv import ParseOptions, read_csv

import rulelab

ROWS, TURNS = 1_000_000, 7


def mixed() -> pd.DataFrame:
    """Fractions, whole numbers, labels and dates, some with gaps."""
    draw = np.random.default_rng(0)
    towns = ["Lyon", "Köln", "New York", "Oslo", "Porto"]
    frame = pd.DataFrame(
        {f"amount_{at}": (100 * draw.normal(size=ROWS)).round(2) for at in range(4)}
        | {f"count_{at}": draw.integers(0, 10 ** (at + 1), ROWS) for at in range(4)}
        | {f"town_{at}": draw.choice(towns, ROWS) for at in range(7)}
        | {"day": pd.to_datetime(draw.integers(0, 2000, ROWS), unit="D", origin="2020")}
        | {"class": draw.choice(["no", "yes"], ROWS)}
    )
    for name in "amount_0", "amount_1", "town_0":
        frame[name] = frame[name].mask(draw.random(ROWS) < 0.05)
    return frame


FORMS: dict[str, dict] = {
    "as pandas writes it": {},
    "with NA for a gap": {"na_rep": "NA"},
    "with quoted labels": {"quoting": csv.QUOTE_NONNUMERIC},
    "with decimal commas": {"sep": ";", "decimal": ","},
}


def main() -> None:
    frame = mixed()
    with tempfile.TemporaryDirectory() as folder:
        for name, form in FORMS.items():
            frame.to_csv(path := Path(folder, "rows.csv"), index=False, **form)
            times = np.empty((TURNS, 2))
            for turn in times:
                start = perf_counter()
                read_csv(path, parse_options=ParseOptions(delimiter=form.get("sep", ",")))
                middle = perf_counter()
                rulelab.load(path)
                turn[:] = middle - start, perf_counter() - middle
            arrow, ours = np.median(times, axis=0)
            print(f"{name:22} Arrow {arrow:.3f} s  rulelab {ours:.3f} s  {ours / arrow:.2f}x")


if __name__ == "__main__":
    main()
