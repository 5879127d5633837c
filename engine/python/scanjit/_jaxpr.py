"""Writes a jaxpr, which is JAX's record of a function, on a tape."""

import functools
import operator
import os
from collections.abc import Sequence
from types import CodeType
from typing import Any, NoReturn

import jax
import numpy as np
from jax.extend.core import Literal

from ._elementwise import (
    Formula,
    hardtanh,
    isnan,
    log,
    log1p,
    logaddexp,
    operation,
    relu,
    sigmoid,
    sqrt,
    times_log,
)
from ._frameworks import is_jax_tracer, numpy_scalar, why_not_captured
from ._lag import lag, sample_lag
from ._tape import Tape, Value, literals_of, where
from ._ufuncs import CPP_TYPES

_SAME = (
    "add sqrt cbrt exp exp2 expm1 log log1p sin cos tan sinh cosh tanh erf erfc lgamma floor ceil"
)
_RENAMED = (
    "add_any=add sub=subtract mul=multiply neg=negative pow=power max=maximum min=minimum "
    "square=square asin=arcsin acos=arccos atan=arctan asinh=arcsinh acosh=arccosh atanh=arctanh "
    "atan2=arctan2 lt=less le=less_equal gt=greater ge=greater_equal eq=equal ne=not_equal "
    "and=bitwise_and or=bitwise_or xor=bitwise_xor not=invert is_finite=isfinite "
    "shift_left=left_shift"
)
_UNCHANGED = "copy broadcast_in_dim reshape squeeze name reduce_sum reduce_max reduce_min"
_CALLS = ("jit", "pjit", "closed_call", "remat2", "checkpoint", "custom_jvp_call")
#: JAX's own functions are full of these, and nobody tunes them.
_COMMON = (0, 1, -1, 2, 0.5)
_OWN_FOLDERS = tuple(os.path.dirname(path) + os.sep for path in (jax.__file__, __file__))

_fmod = operation("fmod")


def _selected(index: Any, *cases: Any) -> Any:
    result = cases[0]
    for number, case in enumerate(cases[1:], 1):
        result = where(operation("equal")(index, number), case, result)
    return result


