"""Each keyword, on NumPy arrays, against a plain loop or values worked out by hand."""

import itertools
import pickle

import numpy as np
import pytest
import scanjit
from numpy.testing import assert_allclose, assert_array_equal

X = np.array([3, 1, 4, 1, 5, 9, 2, 6])
KEYS = np.array([7, 7, 2, 2, 2, 7, 5, 5])
DIGITS = "10 * acc + x"
EMA = "double k = 0.5; double first(double x) { return x; }" + (
    "double step(double o, double x) { return o + k * (x - o); }"
)
BOUNDS = """
struct S { int64_t low = 99, high = -99; };
S step(S s, int64_t x) { return {min(s.low, x), max(s.high, x)}; }
"""
PEAKS = """
int64_t step(int64_t best, int64_t x) { return max(best, x); }
int64_t init() { return 0; }
bool keep(int64_t best, int64_t x) { return x == best; }
"""


@pytest.mark.parametrize(
    ("segments", "rows", "finals"),
    [
        ({}, [3, 31, 314, 3141, 31415, 314159, 3141592, 31415926], 31415926),
        ({"offsets": [0, 3, 3, 8]}, [3, 31, 314, 1, 15, 159, 1592, 15926], [314, 0, 15926]),
        ({"length": 3}, [3, 31, 314, 1, 15, 159, 2, 26], [314, 159, 26]),
        ({"heads": X == 1}, [3, 1, 14, 1, 15, 159, 1592, 15926], [3, 14, 15926]),
        ({"runs": KEYS}, [3, 31, 4, 41, 415, 9, 2, 26], [31, 415, 9, 26]),
        ({"by": KEYS}, [3, 31, 4, 41, 415, 319, 2, 26], [319, 415, 26]),
        ({"by": KEYS.astype(str).tolist()}, [3, 31, 4, 41, 415, 319, 2, 26], [319, 415, 26]),
        ({"by": KEYS, "order_by": X}, [13, 1, 14, 1, 145, 139, 2, 26], [139, 145, 26]),
        ({"by": [KEYS, X > 3]}, [3, 31, 4, 1, 45, 9, 2, 6], [31, 45, 1, 9, 2, 6]),
        ({"ids": KEYS % 3, "count": 3}, [3, 31, 4, 41, 415, 319, 4152, 41526], [0, 319, 41526]),
        ({"ranges": ([1, 5], [3, 8])}, [0, 1, 14, 0, 0, 9, 92, 926], [14, 926]),
        ({"ranges": ([0, 1], [3, 4], [0, 3])}, [3, 31, 314, 1, 14, 141, 0, 0], [314, 141]),
    ],
)
def test_segments(segments, rows, finals):
    assert scanjit.scan(DIGITS, X, **segments).tolist() == rows
    assert scanjit.reduce(DIGITS, X, **segments).tolist() == finals


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.int64])
@pytest.mark.parametrize("arranged", ["rising", "falling", "unsorted", "one returns", "shuffled"])
def test_many_rows_of_keys(arranged, dtype):
    random = np.random.default_rng(6)
    distinct = {"rising": np.arange(200), "falling": np.arange(200)[::-1]}
    distinct = distinct.get(arranged, random.permutation(200))
    # Heads fall on and beside the edges of the rows that one thread looks through.
    lengths = [2**16 - 1, 1, 1, 2**16 - 1, 32, 31, *random.integers(1, 99, 194)]
    keys = np.repeat(distinct, lengths).astype(dtype)
    if arranged == "one returns":
        keys[-1] = keys[0]
    elif arranged == "shuffled":
        random.shuffle(keys)
    x = random.integers(0, 99, len(keys))
    heads = np.r_[True, keys[1:] != keys[:-1]]
    first_rows = np.sort(np.unique(keys, return_index=True)[1])
    for view in (keys, np.repeat(keys, 2)[::2]):
        totals = np.bincount(keys.astype(int), x)[keys[first_rows].astype(int)]
        assert_array_equal(scanjit.reduce("acc + x", x, by=view), totals)
        totals = np.add.reduceat(x, np.flatnonzero(heads))
        assert_array_equal(scanjit.reduce("acc + x", x, runs=view), totals)
    assert_array_equal(scanjit.reduce("acc + x", x, heads=heads.astype(dtype)), totals)


def test_float_keys_compare_by_value():
    keys = np.repeat([0.0, -0.0, np.nan, -np.nan, 1], 40)
    for form in ("by", "runs"):
        assert scanjit.reduce("acc + 1", keys, **{form: keys}).tolist() == [80, 80, 40]
    assert scanjit.reduce("acc + 1", keys[:80], heads=keys[:80]).tolist() == [80]


