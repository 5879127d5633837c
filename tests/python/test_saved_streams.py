"""A saved state keeps its unit of time and its keys, whether a stream or the command wrote it."""

import datetime as dt
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scanjit
from test_stream_types import command

pytestmark = pytest.mark.filterwarnings("error::scanjit.OperatorWarning")

LATEST = "long first(long t) { return t; } long step(long s, long t) { return max(s, t); }"


@pytest.fixture(params=["state.csv", "state"])
def path(request, tmp_path):
    return tmp_path / request.param


def restarted(source, path, **options):
    stream = scanjit.Stream(source, **options)
    stream.load(path)
    return stream


def times(ticks, unit):
    return {"k": ["a"] * len(ticks), "t": np.array(ticks, f"M8[{unit}]")}


@pytest.mark.parametrize("options", [{}, {"by": "k"}, {"by": "k", "window": 2}])
@pytest.mark.parametrize("source", [LATEST, "acc | t"])
def test_later_batches_are_converted_to_the_saved_unit(source, options, path):
    first = scanjit.Stream(source, nulls="skip", **options)
    first.push(times([9], "s"))
    first.save(path)
    restarted(source, path, nulls="skip", **options).save(path)
    running = scanjit.Stream(source, nulls="skip", **options)
    running.push(times([1], "us"))
    running.load(path)
    fresh = restarted(source, path, nulls="skip", **options)
    for stream in (running, pickle.loads(pickle.dumps(fresh)), fresh):
        stream.push(times([], "ns"))
        with pytest.raises(scanjit.ArgumentError, match="cannot hold"):
            stream.push(times([7500], "ms"))
        with pytest.raises(scanjit.ArgumentError, match="has numbers|no unit of time"):
            stream.push({"k": ["a"], "t": [7]})
        assert stream.push(times([1000], "ms")).tolist() == [9]
        assert stream.state()["time_unit"].tolist() == ["s"]


def test_the_unit_outlasts_a_batch_of_nulls_and_a_new_operator(path):
    stream = scanjit.Stream(LATEST, nulls="hold")
    stream.push(times([9], "s"))
    stream.save(path)
    stream = restarted(LATEST, path, nulls="hold")
    stream.push({"t": [None]})
    stream.set_operator(LATEST.replace(" t", " u"))
    assert stream.push({"u": np.array([7000], "M8[ms]")}).tolist() == [9]


def test_the_command_and_a_stream_share_the_unit(path):
    source = "t - lag(t, 1, t)"
    stream = scanjit.Stream(source)
    stream.push(pl.DataFrame({"t": [dt.date(2024, 1, 1)]}))
    stream.save(path)
    assert "give --time-unit D" in command(source, "t\n2024-01-02\n", path).stderr
    assert command(source, "t\n2024-01-02\n", path, "--time-unit", "D").stdout.endswith(",1\n")
    assert restarted(source, path).push(np.array(["2024-01-05"], "M8[us]")).tolist() == [3]


def test_a_function_converts_the_commands_ticks(path):
    command(LATEST, "t\n1970-01-01T00:00:09\n", path)
    stream = restarted(lambda s, t: np.maximum(s, t), path, start="first")
    assert stream.push(times([7], "s")) == np.datetime64(9, "s")


@pytest.mark.parametrize("unit", ["D", "ns"])
def test_a_batch_with_no_values_leaves_a_functions_times_alone(unit, path):
    def make():
        return scanjit.Stream(np.maximum)

    first, fresh, idle = make(), make(), make()
    first.push(np.array([9], "M8[s]"))
    first.save(path)
    first.load(path)
    idle.push(np.array([], f"M8[{unit}]"))
    for stream in (fresh, idle):
        stream.load(path)
        stream.push(np.array([], f"M8[{unit}]"))
        assert stream.push(np.array([7000], "M8[ms]")) == np.datetime64(9, "s")
    first.save(path)


def test_a_pickle_keeps_a_state_that_is_finer_than_its_input():
    stream, second = scanjit.Stream(np.add, start=np.timedelta64(1, "ms")), np.array([1], "m8[s]")
    stream.push(second)
    assert pickle.loads(pickle.dumps(stream)).push(second) == np.timedelta64(2001, "ms")


