"""A traced operator, once its columns and parameters have types."""

from typing import NamedTuple

import numpy as np

from ._tape import Node, needed_for, number_of, state_read
from ._times import Reach, is_time, reach_of
from ._typing import concrete, settle, types_of, with_state

#: A `TracedFunction`, as the plain tuple that is quicker to make.
Traced = tuple[str, tuple[str, ...], tuple[int, ...], tuple[str, ...] | None]


class TracedFunction(NamedTuple):
    """One of an operator's functions."""

    name: str  #: `init`, `first`, `step`, `emit` or `keep`.
    columns: tuple[str, ...]
    results: tuple[int, ...]  #: Places on the tape.
    fields: tuple[str, ...] | None  #: The results' names, unless there is just a number.


class TypedTape:
    def __init__(
        self,
        nodes: tuple[Node, ...],
        functions: tuple[Traced, ...],
        types: dict[str, str],
        state_type: str | None,
        reaches: dict[str, Reach],
    ) -> None:
        """`reaches` has those of the parameters that are times."""
        self.nodes, self._reaches = nodes, reaches
        self.functions = {each[0]: TracedFunction(*each) for each in functions}
        self.step = self.functions["step"]
        self.start = self.functions.get("init") or self.functions.get("first")
        # A column that the data lacks is reported once the program names it.
        columns = (column for each in self.functions.values() for column in each.columns)
        #: Of the columns and parameters, by name.
        self.names = dict.fromkeys(columns, "float64") | types
        self.state_is_given = state_type is not None

        leaves = {n: self.names[n[1]] for n in nodes if n[0] in ("column", "parameter")}
        if state_type:
            self.state = [state_type] * len(self.step.results)
            self.stored = list(map(concrete, self.state))
        else:
            starts = self.start.results if self.start else ()
            self.state, self.stored = settle(nodes, leaves, starts, self.step.results)
        typed = types_of(nodes, with_state(leaves, self.state))
        #: For each place: the value's type, and the types as which it takes its operands. An
        #: operand that has none there only has a say in the type.
        self.types = [type for type, _ in typed]
        self.taken = [taken for _, taken in typed]
        self.reads = state_read(nodes, self.step.results)

    def number(self, place: int) -> float | None:
        return number_of(self.nodes[place])  # type: ignore[no-any-return]

    def reach(self, place: int) -> Reach | None:
        """Of a time that is a literal or a parameter."""
        kind, key = self.nodes[place][:2]
        if kind == "literal" and is_time(key):
            return reach_of(np.int64(self.nodes[place][2]).astype(key))
        return self._reaches.get(key) if kind == "parameter" else None

    def result_types(self, function: TracedFunction) -> list[str]:
        if function.name == "emit":
            return [concrete(self.types[place]) for place in function.results]
        return ["bool"] if function.name == "keep" else self.stored

    def times_of(self, function: TracedFunction) -> dict[str, str]:
        """The type of each of its results that is a time."""
        results = zip(function.fields or ["out"], self.result_types(function), strict=True)
        return {name: type for name, type in results if is_time(type)}

    def needed(self, function: TracedFunction) -> list[int]:
        return needed_for(self.nodes, function.results)