def test_exclusive_and_reverse():
    assert scanjit.scan(DIGITS, X[:3], exclusive=True).tolist() == [0, 3, 31]
    assert scanjit.scan(DIGITS, X[:3], reverse=True).tolist() == [413, 41, 4]


def test_start():
    assert scanjit.reduce("acc * x", X, start=2) == 2 * X.prod()
    assert scanjit.reduce("acc * x", X, start="first") == X.prod()
    assert scanjit.reduce("acc + x", X, start=np.float32(0.5)) == np.float32(31.5)
    with pytest.warns(scanjit.OperatorWarning, match="not neutral") as caught:
        scanjit.reduce("x * acc", X)
    assert caught[0].filename == __file__


def test_parameters_take_one_value_or_one_for_each_segment():
    ema = scanjit.compile(EMA, parameters={"k": 0.25})
    x = np.array([0.0, 8.0, 0.0, 8.0])
    assert scanjit.scan(ema, x, length=2).tolist() == [0, 2, 0, 2]
    assert ema.scan(x, length=2, parameters={"k": np.float32(0.5)}).tolist() == [0, 4, 0, 4]
    assert ema.scan(x, length=2, parameters={"k": [1, 0]}).tolist() == [0, 8, 0, 0]
    assert ema.scan(x, runs=[1, 1, 2, 2], parameters={"k": x[:2] / 8}).tolist() == [0, 0, 0, 8]


def test_an_expression_takes_its_types_from_its_values():
    total = scanjit.reduce("acc * base + x", np.ones(19, np.int8), parameters={"base": 10})
    assert total == 1111111111111111111
    x = np.ones(2, np.float32)
    assert scanjit.scan("acc + k * x", x, start=0, parameters={"k": 0.5}).dtype == np.float32
    assert scanjit.scan("acc + x", x, types={"acc": np.float64}).dtype == np.float64
    assert scanjit.scan("acc + x", x.astype(np.float16)).dtype == np.float16
    assert scanjit.reduce("acc + (x < INFINITY) // of y", x) == 2


def test_columns_by_name_position_and_binding():
    a, b = X, X[::-1]
    records = np.rec.fromarrays([a.astype(">i2"), b.astype(np.int8)], names="a,b")
    for data in ({"a": a, "b": b, "unused": None}, (a, b), records):
        assert scanjit.reduce("acc + 2 * a - b", data) == X.sum()
    assert scanjit.reduce("acc + 2 * a - b", {"p": a, "b": b}, bind={"a": "p"}) == X.sum()
    assert scanjit.reduce("acc + 2 * a - b", a, bind={"b": b}) == X.sum()
    assert scanjit.scan("acc + 1", X, runs=KEYS, start=0).tolist() == [1, 2, 1, 2, 3, 1, 1, 2]


def test_several_outputs_are_a_mapping():
    bounds = scanjit.compile(BOUNDS)
    assert bounds.reduce(X) == {"low": 1, "high": 9}
    assert_array_equal(bounds.scan(X)["high"], np.maximum.accumulate(X))
    assert_array_equal(bounds.scan(X, outputs=["low"]), np.minimum.accumulate(X))


def test_out_may_be_the_input():
    x = X.copy()
    assert scanjit.scan("acc + x", x, out=x) is x
    assert_array_equal(x, X.cumsum())
    room = np.full(5, -1)
    assert scanjit.reduce(DIGITS, X, by=KEYS, out=room).tolist() == [319, 415, 26]
    assert room[3:].tolist() == [-1, -1]


def test_keep_packs_rows():
    kept, offsets = scanjit.scan(PEAKS, X, length=4, return_offsets=True)
    assert (kept.tolist(), offsets.tolist()) == ([3, 4, 5, 9], [0, 2, 4])
    kept, offsets = scanjit.scan(PEAKS, X, by=KEYS, return_offsets=True)
    assert (kept.tolist(), offsets.tolist()) == ([3, 9, 4, 5, 2, 6], [0, 2, 4, 6])


def test_a_state_carries_a_stream_across_calls():
    ema, x = scanjit.compile(EMA), X.astype(float)
    state, parts = None, []
    for part in (x[:0], x[:3], x[3:3], x[3:]):
        rows, state = ema.scan(part, initial_state=state, return_state=True)
        parts.append(rows)
    assert_allclose(np.concatenate(parts), ema.scan(x))
    assert scanjit.reduce(DIGITS, X[:2], initial_state=7) == 731
    assert scanjit.reduce(BOUNDS, X, initial_state=(0, 5)) == {"low": 0, "high": 9}


