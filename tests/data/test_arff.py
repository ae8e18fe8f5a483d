"""ARFF files read as Weka reads them."""

import gzip
import json
import random
import struct
from datetime import datetime
from pathlib import Path

import arff
import numpy as np
import pytest

from rulelab import FitWarning
from rulelab.data import options
from rulelab.data.arff import rows
from rulelab.data.attribute import Attribute
from rulelab.data.load import load, read
from rulelab.errors import InputError

CASES = Path(__file__).parent / "arff_cases"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))
CAUSES = {
    "relational": "relational",
    "bad_undeclared_value": "not a declared label",
    "bad_short_row": "too few values",
    "bad_long_row": "too many values",
    "bad_empty_field": "empty field",
    "bad_number": "not a number",
    "bad_unquoted_space": "A space splits",
    "bad_duplicate_attribute": "declared twice",
    "bad_duplicate_label": "more than once",
    "bad_unknown_type": "unknown type",
    "bad_no_data": "a @data line",
    "bad_empty": "empty",
}
HEAD = "@relation r\n@attribute x numeric\n@attribute c {a,b}\n@data\n"


@pytest.mark.parametrize("name", [name for name in EXPECTED if "error" not in EXPECTED[name]])
def test_good_case(name, values):
    case = EXPECTED[name]
    table = read(CASES / name, encoding=case.get("encoding"))
    kinds = [[name, kind.replace("string", "nominal")] for name, kind in case["attributes"]]
    assert [[a.name, a.kind] for a in table.attributes] == kinds
    for attribute, labels in case["labels"].items():
        assert list(table.attributes[table.position(attribute)].labels) == labels
    for at, (attribute, kind) in enumerate(kinds):
        column = [row[at] for row in case["data"]]
        if kind == "date":
            column = [day and datetime.fromisoformat(day).timestamp() for day in column]
        assert values(table)[attribute] == column
    assert table.weights.tolist() == case["weights"]


@pytest.mark.parametrize("name", CAUSES)
def test_bad_case(name):
    line = EXPECTED[f"{name}.arff"]["line"]
    with pytest.raises(InputError, match=f"{name}.arff, line {line}: .*{CAUSES[name]}"):
        read(CASES / f"{name}.arff")


def test_every_case_is_run():
    assert len(EXPECTED) == 44
    assert {name[:-5] for name in EXPECTED if "error" in EXPECTED[name]} == set(CAUSES)


def test_latin_1_labels_are_read_with_a_warning():
    with pytest.warns(FitWarning, match="Windows-1252.*--encoding"):
        table = load(CASES / "non_ascii_latin1.arff")
    assert table.attributes == read(CASES / "non_ascii_latin1.arff", encoding="latin-1").attributes


@pytest.mark.filterwarnings("error")
def test_a_latin_1_byte_in_a_comment_leaves_the_labels_alone(saved):
    text = "@relation r\n@attribute c {'5% K\u00f6ln',\u0141} % by X\n% X\n@data\n\u0141 % X\n"
    table = load(saved(text.encode().replace(b"X", b"Jos\xe9"), "t.arff"))
    assert table.class_attribute.labels == ("5% K\u00f6ln", "\u0141")


def assert_equals_liac(path, values):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        # liac-arff truncates fractions in integer columns.
        theirs = arff.load(line.replace(" integer", " numeric") for line in file)
    ours = values(read(path))
    assert list(ours) == [name for name, _ in theirs["attributes"]]
    assert list(ours.values()) == [list(column) for column in zip(*theirs["data"], strict=True)]


def test_shared_sets(shared_data, values):
    small, large = sorted(shared_data.glob("uci/*.arff")), sorted(shared_data.glob("large/*.gz"))
    assert len(small + large) == 31
    for path in small:
        table = load(path)
        assert len(table) == len((shared_data / "folds" / f"{path.stem}.txt").read_text().split())
        assert table.target == (0 if path.stem == "wine" else len(table.attributes) - 1)
        if path.stem not in ("breast-w", "zoo"):  # liac-arff refuses these
            assert_equals_liac(path, values)
    for path in large:
        with gzip.open(path, "rb") as file:
            lines = sum(line[:1] not in b"@%\r\n" for line in file)
        assert len(load(path)) == lines


def test_weka_examples(weka_examples, values):
    for path in weka_examples.glob("*.arff"):
        if path.name.startswith("cpu"):
            with pytest.raises(InputError, match="is numeric, but a class must be nominal"):
                load(path)
        else:
            assert len(load(path).class_attribute.labels) > 1
        if path.stem != "supermarket":  # liac-arff refuses its header
            assert_equals_liac(path, values)


def random_number(rng):
    digits = "".join(rng.choices("0123456789", k=rng.randint(1, 22)))
    point = rng.randint(0, len(digits))
    return rng.choice(
        [
            repr(rng.gauss(0, 1) * 10 ** rng.randint(-8, 8)),
            repr(struct.unpack("d", struct.pack("Q", rng.getrandbits(62)))[0]),
            f"{rng.choice(['', '-', '+'])}{digits[:point]}.{digits[point:]}",
            f"{digits}e{rng.randint(-30, 30)}",
            f"{2**52 + rng.getrandbits(52)}.5",
            str(2**53 + rng.getrandbits(55)),
        ]
    )


def test_numbers_equal_pythons(saved):
    rng = random.Random(0)
    numbers = [random_number(rng) for _ in range(60_000)]
    table = read(saved(HEAD + "".join(f"{number},a\n" for number in numbers), "t.arff"))
    assert table.columns[0].tolist() == list(map(float, numbers))


