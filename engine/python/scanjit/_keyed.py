"""The state of a call with `by`, which remembers its keys and is matched by them."""

import itertools
import sys
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from . import _core
from ._arrays import library_of
from ._errors import ArgumentError
from ._keys import in_order, key_values, keys_at, with_nulls
from ._memory import Memory

#: Some keys, as an array for each column. Batches may differ in the types of those.
Part = list[Any]


class KeyedState(dict[str, Any]):
    """Each array has the groups along `_axis`, in the order of `_parts`."""

    _parts: list[Part]
    _axis: int
    _times: Mapping[str, str]  #: The type of each input that had times.
    _names: list[Any]  #: Of the keys' columns.

    def copy(self) -> Self:
        return self._with(self)

    def __or__(self, other: Any) -> Any:
        return self._with({**self, **other})

    def become(self, other: "KeyedState") -> None:
        """Its arrays are written in place where their shapes allow."""
        for name, array in other.items():
            if getattr(self.get(name), "shape", None) == array.shape:
                self[name][...] = array
            else:
                self[name] = array
        vars(self).update(vars(other))

    def _with(self, arrays: Mapping[str, Any]) -> Self:
        state = type(self)(arrays)
        vars(state).update(vars(self))
        return state


def keyed_like(model: Any, arrays: Any) -> Any:
    """`arrays`, with the keys of `model` if that has any."""
    return model._with(arrays) if isinstance(model, KeyedState) else arrays


class Match:
    """Where a call's groups are in the state that it was given, if that is a `KeyedState`."""

    def __init__(self, memory: Memory, given: Any, times: Mapping[str, str]) -> None:
        self._times = times
        self._given = given.copy() if isinstance(given, KeyedState) else None
        keys = in_order(memory.layout.keys, [] if self._given is None else self._given._names)
        self._memory, self._names, self._own = (
            memory,
            list(keys),
            _groups_of(memory, [*keys.values()]),
        )
        parts = [] if self._given is None else self._given._parts
        if parts and len(parts[0]) != len(self._own):
            raise ArgumentError(
                "state",
                f"the state's keys have {len(parts[0])} columns, but {memory.layout.form!r} has "
                f"{len(self._own)}; pass dict(state) to match it by position",
            )
        self.count = len(self._own[0])
        self._known = sum(len(part[0]) for part in parts)
        self._rows, self._absent = np.arange(self.count), np.arange(0)
        if self._known or (parts and memory.layout.form == "runs"):
            *old, new = _core.number_keys(
                [key_values(each, "the key") for each in (*parts, self._own)]
            )
            if memory.layout.form == "runs" and len(np.unique(new)) < self.count:
                raise ArgumentError(
                    "state",
                    "a key has several runs, but the state has one row for each key; use 'by', or "
                    "pass dict(state) to match it by position",
                )
            numbers = np.concatenate(old)
            rows = np.full(self._known + self.count, self._known)
            rows[numbers] = np.arange(self._known)
            self._rows = rows[new]
            self._absent = np.flatnonzero(~np.isin(numbers, new))

    def initial(self, arrays: dict[str, Any], flag: str) -> dict[str, Any]:
        """A row for each of the call's groups. One that is new has not started."""
        if self._given is None:
            return arrays
        if not (self._known and self.count):
            return {}
        axis, found = self._given._axis, np.minimum(self._rows, self._known - 1)
        taken = {name: self._take(each, found, name) for name, each in arrays.items()}
        if (self._rows == self._known).any():
            flags = arrays.get(flag, True)
            if np.ndim(flags) <= axis:
                flags = np.full((1,) * axis + (self._known,), flags)
            flags = self._take(flags, np.arange(self._known), flag)
            never = _library(flags).zeros_like(flags[_along(axis, slice(1))])
            taken[flag] = _joined(flags, never, axis)[_along(axis, self._rows)]
        return taken

    def final(self, arrays: dict[str, Any]) -> KeyedState:
        """The call's groups, and after them the given ones that it lacks."""
        axis = self._memory.layout.axis
        state = KeyedState(arrays)
        state._parts, state._axis, state._names = [self._own], axis, self._names
        state._times = self._times
        if self._given is None or not len(self._absent):
            return state
        for name, array in arrays.items():
            if name not in self._given:
                raise ArgumentError(
                    "state",
                    f"the state lacks {name!r}, so the keys that this call lacks would be lost",
                )
            own = array[_along(axis, slice(self.count))]
            library, kept = _library(own), self._take(self._given[name], self._absent, name)
            shape = (*own.shape[:axis], len(self._absent), *own.shape[axis + 1 :])
            state[name] = _joined(
                own, library.broadcast_to(library.asarray(kept, dtype=own.dtype), shape), axis
            )
        first = 0
        for part in self._given._parts:
            begin, end = np.searchsorted(self._absent, [first, first + len(part[0])])
            _append(state._parts, [keys[self._absent[begin:end] - first] for keys in part])
            first += len(part[0])
        return state

    def _take(self, value: Any, rows: Any, name: str) -> Any:
        assert self._given is not None
        axis = self._given._axis
        if isinstance(value, list | tuple):
            value = np.asarray(value)
        if np.ndim(value) <= axis:
            return value
        if value.shape[axis] < self._known:
            raise ArgumentError(
                "column-length",
                f"the state has {self._known} keys, but {name!r} has {value.shape[axis]} values; "
                "pass dict(state) to match it by position",
            )
        return value[_along(axis, rows)]


def _groups_of(memory: Memory, columns: list[Any]) -> Part:
    layout = memory.layout
    if memory.space.gpu is None:
        rows = layout.first_rows()
        return [keys_at(with_nulls(column), rows) for column in columns]
    from ._scan import reduce

    # Only one key of each group leaves the GPU.
    segments: dict[str, Any] = {str(layout.form): columns[0]}
    keys = reduce("x", columns[0], stream=memory.space.stream, wait=True, **segments)
    library = library_of(keys)
    return [
        np.asarray(keys.cpu() if library == "torch" else keys.get() if library == "cupy" else keys)
    ]


def _append(parts: list[Part], more: Part) -> None:
    if not len(more[0]):
        return
    pairs = list(zip(parts[-1], more, strict=True))
    if all(a.dtype == b.dtype or a.dtype.kind == b.dtype.kind in "SU" for a, b in pairs):
        masked = any(map(np.ma.isMaskedArray, itertools.chain(*pairs)))
        library: Any = np.ma if masked else np
        parts[-1] = [library.concatenate(pair) for pair in pairs]
    else:
        parts.append(more)


def _along(axis: int, rows: Any) -> tuple[Any, ...]:
    return (slice(None),) * axis + (rows,)


def _library(array: Any) -> Any:
    name = library_of(array)
    return sys.modules[name] if name in ("numpy", "torch", "cupy") else array.__array_namespace__()


def _joined(first: Any, second: Any, axis: int) -> Any:
    library = _library(first)
    join = library.concatenate if hasattr(library, "concatenate") else library.concat
    return join((first, second), axis=axis)
