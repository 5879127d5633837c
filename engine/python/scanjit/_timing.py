"""Where a traced function's times come from and which of them meet, and what that asks of data."""

import datetime
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from ._clocks import require_zones_alike, zones_of
from ._columns import Values
from ._errors import ArgumentError
from ._tape import LEAVES, Node
from ._times import is_time, reach_of, tick_of
from ._typed import TypedTape


class Timing(NamedTuple):
    """It has no sets, since Dask names a task by the bytes of its pickle."""

    origins: Mapping[str, list[str]] = {}  #: For each output, the columns whose times it may be.
    finest: Mapping[str, str] = {}  #: The shortest unit that each column's times are converted to.
    meetings: Sequence[list[Node]] = ()  #: Leaves whose instants are operands of one operation.
    constants: Mapping[Node, Any] = {}  #: The leaves that are Python's dates, as they were given.

    @classmethod
    def of(cls, tape: TypedTape) -> Self:
        leaves = _leaves_of(tape)

        def columns(place: int) -> list[str]:
            return sorted(leaf[1] for leaf in leaves[place] if leaf[0] == "column")

        uses = [
            list(zip(node[1:], taken, strict=False))
            for node, taken in zip(tape.nodes, tape.taken, strict=True)
        ]
        meetings = frozenset(
            frozenset().union(*(leaves[place] for place, type in use if type.startswith("date")))
            for use in uses
        )
        for function in filter(None, (tape.start, tape.step)):
            uses.append(list(zip(function.results, tape.stored, strict=True)))
        finest: dict[str, str] = {}
        for place, type in (each for use in uses for each in use if is_time(each[1])):
            for name in columns(place):
                if 0 < tick_of(type) < tick_of(finest.get(name, tape.names[name])):
                    finest[name] = type
        last = tape.functions.get("emit", tape.step)
        origins = dict(zip(last.fields or ["out"], map(columns, last.results), strict=True))
        return cls(origins, finest, sorted(sorted(each) for each in meetings if len(each) > 1))

    def check(self, columns: Mapping[str, Values], parameters: Mapping[str, Any]) -> None:
        for name, type in self.finest.items():
            if (values := columns.get(name)) and values.time:
                ticks = values.array[~values.nulls()] if values.validity else values.array
                if not reach_of(ticks.astype(np.int64, copy=False).view(values.time.type)).fits(
                    type
                ):
                    raise ArgumentError(
                        "column-type",
                        f"input {name!r} is {values.time.type}, and meets a value of {type}, which "
                        "cannot hold all its times; give that value the column's unit",
                    )
        if self.meetings:
            self._check_zones(columns, parameters)

    def _check_zones(self, columns: Mapping[str, Values], parameters: Mapping[str, Any]) -> None:
        """NumPy's own constants are in UTC, so they meet any time."""
        given = {**self.constants, **{("parameter", name): v for name, v in parameters.items()}}
        zones = {
            leaf: (str(value), getattr(value, "tzinfo", None))
            for leaf, value in given.items()
            if isinstance(value, datetime.date) and value == value
        }
        for name, zone in zones_of(columns).items():
            zones["column", name] = f"input {name!r}", zone
        for meeting in self.meetings:
            require_zones_alike(zones[leaf] for leaf in meeting if leaf in zones)


def _leaves_of(tape: TypedTape) -> list[set[Node]]:
    """For each time or duration, the leaves of that kind that it is computed from."""
    leaves: list[set[Node]] = [set() for _ in tape.nodes]
    known = -1
    while known < (known := sum(map(len, leaves))):
        for own, node, type in zip(leaves, tape.nodes, tape.types, strict=True):
            if not is_time(type):
                continue
            operands = () if node[0] in LEAVES else node[1:]
            if node[0] == "state":
                operands = tuple(each.results[node[1]] for each in (tape.start, tape.step) if each)
            elif node[0] in LEAVES:
                own.add(node)
            own.update(*(leaves[each] for each in operands if tape.types[each][:4] == type[:4]))
    return leaves
