"""What `torch.compile` traces of a call. It passes on just tensors and constants, to a function
that runs as ordinary Python on the compiler's stand-ins."""

import ctypes
import functools
import types
from collections.abc import Mapping
from typing import Any

import torch
from torch._dynamo.comptime import comptime
from torch._dynamo.guards import GuardBuilder, install_guard
from torch.fx.experimental.symbolic_shapes import guard_scalar

from . import _scan
from ._description import mapped
from ._staged import refuse_keyed_state

_KEYWORDS_OF_OBJECTS = ("operator", "start", "emit", "keep", "engine")
_NAMED: dict[str, Any] = {}  # Each object that a graph names.


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _name_of(function: Any) -> str:
    _NAMED[name := str(len(_NAMED))] = function
    return name


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _name_by_id(address: int, method: Any = None) -> str:
    """An id is all that the compiler passes on of an object, and asking for it guards the graph
    against any other. The frame that is being traced keeps the object alive."""
    held = ctypes.cast(address, ctypes.py_object).value
    return str(_name_of(held if method is None else types.MethodType(method, held)))


def _guard_identity(context: Any) -> None:
    """The compiler's own guard on a function is on its code, which closures share."""
    value = context.get_local("value")._i_will_not_complain_if_bc_breaks_VariableTracker()
    if value.source is not None:  # Else it is made in the traced function.
        install_guard(value.source.make_guard(GuardBuilder.ID_MATCH))


def _constant(value: Any) -> Any:
    """A number that has changed between calls is a symbol to the compiler."""
    return guard_scalar(value) if isinstance(value, (int, float)) else value


def _named(value: Any) -> str:
    if isinstance(value, types.MethodType):
        return str(_name_by_id(id(value.__self__), value.__func__))
    if not isinstance(value, (types.FunctionType, functools.partial)):
        return str(_name_by_id(id(value)))
    comptime(_guard_identity)
    if isinstance(value, functools.partial):
        keywords = {key: _constant(each) for key, each in value.keywords.items()}
        value = functools.partial(value.func, *map(_constant, value.args), **keywords)
    return str(_name_of(value))


def _fixed(value: Any) -> Any:
    """The graph is then one for this value of each number."""
    if isinstance(value, torch.SymInt):
        return int(value)
    return float(value) if isinstance(value, torch.SymFloat) else mapped(value, _fixed)


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _run_untraced(data: Any, final: bool, names: dict[str, str], constants: dict[str, Any]) -> Any:
    options = _fixed(constants) | {key: _NAMED[name] for key, name in names.items()}
    return _scan.compile_and_run(options.pop("operator"), data, final, options)


@torch._dynamo.nonstrict_trace  # type: ignore[untyped-decorator]
def _run(data: Any, final: bool, names: dict[str, str], constants: dict[str, Any]) -> Any:
    return _run_untraced(data, final, names, constants)


def add_to_graph(operator: Any, data: Any, final: bool, options: Mapping[str, Any]) -> Any:
    refuse_keyed_state(options)  # The graph would keep only its arrays.
    names, constants = {}, {}
    for key, value in {"operator": operator, **options}.items():
        is_plain = value is None or isinstance(value, (str, int, float, tuple, dict, torch.Tensor))
        if key in _KEYWORDS_OF_OBJECTS and not is_plain:
            names[key] = _named(value)
        else:
            constants[key] = value
    return _run(data, final, names, constants)
