"""Rows on which maps lose what the loop keeps, and ordinary ones that must need no repair.

`SCANJIT_TEST_DEVICE=cuda` scans on a GPU.
"""

import numpy as np
import pytest
import scanjit
from float_cases import CHUNK, STEPS, TILE, Step, needs_device, run
from numpy.testing import assert_allclose

pytestmark = [needs_device, pytest.mark.filterwarnings("ignore")]

RSI = """
    struct S { float last, u, d; };
    S step(S s, float x) {
      const float gain = std::max(x - s.last, 0.0f), loss = std::max(s.last - x, 0.0f);
      return {x, (s.u * 13 + gain) / 14, (s.d * 13 + loss) / 14};
    }
    float emit(S s) { return 100 * s.u / (s.u + s.d); }"""
ODDS = """
    double init() { return 0.5; }
    double step(double s, double x) { return s * x / (s * x + 1 - s); }"""


def dip():
    x = np.ones(50_000)
    x[0], x[1000:1002], x[2000] = 1e30, 1e-165, 1e300
    return x


def agrees(operator, data, rtol, atol=0, **options):
    """Asserts that each row is the loop's. Returns the scan and its number of repairs."""
    scanned, repaired = run(operator, data, **options)
    assert_allclose(scanned, scanjit.scan(operator, data, strategy="serial", **options), rtol, atol)
    return scanned, repaired


def test_a_product_comes_back_from_where_its_map_underflows():
    assert agrees(np.multiply, {"x": dip()}, 1e-14)[0][-1] == pytest.approx(1)


@pytest.mark.parametrize("exponent", [-1027, -1033, -1060, -1100])
@pytest.mark.parametrize("name", ["product", "affine", "clamp", "max-times", "forward"])
def test_a_map_that_dips_within_one_chunk_loses_no_digits(name, exponent):
    g = np.ones(2 * TILE)
    g[0], g[TILE + 5], g[TILE + 6] = 1e29, 2.0**-500 / 3, 2.0 ** (exponent + 500) / 0.7
    g[TILE + 7] = 1e300
    data = {column: {"g": g, "x": 0 * g}[column] for column in STEPS[name].columns()}
    agrees(STEPS[name].source(np.float64), data, 2e-15)


def test_a_ratio_of_averages_rests_on_flat_prices():
    prices = np.array([101] + [100] * 50_000, np.float32)
    assert agrees(RSI, {"x": prices}, 1e-5)[0][-1] == 50


def test_a_probability_leaves_one_again():
    scanned, _ = run(ODDS, {"x": np.repeat([1.01, 0.99], [10_000, 50_000])})
    assert 0 < scanned[-1] < 1e-100


def test_an_output_sees_how_near_a_state_rests_to_its_limit():
    step = Step("a + g * (1 - a)", out="log(1 - a)", start=0)
    agrees(step.source(np.float32), {"g": np.full(3 * TILE, 0.01, np.float32)}, 0.01)


def test_a_limit_may_be_a_parameter_of_each_segment():
    source = "double k; double step(double s, double g) { return k + g * (s - k); }"
    g = np.tile(np.repeat([0.99, 1.02], [TILE, 1_000]), 2)
    agrees(source, {"g": g}, 1e-7, length=TILE + 1_000, parameters={"k": np.array([3.0, -5.0])})


def test_a_later_run_may_lift_the_state_that_is_handed_on():
    before, after = dip()[:1_999], dip()[1_999:]
    _, state = scanjit.scan(
        np.multiply, np.pad(before, (0, TILE), "edge"), strategy="scan", return_state=True
    )
    assert scanjit.scan(np.multiply, after, initial_state=state)[-1] == pytest.approx(1)


@pytest.mark.parametrize("row", [TILE - 1, TILE, TILE + CHUNK - 1, TILE + 100])
@pytest.mark.parametrize(
    "name, value",
    [("envelope", np.nan), ("average", np.inf), ("biquad", 9.97e36), ("resistors", 0)],
)
def test_one_odd_value(name, value, row):
    column = np.random.default_rng(1).uniform(0.5, 1, 3 * TILE).astype(np.float32)
    column[row] = value
    agrees(STEPS[name].source(np.float32), {STEPS[name].columns()[0]: column}, 1e-3)


SWEPT = Step("x + g * a - T(0.9) * b", "a")
SMOOTH = Step("T(0.9) * a + x * x", out="1 / (sqrt(a) + T(1e-3))")


@pytest.mark.parametrize(
    "step", [STEPS[name] for name in ("product", "affine", "average", "biquad")] + [SWEPT, SMOOTH]
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_silence_needs_no_repair(step, dtype):
    random = np.random.default_rng(2)
    x = np.pad(random.uniform(-1, 1, 1_000), (0, 5 * TILE))
    columns = {"x": x.astype(dtype), "g": random.uniform(0.9, 1, x.size).astype(dtype)}
    data = {name: columns[name] for name in step.columns()}
    assert agrees(step.source(dtype), data, 1e-4, 1e-4)[1] == 0
