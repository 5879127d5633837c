"""`compile`, `scan` and `reduce`, and where a call goes for each kind of data."""

import difflib
import functools
import importlib
import sys
from collections.abc import Callable, Mapping
from typing import Any, Unpack

import numpy as np

from ._analysis import Analysis
from ._arrays import is_followed_by_torch, is_traced_by_dynamo, library_of, type_name
from ._arrow import imported
from ._call import Call
from ._each_column import columns_to_scan, run_each_column
from ._engine import Engine
from ._errors import ArgumentError
from ._functions import Function
from ._history import History, call_after
from ._keyed import KeyedState
from ._operators import Expression, Operator, Source, expression_names
from ._options import (
    COMPILE_KEYWORDS,
    OPERATOR_KEYWORDS,
    RUN_KEYWORDS,
    CompileOptions,
    Options,
    RunOptions,
)
from ._recipes import Recipes
from ._shortcut import run_directly
from ._staged import run_staged
from ._versions import require_recent

_PLAIN = frozenset([np.ndarray, int, float, bool, str, type(None)])
_own_module = functools.cache(functools.partial(importlib.import_module, package=__package__))


def _dispatch(
    operator: Operator, recipes: Recipes | None, data: Any, final: bool, options: Mapping[str, Any]
) -> Any:
    """Every scan and every reduction, which is `final`, passes through here."""
    _check_keywords(options, RUN_KEYWORDS)
    if framework := _framework_of((data, operator.parameters, options)):
        return run_staged(framework, operator, data, final, options)
    if (result := run_directly(operator, recipes, data, final, options)) is not None:
        return result
    lazy = _lazy_library(data)
    if lazy:
        require_recent(lazy)
    if lazy == "dask":
        from ._dask import run

        return run(operator, data, final, options)
    if lazy == "polars":
        from ._expressions import expression_of

        return expression_of(operator, data, final, options)
    if options.get("axis") == 0:
        data = imported(data)
        if names := columns_to_scan(operator, data, options):
            return run_each_column(operator, data, final, options, names)
    if isinstance(state := options.get("initial_state"), KeyedState):
        return _call_from(state, operator, imported(data), final, options).run()
    return Call(operator, data, final, options).run()


def _framework_of(value: Any) -> Any:
    """The module for PyTorch or JAX, if that differentiates or traces any array in `value`."""
    kind = type(value)
    if kind is tuple or kind is dict:
        for each in value if kind is tuple else value.values():
            if type(each) not in _PLAIN and (found := _framework_of(each)):
                return found
        return None
    if kind is list:  # It may be long, and its members are alike.
        return _framework_of(tuple(value[:1]))
    library = library_of(value)
    if library == "torch" and is_followed_by_torch(value):
        return _own_module("._torch")
    if library == "jax" and isinstance(value, sys.modules["jax"].core.Tracer):
        return _own_module("._jax")
    return _framework_of(dict(value)) if isinstance(value, Mapping) else None


def _call_from(
    state: KeyedState, operator: Operator, data: Any, final: bool, options: Mapping[str, Any]
) -> Call:
    """With inputs that are wide enough for that state, and whose ticks are those that it counts."""
    types = {
        name: each.dtype.name
        for name, each in state.items()
        if isinstance(each, np.ndarray) and each.size and each.dtype.kind in "iuf"
    }
    return call_after(
        History({} if isinstance(operator, Function) else state._times, types),
        operator,
        lambda adapt: Call(operator, data, final, options, adapt=adapt),
        lambda call: {
            name: type
            for name, (_, type) in call.fitted.by_callers_names(call.program.analysis.state).items()
        },
    )[0]


def _lazy_library(data: Any) -> str | None:
    """If the data, or any of its columns, is one of Dask's collections or a Polars expression."""
    if isinstance(data, Mapping):
        data = tuple(data.values())
    for column in data if isinstance(data, tuple) else (data,):
        module = type(column).__module__
        if module.startswith("dask."):
            return "dask"
        if module.startswith("polars.") and isinstance(column, sys.modules["polars"].Expr):
            return "polars"
    return None


def _check_keywords(options: Mapping[str, Any], known: frozenset[str]) -> None:
    if known.issuperset(options):
        return
    name = next(name for name in options if name not in known)
    if name in OPERATOR_KEYWORDS:
        raise TypeError(f"{name!r} is part of the operator, so it is a keyword of scanjit.compile")
    advice = "".join(f"; try {near!r}" for near in difflib.get_close_matches(name, known, 1))
    raise TypeError(f"unexpected keyword {name!r}{advice}")


