"""A stream's types and keys outlast a restart, a batch with no values and a change of library."""

import datetime as dt
import pickle
import subprocess
import sys
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scanjit

pytestmark = pytest.mark.filterwarnings("error::scanjit.OperatorWarning")


@pytest.fixture(params=["state.csv", "state"])
def path(request, tmp_path):
    return tmp_path / request.param


def rows(x, type=None, key="a"):
    return {"k": np.array([key] * len(x)), "x": np.array(x, type)}


def command(source, text, path, *options):
    line = [sys.executable, "-m", "scanjit", "run", "-e", source, "-", "--device", "cpu", *options]
    line += ["--initial-state", path, "--final-state", path]
    return subprocess.run(line, input=text, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("source", "options", "first", "second"),
    [
        ("acc + x / 2", {}, rows([4.0]), rows([1])),
        ("acc + x / 2", {"window": 2}, rows([4.0]), rows([1])),
        ("acc + x", {"window": 2}, rows([0.1]), rows([1], "f4")),
        ("acc + x", {}, rows([1234567.891]), rows([1], "f4", "b")),
        ("acc + x", {}, rows([0.1], "f4"), rows([1], "f4")),
        ("acc + x", {}, rows([2**31 - 1], "i4"), rows([1], "i4")),
        ("acc + x", {}, rows([2**32 - 1], "u4"), rows([2], "u1")),
        ("acc + x", {}, rows([5], "u8"), rows([2**63], "u8")),
        (np.add, {}, rows([2.0]), rows([1])),
    ],
)
def test_a_restart_changes_no_type(source, options, first, second, path):
    stream, restarted = (scanjit.Stream(source, by="k", **options) for _ in range(2))
    stream.push(first)
    stream.save(path)
    restarted.load(path)
    restarted.save(path)
    restarted.load(path)
    restarted = pickle.loads(pickle.dumps(restarted))
    restarted.push({"k": [], "x": []})
    for batch in (second, first):
        np.testing.assert_array_equal(restarted.push(batch), stream.push(batch), strict=True)


def test_integers_of_no_known_width_have_64_bits(tmp_path):
    (path := tmp_path / "state.csv").write_text("k,out\na,2000000000\n")
    stream = scanjit.Stream("acc + x", by="k")
    stream.load(path)
    assert stream.state()["out"].dtype == np.int64
    with pytest.warns(scanjit.OperatorWarning, match="taken for int64"):
        assert stream.push(rows([200_000_000], "i4")).tolist() == [2_200_000_000]


def test_a_running_stream_loads_a_wider_state(path):
    wide, whole = (scanjit.Stream("acc + x / 2", by="k") for _ in range(2))
    wide.push(rows([4.0]))
    wide.save(path)
    whole.push(rows([8]))
    whole.load(path)
    assert whole.push(rows([1])).tolist() == [2.5]


def test_a_state_that_several_inputs_may_have_widened_warns(path):
    stream, restarted = (scanjit.Stream("acc + x * n") for _ in range(2))
    stream.push({"x": np.array([0.5]), "n": np.array([2])})
    stream.save(path)
    restarted.load(path)
    with pytest.warns(scanjit.OperatorWarning, match="'x', 'n'"):
        assert restarted.push({"x": np.array([1]), "n": np.array([2])}).dtype == np.float64


@pytest.mark.parametrize("type", ["f4", "f8", "i4", "u8"])
def test_the_command_reads_every_spelling(type, tmp_path):
    stream, path = scanjit.Stream("acc + x", by="k"), tmp_path / "state.csv"
    stream.push(rows([5], type))
    stream.save(path)
    done = command("long step(long s, long x) { return s + x; }", "k,x\na,1\n", path, "--by", "k")
    assert done.stdout == "k,x,out\na,1,6\n"


@pytest.mark.parametrize("source", ["acc + x / 2", "acc ^ x"])
@pytest.mark.parametrize("blank", [{"x": []}, {"x": [None]}, pl.DataFrame({"x": [None]})])
def test_a_batch_with_no_values_has_no_type(source, blank):
    stream, x = scanjit.Stream(source, nulls="skip"), np.array([2**60 + 3, 3])
    results = []
    for row in x:
        stream.push(blank)
        results.append(stream.push({"x": np.array([row])}))
    np.testing.assert_array_equal(np.concatenate(results), scanjit.scan(source, x), strict=True)


def test_the_audit_of_integers_sees_the_widened_columns():
    stream = scanjit.Stream(lambda s, x: (s[0] * 1000, s[1] + x), start=(1, 0), nulls="hold")
    totals = [stream.push(pl.Series([x]))["out_1"][0] for x in (1, None, 0.5, 1)]
    assert totals == [1, 1, 1.5, 2.5]


