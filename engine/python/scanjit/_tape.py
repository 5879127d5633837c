"""Stand-ins for a Python function's arguments, which write down what is done to them.

A tape knows no types, and holds no captured number. So it is the same on each call of one function,
and is the key under which the function's C++ is remembered.
"""

import ast
import datetime
import dis
import functools
import sys
from collections.abc import Callable, Iterable, Sequence
from types import CodeType
from typing import Any, NoReturn

import numpy as np

from ._errors import OperatorError
from ._frameworks import is_jax_array, is_jax_tracer, is_tensor, numpy_scalar, why_not_captured
from ._times import NAT, is_time, own_ticks, time_of
from ._ufuncs import FORMULAS

#: An operation's name, then the places of its operands on the tape; or one of the leaves
#: ("state", index), ("column", name), ("parameter", name) and ("literal", type, text). A time's
#: text is that of its ticks. A conversion has the name of its type.
Node = tuple[Any, ...]
LEAVES = ("state", "column", "parameter", "literal")

#: What stands for the type of Python's own numbers, which take the type of what they meet.
WEAK = {int: "int", float: "float", bool: "bool"}
#: The same on a tape, where a bool of Python's is not NumPy's: only the first adds as a number.
KINDS = {**WEAK, bool: "pybool"}

_BIT_OPERATIONS = ("bitwise_and", "bitwise_or", "bitwise_xor", "left_shift", "right_shift", "power")
_NO_NONE = "; for a missing value use np.nan and np.isnan, or pass nulls='skip' to leave out nulls"


def refuse(message: str) -> NoReturn:
    raise OperatorError("trace", message)


class Tape:
    __slots__ = (
        *("nodes", "captured", "dates", "origins", "refusal", "reduction", "inert_for"),
        *("_places", "_scalars"),
    )

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.captured: dict[str, Any] = {}
        self.dates: dict[Node, Any] = {}  #: The leaves that were dates of Python's or pandas'.
        #: For the results of PyTorch and JAX, a function that has them compute it again, and the
        #: places of its operands.
        self.origins: dict[int, Node] = {}
        self.refusal: str | None = None  #: The first one, which the function may have caught.
        self.reduction: Value | None = None  #: What `np.sum` or its like is about to return.
        self.inert_for = 0  #: How many operations NumPy has yet to try on that.
        self._places: dict[int, int] = {}  # Of each captured number, by its identity.
        # Likewise each captured tensor or JAX array, with NumPy's scalar for it.
        self._scalars: dict[int, tuple[Any, Any]] = {}

    def refuse(self, message: str) -> NoReturn:
        self.refusal = self.refusal or message
        refuse(message)

    def add(self, node: Node) -> "Value":
        value = Value()
        value._tape, value._place = self, len(self.nodes)
        self.nodes.append(node)
        return value

    def rewind(self, size: int) -> None:
        """Forgets all but the first nodes."""
        for kind, key, *_ in self.nodes[size:]:
            if kind == "parameter":
                self.captured.pop(key, None)
        del self.nodes[size:]
        self._places = {key: place for key, place in self._places.items() if place < size}
        self.origins = {place: node for place, node in self.origins.items() if place < size}
        self.refusal = self.reduction = None

    def value_of(self, operand: Any, code: CodeType | None) -> "Value":
        value = Value()
        value._tape, value._place = self, self.place_of(operand, code)
        return value

    def capture(self, number: Any) -> "Value":
        value = Value()
        value._tape, value._place = self, self._capture(number)
        return value

    def place_of(self, operand: Any, code: CodeType | None) -> int:
        """A number becomes a parameter if there is `code` and it is not written there."""
        if type(operand) is Value:
            if operand._tape is not self:
                self.refuse(
                    "a traced value was kept from an earlier call; keep it in the state instead"
                )
            return operand._place
        kind, number = KINDS.get(type(operand)), operand
        if kind is None and (is_tensor(operand) or is_jax_array(operand)):
            if reason := why_not_captured(operand):
                self.refuse(reason)
            if id(operand) not in self._scalars:
                self._scalars[id(operand)] = operand, numpy_scalar(operand)
            return self.place_of(self._scalars[id(operand)][1], code)
        if kind is None and (time := time_of(operand)) is not None:
            place = self._place_of_time(time, code)
            if isinstance(operand, datetime.date):
                self.dates[self.nodes[place]] = operand
            return place
        if kind is None:
            array = np.asarray(operand)
            if array.ndim > 0 or array.dtype.kind not in "biuf":
                self.refuse(
                    "a traced function works on real numbers, datetimes and timedeltas, not on "
                    + type(operand).__name__
                    + (_NO_NONE if operand is None else "")
                )
            number = array.item()
            if not hasattr(operand, "dtype"):  # Such as a member of an IntEnum.
                return self.place_of(number, code)
            kind = array.dtype.name
        # Nobody tunes an infinity, and analysis looks for them.
        if code is None or (type(number), number) in literals_of(code) or number - number != 0:
            return self.add(("literal", kind, repr(number)))._place
        return self._capture(operand)

    def _place_of_time(self, time: Any, code: CodeType | None) -> int:
        if time.ndim > 0:
            self.refuse("a traced function works on single times, not on arrays of them")
        if code is None or own_ticks(time) == NAT:
            return self.add(("literal", time.dtype.name, repr(own_ticks(time))))._place
        return self._capture(time)

    def _capture(self, operand: Any) -> int:
        place = self._places.setdefault(id(operand), len(self.nodes))
        if place == len(self.nodes):
            name = f"captured_{len(self.captured)}"
            self.captured[name] = operand
            self.nodes.append(("parameter", name))
        return place

    def apply(self, name: str, operands: tuple[Any, ...], code: CodeType | None) -> "Value":
        places = [self.place_of(each, code) for each in operands]
        return self.add((name, *places))

    def from_numpy(self, value: "Value") -> "Value":
        """Marks a value as the result of one of NumPy's functions, and not of an operator."""
        return self.add(("asarray", value._place))

    def fix_bit_patterns(self) -> bool:
        """Makes literals of captured masks, shifts and exponents, and says whether there were any.

        Analysis needs some of them to be constants, such as the polynomial of a CRC.
        """
        before = len(self.captured)
        for name, *places in self.nodes:
            for place in places if name in _BIT_OPERATIONS else ():
                kind, key = self.nodes[place][:2]
                if kind == "parameter" and isinstance(self.captured.get(key), int | np.integer):
                    self.place_of(self.captured.pop(key), None)
                    self.nodes[place] = self.nodes.pop()
        return len(self.captured) < before


