"""What runs in Dask's tasks. Each is a pure function, so it can run again anywhere."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._call import Call
from ._engine import CompileArguments, Program, shared_engine
from ._links import Link, State, last_rows, number_rows, number_segments
from ._operators import Fitted, Operator
from ._results import Result


@dataclass(slots=True)
class Frozen(Operator):
    """An operator as it was at the call, whatever its captured numbers become before it runs."""

    arguments: CompileArguments
    inputs: Sequence[str]
    renamed: Mapping[str, str]
    times: Mapping[str, str]
    state_times: Mapping[str, str]
    timing: Any

    def columns(self, parameters: Mapping[str, Any]) -> Sequence[str]:
        return self.inputs

    def fit(self, columns: dict[str, str], parameters: Mapping[str, Any]) -> Fitted:
        program = self.untyped()._replace(
            times=self.times, state_times=self.state_times, timing=self.timing
        )
        return Fitted(program, parameters, self.renamed)

    def untyped(self) -> Program:
        return (self.engine or shared_engine())._program(self.arguments)


class SegmentKeys(NamedTuple):
    """All that the other partitions need to know of one's segments."""

    shape: tuple[int, ...]  #: Of an array with a value for each segment.
    keys: Any  #: A pandas frame with a row for each; none for an axis.


class Rows(NamedTuple):
    segmented: SegmentKeys
    inputs: dict[str, Any]
    segments: dict[str, Any]  #: As keywords of a call.
    labels: Any  #: The pandas index, if there is one.


class Guess(NamedTuple):
    """A partition's predicted states, which are right in the rounds so far."""

    entering: State
    leaving: State
    carried: State  #: Of all the segments that may go on.


class Carry(NamedTuple):
    state: State
    predicted: bool  #: Whether all predictions have held so far.


class Outcome(NamedTuple):
    outputs: dict[str, Result]
    carry: Carry


class PartialResult(NamedTuple):
    """A partition's share of the result."""

    outputs: dict[str, Result]
    segmented: SegmentKeys
    labels: Any
    is_empty: bool


