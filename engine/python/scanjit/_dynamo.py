"""What `torch.compile` traces of a call. It passes on just tensors and constants, to a function
that runs as ordinary Python on the compiler's stand-ins."""

from collections.abc import Mapping
from typing import Any

import torch

from . import _scan

_FUNCTIONS: dict[str, Any] = {}  # Each that a graph names.


def _name_of(function: Any) -> str:
    _FUNCTIONS[name := str(id(function))] = function
    return name


def _run(data: Any, final: bool, names: dict[str, str], options: dict[str, Any]) -> Any:
    options = options | {
        key: _FUNCTIONS.get(name) or _scan.SCANS[int(name)] for key, name in names.items()
    }
    return _scan._compile_and_run(options.pop("operator"), data, final, options)


name_of = torch.compiler.assume_constant_result(_name_of)
run = torch._dynamo.nonstrict_trace(_run)


def add_to_graph(operator: Any, data: Any, final: bool, options: Mapping[str, Any]) -> Any:
    names, constants = {}, {}
    for key, value in {"operator": operator, **options}.items():
        if isinstance(value, _scan.Scan):
            names[key] = str(id(value))
        elif callable(value):
            names[key] = str(name_of(value))
        else:
            constants[key] = value
    return run(data, final, names, constants)
