"""Uses every command and flag of release 0.1, and checks the results."""

import json
import re
import shlex
from pathlib import Path

import pytest
from cases import DIGITS, FILES, read, scanjit

# Each flag that describes an operator. This one gives 3, 30 + size, and so on.
OPERATOR = shlex.split(
    "-e 'acc * base + x' --set base=10 --bind x=size --type x=int32 --type acc=int32 --start 3"
    " --strategy serial --exact"
)

# What follows `DIGITS` on the line, and the output. Monday's sizes are 1, 2, 3 and 4.
RUNS = {
    "monday.csv --device cpu --threads 1": "1 12 123 1234",
    "monday --device auto --strategy auto": "1 12 123 1234",
    "monday.csv --strategy scan --start 9": "91 912 9123 91234",
    "monday.csv --strategy speculative --start first": "1 12 123 1234",
    "monday.csv --by ticker": "1 2 13 4",
    "monday.csv --by ticker,venue": "1 2 3 4",
    "monday.csv --by venue --order-by time": "421 42 3 4",
    "monday.csv --runs venue": "1 12 3 4",
    "monday.csv --heads head": "1 12 3 34",
    "monday.csv --offsets cuts.npy": "1 2 23 234",
    "monday.csv --length 3 --final": "123 4",
    "monday.csv --exclusive --reverse": "432 43 4 0",
    "monday.csv --initial-state states/whole": "12341 123412 1234123 12341234",
    "grid --axis 0": "0 1 2 13 24 135",
    "wide.csv --encoding utf-16": "1 12 123 1234",
}
WRITING = ["-o", "--output", "--final-state", "--stats"]


@pytest.mark.parametrize("line", RUNS)
def test_run_and_check(line):
    Path("wide.csv").write_text(Path("monday.csv").read_text(), "utf-16")
    scanjit("run", *DIGITS, *line.split(), "--output", "out.csv")
    assert read("out.csv")["out"] == RUNS[line].split()
    assert "identical" in scanjit("check", *DIGITS, *line.split()).stdout


def test_run_reads_and_writes():
    Path("digits.cpp").write_text(DIGITS[1])
    for output in ([], ["-o", "-"]):
        assert scanjit("run", "digits.cpp", "-", *output, input=b"size\n4\n2\n").stdout == (
            "size,out\n4,4\n2,42\n"
        )
    done = scanjit("run", *OPERATOR, "monday.csv", "-o", "out", "--final-state", "last", "--stats")
    assert read("out")["out"].tolist() == [31, 312, 3123, 31234]
    assert (read("last")["out"].dtype, read("last")["out"].tolist()) == ("int32", [31234])
    assert json.loads(done.stderr.splitlines()[-1])["strategy"] == "serial"


def test_check_makes_its_own_rows():
    assert "identical" in scanjit("check", *OPERATOR, "monday.csv").stdout
    assert "identical" in scanjit("check", *DIGITS).stdout


def test_explain():
    assert "base" in scanjit("explain", *OPERATOR).stdout
    found = json.loads(scanjit("explain", *OPERATOR, "--json").stdout)
    assert found["inputs"][0]["type"] == found["state"][0]["type"] == "int32"


def test_export():
    header = scanjit("export", *OPERATOR, "--name", "digits").stdout
    assert "namespace digits" in header
    assert all(name in header for name in ("Parameters", "Encode", "Compose", "Decode", "Element"))
    assert "namespace exported" in scanjit("export", *DIGITS).stdout


def test_compile_and_the_cache(monkeypatch):
    folder = Path("cache").resolve()
    monkeypatch.setenv("SCANJIT_CACHE_DIR", str(folder))
    monkeypatch.setenv("SCANJIT_CACHE_MAX_BYTES", "987654321")
    done = scanjit("compile", *OPERATOR, "--arch", "cpu", "--show", "source", "--stats")
    assert "step" in done.stdout and json.loads(done.stderr.splitlines()[-1])["cache"] == "miss"
    assert list(folder.iterdir())
    info = scanjit("cache", "info").stdout
    assert str(folder) in info and "987654321" in info
    scanjit("cache", "clear")
    assert list(folder.iterdir()) == []


def test_compile_for_a_gpu():
    if not re.search(r"NVRTC: \d", scanjit("devices").stdout):
        pytest.skip("no NVRTC")
    assert ".target sm_90" in scanjit("compile", *DIGITS, "--arch", "sm_90", "--show", "ptx").stdout


def test_devices_version_and_help():
    assert "cpu" in scanjit("devices").stdout
    assert re.fullmatch(r"scanjit \d+\.\d+\.\d+\n", scanjit("--version").stdout)
    for command in ("run", "check", "explain", "compile", "export", "cache", "devices"):
        assert command in scanjit("--help").stdout and command in scanjit(command, "-h").stdout


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("missing.csv", 1),
        ("monday.csv --length 2 --by id", 2),
        ("monday.csv --device cuda:9999", 3),
    ],
)
def test_exit_status(line, status):
    assert scanjit("run", *DIGITS, *line.split(), status=status).stdout == ""


def test_these_use_every_released_flag():
    running = [*OPERATOR, *" ".join(RUNS).split()]
    used = {
        "run": [*running, *WRITING],
        "check": running,
        "explain": [*OPERATOR, "--json"],
        "compile": [*OPERATOR, "--arch", "--show", "--stats"],
        "export": [*OPERATOR, "--name"],
    }
    for command, *flags in map(str.split, (FILES / "results/flags.txt").read_text().splitlines()):
        assert set(flags) - set(used.pop(command)) == {"-h", "--help"}
    assert used == {}
