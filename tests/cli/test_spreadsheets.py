"""CSV as banks and spreadsheets export it, and the options that say what a file cannot."""

import io

import numpy as np
import pandas as pd
import pytest
from operators import SUM, column, copy


def numbers(scanjit, cells, *options, dtype="float64"):
    out = scanjit.scan_csv(copy(dtype), column("x", cells), *options)["out"]
    return [float(cell) for cell in out]


@pytest.mark.parametrize(
    "cells, values",
    [
        ("1,200.25|1,300|7", [1200.25, 1300, 7]),
        ("1,300|2.5", [1300, 2.5]),
        ("1,300|1,000,000", [1300, 1e6]),
        ("1.200,25|1.300|7", [1200.25, 1300, 7]),
        ("1.300|1.000.000", [1300, 1e6]),
        ("12,34,567.5|1,23,456", [1234567.5, 123456]),
        ("1 200,25|1\u00a0300|1\u202f000\u202f000", [1200.25, 1300, 1e6]),
        ("1'200.25|1\u2019300", [1200.25, 1300]),
        ("$4.5|-$1,200|$-3|($2.25)|$ (7)|8", [4.5, -1200, -3, -2.25, -7, 8]),
        ("4,5 €|-1.200 €|€3", [4.5, -1200, 3]),
        ("R$ 4,50|R$ 1.000", [4.5, 1000]),
        ("12.5 CHF|CHF 3", [12.5, 3]),
        ("\u22124.5|12.50-|(3)", [-4.5, -12.5, -3]),
        ("0.25%|-7 %|0|4.125%|0.07%", [0.0025, -0.07, 0, 0.04125, 0.0007]),
        ("0,25%|(1,5%)", [0.0025, -0.015]),
        ("1,5e3|inf", [1500, np.inf]),
    ],
)
def test_a_column_that_shows_what_is_meant(scanjit, cells, values):
    assert numbers(scanjit, cells.split("|")) == values


def test_integers_keep_every_digit(scanjit):
    text = column("x", ["$9,007,199,254,740,993", "$1,200.00"])
    assert scanjit.scan_csv(copy("int64"), text)["out"] == ["9007199254740993", "1200"]


@pytest.mark.parametrize(
    "cells, point, comma",
    [
        ("1,200|7", 1200, 1.2),
        ("$1,200", 1200, 1.2),
        ("1.200 €", 1.2, 1200),
        ("1,200|1.300", 1200, 1.2),
    ],
)
def test_an_unclear_column_names_the_option_that_settles_it(scanjit, cells, point, comma):
    cells = cells.split("|")
    message = scanjit.refusal(copy("float64"), "-", input=column("x", cells).encode())
    assert f":2: column 'x': '{cells[0]}'" in message and "--decimal" in message
    assert numbers(scanjit, cells, "--decimal", "point")[0] == point
    assert numbers(scanjit, cells, "--decimal", "comma")[0] == comma


@pytest.mark.parametrize(
    "cells, options, why",
    [
        ("1,5|2.5", "", "both decimal commas and decimal points"),
        ("$1|€2", "", "'€2' is in a column whose amounts are in $"),
        ("5%|7", "", "'7' has no %"),
        ("1.5", "--decimal comma", "is not a number with a decimal comma"),
        ("1,5", "--decimal point", "is not a number with a decimal point"),
        ("1,23,4.5", "", "is not a number"),
        ("1234,567.5", "", "is not a number"),
        ("1,234 567.5", "", "is not a number"),
        ("12 34", "", "is not a number"),
        ("-(5)", "", "is not a number"),
        ("$5%", "", "is not a number"),
        ("$", "", "is not a number"),
        ("1|***", "", "give --na"),
    ],
)
def test_what_is_no_one_number_is_refused(scanjit, cells, options, why):
    data = column("x", cells.split("|")).encode()
    assert why in scanjit.refusal(copy("float64"), "-", *options.split(), input=data)


def test_one_column_shows_no_custom_of_semicolons(scanjit):
    assert "--decimal" in scanjit.refusal(copy("float64"), "-", input=b"x\n1,200\n950\n")


def test_grouped_amounts_are_read_as_pandas_reads_them(scanjit):
    values = np.random.default_rng(1).normal(size=500) * 10.0 ** np.tile(np.arange(10), 50)
    for thousands, decimal in [",.", ".,", " ,"]:
        marks = str.maketrans(",.", thousands + decimal)
        cells = [f"{value:,.3f}".translate(marks) for value in values]
        peer = pd.read_csv(
            io.StringIO(column("x", cells)),
            thousands=thousands,
            decimal=decimal,
        )
        assert numbers(scanjit, cells) == peer["x"].tolist()


def test_more_words_for_a_missing_cell(scanjit, save):
    got = numbers(
        scanjit, ["***", "1", "-999.0", "NA", " -- "], "--na", "***", "--na=-999", "--na=--"
    )
    np.testing.assert_array_equal(got, [np.nan, 1, np.nan, np.nan, np.nan])
    columns = scanjit.scan_csv(SUM, "k,x\n?,1\nNA,10\n,100\n", "--by", "k", "--na", "?")
    assert (columns["k"], columns["out"]) == (["?", "NA", ""], ["1", "10", "101"])
    assert "is a folder" in scanjit.refusal(SUM, save(x=[-999]), "--na=-999", status=2)


@pytest.mark.parametrize(
    "text, options",
    [
        ("Account,Savings\nday,x\n2024-01-01,1\n2024-01-02,2\n", ""),
        ("Bank,Ours,Ltd\nBalance,12\nFrom,2024-01-01\nday,x\na,1\nb,2\n", ""),
        ("day,x\na,1,\nb,2,\n", ""),
        ("day;x\na;1;;\nb;2; ;\n", ""),
        ("day,x,\na,1\nb,2\n", ""),
        ("Account,Savings\nday,x\na,1,\nb,2,\n", ""),
        ('x,"5\n\nday,x\na,1\nb,2\n', "--skip 1"),
        ('day,x\r\na,1\r\nb,2\r\n\r\nTotal,3\r\n\r\n5" of notes\r\n\r\n', "--skip-footer 2"),
        ("a,1\nb,2\n", "--columns day,x"),
        ("a;1,0;\nb;2,0;\n", "--columns day,x"),
        ("old,names\na,1\nb,2\n", "--columns day,x --skip 1"),
    ],
)
def test_where_the_rows_are(scanjit, text, options):
    columns = scanjit.scan_csv(SUM, text, *options.split())
    assert [name for name in columns if name] == ["day", "x", "out"]
    assert columns["out"] == ["1", "3"]


@pytest.mark.parametrize(
    "text, options, why",
    [
        ("a,1\nb,2\n", "", "name its columns with --columns"),
        ("1,2\n3,4\n", "--columns x", ":1: this row has 2 cells, but --columns has 1"),
        ("Title\nx\n1\n", "--skip 0", "no column 'x'"),
        ("x\n1\n", "--skip 5", "is empty but for the lines that are skipped"),
        ("x,y\n1,2\nEnd of report\n", "", "give --skip-footer"),
        # An unquoted thousands separator, before an empty cell.
        ("x,note\n1,200,\n7,\n", "", ":2: this row has 3 cells"),
        ("x,note\n7,\n1,200,\n", "", ":3: this row has 3 cells"),
        ("x,y\n1,2,\n3,4,5\n", "", ":3: this row has 3 cells"),
    ],
)
def test_rows_that_do_not_fit_are_refused(scanjit, text, options, why):
    assert why in scanjit.refusal(SUM, "-", *options.split(), input=text.encode())
