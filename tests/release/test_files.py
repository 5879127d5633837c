"""Saved states and configs of release 0.1 still give its results, and its JSON keeps its keys."""

import json
from pathlib import Path

import cases
import pytest
from cases import read, scanjit
from numpy.testing import assert_array_equal

FORMS = pytest.mark.parametrize("suffix", [".csv", ""], ids=["csv", "folder"])


@FORMS
@pytest.mark.parametrize("name", cases.STATES)
def test_a_run_goes_on_from_a_released_state(name, suffix):
    cases.go_on(name, f"states/{name}{suffix}", "out.csv", "next.csv")
    assert Path("out.csv").read_text() == Path(f"results/{name}.csv").read_text()
    assert Path("next.csv").read_text() == Path(f"results/{name}-state.csv").read_text()


@FORMS
@pytest.mark.parametrize("name", cases.STATES)
def test_a_state_is_saved_as_released(name, suffix):
    cases.start(name, f"saved{suffix}")
    saved, released = read(f"saved{suffix}"), read(f"states/{name}{suffix}")
    assert saved.keys() == released.keys() != set()
    for column, values in released.items():
        assert_array_equal(saved[column], values, strict=True)


@pytest.mark.parametrize("config", ["every_key.toml", "every_key.json"])
@pytest.mark.parametrize("name", cases.ENTRIES)
def test_an_entry_gives_the_released_result(config, name):
    done = cases.run_entry(config, name, "out.csv")
    assert Path("out.csv").read_text() == Path(f"results/entry-{name}.csv").read_text()
    if name == "band":
        stats = json.loads(done.stderr.splitlines()[-1])
        assert (stats["entry"], stats["device"]) == ("band", "cpu")
    elif name == "smooth":
        assert read("after.csv") == read("results/entry-state.csv")
    elif name == "fixed":
        assert read("after")["fixed"].tolist() == [7567, 78]


# The other values are wording, timings or choices, which a release may change.
SETTLED = {"schema", "parallel", "compacts", "name", "type", "default", "state", "entry"}


def kind(value):
    return float if type(value) is int else type(value)


def assert_holds(now, released, path="", settled=False):
    """Every released key is still there, with its type. Lists may have grown."""
    assert kind(now) is kind(released), path
    if isinstance(released, dict):
        assert now.keys() >= released.keys(), path
        for key, value in released.items():
            assert_holds(now[key], value, f"{path}/{key}", key in SETTLED)
    elif isinstance(released, list):
        assert len(now) >= len(released), path
        for index, value in enumerate(released):
            assert_holds(now[index], value, f"{path}/{index}", settled)
    elif settled:
        assert now == released, path


@pytest.mark.parametrize("name", cases.EXPLAINED)
def test_explain_keeps_its_schema(name):
    now = scanjit("explain", *cases.EXPLAINED[name], "--json").stdout
    assert_holds(json.loads(now), json.loads(Path(f"results/explain-{name}.json").read_text()))


@pytest.mark.parametrize("name", cases.TIMED)
def test_stats_keep_their_keys(name):
    now = cases.stats_line(cases.TIMED[name])
    assert_holds(json.loads(now), json.loads(Path(f"results/stats-{name}.json").read_text()))
