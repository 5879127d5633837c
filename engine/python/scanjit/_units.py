"""The units of the times in a saved state.

The library keeps that of the inputs in the column `time_unit`. A traced function means the same in
any unit, so its times are converted to a later batch's. Each that `time_unit` may not describe is
saved with its own, as in `90s`.
"""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._engine import Program
from ._lowering import spelled
from ._saved import Columns
from ._times import is_time, ticks_of

_UNIT = "[YMWDhm]|[munpfa]?s"
_UNITS = re.compile(rf"( ?\d*({_UNIT})\b)+")
_TICKS = re.compile(r"-?\d+")
_TIME = re.compile(rf"(-?\d+)({_UNIT})\b")


def time_columns(
    program: Program, inputs: Mapping[str, str], keys: list[str], has_window: bool
) -> dict[str, str]:
    """NumPy's type for each column that a state may have, and that then holds times."""
    variables, suffix = (program.times, "_held") if has_window else (program.state_times, "")
    times = {spelled(name) + suffix: type for name, type in variables.items()}
    times |= {f"{spelled(name)}_past": type for name, type in inputs.items() if is_time(type)}
    return {f"{name}_out" if name in keys else name: type for name, type in times.items()}


def time_unit_in(columns: Columns, keys: list[str], entry: str = "") -> tuple[str, str]:
    """That column's name and its text, or two empty strings."""
    own = re.compile(f"{re.escape(entry + '_' if entry else '')}time_unit(_out)*")
    for name, values, _ in columns:
        if own.fullmatch(name) and name not in keys and isinstance(values, list):
            unit = next(filter(None, values), "")
            if _UNITS.fullmatch(str(unit)):
                return name, unit
    return "", ""


def with_units(columns: Columns, times: Mapping[str, str], keys: list[str]) -> Columns:
    """Inputs' last values stay as the library has them, if they all have one unit."""
    has_one = len(time_unit_in(columns, keys)[1].split()) == 1
    own = {name: type for name, type in times.items() if not (has_one and name.endswith("_past"))}
    return [
        (name, _with_unit(values, own[name]) if name in own else values, nulls)
        for name, values, nulls in columns
    ]


def in_ticks(columns: Columns, times: Mapping[str, str], keys: list[str]) -> Columns:
    """Without `time_unit`, which is then that of the next batch. Refuses a time that its column's
    unit cannot hold."""
    unit_name, unit = time_unit_in(columns, keys)

    def read(cells: Any, name: str) -> Any:
        def ticks(found: re.Match[str]) -> str:
            time = np.int64(found[1]).view(f"{np.dtype(times[name]).kind}8[{found[2]}]")
            return str(ticks_of(time, times[name], f"for this batch, the saved {name!r}"))

        if len(unit.split()) == 1:
            cells = _with_unit(cells, f"m8[{unit}]")
        return [_TIME.sub(ticks, cell) for cell in cells] if isinstance(cells, list) else cells

    return [
        (name, read(values, name) if name in times else values, nulls)
        for name, values, nulls in columns
        if name != unit_name
    ]


def has_own_units(columns: Columns, keys: list[str], entry: str) -> bool:
    """Whether any time has one, so that the library cannot read it."""
    others = [*keys, time_unit_in(columns, keys, entry)[0]]
    return any(
        _TIME.search(" ".join(map(str, values)))
        for name, values, _ in columns
        if isinstance(values, list) and name not in others
    )


def _with_unit(cells: Any, type: str) -> list[str]:
    """A time that has one already keeps it."""
    unit, multiple = np.datetime_data(type)
    return [
        " ".join(
            f"{int(word) * multiple}{unit}" if _TICKS.fullmatch(word) else word
            for word in str(cell).split()
        )
        for cell in cells
    ]
