"""Runs each operator of the gallery as a scan, on the table of worked values in its comment.

Usage: check.py PATH_TO_SCANJIT
"""

import csv
import json
import math
import subprocess
import sys
from pathlib import Path

Table = dict[str, list[float]]

# Copies of the worked rows, end to end, make a segment long enough for maps to be composed.
COPIES = 500


def worked_values(operator: Path) -> Table:
    lines = [line for line in operator.read_text().splitlines() if line.startswith("// |")]
    rows = (line.split("|")[1:-1] for line in lines)
    return {name.strip(): [float(cell) for cell in cells] for name, *cells in rows}


def scanjit(*arguments: str | Path, text: str = "") -> str:
    command = [sys.argv[1], *arguments]
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def run(operator: Path, strategy: str, inputs: Table) -> Table:
    rows = (",".join(f"{cell:g}" for cell in row) for row in zip(*inputs.values(), strict=True))
    text = "\n".join([",".join(inputs), *rows])
    output = scanjit("run", operator, "-", "--device", "cpu", "--strategy", strategy, text=text)
    columns = zip(*csv.reader(output.splitlines()), strict=True)
    return {name: [float(cell) for cell in cells] for name, *cells in columns}


def agree(actual: Table, expected: Table) -> bool:
    return actual.keys() == expected.keys() and all(
        math.isclose(a, b, rel_tol=1e-5)
        for name, column in expected.items()
        for a, b in zip(actual[name][: len(column)], column, strict=True)
    )


def check(operator: Path) -> bool:
    worked = worked_values(operator)
    analysis = json.loads(scanjit("explain", operator, "--json"))
    inputs = {field["name"]: worked[field["name"]] * COPIES for field in analysis["inputs"]}
    loop = run(operator, "serial", inputs)
    right = analysis["parallel"] and agree(loop, worked)
    right = right and agree(run(operator, "scan", inputs), loop)
    families = sorted({stage["family"] for stage in analysis["stages"]})
    print(f"{'ok' if right else 'WRONG':6}{operator.stem}: {', '.join(families)}")
    return bool(right)


if __name__ == "__main__":
    results = [check(operator) for operator in sorted(Path(__file__).parent.glob("*.cpp"))]
    sys.exit(0 if results and all(results) else 1)
