"""Scans as a JAX operation, under `jit`, `grad` and `vmap`. This is imported only once JAX is."""

import functools
import hashlib
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from . import _core
from ._description import Description, Operand
from ._errors import ArgumentError
from ._placeholders import ArrayType
from ._staged import Staged, stage

_TARGET = "scanjit"
jax.ffi.register_ffi_target(_TARGET, _core.xla_handler(on_gpu=False), platform="cpu")
jax.ffi.register_ffi_target(_TARGET, _core.xla_handler(on_gpu=True), platform="CUDA")

# A compiled program may run at any time, and its request may point to a list's copy in a `Staged`.
_IN_USE: dict[str, Staged] = {}


def is_array(value: Any) -> bool:
    return isinstance(value, jax.Array) or (
        type(value) is np.ndarray and value.dtype.kind in "biufc"
    )


def adopted(arrays: list[Any]) -> list[Any]:
    operands = [jnp.asarray(each) for each in arrays]
    for given, operand in zip(arrays, operands, strict=True):
        narrowed = given.dtype.kind in "iu" and given.dtype != operand.dtype
        if narrowed and not np.array_equal(given, given.astype(operand.dtype)):
            raise ArgumentError(
                "column-type", f"JAX would cut some {given.dtype} to {operand.dtype}"
            )
    return operands


def type_of(array: Any) -> ArrayType:
    return ArrayType.dense(array.shape, array.dtype.name)


def values_of(array: Any) -> Any:
    return None if isinstance(array, jax.core.Tracer) else np.asarray(array)


def _stage(call: str, operands: Sequence[Any]) -> Staged:
    return stage(call, tuple(map(type_of, operands)))


def _launch(
    staged: Staged,
    run: _core.StagedRun,
    key: Any,
    arguments: Sequence[Any],
    results: Sequence[tuple[Sequence[int], str]],
    zeroed: bool = False,
) -> list[Any]:
    """`key` is all that the run depends on, so its name means the same in any process."""
    for _, dtype in results:
        if (narrow := jax.dtypes.canonicalize_dtype(jnp.dtype(dtype)).name) != dtype:
            raise ArgumentError(
                "column-type",
                f"a result is {dtype}, which JAX would cut to {narrow}; enable 64-bit types, or "
                "give the operator narrower ones",
            )
    name = hashlib.sha256(repr((key, staged.operands)).encode()).hexdigest()
    _IN_USE.setdefault(name, staged)
    _core.name_for_xla(name, run)
    # Zeros that become the results take those buffers' numbers.
    zeros = [jnp.zeros(*each) for each in results] if zeroed else []
    launch = jax.ffi.ffi_call(
        _TARGET,
        [jax.ShapeDtypeStruct(*each) for each in results],
        input_output_aliases={len(arguments) + i: i for i in range(len(zeros))},
    )
    guarded = jax.custom_jvp(functools.partial(launch, run=name))
    guarded.defjvp(_refuse_second_derivative)
    return list(guarded(*arguments, *zeros))


def _refuse_second_derivative(*arguments: Any) -> Any:
    raise NotImplementedError("a scan has no second derivative")


class _Batch:
    """A staged call with one more dimension before all the others, which makes it one run."""

    def __init__(
        self, call: str, size: int, operands: Sequence[Any], batched: Sequence[bool]
    ) -> None:
        shapes = [each.shape[flag:] for each, flag in zip(operands, batched, strict=True)]
        types = (
            ArrayType.dense(s, each.dtype.name) for s, each in zip(shapes, operands, strict=True)
        )
        self.size, self.one = size, stage(call, tuple(types))
        values = self.one.values
        #: Lines share their segments, so a batch of keys or offsets has to run one by one. So do
        #: settings that are lists, which cannot be given the new dimension.
        self.fits = (
            bool(values)
            and all(at in values for at, flag in enumerate(batched) if flag)
            and not self.one.has_listed_settings
        )
        if not self.fits:
            return
        self.operands = list(operands)
        for at in values:
            shape = self.shape_of(at, shapes[at])
            self.operands[at] = operands[at].reshape(shape if batched[at] else (1, *shape[1:]))
        if not any(batched):
            at = min(values, key=lambda each: operands[each].size)
            self.operands[at] = jnp.broadcast_to(self.operands[at], self.shape_of(at, shapes[at]))
        described = Description.read(call, [Operand(at) for at in range(len(operands))])
        axis = self.one.call.layout.axis - len(self.one.call.layout.rows)
        self.call = described._replace(options={**described.options, "axis": axis}).text()

    def shape_of(self, at: int, shape: tuple[int, ...]) -> tuple[int, ...]:
        """Of a batch of that operand or its gradient, with the rank of the rows or the segments."""
        layout, (is_input, elements) = self.one.call.layout, self.one.values[at]
        own, rest = shape[: len(shape) - elements], shape[len(shape) - elements :]
        rank = len(layout.rows) - (not is_input and not layout.divided)
        if not is_input and rank > 1 and len(own) == 1 and layout.count is not None:
            segments = layout.segment_shape(layout.count)
            own = segments if own[0] == math.prod(segments) else own
        return (self.size, *((1,) * rank + own)[len(own) :], *rest)


