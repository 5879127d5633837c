"""Shapes, strides and broadcasts, crossed with segments, modes, directions and strategies.

`SCANJIT_TEST_DEVICE=cuda` scans on a GPU, and `SCANJIT_RANDOM_CASES` sets how many cases run.
"""

import os

import numpy as np
import pytest
import scanjit
from float_cases import needs_device
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = [needs_device, pytest.mark.filterwarnings("ignore")]

ON_GPU = os.environ.get("SCANJIT_TEST_DEVICE") == "cuda"
CASES = int(os.environ.get("SCANJIT_RANDOM_CASES", 48))

# The output changes if any row is dropped, repeated or moved. It has a level and a delay.
TRACER = """
    int base = 31;
    struct S { int hash, previous; };
    S init() { return {5, 0}; }
    S step(S s, int x, int y) { return {s.hash * base + x + 3 * s.previous + 7 * y, x}; }
    int emit(S s) { return s.hash; }"""


def place(array):
    """On the device, with the same strides."""
    if not ON_GPU:
        return array
    import cupy

    base = array if array.base is None else array.base
    memory = cupy.asarray(base.ravel("K")).data + (array.ctypes.data - base.ctypes.data)
    return cupy.ndarray(array.shape, array.dtype, memory, array.strides)


def fetch(array):
    return array.get() if ON_GPU else array


def scattered(random, shape, dtype, broadcasts):
    """Random values in a random layout, of the shape or of one that broadcasts to it."""
    if broadcasts:
        shape = tuple(size if random.random() < 0.6 else 1 for size in shape)
        while len(shape) > 1 and shape[0] == 1:
            shape = shape[1:]
    is_plain = random.random() < 0.5
    order = np.arange(len(shape)) if is_plain else random.permutation(len(shape))
    margins = [0 if is_plain else random.integers(3) for _ in shape]
    steps = [1 if is_plain else random.choice([1, 1, 1, -1]) for _ in shape]
    sizes = [shape[axis] + margins[axis] for axis in order]
    whole = random.integers(0, 100, sizes).astype(dtype).transpose(np.argsort(order))
    inner = whole[tuple(slice(margin, None) for margin in margins)]
    return inner[tuple(slice(None, None, step) for step in steps)]


