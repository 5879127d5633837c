"""Runs clang-tidy over a build's C++ sources, a folder at a time.

clang-tidy walks every header of a unit, and that is nearly all of its time. So the sources of one
folder that share their flags are checked as one unit, and a unit that has passed is remembered.
"""

import argparse
import hashlib
import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CONFIG = ROOT / ".clang-tidy"
CACHE = ROOT / ".cache"
PASSED = CACHE / "tidy"
COMPILER = "clang++-19"
TIDY = "clang-tidy-19"

# The flags that decide what a source means. Precompiled headers are among those left out.
MEANINGFUL = re.compile(r"-D|-U|-I|-isystem|-std=|-fno-rtti|-fno-exceptions|-pthread")


@dataclass(frozen=True)
class Unit:
    sources: list[Path]
    flags: tuple[str, ...]


def meaningful_flags(command: str) -> tuple[str, ...]:
    words = shlex.split(command.replace(" -isystem ", " -isystem"))
    return tuple(word for word in words if MEANINGFUL.match(word))


def units_of(build: Path) -> list[Unit]:
    """Each of the project's own sources once, with the units that will take longest first."""
    commands = json.loads((build / "compile_commands.json").read_text())
    flags = {
        Path(entry["file"]).resolve(): meaningful_flags(entry["command"]) for entry in commands
    }
    groups = defaultdict(list)
    for source in sorted(flags):
        own = source.is_relative_to(ROOT) and not any(map(source.is_relative_to, (build, CACHE)))
        if source.suffix == ".cpp" and own:
            groups[source.parent, flags[source]].append(source)
    units = [Unit(sources, shared) for (_, shared), sources in groups.items()]
    return sorted(units, key=lambda unit: -len(unit.sources))


def run(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, errors="replace")


def split(unit: Unit, errors: str) -> list[Unit]:
    """Parts the sources whose private names clash with an earlier one's from the rest."""
    later = [
        path for path in unit.sources if re.search(rf"{re.escape(str(path))}:.*error:", errors)
    ]
    if len(later) in (0, len(unit.sources)):
        later = unit.sources[len(unit.sources) // 2 :]
    earlier = [path for path in unit.sources if path not in later]
    return [Unit(earlier, unit.flags), Unit(later, unit.flags)]


def findings(unit: Unit) -> str:
    """What clang-tidy has against the unit; empty if it passes."""
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.writelines(f'#include "{source}"\n' for source in unit.sources)
        joined.flush()
        flags = (*unit.flags, "-w", "-ferror-limit=0")

        text = run(COMPILER, *flags, "-E", "-P", "-C", joined.name)
        key = hashlib.sha256((CONFIG.read_text() + repr(flags) + text.stdout).encode())
        record = PASSED / key.hexdigest()
        if text.returncode == 0 and record.exists():
            return ""

        tidied = run(TIDY, "--quiet", f"--config-file={CONFIG}", joined.name, "--", *flags)

    errors = [line for line in tidied.stdout.splitlines() if "[clang-diagnostic-error]" in line]
    if errors and len(unit.sources) > 1:
        if report := "".join(map(findings, split(unit, "\n".join(errors)))):
            return report
    elif tidied.returncode != 0:
        return tidied.stdout + tidied.stderr or f"{unit.sources[0]}: the check ended abnormally\n"
    record.touch()
    return ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a folder with compile_commands.json")
    parser.add_argument("folders", type=Path, nargs="*", default=[ROOT], help="check only these")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()

    units = [
        unit
        for unit in units_of(arguments.build.resolve())
        if any(unit.sources[0].is_relative_to(folder.resolve()) for folder in arguments.folders)
    ]
    PASSED.mkdir(parents=True, exist_ok=True)
    failures = 0
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for report in pool.map(findings, units):
            print(report, end="", flush=True)
            failures += bool(report)
    sources = sum(len(unit.sources) for unit in units)
    print(f"{sources} sources in {len(units)} units, {failures} with findings")
    return 1 if failures or not units else 0


if __name__ == "__main__":
    sys.exit(main())