def state_read(nodes: tuple[Node, ...], results: tuple[int, ...]) -> list[set[int]]:
    """For each value, the state variables that it depends on, through earlier rows too."""
    reads: list[set[int]] = [set() for _ in nodes]
    known = -1
    while known < (known := sum(map(len, reads))):
        for read, (name, *operands) in zip(reads, nodes, strict=True):
            if name == "state":
                read.update(operands, reads[results[operands[0]]])
            elif name not in LEAVES:
                read.update(*(reads[place] for place in operands))
    return reads


def needed_for(nodes: Sequence[Node], results: Iterable[int]) -> list[int]:
    """The places of these values and of all that they are computed from, in order."""
    needed = set(results)
    for place in range(max(needed, default=-1), -1, -1):
        if place in needed and nodes[place][0] not in LEAVES:
            needed.update(nodes[place][1:])
    return sorted(needed)


def number_of(node: Node) -> Any:
    """A literal's value, or none for any other node."""
    if node[0] != "literal":
        return None
    return float(node[2]) if node[2].endswith(("inf", "nan")) else ast.literal_eval(node[2])


@functools.lru_cache(1024)
def literals_of(code: CodeType) -> frozenset[tuple[type, Any]]:
    loads = (each for each in dis.get_instructions(code) if each.opname.startswith("LOAD_"))
    return frozenset(
        (type(each.argval), each.argval) for each in loads if type(each.argval) in WEAK
    )


def _unary(name: str) -> Callable[["Value"], "Value"]:
    return lambda self: self._tape.add((name, self._place))


def _binary(name: str, reflected: bool = False) -> Callable[["Value", Any], "Value"]:
    def method(self: "Value", other: Any) -> "Value":
        tape = self._tape
        if type(other) is Value and other._tape is tape:
            place = other._place
        else:
            place = tape.place_of(other, sys._getframe(1).f_code)
        value = Value()  # As `add` does, but this is most of what tracing costs.
        value._tape, value._place = tape, len(tape.nodes)
        tape.nodes.append((name, place, self._place) if reflected else (name, self._place, place))
        return value

    return method


def _both(name: str) -> tuple[Callable[["Value", Any], "Value"], ...]:
    return _binary(name), _binary(name, True)


