"""Which of a tape's times may be NaT.

A sum that stays NaT once it has met one has no monoid. So an operator's second form *trusts* that
some state variables and columns of ticks hold no NaT, and its guard checks that they do not.
"""

from collections.abc import Mapping

from ._tape import LEAVES, Node
from ._times import is_time
from ._typed import TypedTape

# Stands for a NaT that no guard can rule out, such as a quotient by zero.
_MADE: Node = ("made",)
_DIVISIONS = ("divide", "floor_divide", "remainder")
_ASK_FOR_NAT = {"isnat": 2, "isnan": 2, "isna": 2, "isfinite": 1, "notna": 1}


class Nats:
    def __init__(self, tape: TypedTape, columns: Mapping[str, str], trusting: bool) -> None:
        """`columns` has the data's own types."""
        self._tape = tape
        # In a column of times, NaT is a null and never reaches the step. In one of ticks it does.
        self._clean = {("column", name) for name, type in columns.items() if is_time(type)}
        self._sources: list[set[Node]] = []  # For each place, the leaves whose NaT may reach it.
        for place in range(len(tape.nodes)):
            self._sources.append(self._sources_of(place))
        #: What has to be free of NaT, for the variables that feed back into themselves to be.
        self.trustable = set().union(*map(self._trustable_for, range(len(tape.state))))
        self.trusted = self.trustable if trusting else set()

    def may_be(self, place: int) -> bool:
        return not self._sources[place] <= self.trusted

    def _sources_of(self, place: int) -> set[Node]:
        tape = self._tape
        name, *operands = node = tape.nodes[place]
        if (reach := tape.reach(place)) is not None:
            return {_MADE} if reach.has_nat else set()
        if not is_time(type := tape.types[place]):  # This counts only where it becomes a time.
            if type == "int64" and name == "column":
                return {node}
            return {_MADE} if "float" in type or type.endswith("int64") else set()
        if name in LEAVES:
            return {_MADE} if name == "parameter" else {node} - self._clean
        sources: list[set[Node]] = [
            self._sources[each] if is_time(taken) else set()
            for each, taken in zip(operands, tape.taken[place], strict=False)
        ]
        if name == "where" and (known := self._ruled_out(operands[0])):
            sources[known[0]] = sources[known[0]] - {known[1]}
        makes = "float64" in tape.taken[place] or (
            name in _DIVISIONS and not tape.number(operands[1])
        )
        return set().union(*sources, [_MADE] * makes)

    def _ruled_out(self, condition: int) -> tuple[int, Node] | None:
        """For a test of a leaf for NaT: which operand of `where` it is none in, and that leaf."""
        nodes = self._tape.nodes
        name, operand = nodes[condition][:2]
        if name == "asarray":
            return self._ruled_out(operand)
        is_of_leaf = name in _ASK_FOR_NAT and nodes[operand][0] in LEAVES
        return (_ASK_FOR_NAT[name], nodes[operand]) if is_of_leaf else None

    def _trustable_for(self, index: int) -> set[Node]:
        tape = self._tape
        result = tape.step.results[index]
        if not is_time(tape.state[index]) or index not in tape.reads[result]:
            return set()
        leaves: list[Node] = [("state", index)]
        for kind, *key in leaves:  # Which grows.
            for function in filter(None, (tape.start, tape.step) if kind == "state" else ()):
                leaves += self._sources[function.results[key[0]]].difference(leaves)
        return set() if _MADE in leaves else set(leaves)