def _one_by_one(function: Callable[..., Any], arguments: Any, batched: Any) -> Any:
    leaves, tree = jax.tree.flatten(arguments)
    flags = jax.tree.leaves(batched)

    def run(slices: list[Any]) -> Any:
        remaining = iter(slices)
        own = [next(remaining) if flag else each for each, flag in zip(leaves, flags, strict=True)]
        return function(*tree.unflatten(own))

    return jax.lax.map(run, [each for each, flag in zip(leaves, flags, strict=True) if flag])


def _forward(call: str, saves: bool, operands: list[Any]) -> list[Any]:
    """The results, and then the snapshots if it `saves` them."""

    @jax.custom_batching.custom_vmap  # type: ignore[untyped-decorator]
    def run(operands: list[Any]) -> list[Any]:
        staged = _stage(call, operands)
        results = [(each.shape, each.dtype) for each in staged.results]
        results += [(staged.snapshots(), "uint8")] if saves else []
        return _launch(
            staged,
            staged.forward(saves),
            (call, saves),
            operands,
            results,
            staged.space.needs_zeros,
        )

    @run.def_vmap  # type: ignore[untyped-decorator]
    def run_batch(size: int, batched: list[Any], operands: list[Any]) -> Any:
        batch = _Batch(call, size, operands, batched[0])
        if batch.fits:
            shapes = [each.shape for each in batch.one.results]
            shapes += [batch.one.snapshots()] if saves else []
            whole = _forward(batch.call, saves, batch.operands)
            results = [each.reshape(size, *s) for each, s in zip(whole, shapes, strict=True)]
        else:
            results = _one_by_one(run, (operands,), batched)
        return results, [True] * len(results)

    return run(operands)  # type: ignore[no-any-return]


def _backward(
    call: str,
    wanted: dict[int, tuple[int, ...]],
    operands: list[Any],
    snapshots: Any,
    seeds: list[Any],
) -> list[Any]:
    """The gradients of those operands, in those shapes. `snapshots`, and any seed, may be none."""

    @jax.custom_batching.custom_vmap  # type: ignore[untyped-decorator]
    def run(operands: list[Any], snapshots: Any, seeds: list[Any]) -> list[Any]:
        staged, saved = _stage(call, operands), snapshots is not None
        types = {
            at: ArrayType.dense(shape, operands[at].dtype.name) for at, shape in wanted.items()
        }
        gradients = (
            *(None if each is None else type_of(each) for each in seeds),
            *map(types.get, range(len(operands))),
        )
        results = [(each.shape, each.dtype) for each in types.values()]
        if (pulling := staged.backward(saved, gradients)) is None:
            return [jnp.zeros(*each) for each in results]
        arguments = (*operands, snapshots if saved else jnp.zeros(0), *jax.tree.leaves(seeds))
        return _launch(staged, pulling, (call, saved, gradients), arguments, results)

    @run.def_vmap  # type: ignore[untyped-decorator]
    def run_batch(
        size: int, batched: list[Any], operands: list[Any], snapshots: Any, seeds: list[Any]
    ) -> Any:
        batch = _Batch(call, size, operands, batched[0])
        if not batch.fits:
            return _one_by_one(run, (operands, snapshots, seeds), batched), [True] * len(wanted)
        results = _stage(batch.call, batch.operands).results
        seeds = [
            each.reshape(result.shape) if flag else each
            for each, flag, result in zip(seeds, batched[2], results, strict=True)
        ]
        shapes = {at: batch.shape_of(at, shape) for at, shape in wanted.items()}
        whole = _backward(
            batch.call, shapes, batch.operands, snapshots if batched[1] else None, seeds
        )
        gradients = [each.reshape(size, *s) for each, s in zip(whole, wanted.values(), strict=True)]
        return gradients, [True] * len(wanted)

    return run(operands, snapshots, seeds)  # type: ignore[no-any-return]


def apply(describe: Callable[[bool], str], operands: list[Any]) -> Any:
    call, differentiated = describe(False), describe(True)

    @jax.custom_vjp  # type: ignore[untyped-decorator]
    def scan(*operands: Any) -> list[Any]:
        return _forward(call, False, list(operands))

    def forward(*given: Any) -> Any:
        operands = [each.value for each in given]
        staged = _stage(differentiated, operands)
        results = _forward(differentiated, staged.should_save, operands)
        snapshots = results.pop() if staged.should_save else None
        # Only their structure reaches `backward` as it is.
        wanted = {at: () for at in staged.values if given[at].perturbed}
        return results, (operands, snapshots, wanted)

    def backward(kept: Any, seeds: list[Any]) -> tuple[Any, ...]:
        operands, snapshots, wanted = kept
        shapes = {at: operands[at].shape for at in sorted(wanted) if _is_inexact(operands[at])}
        # JAX's gradient of a complex number is the conjugate of those of its parts.
        seeds = [jnp.conj(each) if _is_inexact(each) else None for each in seeds]
        gradients = _backward(differentiated, shapes, operands, snapshots, seeds)
        return tuple(
            map(dict(zip(shapes, map(jnp.conj, gradients), strict=True)).get, range(len(operands)))
        )

    scan.defvjp(forward, backward, symbolic_zeros=True)
    return _stage(call, operands).wrap(scan(*operands))


def _is_inexact(array: Any) -> bool:
    is_zero = isinstance(array, jax.custom_derivatives.SymbolicZero)
    return not is_zero and jnp.issubdtype(array.dtype, jnp.inexact)
