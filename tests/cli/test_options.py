"""The segments, outputs and saved states of `run`, and `check`."""

import re
from pathlib import Path

import numpy as np
import pytest
from operators import DIGITS, EMA, OPAQUE, SUM

POSITIVE = SUM + " bool keep(long s, long x) { return x > 0; }"
CPU_SCAN = ("--device", "cpu", "--strategy", "scan")
TABLE = "k,j,t,head,x\nb,1,3,0,1\na,1,2,0,2\nb,1,1,7,3\nb,2,0,0,4\n"


@pytest.mark.parametrize(
    "options, expected",
    [
        ("--by k", "1 2 13 134"),
        ("--by k,j", "1 2 13 4"),
        ("--by j", "1 12 123 4"),
        ("--by k --order-by t", "431 2 43 4"),
        ("--by k --order-by t --reverse", "1 2 13 134"),
        ("--heads head", "1 12 3 34"),
        ("--length 3", "1 12 123 4"),
        ("--runs k --exclusive", "0 0 0 3"),
        ("--reverse --strategy serial", "4321 432 43 4"),
        ("--exact", "1 12 123 1234"),
    ],
)
def test_segments_and_outputs(scanjit, options, expected):
    assert scanjit.scan_csv(DIGITS, TABLE, *options.split())["out"] == expected.split()


def test_several_keys_do_not_run_together(scanjit):
    assert scanjit.scan_csv(SUM, "a,b,x\nab,c,1\na,bc,1\n", "--by", "a,b")["out"] == ["1", "1"]


def test_final_has_the_keys_and_the_outputs(scanjit):
    assert scanjit.scan_csv(DIGITS, TABLE, "--by", "k", "--final") == {
        "k": ["b", "a"],
        "out": ["134", "2"],
    }
    assert scanjit.scan_csv(DIGITS, TABLE, "--final") == {"out": ["1234"]}
    assert scanjit.scan_csv(DIGITS, "k,x\n", "--by", "k", "--final") == {"k": [], "out": []}
    scanjit.run(DIGITS, "-", "--runs", "k", "--final", "-o", "out", input=TABLE.encode())
    assert np.load("out/k.npy").tolist() == ["b", "a", "b"]
    assert np.load("out/out.npy").tolist() == [1, 2, 34]


@pytest.mark.parametrize(
    "options, expected", [("", "4"), ("--length 3", "3 1"), ("--by k", "3 1"), ("--runs j", "3 1")]
)
def test_final_counts_rows_with_no_input(scanjit, options, expected):
    count = "int step(int n) { return n + 1; }"
    assert scanjit.scan_csv(count, TABLE, "--final", *options.split())["out"] == expected.split()


@pytest.mark.parametrize(
    "cells",
    [
        "10|-1|9.5",
        f"{2**62 + 2}|{2**62}|{2**62 + 1}",
        "9999-12-31|1969-12|2024-02-29 00:00",
        "2024-01-01T23:30-01:00|2024-01-02T01:00:00+0200|2024-01-02T00:00Z",
        "2024-01-01T00:00:00.5|2024-01-01T00:00:00.000000001|2024-01-01T00:00:00.000000002",
    ],
)
def test_order_by_numbers_or_times(scanjit, cells):
    text = "k,t,x\n" + "".join(f"a,{t},{i + 1}\n" for i, t in enumerate(cells.split("|")))
    assert scanjit.scan_csv(DIGITS, text, "--by", "k", "--order-by", "t")["out"][0] == "231"


@pytest.mark.parametrize("cell", ["01/02/2024", "2023-02-29", "2024-01-01T00:00Z"])
def test_an_unclear_order_is_refused(scanjit, cell):
    data = f"k,t,x\na,2024-01-01,1\na,{cell},2\n".encode()
    message = scanjit.refusal(SUM, "-", "--by", "k", "--order-by", "t", input=data)
    assert f":3: column 't': '{cell}'" in message


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_an_axis_of_arrays_in_either_order(scanjit, save, axis):
    x, y = np.random.default_rng(1).integers(0, 99, (2, 3, 4, 5))
    save(x=x, y=np.asfortranarray(y))
    scanjit.run("acc + x * y", "in", "--axis", axis, "-o", "out")
    np.testing.assert_array_equal(np.load("out/out.npy"), (x * y).cumsum(axis), strict=True)
    scanjit.run("acc + x * y", "in", "--axis", axis, "--final", "-o", "out")
    np.testing.assert_array_equal(np.load("out/out.npy"), (x * y).sum(axis), strict=True)
    assert "3 dimensions; say which" in scanjit.refusal(SUM, "in")
    assert "no axis 3" in scanjit.refusal(SUM, "in", "--axis", 3)


