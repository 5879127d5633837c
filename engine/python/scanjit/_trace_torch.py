"""PyTorch's elementwise functions, and its tensors' methods, on traced values."""

import functools
import inspect
import operator
import sys
from collections.abc import Callable, Mapping, Sequence
from types import CodeType, FrameType
from typing import Any

import numpy as np

from ._arrays import type_name
from ._elementwise import (
    Formula,
    clamp,
    elu,
    gelu_by_tanh,
    hardtanh,
    isnan,
    log,
    log1p,
    ndtr,
    operation,
    real,
    relu,
    sigmoid,
    softplus,
    sqrt,
    times_log,
)
from ._errors import OperatorError
from ._frameworks import is_tensor
from ._tape import Tape, Value, where
from ._ufuncs import CPP_TYPES

_UNARY = (
    "sqrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh arcsin arccos arctan "
    "arcsinh arccosh arctanh erf erfc lgamma floor ceil trunc square absolute negative positive "
    "signbit isnan isinf isfinite logical_not"
)
_BINARY = (
    "multiply floor_divide remainder fmod maximum minimum fmax fmin hypot copysign arctan2 gcd lcm "
    "logaddexp bitwise_and bitwise_or bitwise_xor logical_and logical_or logical_xor"
)
_COMPARISONS = "less less_equal greater greater_equal equal not_equal"
_CONVERSIONS = {
    **{"float": "float32", "double": "float64", "bool": "bool", "byte": "uint8"},
    **{"char": "int8", "short": "int16", "int": "int32", "long": "int64"},
}
#: Other names for the entries of `_FUNCTIONS`.
_ALIASES = dict(
    pair.split("=")
    for pair in (  # noqa: SIM905
        "abs=absolute neg=negative mul=multiply subtract=sub divide=div true_divide=div fix=trunc "
        "asin=arcsin acos=arccos atan=arctan asinh=arcsinh acosh=arccosh atanh=arctanh "
        "atan2=arctan2 lt=less le=less_equal gt=greater ge=greater_equal ne=not_equal clip=clamp "
        "max=maximum min=minimum sgn=sign expit=sigmoid gammaln=lgamma logsigmoid=log_sigmoid "
        "_threshold=threshold __floordiv__=floor_divide __and__=bitwise_and __or__=bitwise_or "
        "__xor__=bitwise_xor __lshift__=bitwise_left_shift __rshift__=bitwise_right_shift "
        "__eq__=eq __ne__=not_equal"
    ).split()
)
#: Arguments that choose the formula, and so are not traced.
_SETTINGS = ("approximate", "rounding_mode", "decimals", "dtype")
#: Options that change nothing when they are left like this.
_UNUSED = {"inplace": False, "out": None, "requires_grad": False}

_like, _bool = operation("like"), operation("bool")


class _Unsupported(Exception):
    """Of a setting."""


class NoAttribute(OperatorError, AttributeError):
    """A refusal that `hasattr` may catch."""


def _chosen(setting: Any, formulas: Mapping[Any, Formula]) -> Formula:
    if setting not in formulas:
        raise _Unsupported(repr(setting))
    return formulas[setting]


def _converted(x: Any, dtype: Any) -> Any:
    if type(dtype) is Value:
        return _like(x, dtype)
    name = type_name(dtype.dtype if is_tensor(dtype) else dtype)
    return _chosen(name, {each: operation(each) for each in CPP_TYPES})(x)


def _filled(x: Any, value: Any, dtype: Any) -> Any:
    return _converted(x._tape.value_of(value, None), x if dtype is None else dtype)


def _scaled(x: Any, factor: Any) -> Any:
    return x if factor is None else factor * x


def _softplus(input: Any, beta: Any = None, threshold: Any = 20.0) -> Any:
    x = _scaled(input, beta)
    return where(x > threshold, input, softplus(x) if beta is None else softplus(x) / beta)


def _logit(input: Any, eps: Any = None) -> Any:
    x = input if eps is None else clamp(input, eps, 1 - eps)
    return log(x / (1 - x))


