"""Times in a saved state, where each has its unit: `90s`.

A traced function means the same in any unit, so its saved times are converted to a later batch's.
C++ sees only ticks. Its variables are saved as the command's are, and only its inputs' last values
have a unit, to which later batches are converted.
"""

import re
from collections.abc import Mapping

import numpy as np

from ._engine import Program
from ._lowering import spelled
from ._saved import Columns
from ._times import is_time, ticks_of

_TICKS = re.compile(r"-?\d+")
_TIME = re.compile(r"(-?\d+)([YMWDhm]|[munpfa]?s)\b")


def time_columns(
    program: Program, inputs: Mapping[str, str], keys: list[str], has_window: bool
) -> dict[str, str]:
    """NumPy's type for each column that a state may have, and that then holds times."""
    variables, suffix = (program.times, "_held") if has_window else (program.state_times, "")
    times = {spelled(name) + suffix: type for name, type in variables.items()}
    times |= {f"{spelled(name)}_past": type for name, type in inputs.items() if is_time(type)}
    return {f"{name}_out" if name in keys else name: type for name, type in times.items()}


def with_units(columns: Columns, times: Mapping[str, str]) -> Columns:
    def written(values: list[object], type: str) -> list[str]:
        unit, multiple = np.datetime_data(type)
        return [_TICKS.sub(lambda n: f"{int(n[0]) * multiple}{unit}", str(cell)) for cell in values]

    return [
        (name, written(values, times[name]) if name in times else values, nulls)
        for name, values, nulls in columns
    ]


def in_ticks(columns: Columns, times: Mapping[str, str]) -> Columns:
    """Refuses a time that its column's unit cannot hold."""

    def read(cells: list[str], name: str) -> list[str]:
        def ticks(found: re.Match[str]) -> str:
            time = np.int64(found[1]).view(f"{np.dtype(times[name]).kind}8[{found[2]}]")
            return str(ticks_of(time, times[name], f"for this batch, the saved {name!r}"))

        return [_TIME.sub(ticks, cell) for cell in cells]

    return [
        (name, read(values, name) if name in times and isinstance(values, list) else values, nulls)
        for name, values, nulls in columns
    ]


def units_in(columns: Columns, keys: list[str]) -> dict[str, str]:
    """For each column that has one."""
    found = {
        name: _TIME.search(" ".join(map(str, values)))
        for name, values, _ in columns
        if isinstance(values, list) and name not in keys
    }
    return {name: time[2] for name, time in found.items() if time}
