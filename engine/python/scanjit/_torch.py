"""Scans as a PyTorch operator, with its backward pass. This is imported only once PyTorch is."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ._arrays import type_name
from ._placeholders import ArrayType
from ._staged import Staged, stage
from ._torch_runs import (
    are_unwatched,
    array_type_of,
    device_of,
    empty_gradients,
    is_plain,
    run_backward,
    run_forward,
    spread,
)


def _present(size: Any) -> int:
    """The value that a symbolic size has now, with no guard on it."""
    return int(size.node.hint if isinstance(size, torch.SymInt) else size)


def _likely_type_of(tensor: Tensor) -> ArrayType:
    if is_plain(tensor):
        return array_type_of(tensor)
    shape, strides = (tuple(map(_present, each)) for each in (tensor.shape, tensor.stride()))
    return ArrayType(shape, strides, type_name(tensor.dtype))


def _scan(call: str, operands: list[Tensor], saves: bool) -> list[Tensor]:
    return run_forward(stage(call, tuple(map(array_type_of, operands))), operands, saves)


def _fake_scan(call: str, operands: list[Tensor], saves: bool) -> list[Tensor]:
    """Each of a result's sizes is one of a few. Those that are equal now are guarded to stay so."""
    staged = stage(call, tuple(map(_likely_type_of, operands)))
    layout, options = staged.call.layout, staged.description.options
    known: list[Any] = [size for each in operands for size in each.shape]
    if layout.form == "offsets" and not isinstance(offsets := options["offsets"], list | tuple):
        known.append(operands[offsets.buffer].shape[0] - 1)
    else:
        known += [layout.count or 1] * (layout.form not in ("length", "ranges"))
    arrays = staged.call.program.arrays
    known += [size for each in (arrays.outputs | arrays.state).values() for size in each.shape]

    def symbolic(size: int) -> Any:
        same = [each for each in known if _present(each) == size] or [size]
        for each in same:
            torch._check(each == same[0])
        return same[0]

    if layout.form == "length":
        length = options["length"]
        known.append((symbolic(layout.rows[layout.axis]) + length - 1) // length)
    device, results = device_of(operands), []
    for shape, strides, dtype in staged.results:
        order = sorted(range(len(shape)), key=lambda axis: -strides[axis])
        sizes = [*map(symbolic, shape)]
        results.append(
            torch.empty_permuted(sizes, order, dtype=getattr(torch, dtype), device=device)
        )
    snapshots = staged.snapshots([*map(symbolic, layout.rows)]) if saves else (0,)
    return [*results, torch.empty(snapshots, dtype=torch.uint8, device=device)]


def _fake_backward(
    call: str,
    operands: list[Tensor],
    snapshots: Tensor,
    seeds: list[Tensor | None],
    wanted: list[bool],
) -> list[Tensor]:
    return empty_gradients(operands, wanted)


def _remember(
    context: Any,
    call: str,
    operands: Sequence[Tensor],
    results: Sequence[Tensor],
    staged: Staged | None = None,
) -> None:
    context.call = call
    context.values = (staged or stage(call, tuple(map(_likely_type_of, operands)))).values
    context.save_for_backward(*operands, results[-1])
    context.set_materialize_grads(False)


def _gradients(
    context: Any, seeds: Sequence[Tensor | None], needed: Sequence[bool]
) -> list[Tensor | None]:
    *operands, snapshots = saved = context.saved_tensors
    call, values = context.call, context.values
    wanted = [flag and number in values for number, flag in enumerate(needed)]
    seeds = [
        each if each is not None and (each.is_floating_point() or each.is_complex()) else None
        for each in seeds[:-1]
    ]
    if not torch.is_grad_enabled() and are_unwatched((*saved, *seeds)):
        return spread(run_backward(call, operands, snapshots, seeds, wanted), wanted)
    return spread(
        _Backward.apply(call, wanted, len(operands), snapshots, *operands, *seeds), wanted
    )


def _refusal(reason: str) -> Any:
    def refuse(*arguments: Any) -> Any:
        raise NotImplementedError(reason)

    return staticmethod(refuse)


_NO_VMAP = _refusal("a scan does not run under torch.vmap; give its data one more dimension")


_DEVICES = ("cpu", "cuda")
scan = torch.library.custom_op("scanjit::scan", _scan, mutates_args=(), device_types=_DEVICES)
scan.register_fake(_fake_scan)
scan.register_autograd(
    lambda context, seeds: (None, _gradients(context, seeds, context.needs_input_grad[1]), None),
    setup_context=lambda ctx, inputs, output: _remember(ctx, inputs[0], inputs[1], output),
)
scan_backward = torch.library.custom_op(
    "scanjit::scan_backward", run_backward, mutates_args=(), device_types=_DEVICES
)
scan_backward.register_fake(_fake_backward)


class _Scan(torch.autograd.Function):  # type: ignore[misc]
    """`torch.func` takes this, where it would not take the operator's own formula."""

    @staticmethod
    def forward(call: str, saves: bool, *operands: Tensor) -> tuple[Tensor, ...]:
        return tuple(scan(call, list(operands), saves))

    @staticmethod
    def setup_context(context: Any, inputs: Sequence[Any], results: Sequence[Tensor]) -> None:
        _remember(context, inputs[0], inputs[2:], results)

    @staticmethod
    def backward(context: Any, *seeds: Tensor | None) -> tuple[Tensor | None, ...]:
        return None, None, *_gradients(context, seeds, context.needs_input_grad[2:])

    jvp = _refusal("a scan has no derivative in forward mode")
    vmap = _NO_VMAP


class _EagerScan(torch.autograd.Function):  # type: ignore[misc]
    """With no `setup_context`, PyTorch does not inspect a signature at each call."""

    @staticmethod
    def forward(context: Any, call: str, staged: Staged, *operands: Tensor) -> tuple[Tensor, ...]:
        results = run_forward(staged, operands, staged.should_save)
        _remember(context, call, operands, results, staged)
        return tuple(results)

    backward = staticmethod(_Scan.backward)
    jvp = staticmethod(_Scan.jvp)


class _Backward(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(call: str, wanted: list[bool], count: int, snapshots: Tensor, *rest: Any) -> Any:
        return tuple(scan_backward(call, [*rest[:count]], snapshots, [*rest[count:]], wanted))

    @staticmethod
    def setup_context(context: Any, inputs: Sequence[Any], results: Sequence[Tensor]) -> None:
        pass

    backward = _refusal("a scan has no second derivative")
    vmap = _NO_VMAP


def is_array(value: Any) -> bool:
    return isinstance(value, Tensor) or (type(value) is np.ndarray and value.dtype.kind in "biufc")


def _tensor_of(array: Any) -> Tensor:
    """PyTorch takes no negative strides, and no other byte order."""
    return torch.as_tensor(np.array(array, array.dtype.newbyteorder("="), order="C"))


def adopted(arrays: list[Any]) -> list[Tensor]:
    tensors = [each if isinstance(each, Tensor) else _tensor_of(each) for each in arrays]
    return [
        each.to(device_of(tensors)) if not each.ndim and each.requires_grad else each
        for each in tensors
    ]


type_of = _likely_type_of


def values_of(array: Any) -> Any:
    if not isinstance(array, Tensor):
        return array
    return array.detach() if type(array) in (Tensor, torch.nn.Parameter) else None


def apply(describe: Callable[[bool], str], operands: list[Tensor]) -> Any:
    differentiated = torch.is_grad_enabled() and any(each.requires_grad for each in operands)
    call = describe(differentiated)
    if differentiated and are_unwatched(operands):
        staged = stage(call, tuple(map(array_type_of, operands)))
        return staged.wrap(_EagerScan.apply(call, staged, *operands))
    staged = stage(call, tuple(map(_likely_type_of, operands)))
    return staged.wrap(_Scan.apply(call, differentiated and staged.should_save, *operands))
