"""Python's own bools and integers in a traced function, and rounding, nulls and reductions."""

import copy
import itertools
import warnings

import numpy as np
import pandas as pd
import pytest
import scanjit
from numpy.testing import assert_allclose, assert_array_equal
from scanjit import where

pytestmark = pytest.mark.filterwarnings(
    "ignore::scanjit.OperatorWarning", "ignore::RuntimeWarning", "ignore::DeprecationWarning"
)


def loop(step, rows, start=0, emit=lambda state: state):
    return [emit(state) for state in itertools.accumulate(rows, step, initial=start)][1:]


def assert_outputs_agree(emit, rows, step=lambda n: n + 1, start=0):
    """`emit` takes the state and a row, and returns a list."""
    results = scanjit.scan(step, rows, start=start, emit=emit, strategy="serial")
    states = loop(lambda state, _: step(state), rows, start)
    for (name, got), wanted in zip(
        results.items(), zip(*map(emit, states, rows), strict=True), strict=True
    ):
        assert_array_equal(got, np.array(wanted), name, strict=True)


def test_pythons_bools_add_as_numbers():
    def step(s, x):
        return s[0] + 1, s[1] + ((s[0] > 3) + (s[0] > 5)) * x

    assert scanjit.reduce(step, np.ones(10), start=(0, 0))["out_1"] == 10


def test_pythons_bools_are_not_numpys():
    yes = True

    def emit(n, x):
        a, b, c = n > 1, n > 2, x > 0
        results = [a + b, a - b, -a, ~a, a * b, a & b, a ^ yes, a + yes, a << b, a / 2, abs(a)]
        return results + [a + c, c + c, c + yes, ~c, a * x, (a + b) * x, np.add(a, b), np.invert(a)]

    assert_outputs_agree(emit, np.array([1, 0, 100, -3], np.int8))


def test_a_flag_that_starts_at_zero_is_a_bool():
    def step(s, x):
        return x > 0, s[1] + where(~s[0], x, 0)

    x = np.array([1.0, 2, -4, 8, 16])
    assert scanjit.reduce(step, x, start=(0, 0))["out_1"] == loop(step, x, (0, 0))[-1][1] == 9
    edges = scanjit.reduce(lambda s, x: (x > 0, s[1] + abs((x > 0) - s[0])), x, start=(0, 0))
    assert edges["out_1"] == 3


