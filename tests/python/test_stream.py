"""Streams: each key goes on from its own state, whatever holds the batches."""

import pickle
import subprocess
import sys
import threading
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scanjit

EMA = {"by": "ticker", "start": "first", "parameters": {"k": 0.5}}


def ema(**options):
    return scanjit.Stream("acc + k * (price - acc)", **EMA | options)


def batch(tickers, prices):
    return {"ticker": np.array(tickers), "price": np.array(prices, float)}


def lists(table):
    return {name: list(column) for name, column in table.items()}


def trades(rows=120):
    random = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "ticker": random.choice(np.array(["AAA", "a rather long name", None]), rows),
            "time": pd.Timestamp("2024-03-09")
            + pd.to_timedelta(random.integers(0, 3, rows).cumsum(), "min"),
            "price": np.where(random.random(rows) < 0.2, np.nan, random.integers(1, 9, rows)),
        }
    )


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_results_and_states_are_the_callers_own(library):
    stream = ema()
    for rows, expected in (
        (batch(["A", "B", "A"], [8, 100, 4]), [8, 100, 6]),
        (batch(["C", "A"], [1, 2]), [1, 4]),
    ):
        result = stream.push(library(rows))
        assert type(result) is type(scanjit.scan("acc + k * (price - acc)", library(rows), **EMA))
        assert np.asarray(result).tolist() == expected
    state = stream.state()
    assert type(state) is type(library(rows))
    assert [np.asarray(state[name]).tolist() for name in ("ticker", "out", "started")] == [
        ["A", "B", "C"],
        [4, 100, 1],
        [True] * 3,
    ]


@pytest.mark.parametrize(
    ("operator", "options"),
    [
        ("acc + price", {"nulls": "skip"}),
        (lambda s, price: s + price - scanjit.lag(price, 2), {"nulls": "hold", "start": 0.0}),
        ("acc + price", {"nulls": "skip", "window": 5, "min_rows": 2}),
        ("acc + price", {"nulls": "hold", "window": "7min", "on": "time"}),
    ],
)
def test_batches_give_the_result_of_one_call(operator, options, tmp_path):
    frame, cuts = trades(), [0, 1, 1, 2, 9, 40, 41, 120]
    results = []
    for first, last in pairwise(cuts):
        stream = scanjit.Stream(operator, by="ticker", **options)
        if first:
            stream.load(tmp_path / "state.csv")
        rows = frame[first:last]
        results.append(
            stream.push(rows.assign(time=rows.time.dt.as_unit("s" if first % 2 else "ns")))
        )
        stream.save(tmp_path / "state.csv")
    pd.testing.assert_series_equal(
        pd.concat(results), scanjit.scan(operator, frame, by="ticker", **options)
    )


def test_keys_are_matched_by_value():
    stream = scanjit.Stream("acc + x", by="id")
    stream.push(pd.DataFrame({"id": pd.Categorical(["7", "b"]), "x": [1, 2]}))
    stream.push(pl.DataFrame({"id": [100_000, None, 7], "x": [10, 20, 30]}))
    assert stream.push(
        pd.DataFrame({"id": pd.Categorical(["b", None], ["z", "b"]), "x": 1})
    ).tolist() == [3, 21]
    assert stream.push({"id": np.array([1e5, 7.0]), "x": np.array([1, 1])}).tolist() == [11, 32]
    assert stream.erase([7, None, "absent"]) == 2
    assert stream.erase("b") == 1
    assert lists(stream.state()) == {"id": ["100000"], "out": [11], "started": [True]}


def test_several_keys_no_key_and_keys_apart_from_the_data():
    pairs = scanjit.Stream("acc + x", by=["venue", "id"])
    rows = {"venue": np.array(["x", "y", "x"]), "id": np.array([1, 1, 2]), "x": np.arange(3)}
    pairs.push(rows)
    assert pairs.erase(("y", 1)) == 1
    assert pairs.push(rows).tolist() == [0, 1, 4]
    assert lists(pairs.state([("x", 2), ("z", 2)])) == {"out": [4, 0], "started": [True, False]}
    assert pairs.erase(rows) == 3

    one, apart = scanjit.Stream(np.add), scanjit.Stream(np.add)
    assert [one.push(np.array([1, 2])).tolist() for _ in range(2)] == [[1, 3], [4, 6]]
    apart.push(np.array([1, 2]), by=[5, 6])
    assert apart.push(np.array([1]), by=[6]).tolist() == [3]