def divide(random, length):
    """A form's keywords, and each segment's steps."""
    form = random.choice(
        ["whole", "whole", "offsets", "heads", "runs", "by", "ids", "length", "ranges"]
    )
    mean = random.choice([3, 40, length])
    cuts = np.r_[0, np.sort(random.integers(0, length + 1, length // mean)), length]
    if form in ("heads", "runs"):
        cuts = np.unique(cuts)
    elif form in ("whole", "length"):
        cuts = np.r_[0 : length : mean if form == "length" else length, length]
    segments = [np.arange(begin, end) for begin, end in zip(cuts, cuts[1:], strict=False)]
    numbers = np.repeat(np.arange(len(segments)), np.diff(cuts))
    if form in ("by", "ids"):
        numbers = random.permutation(numbers) if random.random() < 0.7 else numbers
        keys = range(len(segments)) if form == "ids" else dict.fromkeys(numbers.tolist())
        segments = [np.flatnonzero(numbers == key) for key in keys]
    if form == "ranges":
        segments = [steps[:-1] for steps in segments]
    keywords = {
        "whole": {},
        "offsets": {"offsets": place(cuts)},
        "heads": {"heads": place(np.isin(np.arange(length), cuts))},
        "runs": {"runs": place(numbers % 3)},
        "by": {"by": place(numbers * 7919 - 5)},
        "ids": {"ids": place(numbers), "count": len(segments)},
        "length": {"length": int(mean)},
        "ranges": {"ranges": (place(cuts[:-1].copy()), place(cuts[1:] - 1))},
    }
    return keywords[form], segments


def loop(x, y, base, start, segments, exclusive, reverse):
    """Every array has the steps, or the segments, as its first axis."""
    rows, finals = np.zeros(x.shape, np.int32), start.copy()
    for number, steps in enumerate(segments):
        state, previous = start[number : number + 1], np.int32(0)
        for step in steps[::-1] if reverse else steps:
            before = state
            state = state * base[number : number + 1] + x[step] + 3 * previous + 7 * y[step]
            rows[step : step + 1], previous = before if exclusive else state, x[step : step + 1]
        finals[number : number + 1] = state
    return rows, finals


@pytest.mark.parametrize("seed", range(CASES))
def test_any_layout_gives_the_loop(seed):
    random = np.random.default_rng(seed)
    others = [[], [3], [40], [64], [2, 33], [3, 16], [2, 3, 4]][random.integers(7)]
    axis, length = int(random.integers(len(others) + 1)), int(random.choice([1, 7, 130, 2500]))
    shape = (*others[:axis], length, *others[axis:])
    keywords, segments = divide(random, length)
    x = scattered(random, shape, random.choice(["int32", "int32", "int16", "uint8"]), False)
    y = scattered(random, shape, "int32", random.random() < 0.5)

    sweep = [(), (), (), (2,)][random.integers(4)]
    of_segments = (*sweep, *others[:axis], len(segments), *others[axis:])
    given = of_segments if keywords else (*sweep, *others)
    base, start = 31, 5
    if given and (sweep or random.random() < 0.5):
        base = scattered(random, given, "int32", not sweep)
        start = scattered(random, given, "int16", True)
        keywords |= {"parameters": {"base": place(base)}, "initial_state": {"hash": place(start)}}

    mode, reverse = random.choice(["inclusive", "exclusive", "final"]), random.random() < 0.5
    operator = scanjit.compile(
        TRACER, strategy=random.choice(["auto", "scan", "scan", "serial", "speculative"])
    )
    run = operator.reduce if mode == "final" else operator.scan
    got = fetch(
        run(
            (place(x), place(y)),
            axis=axis,
            exclusive=mode == "exclusive",
            reverse=reverse,
            **keywords,
        )
    )

    along = len(sweep) + axis
    columns = [np.broadcast_to(each, sweep + shape) for each in (x, y)]
    settings = [np.broadcast_to(each, given).reshape(of_segments) for each in (base, start)]
    arrays = [np.moveaxis(each, along, 0).astype(np.int32) for each in columns + settings]
    rows, finals = (
        np.moveaxis(each, 0, along)
        for each in loop(*arrays, segments, mode == "exclusive", reverse)
    )
    assert_array_equal(got, finals.reshape(given) if mode == "final" else rows, strict=True)


@pytest.mark.parametrize("strategy", ["scan", "auto"])
@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("lines", [3, 70, 512])
def test_a_line_whose_seam_fails_is_repaired(strategy, in_place, lines):
    x = np.random.default_rng(0).normal(size=(4000, lines))
    x[1234, 1] = np.nan
    right, state = np.empty_like(x), np.zeros(lines)
    for step, row in enumerate(x):
        right[step] = state = np.fmax(0, state + row)
    data = place(x)
    got, stats = scanjit.scan(
        "double step(double s, double x) { return std::max(0.0, s + x); }",
        data,
        axis=0,
        strategy=strategy,
        out=data if in_place else None,
        return_stats=True,
    )
    assert_allclose(fetch(got), right, atol=1e-9)
    assert stats.repaired == (stats.strategy == "scan")


@pytest.mark.parametrize("groups", [1, 16, 300, 20_000, 70_000, 2**21 + 2**19])
def test_any_number_of_shuffled_groups(groups):
    rows = max(300_000, groups + 1000)
    random = np.random.default_rng(groups)
    keys = random.permutation(np.arange(rows) % groups) * 0x9E3779B97F4A7C1 - 1
    keys[keys == -1] = np.iinfo(np.int64).max
    x = random.integers(-9, 9, rows)
    order = np.argsort(keys, kind="stable")
    sums = np.cumsum(x[order])
    heads = np.r_[True, np.diff(keys[order]) != 0]
    right = np.empty_like(x)
    right[order] = sums - (sums - x[order])[heads][np.cumsum(heads) - 1]
    assert_array_equal(fetch(scanjit.scan("acc + x", place(x), by=place(keys))), right)
    totals = np.add.reduceat(x[order], np.flatnonzero(heads))[np.argsort(order[heads])]
    assert_array_equal(fetch(scanjit.reduce("acc + x", place(x), by=place(keys))), totals)