@pytest.mark.parametrize(
    ("step", "start", "advice"),
    [
        (lambda s, x: where(s - 1 > 0, s, x), 0, r"np.uint8\(0\)"),
        (lambda s, x: s * 3 // 4 + x, 100, r"np.uint8\(100\)"),
        (lambda s, x: (x > 0, s[1] + ~s[0]), (False, 0), r"np.bool\(False\)"),
    ],
)
def test_a_start_that_the_first_row_treats_otherwise_is_refused(step, start, advice):
    with pytest.raises(scanjit.OperatorError, match=advice):
        scanjit.scan(step, np.ones(3, np.uint8), start=start)


def kadane(best, x):
    return np.maximum(best, 0) + x


def test_numpys_functions_of_the_start_widen_a_narrow_state():
    x = np.full(3, 100, np.int8)
    assert scanjit.scan(kadane, x).tolist() == loop(kadane, x) == [100, 200, 300]


@pytest.mark.parametrize("dtype", [np.int32, np.uint32, np.uint64, np.float32])
def test_numpys_functions_of_the_start_keep_a_type_of_32_bits_or_more(dtype):
    x = np.full(3, 100, dtype)
    assert scanjit.scan(kadane, x, out=np.empty_like(x)).tolist() == loop(kadane, x)


def test_edges_from_a_start_of_false_are_a_mask():
    x = np.array([True, True, False, True])
    edges = scanjit.scan(lambda s, x: (x, x & ~s[0]), x, start=(False, False))["out_1"]
    assert_array_equal(edges, np.array([True, False, False, True]), strict=True)


def test_clip_ignores_bounds_beyond_the_type():
    def step(s, x):
        return np.clip(x, 0, hi) / hi

    x = np.array([199, 3], np.uint8)
    for hi in (300, 100, 2**63, 10**30):
        assert_allclose(scanjit.scan(step, x), np.clip(x, 0, hi) / hi)
    assert_outputs_agree(lambda n, x: [np.clip(x, -5, 300), np.clip(x, n - 2, n * 150)], x)


def test_captured_numbers_beyond_a_type_compare_and_convert():
    top, vast, huge, below = 2**64 - 1, 10**30, 1e300, -1

    def emit(_, x):
        return [x == top, x < vast, x > below, x & top, x / vast, x.astype(np.float32) * huge]

    assert_outputs_agree(emit, np.array([5, 2**64 - 1], np.uint64))


def test_a_number_that_does_not_fit_is_refused_by_its_own_name():
    x, limit, settings = np.ones(2, np.uint8), 300, {"gain": -1}
    for step, options, name in [
        (lambda s, x: x + limit, {}, "captured variable 'limit', which is 300"),
        (lambda s, x: np.minimum(x, limit) / limit, {}, "'limit'"),
        (lambda s, x: x & limit, {}, "'limit'"),
        (lambda s, x: x * settings["gain"], {}, r"settings\['gain'\]"),
        (lambda s, x: x + (limit + 1), {}, "301, which is computed from captured"),
        (lambda s, x, k: (x + k) / k, {"parameters": {"k": 256}}, "parameter 'k'"),
        (lambda s, x, k: (x + k) / k, {"parameters": {"k": [1, 256]}, "length": 1}, "'k'"),
    ]:
        with pytest.raises(scanjit.ArgumentError, match=f"{name}.*uint8.*astype"):
            scanjit.scan(step, x, **options)


def test_a_warm_operator_notices_a_number_that_no_longer_fits():
    scan, x = scanjit.compile(lambda s, x, k: (x + k) / k), np.ones(1, np.uint8)
    assert scan.scan(x, parameters={"k": 2}) == 1.5
    with pytest.raises(scanjit.ArgumentError, match="cannot hold it"):
        scan.scan(x, parameters={"k": 258})


def test_a_computed_integer_is_refused_only_where_it_does_not_fit():
    scan = scanjit.compile(lambda s, x: x * where(x > 9, 300, 2))
    assert scan.scan(np.array([1, 9], np.uint8)).tolist() == [2, 18]
    with pytest.raises(scanjit.OperatorError, match="uint8, which cannot hold it"):
        scan.scan(np.array([1, 10], np.uint8))


@pytest.mark.parametrize("strategy", ["scan", "serial"])
def test_a_power_of_a_counter_outgrows_64_bits(strategy):
    def step(s, x):
        n, total = s
        return n + 1, total + x / (n + 1) ** 4

    last = scanjit.reduce(step, np.ones(70_000), start=(0, 0), strategy=strategy)
    assert last["out_1"] == pytest.approx(np.pi**4 / 90)


def test_large_integers_become_the_nearest_floats():
    def emit(n, x):
        return [x * n**4, x * (n**5 - (n**5 - 1)), x * (1 << n % 100), x * -(n * n * n * n)]

    assert_outputs_agree(emit, np.ones(90), start=2**20)


def factorial_series(s, x):
    n, factorial, total = s
    return n + 1, factorial * (n + 1), total + x / factorial


@pytest.mark.parametrize(
    ("step", "start", "emit", "most_rows"),
    [
        (factorial_series, (0, 1, 0.0), lambda s: s[2], 21),
        (lambda s, x: (s[0] + x * s[1], s[1] * 2), (0.0, 1), lambda s: s[0], 63),
        (lambda s, x: (s[1], s[0] + s[1]), (0, 1), lambda s: s[1], 91),
        (lambda n, x: n + 1, 0, lambda n: n**12 % 7, 38),
        (lambda n, x: n + 1, 0, lambda n: n**12 > 5, 38),
        (lambda n, x: n + 1, 0, lambda n: 1 << n, 62),
        (lambda n, x: n + 2**60, 0, None, 7),
    ],
)
def test_an_integer_is_refused_once_it_has_outgrown_64_bits(step, start, emit, most_rows):
    scan, x = scanjit.compile(step, start=start, emit=emit), np.ones(most_rows + 1)
    wanted = loop(step, x[1:], start, emit or int)
    assert_allclose(scan.scan(x[1:]), wanted, 1e-14)
    assert_allclose(scan.scan(np.tile(x[1:], 2), offsets=[0, most_rows, 2 * most_rows]), wanted * 2)
    with pytest.raises(scanjit.OperatorError, match="beyond the 64 bits.*Make it a float"):
        scan.scan(x)


def test_growth_is_followed_through_groups_and_states():
    doubling = scanjit.compile(lambda p, x: p * 2, start=1)
    frame = pd.DataFrame({"g": np.arange(186) % 3, "x": 1.0})
    assert doubling.reduce(frame, by="g").tolist() == [2**62] * 3
    with pytest.raises(scanjit.OperatorError, match="64 bits"):
        doubling.scan(frame.assign(g=frame.g % 2), by="g")
    with pytest.raises(scanjit.OperatorError, match="64 bits"):
        doubling.scan(np.ones(2), initial_state=2**61)


def test_the_audit_takes_any_librarys_data():
    import jax.numpy as jnp
    import polars as pl
    import pyarrow as pa

    scan = scanjit.compile(lambda p, x: p * 2, start=1, emit=lambda p, x: x / p)
    for make in (jnp.asarray, pl.Series, pa.array):
        x = make(np.ones(80, np.float32))
        assert np.asarray(scan.reduce(x, offsets=[0, 20, 80])).tolist() == [2.0**-20, 2.0**-60]
        with pytest.raises(scanjit.OperatorError, match="64 bits"):
            scan.reduce(x)


def test_low_bits_need_no_more_than_64():
    modulus = 2**32

    def emit(n, x):
        product = n * 6364136223846793005 + 1
        return [product % 2**32, product % modulus, product & 255, product >> 20 & 0xFFFF]

    assert_outputs_agree(emit, np.ones(20))
    assert_outputs_agree(lambda p, x: [p % 256, p & 7], np.ones(99), lambda p: p * 3, 1)


def test_common_counters_are_never_audited(monkeypatch):
    def variance(s, x):
        return s[0] + 1, (s[1] + 1) % 24, where(x > 0, s[2] + 2, 0), s[3] + x / (s[0] * s[0] + 1)

    monkeypatch.setattr("scanjit._guard.Guard._audit", lambda *_: pytest.fail("audited"))
    scan, x = scanjit.compile(variance, start=(0, 0, 0, 0.0)), np.ones(10**6)
    _, state = scan.reduce(x, return_state=True)
    assert scan.reduce(x, initial_state=state)["out_0"] == 2 * 10**6


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int16])
def test_round(dtype):
    def emit(n, x):
        own = n * 0.005  # Python rounds its own floats by their exact value.
        results = [round(x, 2), round(x), round(x, -1), np.round(x, 1), np.round(x), x.round(2)]
        return results + [round(own, 2), round(own * 1000, -1), round(own), round(n, -1)]

    assert_outputs_agree(emit, (np.arange(-300, 300) * 2.675).astype(dtype))