def test_a_push_takes_the_options_of_a_scan():
    digits = scanjit.compile("long b = 10; long step(long s, long x) { return s * b + x; }")
    rows = pd.DataFrame({"g": ["a", "b", "a"], "t": [3, 2, 1], "x": [1, 2, 3]})
    totals = scanjit.Stream(digits, by="g", order_by="t", reduce=True)
    assert totals.push(rows).to_dict() == {"a": 31, "b": 2}
    result, stats = totals.push(rows[1:], parameters={"b": 100}, return_stats=True)
    assert (result.to_dict(), stats.device) == ({"b": 202, "a": 3103}, "cpu")

    odd = scanjit.Stream(lambda s, x: s + x, keep=lambda s: s % 2 == 1, by="g")
    assert [odd.push(rows).tolist() for _ in range(2)] == [[1], [5]]
    with pytest.raises(TypeError, match="a stream takes no 'axis'"):
        scanjit.Stream(digits, axis=0)
    with pytest.raises(TypeError, match="give it to Stream"):
        totals.push(rows, window=3)


def test_a_column_may_be_whole_in_some_batches():
    stream = scanjit.Stream("acc + x")
    assert [stream.push(np.array(x)).tolist() for x in ([1], [0.5], [2])] == [[1], [1.5], [3.5]]
    recent = scanjit.Stream("acc + x", window=2, on="t")
    times = [0.5], [2], [3]
    assert [recent.push({"t": np.array(t), "x": np.ones(1)})[0] for t in times] == [1, 2, 2]


def test_times_keep_their_unit():
    stream = scanjit.Stream(lambda last, t: np.maximum(last, t), start="first")
    stream.push(np.array([5], "M8[s]"))
    assert stream.push(np.array([4000], "M8[ms]"))[0] == np.datetime64(5, "s")
    assert stream.state()["out"][0] == np.datetime64(5, "s")
    with pytest.raises(scanjit.ArgumentError, match="cannot hold"):
        stream.push(np.array([6500], "M8[ms]"))


@pytest.mark.parametrize("name", ["state.csv", "state"])
def test_a_functions_saved_times_have_their_unit(name, tmp_path):
    def make():
        return scanjit.Stream(
            lambda s, t: (np.maximum(s[0], t), t - scanjit.lag(t, 1, t)), start=lambda t: (t, t - t)
        )

    first, second, path = make(), make(), tmp_path / name
    first.push(np.array([9, 5], "M8[s]"))
    first.save(path)
    for _ in range(2):
        second.load(path)
        latest, gap = second.push(np.array([7000], "M8[ms]")).values()
        assert (latest[0], gap[0]) == (np.datetime64(9, "s"), np.timedelta64(2, "s"))
    first.load(path)
    coarse = make()
    coarse.load(path)
    with pytest.raises(scanjit.ArgumentError, match="saved .* cannot hold"):
        coarse.push(np.array([1], "M8[D]"))


def test_a_push_that_fails_changes_nothing():
    stream = scanjit.Stream("long step(long s, double x) { return s + x; }", by="g", nulls="skip")
    stream.push({"g": np.array([1]), "x": np.array([2.0])})
    with pytest.raises(scanjit.ArgumentError, match="'x'"):
        stream.push({"g": np.array([2])})
    # Only the run shows that this result has no room for its null.
    with pytest.raises(scanjit.ArgumentError, match="hold"):
        stream.push({"g": np.array([1, 2]), "x": np.array([1, np.nan])})
    assert lists(stream.state()) == {"g": [1], "out": [2], "started": [True]}


def test_pythons_integers_do_not_wrap_across_batches():
    stream = scanjit.Stream(lambda s, x: (s[0] * 1000, s[1] + x), start=(1, 0.0))
    for _ in range(6):
        stream.push(np.ones(1))
    with pytest.raises(scanjit.OperatorError, match="64 bits"):
        stream.push(np.ones(1))


