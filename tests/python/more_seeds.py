"""Further seeds for a random test: for `SCANJIT_RANDOM_SECONDS`, from `SCANJIT_RANDOM_SEED` on."""

import itertools
import os
import time

import pytest


def check_more_seeds(check, first):
    """What `check` gives for each. It skips the test unless a longer run was asked for."""
    if "SCANJIT_RANDOM_SECONDS" not in os.environ:
        pytest.skip("a longer run")
    end = time.monotonic() + float(os.environ["SCANJIT_RANDOM_SECONDS"])
    seeds = itertools.count(int(os.environ.get("SCANJIT_RANDOM_SEED", first)))
    return list(map(check, itertools.takewhile(lambda _: time.monotonic() < end, seeds)))