def test_arrays_broadcast_and_segments_divide_each_line(scanjit, save):
    x, y, year = np.arange(12).reshape(4, 3), np.array([1, 10, 100]), np.array([7, 8, 7, 8])
    save(x=x, y=y, year=year)
    scanjit.run("acc + x * y", "in", "--axis", 0, "--length", 2, "-o", "out")
    right = (x * y).reshape(2, 2, 3).cumsum(1).reshape(4, 3)
    np.testing.assert_array_equal(np.load("out/out.npy"), right, strict=True)
    scanjit.run("acc + x * y", "in", "--axis", 0, "--by", "year", "--final", "-o", "out")
    np.testing.assert_array_equal(np.load("out/out.npy"), (x[:2] + x[2:]) * y, strict=True)
    assert "has 4 rows, but axis 1 of the shape (4, 3) has 3" in scanjit.refusal(
        "acc + x", "in", "--axis", 1, "--by", "year"
    )
    message = scanjit.refusal("acc + x * year", "in", "--axis", 0)
    assert "(4, 3)" in message and "(4,)" in message


def test_a_list_sets_an_array(scanjit):
    source = "int w[2] = {0, 0}; int step(int s, int x) { return w[0] * s + w[1] * x; }"
    assert scanjit.scan_csv(source, "x\n1\n2\n", "--set", "w=10,3")["out"] == ["3", "36"]
    message = scanjit.refusal(source, "-", "--set", "w=1,2,3", input=b"x\n1\n")
    assert "'w' has the shape (2,), but its list has (3,)" in message


def test_keep_gives_the_kept_rows_and_their_segments(scanjit):
    text = "k,x\nb,1\na,-1\nc,5\nb,2\n"
    assert scanjit.scan_csv(POSITIVE, text) == {"out": ["1", "5", "7"]}
    assert scanjit.scan_csv(POSITIVE, text, "--by", "k") == {"k": list("bbc"), "out": list("135")}
    assert scanjit.scan_csv(POSITIVE, text, "--length", 2)["segment"] == list("011")
    scanjit.run(POSITIVE, "-", "--by", "k", "-o", "out", input=text.encode())
    assert np.load("out/out.npy").tolist() == [1, 3, 5]
    assert np.load("out/offsets.npy").tolist() == [0, 2, 2, 3]
    assert "keep" in scanjit.refusal(POSITIVE, "-", "--final", input=text.encode())


@pytest.mark.parametrize("path", ["state.csv", "state"])
def test_batches_with_different_keys_continue(scanjit, path):
    batches = ["007,1\nNA,2\n007,3\n", '"é,",4\n', "", "7,5\nNA,6\n", '"é,",7\n007,8\n']
    options = ("--by", "k", "--start", "first")
    state = ("--initial-state", path, "--final-state", path)
    got = [scanjit.scan_csv(EMA, "k,i\n" + batch, *options, *state)["out"] for batch in batches]
    assert sum(got, []) == scanjit.scan_csv(EMA, "k,i\n" + "".join(batches), *options)["out"]
    if path.endswith(".csv"):
        assert Path(path).read_text() == (
            'k,out,started\n007,5,true\nNA,4,true\n"é,",5.5,true\n7,5,true\n'
        )


def test_an_operator_may_have_a_started_of_its_own(scanjit):
    source = """struct S { bool started; long n = 100; };
    S step(S s, long x) { return {true, s.n + x}; }"""
    line = ("--by", "k", "--initial-state", "s.csv", "--final-state", "s.csv")
    scanjit.scan_csv(source, "k,x\na,1\n", *line)
    assert scanjit.scan_csv(source, "k,x\nb,2\na,3\n", *line)["n"] == ["102", "104"]
    assert Path("s.csv").read_text().startswith("k,started,n,started_out\n")


def test_a_state_has_a_row_for_each_segment_or_one_for_all(scanjit, save):
    Path("one.csv").write_text("out\n100\n")
    scanjit.run(
        SUM, save(x=[1, 2, 3]), "--length=2", "--initial-state=one.csv", "--final-state=two"
    )
    assert np.load("two/out.npy").tolist() == [103, 103]
    done = scanjit.run(SUM, "in", "--length", 2, "--initial-state", "two")
    assert done.stdout == "x,out\n1,104\n2,106\n3,106\n"
    assert "has 2 rows, but there" in scanjit.refusal(SUM, "in", "--initial-state", "two")


@pytest.mark.parametrize(
    "state, options, why",
    [
        ("k,out\na,1\na,2\n", "--by k", "s.csv:3: column 'k': the key 'a' has an earlier row"),
        ("k,out\na,1\n", "", "s.csv has the column 'k'"),
        ("k,started\na,true\n", "--by k", "s.csv has no column 'out'"),
        ("k,out\na,1\n", "--runs k", "the key 'b' has several runs"),
    ],
)
def test_a_state_that_does_not_fit_is_refused_and_kept(scanjit, state, options, why):
    Path("s.csv").write_text(state)
    line = (*options.split(), "--initial-state", "s.csv", "--final-state", "s.csv")
    assert why in scanjit.refusal(SUM, "-", *line, input=TABLE.encode())


def test_the_state_is_saved_only_with_the_output(scanjit, save):
    line = (SUM, save(x=[1]), "--final-state", "s.csv")
    scanjit.refusal(*line, "-o", "no/out.csv", status=3)
    scanjit.refusal(*line, "-o", "./s.csv", status=2)
    with open("/dev/full", "wb") as full:
        scanjit.refusal(*line, stdout=full, status=3)