@dataclass(frozen=True)
class Job:
    """One scan or reduction, over any partition."""

    operator: Frozen
    final: bool
    form: str  #: `axis`, `by` or `runs`.
    axis: int
    outputs: tuple[str, ...]
    exclusive: bool
    reverse: bool
    blank: State  #: One row: the state of a segment that no partition has had yet.
    rounds: int

    def __dask_tokenize__(self) -> Any:
        operator = self.operator
        blank = [(name, value.tobytes()) for name, value in self.blank.items()]
        fields = {**vars(self), "operator": None, "blank": blank}
        return repr(
            (operator.arguments, operator.parameters, operator.inputs, operator.times, fields)
        )

    def rows(self, *columns: Any) -> Rows:
        """From a column for each input, or any one if there is none, and then the keys."""
        names = self.operator.inputs or [""]
        given = zip(names, columns, strict=False)
        inputs = {name: getattr(column, "array", column) for name, column in given if name}
        shape = columns[0].shape
        inputs = inputs or {"": np.broadcast_to(False, shape)}
        labels = getattr(columns[0], "index", None)
        if self.form == "axis":
            others = shape[: self.axis] + shape[self.axis + 1 :]
            return Rows(SegmentKeys(others, None), inputs, {"axis": self.axis}, labels)
        keys, segments = number_rows(self.form, columns[len(names) :])
        return Rows(SegmentKeys((len(keys),), keys), inputs, segments, labels)

    def link(self, before: Link | None, segmented: SegmentKeys) -> Link:
        if segmented.keys is None:
            return Link.of_axis(before, math.prod(segmented.shape))
        return Link.of_keys(before, segmented.keys, self.form, self.reverse)

    def summarise(self, round: int, rows: Rows, earlier: Guess | None) -> bytes:
        count = math.prod(rows.segmented.shape)
        state = earlier.entering if earlier else self._blanks(count)
        call = self._call(rows, state, self._blanks(count), outputs=())
        return self._summariser().summarise(call.request, round)

    def predict(
        self, summary: bytes, link: Link, before: Guess | None, earlier: Guess | None
    ) -> Guess:
        """`before` is of the partition before, and `earlier` of this one in the round before."""
        carried = before.carried if before else self._blanks(0)
        entering = link.entering(carried, self.blank)
        leaving = _copy(earlier.leaving if earlier else entering)
        call = self._call_without_rows(entering, leaving)
        self._summariser().apply(summary, call.request)
        return Guess(entering, leaving, link.carried(carried, leaving))

    def attempt(self, rows: Rows, guess: Guess, summary: bytes) -> Outcome:
        """Runs from the predicted state. Its carry is the partition's own final state."""
        outputs, actual = self._run(rows, guess.entering)
        ends = [self._call_without_rows(each, _copy(each)) for each in (guess.leaving, actual)]
        agrees = self._summariser().agrees(summary, ends[0].request, ends[1].request)
        return Outcome(outputs, Carry(guess.leaving if agrees else actual, agrees))

    def settle(
        self, rows: Rows, link: Link, before: Carry | None, attempt: Outcome | None
    ) -> Outcome:
        """Keeps the attempt if every prediction before it held, and otherwise runs the rows."""
        carried, predicted = before or Carry(self._blanks(0), True)
        if attempt and predicted:
            outputs, (leaving, predicted) = attempt
        else:
            outputs, leaving = self._run(rows, link.entering(carried, self.blank))
            predicted = False
        return Outcome(outputs, Carry(link.carried(carried, leaving), predicted))

    def piece(self, rows: Rows, outcome: Outcome) -> PartialResult:
        is_empty = next(iter(rows.inputs.values())).size == 0
        return PartialResult(outcome.outputs, rows.segmented, rows.labels, is_empty)

    def alone(self, *columns: Any) -> PartialResult:
        """As if there were no other partition."""
        rows = self.rows(*columns)
        return self.piece(rows, self.settle(rows, self.link(None, rows.segmented), None, None))

    def gather(self, *pieces: PartialResult) -> PartialResult:
        """A reduction's result. Each segment has the last of its outputs that is not null."""
        filled = [piece for piece in pieces if not piece.is_empty] or [pieces[0]]
        if len(filled) == 1:
            return filled[0]
        joined = {name: _joined([piece.outputs[name] for piece in filled]) for name in self.outputs}
        nulls, segmented = next(iter(joined.values())).nulls, filled[0].segmented
        if self.form == "axis":
            numbers = np.tile(np.arange(math.prod(segmented.shape)), len(filled))
        else:
            keys, numbers = number_segments([piece.segmented.keys for piece in filled], self.form)
            segmented = SegmentKeys((len(keys),), keys)
        rows = last_rows(numbers, nulls, self.reverse).reshape(segmented.shape)
        outputs = {
            name: each._replace(
                values=each.values[rows, ...], nulls=None if nulls is None else nulls[rows, ...]
            )
            for name, each in joined.items()
        }
        return PartialResult(outputs, segmented, None, False)

    def _summariser(self) -> _core.Summariser:
        return summariser_of(self.operator.untyped().scan)

    def _blanks(self, count: int) -> State:
        return {name: value.repeat(count) for name, value in self.blank.items()}

    def _call(self, rows: Rows, entering: State, leaving: State, outputs: Sequence[str]) -> Call:
        options = {
            **rows.segments,
            "exclusive": self.exclusive,
            "reverse": self.reverse,
            "outputs": outputs,
            "initial_state": entering,
            "final_state": leaving,
        }
        return Call(self.operator, rows.inputs, self.final, options, flag_nans=self.final)

    def _call_without_rows(self, entering: State, leaving: State) -> Call:
        types = self.operator.untyped().analysis.inputs.values()
        columns = zip(self.operator.inputs, types, strict=True)
        inputs = {name: np.empty(0, type) for name, type in columns} or {"": np.empty(0)}
        count = len(next(iter(entering.values())))
        segments = {"ids": np.empty(0, np.int64), "count": count}
        rows = Rows(SegmentKeys((count,), None), inputs, segments, None)
        return self._call(rows, entering, leaving, outputs=())

    def _run(self, rows: Rows, entering: State) -> tuple[dict[str, Result], State]:
        leaving = _copy(entering)
        call = self._call(rows, entering, leaving, self.outputs)
        outputs = {}
        for name, each in call.described(call.run_unwrapped()[0]).items():
            values, nulls, time, holder = each if isinstance(each, Result) else Result(each)
            if self.final:
                values = values.reshape(rows.segmented.shape)
                nulls = None if nulls is None else nulls.reshape(rows.segmented.shape)
            outputs[name] = Result(values, nulls, time, holder)
        return outputs, leaving


def _joined(results: Sequence[Result]) -> Result:
    """End to end, and flat."""
    values, nulls, times, holders = zip(*results, strict=True)
    flags = None if nulls[0] is None else np.concatenate(nulls, axis=None)
    return Result(np.concatenate(values, axis=None), flags, times[0], max(holders))


@functools.lru_cache(256)
def summariser_of(scan: _core.Scan) -> _core.Summariser:
    return _core.Summariser(scan)


def _copy(state: State) -> State:
    return {name: values.copy() for name, values in state.items()}