def test_a_batch_with_no_values_may_follow_times():
    stream = scanjit.Stream(np.maximum, nulls="hold")
    stream.push(pl.Series([dt.date(2024, 3, 9)]))
    assert stream.push(pl.Series([None])).to_list() == [dt.date(2024, 3, 9)]


def test_an_empty_batch_needs_no_times_for_a_window():
    stream = scanjit.Stream("acc + x", window="2s", on="t")
    batch = {"x": [1], "t": np.array([1], "M8[s]")}
    assert [stream.push(each).tolist() for each in (batch, {"x": [], "t": []}, batch)] == [
        [1],
        [],
        [2],
    ]


def test_nan_in_a_list_of_text_is_the_null_key():
    stream = scanjit.Stream("acc + x", by="k")
    stream.push({"k": ["nan", np.nan], "x": [1, 10]})
    assert stream.push({"k": [None], "x": [1]}).tolist() == [11]


@pytest.mark.parametrize(
    "keys",
    [
        (["a", np.nan], [np.nan, np.nan]),
        (pd.array([1, None]), [1, None]),
        ([True, None], [True, False]),
        (np.array([1.0, "a"], object), [1, 2]),
        (np.array([dt.datetime(2024, 3, 9), "a"], object), pd.to_datetime(["2024-03-09", None])),
    ],
)
def test_pandas_keys_meet_whatever_type_a_batch_gives_them(keys):
    frames = [pd.DataFrame({"k": each, "x": [1, 10]}) for each in keys]
    whole = scanjit.scan("acc + x", pd.concat(frames, ignore_index=True), by="k").tolist()
    stream = scanjit.Stream("acc + x", by="k")
    assert sum((stream.push(frame).tolist() for frame in frames), []) == whole
    _, state = scanjit.scan("acc + x", frames[0], by="k", return_state=True)
    assert scanjit.scan("acc + x", frames[1], by="k", initial_state=state).tolist() == whole[2:]


def test_keys_are_given_as_people_write_them():
    stream, day = scanjit.Stream("acc + x", by="k"), dt.date(2024, 3, 9)
    stream.push(pd.DataFrame({"k": pd.to_datetime([day]), "x": 1}))
    assert stream.state(day).out.tolist() == [1]
    assert stream.erase(pd.Timestamp(day)) == 1
    stream.push(pd.DataFrame({"k": [np.nan, 1e16], "x": 1}))
    assert stream.erase([np.nan]) == stream.erase(10**16) == 1


@pytest.mark.parametrize("type", [pl.Date, pl.Datetime("ms", "Asia/Tokyo"), pl.Duration, pl.Time])
def test_keys_that_are_times_come_back_as_times(type):
    keys = pl.Series("k", [0, None, 5000]).cast(type)
    stream = scanjit.Stream("acc + x", by="k")
    stream.push(pl.DataFrame({"k": keys, "x": 1}))
    assert stream.state()["k"].equals(keys, check_dtypes=True)
    assert stream.erase(stream.state()) == 3


@pytest.mark.parametrize("number", ["1.5", "100.0", "0.12345678901234567890123"])
def test_a_decimal_is_one_key_in_any_scale(number):
    stream = scanjit.Stream("acc + x", by="k")
    stream.push(pl.DataFrame({"k": [Decimal(number)], "x": 1}))
    keys = [Decimal(number + "0"), None, Decimal(number + "00")]
    assert stream.push(pd.DataFrame({"k": keys, "x": 1})).tolist() == [2, 1, 3]


def test_key_columns_are_matched_by_name():
    stream, batch = scanjit.Stream("acc + x"), {"a": [1, 2], "b": [2, 1], "x": [1, 10]}
    stream.push(batch, by=["a", "b"])
    assert stream.push(batch, by=["b", "a"]).tolist() == [2, 20]


def test_a_new_operator_has_the_streams_options_and_types():
    stream = scanjit.Stream("acc + x", by="k", nulls="skip", start="first")
    stream.push(rows([5.5]))
    stream.set_operator("acc - y")
    batch = pl.DataFrame({"k": ["a", "a", "b"], "y": [None, 1, 3]})
    assert stream.push(batch).to_list() == [None, 4.5, 3]

    stream = scanjit.Stream(np.multiply, by="k")
    stream.push(rows([2**60 + 1]))
    with warnings.catch_warnings(action="ignore"):
        stream.set_operator("acc + y")
    assert stream.push({"k": ["a", "b"], "y": [1, 1]}).tolist() == [2**60 + 2, 1]


def test_a_bad_state_does_not_advise_an_option(tmp_path):
    (path := tmp_path / "state.csv").write_text("out\nfive\n")
    with pytest.raises(scanjit.ArgumentError, match="'five' is not a number$"):
        scanjit.Stream("acc + x").load(path)
