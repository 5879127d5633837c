"""Runs the code in docs/recipes.md, and holds its results against pandas, Polars or a loop."""

import contextlib
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.filterwarnings("error::scanjit.OperatorWarning")

PAGE = (Path(__file__).parents[2] / "docs" / "recipes.md").read_text()
OPENING, *SECTIONS = PAGE.split("\n## ")
RECIPES = dict(section.split("\n", 1) for section in SECTIONS)


@pytest.fixture
def run(tmp_path):
    """Gives the variables of one recipe, which may need only the page's opening."""

    def run(title):
        scope = {}
        with contextlib.chdir(tmp_path):
            for code in re.findall(r"```python\n(.*?)```", OPENING + RECIPES[title], re.DOTALL):
                exec(code, scope)
        return SimpleNamespace(**scope)

    return run


def by_ticker(trades, function):
    return trades.groupby("ticker", group_keys=False).apply(function).sort_index()


def test_every_recipe_has_a_test():
    assert set(re.findall(r'run\("(.*)"\)', Path(__file__).read_text())) >= RECIPES.keys()


def test_skipping_nulls(run):
    page = run("Skipping nulls")
    trades, tickers = page.trades, page.trades.ticker
    assert trades.price.isna().any()
    assert_allclose(page.turnover, (trades.price * trades["size"]).groupby(tickers).cumsum(), 1e-12)
    assert_array_equal(page.high, trades.price.groupby(tickers).cummax().groupby(tickers).ffill())
    assert_array_equal(page.last_price, trades.price.groupby(tickers).ffill())


def test_a_time_decayed_average(run):
    page = run("A time-decayed average")
    average = pl.col("price").ewm_mean_by("time", half_life="10m").over("ticker")
    assert_allclose(page.decayed, pl.from_pandas(page.trades).select(average)["price"], 1e-12)


def test_bollinger_bands(run):
    page = run("Bollinger bands")
    for got, options in [
        (page.by_rows, {"window": 2000, "min_periods": 200}),
        (page.by_time, {"window": "6h", "on": "time"}),
    ]:
        windows = [
            each[["time", "price"]].rolling(**options) for _, each in page.trades.groupby("ticker")
        ]
        mean = pd.concat(each["price"].mean().set_axis(each.obj.index) for each in windows)
        spread = pd.concat(2 * each["price"].std(0).set_axis(each.obj.index) for each in windows)
        wanted = pd.concat([mean - spread, mean, mean + spread], axis=1).sort_index()
        assert list(got) == ["lower", "middle", "upper"]
        assert_allclose(got, wanted.mask(page.trades.price.isna(), axis=0), 1e-7)
    _, stats = page.bollinger.scan(page.trades, by="ticker", window=2000, return_stats=True)
    assert stats.kernel == "window"


def test_a_stochastic_oscillator(run):
    page = run("A stochastic oscillator")
    low = by_ticker(page.trades, lambda each: each.price.rolling(1000, 14).min())
    high = by_ticker(page.trades, lambda each: each.price.rolling(1000, 14).max())
    k = 100 * (page.trades.price - low) / (high - low)
    assert_array_equal(page.k, k)
    d = by_ticker(page.trades.assign(k=k), lambda each: each.k.rolling(3).mean())
    assert_allclose(page.d, d, 0, 1e-9)


def test_session_vwap(run):
    page = run("Session VWAP")
    sums, wanted = {}, []
    for time, ticker, price, size in page.trades.itertuples(index=False):
        day = sums.setdefault((ticker, time.date()), [0, 0])
        visit = sums.setdefault(ticker, [0, 0, time])
        if not np.isnan(price):
            if time - visit[2] > pd.Timedelta("2min"):
                visit[:2] = 0, 0
            day[:] = day[0] + price * size, day[1] + size
            visit[:] = visit[0] + price * size, visit[1] + size, time
        wanted.append([each[0] / each[1] if each[1] else np.nan for each in (day, visit)])
    assert_allclose(np.transpose([page.vwap, page.visit_vwap]), wanted, 1e-12)


def test_a_keyed_service(run):
    page = run("A keyed service")
    wanted = by_ticker(
        page.trades, lambda each: each.price.ewm(alpha=0.1, adjust=False, ignore_na=True).mean()
    )
    assert_allclose(pd.concat(page.answers), wanted, 1e-12)
    last = wanted.groupby(page.trades.ticker).last().drop("CCC")
    latest = pd.DataFrame(page.latest).set_index("ticker").sort_index()
    assert_allclose(latest["out"], last, 1e-12)
