"""`lag`, which reads an input at an earlier row, and what stands in for it on sample numbers."""

import contextlib
import sys
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

import numpy as np

from ._frameworks import is_jax_array, is_jax_tracer, is_tensor
from ._tape import Value, needed_for, refuse, where

_ON_SAMPLES = ContextVar("on_samples", default=False)
_FOR_JAX = ContextVar("for_jax", default=False)


def lag(x: Any, n: Any, fill: Any = 0) -> Any:
    """In a traced function, `x` as it was `n` rows earlier in the segment, or else `fill`.

    `x` is a column, or follows from the row's own. The result has the type of `where(c, x, fill)`,
    but a `fill` of 0 is the zero of `x`'s own type.
    """
    fills = () if type(fill) is int and fill == 0 else (fill,)
    if type(x) is not Value:
        if is_jax_tracer(x) and _FOR_JAX.get():
            from ._jaxpr import marked_lag

            return marked_lag(x, n, *fills)
        if _ON_SAMPLES.get():
            return sample_lag(x, n, *fills)
        refuse(
            "scanjit.lag takes a column argument of a function that scanjit traces, and has no "
            f"earlier rows of this {type(x).__name__}. To shift a whole column, use its own library"
        )
    tape = x._tape
    result = tape.apply("lag", (x, n, *fills), sys._getframe(1).f_code)
    in_value, in_rows = (
        {tape.nodes[each][0] for each in needed_for(tape.nodes, [place])}
        for place in tape.nodes[result._place][1:3]
    )
    if "column" not in in_value or in_value & {"state", "lag"}:
        tape.refuse(
            "scanjit.lag takes a column, or a value that follows from the row's own columns. Keep "
            "an earlier state in the state itself, and for lag(lag(x, 1), 2) write lag(x, 3)"
        )
    if in_rows & {"column", "state"}:
        tape.refuse(
            "the number of rows in scanjit.lag is a number or a parameter, and cannot depend on a "
            "column or the state"
        )
    return result


def sample_lag(x: Any, n: Any, *fills: Any) -> Any:
    """A sample has no earlier row. This has a lag's type, and is seldom `x` or `fill`."""
    if is_tensor(x) or is_jax_array(x):
        return ~x if "bool" in str(x.dtype) else x // 2 + 3
    if isinstance(x, bool | np.bool_):
        x = x ^ True
    elif isinstance(x, np.datetime64):
        x = x - 3
    elif isinstance(x, int | float | np.integer | np.floating):
        x = x // 2 + 3
    else:
        return x
    x = np.asarray(x)[()]
    return where(True, x, *fills) if fills else x


def on_samples() -> contextlib.AbstractContextManager[None]:
    """Lets a function with lags be called on numbers, to be compared with its tape."""
    return _turned_on(_ON_SAMPLES)


def for_jax() -> contextlib.AbstractContextManager[None]:
    """Lets a function with lags be traced by JAX, for a scan."""
    return _turned_on(_FOR_JAX)


@contextlib.contextmanager
def _turned_on(flag: ContextVar[bool]) -> Iterator[None]:
    token = flag.set(True)
    try:
        yield
    finally:
        flag.reset(token)
