"""Times and durations in a traced function, against its Python loop, pandas and Polars."""

import datetime
import itertools

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scanjit
from numpy.testing import assert_allclose, assert_array_equal
from scanjit import where

SECOND, DAY = np.timedelta64(1, "s"), np.timedelta64(1, "D")
NAT = np.datetime64("NaT")
DATES = np.array(["2024-03-05", "2024-03-01", "2024-03-09"], "datetime64[D]")
RANDOM = np.random.default_rng(0)
GAPS = RANDOM.integers(0, 5 * 10**9, 30_000).astype("timedelta64[ns]")
TIMES = np.datetime64("2024-02-28T20:00") + np.cumsum(GAPS)
X = RANDOM.normal(size=len(TIMES))


def same(got, wanted):
    wanted = np.array(wanted)
    assert got.dtype == wanted.dtype
    assert_array_equal(got, wanted)


def loop(step, start, *columns):
    rows = zip(*columns, strict=True)
    return list(itertools.accumulate(rows, lambda s, row: step(s, *row), initial=start))[1:]


def decayed(state, x, t, halflife=SECOND):
    average, last = state
    return x + np.exp2(-((t - last) / halflife)) * (average - x), t


DECAYED = scanjit.compile(decayed, start=lambda x, t: (x, t), emit=lambda s: s[0], strategy="scan")


def test_the_latest_date_so_far():
    same(scanjit.scan(np.maximum, DATES), DATES[[0, 0, 2]])
    assert scanjit.reduce(np.minimum, DATES) == DATES[1]


@pytest.mark.parametrize("ufunc", [np.maximum, np.minimum, np.fmax, np.fmin])
def test_extremes_are_scans_with_nat_as_numpy_has_it(ufunc):
    times = np.where(np.isin(np.arange(len(X)), [0, 25_000]), NAT, TIMES + GAPS * 1000)

    def step(s, t, missing):
        return ufunc(s, where(missing, NAT, t))

    data = {"t": TIMES + GAPS * 1000, "missing": np.isnat(times)}
    start = lambda t, missing: where(missing, NAT, t)  # noqa: E731
    got = scanjit.scan(step, data, start=start, length=15_000, strategy="scan")
    same(got, ufunc.accumulate(times.reshape(2, -1), axis=1).ravel())


def test_an_average_with_a_half_life():
    t = np.array([0, 1, 3], "datetime64[s]")
    assert DECAYED.scan({"x": np.array([8.0, 0, 16]), "t": t}).tolist() == [8, 4, 13]


@pytest.mark.parametrize(
    "halflife", [np.timedelta64(90, "s"), datetime.timedelta(seconds=90), pd.Timedelta("90s")]
)
def test_that_average_agrees_with_pandas_and_polars(halflife):
    frame = pd.DataFrame({"x": X, "t": TIMES})
    got = DECAYED.scan(frame, parameters={"halflife": halflife})
    wanted = frame.x.ewm(halflife="90s", times=frame.t, adjust=False).mean()
    assert_allclose(got, wanted, 0, 1e-7)  # pandas rounds the times to doubles.
    frame = pl.DataFrame({"x": X, "t": TIMES})
    wanted = frame.select(pl.col("x").ewm_mean_by("t", half_life="90s"))["x"]
    assert_allclose(DECAYED.scan(frame, parameters={"halflife": halflife}), wanted, 0, 1e-9)


@pytest.mark.parametrize(
    "operator",
    ["acc + (1 - exp2(-gap)) * (x - acc)", lambda s, gap, x: s + (1 - np.exp2(-gap)) * (x - s)],
)
def test_start_names_the_column_that_starts_the_state(operator):
    data = {"gap": np.array([0.0, 1, 2]), "x": np.array([8.0, 0, 16])}
    assert scanjit.scan(operator, data, start="x").tolist() == [8, 4, 13]
    with pytest.raises(scanjit.ArgumentError, match="'y'"):
        scanjit.scan(operator, data, start="y")


def test_cpp_sees_ticks():
    same(scanjit.scan("max(acc, t)", DATES, start="first"), DATES[[0, 0, 2]].view(np.int64))
    with pytest.raises(scanjit.ArgumentError, match="'d' is a time.*ticks"):
        scanjit.scan("acc + t + d", {"t": DATES}, parameters={"d": DAY})