@pytest.mark.parametrize(
    "stored, options, dtype",
    [
        ("int32", [], "int32"),
        ("float32", [], "float32"),
        ("float16", [], "float32"),
        ("int8", ["--type", "acc=int64"], "int64"),
    ],
)
def test_an_expression_takes_its_types_from_the_data(scanjit, save, stored, options, dtype):
    save(price=np.array([100, 100], stored))
    scanjit.run("acc + x", "in", "--bind", "x=price", "-o", "out", *options)
    np.testing.assert_array_equal(np.load("out/out.npy"), np.array([100, 200], dtype), strict=True)


def test_an_expression_on_text(scanjit):
    assert scanjit.scan_csv("acc + k * x", "x\n0.1\n0.2\n", "--set", "k=1")["out"][1] == str(
        0.1 + 0.2
    )
    assert scanjit.scan_csv("acc + x / 2", "x\n3\n", "--type", "x=int32")["out"] == ["1"]


def test_check_reports_the_error(scanjit):
    report = scanjit("check", "-e", EMA, "--set", "k=0.01", *CPU_SCAN).stdout
    assert report.startswith("scan on cpu") and re.search(
        "out: (within rounding|identical)", report
    )
    report = scanjit("check", "-e", OPAQUE, "--strategy", "speculative").stdout
    assert report.startswith("speculative on") and "out: identical" in report
    assert "4 rows of <stdin> in 2 segments" in (
        scanjit("check", "-e", SUM, "-", "--by", "k", input=TABLE.encode()).stdout
    )


def test_a_large_state_is_explained_and_checked_as_the_loop(scanjit):
    source = """struct S { int counts[300], last; };
        void step(S& s, int x) { s.last = ++s.counts[x]; }
        int emit(const S& s) { return s.last; }"""
    assert "auto: serial, since" in scanjit("explain", "-e", source).stdout
    assert scanjit("check", "-e", source).stdout.startswith("serial on")


def test_check_allows_a_wide_output_the_rounding_of_its_state(scanjit):
    source = "float step(float s, float x) { return s + x; } double emit(float s) { return s; }"
    assert "out: within rounding" in scanjit("check", "-e", source, *CPU_SCAN).stdout


def test_check_fails_where_the_results_part(scanjit, save):
    """The loop's sum stalls at 2^24 and the scan's does not, and `emit` shows only that gap."""
    source = (
        "float step(float s, float x) { return s + x; } float emit(float s) { return s - 0x1p24f; }"
    )
    line = ("check", "-e", source, save(x=np.ones(100_000, "f4")), "--start", 2**24)
    assert "out: MISMATCH" in scanjit(*line, "--strategy", "scan", status=1).stdout
    assert "out: identical" in scanjit(*line, "--exact").stdout


def test_relaxed_is_checked_within_rounding_and_overrides_a_config(scanjit):
    source = (
        "struct S { double e, sum; }; S step(S s, double x) "
        "{ return {s.e + (x > s.e ? 0.5 : 0.25) * (x - s.e), s.sum + s.e}; }"
    )
    for key, flags, verdict in [
        ("relaxed", [], "within rounding"),
        ("exact", ["--relaxed"], "within rounding"),
        ("relaxed", ["--exact"], "identical"),
    ]:
        entry = f'source = "{source}"\ndevice = "cpu"\n{key} = true\n'
        Path("c.toml").write_text("[operators.a]\n" + entry)
        assert f"sum: {verdict}" in scanjit("check", "c.toml", *flags).stdout
    assert "give one" in scanjit("explain", "-e", source, "--exact", "--relaxed", status=1).stderr


def test_check_judges_a_row_by_the_earlier_rows_of_its_own_group(scanjit, save):
    """Group 0 stalls as above. Group 1, and the last row of group 0, are huge."""
    source = (
        "float step(float s, float x) { return s + x; } float emit(float s) { return s - 0x1p24f; }"
    )
    x = np.tile(np.float32([1, 1e10]), 100_000)
    x[-2] = 1e15
    line = ("check", "-e", source, save(x=x, k=np.arange(x.size) % 2), "--by", "k")
    line += ("--start", 2**24, "--strategy", "scan")
    assert "out: MISMATCH" in scanjit(*line, status=1).stdout
    assert "MISMATCH" not in scanjit(*line, "--reverse").stdout


def test_check_excuses_only_integers_that_follow_rounded_state(scanjit, save):
    data = save(x=np.ones(100_000, "f4"))
    for kind, status, verdict in [("int", 0, "follows rounded state"), ("float", 1, "MISMATCH")]:
        source = "float step(float s, float x) { return s + x; }"
        source += f"{kind} emit(float s) {{ return s > 0x1p24f ? 1 : 0; }}"
        line = ("check", "-e", source, data, "--start", 2**24, "--strategy", "scan")
        assert f"out: {verdict}" in scanjit(*line, status=status).stdout