class Scan:
    """An operator, ready to run on any data. `scanjit.compile` makes one.

    It may be used from many threads, and pickled if its functions can be.
    """

    __slots__ = ("_operator", "_recipes")

    def __init__(self, operator: Operator) -> None:
        self._operator = operator
        # What a function captures can change between calls.
        self._recipes = None if isinstance(operator, Function) else Recipes()

    def scan(self, data: Any, /, **options: Unpack[RunOptions]) -> Any:
        """An output for each row of `data`."""
        return _enter(self, data, False, dict(options))

    def reduce(self, data: Any, /, **options: Unpack[RunOptions]) -> Any:
        """An output for each segment of `data`: that of its last row."""
        return _enter(self, data, True, dict(options))

    def scratch_bytes(
        self, data: Any, /, *, reduce: bool = False, **options: Unpack[RunOptions]
    ) -> int:
        """The size of `scratch` that this scan, or reduction, needs. On the CPU it is 0."""
        _check_keywords(options, RUN_KEYWORDS)
        call = Call(self._operator, data, reduce, options)
        gpu = call.space.gpu
        return 0 if gpu is None else call.program.scan.scratch_bytes(call.request, gpu)

    @property
    def analysis(self) -> Analysis:
        """Columns whose types the data would decide are `float64` here, unless `types` has them."""
        return self._operator.untyped().analysis

    def explain(self, *, maps: bool = False, gradient: bool = False) -> str:
        """The stages and the monoid of each, or why there is none. Long maps need `maps`, and
        `gradient` adds the adjoint recurrence."""
        program = self._operator.untyped()
        text = program.scan.explain(program.arguments.strategy, program.arguments.exact, maps)
        if gradient:
            text += "\n\n" + self._operator.for_gradients(program).scan.adjoint()
        return text


def compile(operator: str | Callable[..., Any], /, **options: Unpack[CompileOptions]) -> Scan:
    """An operator from C++ source, a C++ lambda or expression, or a Python function.

    Source that declares its types is checked now. The rest take theirs from the data, and are
    checked when they meet it. `parameters` given here are defaults for each run.
    """
    _check_keywords(options, COMPILE_KEYWORDS)
    return Scan(_operator_from(operator, **options))


def scan(
    operator: Scan | str | Callable[..., Any], data: Any, /, **options: Unpack[Options]
) -> Any:
    """`compile(operator).scan(data)`, with the keywords of both. Compiled operators are kept."""
    return _enter(operator, data, False, dict(options))


def reduce(
    operator: Scan | str | Callable[..., Any], data: Any, /, **options: Unpack[Options]
) -> Any:
    """`compile(operator).reduce(data)`, with the keywords of both. Compiled operators are kept."""
    return _enter(operator, data, True, dict(options))


def _enter(
    operator: Scan | str | Callable[..., Any], data: Any, final: bool, options: dict[str, Any]
) -> Any:
    if is_traced_by_dynamo():
        from ._dynamo import add_to_graph

        return add_to_graph(operator, data, final, options)
    return compile_and_run(operator, data, final, options)


def compile_and_run(
    operator: Scan | str | Callable[..., Any], data: Any, final: bool, options: dict[str, Any]
) -> Any:
    if isinstance(operator, Scan):
        return _dispatch(operator._operator, operator._recipes, data, final, options)
    own = {}
    for name in OPERATOR_KEYWORDS.intersection(options):
        own[name] = options.pop(name)
    return _dispatch(_operator_from(operator, **own), None, data, final, options)


def _operator_from(
    operator: str | Callable[..., Any],
    *,
    start: Any = None,
    emit: Callable[..., Any] | None = None,
    keep: Callable[..., Any] | None = None,
    types: Mapping[str, Any] | None = None,
    parameters: Mapping[str, Any] | None = None,
    strategy: str = "auto",
    exact: bool = False,
    relaxed: bool = False,
    file: str = "<operator>",
    engine: Engine | None = None,
    nulls: str = "nan",
) -> Operator:
    named = {name: type_name(type) for name, type in types.items()} if types else {}
    rest = (named, dict(parameters or ()), strategy, bool(exact), bool(relaxed), engine)
    if start is None and isinstance(operator, np.ufunc) and operator.identity != 0:
        # As in its own `accumulate`. An identity of -1 fits no unsigned type.
        start = "first" if operator.identity in (None, -1) else operator.identity
    if callable(operator):
        return Function(file, start, *rest, operator, emit, keep, nulls=nulls)
    if not isinstance(operator, str):
        raise TypeError(f"an operator is text or a function, not {type(operator).__name__}")

    if emit or keep:
        raise ArgumentError("combination", "write 'emit' and 'keep' in the C++ operator's source")
    if isinstance(start, np.generic) and start.dtype.kind not in "mM":
        named.setdefault("acc", start.dtype.name)
        start = start.item()
    if not isinstance(start, str | int | float | None):
        raise ArgumentError(
            "start",
            "a C++ operator's start is one number; or define 'init' in it, or pass 'initial_state'",
        )
    if expression_names(operator) is not None:
        return Expression(file, start, *rest, operator, nulls=nulls)
    source = Source(file, start, *rest, operator, nulls=nulls)
    source.untyped()
    return source
