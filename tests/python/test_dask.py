"""Dask's arrays and frames, against the same call on all the rows in one process."""

import os
import subprocess
import sys
import zlib

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import scanjit
from dask.callbacks import Callback
from distributed import Client, LocalCluster
from scanjit._partitions import Job

EMA = scanjit.compile("acc + k * (x - acc)", start="first", parameters={"k": 0.1})
HASH = scanjit.compile("[](uint64_t s, uint64_t x) { return 31 * s + x; }")
NO_MONOID = scanjit.compile("[](uint64_t s, uint64_t x) { return (s ^ x) * 16777619; }", start=0)
# A delay, and two levels.
CHANGES = scanjit.compile("""
    struct S { int64_t last, sum, peak; };
    S first(int64_t n) { return {n, 0, 0}; }
    S step(S s, int64_t n) { s.sum += n > s.last ? 1 : -1; return {n, s.sum, max(s.peak, s.sum)}; }
""")

CHUNKS = (0, 1, 2, 300, 0, 597, 100, 0)
ROWS = sum(CHUNKS)


@pytest.fixture(autouse=True)
def in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(7)
    return pd.DataFrame(
        {
            "x": random.normal(size=ROWS),
            "n": random.integers(0, 100, ROWS),
            "g": random.integers(0, 200, ROWS),
            "name": random.choice(["ash", "elm", "oak"], ROWS),
            "price": random.choice([0.0, -0.0, 1.5, np.nan], ROWS),
            "day": np.arange(ROWS) // 70 % 3,
        },
        index=np.arange(ROWS) % 11,
    )


def lazily(frame, chunks=CHUNKS):
    """With unknown divisions, and some empty partitions."""
    ends = np.cumsum(chunks)
    return dd.from_map(lambda end, rows: frame.iloc[end - rows : end], ends, chunks, meta=frame[:0])


def assert_same(lazy, expected):
    (computed,) = dask.compute(lazy)
    if isinstance(expected, dict):
        assert list(lazy) == list(expected)
        for name in expected:
            assert_same(lazy[name], expected[name])
    elif isinstance(expected, pd.DataFrame | pd.Series):
        assert type(computed) is type(lazy._meta) is type(expected)
        pd.testing.assert_frame_equal(
            pd.DataFrame(computed), pd.DataFrame(expected), check_index_type=False, rtol=1e-12
        )
    else:
        assert lazy.dtype == computed.dtype == expected.dtype
        assert np.shape(computed) == np.shape(expected)
        if expected.dtype.kind == "f":
            np.testing.assert_allclose(computed, expected, rtol=1e-12, atol=1e-14)
        else:
            np.testing.assert_array_equal(computed, expected)


def check(scan, data, lazy, **options):
    assert_same(scan.scan(lazy, **options), scan.scan(data, **options))
    assert_same(scan.reduce(lazy, **options), scan.reduce(data, **options))


@pytest.fixture
def chained(monkeypatch):
    """The partitions that ran from their real state, and not from a predicted one."""
    found = []
    settle = Job.settle

    def watched(job, rows, link, before, attempt):
        if before is not None and not (before.predicted and attempt):
            found.append(rows)
        return settle(job, rows, link, before, attempt)

    monkeypatch.setattr(Job, "settle", watched)
    return found


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("scan", [HASH, NO_MONOID])
def test_one_segment(scan, reverse):
    x = np.arange(ROWS, dtype=np.uint64)
    check(scan, x, da.from_array(x, (CHUNKS,)), reverse=reverse)


@pytest.mark.parametrize("axis", [0, -2, 2])
def test_an_axis(axis):
    n = np.random.default_rng(1).integers(0, 9, (7, 8, 9))
    check(CHANGES, n, da.from_array(n, (3, 2, 4)), axis=axis)


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(
    "segments",
    [{}, {"by": "g"}, {"by": ["name", "price"]}, {"runs": "day"}, {"runs": ["day", "name"]}],
    ids=str,
)
def test_frames(frame, chained, segments, reverse):
    check(EMA, frame, lazily(frame), reverse=reverse, **segments)
    check(CHANGES, frame, lazily(frame), reverse=reverse, **segments)
    assert not chained


def test_categories_that_differ_between_partitions(frame):
    lazy = lazily(frame).astype({"name": "category"})
    assert_same(EMA.scan(lazy, by="name"), EMA.scan(frame, by="name"))


def test_series_and_arrays_as_columns(frame):
    lazy = lazily(frame)
    assert_same(EMA.scan(lazy.x, by=lazy.g), EMA.scan(frame.x, by=frame.g))
    assert_same(EMA.reduce(lazy.x, by=lazy.g), EMA.reduce(frame.x, by=frame.g))
    x, g = frame.x.to_numpy(), frame.g.to_numpy()
    check(EMA, {"x": x, "g": g}, {"x": da.from_array(x, 300), "g": da.from_array(g, 70)}, by="g")
    assert_same(EMA.reduce(da.from_array(x, 300), by=g), EMA.reduce(x, by=g))
    unknown = da.from_array(x, 300)
    check(EMA, x[x > 0], unknown[unknown > 0])


