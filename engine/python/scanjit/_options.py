"""The keywords of `compile`, `scan` and `reduce`. docs/python.md describes each."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from ._engine import Engine


class _OperatorOptions(TypedDict, total=False):
    start: Any
    emit: Callable[..., Any] | None
    keep: Callable[..., Any] | None
    types: Mapping[str, Any] | None
    strategy: Literal["auto", "scan", "speculative", "serial"]
    exact: bool
    relaxed: bool
    file: str
    engine: Engine | None
    nulls: Literal["nan", "skip", "hold"]


class CompileOptions(_OperatorOptions, total=False):
    parameters: Mapping[str, Any] | None


class RunOptions(TypedDict, total=False):
    parameters: Mapping[str, Any] | None
    bind: Mapping[str, Any] | None

    # At most one form of segments.
    by: Any
    runs: Any
    heads: Any
    ids: Any
    offsets: Any
    ranges: Sequence[Any] | None
    length: int | None
    order_by: Any  # Alone, or with `by` or `ids`.
    count: int | None  # With `ids`.
    axis: int | None  # The segments then divide each line along it.

    window: Any  # A number of rows; or with `on`, a number, a timedelta or text such as `30min`.
    on: Any
    min_rows: int | None

    exclusive: bool
    reverse: bool
    outputs: Sequence[str] | None
    out: Any
    initial_state: Any
    final_state: Mapping[str, Any] | None
    return_state: bool
    return_offsets: bool
    return_stats: bool

    stream: Any
    scratch: Any
    wait: bool | None


class Options(_OperatorOptions, RunOptions, total=False):
    pass


OPERATOR_KEYWORDS = _OperatorOptions.__optional_keys__
COMPILE_KEYWORDS = CompileOptions.__optional_keys__
RUN_KEYWORDS = RunOptions.__optional_keys__
