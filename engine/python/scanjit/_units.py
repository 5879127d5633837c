"""A traced function's times in a saved state, where each has its unit: `90s`.

Such a function means the same in any unit, so nothing else would show that a later batch has
another. C++ sees only ticks, and its saved state has to suit the command.
"""

import re
from collections.abc import Mapping

import numpy as np

from ._engine import Program
from ._lowering import spelled
from ._saved import Columns
from ._times import is_time, ticks_of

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
        return [re.sub(r"\d+", rf"\g<0>{np.datetime_data(type)[0]}", str(cell)) for cell in values]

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


def has_units(columns: Columns, keys: list[str]) -> bool:
    texts = (values for name, values, _ in columns if isinstance(values, list) and name not in keys)
    return any(_TIME.search(cell) for cells in texts for cell in cells if isinstance(cell, str))