def test_series_with_different_rows_are_refused():
    x = dd.from_pandas(pd.Series(np.arange(8.0)), 2)
    for columns in ((x, x[x > 3]), (x[x > 3], x)):
        with pytest.raises(scanjit.ArgumentError, match="different rows"):
            scanjit.scan("acc + a * b", columns).compute()


def test_options(frame):
    options = {"bind": {"x": "price"}, "parameters": {"k": 0.5}, "initial_state": 3.0}
    check(EMA, frame.fillna(2), lazily(frame).fillna(2), by="g", **options)
    options = {"exclusive": True, "outputs": ["peak", "last"], "initial_state": {"sum": 5}}
    assert_same(CHANGES.scan(lazily(frame), **options), CHANGES.scan(frame, **options))


def test_no_rows_and_no_inputs(frame):
    check(EMA, frame[:0], lazily(frame, (0, 0, 0)), initial_state=4.0)
    check(EMA, frame[:0], lazily(frame, (0, 0, 0)), by="g")
    count = scanjit.compile("int64_t step(int64_t s) { return s + 1; }")
    assert_same(count.scan(lazily(frame), by="g"), frame.groupby("g").cumcount().rename("out") + 1)


def test_keep(frame):
    rises = scanjit.compile("""
        struct S { int64_t last; bool rose; };
        S step(S s, int64_t n) { return {n, n > s.last}; }
        int64_t emit(S s) { return s.last; }
        bool keep(S s) { return s.rose; }""")
    kept = rises.scan(lazily(frame), runs="day").compute()
    assert kept.tolist() == rises.scan(frame, runs="day").tolist()
    n = frame.n.to_numpy()
    assert_same(rises.scan(da.from_array(n, (CHUNKS,))), rises.scan(n))
    with pytest.raises(scanjit.ArgumentError, match="only 'runs'"):
        rises.scan(lazily(frame), by="g")


def test_a_result_pairs_with_the_rows_of_its_frame(frame, tmp_path):
    lazily(frame.reset_index(drop=True)).to_parquet(tmp_path, write_index=False)
    lazy = dd.read_parquet(tmp_path)
    lazy["ema"] = EMA.scan(lazy, by="g")
    expected = EMA.scan(frame, by="g") - frame.n
    np.testing.assert_allclose((lazy.ema - lazy.n).compute(), expected)
    np.testing.assert_array_equal(lazy.compute().x, frame.x)
    # The planner must not filter the rows before the scan.
    later = lazy[lazy.n > 50]
    np.testing.assert_allclose((later.ema - later.n).compute(), expected[frame.n.to_numpy() > 50])


def test_a_map_that_fails_is_repaired(chained):
    floored = scanjit.compile("[](int s, int x) { return max(s + x, 0); }", start=0)
    x = np.ones(500, np.int32)
    x[250] = 2**31 - 1
    assert_same(floored.scan(da.from_array(x, 100)), floored.scan(x))
    assert len(chained) == 2


def test_exact_gives_the_bits_of_the_loop(frame):
    ema = scanjit.compile("acc + 0.01 * (x - acc)", start="first", exact=True)
    assert ema.scan(lazily(frame)).compute().equals(ema.scan(frame))


def test_a_call_runs_no_task_and_keeps_what_it_captured(frame):
    x = da.arange(10.0, chunks=3)
    with Callback(start=lambda graph: pytest.fail("a graph ran")):
        EMA.reduce(lazily(frame), by="name")
        results = [scanjit.reduce(lambda o, i: o + k * i, x, start=0.0) for k in (1, 2)]  # noqa: B023
    assert dask.compute(*results) == (45, 90)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "g", "order_by": "n"}, "sort the rows"),
        ({"offsets": [0, ROWS]}, "has no 'offsets'"),
        ({"return_state": True}, "has no 'return_state'"),
        ({"by": "g", "parameters": {"k": [0.1, 0.2]}}, "the same for every segment"),
        ({"parameters": {"k": da.ones(3).mean()}}, "compute it first"),
        ({"by": "nothing"}, "the data has 'x'"),
        ({"by": np.zeros(ROWS)}, "all Dask's series"),
        ({"by": dd.from_pandas(pd.Series(np.zeros(ROWS)), 2)}, "partitioned differently"),
        ({"outputs": ["nothing"]}, "no output 'nothing'"),
    ],
)
def test_refusals(frame, options, message):
    with pytest.raises(scanjit.ArgumentError, match=message):
        EMA.scan(lazily(frame), **options)


