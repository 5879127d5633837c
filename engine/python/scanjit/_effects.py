"""Refuses functions with side effects, which a loop would have on each row and a scan has on none.

The functions are traced twice more. They must write the same tape, and the last time they must
leave all that they can reach as they found it. So filling a cache is no side effect.
"""

import array
import io
import itertools
import operator
import pickle
import queue
import random
import zlib
from contextvars import ContextVar
from typing import Any, NoReturn

import numpy as np

from ._arrays import library_of
from ._frameworks import is_jax_array, is_tensor
from ._reach import ATOMS, CONTAINERS, MOST_ITEMS, reach
from ._tape import LEAVES, Value, refuse
from ._tracer import Tracer
from ._watch import Watch

_GENERATORS = (random.Random, np.random.RandomState, np.random.Generator, np.random.BitGenerator)
_MOST_BYTES = 2**26
_CHANGE_GRADIENTS = {
    "Function.apply": "a torch.autograd.Function",
    "no_grad.__enter__": "torch.no_grad",
    "inference_mode.__enter__": "torch.inference_mode",
    "set_grad_enabled.__enter__": "torch.set_grad_enabled",
}

_AS_A_COLUMN = "Make the numbers beforehand, and pass them as a column"
_IN_THE_STATE = (
    "Keep what changes from row to row in the state, as with start=(0, 0), and collect results "
    "with emit"
)


def refuse_side_effects(tracer: Tracer) -> Watch:
    watch = Watch(tracer)
    if watch.error:
        _refuse_failure(tracer, watch, watch.error)
    if any(each.__qualname__ in ("urandom", "getrandom") for each in watch.built_ins):
        _refuse("draws random numbers", _AS_A_COLUMN)
    for qualified, name in _CHANGE_GRADIENTS.items():
        if qualified in watch.of_torch:
            refuse(f"{name} cannot be traced, since what it does to gradients would be lost")

    before = _snapshot(tracer, watch)
    try:
        last = tracer.again()
    except Exception as error:
        _refuse_failure(tracer, watch, error)
    after = _snapshot(tracer, watch)
    for key in (*after, *before):
        if before.get(key, (None, None))[1] != after.get(key, (None, None))[1]:
            _refuse_change(key[0], (after.get(key) or before[key])[0])
    if not _record_of(tracer) == _record_of(watch.tracer) == _record_of(last):
        _refuse("does something else each time that it is called", _AS_A_COLUMN, _IN_THE_STATE)
    return watch


def _record_of(tracer: Tracer) -> tuple[Any, ...]:
    """All that a trace found, however its captured numbers are stored or shared."""
    tape = tracer.tape
    # Equal parts get one number, since a captured number has one place for each of its identities.
    parts: dict[tuple[Any, ...], int] = {}
    numbers: list[int] = []
    for name, *operands in tape.nodes:
        if name == "parameter" and operands[0] in tape.captured:
            value = tape.captured[operands[0]]
            name, operands = "number", [repr(np.asarray(value).item())]
        elif name == "literal":
            name, operands = "number", operands[1:]
        elif name not in LEAVES:
            operands = [numbers[place] for place in operands]
        numbers.append(parts.setdefault((name, *operands), len(parts)))
    return [*parts], [[numbers[place] for place in each[2]] for each in tracer.functions]


def _refuse_failure(tracer: Tracer, watch: Watch, error: Exception) -> NoReturn:
    for name, value in reach(tracer, watch):
        if isinstance(value, Value):
            _refuse(f"changes {name}, to use a value from an earlier call", _IN_THE_STATE)
    _refuse(f"fails when it is called again ({error!r})", _AS_A_COLUMN, _IN_THE_STATE)


def _snapshot(tracer: Tracer, watch: Watch) -> dict[tuple[str, int], tuple[Any, Any]]:
    """Each object and a summary of it, by its name and the count of others of that name."""
    found: dict[tuple[str, int], tuple[Any, Any]] = {}
    counts: dict[str, int] = {}
    for name, value in reach(tracer, watch):
        counts[name] = counts.get(name, 0) + 1
        found[name, counts[name]] = value, (type(value), _summary(value, watch))
    return found


def _summary(value: Any, watch: Watch) -> Any:
    """What an object holds, apart from the other objects that `reach` finds in it."""
    if isinstance(value, Value):
        return value._tape
    if isinstance(value, ATOMS):
        return value if isinstance(value, int | str | bytes) else repr(value)
    if is_tensor(value) and not value.is_inference():
        return id(value), value._version  # Which counts changes in place.
    if is_tensor(value) or is_jax_array(value):
        return id(value)
    if isinstance(value, CONTAINERS):
        items = value.values() if isinstance(value, dict) else value
        return len(value), hash(tuple(map(id, itertools.islice(items, MOST_ITEMS, None))))
    if isinstance(value, np.ndarray | array.array | bytearray | memoryview):
        contents = np.asarray(value)
        return zlib.crc32(contents.tobytes()) if contents.nbytes <= _MOST_BYTES else None
    if library_of(value) == "pandas" and hasattr(type(value), "iloc"):
        contents = value.to_numpy()  # Objects may be made anew each time.
        return contents.shape if contents.dtype == object else _summary(contents, watch)
    if isinstance(value, ContextVar):
        return repr(value.get(None))
    if isinstance(value, queue.SimpleQueue):
        return value.qsize()
    if isinstance(value, itertools.count):
        return repr(value)
    if isinstance(value, enumerate):
        return value.__reduce__()[1][1]
    if isinstance(value, itertools.cycle):  # Which does not show where it is.
        return object() if next in watch.built_ins else None
    try:
        if isinstance(value, _GENERATORS):
            return pickle.dumps(value.getstate() if isinstance(value, random.Random) else value)
        if isinstance(value, io.IOBase):
            return value.tell() if value.readable() else None
        return operator.length_hint(value) if hasattr(type(value), "__next__") else None
    except (NotImplementedError, OSError, ValueError):
        return None


def _refuse_change(name: str, value: Any) -> NoReturn:
    if isinstance(value, _GENERATORS):
        _refuse(f"draws random numbers from {name}", _AS_A_COLUMN)
    if "#" in name or hasattr(type(value), "__next__"):
        _refuse(f"advances {name.partition('#')[0]}", _AS_A_COLUMN, _IN_THE_STATE)
    _refuse(f"changes {name}", _IN_THE_STATE)


def _refuse(deed: str, *advice: str) -> NoReturn:
    refuse(
        f"the operator {deed}, but a Python function is traced, and not called for each row. "
        + ". ".join(advice)
    )
