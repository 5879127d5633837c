"""Reading and writing CSV."""

import os
import pty
import select
import subprocess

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
        ("int64", "nan", "the cell is 'nan', and int64 has no NaN"),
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
        (b"X, x\n1,2\n", ":1: two columns are named 'x'"),
        (b'x,y\n"1,234",a\n', "'1,234' may have a decimal comma or a thousands separator"),
        (b"x;y\n1.234;0,5\n", "'1.234' may have a decimal point or a thousands separator"),
        (b"x;y\n1,0;a\n1.23;b\n", ":3: column 'x': '1.23' is in a column with both"),
        (b"x,y\nNA,a\n", "the cell is 'NA', and int64 has no NaN"),
        (b"a,b\nx,1\nx,2\n", "no column 'x'; it has 'a', 'b'"),
        (b"a,b\n1,2\n", "no column 'x'; it has 'a', 'b'"),
        ("x\n1\n".encode("utf-16"), "give --encoding utf-16"),
    ],
)
def test_a_malformed_file_is_refused(scanjit, data, why):
    assert why in scanjit.refusal(SUM, "-", "-o", "out.csv", input=data)


@pytest.mark.parametrize(
    "text",
    [
        "key;x\nNA;1,5\n007;NA\nNA;2\n",
        "key\tx\nNA\t1.5\n007\t#N/A\nNA\t2\n",
        'key,x\nNA,"1,5"\n007,\nNA,2\n',
        'x, "key"\n1.5, "NA"\nnull, "007"\n2, "NA"\n',
        " KEY ,X,,\nNA,1.5,,\n,,,\n007,NaN,,\nNA,2,,\n",
        "Prices, by key\nExported,today\n\nkey,x\nNA,1.5\n007,\nNA,2\n",
        "sep=;\r\nPrices;\r\nkey;x\r\nNA;1,500\r\n007;\r\nNA;2\r\n",
    ],
)
def test_as_people_save_it(scanjit, text):
    assert scanjit.scan_csv("acc + x", text, "--by", "key")["out"] == ["1.5", "nan", "3.5"]


def test_what_is_left_out_is_told(scanjit):
    warnings = scanjit.run(SUM, "-", input=b"Title\nx,y\n1,2\n,\n3,4").stderr
    assert ":2: warning: this line is read as the header" in warnings
    assert ":4: warning: leaving out 1 row" in warnings


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_blank_lines_that_end_one_column_may_be_rows(scanjit, end):
    def run(text):
        return scanjit.run("acc + x", "-", input=text.replace("\n", end).encode())

    done = run("x\n1\n2\n\n\n")
    assert done.stdout == "x,out\n1,1\n2,3\n"
    assert "<stdin>:4: warning: leaving out 2 blank lines at the end" in done.stderr
    assert "1 blank line " in run("x\n1\n\n").stderr
    assert run('x\n1\n""\n').stdout.endswith("nan\n")
    for text in ("x\n1\n2", "x\n1\n\n2\n", 'x\n1\n""\n', "x,y\n1,2\n\n\n"):
        assert run(text).stderr == ""


@pytest.mark.parametrize("start", [(), ("--start", "first")])
def test_a_forgotten_parameter_is_named(scanjit, save, start):
    ema = "acc + k * (x - acc)"
    for source in ("-", save(x=np.ones(2))):
        message = scanjit.refusal(ema, source, *start, input=b"x\n1\n")
        assert "'k' is neither a column nor a parameter" in message and "--set k=" in message
    assert "'k', 'x' as columns" in scanjit.refusal(
        ema, "-", "--start", "first", input=b"x,k\n1,2\n"
    )


def test_keys_that_differ_only_in_spaces_get_a_warning(scanjit):
    done = scanjit.run(SUM, "-", "--runs", "k", input=b"k,x\na,1\na ,2\n")
    assert "<stdin>:3: column 'k': 'a ' and 'a' differ only in spaces" in done.stderr


def test_progress_shows_only_on_a_terminal(scanjit):
    """The input comes late, so the run is a long one."""
    screen, terminal = pty.openpty()
    line = [scanjit.program, "run", "-e", SUM, "-", "--device", "cpu"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": terminal}
    with subprocess.Popen(line, env=scanjit.environment, **pipes) as process:
        os.close(terminal)
        shown = select.select([screen], [], [], 100)[0]
        assert shown and b"Reading" in os.read(screen, 100)
        assert process.communicate(b"x\n1\n")[0] == b"x,out\n1,1\n"
    os.close(screen)
    assert scanjit.run(SUM, "-", input=b"x\n1\n").stderr == ""


@pytest.mark.parametrize("encoding", ["utf-16", "windows-1252"])
def test_other_encodings(scanjit, encoding):
    line = (SUM, "-", "--bind", "x=€")
    data = "café,€\r\né,1\r\n".encode(encoding)
    assert "--encoding" in scanjit.refusal(*line, input=data)
    assert scanjit.run(*line, "--encoding", encoding, input=data).stdout == "café,€,out\né,1,1\n"


def test_bytes_pass_through_with_no_encoding(scanjit, tmp_path):
    scanjit.run(SUM, "-", "-o", "out.csv", input=b"k,x\n\xe9,1\n")
    assert (tmp_path / "out.csv").read_bytes() == b"k,x,out\n\xe9,1,1\n"