def test_dask_is_optional():
    script = "import sys, scanjit; scanjit.compile('acc + x'); assert 'dask' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_cluster_that_loses_a_worker(frame, tmp_path):
    crc = scanjit.compile("""
        uint32_t init() { return ~0u; }
        uint32_t step(uint32_t s, uint8_t x) {
          s ^= x;
          for (int i = 0; i < 8; ++i) s = s >> 1 ^ (s & 1 ? 0xEDB88320 : 0);
          return s;
        }
        uint32_t emit(uint32_t s) { return ~s; }""")
    data = da.random.default_rng(3).integers(0, 256, 4_000_000, np.uint8, chunks=500_000)
    expected_crc = zlib.crc32(data.compute())
    marker = tmp_path / "killed"

    def die_once(partition):
        # By now this worker holds summaries and states, which are lost with it.
        if len(partition) == CHUNKS[3]:
            try:
                with marker.open("x") as file:
                    file.write(str(os.getpid()))
            except FileExistsError:
                return partition
            os._exit(1)
        return partition

    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path,
        ) as cluster,
        Client(cluster) as client,
    ):
        assert crc.reduce(data).compute() == expected_crc
        workers = set(client.run(os.getpid).values())
        changes = CHANGES.scan(lazily(frame), by="g")
        assert_same(changes.map_partitions(die_once, meta=changes), CHANGES.scan(frame, by="g"))
        assert int(marker.read_text()) in workers


@pytest.mark.parametrize("rows", [700, 1_500, 20_000])
def test_a_product_comes_back_from_where_a_summary_underflows(rows):
    x = np.ones(50_000)
    x[0], x[1000:1002], x[2000] = 1e30, 1e-165, 1e300
    result = scanjit.scan(np.multiply, da.from_array(x, chunks=rows)).compute()
    np.testing.assert_allclose(result, np.cumprod(x), 1e-14)


def test_a_probability_leaves_one_in_a_later_partition():
    x = da.from_array(np.repeat([1.01, 0.99], [10_000, 50_000]), chunks=5_000)
    assert 0 < scanjit.scan("acc * x / (acc * x + 1 - acc)", x, start=0.5)[-1].compute() < 1e-100


def test_an_array_valued_parameter_takes_an_array():
    scan = scanjit.compile("long c[2]; long step(long s, long x) { return c[0] * s + c[1] * x; }")
    lazy = scan.scan(da.ones(4, chunks=3, dtype=np.int64), parameters={"c": np.array([10, 7])})
    assert lazy.compute().tolist() == [7, 77, 777, 7777]


@pytest.mark.parametrize("nulls", ["skip", "hold"])
@pytest.mark.parametrize("reverse", [False, True])
def test_nulls_cross_partitions(frame, nulls, reverse):
    # Some groups have no value in their last partitions, and some none at all.
    missing = (frame.n < 50) | (frame.g < 5) | (np.arange(ROWS) > 850)
    frame = frame.assign(
        x=frame.n.astype("Int64").mask(missing), g=frame.g.astype("Int64").mask(frame.g > 190)
    )
    scan = scanjit.compile("3 * acc + x", nulls=nulls)
    for options in ({"by": "g"}, {"runs": "day"}):
        for call in (scan.scan, scan.reduce):
            lazy = call(lazily(frame), reverse=reverse, **options)
            expected = call(frame, reverse=reverse, **options)
            assert lazy.dtype == "Int64"
            pd.testing.assert_series_equal(lazy.compute(), expected)

    grid = np.ma.array(frame.n, mask=missing).reshape(-1, 4)
    for call in (scan.scan, scan.reduce):
        lazy = call(da.from_array(grid, chunks=(30, 3)), axis=0, reverse=reverse)
        assert lazy.compute().tolist() == call(grid, axis=0, reverse=reverse).tolist()


def test_times_cross_partitions(frame):
    stamps = pd.to_datetime(frame.n * np.arange(ROWS), unit="s").dt.tz_localize("Europe/Paris")
    latest = scanjit.scan(np.maximum, lazily(frame.assign(t=stamps)).t)
    pd.testing.assert_series_equal(latest.compute(), stamps.cummax().rename("t"))
    days = frame.n.to_numpy().astype("datetime64[D]")
    assert scanjit.reduce(np.maximum, da.from_array(days, chunks=300)).compute() == days.max()
    gaps, hour = da.from_array(np.diff(days), chunks=300), np.timedelta64(24, "h")
    assert scanjit.reduce(np.add, gaps, initial_state=hour).compute() == days[-1] - days[0] + hour
    with pytest.raises(scanjit.ArgumentError, match="NaT"):
        scanjit.scan(np.add, gaps, initial_state=np.timedelta64("NaT", "D"))


def test_lags_and_windows_are_refused_with_the_reason(frame):
    for operator, options in (("x - lag(x, 1)", {}), ("acc + x", {"window": 3})):
        with pytest.raises(scanjit.ArgumentError, match="rows of the partitions before"):
            scanjit.scan(operator, lazily(frame), **options)