@pytest.mark.parametrize("name", ["state.csv", "state"])
def test_a_loaded_state_waits_for_its_types(name, tmp_path):
    large, path = 2**62 + 1, tmp_path / name
    stream = scanjit.Stream("acc + x", by="g")
    stream.push({"g": np.array([1, 2]), "x": np.array([large, 5])})
    stream.save(path)
    for _ in range(2):
        stream = scanjit.Stream("acc + x", by="g")
        stream.load(path)
        stream.erase([2])
        assert (stream.size, lists(stream.state())) == (
            1,
            {"g": [1], "out": [large], "started": [True]},
        )
        stream.save(path)
    assert stream.push({"g": np.array([1, 2]), "x": np.array([1, 1])}).tolist() == [large + 1, 1]


def test_a_loaded_fraction_survives_a_batch_of_integers(tmp_path):
    path, stream = tmp_path / "state.csv", scanjit.Stream("acc + x", by="g")
    path.write_text("g,out\na,0.5\n")
    stream.load(path)
    path.write_text("g,total\na,1\n")
    with pytest.raises(scanjit.ArgumentError, match="has the column 'total'"):
        stream.load(path)
    assert stream.push({"g": np.array(["a"]), "x": np.array([1])}).tolist() == [1.5]


def test_a_new_operator_and_a_pickle_go_on_from_the_state():
    stream = ema()
    stream.push(batch(["A"], [8]))
    copy = pickle.loads(pickle.dumps(stream))
    stream.set_operator("max(acc, price)", start="first")
    with pytest.raises(scanjit.ArgumentError, match="state variables"):
        stream.set_operator(lambda s, price: (s[0] + price, s[1]), start=(0.0, 0.0))
    assert [each.push(batch(["A"], [4]))[0] for each in (stream, copy)] == [8, 6]


def test_threads_take_turns():
    stream = scanjit.Stream("acc + price", by="ticker")

    def work():
        for _ in range(200):
            stream.push(batch(["A"], [1]))

    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert stream.state()["out"].tolist() == [600]


CONFIG = """
[operators.smooth]
source = "acc + k * (x - acc)"
start = "first"
set = { k = 0.5 }
bind = { x = "price" }
by = "ticker"
nulls = "skip"

[operators.recent]
source = "acc + price"
by = "ticker"
nulls = "hold"
window = "7min"
on = "time"
"""


@pytest.mark.parametrize("state", ["state.csv", "state"])
@pytest.mark.parametrize("name", ["smooth", "recent"])
def test_a_stream_and_the_command_take_turns(name, state, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config.toml").write_text(CONFIG)
    entry, frame = scanjit.load_config("config.toml")[name], trades().fillna({"ticker": "BBB"})

    def command(rows):
        rows.to_csv("in.csv", index=False)
        line = ["run", f"config.toml:{name}", "in.csv", "-o", "out.csv", "--device", "cpu"]
        line += ["--initial-state", state, "--final-state", state]
        subprocess.run([sys.executable, "-m", "scanjit", *line], check=True)
        return pd.read_csv("out.csv")[name]

    first, stream = command(frame[:40]), scanjit.Stream(entry)
    stream.load(state)
    second = stream.push(frame[40:80])
    stream.save(state)
    whole = entry.run(frame)
    assert second.name == whole.name == name
    np.testing.assert_allclose(np.concatenate([first, second, command(frame[80:])]), whole)


def test_an_entry_keeps_its_saved_state(tmp_path):
    path = tmp_path / "config.toml"
    path.write_text(
        "[operators.total]\nsource = 'acc + price'\nby = 'ticker'\nfinal = true\n"
        "initial-state = 's.csv'\nfinal-state = 's.csv'\n"
    )
    (entry,) = scanjit.load_config(path).values()
    entry.run(batch(["A", "B"], [1, 2]))
    assert lists(entry.run(batch(["B", "B"], [3, 4]))) == {"ticker": ["B"], "total": [9]}
    path.write_text("[operators.total]\nsauce = 'acc + price'\n")
    with pytest.raises(scanjit.ArgumentError, match="config.toml:2"):
        scanjit.load_config(path)