def test_a_state_for_each_id_is_updated_in_place():
    state = {"out": np.zeros(8, np.int64), "started": np.zeros(8, bool)}
    for part in (slice(0, 3), slice(3, 8)):
        options = {"initial_state": state, "final_state": state, "outputs": []}
        assert scanjit.scan(DIGITS, X[part], ids=KEYS[part], count=8, **options) is None
    assert state["out"].tolist() == [0, 0, 415, 0, 0, 26, 0, 319]
    assert np.flatnonzero(state["started"]).tolist() == [2, 5, 7]


def test_a_variable_called_started_leaves_the_flag_its_own_name():
    counter = scanjit.compile("struct S { int started; }; S step(S s) { return {s.started + 1}; }")
    _, state = counter.scan(X, return_state=True)
    assert {name: value.item() for name, value in state.items()} == {"started": 8, "started_": True}
    assert counter.scan(X, initial_state=state)[-1] == 16


def test_exact_and_statistics(tmp_path):
    engine = scanjit.Engine(threads=1, cache_folder=tmp_path)
    x = np.random.default_rng(0).normal(size=100_000)
    rows, stats = scanjit.scan("acc + x", x, exact=True, engine=engine, return_stats=True)
    assert_array_equal(rows, x.cumsum())
    assert (stats.device, stats.cache) == ("cpu", "miss")
    assert stats.strategy != "scan"
    assert list(tmp_path.iterdir())


def follow(state, x):
    level, total = state
    level += scanjit.where(x > level, 0.5, 0.25) * (x - level)
    return level, total + level


@pytest.mark.parametrize("exclusive", [False, True])
def test_relaxed_scans_a_total_beside_a_guess(exclusive):
    x = np.random.default_rng(0).uniform(size=300_000)
    options = {"start": (0.0, 0.0), "emit": lambda state: state[1], "exclusive": exclusive}
    loop = scanjit.scan(follow, x, strategy="serial", **options)
    options["strategy"] = "speculative"
    assert_array_equal(scanjit.scan(follow, x, **options), loop)
    one, three = (
        scanjit.scan(follow, x, relaxed=True, engine=scanjit.Engine(threads=threads), **options)
        for threads in (1, 3)
    )
    assert_array_equal(one, three)
    assert_allclose(one, loop, rtol=1e-13)
    assert (one != loop).any()


def test_relaxed_is_suggested_explained_and_refused_with_exact():
    def notes(**options):
        emit = {"emit": lambda state: state[1] > 10, "start": (0.0, 0.0)}
        analysis = scanjit.compile(follow, **emit, **options).analysis
        return [note.code for note in analysis.diagnostics + analysis.advice]

    assert notes() == ["no-monoid", "nearest-monoid", "try-relaxed"]
    assert notes(exact=True) == ["no-monoid", "nearest-monoid"]
    assert notes(relaxed=True)[:3] == ["no-monoid", "relaxed", "follows-rounded-state"]
    with pytest.raises(scanjit.ArgumentError, match="'relaxed' allows"):
        notes(exact=True, relaxed=True)


@pytest.mark.parametrize(
    ("step", "advice", "culprit"),
    [
        ("int step(int s, int x) { return (7 * s + x) / 8; }", "as a `float`", "(7 * s"),
        ("float step(float s, float x) { return sin(s / 2) + x; }", "`sin` moved", "sin("),
        ("int step(int s, int x) { return 33 * s ^ x; }", "`+` in place", "33 *"),
        ("int step(int s, int x) { return s > 999 ? x : s + x; }", "this test", "s > 999"),
    ],
)
def test_the_nearest_step_with_a_monoid_is_suggested(step, advice, culprit):
    analysis = scanjit.compile(step).analysis
    note = analysis.advice[0]
    assert (note.code, note.column) == ("nearest-monoid", step.index(culprit) + 1)
    assert advice in note.message and note.message in " ".join(str(analysis).split())


def test_no_step_is_suggested_that_has_no_monoid_either():
    assert (
        scanjit.compile("float step(float s, float x) { return sin(s * s); }").analysis.advice == []
    )


