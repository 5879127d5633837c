"""A tape's C++ and its checks, for columns and parameters of given types. They are remembered."""

import functools
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ._engine import Program
from ._guard import Guard
from ._integers import Integers
from ._lowering import Writer, spelled
from ._nats import Nats
from ._ranges import range_of_size
from ._tape import Node
from ._times import Reach, is_time
from ._timing import Timing
from ._typed import Traced, TypedTape
from ._ufuncs import TIES
from ._vetting import Vetting

#: A parameter's name, its type, and its size if it is one of Python's numbers or a time.
Described = tuple[str, str, tuple[int, ...]]


class Form(NamedTuple):
    source: str
    guard: Guard
    with_ties: tuple[str, ...]  #: As a `Program` has them.


@dataclass(frozen=True, slots=True)
class Lowered:
    form: Form
    trusting: Form | None  #: The one that takes some times not to be NaT, if there are such.
    renamed: dict[str, str]  #: The Python name of each C++ name that differs.
    too_wide: list[str]  #: Captured integers that only a `double` can hold.
    vetting: Vetting
    times: dict[str, str]
    state_times: dict[str, str]
    held_times: dict[str, str]  #: Of the variables that `hold` adds for inputs that `emit` reads.
    timing: Timing | None
    programs: dict[tuple[Any, ...], Program] = field(default_factory=dict)


@functools.lru_cache(256)
def lower(
    nodes: tuple[Node, ...],
    functions: tuple[Traced, ...],
    columns: tuple[tuple[str, str], ...],
    parameters: tuple[Described, ...],
    types: tuple[tuple[str, str], ...],
) -> Lowered:
    chosen = dict(types)
    names = dict(columns) | {name: type for name, type, _ in parameters} | chosen
    reaches = {name: size for name, _, size in parameters if isinstance(size, Reach)}
    tape = TypedTape(nodes, functions, names, chosen.get("acc"), reaches)
    ranges = {n: range_of_size(size) for n, _, size in parameters if size and n not in reaches}
    integers = Integers(tape, ranges)
    nats = Nats(tape, dict(columns), trusting=False)
    renamed = Writer(tape, integers, nats).renamed()

    def form(nats: Nats) -> Form:
        source = Writer(tape, integers, nats).source()
        guard = Guard(tape, integers, nats, renamed)
        if not any(node[0] in TIES[0] for node in nodes):
            return Form(source, guard, ())
        others = (Writer(tape, integers, nats, ties).source() for ties in (*TIES, {}))
        with_ties = tuple(each for each in dict.fromkeys(others) if each != source)
        return Form(source, guard, with_ties)

    too_wide = [
        name
        for name, known in ranges.items()
        if name.startswith("captured_") and not (known.fits("int64") or known.fits("uint64"))
    ]
    return Lowered(
        form(nats),
        form(Nats(tape, dict(columns), trusting=True)) if nats.trustable else None,
        renamed,
        too_wide,
        Vetting(tape),
        tape.times_of(tape.functions.get("emit", tape.step)),
        tape.times_of(tape.step),
        {_held_as(name, tape): type for name, type in tape.names.items() if is_time(type)},
        Timing.of(tape) if any(map(is_time, (*tape.types, *tape.state))) else None,
    )


def _held_as(column: str, tape: TypedTape) -> str:
    name = f"last_{spelled(column)}"
    while name in (tape.step.fields or ()):
        name += "_"
    return name