def test_a_sum_of_durations_is_a_scan():
    same(scanjit.scan(np.add, GAPS, strategy="scan"), np.cumsum(GAPS))

    def busy(state, t):
        total, last = state
        return total + where(np.isnat(last), 0, t - last), t

    got = scanjit.scan(busy, TIMES, start=(0, NAT), strategy="scan")
    same(got["out_0"], TIMES - TIMES[0])
    same(got["out_1"], TIMES)


def test_a_nat_never_enters_a_sum_that_is_scanned():
    gaps, nat = np.array([1, "NaT", 2], "timedelta64[s]"), np.timedelta64("NaT", "s")
    with pytest.raises(scanjit.ArgumentError, match="skip"):
        scanjit.scan(np.add, gaps)
    same(scanjit.scan(np.add, gaps, nulls="hold"), np.array([1, 1, 3], gaps.dtype))
    with pytest.raises(scanjit.ArgumentError, match="state 'out' has a NaT.*'serial'"):
        scanjit.scan(np.add, gaps[::2], initial_state=nat)
    assert np.isnat(scanjit.scan(np.add, gaps[::2], initial_state=nat, strategy="serial")).all()
    # One that is a parameter, or that the step makes, is never ruled out.
    padded = scanjit.compile(lambda s, d, more: s + d + more)
    assert padded.scan(gaps[::2], parameters={"more": SECOND}).astype(int).tolist() == [2, 5]
    assert np.isnat(padded.scan(gaps[::2], parameters={"more": nat})).all()
    made = scanjit.scan(lambda s, d, w: s + d * w, (gaps[[0, 0, 2]], np.array([2, np.nan, 1])))
    same(made, np.array([2, "NaT", "NaT"], gaps.dtype))