@pytest.mark.parametrize("strategy", ["scan", "speculative", "serial"])
def test_each_strategy_runs_and_follows_the_loop(strategy):
    x = np.random.default_rng(0).normal(size=100_000)
    loop = np.array(list(itertools.accumulate(x, lambda acc, x: acc * 0.9 + x)))
    rows, stats = scanjit.scan("acc * 0.9 + x", x, start=0, strategy=strategy, return_stats=True)
    assert (stats.strategy, stats.repaired) == (strategy, 0)
    # A guess is now and then an ulp off at the end of its warm-up.
    assert stats.serial_rows <= (len(x) // 20 if strategy == "speculative" else 0)
    assert_allclose(rows, loop, rtol=0, atol=1e-13)
    # Only a scan rounds differently, so this shows that the label is true.
    assert np.array_equal(rows, loop) == (strategy != "scan")


def test_explain():
    ema = scanjit.compile(EMA)
    assert "Map compose(Map first, Map then)" in ema.explain()
    assert (ema.analysis.parallel, ema.analysis.defaults) == (True, {"k": 0.5})
    assert "none" in scanjit.compile("sin(acc) + x", start=0).explain()


def test_long_maps_are_explained_on_request():
    wide = scanjit.compile(lambda s, x: tuple(each + x for each in s), start=(0.0,) * 6)
    assert wide.explain() == str(wide.analysis)
    assert "maps=True" in wide.explain() and "struct Map" not in wide.explain()
    assert wide.explain(maps=True).count("struct Map") == 6


@pytest.mark.parametrize(
    "source", ["acc + static_cast<long>(x) * y", "acc + (true ? x : INT_MAX) * y /* z */"]
)
def test_keywords_and_macros_are_not_columns(source):
    assert scanjit.scan(source, (np.array([1, 2]), np.array([3, 4]))).tolist() == [3, 11]


def test_scans_and_errors_can_be_pickled():
    digits = scanjit.compile(DIGITS, engine=scanjit.Engine(threads=1))
    assert pickle.loads(pickle.dumps(digits)).reduce(X[:3]) == 314
    with pytest.raises(scanjit.OperatorError, match="mine.cpp:1:") as caught:
        scanjit.compile("int step(int s) { return t; }", file="mine.cpp")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.code, copy.diagnostics[0].line, str(copy)) == ("syntax", 1, str(caught.value))


@pytest.mark.parametrize(
    ("operator", "data", "options", "message"),
    [
        (DIGITS, X, {"offsets": [0, 9]}, "offset"),
        (DIGITS, X, {"offsets": [0.0, 8.0]}, "integers"),
        (DIGITS, X, {"length": -1}, "length cannot be -1"),
        (DIGITS, X, {"length": 2, "by": KEYS}, "both give the segments"),
        (DIGITS, X, {"ids": KEYS}, "go together"),
        (DIGITS, X, {"ids": KEYS, "count": 3}, "id"),
        (DIGITS, X, {"by": KEYS[1:]}, "7 rows"),
        (DIGITS, X, {"by": KEYS, "initial_state": [0, 0]}, "there are 3 segments"),
        (DIGITS, X, {"runs": KEYS, "initial_state": [0, 0]}, "there are 4 segments"),
        (DIGITS, X, {"by": "g"}, "one unnamed column"),
        (DIGITS, X, {"order_by": X, "runs": X}, "goes with"),
        (DIGITS, X, {"axis": 1}, "no axis 1"),
        (DIGITS, X, {"strategy": "fast"}, "no strategy 'fast'"),
        (DIGITS, X, {"start": "last"}, "'first'"),
        (DIGITS, X, {"initial_state": {"acc": 1}}, "no variable 'acc'"),
        (DIGITS, X, {"length": 4, "initial_state": [0.5, 1]}, "cannot hold"),
        (DIGITS, X, {"out": np.broadcast_to(0, 8)}, "cannot be written"),
        (DIGITS, X, {"outputs": ["total"]}, "no output 'total'"),
        (DIGITS, X.reshape(2, 4), {}, "needs an axis"),
        (DIGITS, X.astype(complex), {}, "complex128"),
        (DIGITS, X.astype(str), {}, "input 'x'"),
        (DIGITS, {"y": X, "z": X}, {}, "takes the column 'x', but the data has 'y', 'z'"),
        ("acc + k * x", X, {}, "or in parameters"),
        ("acc + k * (x - acc)", {"x": X}, {"start": "first"}, "'k' is neither a column nor a"),
        ("acc + k * (x - acc)", X, {"start": "first"}, "'k', 'x', .* neither a column nor a"),
        (DIGITS, X, {"out": np.empty(8, complex)}, "output 'out' is complex, but"),
        ("acc + a * b", (X, X[1:]), {}, "shape"),
        (EMA, X, {}, "input 'x' is int64, but the operator has float64"),
        (EMA, X * 1.0, {"parameters": {"j": 1}}, "no parameter 'j'"),
        (EMA, X * 1.0, {"parameters": {"k": "a"}}, "not a real number"),
    ],
)
def test_refusals(operator, data, options, message):
    with pytest.raises(scanjit.ArgumentError, match=message):
        scanjit.scan(operator, data, **options)


def test_a_wrong_keyword_gets_advice():
    with pytest.raises(TypeError, match="try 'offsets'"):
        scanjit.scan(DIGITS, X, offset=[0, 8])
    with pytest.raises(TypeError, match="keyword of scanjit.compile"):
        scanjit.compile(DIGITS).scan(X, start=1)
