"""A row gets one answer, by whichever route it comes."""

import csv
import io
import json
import random
import sqlite3
import warnings
from datetime import datetime, timedelta

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pytest

import rulelab
from rulelab import FitWarning, InputError
from rulelab.schemes.files import only_files

pytestmark = pytest.mark.filterwarnings("ignore::rulelab.FitWarning")
START = datetime(1999, 12, 1)
SQL_ERRORS = sqlite3.Error, duckdb.Error, psycopg.Error


def european(text):
    return text.translate(str.maketrans(".,", ",."))


# For each column: its values, its type in a database, and ways to write it. SQL reads the text of
# all but the last few, of which there are as many as the final number says.
COLUMNS = {
    "amount": (
        lambda draw, hint: (hint * 1500 + draw.randrange(-90_000, 150_000) / 100) * 100 // 1 / 100,
        "DOUBLE PRECISION",
        [
            repr,
            "{:,.2f}".format,
            " {:.2f} kg".format,
            lambda x: european(f"{x:,.2f} €"),
            lambda x: f"${x:,.2f}" if x >= 0 else f"(${-x:,.2f})",
        ],
        0,
    ),
    "day": (
        lambda draw, hint: START + timedelta(days=hint * 30, minutes=draw.randrange(65_000)),
        "TIMESTAMP",
        [
            str,
            datetime.isoformat,
            lambda day: f"{day - timedelta(hours=5)}-05:00",
            "{:%d/%m/%Y %H:%M}".format,
            "{:%m/%d/%y %I:%M %p}".format,
            "{:%d-%b-%Y %H:%M}".format,
        ],
        3,
    ),
    "at": (
        lambda draw, hint: (START + timedelta(0, hint * 30_000 + draw.randrange(50_000))).time(),
        "TIME",
        [str, "{:%I:%M:%S %p}".format],
        1,
    ),
    "flag": (
        lambda draw, hint: draw.random() < 0.2 + 0.6 * hint,
        "BOOLEAN",
        [str, lambda flag: str(flag).upper(), lambda flag: f"{flag} ".lower()],
        0,
    ),
    "town": (
        lambda draw, hint: draw.choice(["Köln", "New York", "Paris", "+other"][hint : hint + 3]),
        "TEXT",
        [str, "  {} ".format],
        0,
    ),
}  # fmt: skip


def drawn(seed):
    """A table's values, its cells in some spellings, and the columns whose text SQL cannot read."""
    draw = random.Random(seed)
    hints = [draw.randrange(2) for _ in range(160)]
    values, cells, foreign = {}, {}, set()
    for name, (value, _, ways, unread) in COLUMNS.items():
        way, gap = draw.randrange(len(ways)), draw.choice(["", "?", "NA"][: 3 - (name == "town")])
        values[name] = [None if draw.random() < 0.1 else value(draw, hint) for hint in hints]
        cells[name] = [gap if one is None else ways[way](one) for one in values[name]]
        foreign |= {name} if way >= len(ways) - unread else set()
    for at in range(0, 160, 7) if seed % 2 else ():
        cells["town"][at] = draw.choice([str.lower, str.upper])(cells["town"][at])
    values["y"] = cells["y"] = [["-ve", "+ve"][hint] for hint in hints]
    return values, cells, foreign


def trained(seed, folder):
    values, cells, foreign = drawn(seed)
    separator = ";" if "€" in "".join(cells["amount"]) else random.Random(seed).choice(",\t|")
    encoding = ["utf-8", "utf-16", "cp1252", "utf-8-sig"][seed % 4]
    pd.DataFrame(cells).to_csv(folder / "t.csv", sep=separator, index=False, encoding=encoding)
    model = rulelab.fit(["cba", "cmar", "icar(missing=true)"][seed % 3], folder / "t.csv")
    model.save(folder / "m.json")
    return model, values, cells, foreign


