"""Traced arithmetic that is unlikely to be what was meant, or that no one type can express."""

from collections.abc import Iterator, Mapping
from typing import Any

from ._errors import warn_of
from ._replay import agree, as_type, replay, samples, start_of, state_after
from ._tape import LEAVES, Node, refuse
from ._times import is_time
from ._typed import TypedTape
from ._typing import is_weak

_NARROW = ("int8", "uint8", "int16", "uint16")
_KEEP_SIZE = ("asarray", "where", "maximum", "minimum", "add", "negative", "absolute")


def warn_of_pitfalls(tape: TypedTape) -> None:
    for index, type in enumerate(tape.stored):
        if type in _NARROW and not _has_chosen_type(tape, index) and _accumulates(tape, index):
            _warn(
                "narrow-state",
                f"a running sum or product of {type} rows is {type} too, and wraps, where "
                "np.cumsum widens. Pass types={'acc': 'int64'} or start from an np.int64; or start "
                f"from an np.{type} if it should wrap",
            )
            break
    conditions = [node[1] for node in tape.nodes if node[0] == "where"]
    if any(_inverts_python_bool(tape, place) for place in conditions) or any(
        _inverts_start(tape, place) for place in tape.needed(tape.step)
    ):
        _warn(
            "inverted-bool",
            "~ of a Python bool, such as a comparison of counters or a start of False, is -1 or -2 "
            "and so always true. Write np.logical_not, or start from np.False_",
        )


def _warn(code: str, message: str) -> None:
    warn_of(f"warning: {message} [{code}]")


def _has_chosen_type(tape: TypedTape, index: int) -> bool:
    if tape.state_is_given or tape.start is None:
        return tape.state_is_given
    place = tape.start.results[index]
    return not is_weak(tape.types[place]) and tape.nodes[place][0] != "column"


def _inverts_python_bool(tape: TypedTape, place: int) -> bool:
    name, operand = tape.nodes[place][:2]
    return name == "invert" and tape.types[operand] == "pybool"


def _inverts_start(tape: TypedTape, place: int) -> bool:
    """Whether it is `~` of a state that starts as Python's bool, and so becomes its integer."""
    name, operand = tape.nodes[place][:2]
    if name != "invert" or tape.nodes[operand][0] != "state" or tape.start is None:
        return False
    start = tape.start.results[tape.nodes[operand][1]]
    return (tape.types[start], tape.types[operand]) == ("pybool", "int")


def _accumulates(tape: TypedTape, index: int) -> bool:
    """Whether the variable is only ever added to, or only multiplied, apart from being reset."""
    # For each value that carries the variable along, the operations on its way.
    ways: dict[int, set[str]] = {}
    for place in tape.needed(tape.step):
        name, *operands = tape.nodes[place]
        if (name, operands) == ("state", [index]):
            ways[place] = set()
        elif name in ("add", "multiply", "where", "asarray"):
            carrying = [each for each in operands if index in tape.reads[each]]
            chosen = operands[1:] if name == "where" else operands
            if carrying and all(each in ways and each in chosen for each in carrying):
                ways[place] = {name}.union(*(ways[each] for each in carrying))
    return len(ways.get(tape.step.results[index], set()) & {"add", "multiply"}) == 1


def columns_kept_as_floats(tape: TypedTape) -> dict[str, str]:
    """Integer columns that the state holds as floats only because of its start, and with which the
    loop goes on in integers. Each comes with that type."""
    found = {}
    for index, (result, stored) in enumerate(zip(tape.step.results, tape.stored, strict=True)):
        if "float" not in stored or "int" not in tape.types[result] or tape.state_is_given:
            continue
        places = [result] if _meets_integers(tape, ("state", index)) else []
        for place in places:  # Which grows.
            name, *operands = tape.nodes[place]
            if name == "column" and "int" in tape.types[place]:
                found[operands[0]] = stored
            elif name in _KEEP_SIZE:
                places += {*operands} - {*places}
    return found


def _meets_integers(tape: TypedTape, leaf: Node) -> bool:
    own = {place for place, node in enumerate(tape.nodes) if node == leaf}
    pairs = ({*node[1:]} for node in tape.nodes if node[0] not in LEAVES and len(node) == 3)
    return any("int" in tape.types[place] for pair in pairs if pair & own for place in pair - own)


def refuse_odd_first_row(tape: TypedTape, captured: Mapping[str, Any]) -> None:
    """On the first row the state is still Python's, so `0 - 1` is -1 there even among `uint8`s."""
    if tape.state_is_given or (tape.start and tape.start.name != "init"):
        return
    given = start_of(tape, {})
    changed = [
        index
        for index, type in enumerate(tape.state)
        if not (is_weak(type) or is_time(type) or "float" in type)
        and isinstance(given["state", index], int)
    ]
    if not changed:
        return
    settled = given | {("state", i): as_type(given["state", i], tape.state[i]) for i in changed}
    needed = tape.needed(tape.step)
    constant: list[int] = []  # On the first row, these are known without the data.
    for place in needed:
        name, *operands = tape.nodes[place]
        if name != "column" and (name in LEAVES or set(operands).issubset(constant)):
            constant.append(place)

    def differ(places: list[int], results: Any, leaves: Any) -> bool:
        try:
            loop, scan = (replay(tape, places, leaves | state) for state in (given, settled))
            return not agree(map(loop.get, results), map(scan.get, results))
        except (ArithmeticError, TypeError, ValueError):
            return False

    for trial, leaves in enumerate(samples(tape, captured)):
        if trial == 0 and not differ(constant, constant, leaves):
            return
        if differ(needed, tape.step.results, leaves):
            index = changed[0]
            type, start = tape.state[index], given["state", index]
            refuse(
                f"the state starts as Python's {start} and then becomes {type}, and the step "
                f"computes something else for the two, as ~False is -1 and np.uint8(0) - 1 is 255. "
                f"Start from np.{type}({start}), or from a wider type"
            )


def refuse_changing_unit(tape: TypedTape, captured: Mapping[str, Any]) -> None:
    """A time has its start's unit until it meets a finer one, and half of one day is no days."""
    starts = [tape.types[place] for place in tape.start.results] if tape.start else ["int"]
    changed = {
        ("state", index): (start, type)
        for index, (start, type) in enumerate(zip(starts, tape.state, strict=True))
        if is_time(type) and start != type
    }
    if tape.state_is_given or not changed:
        return
    readers = [each for each in tape.functions.values() if each.name in ("emit", "keep")]

    def results(rows: list[dict[Node, Any]], types: Mapping[Node, str]) -> Iterator[Any]:
        state = start_of(tape, rows[0])
        for row in rows:
            state |= {leaf: as_type(state[leaf], type) for leaf, type in types.items()}
            if row is not rows[0] or not tape.start or tape.start.name == "init":
                state = state_after(tape, tape.step, row | state)
            yield from state.values()
            settled = {leaf: as_type(state[leaf], type) for leaf, type in types.items()}
            for function in readers:
                yield from state_after(tape, function, row | state | settled).values()

    rows, settled = list(samples(tape, captured)), {n: type for n, (_, type) in changed.items()}
    for first in range(0, len(rows), 2):
        some = rows[first : first + len(changed) + 1]
        try:
            if agree(results(some, {}), results(some, settled)):
                continue
        except (ArithmeticError, TypeError, ValueError):
            continue
        start, type = next(iter(changed.values()))
        refuse(
            f"the state starts as {start} and then becomes {type}, and the operator computes "
            f"something else for the two, as half of one day is no days. Start from a {type}"
        )
