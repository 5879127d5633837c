"""The runs whose files a release has recorded. Each works in a copy of `files/`."""

import csv
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np

FILES = Path(__file__).parent / "files"

# Every value is a small binary fraction, so no strategy rounds.
SMOOTH = ["-e", "acc + k * (x - acc)", "--set", "k=0.5", "--bind", "x=price", "--start", "first"]
DIGITS = ["-e", "long step(long s, long size) { return 10 * s + size; }"]

# For each saved state: the operator, the suffix of its input, and the segments.
STATES = {
    "text": (SMOOTH, ".csv", ["--by", "ticker"]),
    "integers": (DIGITS, "", ["--by", "id"]),
    "several": (DIGITS, "", ["--by", "venue,id"]),
    "runs": (DIGITS, ".csv", ["--runs", "id"]),
    "unkeyed": (DIGITS, "", ["--offsets", "cuts.npy"]),
    "whole": (DIGITS, ".csv", []),
    "entry": (["shared.toml:smooth"], ".csv", []),
    "shared": (["shared.toml"], ".csv", []),
    "started": (["started.cpp"], ".csv", ["--by", "ticker"]),
}
# A key may have only one run in a batch, and Monday's are apart.
FIRST_DAYS = {"runs": "tuesday"}

ENTRIES = ["smooth", "band", "wrapped", "capped", "cut", "fixed", "lines"]

EXPLAINED = {
    "smooth": SMOOTH,
    "config": ["shared.toml"],
    "opaque": [
        "-e",
        "float k, top = INFINITY; bool keep(float s) { return s < top; }"
        "float step(float s, float x) { return k * sin(s) + x; }",
    ],
}

TIMED = {
    "run": ["run", *DIGITS, "monday.csv"],
    "entry": ["run", "shared.toml:band", "monday.csv"],
    "compile": ["compile", *DIGITS],
}


def scanjit(*arguments, status=0, **options):
    """Runs the program that the variable SCANJIT names."""
    line = [os.environ["SCANJIT"], *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, timeout=120, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status, done.stderr
    return done


def read(path):
    """The columns of a CSV file, as text, or of a folder."""
    if Path(path).is_dir():
        return {file.stem: np.load(file) for file in Path(path).glob("*.npy")}
    with open(path, newline="") as file:
        return {name: cells for name, *cells in zip(*csv.reader(file), strict=True)}


def set_up(folder):
    """Copies `files/`, and adds the inputs that are arrays."""
    shutil.copytree(FILES, folder, dirs_exist_ok=True)
    np.save(folder / "cuts", [0, 1, 1, 4])
    for day in ("monday", "tuesday"):
        (folder / day).mkdir()
        table = read(folder / f"{day}.csv")
        for name, type in {"venue": str, "id": np.int64, "size": np.int64}.items():
            np.save(folder / day / name, np.array(table[name]).astype(type))
    (folder / "grid").mkdir()
    np.save(folder / "grid/size", np.arange(6).reshape(3, 2))


def start(name, state):
    operator, suffix, segments = STATES[name]
    data = FIRST_DAYS.get(name, "monday") + suffix
    scanjit("run", *operator, data, *segments, "--final-state", state)


def go_on(name, state, output, next_state):
    operator, suffix, segments = STATES[name]
    states = ["--initial-state", state, "--final-state", next_state]
    scanjit("run", *operator, "tuesday" + suffix, *segments, *states, "-o", output)


def run_entry(config, name, output):
    return scanjit(
        "run", f"{config}:{name}", "grid" if name == "lines" else "tuesday.csv", "-o", output
    )


def stats_line(arguments):
    return scanjit(*arguments, "--stats").stderr.splitlines()[-1]
