"""Every rounded family on awkward rows, against the loop and the same step in `long double`.

`SCANJIT_RANDOM_SECONDS` adds further seeds for that long, from `SCANJIT_RANDOM_SEED` on.
`SCANJIT_TEST_DEVICE=cuda` scans on a GPU.
"""

import itertools
import os
import time

import numpy as np
import pytest
import scanjit
from float_cases import STEPS, awkward_rows, needs_device, run, wrong_rows

pytestmark = [needs_device, pytest.mark.filterwarnings("ignore")]
TYPES = [np.float32, np.float64]


def faults(name, dtype, seed, reverse=False):
    step = STEPS[name]
    source = step.source(dtype)
    x, g = awkward_rows(seed, dtype)
    order = slice(None, None, -1 if reverse else 1)
    for case, exact in enumerate(step.in_long_double(x, g)):
        data = {column: {"x": x, "g": g}[column][case] for column in step.columns()}
        loop = scanjit.scan(source, data, strategy="serial")
        data = {column: values[order].copy() for column, values in data.items()}
        scanned = run(source, data, reverse=reverse)[0][order]
        for row in wrong_rows(scanned, loop, exact)[:1]:
            yield (
                f"{name} in {dtype.__name__}, seed {seed}, case {case}, row {row}: "
                f"{scanned[row]} for {loop[row]}, and exactly {exact[row]!s}"
            )


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("name", STEPS)
def test_awkward_rows(name, dtype):
    assert list(faults(name, dtype, seed=0, reverse=name in ("reset", "forward"))) == []


@pytest.mark.parametrize(
    "name, dtype, seed",
    [
        ("rotation", np.float32, 1),
        ("rotation", np.float32, 65),
        ("rotation", np.float64, 5),
        ("clamp", np.float64, 6),
        ("odds", np.float64, 28),
        ("declared", np.float32, 9),
        ("tracker", np.float32, 83),
    ],
)
def test_rows_on_which_a_wide_tolerance_would_hide_a_failed_map(name, dtype, seed):
    assert list(faults(name, dtype, seed)) == []


@pytest.mark.skipif("SCANJIT_RANDOM_SECONDS" not in os.environ, reason="a longer run")
def test_more_awkward_rows():
    end = time.monotonic() + float(os.environ["SCANJIT_RANDOM_SECONDS"])
    seeds = itertools.count(int(os.environ.get("SCANJIT_RANDOM_SEED", 1)))
    trials = (
        (name, dtype, seed, seed % 4 == 0) for seed in seeds for dtype in TYPES for name in STEPS
    )
    timely = itertools.takewhile(lambda _: time.monotonic() < end, trials)
    found = [list(faults(*trial)) for trial in timely]
    print(f"{len(found)} trials", *itertools.chain(*found), sep="\n")
    assert found and not any(found)