def _power(x: Any, exponent: int) -> Any:
    """By squaring, as XLA does."""
    if exponent < 0:
        return 1 / _power(x, -exponent)
    if exponent <= 1:
        return x if exponent else operation("like")(1, x)
    half = _power(x, exponent // 2)
    return half * half * x if exponent % 2 else half * half


def _absolute(x: Any) -> Any:
    """JAX's derivative at 0 is 1. The sum takes the sign from a zero."""
    return where(x < 0, -x, x) + 0.0


def _rounded_away(x: Any) -> Any:
    whole = operation("trunc")(x)
    return where(abs(x - whole) >= 0.5, whole + operation("sign")(x), whole)


#: Where the formula depends on the kind of its operands, each key lists kinds, as in `FORMULAS`.
_PRIMITIVES: dict[str, Formula | dict[str, Formula]] = {
    **{name: operation(name) for name in _SAME.split()},
    **{name: operation(own) for name, own in (each.split("=") for each in _RENAMED.split())},
    **dict.fromkeys(_UNCHANGED.split(), lambda x: x),
    "abs": {"f": _absolute, "iu": operation("absolute")},
    "sign": {
        "f": lambda x: operation("copysign")(operation("sign")(x), x),
        "iu": operation("sign"),
    },
    "div": {
        "f": operator.truediv,
        "iu": lambda a, b: where(b == 0, ~b, (a - _fmod(a, b)) // b),
    },
    "rem": {"f": _fmod, "iu": lambda a, b: where(b == 0, a, _fmod(a, b))},
    "shift_right_arithmetic": {"i": operator.rshift},
    "shift_right_logical": {"u": operator.rshift},
    "rsqrt": lambda x: 1 / sqrt(x),
    "logistic": sigmoid,
    "clamp": lambda low, x, high: where(
        isnan(low) | isnan(high), low + high, hardtanh(x, low, high)
    ),
}

#: JAX's functions whose own definitions would hide a monoid, or have another derivative than JAX
#: gives them. Each gets its operands in the type of its result.
_FUNCTIONS: dict[str, Formula] = {
    "relu": relu,
    "relu6": lambda x: hardtanh(x, 0, 6),
    "logaddexp": logaddexp,
    "logaddexp2": lambda a, b: (
        logaddexp(a * 0.6931471805599453, b * 0.6931471805599453) / 0.6931471805599453
    ),
    "remainder": operator.mod,
    "xlogy": lambda x, y: times_log(x, y, log(y)),
    "xlog1py": lambda x, y: times_log(x, y, log1p(y)),
}


@jax.jit  # type: ignore[untyped-decorator]
def marked_lag(x: Any, n: Any, *fill: Any) -> Any:
    """Stands for `scanjit.lag` in a jaxpr. Its value serves only on sample numbers."""
    x = sample_lag(x, n)
    return jax.numpy.where(True, x, *fill) if fill else x


class Translation:
    """Each of a jaxpr's variables becomes a traced value, or an array if it depends on none."""

    def __init__(self, tape: Tape, code: CodeType | None) -> None:
        """Numbers that are written in `code` are literals, and the rest are captured."""
        self._tape = tape
        self._literals = [*_COMMON, *(number for _, number in (literals_of(code) if code else ()))]

    def results(self, closed: Any, operands: Sequence[Any], caller: str = "") -> list[Any]:
        """`caller` is the function of JAX's that the caller's own code has called."""
        jaxpr, constants = getattr(closed, "jaxpr", closed), getattr(closed, "consts", ())
        for each in filter(is_jax_tracer, constants):
            self._tape.refuse(
                f"{why_not_captured(each)}. If the function itself has stored it, it changes what "
                "it captures; keep that in the state"
            )
        known = dict(zip((*jaxpr.constvars, *jaxpr.invars), (*constants, *operands), strict=True))

        def read(atom: Any) -> Any:
            if type(atom) is not Literal:
                return known[atom]
            return np.asarray(atom.val, atom.aval.dtype)

        for equation in jaxpr.eqns:
            values = [*map(read, equation.invars)]
            if Value in map(type, values):
                found = self._traced(equation, values, caller)
            else:
                found = _evaluated(jaxpr, equation, known)
            known.update(zip(equation.outvars, found, strict=True))
        return [*map(read, jaxpr.outvars)]

    def value_of(self, each: Any) -> Value:
        if type(each) is Value:
            return each
        if each.ndim > 0:
            self._tape.refuse(str(why_not_captured(each)))
        number = numpy_scalar(each)
        with np.errstate(all="ignore"):
            is_literal = not np.isfinite(number) or number in self._literals
        return self._tape.value_of(number, None) if is_literal else self._tape.capture(number)

    def _traced(self, equation: Any, operands: list[Any], caller: str) -> list[Any]:
        name, settings = equation.primitive.name, equation.params
        if name == "stop_gradient":
            self._tape.refuse(
                "stop_gradient cannot be traced; apply it to columns or parameters beforehand"
            )
        if name in (*_CALLS, "custom_vjp_call"):
            return self._called(equation, operands, caller)
        if any(each.aval.shape for each in (*equation.invars, *equation.outvars)):
            self._refuse(name, caller, "a step works on single numbers, and not on arrays")
        if name == "cond":
            cases = [self.results(each, operands[1:], caller) for each in settings["branches"]]
            return [
                _selected(*map(self.value_of, (operands[0], *each)))
                for each in zip(*cases, strict=True)
            ]
        formula = self._formula(equation, caller)
        return [formula(*map(self.value_of, operands))]

    def _formula(self, equation: Any, caller: str) -> Formula:
        name, settings = equation.primitive.name, equation.params
        if name == "convert_element_type":
            return self._conversion(equation.outvars[0], caller)
        if name == "integer_pow":
            return functools.partial(_power, exponent=settings["y"])
        if name == "round":
            return operation("rint") if settings["rounding_method"] else _rounded_away
        if name == "select_n":
            is_flag = equation.invars[0].aval.dtype == bool
            return (lambda flag, no, yes: where(flag, yes, no)) if is_flag else _selected
        if name == "pow" and equation.invars[1].aval.dtype.kind != "f":
            return lambda x, exponent: x ** operation("like")(exponent, x)
        formula = _PRIMITIVES.get(name)
        if isinstance(formula, dict):
            kind = equation.invars[-1].aval.dtype.kind
            formula = next((each for kinds, each in formula.items() if kind in kinds), None)
        return formula or self._refuse(name, caller, "scanjit has no such operation")

    def _called(self, equation: Any, operands: list[Any], caller: str) -> list[Any]:
        inner = equation.params.get("jaxpr") or equation.params["call_jaxpr"]
        source = getattr(inner, "jaxpr", inner).debug_info
        name, kind = source.func_name, equation.primitive.name
        if not (source.func_filename or "").startswith(_OWN_FOLDERS):
            if kind.startswith("custom"):
                self._tape.refuse(f"{name} cannot be traced, since its {kind[:10]} would be lost")
            return self.results(inner, operands, caller)
        caller = caller or name
        is_scalar = not any(each.aval.shape for each in equation.invars)
        if is_scalar and name in _FUNCTIONS:
            convert = self._conversion(equation.outvars[0], caller)
            return [_FUNCTIONS[name](*(convert(self.value_of(each)) for each in operands))]
        if is_scalar and name == "signbit":  # JAX reads the bits.
            return [operation("signbit")(*operands)]
        if name == "marked_lag":
            x, n, *fill = map(self.value_of, operands)
            convert = self._conversion(equation.outvars[0], caller)
            return [convert(lag(x, n, *map(convert, fill)))]
        return self.results(inner, operands, caller)

    def _conversion(self, result: Any, caller: str) -> Formula:
        if (type := result.aval.dtype.name) not in CPP_TYPES:
            self._refuse("astype", caller, f"a traced value cannot be {type}")
        return operation(type)

    def _refuse(self, primitive: str, caller: str, reason: str) -> NoReturn:
        through = f", through {primitive}," if caller not in ("", primitive) else ""
        self._tape.refuse(f"JAX's {caller or primitive}{through} cannot be traced: {reason}")


def _evaluated(jaxpr: Any, equation: Any, known: dict[Any, Any]) -> list[Any]:
    """The results of an equation that reads only constants."""
    read = [*dict.fromkeys(each for each in equation.invars if type(each) is not Literal)]
    alone = jaxpr.replace(constvars=read, invars=[], outvars=equation.outvars, eqns=[equation])
    return list(jax.core.eval_jaxpr(alone, [known[each] for each in read]))
