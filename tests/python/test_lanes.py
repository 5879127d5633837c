"""The CPU's loop in vector lanes, on every kind of column, against the loop that takes one row."""

import numpy as np
import pytest
import scanjit
from numpy.testing import assert_array_equal

ROWS = 300_000
SOURCE = """
struct S { float level; int16_t count; bool over; };
S step(S s, float x, bool gate) {
  s.level = gate ? s.level / (1 + s.level * s.level) + x : s.level * 0.5f;
  return {s.level, int16_t(s.count + gate), s.level > 0.5f};
}"""


def columns():
    random = np.random.default_rng(0)
    # Any byte that is not zero is true.
    gate = random.choice(np.uint8([0, 1, 2, 128]), ROWS).view(bool)
    return {"x": random.random(ROWS, np.float32), "gate": gate}


def assert_agrees(data, **options):
    ends = np.cumsum(np.random.default_rng(1).integers(0, 100, ROWS // 40))
    offsets = np.r_[0, ends[ends < ROWS], ROWS]
    operator = scanjit.compile(SOURCE, strategy="serial")
    # Reversed rows are not packed, so they go one at a time.
    backwards = {name: values[::-1].copy() for name, values in data.items()}
    shared = {name: value for name, value in options.items() if name != "out"}
    wanted, stats = operator.scan(
        backwards, offsets=ROWS - offsets[::-1], reverse=True, return_stats=True, **shared
    )
    assert stats.kernel == "loop"
    got, stats = operator.scan(data, offsets=offsets, return_stats=True, **options)
    assert stats.kernel == "lane-loop"
    for name, values in got.items():
        assert_array_equal(values, wanted[name][::-1], name, strict=True)


@pytest.mark.parametrize("options", [{}, {"exclusive": True}, {"outputs": ["count", "over"]}])
def test_modes_and_outputs(options):
    assert_agrees(columns(), **options)


def test_strided_columns():
    data = {name: np.repeat(values, 3)[::3] for name, values in columns().items()}
    out = {"level": np.empty(2 * ROWS, np.float32)[::2], "over": np.empty(ROWS, bool)}
    assert_agrees(data, out=out)


def test_half_precision():
    data = columns()
    assert_agrees(data | {"x": data["x"].astype(np.float16)})


def test_in_place():
    data = columns()
    assert_agrees(data, out={"level": data["x"], "over": data["gate"]})
