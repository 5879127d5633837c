"""Runs each operator of the gallery as a scan, on the table of worked values in its comment.

Usage: check.py PATH_TO_SCANJIT
"""

import csv
import json
import math
import subprocess
import sys
from pathlib import Path

Table = dict[str, list[int | float]]

# Copies of the worked rows, end to end, make a segment of several tiles, so that maps are composed.
ROWS = 40_000


def number(text: str) -> int | float:
    """Integers keep every digit."""
    return int(text) if text.strip().lstrip("-").isdigit() else float(text)


def worked_values(operator: Path) -> Table:
    lines = [line for line in operator.read_text().splitlines() if line.startswith("// |")]
    rows = (line.split("|")[1:-1] for line in lines)
    return {name.strip(): [number(cell) for cell in cells] for name, *cells in rows}


def scanjit(*arguments: str | Path, text: str = "") -> subprocess.CompletedProcess[str]:
    done = subprocess.run([sys.argv[1], *arguments], input=text, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return done


def run(operator: Path, strategy: str, inputs: Table) -> Table:
    rows = (",".join(f"{cell:g}" for cell in row) for row in zip(*inputs.values(), strict=True))
    text = "\n".join([",".join(inputs), *rows])
    options = ["--device", "cpu", "--strategy", strategy, "--stats"]
    done = scanjit("run", operator, "-", *options, text=text)
    stats = json.loads(done.stderr.splitlines()[-1])
    # A segment that was repaired has the loop's results, whatever its maps gave.
    if (stats["strategy"], stats["repaired"]) != (strategy, 0):
        sys.exit(f"{operator.stem} did not run as {strategy}: {stats}")
    columns = zip(*csv.reader(done.stdout.splitlines()), strict=True)
    return {name: [number(cell) for cell in cells] for name, *cells in columns}


def agree(actual: Table, expected: Table, rounded: set[str]) -> bool:
    return actual.keys() == expected.keys() and all(
        math.isclose(a, b, rel_tol=1e-5) if name in rounded else a == b
        for name, column in expected.items()
        for a, b in zip(actual[name][: len(column)], column, strict=True)
    )


def check(operator: Path) -> bool:
    worked = worked_values(operator)
    analysis = json.loads(scanjit("explain", operator, "--json").stdout)
    names = [field["name"] for field in analysis["inputs"]]
    inputs = {name: worked[name] * (ROWS // len(worked[name])) for name in names}
    rounded = {field["name"] for field in analysis["outputs"] if "float" in field["type"]}
    loop = run(operator, "serial", inputs)
    right = analysis["parallel"] and agree(loop, worked, rounded)
    right = right and agree(run(operator, "scan", inputs), loop, rounded)
    families = sorted({stage["family"] for stage in analysis["stages"]})
    print(f"{'ok' if right else 'WRONG':6}{operator.stem}: {', '.join(families)}")
    return bool(right)


if __name__ == "__main__":
    results = [check(operator) for operator in sorted(Path(__file__).parent.glob("*.cpp"))]
    sys.exit(0 if results and all(results) else 1)