def test_rounding_a_nan_to_an_integer_is_refused():
    with pytest.raises(scanjit.OperatorError, match="64 bits"):
        scanjit.scan(lambda s, x: round(x), np.array([1, np.nan]))


@pytest.mark.parametrize("rows", [np.array([1, np.nan, np.inf]), np.arange(3)])
def test_pandas_tests_for_missing_values(rows):
    def emit(n, x):
        return [pd.isna(x), pd.notna(x), pd.isnull(x) + pd.isna(x), where(pd.isna(x), 0, x)]

    assert_outputs_agree(emit, rows)


@pytest.mark.parametrize(("dtype", "size"), [("f", 3), ("f", 21), ("d", 1), ("b", 4), ("B", 2)])
def test_numpys_reductions_of_the_state(dtype, size):
    def step(state, x):
        return (*state[1:], x)

    def emit(s):
        return np.mean(s), np.sum(s), np.prod(s), np.max(s), np.min([s[0], s[-1]]) + np.mean(s[-2:])

    x = np.random.default_rng(0).uniform(1, 127, 50).astype(dtype)
    start = (x[0],) * size
    results = scanjit.scan(step, x, start=start, emit=emit, strategy="serial")
    wanted = zip(*loop(step, x, start, emit), strict=True)
    for got, values in zip(results.values(), wanted, strict=True):
        assert_array_equal(got, np.array(values), strict=True)