@pytest.mark.parametrize("seed", range(40))
def test_random_tables_read_back(seed, saved, values, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(rows, "BLOCK_CHARACTERS", rng.choice([1, 50, 10_000]))

    def quoted(label):
        mark = rng.choice("'\"")
        escaped = label.replace("\\", "\\\\").replace(mark, "\\" + mark).replace("\n", "\\n")
        return label if label.isalnum() and rng.random() < 0.5 else mark + escaped + mark

    def words():
        return sorted({"".join(rng.choices("ab1 ,%'\"\\{}?\n猫", k=k % 4)) for k in range(1, 9)})

    labels = {f"a{at}": words() if rng.random() < 0.5 else None for at in range(rng.randint(1, 6))}
    lines = ["@relation r"]
    for name, own in labels.items():
        kind = "{" + ",".join(map(quoted, own)) + "}" if own else "real"
        lines.append(f"@attribute {name} {kind}")
    lines.append("@data")
    expected, weights = {name: [] for name in labels}, []
    for _ in range(rng.randint(0, 30)):
        sparse, row = rng.random() < 0.5, []
        for at, (name, own) in enumerate(labels.items()):
            value = rng.choice(own) if own else float(random_number(rng))
            value = None if rng.random() < 0.1 else value
            if sparse and rng.random() < 0.5:
                value = own[0] if own else 0.0
            else:
                word = "?" if value is None else quoted(value) if own else repr(value)
                row.append(f"{at} {word}" if sparse else word)
            expected[name].append(value)
        line = rng.choice([",", " , ", "\t"]).join(row)
        weights.append(rng.choice([1, 1, 0.5, 3]))
        weight = "" if weights[-1] == 1 else f", {{{weights[-1]}}}"
        lines.append(
            ("{" + line + "}" if sparse else line) + weight + rng.choice(["", " % x", "\n"])
        )
    content = rng.choice(["\n", "\r\n"]).join(lines).encode()
    path = saved(gzip.compress(content), "t.arff.gz") if seed % 2 else saved(content, "t.arff")
    assert values(read(path)) == expected
    assert read(path).weights.tolist() == weights


def test_damaged_files_raise_only_input_errors(saved):
    rng = random.Random(0)
    originals = [path.read_bytes() for path in sorted(CASES.glob("*.arff"))]
    refused = 0
    for _ in range(600):
        content = bytearray(rng.choice(originals))
        for _ in range(3):
            at = rng.randint(0, len(content))
            content[at : at + rng.randint(0, 3)] = rng.choices(
                b"{}'\"\\%,? \n@0\0", k=rng.randint(0, 2)
            )
        try:
            read(saved(bytes(content), "t.arff"))
        except InputError as error:
            assert ", line " in str(error)
            refused += 1
    assert refused > 300


def test_ignored_and_unwanted_columns_are_not_checked(saved, values):
    path = saved(HEAD + "oops,a\n007,b\n", "t.arff")
    assert values(load(path, ignore="x")) == {"c": ["a", "b"]}
    assert values(read(path, like=[Attribute("c", "nominal", ("b", "a"))])) == {"c": ["a", "b"]}


def test_cells_are_the_files_words(saved, cells):
    path = saved(HEAD + "007,'b'\n?,?\n{}\n", "t.arff")
    assert cells(path) == (["x", "c"], [["007", "?", "0"], ["b", "?", "a"]])


def test_options_apply(saved, values):
    path = saved(HEAD + "1,a,{0.5}\n-9,b\n", "t.arff")
    assert values(load(path, missing=["-9", "a"])) == {"x": [1, None], "c": [None, "b"]}
    assert load(path, nominal="x").attributes[0].labels == (-9, 1)
    assert load(path).weights.tolist() == [0.5, 1]
    assert load(path, ignore_weights=True).weights.tolist() == [1, 1]


def test_a_sparse_file_of_too_many_cells_is_refused(saved):
    header = "".join(f"@attribute a{at} numeric\n" for at in range(1000))
    with pytest.raises(InputError, match="limit of 250,000,000 cells"):
        read(saved(f"@relation r\n{header}@data\n" + "{}\n" * 300_000, "t.arff"))


@pytest.mark.parametrize("name", ["t.arff.gz", "t.csv.gz"])
def test_long_lines_and_large_content_are_refused(name, saved, monkeypatch):
    with pytest.raises(InputError, match="line longer than the limit"):
        read(saved(gzip.compress(b"x" * (options.MAX_LINE_BYTES + 1), 1), name))
    monkeypatch.setattr(options, "MAX_BYTES", 100_000)
    with pytest.raises(InputError, match="limit of 100,000 bytes"):
        read(saved(gzip.compress(b"\n" * 100_001), name))


def test_a_cut_gzip_file_is_refused(saved):
    with pytest.raises(InputError, match="not a whole gzip file"):
        read(saved(gzip.compress(HEAD.encode())[:-9], "t.arff.gz"))


def test_the_class_rule(saved):
    head = "@relation r\n@attribute {} {{a,b}}\n@attribute x numeric\n@data\na,1\nb,2\n"
    assert load(saved(head.format("CLASS"), "t.arff")).target == 0
    path = saved(head.format("kind"), "t.arff")
    with pytest.raises(InputError, match=r"--class.*Nominal: kind"):
        load(path)
    assert np.array_equal(load(path, target="x").labels, [1, 2])
