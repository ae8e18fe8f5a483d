"""Rows read as a model's attributes, for prediction."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from rulelab.data.attribute import Attribute
from rulelab.data.load import read
from rulelab.errors import InputError

SIZE, DAY = Attribute("size", "numeric"), Attribute("day", "date")
CODE = Attribute("code", "nominal", ("2", "01"))


def test_columns_are_read_as_learned(saved, values):
    path = saved("junk,code,day,size\n1,2,,007\nx,1,,NA\n2,01,,1.5\n")
    table = read(path, like=[SIZE, CODE, DAY])
    assert values(table) == {"size": [7, None, 1.5], "code": ["2", "1", "01"], "day": [None] * 3}
    assert table.attributes == (SIZE, Attribute("code", "nominal", ("2", "01", "1")), DAY)


@pytest.mark.parametrize("make", [list, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("times", [1, 3])
@pytest.mark.parametrize(
    ("labels", "value", "code"),
    [
        (("FALSE", "TRUE"), True, 1),
        ((False, True), "true", 1),
        ((1, 2), "2.0", 1),
        ((1, 2), 2.0, 1),
        (("1", "2"), 2, 1),
        (("01", "02"), 2, 1),
        (("01", "02"), "2", 2),
        (("01", "001"), 1, 2),
        (("a", " b"), "b", 1),
        (("a", "b"), "b ", 1),
        (("a", "b"), None, -1),
        ((False, True), "NA", -1),
        (("a", "\xe9"), "e\u0301", 1),
        (("a", "b"), "?", -1),
        ((2**60, 2**60 + 1), 2**60 + 1, 1),
    ],
)
def test_labels_match_across_types(make, times, labels, value, code):
    rows = make([{"c": value, "x": 0.5}] * times)
    table = read(rows, like=[Attribute("c", "nominal", labels)])
    assert table.columns[0].tolist() == [code] * times


def test_a_rows_label_does_not_depend_on_other_rows():
    like = [Attribute("c", "nominal", ("a", "?"))]
    assert read([{"c": "?"}], like=like).columns[0].tolist() == [1]
    assert read([{"c": "?"}, {"c": "new"}], like=like).columns[0].tolist() == [1, 2]


def test_a_dict_is_one_row(values):
    row = {"size": np.float32(2), "code": "01", "day": "1970-01-02", "other": [1]}
    assert values(read(row, like=[SIZE, CODE, DAY])) == {
        "size": [2],
        "code": ["01"],
        "day": [86400],
    }


def test_faults_are_named(saved):
    with pytest.raises(InputError, match="line 4: 'big' in the column 'size' is not a number"):
        read(saved("size,c\n1,a\n\nbig,b\n"), like=[SIZE])
    with pytest.raises(InputError, match="position 1: 'big'"):
        read([{"size": 1}, {"size": "big"}], like=[SIZE])
    with pytest.raises(InputError, match="is not a date"):
        read(pd.DataFrame({"day": [1.5, 2]}), like=[DAY])
    with pytest.raises(InputError, match="no column 'size'"):
        read({"code": "2"}, like=[SIZE])


def test_float_columns_are_shared_and_others_left_alone():
    frame = pd.DataFrame({"size": [1.0, 2.0], "other": [[1], {}]})
    assert np.shares_memory(read(frame, like=[SIZE]).columns[0], frame["size"].to_numpy())


def test_a_model_without_attributes_still_counts_rows(saved):
    assert len(read(saved("a,b\n1,x\n2,y\n"), like=[])) == 2


def test_cells_are_verbatim(saved, cells):
    path = saved('Title\nid;size\n007;1,50\n\n"a;b";?\n12345678901234567890;\n')
    assert cells(path) == (
        ["id", "size"],
        [["007", "a;b", "12345678901234567890"], ["1,50", "?", ""]],
    )
