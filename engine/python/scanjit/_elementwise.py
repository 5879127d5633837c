"""The functions that PyTorch and JAX have beyond NumPy's, as operations on traced values.

Gradients follow the branch that is taken. So each function is spelled for its derivative too: that
must be finite wherever the true one is, and the usual one at a kink.
"""

from collections.abc import Callable
from typing import Any

from ._tape import Value, where

Formula = Callable[..., Any]


def operation(name: str) -> Formula:
    """One of the tape's own. Its operands are traced values and literals."""

    def formula(*operands: Any) -> Value:
        tape = next(each._tape for each in operands if type(each) is Value)
        return tape.apply(name, operands, None)

    return formula


real = operation("as_averaged")  #: Makes a float of an integer.
exp, expm1, log, log1p, sqrt = map(operation, ("exp", "expm1", "log", "log1p", "sqrt"))
erfc, isnan, isfinite, logaddexp = map(operation, ("erfc", "isnan", "isfinite", "logaddexp"))


def clamp(x: Any, low: Any, high: Any) -> Any:
    """At a bound, the derivative is that of `x`. Either bound may be none."""
    x = x if low is None else operation("clip_below")(x, low, low)
    return x if high is None else operation("clip_above")(x, high)


def hardtanh(x: Any, low: Any, high: Any) -> Any:
    """At a bound, the derivative is that of the bound."""
    x = where(x <= low, low, x)
    return where(x >= high, high, x)


def relu(x: Any) -> Any:
    return where(x <= 0, 0, x)


def sigmoid(x: Any) -> Any:
    x = real(x)
    small = exp(where(x < 0, x, -x))
    return where(x < 0, small, 1) / (1 + small)


def softplus(x: Any) -> Any:
    return logaddexp(real(x), 0)


def elu(x: Any, alpha: Any, scale: Any = None) -> Any:
    return where(x > 0, x, alpha * expm1(x if scale is None else x / scale))


def ndtr(x: Any) -> Any:
    return 0.5 * erfc(x * -0.7071067811865476)


def gelu_by_tanh(x: Any) -> Any:
    near = hardtanh(x, -30, 30)  # Beyond that the sigmoid is 0 or 1, and the cube may overflow.
    return x * sigmoid(1.5957691216057308 * (near + 0.044715 * near * near * near))


def times_log(x: Any, y: Any, logarithm: Any) -> Any:
    """`x * logarithm`, but 0 for an `x` of 0 unless `y` is NaN."""
    return where((x != 0) | isnan(y) | isfinite(logarithm), x * logarithm, 0)
