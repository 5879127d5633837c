"""The operators and data that awkward.py times: where seams fail, or guesses are not forgotten."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

FLOORED = "double step(double s, double x) { return std::max(0.0, s + x); }"
ENVELOPE = """
float attack = 0.5f, release = 0.05f;
float step(float s, float x) {
  const float level = std::abs(x);
  return s + (level > s ? attack : release) * (level - s);
}"""
RSI = """
struct S { float last, u, d; };
S step(S s, float x) {
  const float gain = std::max(x - s.last, 0.0f), loss = std::max(s.last - x, 0.0f);
  return {x, (s.u * 13 + gain) / 14, (s.d * 13 + loss) / 14};
}
float emit(S s) { return 100 * s.u / (s.u + s.d); }"""
HEADING = "int step(int s, int x) { return (s + x) % 360; }"
KEPT_HEADING = HEADING + " bool keep(int s, int x) { return s > 0; }"
KADANE = """
struct S { int here, best; };
S step(S s, int x) {
  const int here = std::max(s.here + x, 0);
  return {here, std::max(s.best, here)};
}"""
FNV = """
uint32_t init() { return 2166136261u; }
uint32_t step(uint32_t s, uint8_t x) { return (s ^ x) * 16777619u; }"""

Draw = Callable[[int], np.ndarray]


class Case(NamedTuple):
    source: str
    draw: Draw
    #: The data on which the same strategy is its peer, or the strategies of which the best is.
    peer: Draw | tuple[str, ...] = ("speculative", "serial")
    shape: str = "one"  #: Or the mean length of the segments.
    in_place: bool = False


def noise(rows: int) -> np.ndarray:
    return np.random.default_rng(1).standard_normal(rows)


def samples(rows: int) -> np.ndarray:
    return np.random.default_rng(1).standard_normal(rows, np.float32)


def random_walk(rows: int) -> np.ndarray:
    return (100 * np.exp(np.cumsum(2e-4 * noise(rows)))).astype(np.float32)


def flat_prices(rows: int) -> np.ndarray:
    return np.r_[101, np.full(rows - 1, 100)].astype(np.float32)


def integers(low: int, high: int, type: str = "int32") -> Draw:
    return lambda rows: np.random.default_rng(1).integers(low, high, rows, type, endpoint=True)


def with_nans(count: int = 0, share: float = 0) -> Draw:
    def draw(rows: int) -> np.ndarray:
        values = noise(rows)
        values[np.random.default_rng(2).choice(rows, count + int(share * rows), False)] = np.nan
        return values

    return draw


def quarter_flat(base: Draw, stretches: int) -> Draw:
    def draw(rows: int) -> np.ndarray:
        values, period = base(rows), rows // stretches
        for first in range(period // 3, stretches * period, period):
            values[first : first + period // 4] = values[first]
        return values

    return draw


turns = integers(-359, 359)
often_nan = with_nans(share=0.01)

CASES = {
    "nans-1": Case(FLOORED, with_nans(1), noise),
    "nans-17": Case(FLOORED, with_nans(17), noise),
    "nans-1000": Case(FLOORED, with_nans(1000), noise),
    "envelope-1-stretch": Case(ENVELOPE, quarter_flat(samples, 1), samples),
    "envelope-64-stretches": Case(ENVELOPE, quarter_flat(samples, 64), samples),
    "rsi-flat": Case(RSI, flat_prices, random_walk),
    "rsi-quarter-flat": Case(RSI, quarter_flat(random_walk, 1), random_walk),
    "failing-modulo": Case(HEADING, turns),
    "failing-modulo-256": Case(HEADING, turns, shape="256"),
    "failing-nans-1%": Case(FLOORED, often_nan),
    "failing-nans-10%": Case(FLOORED, with_nans(share=0.1)),
    "failing-kadane": Case(KADANE, integers(-(1 << 27), 1 << 28)),
    "failing-keep": Case(KEPT_HEADING, turns),
    "failing-in-place": Case(FLOORED, often_nan, in_place=True),
    "fnv": Case(FNV, integers(0, 255, "uint8"), ("serial",)),
}
