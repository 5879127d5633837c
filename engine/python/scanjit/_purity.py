"""Recognises functions that can only do the same thing again, and so need not be traced again."""

from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from ._lag import lag
from ._tape import WEAK, where
from ._ufuncs import FORMULAS

# What a function may use of NumPy or PyTorch, of a traced value and of Python's built-ins.
_PURE_NAMES = frozenset(FORMULAS).union(
    ("abs", "astype", "clip", "inf", "lag", "nan", "pi", "range", "round", "timedelta64"),
    ("clamp", "functional", "nn", "relu", "rsqrt", "sigmoid", "silu", "softplus"),
)
_PURE_MODULES = ("numpy", "torch", "torch.nn", "torch.nn.functional", __package__)


def _is_pure_module(value: Any) -> bool:
    return type(value) is ModuleType and value.__name__ in _PURE_MODULES


def fingerprint(function: Any) -> tuple[CodeType, str] | None:
    """Its code and the numbers that it can reach; none if it can reach anything else."""
    if type(function) is not FunctionType or function.__kwdefaults__:
        return None
    code, scope = function.__code__, function.__globals__
    reached = list(function.__defaults__ or ())
    try:
        for cell in function.__closure__ or ():
            reached.append(cell.cell_contents)
    except ValueError:  # A variable that has no value yet.
        return None
    for name in code.co_names:
        if name in scope:
            reached.append(scope[name])
        elif name in _PURE_NAMES:
            reached.append(np)  # Which keeps the other names in their places.
        else:
            return None
    text = ""
    for value in reached:
        if type(value) in WEAK:
            text += f"{value!r},"
        elif value is where or value is lag or _is_pure_module(value):
            text += f"{id(value)}@,"
        else:
            return None
    return None if CodeType in map(type, code.co_consts) else (code, text)