class Value:
    """A number that a traced function computes with, and cannot look at."""

    __slots__ = ("_tape", "_place")
    _tape: Tape
    _place: int

    __add__, __radd__ = _both("add")
    __sub__, __rsub__ = _both("subtract")
    __mul__, __rmul__ = _both("multiply")
    __truediv__, __rtruediv__ = _both("divide")
    __floordiv__, __rfloordiv__ = _both("floor_divide")
    __mod__, __rmod__ = _both("remainder")
    __rpow__ = _binary("power", True)
    __and__, __rand__ = _both("bitwise_and")
    __or__, __ror__ = _both("bitwise_or")
    __xor__, __rxor__ = _both("bitwise_xor")
    __lshift__, __rlshift__ = _both("left_shift")
    __rshift__, __rrshift__ = _both("right_shift")
    __lt__, __le__ = _binary("less"), _binary("less_equal")
    __gt__, __ge__ = _binary("greater"), _binary("greater_equal")
    __eq__, __ne__ = _binary("equal"), _binary("not_equal")  # type: ignore[assignment]
    __neg__, __pos__ = _unary("negative"), _unary("positive")
    __abs__ = _unary("absolute")

    # pandas has no protocol for `isna`, but hands the question to whatever claims to be a frame.
    _typ = "dataframe"
    isna = _unary("isna")

    def __invert__(self) -> "Value":
        tape = self._tape
        if tape.nodes[self._place][0] == "isna" and sys._getframe(1).f_code.co_name == "notna":
            return tape.add(("notna", tape.nodes[self._place][1]))
        return tape.add(("invert", self._place))

    def __pow__(self, exponent: Any, modulus: Any = None) -> "Value":
        if modulus is not None:
            self._tape.refuse("pow with a modulus cannot be traced; write a ** b % m")
        return self._tape.apply("power", (self, exponent), sys._getframe(1).f_code)

    def __divmod__(self, other: Any) -> tuple["Value", "Value"]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple["Value", "Value"]:
        return other // self, other % self

    def __deepcopy__(self, _: Any) -> "Value":
        return self

    def __round__(self, ndigits: Any = None) -> "Value":
        if ndigits is None:
            return self._tape.add(("round_to_int", self._place))
        # A greater power of ten is no exact double.
        if not isinstance(ndigits, int | np.integer) or abs(int(ndigits)) > 22:
            self._tape.refuse("round takes a plain number of digits, from -22 to 22")
        return self._tape.apply("round", (self, int(ndigits)), None)

    def round(self, decimals: int = 0) -> "Value":
        return self._tape.from_numpy(self.__round__(decimals))

    def astype(self, dtype: Any) -> "Value":
        name = np.dtype(dtype).name
        if is_time(name) and "[" not in name:
            self._tape.refuse(f"astype needs a unit of time, as in '{name}[s]'")
        if name not in FORMULAS and not is_time(name):
            self._tape.refuse(f"a traced value cannot be {name}")
        return self._tape.add((name, self._place))

    def total_seconds(self) -> NoReturn:
        self._tape.refuse(
            "a traced duration is NumPy's; for d.total_seconds() write d / np.timedelta64(1, 's')"
        )

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **keywords: Any) -> Any:
        tape, name = self._tape, ufunc.__name__
        if name not in FORMULAS or getattr(np, name, None) is not ufunc:
            tape.refuse(f"{name} cannot be traced; a C++ operator has more functions")
        if method != "__call__" or keywords:
            tape.refuse(f"in a traced function, {name} takes its operands and nothing else")
        return tape.from_numpy(tape.apply(name, operands, sys._getframe(1).f_code))

    def __array_function__(self, function: Any, _: Any, operands: Any, keywords: Any) -> Any:
        tape, code = self._tape, sys._getframe(1).f_code
        if function in (np.round, np.around) and operands[:1] and operands[0] is self:
            return self.round(*operands[1:], **keywords)
        if keywords or len(operands) != 3 or function not in (np.where, np.clip):
            tape.refuse(
                f"this call of {function.__name__} cannot be traced; use NumPy's ufuncs, "
                "np.where(condition, a, b) or np.clip(x, low, high)"
            )
        if function is np.where:
            return tape.from_numpy(tape.apply("where", operands, code))
        value, low, high = operands
        if low is not None:  # The third operand only has a say in the type.
            value = tape.apply("clip_below", (value, low, low if high is None else high), code)
        if high is not None:
            value = tape.apply("clip_above", (value, high), code)
        return tape.add(("promote", value._place, value._place))

    @classmethod
    def __torch_function__(cls, function: Any, _: Any, operands: Any, keywords: Any = None) -> Any:
        from ._trace_torch import torch_function  # Which builds on this class.

        return torch_function(function, operands, keywords or {}, sys._getframe(1))

    def __getattr__(self, name: str) -> Any:
        from ._trace_torch import method

        return method(self, name)

    def __array__(self, *_: Any, **__: Any) -> Any:
        from ._reductions import as_element  # Which builds on this class.

        return as_element(self, sys._getframe(1))

    def __bool__(self) -> NoReturn:
        self._tape.refuse(
            "a traced value is neither true nor false until the scan runs. For `a if c else b` or "
            "an `if`, write scanjit.where(c, a, b); for `and`, `or` and `not`, write &, | and "
            "np.logical_not; for max and min, write np.maximum and np.minimum"
        )

    def __float__(self) -> NoReturn:
        self._tape.refuse(
            "a traced value is no Python number. For math.exp(x) write np.exp(x), and for float(x) "
            "write x.astype(float). To index a table or bound a loop, write the operator in C++"
        )

    __int__ = __index__ = __float__

    def __getitem__(self, index: Any) -> "Value":
        if type(index) is tuple and not index:  # Which makes a scalar of what `np.where` returns.
            return self
        self._tape.refuse(
            "this traced value is one number; for a state of several, pass start=(a, b, ...)"
        )


def where(condition: Any, a: Any, b: Any) -> Any:
    """`a` if `condition` holds, and otherwise `b`. Outside a traced function it is `np.where`."""
    for operand in (condition, a, b):
        if type(operand) is Value:
            return operand._tape.apply("where", (condition, a, b), sys._getframe(1).f_code)
    if any(map(is_jax_tracer, (condition, a, b))):
        return sys.modules["jax"].numpy.where(condition, a, b)
    if all(type(operand) in WEAK for operand in (a, b)) and np.ndim(condition) == 0:
        return a if condition else b
    return np.where(condition, a, b)[()]
