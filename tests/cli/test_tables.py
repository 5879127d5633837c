"""Nulls, windows and orders, held to pandas and Polars."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from operators import DIGITS, SUM

TOTAL = "acc + x"


@pytest.fixture
def frame(scanjit):
    """It is also in `t.csv`."""
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "k": pd.Series(rng.choice(["a", "b", "c"], 300)).mask(rng.random(300) < 0.1),
            "time": pd.to_datetime(rng.integers(0, 200, 300).cumsum() * 5, unit="s"),
            "day": pd.Series(rng.integers(0, 9, 300), dtype="Int64").mask(rng.random(300) < 0.1),
            "size": rng.random(300).round(1),
            "x": pd.Series(rng.integers(-99, 99, 300), dtype="Int64").mask(rng.random(300) < 0.2),
        }
    )
    frame.to_csv("t.csv", index=False)
    return frame


def assert_gives(scanjit, source, options, expected):
    scanjit.run(source, "t.csv", *options.split(), "-o", "out.csv")
    got = pd.read_csv("out.csv", keep_default_na=False, na_values=[""])["out"]
    np.testing.assert_array_equal(got, expected.sort_index().astype(float), strict=False)


@pytest.mark.parametrize("source", [SUM, TOTAL])
def test_skip_and_hold(scanjit, frame, source):
    sums = frame.groupby("k", dropna=False)["x"].cumsum()
    assert_gives(scanjit, source, "--by k --nulls skip", sums)
    assert_gives(
        scanjit, source, "--by k --nulls hold", sums.groupby(frame["k"], dropna=False).ffill()
    )


def test_a_null_in_a_folder(scanjit, save):
    save(x=[3, np.nan, 4])
    scanjit.run(TOTAL, "in", "--nulls", "skip", "-o", "out")
    np.testing.assert_array_equal(np.load("out/out.npy"), [3, np.nan, 7])
    assert "--nulls skip or --nulls hold" in scanjit.refusal(SUM, "in")
    assert "--nulls hold" in scanjit.refusal(SUM, "in", "--nulls", "skip", "-o", "sums")
    scanjit.run(SUM, "in", "--nulls", "hold", "-o", "out")
    assert np.load("out/out.npy").tolist() == [3, 3, 7]
    save(x=np.array([3, "NaT", 4], "m8[s]"))
    scanjit.run(TOTAL, "in", "--nulls", "skip", "-o", "out")
    np.testing.assert_array_equal(np.load("out/out.npy"), np.array([3, "NaT", 7], "m8[s]"))


def test_nulls_with_final_keep_and_a_state(scanjit):
    def run(source, text, *options):
        return scanjit.run(source, "-", "--nulls", "skip", *options, input=text.encode()).stdout

    assert run(SUM, "k,x\na,1\nb,\na,NA\n", "--by", "k", "--final") == "k,out\na,1\nb,\n"
    assert run(SUM, "k,x\na,\n", "--final") == 'out\n""\n'
    assert run(SUM + " bool keep(long s) { return s > 0; }", "x\n1\n\n2\n") == "out\n1\n3\n"
    state = ("--initial-state", "s.csv", "--final-state", "s.csv")
    run(SUM, "x\n1\nNA\n", *state)
    assert run(SUM, "x\nNA\n2\n", *state) == "x,out\nNA,\n2,3\n"


def test_a_start_column(scanjit):
    source = "acc + (1 - exp2(-gap)) * (x - acc)"
    for start in ["x", "price"]:
        options = ("--bind", "x=price", "--start", start)
        assert scanjit.scan_csv(source, "gap,price\n0,8\n1,0\n2,16\n", *options)["out"] == [
            "8",
            "4",
            "13",
        ]
    assert "'y'" in scanjit.refusal(source, "-", "--start", "y", input=b"gap,x\n0,8\n")


def test_orders(scanjit, frame):
    ordered = frame.sort_values(["day", "size"], kind="stable", na_position="last")
    assert_gives(scanjit, SUM, "--order-by day,size --nulls skip", ordered["x"].cumsum())
    sums = ordered.groupby("k", dropna=False)["x"].cumsum()
    assert_gives(scanjit, SUM, "--by k --order-by day --order-by size --nulls skip", sums)


def test_an_order_alone_makes_no_segments(scanjit, save):
    text = '"day, UTC",x\n2,1\n3,2\n1,3\n'
    order = ("--order-by", "day, UTC")
    assert scanjit.scan_csv(DIGITS, text, *order, "--final") == {"out": ["312"]}
    assert scanjit.scan_csv(DIGITS, '"day, UTC",x\n', *order, "--final") == {"out": ["0"]}
    kept = DIGITS + " bool keep(long s) { return s > 9; }"
    assert scanjit.scan_csv(kept, text, *order) == {"out": ["31", "312"]}
    save(t=[2, 1], x=[[1, 2], [3, 4]])
    scanjit.run(DIGITS, "in", "--axis", 1, "--order-by", "t", "--final", "-o", "out")
    assert np.load("out/out.npy").tolist() == [21, 43]


def test_a_window_of_rows(scanjit, frame):
    frame["x"] = frame["x"].fillna(0)
    frame.to_csv("t.csv", index=False)
    sums = frame.groupby("k", dropna=False)["x"].rolling(20, min_periods=5).sum().droplevel(0)
    assert_gives(scanjit, SUM, "--by k --window 20 --min-rows 5", sums)


def test_a_window_of_time(scanjit, frame):
    rolling = frame.astype({"x": float}).rolling("30min", on="time", min_periods=2)["x"].max()
    options = "--start first --window 30min --on time --min-rows 2 --nulls skip"
    assert_gives(scanjit, "max(acc, x)", options, rolling.mask(frame["x"].isna()))


def test_a_window_on_numbers_and_on_a_folder_of_times(scanjit, save):
    rng = np.random.default_rng(2)
    steps, x = rng.integers(1, 9, 200).cumsum(), rng.integers(0, 99, 200)
    right = pl.DataFrame({"t": steps, "x": x}).select(pl.col("x").rolling_sum_by("t", "14i"))["x"]
    for on, width in [(steps, "14"), (steps / 4, "3.5"), (steps.astype("M8[D]"), "2w")]:
        scanjit.run(SUM, save(t=on, x=x), "--window", width, "--on", "t", "-o", "out")
        assert np.load("out/out.npy").tolist() == right.to_list()
    months = np.array(["2023-01", "2023-02", "2023-03"], "M8[M]")
    scanjit.run(SUM, save(t=months, x=[1, 2, 4]), "--window", "30d", "--on", "t", "-o", "out")
    assert np.load("out/out.npy").tolist() == [1, 2, 6]
    assert scanjit.scan_csv(SUM, "t,x\n", "--window", "2w", "--on", "t")["out"] == []


def test_a_window_along_an_axis(scanjit, save):
    save(t=[0, 1, 5], x=[[1, 2], [3, 4], [5, 6]])
    scanjit.run(SUM, "in", "--axis", 0, "--window", 2, "--on", "t", "-o", "out")
    assert np.load("out/out.npy").tolist() == [[1, 2], [4, 6], [5, 6]]
    save(t=[[0, 0], [1, 5], [5, 6]], x=[1, 10])
    scanjit.run("acc + x * t", "in", "--axis", 0, "--window", 2, "--on", "t", "-o", "out")
    assert np.load("out/out.npy").tolist() == [[0, 0], [1, 50], [5, 110]]


@pytest.mark.parametrize(
    "options, status, why",
    [
        ("--nulls drop", 2, "nan, skip or hold"),
        ("--window 0", 2, "above 0"),
        ("--window 3mo --on time", 2, "is not a duration"),
        ("--window 30min", 2, "needs --on"),
        ("--min-rows 2", 2, "need --window"),
        ("--runs k --order-by day", 2, "not with --runs"),
        ("--order-by k", 1, "is not a number"),
        ("--window 30 --on time", 1, "needs a unit"),
        ("--window 30min --on size", 1, "holds numbers"),
        ("--window 3 --on day", 1, "can have no null"),
        ("--window 3 --on size", 1, "decrease"),
    ],
)
def test_options_that_do_not_fit(scanjit, frame, options, status, why):
    assert why in scanjit.refusal(TOTAL, "t.csv", *options.split(), status=status)


def test_the_same_from_a_config(scanjit, frame):
    Path("c.toml").write_text(
        f"[operators.out]\nsource = '{SUM}'\nnulls = 'hold'\norder-by = ['time', 'size']\n"
        "window = '1h'\non = 'time'\nmin-rows = 2\ndevice = 'cpu'\n"
    )
    line = (SUM, "t.csv", "--nulls", "hold", "--order-by", "time,size", "--min-rows", 2)
    by_time = scanjit.run(*line, "--window", "1h", "--on", "time").stdout
    assert scanjit("run", "c.toml", "t.csv").stdout == by_time
    by_rows = scanjit.run(*line, "--window", 3).stdout
    assert scanjit("run", "c.toml", "t.csv", "--window", 3).stdout == by_rows != by_time


def test_check_explain_and_compile_take_them(scanjit, frame):
    options = ("-e", SUM, "--nulls", "skip", "--window", "30min", "--on", "time", "--min-rows", 2)
    assert "out: identical" in scanjit("check", *options).stdout
    assert "out: identical" in scanjit("check", *options, "t.csv").stdout
    found = json.loads(scanjit("explain", *options, "--json").stdout)
    assert found["nulls"] == "skip" and len(found["window_method"]) > 10
    assert f"\n{found['window_method']}\n" in scanjit("explain", *options).stdout
    assert json.loads(scanjit("explain", "-e", SUM, "--json").stdout)["window_method"] is None
    scanjit("compile", *options, "--arch", "cpu")