@pytest.mark.parametrize(
    "cutoff",
    [
        np.datetime64("2024-03"),
        datetime.date(2024, 3, 1),
        datetime.datetime(2024, 3, 1),
        datetime.datetime(2024, 3, 1, 2, tzinfo=datetime.timezone(datetime.timedelta(hours=2))),
        pd.Timestamp("2024-02-29 19:00", tz="America/New_York"),
    ],
)
def test_any_library_s_time_is_a_constant_on_either_side(cutoff):
    dates = pd.Series(DATES).dt.tz_localize("UTC")
    got = scanjit.scan(lambda s, t: s + (cutoff < t) * ((t - cutoff) // DAY), dates)
    assert got.tolist() == [4, 4, 12]


def test_a_captured_time_is_read_on_each_call_and_compiles_nothing():
    def later(days):
        return scanjit.scan(lambda s, t: t + days * DAY, DATES, return_stats=True)

    same(later(1)[0], DATES + 1)
    got, stats = later(30)
    same(got, DATES + 30)
    assert stats.cache == "memory"


def test_a_time_that_the_rows_unit_cannot_hold_is_refused():
    never = datetime.datetime.max
    assert scanjit.reduce(np.minimum, DATES, start=never) == DATES[1]
    assert scanjit.reduce(np.minimum, TIMES, start=np.datetime64("2262-04-11")) == TIMES[0]
    for step, options in [
        (np.minimum, {"start": never}),
        (lambda s, t: t < never, {}),
        (lambda s, t, end: t < end, {"parameters": {"end": [np.datetime64("2262-04-12")]}}),
    ]:
        with pytest.raises(scanjit.OperatorError, match=r"datetime64\[ns\], which cannot hold it"):
            scanjit.scan(step, TIMES, **options)


def test_a_time_for_each_segment():
    origins = [datetime.date(2024, 3, day) for day in (1, 2, 3)]
    got = scanjit.scan(lambda s, t, t0: t - t0, DATES, length=1, parameters={"t0": origins})
    same(got, np.array([4, -1, 6], "timedelta64[D]"))


def test_an_output_and_a_variable_of_one_name_each_keep_their_type():
    ages = scanjit.compile(np.minimum, emit=lambda first, x: (x - first) / DAY)
    got, state = ages.scan(DATES, return_state=True)
    same(got, [0.0, 0, 8])
    same(state["out"], DATES[1:2])


def test_a_state_with_a_time_continues():
    whole = DECAYED.scan({"x": X, "t": TIMES})
    _, state = DECAYED.scan({"x": X[:99], "t": TIMES[:99]}, return_state=True)
    same(state["out_1"], TIMES[98:99])
    rest = {"x": X[99:], "t": TIMES[99:]}
    assert_allclose(DECAYED.scan(rest, initial_state=state), whole[99:], 0, 1e-12)
    given = (whole[98], pd.Timestamp(TIMES[98]))
    assert_allclose(DECAYED.scan(rest, initial_state=given), whole[99:], 0, 1e-12)


def test_a_held_time_continues_in_another_unit():
    age = scanjit.compile(np.minimum, emit=lambda first, x: x - first, nulls="hold")
    _, state = age.scan(DATES, return_state=True)
    same(age.scan(np.array([NAT], "M8[h]"), initial_state=state), [np.timedelta64(8 * 24, "h")])


def test_months_follow_the_calendar():
    days = np.arange("1599-12-01", "2401-03-05", dtype="datetime64[D]")
    got = scanjit.scan(
        lambda s, t: t.astype("datetime64[M]"), days, emit=lambda s, t: {"month": s, "day": t - s}
    )
    same(got["month"], days.astype("datetime64[M]"))
    same(got["day"], days - days.astype("datetime64[M]"))


def test_a_start_in_a_coarser_unit_serves_unless_that_shows():
    def step(s, d):
        return s / 2 + d

    zero = np.timedelta64(0, "D")
    same(scanjit.scan(step, GAPS[:9], start=zero), loop(step, zero, GAPS[:9]))
    with pytest.raises(scanjit.OperatorError, match=r"Start from a timedelta64\[ns\]"):
        scanjit.scan(step, GAPS, start=DAY)


def test_the_audit_of_python_s_integers_takes_times():
    def step(state, t):
        return state[0] * 2, np.maximum(state[1], t)

    same(
        scanjit.scan(step, TIMES[:60], start=(1, TIMES[0]), initial_state=(1, TIMES[1]))["out_1"][
            :2
        ],
        TIMES[[1, 1]],
    )
    with pytest.raises(scanjit.OperatorError, match="beyond the 64 bits"):
        scanjit.scan(step, TIMES[:70], start=(1, TIMES[0]))


@pytest.mark.parametrize(
    ("step", "start", "message"),
    [
        (lambda s, t: s + t, "first", r"no add of datetime64\[D\] and datetime64\[D\]"),
        (lambda s, t: np.maximum(s, t), None, "no maximum of int and.*start='first'"),
        (lambda s, t: (s[0] + 1, t), (0, 0), "starts as int, and the step makes it datetime64"),
        (lambda s, t: t - s, "first", "starts as datetime64.*makes it timedelta64"),
        (lambda s, t: s + np.exp(t - DATES[0]), None, r"exp cannot be traced.*np.timedelta64\(1"),
        (lambda s, t: s + (t - DATES[0]).total_seconds(), None, r"d / np.timedelta64\(1"),
        (lambda s, t: where(t > s, t, DAY), "first", "no one type holds both"),
        (lambda s, t: where(t, t, s), "first", "where cannot be traced"),
        (lambda s, t: t + np.timedelta64(1, "M"), None, "NumPy has no add"),
        (lambda s, t: (t - DATES[0]).astype("timedelta64[M]"), None, "no exact value"),
        (lambda s, t: t.astype("datetime64"), None, "needs a unit"),
        (lambda s, t: t - DATES, None, "single times"),
        (lambda s, t: t + DAY * isinstance(t, np.datetime64), None, "isinstance"),
    ],
)
def test_refusals(step, start, message):
    with pytest.raises(scanjit.OperatorError, match=message):
        scanjit.scan(step, DATES, start=start)


def test_types_cannot_change_a_unit_and_can_give_ticks_one():
    with pytest.raises(scanjit.ArgumentError, match="astype"):
        scanjit.scan(np.maximum, DATES, types={"x": "datetime64[s]"})
    latest = scanjit.compile(np.maximum, types={"x": "datetime64[D]"})
    same(latest.scan(DATES.view(np.int64)), DATES[[0, 0, 2]])
    assert latest.analysis.parallel


def test_tests_that_a_frame_s_own_times_would_answer_are_refused():
    series = pd.Series(TIMES[:3])
    with pytest.raises(scanjit.OperatorError, match="tests the type of 't'"):
        scanjit.scan(lambda s, t: s + isinstance(t, pd.Timestamp), series)
    series[1] = pd.NaT
    with pytest.raises(scanjit.Error, match="skip"):
        scanjit.scan(lambda s, t: s if t is pd.NaT else t, series, start="first")
