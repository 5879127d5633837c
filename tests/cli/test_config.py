"""Operators that come from a config."""

import json
import re
from pathlib import Path

import pytest

CONFIG = """
[operators.total]
source = "acc + k * x"
set = { k = 2 }
by = "key"
bind = { x = "price" }

[operators.band]
file = "band.cpp"
by = ["key"]
"""
BAND = "struct S { int n; long sum; }; S step(S s, long price) { return {s.n + 1, s.sum + price}; }"


@pytest.fixture
def config(scanjit):
    Path("etc").mkdir()
    Path("etc/c.toml").write_text(CONFIG)
    Path("etc/band.cpp").write_text(BAND)
    Path("d.csv").write_text("key,price\na,1\nb,2\na,3\n")
    return "etc/c.toml"


def test_a_config_applies_every_entry(scanjit, config):
    assert scanjit("run", config, "-", input=Path("d.csv").read_bytes()).stdout == (
        "key,price,total,band_n,band_sum\na,1,2,1,1\nb,2,4,1,2\na,3,8,2,4\n"
    )
    assert scanjit("run", f"{config}:total", "d.csv", "--final").stdout == "key,total\na,8\nb,4\n"
    line = ("run", config, "d.csv", "--final", "--set", "k=1")
    for _ in range(2):
        done = scanjit(*line, "--initial-state", "s.csv", "--final-state", "s.csv")
    assert done.stdout == "key,total,band_n,band_sum\na,8,4,8\nb,4,2,4\n"
    assert list(json.loads(scanjit("explain", config, "--json").stdout)["operators"]) == [
        "total",
        "band",
    ]
    assert "band: scan" in scanjit("check", config).stdout


def test_errors_name_the_entry(scanjit, config):
    def error(*arguments):
        return scanjit("run", *arguments, status=1).stderr

    assert "did you mean 'total'?" in error(f"{config}:totl", "d.csv")
    assert "no input or parameter 'q'" in error(config, "d.csv", "--set", "q=1")
    assert (
        error(config, "d.csv", "--bind", "price=prize")
        .splitlines()[-1]
        .startswith(
            "etc/c.toml:8: error: entry 'band': d.csv has no column 'prize'; did you mean 'price'?"
        )
    )
    Path(config).write_text(CONFIG + "final = true")
    assert "do not make one table" in error(config, "d.csv")
    Path("etc/band.cpp").write_text("\nint step(")
    assert re.match(
        r"etc/band.cpp:2:\d+: error: entry 'band' at etc/c.toml:8", error(config, "d.csv")
    )
