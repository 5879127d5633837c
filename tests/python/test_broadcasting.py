"""Sweeps, names that take arrays, and converted columns."""

import numpy as np
import pytest
import scanjit
from float_cases import needs_device
from numpy.testing import assert_allclose, assert_array_equal
from test_layouts import fetch, place

pytestmark = [needs_device, pytest.mark.filterwarnings("ignore")]

RANDOM = np.random.default_rng(3)
DIGITS = "int base = 10; int step(int s, int x) { return s * base + x; }"
TURN = """
    int F[2][2] = {{1, 0}, {0, 1}};
    struct S { int v[2]; };
    S step(S s, std::array<int, 2> u) {
      return {{F[0][0] * s.v[0] + F[0][1] * s.v[1] + u[0],
               F[1][0] * s.v[0] + F[1][1] * s.v[1] + u[1]}};
    }
    int emit(S s) { return s.v[0] - 3 * s.v[1]; }"""


def ints(*shape):
    return RANDOM.integers(-9, 9, shape, np.int32)


def test_a_sweep_gives_a_result_for_each_value():
    x, bases = np.int32([4, 0, 7]), np.arange(1000, dtype=np.int32)
    got = scanjit.reduce(DIGITS, place(x), parameters={"base": place(bases)})
    assert_array_equal(fetch(got), np.polyval(x, bases).astype(np.int32), strict=True)
    grid = {"parameters": {"base": place(bases[:3, None])}, "initial_state": place(bases[:2])}
    assert fetch(scanjit.scan(DIGITS, place(x), **grid))[2, 1].tolist() == [6, 12, 31]


def test_a_flat_array_has_a_value_for_each_segment():
    x, bases = ints(2, 5, 3), ints(2, 3)
    shaped, flat = (
        fetch(scanjit.reduce(DIGITS, place(x), axis=1, parameters={"base": place(each)}))
        for each in (bases, bases.ravel())
    )
    assert_array_equal(shaped, sum(x[:, t] * bases ** (4 - t) for t in range(5)))
    assert_array_equal(flat, shaped, strict=True)


@pytest.mark.parametrize("strategy", ["scan", "serial"])
def test_parameters_inputs_and_states_take_arrays(strategy):
    matrices, u, start = ints(3, 2, 2), ints(3, 700, 2), ints(2)
    right, state = np.empty((3, 700), np.int32), np.broadcast_to(start, (3, 2))
    for t in range(700):
        state = np.einsum("bij,bj->bi", matrices, state) + u[:, t]
        right[:, t] = state[:, 0] - 3 * state[:, 1]
    got, final = scanjit.scan(
        TURN,
        place(u),
        axis=1,
        strategy=strategy,
        parameters={"F": place(matrices)},
        initial_state={"v": place(start)},
        return_state=True,
    )
    assert_array_equal(fetch(got), right, strict=True)
    assert_array_equal(fetch(final["v"]), state, strict=True)


@pytest.mark.parametrize(("type", "dtype"), [("float", np.complex64), ("double", np.complex128)])
def test_complex_arrays_go_in_and_out(type, dtype):
    source = f"using C = std::complex<{type}>; C a = 1; C step(C s, C x) {{ return a * s + x; }}"
    x = (RANDOM.normal(size=(300, 5)) + 1j * RANDOM.normal(size=(300, 5))).astype(dtype)
    poles = (0.9 * np.exp(1j * np.arange(5))).astype(dtype)
    right, state = np.empty_like(x), np.zeros(5, dtype)
    for t, row in enumerate(x):
        right[t] = state = poles * state + row
    got = scanjit.scan(source, place(x), axis=0, parameters={"a": place(poles)})
    assert_allclose(fetch(got), right, atol=1e-4, strict=True)


@pytest.mark.parametrize(
    ("type", "stored", "refused"),
    [
        ("double", "bool int8 uint16 int32 uint32 float16 float32", "int64 uint64"),
        ("float", "uint8 int16", "int32 float64"),
        ("long", "int8 uint32", "uint64 float32"),
        ("unsigned", "bool uint16", "int8 int32"),
    ],
)
def test_a_column_is_converted_only_if_every_value_survives(type, stored, refused):
    latest = scanjit.compile(f"{type} step({type} s, {type} x) {{ return x; }}")
    for dtype in map(np.dtype, stored.split()):
        limits = {"i": np.iinfo, "u": np.iinfo, "f": np.finfo}.get(dtype.kind)
        x = np.array([limits(dtype).min, limits(dtype).max, 1] if limits else [0, 1], dtype)
        assert fetch(latest.scan(place(x))).tolist() == x.tolist()
    for dtype in refused.split():
        with pytest.raises(scanjit.ArgumentError, match=dtype):
            latest.scan(place(np.ones(3, dtype)))


def test_a_shape_that_does_not_fit_is_refused_with_both():
    def refusal(source, data, **options):
        with pytest.raises(scanjit.ArgumentError) as caught:
            scanjit.scan(source, data, axis=1, **options)
        return str(caught.value)

    x = ints(2, 5, 3)
    for message, shapes in [
        (refusal("acc + x * y", {"x": x, "y": ints(5)}), ["(2, 5, 3)", "(5,)"]),
        (refusal(DIGITS, x, parameters={"base": ints(4)}), ["(2, 3)", "(4,)"]),
        (refusal(DIGITS, x, initial_state=ints(3, 2)), ["(2, 3)", "(3, 2)"]),
        (refusal(DIGITS, x, out=ints(2, 5, 1)), ["(2, 5, 3)", "(2, 5, 1)"]),
        (refusal(TURN, ints(2, 5, 2), parameters={"F": ints(4)}), ["(2, 2)", "(4,)"]),
        (refusal(TURN, x), ["(2,)", "(2, 5, 3)"]),
    ]:
        assert all(shape in message for shape in shapes), message


def test_settings_must_match_the_groups_that_are_found():
    keys, x = place(np.array([5, 5, 6, 6])), place(np.ones((2, 4), np.int32))
    by_group = {"axis": 1, "by": keys, "parameters": {"base": place(np.int32([2, 3]))}}
    assert fetch(scanjit.reduce(DIGITS, x, **by_group)).tolist() == [[3, 4], [3, 4]]
    with pytest.raises(scanjit.ArgumentError, match="4 values, not one for each of the 2 segments"):
        scanjit.scan(DIGITS, x, **by_group | {"parameters": {"base": place(ints(4))}})
    with pytest.raises(scanjit.ArgumentError, match=r"\(4,\), not the segments', \(2, n\)"):
        scanjit.reduce(DIGITS, x, out=place(ints(4)), **by_group)
    _, state = scanjit.scan(DIGITS, x[0, :2], by=keys[:2], return_state=True)
    with pytest.raises(scanjit.ArgumentError, match="1 value, not one for each of the 2 segments"):
        scanjit.scan(DIGITS, x[0], by=keys, initial_state=dict(state))