@pytest.mark.parametrize("seed", range(12))
def test_every_format_gives_the_same_predictions(seed, tmp_path, cli):
    model, values, cells, _ = trained(seed, tmp_path)
    typed, texts = pd.DataFrame(values), pd.DataFrame(cells)
    expected = model.predict_proba(typed)
    scheme = model.scheme
    assert len(model.attributes) > 3
    assert np.array_equal(rulelab.fit(scheme, typed).predict_proba(typed), expected)

    typed.to_csv(tmp_path / "plain.csv", index=False)
    typed.set_index(pd.Index(range(160), name="id")).to_parquet(tmp_path / "t.parquet")
    texts.to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    texts.to_csv(
        tmp_path / "t.zip", index=False, compression={"method": "zip", "archive_name": "t.csv"}
    )
    for source, name in [
        ("t.parquet", "typed.xlsx"),
        ("t.csv", "text.xlsx"),
        ("t.csv", "again.csv"),
    ]:
        assert (
            cli("predict", tmp_path / "m.json", tmp_path / source, "-o", tmp_path / name).status
            == 0
        )
    loaded = rulelab.load_model(tmp_path / "m.json")
    files = [path for path in tmp_path.iterdir() if path.name != "m.json"]
    for source in [typed, texts, rulelab.load(tmp_path / "t.csv"), *files]:
        assert np.array_equal(loaded.predict_proba(source), expected), source
    for at in range(0, 160, 16):
        for rows in typed, texts:
            assert np.array_equal(loaded.predict_proba(rows[at : at + 1]), expected[at : at + 1])


@pytest.mark.parametrize("seed", range(8))
def test_sql_gives_the_same_on_typed_columns_and_on_text(seed, tmp_path, in_sql, database):
    _, values, cells, foreign = trained(seed, tmp_path)
    model = rulelab.load_model(tmp_path / "m.json")
    expected = model.predict(tmp_path / "t.csv")[:60].tolist()
    types = {name: kind for name, (_, kind, *_) in COLUMNS.items()}
    stored = values | {name: [one and str(one) for one in values[name]] for name in ("day", "at")}
    assert in_sql(model, types, [*zip(*map(stored.get, types), strict=True)][:60]) == expected

    def imported(columns):
        return in_sql(
            model, dict.fromkeys(columns, "TEXT"), [*zip(*columns.values(), strict=True)][:60]
        )

    assert imported(cells | {name: stored[name] for name in foreign}) == expected
    if foreign:
        with pytest.raises(SQL_ERRORS, match=r"overflow|cannot read"):
            imported(cells)


@pytest.mark.parametrize("seed", range(12))
def test_python_gives_the_same_on_typed_cells_and_on_text(seed, tmp_path, in_python):
    model, values, cells, foreign = trained(seed, tmp_path)
    module, expected = in_python(model), model.predict_proba(tmp_path / "t.csv")

    def scored(columns):
        rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
        return np.array([[*module.predict_proba(row).values()] for row in rows])

    for columns in values, cells | {name: values[name] for name in foreign}:
        assert scored(columns) == pytest.approx(expected, abs=1e-9)
    if foreign:
        with pytest.raises(ValueError, match="Cannot read"):
            scored(cells)


@pytest.mark.parametrize(
    ("condition", "example"),
    [
        ("x > 3", [1, 5]),
        ("x > 3", ["1,200.5 kg", "5 kg"]),
        ("x > 3", ["1.200,5 €", "5 €"]),
        ("x = 02", ["01", "02"]),
        ("x != 2", pd.Categorical([1, 2])),
        ("x = True", [False, True]),
        ("x = Köln", ["Paris", "Köln"]),
        ("x > 2024-01-01", pd.to_datetime(["2024-01-01"] * 2)),
    ],
)
def test_python_reads_a_cell_as_the_model_does_or_raises(condition, example, in_python):
    module, read = in_python(model := cut_at(condition, example)), 0
    cells = [None, np.nan, pd.NA, True, 2, 2.0, np.float32(3.1), np.int8(2), 10**400, [2], b"5"]
    cells += [START, START.date(), "", " ?", "NA", "t", "TRUE", "2", "02", "2.00", "2e0", "(5)"]
    cells += ["1,234", "1.234", "4,5", "5 kg", "5 g", "5 €", "--5", "1_0", "inf", "KÖLN"]
    cells += ["Ko\u0308ln ", "2024-01-01T01:00+02:00", "2024-02-30", "02/03/2024", "20240105"]
    for cell in cells:
        try:
            answer = module.predict({"x": cell})
        except ValueError:
            continue
        assert [answer] == model.predict([{"x": cell}]).tolist(), cell
        read += 1
    assert read > 7


def cut_at(condition, example):
    """A model that says yes exactly where a condition on x holds."""
    table = (
        example
        if isinstance(example, rulelab.Table)
        else pd.DataFrame({"x": example, "y": ["no", "yes"]})
    )
    with only_files({"r": f"IF {condition} THEN yes\nELSE no"}):
        return rulelab.fit("cba(mine=given('r'))", table)


