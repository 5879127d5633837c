"""Uses every function, class, keyword and attribute of the package of release 0.1."""

import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scanjit
from scanjit import (
    Analysis,
    ArgumentError,
    DeviceError,
    Diagnostic,
    Engine,
    Error,
    OperatorError,
    OperatorWarning,
    Scan,
    Stage,
    Stats,
    where,
)

# Its result spells the rows that it saw, in their order.
SOURCE = "long base = 10; long step(long s, long x) { return s * base + x; }"
DIGITS = scanjit.compile(SOURCE)
X = np.arange(1, 7)
KEYS = np.array([1, 1, 0, 0, 1, 0])


@pytest.mark.parametrize(
    ("keywords", "rows", "finals"),
    [
        ({}, [1, 12, 123, 1234, 12345, 123456], 123456),
        ({"offsets": [0, 2, 2, 6]}, [1, 12, 3, 34, 345, 3456], [12, 0, 3456]),
        ({"ranges": ([0, 3], [2, 5])}, [1, 12, 0, 4, 45, 0], [12, 45]),
        ({"ranges": ([0, 1], [2, 4], [4, 0])}, [2, 23, 234, 0, 1, 12], [12, 234]),
        ({"length": 4}, [1, 12, 123, 1234, 5, 56], [1234, 56]),
        ({"heads": KEYS}, [1, 2, 23, 234, 5, 56], [1, 234, 56]),
        ({"runs": KEYS}, [1, 12, 3, 34, 5, 6], [12, 34, 5, 6]),
        ({"by": KEYS}, [1, 12, 3, 34, 125, 346], [125, 346]),
        ({"by": [KEYS, X > 3]}, [1, 12, 3, 4, 5, 46], [12, 3, 46, 5]),
        ({"by": KEYS, "order_by": -X}, [521, 52, 643, 64, 5, 6], [521, 643]),
        ({"ids": KEYS, "count": 3}, [1, 12, 3, 34, 125, 346], [346, 125, 0]),
        ({"length": 3, "parameters": {"base": [1, 0]}}, [1, 3, 6, 4, 5, 6], [6, 6]),
        ({"length": 3, "initial_state": 9}, [91, 912, 9123, 94, 945, 9456], [9123, 9456]),
    ],
)
def test_keywords_of_a_run(keywords, rows, finals):
    assert DIGITS.scan(X, **keywords).tolist() == rows
    assert DIGITS.reduce(X, **keywords).tolist() == finals
    assert scanjit.scan(SOURCE, X, **keywords).tolist() == rows
    assert scanjit.reduce(DIGITS, X, **keywords).tolist() == finals


def test_directions():
    assert DIGITS.scan(X.reshape(2, 3), axis=0).tolist() == [[1, 2, 3], [14, 25, 36]]
    assert DIGITS.scan(X, exclusive=True, reverse=True).tolist() == [65432, 6543, 654, 65, 6, 0]


def test_columns_in_and_out():
    out = np.zeros(6, np.int64)
    assert DIGITS.scan({"size": X, "other": KEYS}, bind={"x": "size"}, out=out) is out
    assert out[-1] == 123456
    assert DIGITS.reduce((X,)) == DIGITS.reduce(np.rec.fromarrays([X], names="x")) == 123456


def test_states():
    rows, state, stats = DIGITS.scan(X[:2], return_state=True, return_stats=True)
    assert (rows.tolist(), state["out"].item(), state["started"].item()) == ([1, 12], 12, True)
    assert DIGITS.reduce(X[2:], initial_state=state) == 123456
    state = {"out": np.array([7, 8]), "started": np.array([True, False])}
    assert DIGITS.scan(X, length=3, initial_state=state, final_state=state, outputs=[]) is None
    assert (state["out"].tolist(), state["started"].tolist()) == ([7123, 456], [True, True])

    assert isinstance(stats, Stats) and (stats.device, stats.repaired) == ("cpu", 0)
    assert stats.strategy in ("scan", "speculative", "serial") and stats.compile_ms >= 0
    assert stats.cache in ("miss", "disk", "memory")


def test_the_keywords_of_a_gpu_are_harmless_on_the_cpu():
    assert DIGITS.scratch_bytes(X, length=3) == DIGITS.scratch_bytes(X, reduce=True) == 0
    assert DIGITS.reduce(X, stream=None, scratch=None, wait=False) == 123456
    assert scanjit.devices()[0] == "cpu"


