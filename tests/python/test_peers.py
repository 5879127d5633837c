"""Results agree with pandas, Polars, SciPy and zlib."""

import functools
import zlib

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scanjit
from numpy.testing import assert_allclose, assert_array_equal
from scanjit import where
from scipy import signal

ROWS = 50_000
RANDOM = np.random.default_rng(2)
X = RANDOM.normal(size=ROWS)
COLUMNS = {
    "g": RANDOM.choice(["ash", "birch", "cedar", "", "élan"], ROWS, p=[0.7, 0.2, 0.05, 0.04, 0.01]),
    "h": RANDOM.integers(-2, 2, ROWS),
    "x": X,
    "n": RANDOM.integers(-(2**40), 2**40, ROWS),
    "gaps": np.where(RANDOM.random(ROWS) < 0.6, np.nan, X),
}
PANDAS = pd.DataFrame(COLUMNS, index=RANDOM.permutation(ROWS))
POLARS = pl.DataFrame(COLUMNS, nan_to_null=True)
BYTES = RANDOM.integers(0, 256, ROWS, np.uint8)

# Weights fall by 1 - k a row. `spread` is the weighted sum of squares about the mean.
EWM = """
extern double k;
struct State { double weight, squared_weight, mean, spread; };
struct Moments { double mean, var; };
State step(State s, double x) {
  const double weight = (1 - k) * s.weight + 1;
  const double mean = s.mean + (x - s.mean) / weight;
  return {weight, (1 - k) * (1 - k) * s.squared_weight + 1, mean,
          (1 - k) * s.spread + (x - s.mean) * (x - mean)};
}
Moments emit(State s) { return {s.mean, s.spread / (s.weight - s.squared_weight / s.weight)}; }
"""


def scanned(call, *arguments, **options):
    """The result of a call that has to go through the monoid, with no segment run as the loop."""
    result, stats = call(*arguments, **options, return_stats=True)
    assert (stats.strategy, stats.repaired) == ("scan", 0)
    return result


@pytest.fixture(params=["auto", "scan"])
def scan(request):
    """Shuffled groups may run as the loop unless a scan is forced."""
    if request.param == "auto":
        return scanjit.scan
    return functools.partial(scanned, scanjit.scan, strategy="scan")


def agree(result, in_pandas, in_polars):
    """`result` gives ours for either frame."""
    pd.testing.assert_series_equal(
        result(PANDAS), in_pandas.loc[PANDAS.index], check_names=False, rtol=1e-10, atol=1e-12
    )
    ours = result(POLARS)
    assert isinstance(ours, pl.Series)
    assert_allclose(ours.to_numpy(), POLARS.select(in_polars).to_series().to_numpy(), 1e-10, 1e-12)


def test_grouped_ema(scan):
    agree(
        lambda frame: scan(
            "acc + k * (x - acc)", frame, by="g", start="first", parameters={"k": 0.1}
        ),
        PANDAS.groupby("g").x.ewm(alpha=0.1, adjust=False).mean().droplevel(0),
        pl.col("x").ewm_mean(alpha=0.1, adjust=False).over("g"),
    )


@pytest.mark.parametrize("moment", ["mean", "var"])
def test_adjusted_ewm(moment):
    ewm = scanjit.compile(EWM, parameters={"k": 0.05}, strategy="scan")
    in_polars = getattr(pl.col("x"), f"ewm_{moment}")(alpha=0.05, min_samples=1 + (moment == "var"))
    agree(
        lambda frame: scanned(ewm.scan, frame, by="g")[moment],
        getattr(PANDAS.groupby("g").x.ewm(alpha=0.05), moment)().droplevel(0),
        in_polars.over("g"),
    )


def test_cumsum_by_two_keys(scan):
    agree(
        lambda frame: scan("acc + n", frame, by=["g", "h"]),
        PANDAS.groupby(["g", "h"]).n.cumsum(),
        pl.col("n").cum_sum().over("g", "h"),
    )


def test_cummax(scan):
    agree(
        lambda frame: scan(np.maximum, frame, by="h", start="first"),
        PANDAS.groupby("h").x.cummax(),
        pl.col("x").cum_max().over("h"),
    )


def test_ffill(scan):
    agree(
        lambda frame: scan(
            lambda last, gaps: where(np.isnan(gaps), last, gaps), frame, by="g", start=np.nan
        ),
        PANDAS.groupby("g").gaps.ffill(),
        pl.col("gaps").forward_fill().over("g"),
    )


def section(b, a, z, x):
    """A biquad in transposed direct form II: its output, and its next two delays."""
    y = b[0] * x + z[0]
    return y, b[1] * x - a[1] * y + z[1], b[2] * x - a[2] * y


def test_lfilter_along_an_axis():
    b, a = signal.butter(2, 0.2)
    grid = X.reshape(-1, 4)
    biquad = scanjit.compile(
        lambda s, x: section(b, a, s[1:], x), start=(0, 0, 0), emit=lambda s: s[0], strategy="scan"
    )
    assert_allclose(
        scanned(biquad.scan, grid, axis=0), signal.lfilter(b, a, grid, axis=0), atol=1e-12
    )


def test_sosfilt():
    sections = signal.ellip(6, 0.5, 60, 0.15, output="sos")

    def step(state, x):
        delays = []
        for i, row in enumerate(sections):
            x, *after = section(row[:3], row[3:], state[2 * i : 2 * i + 2], x)
            delays += after
        return *delays, x

    ours = scanned(scanjit.scan, step, X, start=(0,) * 7, emit=lambda s: s[-1], strategy="scan")
    assert_allclose(ours, signal.sosfilt(sections, X), atol=1e-11)


def test_crc32():
    polynomial = 0xEDB88320

    def step(crc, byte):
        crc ^= byte
        for _ in range(8):
            crc = where(crc & 1, (crc >> 1) ^ polynomial, crc >> 1)
        return crc

    crc32 = scanjit.compile(
        step, start=np.uint32(2**32 - 1), emit=lambda crc: ~crc, strategy="scan"
    )
    offsets = [0, 0, 9, 30_000, ROWS]
    ours = scanned(crc32.reduce, BYTES, offsets=offsets)
    assert_array_equal(ours, [zlib.crc32(part) for part in np.split(BYTES, offsets[1:-1])])


def test_adler32():
    def step(sums, byte):
        low = (sums[0] + byte) % 65521
        return low, (sums[1] + low) % 65521

    start = (np.uint32(1), np.uint32(0))
    ours = scanned(
        scanjit.reduce, step, BYTES, start=start, emit=lambda s: s[1] << 16 | s[0], strategy="scan"
    )
    assert ours == zlib.adler32(BYTES)
