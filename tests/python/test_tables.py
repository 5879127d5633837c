"""Nulls, lags and windows against pandas and Polars, and as Polars' expressions."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scanjit
from pandas.testing import assert_frame_equal, assert_series_equal
from polars import testing

ROWS = 3000
SUM = scanjit.compile("acc + x", nulls="skip")
HELD = scanjit.compile("acc + x", nulls="hold")
MAX = scanjit.compile(np.maximum, nulls="skip")
EMA = scanjit.compile("acc + k * (x - acc)", start="first", parameters={"k": 0.1}, nulls="skip")


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(15)

    def with_nulls(values):
        return pa.array(values, mask=random.random(ROWS) < 0.1)

    seconds = random.integers(0, 200, ROWS).cumsum() * 10**6
    return pa.table(
        {
            "g": with_nulls(random.choice([f"key {i}" for i in range(20)], ROWS)),
            "t": pa.array(seconds, pa.timestamp("us", "Europe/Paris")),
            "x": with_nulls(random.normal(size=ROWS)),
            "n": with_nulls(random.integers(-9, 99, ROWS)),
            "order": with_nulls(random.permutation(ROWS)),
        }
    )


@pytest.fixture(scope="module")
def polars(table):
    return pl.concat([pl.DataFrame(table[:1001]), pl.DataFrame(table[1001:])], rechunk=False)


@pytest.fixture(params=["numpy", "masked", "arrow"])
def pandas(request, table):
    if request.param == "arrow":
        return table.to_pandas(types_mapper=pd.ArrowDtype)
    frame = table.to_pandas()
    return frame.convert_dtypes() if request.param == "masked" else frame


def same(result, expected):
    testing.assert_series_equal(result, expected, check_names=False, abs_tol=1e-9)


@pytest.mark.parametrize("name", ["x", "n"])
def test_grouped_cumulatives_are_pandas(pandas, name):
    groups = pandas.groupby("g", dropna=False, sort=False)[name]
    column, by = pandas[name], pandas.g
    assert_series_equal(SUM.scan(column, by=by), groups.cumsum())
    assert_series_equal(MAX.scan(column, by=by), groups.cummax())
    assert_series_equal(HELD.scan(column, by=by), groups.cumsum().groupby(by, dropna=False).ffill())
    assert_series_equal(SUM.reduce(column, by=by), groups.sum(min_count=1))


@pytest.mark.parametrize("name", ["x", "n"])
def test_grouped_cumulatives_are_polars(polars, name):
    column = pl.col(name)
    cases = [
        (SUM, {}, column.cum_sum().over("g")),
        (MAX, {"reverse": True}, column.cum_max(reverse=True).over("g")),
        (HELD, {}, column.cum_sum().forward_fill().over("g")),
        (
            SUM,
            {"order_by": "order"},
            column.cum_sum().over("g", order_by=pl.col("order").fill_null(ROWS)),
        ),
    ]
    for scan, options, peer in cases:
        expected = polars.select(peer).to_series()
        same(
            scan.scan(polars, by="g", bind=dict.fromkeys(scan.analysis.inputs, name), **options),
            expected,
        )
        lazy = polars.lazy().select(scan.scan(column, by="g", **options))
        assert lazy.collect_schema() == {name: expected.dtype}
        same(lazy.collect().to_series(), expected)


def test_each_library_gets_its_own_nulls():
    assert SUM.scan(pd.Series([3, None, 4], dtype="Int64")).tolist() == [3, pd.NA, 7]
    assert SUM.scan(pa.array([3, None, 4])).to_pylist() == [3, None, 7]
    assert SUM.scan(np.ma.array([3, 9, 4], mask=[0, 1, 0])).tolist() == [3, None, 7]
    assert SUM.scan({"x": pl.Series([3, None, 4])}).tolist() == [3, None, 7]
    assert SUM.scan(pl.Series([3, np.nan, 4], strict=False)).to_list() == [3, None, 7]
    np.testing.assert_array_equal(SUM.scan(np.array([3, np.nan, 4])), [3, np.nan, 7])
    assert SUM.reduce(pl.Series([None], dtype=pl.Int64)) is None
    assert SUM.reduce(pd.Series([None], dtype="Int64")) is pd.NA
    assert SUM.reduce(np.ma.array([3], mask=[1])) is np.ma.masked


def test_an_integer_null_needs_a_result_that_can_hold_it():
    count = scanjit.compile("long step(long n, double x) { return n + (x > 0); }", nulls="skip")
    x = np.array([1, np.nan, 1])
    assert count.scan(x[::2]).tolist() == [1, 2]
    with pytest.raises(scanjit.ArgumentError, match="hold"):
        count.scan(x)
    assert count.scan(pd.Series(x)).tolist() == [1, pd.NA, 2]


def test_outputs_do_not_share_a_mask():
    pair = scanjit.compile(lambda s, x: (s[0] + x, s[1] + 1), start=(0, 0), nulls="skip")
    frame = pair.scan(pd.Series([3, None], dtype="Int64"))
    frame.iloc[1, 0] = 5
    assert frame.iloc[1].tolist() == [5, pd.NA]


def test_masks_follow_any_layout():
    grid = np.ma.masked_less(np.random.default_rng(1).integers(0, 9, (5, 6, 7)), 2)
    for data in (grid, grid.T, grid[::-1, 1:, ::2]):
        assert SUM.scan(data, axis=1).tolist() == data.cumsum(1).tolist()
        assert SUM.reduce(data, axis=1).tolist() == data.sum(1).tolist()
    line = grid[0, 0]
    swept = scanjit.scan("acc + k * x", line, parameters={"k": [1, 2]}, nulls="skip")
    assert swept.tolist() == [line.cumsum().tolist(), (2 * line.cumsum()).tolist()]
    column = np.ma.array([3, 9, 4], mask=[0, 1, 0])
    HELD.scan(column, out=column)
    assert column.tolist() == [3, 3, 7]


def test_a_lag_is_shift(pandas, polars):
    change = scanjit.compile("x - lag(x, n, NAN)", parameters={"n": 3}, nulls="skip")
    expected = pandas.x - pandas.groupby("g", dropna=False).x.shift(3)
    np.testing.assert_allclose(change.scan(pandas, by="g").astype(float), expected.astype(float))
    result = polars.select(change.scan(pl.col("x"), by="g")).to_series()
    same(result.fill_nan(None), polars.select(pl.col("x").diff(3).over("g")).to_series())


@pytest.mark.parametrize("window", [7, "30min", pd.Timedelta(2, "h"), datetime.timedelta(0, 1, 1)])
def test_windows_are_pandas(table, window):
    frame = table.to_pandas().fillna({"g": "none"})
    on = None if isinstance(window, int) else "t"
    rolling = frame.groupby("g").rolling(window, min_periods=2, on=on).x
    rows = np.argsort(frame.g.to_numpy(), kind="stable")
    for scan, expected in ((SUM, rolling.sum()), (MAX, rolling.max())):
        result = scan.scan(frame.x, by=frame.g, window=window, on=on and frame.t, min_rows=2)
        # pandas also gives a value at a missing row.
        expected = np.where(frame.x.isna().to_numpy()[rows], np.nan, expected)
        np.testing.assert_allclose(result.to_numpy()[rows], expected, atol=1e-9)


def test_windows_are_polars(polars):
    n = pl.col("n")
    rolled = polars.lazy().select(
        rows=SUM.scan(n, by="g", window=5, min_rows=3),
        peer_rows=pl.when(n.is_not_null()).then(n.rolling_sum(5, min_samples=3).over("g")),
        time=SUM.scan(n, by="g", window="1h", on="t"),
        peer_time=pl.when(n.is_not_null()).then(n.fill_null(0).rolling_sum_by("t", "1h").over("g")),
    )
    rolled = rolled.collect()
    same(rolled["rows"], rolled["peer_rows"])
    # Polars also counts later rows that have the same time.
    last = polars.select(pl.struct("g", "t").is_last_distinct()).to_series()
    same(rolled["time"].filter(last), rolled["peer_time"].filter(last))


def test_windows_along_an_axis_and_over_a_frame(table):
    frame = table.select(["t", "x", "n"]).rename_columns(["t", "a", "b"]).to_pandas().dropna()
    expected = frame.rolling("10min", on="t").sum()[["a", "b"]]
    assert_frame_equal(SUM.scan(frame, axis=0, window="10min", on="t"), expected)
    indexed = frame.set_index("t")
    assert_frame_equal(SUM.scan(indexed, axis=0, window="10min"), expected.set_index(frame.t))
    grid = SUM.scan(indexed.to_numpy(), axis=0, window=np.timedelta64(10, "m"), on=frame.t)
    np.testing.assert_allclose(grid, expected, atol=1e-9)
    on = np.array([[0, 0], [1, 2], [2.5, 3]]).T
    assert SUM.scan([[1, 2, 4]] * 2, axis=1, window=1.5, on=on).tolist() == [[1, 3, 4], [1, 2, 6]]


@pytest.mark.parametrize(
    "options, message",
    [
        ({"on": "t"}, "'on' goes with 'window'"),
        ({"min_rows": 2}, "'min_rows' goes with 'window'"),
        ({"window": 2, "min_rows": -1}, "a number of rows"),
        ({"window": "1h"}, "needs 'on'"),
        ({"window": 2, "on": "t"}, "'on' has times"),
        ({"window": "1h", "on": [*range(ROWS)]}, "'on' has numbers"),
        ({"window": "1mo", "on": "t"}, "months"),
        ({"window": datetime.timedelta(-1), "on": "t"}, "positive"),
        ({"window": True}, "a window is a number"),
        ({"window": 2, "on": "n"}, "'on' has nulls"),
        ({"window": 2, "on": "g"}, "'on' is string"),
    ],
)
def test_a_bad_window_is_refused(table, options, message):
    with pytest.raises(scanjit.ArgumentError, match=message):
        SUM.scan(table, **options)


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_nothing_moves_before_an_expression(polars, engine):
    peer = pl.col("x").ewm_mean(alpha=0.1, adjust=False, ignore_nulls=True).over("g")
    peer = pl.when(pl.col("x").is_not_null()).then(peer)
    for later in (
        lambda f: f.filter(pl.col("n") > 50),
        lambda f: f.slice(2000, 9),
        lambda f: f.tail(3),
    ):
        with pl.Config(streaming_chunk_size=100):
            ours = later(polars.lazy().with_columns(e=EMA.scan(pl.col("x"), by="g")))
            same(ours.collect(engine=engine)["e"], later(polars.with_columns(e=peer))["e"])


def test_an_expression_is_one_call(polars, monkeypatch):
    from scanjit import _expressions

    rows, call = [], _expressions.Call
    monkeypatch.setattr(
        _expressions, "Call", lambda *given: rows.append(len(given[1])) or call(*given)
    )
    with pl.Config(streaming_chunk_size=100):
        polars.lazy().select(SUM.scan(pl.col("x"), by="order")).collect(engine="streaming")
    assert [count for count in rows if count] == [ROWS]


def test_expressions_of_several_columns():
    frame = pl.DataFrame({"g": list("aba"), "p": [1, 2, 3], "v": [10, 20, 30]})
    step, p, v = "acc + price * volume", pl.col("p"), pl.col("v")
    for expression in (
        scanjit.scan(step, {"price": p, "volume": "v"}, by="g"),
        scanjit.scan(step, {"price": p, "volume": v, "odd": p % 2}, by="odd"),
        scanjit.scan(step, (p, v), by=[pl.col("g") == "a", pl.lit(1)]),
        scanjit.scan(step, p, bind={"volume": "v"}, by="g"),
        scanjit.scan(step, pl.struct(price=p, volume=v), by="g"),
    ):
        assert frame.select(e=expression)["e"].to_list() == [10, 40, 100]
    both = scanjit.scan(
        lambda s, x: {"sum": s["sum"] + x, "n": s["n"] + 1}, p, start={"sum": 0, "n": 0}
    )
    assert frame.select(both).unnest("p").rows() == [(1, 1), (3, 2), (6, 3)]
    assert frame.select(SUM.scan(p).over("g"))["p"].to_list() == [1, 2, 4]
    assert frame.clear().select(SUM.scan(p, by="g")).schema == {"p": pl.Int64}


def test_an_expression_keeps_the_numbers_that_it_captured():
    scans = [scanjit.scan(lambda s, x: s + k * x, pl.col("x")).alias(str(k)) for k in (1, 2)]  # noqa: B023
    assert pl.DataFrame({"x": [1, 1]}).select(scans).rows() == [(1, 2), (2, 4)]


def test_a_reduction_as_an_expression():
    frame = pl.LazyFrame({"g": list("aba"), "x": [1, None, 3]})
    total = SUM.reduce(pl.col("x"))
    assert frame.with_columns(total).collect()["x"].to_list() == [4, 4, 4]
    assert frame.group_by("g").agg(total).sort("g").collect().rows() == [("a", 4), ("b", None)]


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda x: SUM.reduce(x, by="g"), "group_by"),
        (lambda x: SUM.scan(x, return_state=True), "no 'return_state'"),
        (lambda x: SUM.scan(pl.all()), "several columns"),
        (lambda x: scanjit.scan("acc + k * x", x), "neither a column nor a parameter"),
        (lambda x: scanjit.scan(np.add, x, keep=lambda s: s > 0), "'keep'"),
        (lambda x: SUM.scan(pl.col("g")), "is string"),
    ],
)
def test_an_expression_is_refused_in_scanjits_own_words(polars, make, message):
    for engine in ("in-memory", "streaming"):
        with pytest.raises(scanjit.ArgumentError, match=message):
            polars.lazy().select(make(pl.col("x"))).collect(engine=engine)