def test_a_python_step():
    def step(state, x, weight=1):
        total, odd = state
        return total + weight * x, odd + where(x % 2 == 1, 1, 0)

    scan = scanjit.compile(
        step,
        start=(0, 0),
        emit=lambda state: {"total": state[0], "odd": state[1]},
        keep=lambda state, x: x != 2,
        parameters={"weight": 2},
    )
    kept, offsets = scan.scan(X, length=3, return_offsets=True)
    assert (kept["total"].tolist(), kept["odd"].tolist()) == ([2, 12, 8, 18, 30], [1, 2, 0, 1, 1])
    assert offsets.tolist() == [0, 2, 5] and scan.analysis.compacts
    assert scanjit.reduce(np.multiply, X) == 720


def test_an_expression():
    keywords = {"start": "first", "types": {"acc": "float32"}, "parameters": {"k": 0.5}}
    rows = scanjit.scan("acc + k * (x - acc)", np.float32([8, 4, 2]), exact=True, **keywords)
    assert (rows.dtype, rows.tolist()) == (np.float32, [8, 6, 4])


@pytest.mark.parametrize("strategy", ["auto", "scan", "speculative", "serial"])
def test_strategies(strategy):
    rows, stats = scanjit.scan(SOURCE, X, start=9, strategy=strategy, return_stats=True)
    assert rows[-1] == 9123456 and strategy in ("auto", stats.strategy)


def test_an_engine_of_ones_own():
    engine = Engine(threads=1, cache_folder=Path("cache"), cache_max_bytes=2**30)
    scan = scanjit.compile(SOURCE, engine=engine)
    assert isinstance(scan, Scan) and scan.reduce(X) == 123456 and list(Path("cache").iterdir())
    assert pickle.loads(pickle.dumps(DIGITS)).reduce(X) == 123456


def test_frames():
    pd, pl, pa, dd = map(pytest.importorskip, ("pandas", "polars", "pyarrow", "dask.dataframe"))
    columns = {"g": ["b", "b", "a", "a", "b", "a"], "x": X}
    rows = [1, 12, 3, 34, 125, 346]
    frame = pd.DataFrame(columns, index=-X)
    assert DIGITS.scan(frame, by="g").to_dict() == dict(zip(-X, rows, strict=True))
    assert DIGITS.reduce(frame, by="g").to_dict() == {"b": 125, "a": 346}
    assert DIGITS.scan(pl.DataFrame(columns), by="g").to_list() == rows
    assert DIGITS.scan(pa.table(columns), by="g").to_pylist() == rows
    lazy = DIGITS.scan(dd.from_pandas(pd.DataFrame(columns), npartitions=2), by="g")
    assert lazy.compute(scheduler="synchronous").tolist() == rows


def test_analysis():
    found = DIGITS.analysis
    assert isinstance(found, Analysis) and found.parallel and not (found.rounds or found.compacts)
    assert (found.inputs, found.outputs) == ({"x": "int64"}, {"out": "int64"})
    assert (found.state, found.parameters) == ({"out": "int64"}, {"base": "int64"})
    assert (found.defaults, found.diagnostics, found.reason) == ({"base": 10}, [], "")
    assert found.start and "base" in DIGITS.explain() and "base" in str(found)
    (stage,) = found.stages
    assert isinstance(stage, Stage) and stage.summary and "Map" in stage.map
    assert (stage.state, stage.family, stage.level) == (["out"], "affine", 0)
    assert "encode" in stage.encode and "compose" in stage.compose and "decode" in stage.decode


def test_errors_and_warnings():
    with pytest.raises(OperatorError) as caught:
        scanjit.compile("\nint step(int s) { return t; }", file="mine.cpp")
    first = caught.value.diagnostics[0]
    assert isinstance(first, Diagnostic) and caught.value.code == first.code == "syntax"
    assert (first.severity, first.file, first.line, first.column) == ("error", "mine.cpp", 2, 26)
    assert first.message in first.text and "return t;" in str(caught.value)
    with pytest.raises(ArgumentError):
        DIGITS.scan(X, offsets=[0, 9])
    with pytest.warns(OperatorWarning):
        assert scanjit.compile("acc * x").analysis.diagnostics[0].code == "start-not-neutral"

    assert all(issubclass(kind, Error) for kind in (OperatorError, ArgumentError, DeviceError))
    assert issubclass(OperatorError, ValueError) and issubclass(ArgumentError, ValueError)
    assert issubclass(DeviceError, RuntimeError) and issubclass(OperatorWarning, UserWarning)


def test_the_module_runs_the_command():
    assert re.fullmatch(r"\d+\.\d+\.\d+", scanjit.__version__)
    printed = subprocess.check_output([sys.executable, "-m", "scanjit", "--version"], text=True)
    assert scanjit.__version__ in printed
