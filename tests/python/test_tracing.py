"""Python functions as operators give what they give in a loop over NumPy's scalars."""

import functools
import itertools
import math
import operator
from typing import NamedTuple

import numpy as np
import pytest
import scanjit
from numpy.testing import assert_allclose, assert_array_equal
from scanjit import where
from scanjit._ufuncs import FORMULAS

pytestmark = pytest.mark.filterwarnings("ignore::scanjit.OperatorWarning", "ignore::RuntimeWarning")

UFUNCS = [u for name in FORMULAS if isinstance(u := getattr(np, name, None), np.ufunc)]
X = np.random.default_rng(1).normal(size=20_000)


def edge_values(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind == "f":
        return np.array([0.0, -0.0, 0.1, 1, -1, 2.5, -7, 0.5, 40, np.inf, -np.inf, np.nan], dtype)
    limits = np.iinfo(dtype)
    values = [0, 1, 2, 3, 7, 12, limits.bits, 100, limits.max, -1, -3, -12, limits.min + 1]
    return np.array([value for value in values if value >= limits.min], dtype)


@pytest.mark.parametrize("types", ["dd", "ff", "ll", "bb", "BB", "??", "Ii", "lL", "fh"])
def test_every_ufunc_agrees_with_numpy(types):
    grids = np.meshgrid(*(edge_values(np.dtype(code)) for code in types))
    a, b = (grid.ravel() for grid in grids)
    expected = {}
    for ufunc in UFUNCS:
        try:
            result = ufunc(*(a, b)[: ufunc.nin])
        except (TypeError, ValueError):
            continue
        whole = result.dtype.kind != "f" and ufunc in (np.power, np.reciprocal)
        if result.dtype != np.float16 and not whole:
            expected[ufunc] = result

    def emit(state, a, b):
        return {ufunc.__name__: ufunc(*(a, b)[: ufunc.nin]) for ufunc in expected}

    results = scanjit.scan(lambda o: o, (a, b), emit=emit, strategy="serial")
    assert len(expected) > 25
    for ufunc, wanted in expected.items():
        got = results[ufunc.__name__]
        assert got.dtype == wanted.dtype, ufunc
        if wanted.dtype.kind == "f":
            assert_allclose(got, wanted, 8 * np.finfo(wanted.dtype).eps, err_msg=str(ufunc))
        else:
            assert_array_equal(got, wanted, err_msg=str(ufunc))


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.uint64, np.float32])
def test_operators_with_python_numbers_agree_with_numpy(dtype):
    three, large, half = 3, 300, 0.5

    def emit(state, x):
        results = [x + 1, 5 - x, x * three, x / 2, 7 // x, x % three, x**2, x**three, abs(x), -x]
        results += [x * half, x < 300, large > x, x != -1, 2.5 <= x, x == three]  # noqa: SIM300
        results += [np.clip(x, 2, three), np.where(x > 2, x, 1), np.float32(2) * x, x.astype(bool)]
        return results + ([] if dtype is np.float32 else [x & 6, 1 | x, x ^ 1, ~x, x << 2, x >> 1])

    x = edge_values(np.dtype(dtype))
    results = scanjit.scan(lambda o: o, x, emit=emit, strategy="serial")
    for (name, got), wanted in zip(results.items(), emit(None, x), strict=True):
        assert got.dtype == wanted.dtype, name
        assert_allclose(got, wanted, 1e-6, err_msg=name)


@pytest.mark.parametrize(
    ("step", "start"),
    [
        (lambda o, i: o + 0.1 * (i - o), 0.0),
        (lambda o, i: np.maximum(i, o + i), -np.inf),
        (lambda o, i: np.clip(o + i, -2, 2), 0),
        (lambda o, i: where(i > 1, 0, o) + (i > 0), 0),
        (np.logaddexp, -np.inf),
        (np.minimum, np.inf),
        (operator.add, 1),
    ],
)
def test_common_steps_are_scans_and_agree_with_the_loop(step, start):
    rows, stats = scanjit.scan(step, X, start=start, strategy="scan", return_stats=True)
    assert_allclose(rows, list(itertools.accumulate(X, step, initial=start))[1:], atol=1e-10)
    assert stats.repaired == 0


def test_the_state_has_the_type_that_the_loop_ends_up_with():
    def type_of(step, dtype, **options):
        return scanjit.reduce(step, np.ones(3, dtype), **options).dtype

    assert scanjit.reduce(lambda o, i: 10 * o + i, np.array([4, 0, 7])) == 407
    assert type_of(lambda o, i: o + 0.5 * i, np.float32) == np.float32
    assert type_of(lambda o, i: o / 2 + i, np.int32) == np.float64
    assert type_of(lambda o, i: o + i, bool) == np.int64
    assert type_of(lambda o, i: i > 0, float) == np.bool_
    assert type_of(lambda o, i: o + i, np.uint8, start=np.uint32(0)) == np.uint32
    assert type_of(lambda o, i: o + i, np.float32, types={"acc": "float64"}) == np.float64


def test_numpys_functions_of_python_numbers_are_wide():
    def step(o, x):
        return o + x * np.where(x > 0, 1, -1)

    x = np.array([100, -100, 100], np.int8)
    assert scanjit.reduce(step, x) == functools.reduce(step, x, 0) == 300
    assert scanjit.reduce(lambda o, x: o + x * where(x > 0, 1, -1), x).dtype == np.int8
    assert scanjit.reduce(lambda o, x: np.maximum(o, 0) + x, np.ones(2, "f")).dtype == np.float32


@pytest.mark.parametrize("dtype", [np.uint32, np.uint64, np.float32])
def test_a_counter_does_not_widen_what_it_meets(dtype):
    def step(state, x):
        digest, count = state
        return 31 * digest + x + count, count + 1

    x = np.full(15, 4_000_000_000, dtype)
    digest, count = scanjit.reduce(step, x, start=(0, 0), exact=True).values()
    assert (digest.dtype, count.dtype) == (dtype, np.int64)
    assert (digest, count) == functools.reduce(step, x, (0, 0))


class Best(NamedTuple):
    value: float = -np.inf
    row: int = 0
    rows: int = 0


def test_tuples_named_tuples_and_dictionaries_as_state():
    def argmax(best, x):
        better = x > best.value
        return where(better, x, best.value), where(better, best.rows, best.row), best.rows + 1

    expected = {"value": X.max(), "row": X.argmax(), "rows": len(X)}
    assert scanjit.reduce(argmax, X, start=Best()) == expected
    bounds = scanjit.reduce(
        lambda s, x: (np.minimum(s[0], x), np.maximum(s[1], x)), X, start=lambda x: (x, x)
    )
    assert bounds == {"out_0": X.min(), "out_1": X.max()}
    mean = scanjit.reduce(
        lambda s, x: {"n": s["n"] + 1, "sum": s["sum"] + x},
        X,
        start={"sum": 0, "n": 0},
        emit=lambda s: s["sum"] / s["n"],
    )
    assert mean == pytest.approx(X.mean())


@pytest.mark.parametrize(
    "ufunc", [np.maximum, np.multiply, np.subtract, np.bitwise_and, np.logical_and, np.logaddexp]
)
def test_a_ufunc_starts_as_its_accumulate_does(ufunc):
    x = np.array([-3, -1, -2])
    assert_allclose(scanjit.scan(ufunc, x), ufunc.accumulate(x))


def test_keep():
    records = scanjit.scan(np.maximum, X, start="first", keep=lambda best, x: x == best)
    assert_array_equal(records, np.unique(np.maximum.accumulate(X)))


def test_names_that_cpp_has_taken():
    def step(state, long, new):
        return {"int": state["int"] + new * long, "NAN": long}

    options = {"start": {"int": 0, "NAN": 0}, "parameters": {"new": 2}, "return_state": True}
    _, state = scanjit.reduce(step, {"long": np.arange(4)}, **options)
    last, _ = scanjit.reduce(step, {"long": np.arange(4)}, initial_state=state, **options)
    assert last == {"int": 24, "NAN": 3}


def test_a_captured_number_changes_without_a_new_module(tmp_path):
    engine, modules = scanjit.Engine(cache_folder=tmp_path), []
    ema = scanjit.compile(lambda o, x: (1 - k) * o + k * x, engine=engine)
    for k in (0.25, 0.75, 0.125, 0.25):
        assert ema.scan(np.array([8.0, 0.0])).tolist() == [8 * k, (1 - k) * 8 * k]
        modules.append(sorted(tmp_path.rglob("*")))
    assert modules[0] == modules[-1] != []


def test_whatever_a_function_reaches_is_read_on_each_call():
    settings, double = {"gain": 2}, True
    through_a_dictionary = scanjit.compile(lambda o, x: o + settings["gain"] * x)
    branching = scanjit.compile(lambda o, x: o + 2 * x if double else o + x)
    ones = np.ones(2, int)
    assert (through_a_dictionary.reduce(ones), branching.reduce(ones)) == (4, 4)
    settings["gain"], double = 0.5, False
    assert (through_a_dictionary.reduce(ones), branching.reduce(ones)) == (1, 2)


def test_arguments_as_parameters():
    def step(o, x, k=2):
        return o + k * x

    x = np.ones(4, np.float32)
    assert scanjit.reduce(step, x) == 8
    assert scanjit.reduce(functools.partial(step, k=3), x) == 12
    assert scanjit.reduce(step, x, length=2, parameters={"k": [0.5, 4]}).tolist() == [1, 8]


def test_a_type_for_an_unknown_name_is_refused():
    with pytest.raises(scanjit.ArgumentError, match=r"'total'.*'acc', 'x'"):
        scanjit.scan(lambda total, x: total + x, np.ones(3, np.int8), types={"total": "int64"})


leaked = []


@pytest.mark.parametrize(
    ("step", "advice"),
    [
        (lambda o, i: o if o > i else i, r"scanjit.where\(c, a, b\)"),
        (max, "np.maximum"),
        (lambda o, i: o + math.exp(i), "np.exp"),
        (lambda o, i: [1, 2][i], "write the operator in C"),
        (lambda o, i: (o[0] + i, i), r"start=\(a, b"),
        (lambda o, i: (o, i), r"start=\(a, b"),
        (lambda o, i: o + np.sum(i), "sum cannot be traced"),
        (lambda o, i: np.nextafter(o, i), "nextafter cannot be traced"),
        (lambda o, i: None, "not on NoneType"),
        (lambda o, i: o + 1j, "not on complex"),
        (lambda o, i: i + 300, "cannot hold it"),
        (lambda o, i: i**i, "power"),
        (lambda o, i: pow(o + i, 2, 7), "pow with a modulus"),
        (lambda o, i: (i / 2) & 1, "no bitwise_and of float64 and int"),
        (lambda o, i: leaked.append(i) or o + leaked[0], "earlier call"),
    ],
)
def test_what_cannot_be_traced_gets_advice(step, advice):
    with pytest.raises(scanjit.OperatorError, match=advice):
        for _ in range(2):
            scanjit.scan(step, np.ones(3, np.uint8))