def test_a_reduction_of_a_python_start_and_unsigned_rows_is_signed():
    def step(state, x):
        return -np.sum((state, x))

    x = np.arange(1, 9, dtype=np.uint16)
    assert_array_equal(scanjit.scan(step, x), np.array(loop(step, x)), strict=True)


@pytest.mark.parametrize(
    "emit",
    [np.std, np.array, lambda s: np.mean(s, axis=0), lambda s: np.mean([s[0], 1]), np.median],
)
def test_other_uses_of_arrays_get_advice(emit):
    with pytest.raises(scanjit.OperatorError, match="take a tuple or a list of traced values"):
        scanjit.scan(lambda s, x: (s[1], x), np.ones(3), start=(0, 0), emit=lambda s: emit(s))


def warnings_of(step, dtype, **options):
    scanjit._functions._TRACED.clear()
    scanjit._lowered.lower.cache_clear()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", scanjit.OperatorWarning)
        scanjit.scan(step, np.full(3, 100, dtype), strategy="serial", **options)
    return " ".join(str(each.message) for each in caught)


def test_a_narrow_sum_warns_that_it_wraps():
    assert "types={'acc': 'int64'}" in warnings_of(np.add, np.int8)
    assert "narrow-state" in warnings_of(lambda o, x: where(x < 0, 0, o) + x, np.uint8)
    assert "narrow-state" in warnings_of(np.multiply, np.int16)
    for step, dtype, options in [
        (np.add, np.int8, {"start": np.int8(0)}),
        (np.add, np.int8, {"types": {"acc": "int64"}}),
        (np.add, np.int64, {}),
        (np.maximum, np.int8, {}),
        (lambda o, x: (o + x) % 10, np.int8, {}),
        (lambda o, x: 31 * o + x, np.uint8, {}),
        (lambda o, x: where(o < 20, o + 1, x), np.int8, {}),
    ]:
        assert "narrow-state" not in warnings_of(step, dtype, **options)


def test_inverting_a_python_bool_for_a_condition_warns():
    assert "np.logical_not" in warnings_of(lambda n, x: where(~(n > 1), n + 1, 0), float)
    assert "np.False_" in warnings_of(lambda on, x: where(x > 1, ~on, on), float, start=False)
    assert "logical_not" not in warnings_of(lambda n, x: where(~(n > 1) & (x > 0), n + 1, 0), float)


@pytest.mark.parametrize("column", [np.array, pd.Series, list])
@pytest.mark.parametrize(
    "step",
    [
        lambda s, x: (x, x - s[0]),
        lambda s, x: (x + 1, s[1] + (x != s[0])),
    ],
)
def test_a_float_start_may_not_round_the_integers_that_the_loop_keeps(step, column):
    rows, options = np.array([1, 2, 100]), {"start": (np.nan, 0), "emit": lambda s: s[1]}
    assert_array_equal(scanjit.scan(step, column(rows), **options), loop(step, rows, **options))
    with pytest.raises(scanjit.OperatorError, match="would round the large integers of 'x'"):
        scanjit.scan(step, column(rows + 17 * 10**17), **options)


@pytest.mark.parametrize(
    "step",
    [
        lambda s, x: (x % 7, x - s[0] > 0),
        lambda s, x: (x, x / 2 - s[0] / 2.0),
        lambda s, x: (x.astype(float), x - s[0]),
    ],
)
def test_large_integers_may_meet_a_float_state_where_they_do_in_the_loop(step):
    rows, options = np.array([1, 2, 999]) + 17 * 10**17, {"start": (0.0, 0), "emit": lambda s: s[1]}
    assert_array_equal(scanjit.scan(step, rows, **options), loop(step, rows, **options))


def test_divmod_and_a_deep_copy_are_traced():
    def step(s, x):
        return copy.deepcopy(s) + sum(divmod(x, -3)) + divmod(50, x)[1]

    rows = np.array([7, -8, 9])
    assert_array_equal(scanjit.scan(step, rows), loop(step, rows))


def test_a_lookup_in_a_set_is_refused_with_advice():
    with pytest.raises(scanjit.OperatorError, match=r"\(x == 3\) \| \(x == 5\)"):
        scanjit.scan(lambda s, x: s + (x in {3, 5}), np.arange(6))
