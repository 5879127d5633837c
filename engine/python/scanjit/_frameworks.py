"""What tracing needs to know of PyTorch's and JAX's values. It imports neither."""

import contextlib
import sys
import traceback
from types import ModuleType
from typing import Any

import numpy as np

from ._arrays import type_name

_AS_A_PARAMETER = (
    "whose gradient would be lost. Give the function an argument for it, and pass it in "
    "parameters={...}"
)


def is_tensor(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def is_jax_array(value: Any) -> bool:
    """A tracer is one too."""
    return isinstance(value, getattr(sys.modules.get("jax"), "Array", ()))


def is_jax_tracer(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("jax.core"), "Tracer", ()))


def why_not_captured(value: Any) -> str | None:
    if is_jax_tracer(value):
        return f"the operator captures a JAX tracer, which has no value yet, and {_AS_A_PARAMETER}"
    if is_tensor(value) and value.requires_grad:
        return f"the operator captures a tensor that requires a gradient, {_AS_A_PARAMETER}"
    if value.ndim > 0:
        return (
            f"the operator captures an array of shape {tuple(value.shape)}, but works on single "
            "numbers. Give the function an argument for it, and pass it in parameters={...}"
        )
    return None


def numpy_scalar(value: Any) -> Any:
    """Of either's array with no dimensions, on any device."""
    name = type_name(value.dtype)
    return np.dtype("float32" if name == "bfloat16" else name).type(value.item())


def needs_jax(error: Exception) -> bool:
    """Whether a function failed on stand-ins for being written with JAX."""
    if not sys.modules.get("jax"):
        return False
    # Where JAX removes its own frames from a traceback, it leaves a note or a cause.
    if "JAX" in str(getattr(error, "__notes__", "")) or _is_of_jax(
        type(error.__cause__).__module__
    ):
        return True
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if _is_of_jax(frame.f_globals.get("__name__")):
            return True
        # It may have asked for `x.dtype` first.
        if isinstance(error, AttributeError):
            scope = frame.f_globals | frame.f_locals
            named = map(scope.get, (*frame.f_code.co_names, *frame.f_code.co_freevars))
            if any(type(each) is ModuleType and _is_of_jax(each.__name__) for each in named):
                return True
    return False


def _is_of_jax(module: Any) -> bool:
    return str(module).partition(".")[0] in ("jax", "jaxlib")


def isolated() -> contextlib.ExitStack:
    """What a function computes from captured values must not depend on who calls the scan.

    Inside `jax.jit` it would join the caller's trace. Where PyTorch has gradients turned off, as it
    has in a custom operator, it would not show that it needs one.
    """
    stack = contextlib.ExitStack()
    if jax := sys.modules.get("jax"):
        stack.enter_context(jax.core.eval_context())
    if (torch := sys.modules.get("torch")) and not torch.is_grad_enabled():
        stack.enter_context(torch.enable_grad())
    return stack