def test_a_function_over_two_units_restarts(path):
    def gaps(s, a, b):
        return scanjit.lag(a, 1, a) - scanjit.lag(b, 1, b)

    stream = scanjit.Stream(gaps, start=np.timedelta64(0, "ms"))
    stream.push({"a": np.array([5], "M8[s]"), "b": np.array([1], "M8[ms]")})
    stream.save(path)
    stream = restarted(gaps, path, start=np.timedelta64(0, "ms"))
    both = np.array([0], "M8[us]")
    assert stream.push({"a": both, "b": both}) == np.timedelta64(4999, "ms")


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame({"k": ["a", None], "x": [1, 10]}),
        pl.DataFrame({"k": [7, None], "x": [1, 10]}),
        pl.DataFrame({"k": [dt.datetime(2024, 3, 9)], "x": [1]}),
        pd.DataFrame({"k": [pd.Timestamp("2024-03-09 08:00", tz="Asia/Tokyo")], "x": [1]}),
        pd.DataFrame({"k": [True, False], "x": [1, 10]}),
        pd.DataFrame({"k": [True, None], "x": [1, 10]}),
    ],
)
@pytest.mark.parametrize("first", ["command", "stream"])
def test_keys_meet_in_either_spelling(first, frame, path):
    text = frame.write_csv() if isinstance(frame, pl.DataFrame) else frame.to_csv(index=False)
    for turn in range(1, 4):
        if (turn % 2 == 1) == (first == "command"):
            done = command("acc + x", text, path, "--by", "k", "--type", "x=int64")
            assert done.stderr == "" or turn == 1
            totals = [int(line.rpartition(",")[2]) for line in done.stdout.splitlines()[1:]]
        else:
            stream = scanjit.Stream("acc + x", by="k")
            if turn > 1:
                stream.load(path)
            totals = list(stream.push(frame))
            stream.save(path)
        assert totals == [turn * x for x in frame["x"]]


def test_a_key_is_erased_in_any_spelling_before_the_first_batch(tmp_path):
    (path := tmp_path / "state.csv").write_text("k,out\n1.0,5\nNA,6\n2.0,7\n")
    stream = restarted("acc + x", path, by="k")
    assert stream.erase([1, None]) == 2
    assert stream.push({"k": [1, None, 2], "x": [1, 1, 1]}).tolist() == [1, 1, 8]


@pytest.mark.parametrize(
    "keys",
    [
        ["", None],
        [None, ""],
        [np.nan, None],
        ["1.1", "1.10"],
        ["NA", None],
        ["true", "True"],
        ["True", "true"],
    ],
)
def test_a_restart_joins_no_two_keys(keys, path):
    first, second = (pl.DataFrame({"k": [key], "x": [1]}) for key in keys)
    stream = scanjit.Stream("acc + x", by="k")
    stream.push(first)
    stream.save(path)
    restarted("acc + x", path, by="k").save(path)
    stream = restarted("acc + x", path, by="k")
    assert [stream.push(each)[0] for each in (second, first)] == [1, 2]


def test_a_window_that_holds_nothing_yet_goes_on_with_integers(path):
    options = {"nulls": "hold", "window": 5, "on": "t"}
    live = scanjit.Stream("acc + x", **options)
    live.push(pl.DataFrame({"t": [1], "x": [None]}))
    live.save(path)
    for stream in (restarted("acc + x", path, **options), live):
        stream.push(pl.DataFrame({"t": [2], "x": [None]}))
        assert stream.push(pl.DataFrame({"t": [3], "x": [7]})).to_list() == [7]


@pytest.mark.parametrize("library", [pl.DataFrame, pa.table])
def test_a_state_in_a_unit_that_a_frame_lacks_is_given_in_another(library):
    stream = scanjit.Stream(
        lambda s, x: s + x * np.timedelta64(1, "h"), start=np.timedelta64(0, "h")
    )
    stream.push(library({"x": [2]}))
    assert pa.table(stream.state())["out"].to_pylist() == [dt.timedelta(hours=2)]
