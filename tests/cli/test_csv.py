"""Reading and writing CSV."""

import numpy as np
import pytest
from operators import SUM, copy


def test_text_passes_through_and_is_quoted_where_it_must_be(scanjit):
    text = '"a,b",x\n"say ""hi""",1\n"two\r\nlines", 2 \n"007",+3\n,4\n5" é,5\n'
    assert scanjit.run(SUM, "-", input=text.encode()).stdout == (
        '"a,b",x,out\n"say ""hi""",1,1\n"two\r\nlines", 2 ,3\n007,+3,6\n,4,10\n"5"" é",5,15\n'
    )


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1,\n2,",
        "x,y\r\n1,\r\n2,\r\n",
        "x,y\r1,\r2,\r",
        '\ufeff"x",y\n"1",""\n2,""\n',
        "\nx,y\r\n\r\n1,\n\n2,\n\n",
    ],
)
def test_line_ends_blank_lines_and_a_byte_order_mark(scanjit, text):
    assert scanjit.scan_csv(SUM, text) == {"x": ["1", "2"], "y": ["", ""], "out": ["1", "3"]}


def test_a_header_alone_is_an_empty_table(scanjit):
    assert scanjit.scan_csv(SUM, "x\n", "--runs", "x") == {"x": [], "out": []}


def test_a_taken_name_gets_a_suffix(scanjit):
    columns = scanjit.scan_csv(SUM, "out,x,out_out\na,1,b\n")
    assert columns == {"out": ["a"], "x": ["1"], "out_out": ["b"], "out_out_out": ["1"]}


def test_keys_compare_as_text(scanjit):
    columns = scanjit.scan_csv(SUM, 'k,x\n7,1\n"7",1\n007,1\n7,1\n,1\n,1\n', "--runs", "k")
    assert columns["out"] == ["1", "2", "1", "1", "1", "2"]


@pytest.mark.parametrize("dtype", ["float32", "float64", "int8", "int64", "uint64"])
def test_numbers_round_trip_exactly(scanjit, save, dtype):
    values = np.frombuffer(np.random.default_rng(1).bytes(80_000), dtype)
    values = values[~np.isnan(values)]
    scanjit.run(copy(dtype), save(x=values), "-o", "text.csv", "--strategy", "serial")
    scanjit.run(copy(dtype), "text.csv", "--bind", "x=out", "-o", "back", "--strategy", "serial")
    assert np.load("back/out.npy").tobytes() == values.tobytes()


@pytest.mark.parametrize(
    "dtype, spellings",
    [
        # The first is just above a tie between floats, and exactly on it once rounded to double.
        ("float32", {"1.00000005960464477539063": "1.0000001", "-0": "-0", "1e-45": "1e-45"}),
        ("float64", {"": "nan", " ": "nan", "NaN": "nan", "-Inf": "-inf", "+.5": "0.5"}),
        ("int64", {"9007199254740993.0": "9007199254740993", "1e+05": "100000", "-250e-1": "-25"}),
        ("uint64", {"18446744073709551615": "18446744073709551615", "-0": "0"}),
        ("bool", {"TRUE": "true", "False": "false", "1": "true", "0.0": "false"}),
    ],
)
def test_spellings_of_numbers(scanjit, dtype, spellings):
    text = "\n".join(["x", *spellings])
    assert scanjit.scan_csv(copy(dtype), text)["out"] == list(spellings.values())


@pytest.mark.parametrize(
    "dtype, cell, why",
    [
        ("int64", "", "the cell is empty, and int64 has no NaN"),
        ("int64", "2.5", "'2.5' does not fit in int64"),
        ("int64", "1.00000000000000000001", "does not fit in int64"),
        ("int64", "nan", "does not fit in int64"),
        ("int64", "+-1", "is not a number"),
        ("int8", "128", "does not fit in int8"),
        ("uint64", "-1", "does not fit in uint64"),
        ("float32", "1e39", "does not fit in float32"),
        ("float32", "1e-60", "does not fit in float32"),
        ("float64", "12 kg", "'12 kg' is not a number"),
        ("bool", "2", "is not true, false, 0 or 1"),
    ],
)
def test_a_bad_cell_is_refused_with_its_line(scanjit, dtype, cell, why):
    text = f'note,x\n"two\nlines",1\nlast,{cell}\n'
    message = scanjit.refusal(copy(dtype), "-", input=text.encode())
    assert "<stdin>:4: column 'x'" in message and why in message


@pytest.mark.parametrize(
    "data, why",
    [
        (b"", "is empty"),
        (b"x,x\n1,2\n", ":1: two columns are named 'x'"),
        (b"x,y\n1,2\n3\n", ":3: this row has 1 cell, but the header has 2"),
        (b"x,y\r\n1,2\r\n3,4,5\r\n", ":3: this row has 3 cells"),
        (b'x,y\n1,"open\n2,b\n', ":2: a quote opens here and never closes"),
        (b'x,y\n1,"a"b\n', ":2: text follows a closing quote"),
        (b"a,b\n1,2\n", "no column 'x'; it has 'a', 'b'"),
        ("x\n1\n".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_malformed_file_is_refused(scanjit, data, why):
    assert why in scanjit.refusal(SUM, "-", "-o", "out.csv", input=data)
