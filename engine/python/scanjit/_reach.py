"""The objects that an operator's functions can reach, each under the name that they know it by."""

import functools
import gc
import itertools
import sys
import threading
from collections import deque
from collections.abc import Iterator
from types import (
    BuiltinMethodType,
    CodeType,
    FunctionType,
    GeneratorType,
    MemberDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
)
from typing import Any

import numpy as np

from ._tape import Value
from ._tracer import Tracer
from ._watch import Watch

ATOMS = (int, float, complex, str, bytes, type(None), np.generic, Value)
CONTAINERS = (list, tuple, deque, set, frozenset, dict)
#: How many of a container's items are followed.
MOST_ITEMS = 1000
_MOST_OBJECTS = 50_000

Named = tuple[str, Any]


def reach(tracer: Tracer, watch: Watch) -> Iterator[Named]:
    """The nearest come first.

    An attribute is followed only if code that ran names it. That leaves out most of a large object,
    and what other threads may be changing.
    """
    names = {"__call__", "__wrapped__"}
    for code in (*watch.own, *watch.standard):
        names.update(code.co_names, (each for each in code.co_consts if isinstance(each, str)))
    queue: deque[Named] = deque(tracer.given.items())
    for code, scope in watch.own.items():
        for name in code.co_names:  # One that is no global may be imported by the function.
            queue.append((name, scope[name] if name in scope else sys.modules.get(name)))
        if globals in watch.built_ins:
            queue.extend((name, scope[name]) for name in sorted(names.intersection(scope)))

    seen: dict[int, Any] = {}  # It holds each object, so that no other can take its identity.
    for _ in range(_MOST_OBJECTS):
        if not queue:
            return
        name, value = queue.popleft()
        if isinstance(value, ATOMS):
            yield name, value
        elif id(value) not in seen and not _is_plumbing(value):
            seen[id(value)] = value
            yield name, value
            queue.extend(_parts(name, value))
            queue.extend(_attributes(name, value, names))


def name_of(number: Any, tracer: Tracer) -> str | None:
    """What the functions call a number that they have captured."""
    return next((name for name, value in reach(tracer, Watch(tracer)) if value is number), None)


def _is_plumbing(value: Any) -> bool:
    """Printing and logging change no result."""
    if value is sys or value is sys.stdout or value is sys.stderr:
        return True
    module = value.__name__ if type(value) is ModuleType else type(value).__module__
    return str(module).partition(".")[0] in ("logging", "warnings", __package__)


def _parts(name: str, value: Any) -> Iterator[Named]:
    if isinstance(value, dict):
        for key, item in list(itertools.islice(dict.items(value), MOST_ITEMS)):
            yield f"{name}[{key!r}]", item
    elif isinstance(value, CONTAINERS):
        for index, item in enumerate(list(itertools.islice(value, MOST_ITEMS))):
            yield f"{name}[{index}]", item
    elif isinstance(value, FunctionType):
        code = value.__code__
        for variable, cell in zip(code.co_freevars, value.__closure__ or (), strict=True):
            yield from ((variable, each) for each in gc.get_referents(cell))  # It may be empty.
        positional = reversed(code.co_varnames[: code.co_argcount])
        yield from zip(positional, reversed(value.__defaults__ or ()), strict=False)
        yield from (value.__kwdefaults__ or {}).items()
    elif isinstance(value, MethodType | BuiltinMethodType | MethodWrapperType):
        yield "self" if name in ("step", "first", "emit", "keep") else name, value.__self__
        yield name, getattr(value, "__func__", None)
    elif isinstance(value, functools.partial):
        yield from ((name, value.func), (f"{name}.args", value.args), *value.keywords.items())
    elif isinstance(value, staticmethod | classmethod | property):
        yield name, value.fget if isinstance(value, property) else value.__func__
    elif hasattr(type(value), "__next__") and (
        isinstance(value, GeneratorType) or not hasattr(value, "__dict__")
    ):
        for index, each in enumerate(gc.get_referents(value)):
            if not isinstance(each, type | CodeType):
                yield f"{name}#{index}", each


def _attributes(name: str, value: Any, names: set[str]) -> Iterator[Named]:
    """Read from the dictionaries and slots, so that no property runs."""
    kind = value if isinstance(value, type) else type(value)
    try:
        tables = [object.__getattribute__(value, "__dict__")] if kind is not value else []
    except AttributeError:
        tables = []
    if isinstance(value, threading.local):  # Which has a dictionary for each thread.
        tables = [vars(value)]
    tables += [vars(each) for each in kind.__mro__ if each.__module__ != "builtins"]
    for table in tables:
        for attribute in sorted(names.intersection(table)):
            found = table[attribute]
            if isinstance(found, MemberDescriptorType) and kind is not value:
                found = getattr(value, attribute, None)
            yield f"{name}.{attribute}", found