def test_sql_is_exact_at_a_cut(in_sql, database):
    cursor, _ = database
    model = cut_at("x <= 0.3", [0.1, 0.5])
    assert in_sql(model, {"x": "REAL"}, [[0.3], [0.31]]) == ["yes", "no"]
    assert in_sql(model, {"x": "DOUBLE PRECISION"}, [[0.3], [0.1 + 0.2]]) == ["yes", "no"]
    model = cut_at("x <= '2024-01-31 12:00:00.5'", pd.to_datetime(["2024-01-01"] * 2))
    moments = [[f"2024-01-31T12:00:{second}+00:00"] for second in ("00", "00.5", "00.500001")]
    if not isinstance(cursor, sqlite3.Cursor):
        cursor.execute("SET TimeZone = 'America/New_York'")
    assert in_sql(model, {"x": "TIMESTAMPTZ"}, moments) == ["yes", "yes", "no"]


def test_sql_tells_a_stored_number_from_its_text(in_sql, tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n4.268,no\n9.100,yes\n")
    model = cut_at("x > 100", rulelab.load(tmp_path / "t.csv", decimal=","))
    assert in_sql(model, {"x": "TEXT"}, [["4.268"], [" 4,268"], ["0.268"]]) == ["yes", "no", "no"]
    assert in_sql(model, {"x": "DOUBLE PRECISION"}, [[4.268], [4268]]) == ["no", "yes"]
    model = cut_at("x = 02", ["01", "02"])
    assert in_sql(model, {"x": "INTEGER"}, [[2], [1]]) == ["yes", "no"]
    assert in_sql(model, {"x": "TEXT"}, [["2"], ["02"]]) == ["no", "yes"]


@pytest.mark.parametrize("cell", ["abc", "-", "1.2.3", "1,5", "5 kg", "2024-01-31", "e5", "--5"])
def test_sql_stops_at_a_cell_that_is_no_number(cell, in_sql):
    with pytest.raises(SQL_ERRORS, match=r"overflow|cannot read this number in x"):
        in_sql(cut_at("x > 3", [1, 5]), {"x": "TEXT"}, [[cell]])


@pytest.mark.parametrize("cell", ["2024-02-30", "2024-01-00", "2024-01-05 25:00", "31/01/2024"])
def test_sql_stops_at_a_cell_that_is_no_iso_date(cell, in_sql):
    model = cut_at("x > 2024-01-01", pd.to_datetime(["2024-01-01"] * 2))
    with pytest.raises(SQL_ERRORS, match=r"overflow|cannot read this date in x"):
        in_sql(model, {"x": "TEXT"}, [[cell]])


def test_sql_finds_a_label_in_padding_and_in_decimals(in_sql):
    model = cut_at(
        "x = 20",
        rulelab.load(
            pd.DataFrame({"x": ["2", "20", "a", "b", "c"], "y": ["no", "yes", "no", "no", "no"]})
        ),
    )
    assert in_sql(model, {"x": "NUMERIC(5, 2)"}, [[20], [2]]) == ["yes", "no"]
    cells = ["20\n", "\u200320.00", "200", "20."]
    assert in_sql(model, {"x": "TEXT"}, [*zip(cells)]) == ["yes", "yes", "no", "no"]
    assert model.predict(pd.DataFrame({"x": cells})).tolist() == ["yes", "yes", "no", "no"]


def test_sql_refuses_names_that_differ_only_in_case():
    table = rulelab.load(pd.DataFrame({"X": [1, 2], "x": [3, 4], "y": ["no", "yes"]}), ignore="X")
    with pytest.raises(InputError, match="cannot tell the columns 'x' and 'X' apart"):
        rulelab.export(cut_at("x > 3", table), "sql")


@pytest.fixture
def file(tmp_path):
    def write(*lines):
        (tmp_path / "t.csv").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return tmp_path / "t.csv"

    return write


def test_a_decimal_mark_is_remembered_and_never_overruled_by_other_rows(file):
    model = cut_at("x > 100", rulelab.load(file("x,y", "4.268,no", "9.100,yes"), decimal=","))
    assert model.predict(file("x,z", "4.268,", "7,")).tolist() == ["yes", "no"]
    assert (
        model.predict([{"x": 4.268}]).tolist() == model.predict(file("x", "4.5")).tolist() == ["no"]
    )
    with pytest.raises(InputError, match=r"line 3: '4\.5'.*--decimal"):
        model.predict(file("x,z", "4.268,", "4.5,"))
    model = cut_at("x > 100", rulelab.load(file("x,y", "4.5,no", "900.1,yes")))
    assert model.predict(file("x;z", "1,234;", "100,5;")).tolist() == ["no", "yes"]
    with pytest.raises(InputError, match="decimals or thousands"):
        model.predict(file("x;z", "1,234;"))


@pytest.mark.parametrize("first", ["31/01/2024", "05.01.2024"])
def test_the_order_of_a_date_is_remembered(first, file):
    model = cut_at("x > 2024-07-01", rulelab.load(file("x,y", f"{first},no", "2024-12-01,yes")))
    assert model.predict(file("x", "03/11/2024", "2024-03-11")).tolist() == ["yes", "no"]
    with pytest.raises(InputError, match=r"line 3: '11/23/2024'.*day first.*x=date:%m/%d/%Y"):
        model.predict(path := file("x", "03/11/2024", "11/23/2024"))
    assert model.predict(model.read(path, types={"x": "date:%m/%d/%Y"})).tolist() == ["no", "yes"]


def test_rules_print_their_unit_and_another_is_an_error(file):
    table = rulelab.load(file("x,y", "5 min,no", "70 min,yes"))
    model = cut_at("10 min < x <= 90 min", table)
    assert "IF 10 min < x <= 90 min THEN" in str(model)
    assert model.predict([{"x": "20min"}, {"x": 20}, {"x": "5"}]).tolist() == ["yes", "yes", "no"]
    for rows in file("x,y", "2 h,no"), rulelab.load(file("x,y", "2 h,no")):
        with pytest.raises(InputError, match="is in h, but the column is in min"):
            model.predict(rows)


def test_a_sheets_shares_are_not_taken_for_per_cents(file, tmp_path, cli):
    model = cut_at("x > 20%", rulelab.load(file("x,y", "5%,no", "70%,yes")))
    cut_at("x > 0", [0, 1]).save(tmp_path / "m.json")
    cli("predict", tmp_path / "m.json", file("x", "0.35", "1.1"), "-o", tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="may be a share"):
        model.predict(tmp_path / "t.xlsx")


def test_a_parquet_file_is_its_frame(tmp_path):
    frame = pd.DataFrame({
        "wait": pd.to_timedelta(np.arange(40), unit="min"),
        "size": pd.Categorical(np.arange(40) % 3, [0, 1, 2], ordered=True),
        "y": ["no"] * 20 + ["yes"] * 20,
    }).set_axis(pd.Index([f"k{at % 4}" for at in range(40)], name="key"))  # fmt: skip
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_csv(tmp_path / "t.csv")
    model = rulelab.fit("cba", frame)
    assert rulelab.load(tmp_path / "t.parquet").attributes == rulelab.load(frame).attributes
    frame.to_json(tmp_path / "t.json", orient="records", date_format="iso")
    for name in "t.parquet", "t.csv", "t.json":
        assert model.predict(tmp_path / name).tolist() == frame["y"].tolist()
    (tmp_path / "t.json").write_text('[{"wait": 60000, "size": 1}]')
    with pytest.raises(InputError, match="days or milliseconds"):
        model.predict(tmp_path / "t.json")


@pytest.mark.parametrize("truths", [["FALSE", "TRUE"], [False, True], [0, 1]])
def test_truths_match_ones_and_zeros(truths, file):
    model = cut_at(f"x = {truths[1]}", truths)
    for cells in [1, 0], [1.0, 0.0], [True, False], ["TRUE", "false"]:
        for rows in pd.DataFrame({"x": cells}), file("x", *cells):
            assert model.predict(rows).tolist() == ["yes", "no"]


def test_a_float32_is_the_decimal_that_it_shows():
    model, rows = cut_at("x <= 0.3", [0.1, 0.5]), pd.DataFrame({"x": [0.3, 0.31]}, dtype="f4")
    for source in rows, rows[:1], rows.astype("Float32"), [{"x": np.float32(0.3)}]:
        assert model.predict(source)[0] == "yes"


def test_every_input_row_gets_an_output_row(file, tmp_path, cli):
    cut_at("x > 1", [1, 2]).save(model := tmp_path / "m.json")
    for lines in (
        ["k,x", "Shell,1", "BP,1", "Total,2"],
        ["k,x", ",", "a b,", ",", "c d,"],
        ["x", "1", "", "2"],
        ["k,x", "1,1", "2,50", "Total,51"],
        ["k,x", "a,1", "Printed circuit board,"],
    ):
        printed = list(csv.reader(io.StringIO(cli("predict", model, file(*lines)).out)))
        assert [",".join(row[:-3]) for row in printed] == lines


def test_predictions_read_back_and_ids_pass_through(file, tmp_path, cli):
    rows = [f"{10**19 + at},{label},it's,{label}" for at, label in enumerate(["+ve", "-ve"] * 9)]
    cli("train", file("id,x,z,y", *rows), "-s", "cba", "-o", model := tmp_path / "m.json")
    source = tmp_path / "t.csv"
    for name in "p.csv", "p.xlsx", "p.jsonl", "p.parquet", "p.tsv.gz":
        status, _, err = cli("predict", model, source, "-o", source := tmp_path / name)
        assert (status, "Accuracy 100.00%" in err, "new to the model" in err) == (0, True, False)
    first = cli("predict", model, source).out.splitlines()[1]
    assert first.startswith(f"{10**19},'+ve,it's,'+ve,'+ve,")
    assert pd.read_parquet(tmp_path / "p.parquet")["prediction"][0] == "+ve"
    assert pd.read_excel(tmp_path / "p.xlsx", engine="calamine", dtype=str)["id"][1] == str(
        10**19 + 1
    )
    assert (
        "cannot be written as .ods" in cli("predict", model, source, "-o", tmp_path / "p.ods").err
    )


def test_a_column_that_is_all_new_or_all_empty_is_warned_of():
    model, rows = rulelab.fit("cba", "ferry"), rulelab.load("ferry").to_pandas()
    for use in model.predict, model.predict_proba, model.explain:
        with pytest.warns(FitWarning, match="Every label of tide is new"):
            use(rows.assign(tide="ebb"))
        with pytest.warns(FitWarning, match="wind_knots is empty in all 24 rows"):
            use(rows.assign(wind_knots=np.nan))
    report = str(rulelab.evaluate("cba", "ferry", test=rows.assign(sails="maybe", tide="ebb")))
    assert "Every label of tide is new" in report
    assert "sails has a class that no training row has" in report


def test_labels_that_no_rule_uses_are_only_hashes(tmp_path):
    people = [f"user{at}@example.org" for at in range(30)]
    table = rulelab.load(pd.DataFrame({"x": people * 3, "y": ["no", "yes"] * 45}))
    model = cut_at(f"x != {people[7]}", table)
    model.save(path := tmp_path / "m.json")
    forms = "csv", "sql", "pmml", "python"
    texts = [path.read_text(), *(rulelab.export(model, form) for form in forms)]
    assert [[one for one in people if one in text] for text in texts] == [[people[7]]] * 5
    assert list(json.loads(texts[0])["label_counts"]["x"]["hashed"].values()) == [3] * 29
    loaded = rulelab.load_model(path)
    assert people[7] not in loaded.without_rules([1]).to_json()
    with warnings.catch_warnings(action="error"):
        assert loaded.predict([{"x": one} for one in people[:2]]).tolist() == ["yes", "yes"]
    with pytest.warns(FitWarning, match="Every label of x is new"):
        loaded.predict([{"x": "a@example.org"}, {"x": "b@example.org"}])


def test_a_hidden_label_is_never_taken_for_one_in_use(tmp_path):
    labels = ["a", " a", "?", "b"]
    rows = pd.DataFrame({"x": pd.Categorical(labels), "y": ["no", "yes"] * 2})
    for condition in "x = a", "x != a":
        (model := cut_at(condition, rulelab.load(rows))).save(tmp_path / "m.json")
        new = pd.DataFrame({"x": labels})
        assert (rulelab.load_model(tmp_path / "m.json").predict(new) == model.predict(new)).all()


def test_a_model_replaces_only_a_model_and_nothing_a_read_only_file(file, tmp_path, cli):
    keep, model = file("a,b", "1,2"), tmp_path / "m.json"
    assert "is not a rulelab model" in cli("train", "ferry", "-s", "cba", "-o", keep).err
    with pytest.raises(InputError, match="is not a rulelab model"):
        rulelab.fit("cba", "ferry").save(keep)
    assert [cli("train", "ferry", "-s", "cba", "-o", model).status for _ in range(2)] == [0, 0]
    keep.chmod(0o444)
    for command in ["predict", model, "ferry"], ["show", model], ["export", model, "--to", "csv"]:
        assert "is read-only" in cli(*command, "-o", keep).err
    assert keep.read_text() == "a,b\n1,2\n"
