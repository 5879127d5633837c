"""After `compile`, a `run` with the same options compiles nothing."""

import platform
import shlex
from pathlib import Path

import numpy as np
import pytest

EMA = "acc + 0.25f * (x - acc)"
COUNT = "long step(long total, long n) { return total + n; }"
LAGGED = "long step(long total, long n) { return total + n - lag(n, 2); }"
PEAKS = """float step(float high, float x) { return max(high, x); }
           bool keep(float high, float x) { return x == high; }"""
TABLES = {
    "shuffled.csv": "g,t,x,n\na,1,1,1\nb,2,2,2\na,3,3,3\nb,4,4,4\n",
    "sorted.csv": "g,t,x,n\na,5,1,1\na,6,2,2\nb,7,3,3\n",
    "gaps.csv": "g,t,x,n\na,8,1,\nb,9,,2\na,10,3,3\na,11,4,4\n",
    "one.csv": "g,t,x,n\na,12,1,1\n",
}
SAVED = "--initial-state state.csv --final-state state.csv"

portable = pytest.mark.skipif(platform.machine() != "x86_64", reason="the targets are x86-64's")


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


def entries(cache):
    return {path.name for path in cache.iterdir()}


@pytest.mark.parametrize(
    ("source", "options"),
    [
        (EMA, "--by g --final"),
        (EMA, f"--by g --order-by t --reverse {SAVED}"),
        (EMA, "--runs t --exclusive --final-state state.csv"),
        (EMA, "--length 2 --nulls hold"),
        (EMA, f"--by g --nulls hold --window 3 --on t --min-rows 2 {SAVED}"),
        (COUNT, "--order-by t --nulls skip --final"),
        (COUNT, "--window 2"),
        (LAGGED, "--heads t"),
        (LAGGED, f"--by g --nulls skip --strategy serial {SAVED}"),
        (PEAKS, "--runs g"),
    ],
)
def test_no_rows_make_a_run_compile(scanjit, cache, source, options):
    arguments = shlex.split(options)
    scanjit("compile", "-e", source, "--device", "cpu", *arguments)
    assert not Path("state.csv").exists()
    warm = entries(cache)
    for name, text in TABLES.items():
        if name == "gaps.csv" and "--nulls" not in options:
            continue
        Path(name).write_text(text)
        scanjit.run(source, name, *arguments)
        assert entries(cache) == warm, name


def test_a_config_needs_no_value_for_a_parameter(scanjit, cache):
    Path("c.toml").write_text(
        '[operators.total]\nby = "g"\nfinal = true\ndevice = "cpu"\n'
        'source = "extern long k; long step(long s, long n) { return s + k * n; }"\n'
    )
    Path("in.csv").write_text(TABLES["shuffled.csv"])
    scanjit("compile", "c.toml")
    assert scanjit.stats("run", "c.toml", "in.csv", "--set", "k=3")["cache"] == "disk"


def test_an_input_gives_its_types_and_shape(scanjit, cache, save):
    folder = save(x=np.ones((3, 5, 4), np.float16), y=np.ones((3, 5, 4)))
    arguments = ["-e", "acc + x * y", folder, "--axis", "1", "--device", "cpu"]
    scanjit("compile", *arguments)
    assert scanjit.stats("run", *arguments, "-o", "out")["cache"] == "disk"


@portable
@pytest.mark.parametrize("length", [7, 50_000])
def test_a_portable_cache_that_is_read_only_gives_the_same_numbers(scanjit, cache, save, length):
    x = np.random.default_rng(1).standard_normal(100_000, np.float32)
    x[[99_000, 99_003, 99_500]] = np.inf, -np.inf, np.nan
    options = ["-e", EMA, save(x=x), "--length", length, "--device", "cpu"]
    assert scanjit.stats("run", *options, "-o", "native")["cache"] == "miss"

    scanjit("cache", "clear")
    scanjit("compile", *options, "--arch", "x86-64-v2")
    for path in [*cache.iterdir(), cache]:
        path.chmod(path.stat().st_mode & ~0o222)
    assert scanjit.stats("run", *options, "-o", "portable")["cache"] == "disk"
    cache.chmod(0o700)
    np.testing.assert_array_equal(np.load("portable/out.npy"), np.load("native/out.npy"))


@portable
def test_a_pinned_target_takes_no_other_entry(scanjit, save):
    options = ["-e", COUNT, save(n=np.arange(4)), "--length", 2, "--device", "cpu"]
    scanjit("compile", *options, "--arch", "x86-64-v2")
    for target, found in ("x86-64-v2", "disk"), ("cpu", "miss"):
        scanjit.environment["SCANJIT_CPU_TARGET"] = target
        assert scanjit.stats("run", *options, "-o", "out")["cache"] == found


def test_a_target_that_is_not_known_is_refused(scanjit):
    done = scanjit("compile", "-e", EMA, "--arch", "x86-64-v9", status=1)
    assert "'x86-64-v9' is not an architecture" in done.stderr
    scanjit.environment["SCANJIT_CPU_TARGET"] = "x86-64-v9"
    assert "SCANJIT_CPU_TARGET is 'x86-64-v9'" in scanjit("compile", "-e", EMA, status=3).stderr
