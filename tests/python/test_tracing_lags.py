"""`scanjit.lag` in a traced function, and the checks of one with lags, nulls and windows."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scanjit
from numpy.testing import assert_allclose, assert_array_equal
from scanjit import lag, where

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame({"g": RANDOM.integers(0, 3, 3000), "x": RANDOM.normal(size=3000)})
GROUPS = FRAME.groupby("g").x
X = np.array([3, 1, 4, 1, 5], np.int32)


@pytest.mark.parametrize("n", [0, 1, 7, 200, 5000])
def test_a_lag_is_a_grouped_shift(n):
    captured = scanjit.scan(lambda s, x: lag(x, n, np.nan), FRAME, by="g")
    assert_array_equal(captured, GROUPS.shift(n))
    given = scanjit.scan(
        lambda s, x, lag: scanjit.lag(x, lag), FRAME, by="g", parameters={"lag": n}
    )
    assert_array_equal(given, GROUPS.shift(n, fill_value=0))


def test_a_step_with_a_lag_keeps_its_monoid():
    got = scanjit.scan(lambda s, x: s + x - lag(x, 50), FRAME, by="g", strategy="scan")
    assert_allclose(got, GROUPS.transform(lambda x: x.rolling(50, 1).sum()), 0, 1e-10)


def test_every_function_may_lag():
    got = scanjit.scan(
        lambda s, x: s + lag(x, 1),
        X,
        start=lambda x: lag(x, 1, 100),
        emit=lambda s, x: s * 10 + lag(x, 2),
        keep=lambda s, x: lag(x, 1) != 4,
    )
    assert got.tolist() == [1000, 1030, 1043, 1094]


@pytest.mark.parametrize(
    ("column", "fill", "wanted"),
    [
        (X, 0, np.array([0, 0, 3, 1, 4], np.int32)),
        (X, -1, np.array([-1, -1, 3, 1, 4], np.int32)),
        (X - 1, np.nan, np.array([np.nan, np.nan, 2, 0, 3])),
        (X > 2, 0, np.array([False, False, True, False, True])),
        (X.astype("M8[D]"), 0, np.array([0, 0, 3, 1, 4], "M8[D]")),
        (X.astype("M8[D]"), np.datetime64("NaT"), np.array(["NaT", "NaT", 3, 1, 4], "M8[D]")),
        (X.astype("m8[D]"), np.timedelta64(1, "h"), np.array([1, 1, 72, 24, 96], "m8[h]")),
    ],
)
def test_a_fill_widens_the_result_as_in_where(column, fill, wanted):
    got = scanjit.scan(lambda s: s, column, emit=lambda s, x: lag(x, 2, fill))
    assert got.dtype == wanted.dtype
    assert_array_equal(got, wanted)


def test_a_value_that_follows_from_the_row_may_be_lagged():
    got = scanjit.scan(lambda s, x, y: lag(x * y + 1, 1, -1), (X, X[::-1]))
    assert got.tolist() == [-1, 16, 2, 17, 2]


def test_the_gap_between_times():
    t = np.array([0, 1, 3], "datetime64[s]")

    def step(s, x, t):
        return x + np.exp2((lag(t, 1) - t) / np.timedelta64(1, "s")) * (s - x)

    assert scanjit.scan(step, (np.array([8.0, 0, 16]), t), start="x").tolist() == [8, 4, 13]
    assert scanjit.scan(lambda s, t: t - lag(t, 1, t), t).astype(int).tolist() == [0, 1, 2]


@pytest.mark.parametrize("type", [np.float32, np.float64])
def test_an_expression_s_parameter_is_a_lag_and_a_real_number_at_once(type):
    got = scanjit.scan("lag(x, n) + 2 / (n + 1)", X.astype(type), parameters={"n": 3})
    assert got.tolist() == [0.5, 0.5, 0.5, 3.5, 1.5]
    far = scanjit.scan("lag(x, n) + (n - 16777216)", X.astype(type), parameters={"n": 2**24 + 1})
    assert far.tolist() == [1] * 5


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda s, x: lag(s + x, 1), "an earlier state in the state"),
        (lambda s, x: lag(lag(x, 1), 1), r"write lag\(x, 3\)"),
        (lambda s, x: lag(x, x), "cannot depend on a column or the state"),
        (lambda s, x: lag(x, s + 1), "cannot depend on a column or the state"),
        (lambda s, x: lag(x, 1.5), "must be an integer"),
        (lambda s, x: lag(x, -1), "negative"),
        (lambda s, x: lag(x, 1, None), "np.nan"),
        (lambda s, x: lag(x, 1, 2**40), "cannot hold"),
        (lambda s, x: (x - lag(x, 1)) * (2 if isinstance(x, np.int32) else 1), "isinstance"),
    ],
)
def test_refusals(step, message):
    with pytest.raises(scanjit.Error, match=message):
        scanjit.scan(step, X)


def test_a_lag_outside_a_traced_function_is_refused():
    with pytest.raises(scanjit.OperatorError, match="function that scanjit traces"):
        lag(X, 1)


def test_a_test_for_nulls_is_refused_unless_they_are_left_out():
    def step(s, x):
        return s if x is None else s + x

    data = pl.Series([3.0, None, 4.0])
    with pytest.raises(scanjit.OperatorError, match="nulls='hold'"):
        scanjit.scan(step, data)
    assert scanjit.scan(step, data, nulls="hold").to_list() == [3, 3, 7]
    assert scanjit.scan(step, data, nulls="skip").to_list() == [3, None, 7]
    with pytest.raises(scanjit.OperatorError, match="nulls='hold'"):
        scanjit.scan(lambda s, x: s if lag(x, 1) is None else s + 1, data)


def doubling(s, x):
    return where(x > 0, 2 * s, 1)


@pytest.mark.parametrize("nulls", ["skip", "hold"])
def test_the_audit_leaves_out_the_rows_that_the_scan_does(nulls):
    options = {"start": 1, "nulls": nulls}
    rows = [1.0] * 40 + [None] + [1.0] * 40
    assert scanjit.scan(doubling, pl.Series(rows), start=1)[-1] == 2**40
    assert scanjit.scan(doubling, pl.Series([1.0, None] * 60), **options)[-2] == 2**60
    with pytest.raises(scanjit.OperatorError, match="beyond the 64 bits"):
        scanjit.scan(doubling, pl.Series(rows), **options)
    # Here the one row that would reset the counter is missing, by a lag that only `emit` reads.
    data = pl.DataFrame({"x": [1.0] * 40 + [0.0] + [1.0] * 40, "y": rows[1:] + [1.0]})
    with pytest.raises(scanjit.OperatorError, match="beyond the 64 bits"):
        scanjit.scan(doubling, data, emit=lambda s, y: (s, lag(y, 1)), **options)


def test_the_audit_goes_on_from_a_state_by_its_keys():
    scan = scanjit.compile(doubling, start=1, nulls="hold", emit=lambda s, x: s * x + s % 3)
    _, state = scan.scan({"x": np.ones(61), "g": np.arange(61) > 0}, by="g", return_state=True)
    options = {"by": "g", "initial_state": state}
    assert scan.scan({"x": np.ones(9), "g": np.arange(9) == 0}, **options)[-1] == 2**9 + 2
    with pytest.raises(scanjit.OperatorError, match="beyond the 64 bits"):
        scan.scan({"x": np.ones(9), "g": np.arange(9) < 8}, **options)


def test_the_audit_follows_lags_and_windows():
    ones = np.ones(100)
    assert scanjit.scan(doubling, ones, start=1, window=62)[-1] == 2**62
    assert scanjit.scan(doubling, ones, start=1, window=62, on=np.arange(100))[-1] == 2**62
    with pytest.raises(scanjit.OperatorError, match="beyond the 64 bits"):
        scanjit.scan(doubling, ones, start=1, window=64)

    def step(s, x, n):
        return doubling(s, lag(x, n))

    assert scanjit.scan(step, ones, start=1, parameters={"n": 40})[-1] == 2**60
    with pytest.raises(scanjit.OperatorError, match="beyond the 64 bits"):
        scanjit.scan(step, ones, start=1, parameters={"n": 30})