def _nan_to_num(input: Any, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    largest = operation("largest")(input)
    x = where(input == np.inf, largest if posinf is None else _like(posinf, input), input)
    x = where(input == -np.inf, -largest if neginf is None else _like(neginf, input), x)
    return where(isnan(input), _like(nan, input), x)


def _named(name: str, count: int) -> Formula:
    """With the names that PyTorch gives the operands."""
    formula = operation(name)
    return (
        (lambda input: formula(input)) if count == 1 else lambda input, other: formula(input, other)
    )


def _comparison(name: str) -> Formula:
    return lambda input, other: _bool(operation(name)(input, other))


_FUNCTIONS: dict[str, Formula] = {
    **{name: _named(name, 1) for name in _UNARY.split()},
    **{name: _named(name, 2) for name in _BINARY.split()},
    # `torch.equal` compares whole tensors, and gives one of Python's bools.
    **{"eq" if name == "equal" else name: _comparison(name) for name in _COMPARISONS.split()},
    **{name: _named(type, 1) for name, type in _CONVERSIONS.items()},
    "bitwise_not": _named("invert", 1),
    "bitwise_left_shift": _named("left_shift", 2),
    "bitwise_right_shift": _named("right_shift", 2),
    "add": lambda input, other, *, alpha=None: input + _scaled(other, alpha),
    "sub": lambda input, other, *, alpha=None: input - _scaled(other, alpha),
    "rsub": lambda input, other, *, alpha=None: other - _scaled(input, alpha),
    "div": lambda input, other, *, rounding_mode=None: _chosen(
        rounding_mode, {None: operator.truediv, "floor": operator.floordiv}
    )(input, other),
    "pow": lambda input, exponent: input**exponent,
    "reciprocal": lambda input: 1 / input,
    "rsqrt": lambda input: 1 / sqrt(input),
    "sign": lambda input: where(isnan(input), 0, operation("sign")(input)),
    "round": lambda input, *, decimals=0: round(input, decimals),
    "frac": lambda input: input - operation("trunc")(input),
    "addcmul": lambda input, tensor1, tensor2, *, value=None: (
        input + _scaled(tensor1, value) * tensor2
    ),
    "addcdiv": lambda input, tensor1, tensor2, *, value=None: (
        input + _scaled(tensor1, value) / tensor2
    ),
    "lerp": lambda input, end, weight: where(
        abs(weight) < 0.5, input + weight * (end - input), end - (end - input) * (1 - weight)
    ),
    "xlogy": lambda input, other: times_log(input, other, log(other)),
    "xlog1py": lambda input, other: times_log(input, other, log1p(other)),
    "logit": _logit,
    "ndtr": lambda input: ndtr(input),
    # Choices
    "where": lambda condition, input, other: where(condition, input, other),
    "masked_fill": lambda input, mask, value: where(mask, _like(value, input), input),
    "clamp": lambda input, min=None, max=None: clamp(input, min, max),
    "clamp_min": lambda input, min: clamp(input, min, None),
    "clamp_max": lambda input, max: clamp(input, None, max),
    "nan_to_num": _nan_to_num,
    "isposinf": lambda input: _bool(input == np.inf),
    "isneginf": lambda input: _bool(input == -np.inf),
    # Types and constants
    "to": lambda input, dtype: _converted(input, dtype),
    "type_as": lambda input, other: _like(input, other),
    "clone": lambda input: input,
    "contiguous": lambda input: input,
    "zeros_like": lambda input, *, dtype=None: _filled(input, 0, dtype),
    "ones_like": lambda input, *, dtype=None: _filled(input, 1, dtype),
    "full_like": lambda input, fill_value, *, dtype=None: _filled(input, fill_value, dtype),
    # Activations
    "sigmoid": lambda input: sigmoid(input),
    "log_sigmoid": lambda input: -softplus(-real(input)),
    "softplus": _softplus,
    "softsign": lambda input: input / (1 + abs(input)),
    "silu": lambda input: input * sigmoid(input),
    "mish": lambda input: input * operation("tanh")(softplus(input)),
    "gelu": lambda input, approximate="none": _chosen(
        approximate, {"none": lambda x: x * ndtr(x), "tanh": gelu_by_tanh}
    )(input),
    "relu": lambda input: relu(input),
    "relu6": lambda input: hardtanh(input, 0, 6),
    "leaky_relu": lambda input, negative_slope=0.01: where(
        input > 0, input, input * negative_slope
    ),
    "elu": lambda input, alpha=1.0: elu(input, alpha),
    "celu": lambda input, alpha=1.0: elu(input, alpha, alpha),
    "selu": lambda input: 1.0507009873554805 * elu(input, 1.6732632423543772),
    "hardtanh": lambda input, min_val=-1.0, max_val=1.0: hardtanh(input, min_val, max_val),
    "hardsigmoid": lambda input: hardtanh(input + 3, 0, 6) / 6,
    "hardswish": lambda input: input * hardtanh(input + 3, 0, 6) / 6,
    "threshold": lambda input, threshold, value: where(input <= threshold, value, input),
}
_signature = functools.cache(inspect.signature)


def torch_function(
    function: Any, operands: Sequence[Any], keywords: Mapping[str, Any], frame: FrameType
) -> Any:
    """`frame` has made the call, perhaps on behalf of the caller's own code."""
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "torch":
        frame = frame.f_back
    code = frame.f_code
    name = getattr(function, "__name__", repr(function)).removeprefix("special_")
    is_method = getattr(function, "__qualname__", "").startswith("Tensor")
    is_own = (getattr(function, "__module__", None) or "torch").partition(".")[0] == "torch"
    label = f"Tensor.{name}" if is_method else f"torch's {name}" if is_own else name
    return _call(name if is_own else "", label, function, is_method, operands, keywords, code)


def method(value: Value, name: str) -> Callable[..., Any]:
    if name != "detach" and _ALIASES.get(name, name) not in _FUNCTIONS:
        advice = "; for a.to(b.dtype) write a.type_as(b)" * (name == "dtype")
        raise NoAttribute(
            "trace",
            f"a traced value has no attribute {name!r}. It is one number, with the elementwise "
            f"methods of a tensor that change nothing in place{advice}",
        )

    def on_tensor(tensor: Any, *operands: Any, **keywords: Any) -> Any:
        return getattr(tensor, name)(*operands, **keywords)

    def bound(*operands: Any, **keywords: Any) -> Any:
        code = sys._getframe(1).f_code
        return _call(name, f"Tensor.{name}", on_tensor, True, (value, *operands), keywords, code)

    return bound


def _call(
    name: str,
    label: str,
    function: Callable[..., Any],
    is_method: bool,
    operands: Sequence[Any],
    keywords: Mapping[str, Any],
    code: CodeType,
) -> Any:
    given = [*operands, *keywords.values()]
    tape = _tape_among(given)
    if name == "detach":
        tape.refuse("detach cannot be traced; detach a column or a parameter before the scan")
    if not (formula := _FUNCTIONS.get(_ALIASES.get(name, name))):
        tape.refuse(
            f"{label} cannot be traced. A step works on single numbers, with the elementwise "
            "functions that change nothing in place"
        )
    if name in ("max", "min") and not all(type(each) is Value or is_tensor(each) for each in given):
        tape.refuse(f"{label} along a dimension cannot be traced; for a bound, use clamp")
    ordered = list(operands)
    if (name, is_method) == ("where", True) and ordered[1:]:
        ordered[:2] = ordered[1::-1]
    used = {k: v for k, v in keywords.items() if k not in _UNUSED or v is not _UNUSED[k]}
    try:
        call = _signature(formula).bind(*ordered, **used)
    except TypeError as error:
        tape.refuse(f"this call of {label} cannot be traced: {error}")
    call.apply_defaults()
    for key, value in call.arguments.items():
        if key not in _SETTINGS and value is not None:
            default = call.signature.parameters[key].default
            is_default = type(value) in (int, float) and value == default
            call.arguments[key] = tape.value_of(value, None if is_default else code)
    try:
        result = formula(*call.args, **call.kwargs)
    except _Unsupported as setting:
        tape.refuse(f"{label} cannot be traced with {setting}")
    places = [each._place for each in given if type(each) is Value]
    if result._place not in places:
        again = functools.partial(_on_numbers, function, operands, keywords)
        tape.origins[result._place] = (again, *places)
    return result


def _tape_among(values: Sequence[Any]) -> Tape:
    values = [*values]
    for each in values:  # Which grows.
        if isinstance(each, Value):
            return each._tape
        values += each if isinstance(each, list | tuple) else ()
    raise AssertionError("PyTorch hands over only calls that have a traced value")


def _on_numbers(
    function: Callable[..., Any],
    operands: Sequence[Any],
    keywords: Mapping[str, Any],
    *numbers: Any,
) -> Any:
    """Repeats a call, with these in the places of its traced values."""
    left = iter(numbers)

    def filled(each: Any) -> Any:
        return next(left) if type(each) is Value else each

    return function(*map(filled, operands), **{k: filled(v) for k, v in keywords.items()})
