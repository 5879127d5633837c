"""Writes `files/states` and `files/results` with the release that the variable SCANJIT names.

Only a released build may record: these files are what later builds are held to.
"""

import os
import re
import shutil
import tempfile
from pathlib import Path

import cases
from cases import scanjit


def record():
    for name in cases.STATES:
        cases.start(name, f"states/{name}")
        cases.start(name, f"states/{name}.csv")
        cases.go_on(name, f"states/{name}.csv", f"results/{name}.csv", f"results/{name}-state.csv")
    for name in cases.ENTRIES:
        cases.run_entry("every_key.toml", name, f"results/entry-{name}.csv")
    for name, operator in cases.EXPLAINED.items():
        Path(f"results/explain-{name}.json").write_text(
            scanjit("explain", *operator, "--json").stdout
        )
    for name, line in cases.TIMED.items():
        Path(f"results/stats-{name}.json").write_text(cases.stats_line(line) + "\n")
    with open("results/flags.txt", "w") as file:
        for command in ("run", "check", "explain", "compile", "export"):
            listed = re.findall(r"^ +(-[-\w,]+)", scanjit(command, "--help").stdout, re.M)
            flags = dict.fromkeys(flag for line in listed for flag in line.split(","))
            print(command, *flags, file=file)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        cases.set_up(Path(folder))
        os.chdir(folder)
        for recorded in ("states", "results"):
            shutil.rmtree(recorded, ignore_errors=True)
            os.mkdir(recorded)
        record()
        for recorded in ("states", "results"):
            shutil.copytree(recorded, cases.FILES / recorded, dirs_exist_ok=True)
