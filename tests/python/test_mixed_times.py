"""Times that meet others of another unit, zone or kind, and columns of Python's objects."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scanjit

pytestmark = pytest.mark.filterwarnings("error::scanjit.OperatorWarning")

DAWN = dt.datetime(2024, 1, 1, 5)


def test_an_expression_over_two_units_is_refused():
    a, b = np.array([1], "M8[s]"), np.array([3000], "M8[ms]")
    with pytest.raises(scanjit.ArgumentError, match="'b' counts ms and 'a' counts s"):
        scanjit.scan("b - a", {"a": a, "b": b})
    assert scanjit.scan("b - a", {"a": a.astype(b.dtype), "b": b}).tolist() == [2000]
    assert scanjit.scan(lambda s, a, b: b - a, {"a": a, "b": b})[0] == np.timedelta64(2, "s")


def test_a_time_with_no_zone_is_refused_where_it_meets_one_with_a_zone():
    naive = pd.Series([DAWN])
    tokyo, cut = naive.dt.tz_localize("Asia/Tokyo"), pd.Timestamp(DAWN)
    aware = cut.tz_localize("Asia/Tokyo")
    for step, data, parameters in (
        (lambda s, t: t >= cut, tokyo, {}),
        (lambda s, t: t >= aware, naive, {}),
        (lambda s, t, u: t >= u, tokyo, {"u": DAWN}),
        (lambda s, t, u: t >= u, {"t": tokyo, "u": naive}, {}),
        ("t - u", {"t": tokyo, "u": naive}, {}),
    ):
        with pytest.raises(scanjit.ArgumentError, match="Asia/Tokyo"):
            scanjit.scan(step, data, parameters=parameters)
    assert scanjit.scan(lambda s, t: t >= aware, tokyo).all()
    assert scanjit.scan(lambda s, t: t >= cut, naive.dt.tz_localize("UTC")).all()


@pytest.mark.parametrize("options", [{}, {"window": "1h", "on": "u"}])
def test_a_streams_times_cannot_gain_a_zone(options):
    stream = scanjit.Stream("max(acc, t)", start="first", nulls="skip", **options)
    naive = pd.DataFrame({"t": [DAWN], "u": [DAWN]})
    name = options.get("on", "t")
    stream.push(naive)
    stream.push(naive.assign(**{name: naive.t.dt.tz_localize("UTC")}))
    with pytest.raises(scanjit.ArgumentError, match="Los_Angeles, and meets an earlier batch's"):
        stream.push(naive.assign(**{name: naive.t.dt.tz_localize("America/Los_Angeles")}))


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame({"a": [dt.time(1)], "b": pl.Series([DAWN], dtype=pl.Datetime("ns"))}),
        pd.DataFrame({"a": pd.Series([DAWN]).dt.tz_localize("Asia/Tokyo"), "b": [DAWN]}),
        pa.table({"a": pa.array([0], pa.date64()), "b": pa.array([DAWN], pa.timestamp("ms"))}),
    ],
)
def test_a_result_is_like_the_column_that_it_comes_from(frame):
    assert pa.array(scanjit.scan(lambda s, a, b: b, frame)).to_pylist() == [DAWN]


def test_a_date_and_a_time_of_day_make_a_timestamp():
    frame, epoch = pl.DataFrame({"t": [DAWN.time()], "d": [DAWN.date()]}), np.datetime64(0, "D")
    assert scanjit.scan(lambda s, t, d: d + (t - epoch), frame).to_list() == [DAWN]


def test_a_column_is_refused_where_a_finer_unit_cannot_hold_it():
    times = np.array(["9999-01-01", "2020-01-01"], "M8[us]")
    least = scanjit.compile(np.minimum, start=pd.Timestamp.max)
    with pytest.raises(scanjit.ArgumentError, match="cannot hold all its times"):
        least.scan(times)
    assert least.scan(times[1:]) == times[1:]


@pytest.mark.parametrize("parameters", [{}, {"fill": np.datetime64("NaT")}])
def test_a_lag_that_is_filled_with_nat_is_missing(parameters):
    def step(s, t, fill=np.datetime64("NaT")):  # noqa: B008
        return s + (t - scanjit.lag(t, 1, fill))

    times, start = np.array([0, 1, 3], "M8[s]"), np.timedelta64(0, "s")
    result = scanjit.scan(step, times, start=start, nulls="skip", parameters=parameters)
    np.testing.assert_array_equal(result, np.array(["NaT", 1, 3], "m8[s]"))


def test_lists_may_hold_none():
    x = np.array([1, 10, 100, 1000])
    assert scanjit.scan("acc + x", x, by=[None, "a", None, "a"]).tolist() == [1, 10, 101, 1010]
    assert scanjit.scan("acc + x", [1, None, 2], nulls="skip").tolist() == [1, None, 3]
    flags = pd.Series([True, None, True])
    assert scanjit.scan("acc + x", flags, nulls="hold").tolist() == [1, 1, 2]


def test_a_streams_times_follow_a_finer_operator_or_parameter():
    def total(s, x, more=np.timedelta64(0, "s")):  # noqa: B008
        return s + x + more

    second, tick = np.array([1], "m8[s]"), np.timedelta64(1, "ms")
    stream = scanjit.Stream(total, start=np.timedelta64(0, "s"))
    stream.push(second)
    stream.set_operator(total, start=np.timedelta64(0, "ms"))
    assert stream.push(second) == 2000 * tick

    stream = scanjit.Stream(total, start=np.timedelta64(0, "s"))
    stream.push(second)
    assert stream.push(second, parameters={"more": tick}) == 2001 * tick
    with pytest.raises(scanjit.ArgumentError, match="cannot hold"):
        stream.push(second, parameters={"more": np.timedelta64(0, "s")})
    assert stream.state()["out"] == 2001 * tick
