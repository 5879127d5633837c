"""Each kind of map that a window has, and those that it must not have, against the loop."""

import numpy as np
import pytest
import scanjit

ROWS = 12_000  # More than two of the CPU's tiles.
WELFORD = """
    struct S { COUNT n; double mean, squares; };
    S step(S s, double x) {
      GUARD
      const double mean = s.mean + (x - s.mean) / (s.n + 1);
      return {s.n + 1, mean, s.squares + (x - s.mean) * (x - mean)};
    }
    double emit(S s) { return s.squares; }"""


def welford(count="int", guard="", old="", new=""):
    return WELFORD.replace("COUNT", count).replace("GUARD", guard).replace(old, new)


BY_MAPS = {
    "a maximum": "double first(double x) { return x; }"
    "double step(double s, double x) { return std::max(s, x); }",
    "an average": "double first(double x) { return x; }"
    "double step(double s, double x) { return s + 0.01 * (x - s); }",
    "a product": "double init() { return 1; }"
    "double step(double s, double x) { return s * (1 + x / 100); }",
    "a floored sum": "double step(double s, double x) { return std::max(0.0, s + x); }",
    "moments": welford(),
    "moments of some rows": welford("double", "if (x < -1) return s;"),
    "a path's length": """
        struct S { double last, length; };
        S first(double x) { return {x, 0}; }
        S step(S s, double x) { return {x, s.length + std::abs(x - s.last)}; }
        double emit(S s) { return s.length; }""",
    "a drawdown": """
        struct S { double peak, worst; };
        S first(double x) { return {x, 0}; }
        S step(S s, double x) { return {std::max(s.peak, x), std::max(s.worst, s.peak - x)}; }
        double emit(S s) { return s.worst; }""",
    "a declared monoid": """
        double first(double x) { return std::abs(x); }
        double step(double s, double x) { return std::hypot(s, x); }
        double encode(double x) { return x; }
        double compose(double a, double b) { return std::hypot(a, b); }
        double decode(double map, double s) { return std::hypot(s, map); }""",
}
AS_LOOP = {
    "nearly a mean": welford(old="/ (s.n + 1)", new="/ (s.n + 2)"),
    "nearly a sum of squares": welford(old="(x - mean)}", new="(x - s.mean)}"),
    "no monoid": "double step(double s, double x) { return std::tanh(s + x); }",
}


def draw(wild):
    random = np.random.default_rng(0)
    x = random.standard_normal(ROWS)
    if wild:
        x[random.choice(ROWS, 12)] = [np.nan, np.inf, -np.inf, 1e17, 1e200, -1e300] * 2
    return x


def require_same(got, wanted):
    np.testing.assert_allclose(got, wanted, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("nulls", ["nan", "skip"])
@pytest.mark.parametrize("name", BY_MAPS)
def test_maps_give_the_loop_over_each_window(name, nulls):
    maps = scanjit.compile(BY_MAPS[name], nulls=nulls)
    loop = scanjit.compile(BY_MAPS[name], nulls=nulls, strategy="serial")
    for width in (2, 31, 400):
        for x in (draw(False), draw(True)):
            got, stats = maps.scan(x, window=width, return_stats=True)
            assert stats.kernel == "window"
            wanted = loop.scan(x, window=width)
            # Beside an outlier, only its own size bounds the loop's rounding.
            outliers = np.convolve(np.abs(x) > 1e9, np.ones(width))[:ROWS] > 0
            require_same(got[~outliers], wanted[~outliers])
            np.testing.assert_array_equal(np.isnan(got), np.isnan(wanted))
            np.testing.assert_array_equal(np.isinf(got), np.isinf(wanted))


@pytest.mark.parametrize("name", AS_LOOP)
def test_any_other_step_runs_each_window_as_the_loop(name):
    scan, x = scanjit.compile(AS_LOOP[name]), draw(False)[:200]
    got, stats = scan.scan(x, window=7, return_stats=True)
    assert stats.kernel == "window-loop"
    require_same(got, [scan.reduce(x[max(row - 6, 0) : row + 1]) for row in range(len(x))])


@pytest.mark.parametrize("name", ["a declared monoid", "moments", "a path's length"])
def test_a_step_keeps_its_monoid_over_missing_rows(name):
    x = np.where(np.random.default_rng(1).random(ROWS) < 0.3, np.nan, draw(False))
    x[:500] = np.nan
    got = scanjit.scan(BY_MAPS[name], x, nulls="skip", strategy="scan")
    present = ~np.isnan(x)
    np.testing.assert_array_equal(np.isnan(got), ~present)
    require_same(got[present], scanjit.scan(BY_MAPS[name], x[present], strategy="serial"))


def test_a_lag_that_fills_with_nan_makes_its_row_missing():
    x = np.array([1.0, 4, 9])
    got = scanjit.scan("acc + (x - lag(x, 1, NAN))", x, nulls="skip")
    np.testing.assert_array_equal(got, [np.nan, 3, 8])
    filled = scanjit.compile("acc + (x - lag(x, 1, fill))", nulls="skip")
    np.testing.assert_array_equal(filled.scan(x, parameters={"fill": np.nan}), got)
    np.testing.assert_array_equal(filled.scan(x, parameters={"fill": 0.0}), [1, 4, 9])


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("acc + lag(acc, 1)", "takes an input column"),
        ("acc + lag(x, y)", "constants and parameters"),
        ("acc + lag(x, -1)", "not negative"),
        ("acc + lag(x, 1.5)", "whole number"),
    ],
)
def test_a_lag_that_has_no_meaning_is_refused(source, message):
    with pytest.raises(scanjit.OperatorError, match=message):
        scanjit.scan(source, {"x": np.ones(3), "y": np.ones(3)})


def test_an_operator_s_own_lag_wins():
    source = "int lag(int x, int n) { return n * x; } int step(int s, int x) { return lag(x, 2); }"
    assert scanjit.scan(source, np.int32([1, 2])).tolist() == [2, 4]


def test_only_an_input_that_is_read_makes_a_row_missing():
    data = {"x": np.array([1.0, 2, 3]), "y": np.array([1, np.nan, 3])}
    total = "double step(double s, double x, double y) { return s + x; }"
    assert scanjit.scan(total, data, nulls="skip").tolist() == [1, 3, 6]
    assert scanjit.reduce("int step(int n, double y) { return n + 1; }", data, nulls="skip") == 2


@pytest.mark.parametrize("by_time", [False, True])
@pytest.mark.parametrize("width", [200, 5000])
def test_small_rows_keep_their_digits_when_an_outlier_follows_them(width, by_time):
    on = np.arange(30_000) if by_time else None
    for at in range(10_000, 16_000, 97):
        x = np.ones(30_000)
        x[at] = 2.0**54
        totals = scanjit.scan("acc + x", x, window=width, on=on)[at : at + width]
        # The loop loses each row after the outlier, whose ulp is 4.
        assert (abs(totals - 2.0**54 - (width - 1)) <= 8 * np.arange(width) + 32 * 4).all()
