"""Times frames on the CPU: a lazy Polars expression beside Polars' own, and the cost of nulls.

The routes of a row take turns, and each figure is the least of its times. Every result is checked.
"""

import argparse
import functools
import time

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import scanjit

K = 0.1
EMA = {"start": "first", "parameters": {"k": K}}
STEP = "acc + k * (x - acc)"


def race(routes, repeats, clock=time.perf_counter):
    """Each route's least time in milliseconds, and its result."""
    results = [route() for route in routes]
    least = [np.inf] * len(routes)
    for _ in range(repeats):
        for i, route in enumerate(routes):
            start = clock()
            route()
            least[i] = min(least[i], 1e3 * (clock() - start))
    return least, results


def expressions(rows, repeats):
    print("| Keys | Groups | scanjit | Polars | Ratio |\n|---|--:|--:|--:|--:|")
    random, x = np.random.default_rng(0), pl.col("x")
    ours = scanjit.scan(STEP, x, by="g", **EMA)
    theirs = x.ewm_mean(alpha=K, adjust=False).over("g")
    for groups in (256, 65_536):
        numbers = pl.Series(random.integers(0, groups, rows))
        texts = pl.select("T" + pl.lit(numbers).cast(pl.String)).to_series()
        for kind, keys in {
            "Integers, together": numbers.sort(),
            "Integers, shuffled": numbers,
            "Text, together": texts.sort(),
            "Text, shuffled": texts,
            "Categorical, shuffled": texts.cast(pl.Categorical),
        }.items():
            frame = pl.DataFrame({"g": keys, "x": random.normal(size=rows)}).rechunk().lazy()
            (own, peer), results = race([frame.select(e).collect for e in (ours, theirs)], repeats)
            np.testing.assert_allclose(*results, atol=1e-12)
            print(f"| {kind} | {groups:,} | {own:.1f} ms | {peer:.1f} ms | {peer / own:.1f}x |")


def nulls(rows, repeats):
    """In one thread's processor time, which other work on the machine hardly changes."""
    print("| Data | Keys | No nulls | 5% nulls, skipped | Ratio |\n|---|---|--:|--:|--:|")
    random = np.random.default_rng(0)
    x, missing = random.normal(size=rows), random.random(rows) < 0.05
    numbers = random.integers(0, 4096, rows)
    compile = functools.partial(scanjit.compile, STEP, **EMA, engine=scanjit.Engine(threads=1))
    plain, skipping = compile(), compile(nulls="skip")
    makers = {
        "NumPy, NaN": lambda mask: np.where(mask, np.nan, x),
        "pandas, masked": lambda mask: pd.Series(pd.arrays.FloatingArray(x, mask)),
        "Polars": lambda mask: pl.Series(pa.array(x, mask=mask)),
        "PyArrow": lambda mask: pa.array(x, mask=mask),
    }
    for name, make in makers.items():
        whole, holed = make(np.zeros(rows, bool)), make(missing)
        for kind, keys in {"None": None, "Together": np.sort(numbers), "Shuffled": numbers}.items():
            routes = [
                lambda scan=scan, data=data, keys=keys: scan.scan(data, by=keys)
                for scan, data in ((plain, whole), (skipping, holed))
            ]
            (without, with_nulls), (_, result) = race(routes, repeats, time.thread_time)
            result = pa.array(result).to_numpy(zero_copy_only=False)
            expected = plain.scan(x[~missing], by=None if keys is None else keys[~missing])
            np.testing.assert_allclose(result[~missing], expected, atol=1e-12)
            assert np.isnan(result[missing]).all()
            times = f"{without:.1f} ms | {with_nulls:.1f} ms | {with_nulls / without:.2f}"
            print(f"| {name} | {kind} | {times} |")


def main():
    suites = {"expressions": expressions, "nulls": nulls}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=suites, default=list(suites))
    parser.add_argument("--rows", type=int, default=2**22)
    parser.add_argument("--repeats", type=int, default=9)
    arguments = parser.parse_args()
    for name in arguments.suites:
        suites[name](arguments.rows, arguments.repeats)
        print()


if __name__ == "__main__":
    main()
