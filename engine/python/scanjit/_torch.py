"""Scans as a PyTorch operator, with its backward pass. This is imported only once PyTorch is."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ._arrays import type_name
from ._placeholders import ArrayType
from ._staged import Staged, stage


def _type_of(tensor: Tensor) -> ArrayType:
    return ArrayType(tuple(tensor.shape), tensor.stride(), type_name(tensor.dtype))


def _present(size: Any) -> int:
    """The value that a symbolic size has now, with no guard on it."""
    return int(size.node.hint if isinstance(size, torch.SymInt) else size)


def _likely_type_of(tensor: Tensor) -> ArrayType:
    shape, strides, dtype = _type_of(tensor)
    return ArrayType(tuple(map(_present, shape)), tuple(map(_present, strides)), dtype)


def _device_of(operands: Sequence[Tensor]) -> torch.device:
    """Offsets and single values may be on the CPU, wherever the rows are."""
    return next((each for each in operands if not each.is_cpu), operands[0]).device


def _start(run: Any, buffers: Sequence[Tensor], device: torch.device) -> Any:
    stream = torch._C._cuda_getCurrentRawStream(device.index) if device.type == "cuda" else 0
    return run.run([each.data_ptr() for each in buffers], stream)


def _results(staged: Staged, operands: Sequence[Tensor], saves: bool, sizes: Any = tuple) -> Any:
    """With the snapshots last. `sizes` gives a shape as the caller knows it."""
    device, results = _device_of(operands), []
    for shape, strides, dtype in staged.results:
        order = sorted(range(len(shape)), key=lambda axis: -strides[axis])
        result = torch.empty_permuted(
            sizes(shape), order, dtype=getattr(torch, dtype), device=device
        )
        results.append(result.zero_() if staged.space.needs_zeros else result)
    snapshots = staged.snapshots(sizes(staged.call.layout.rows)) if saves else (0,)
    return [*results, torch.empty(snapshots, dtype=torch.uint8, device=device)]


def _scan(call: str, operands: list[Tensor], saves: bool) -> list[Tensor]:
    staged = stage(call, tuple(map(_type_of, operands)))
    results = _results(staged, operands, saves)
    started = _start(staged.forward(saves), (*operands, *results), results[-1].device)
    if staged.description.options.get("wait"):
        started.wait()
    return results  # type: ignore[no-any-return]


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
    return _results(staged, operands, saves, lambda shape: [*map(symbolic, shape)])  # type: ignore[no-any-return]


def _fake_backward(
    call: str,
    operands: list[Tensor],
    snapshots: Tensor,
    seeds: list[Tensor | None],
    wanted: list[bool],
) -> list[Tensor]:
    return [torch.empty_like(each) for each, flag in zip(operands, wanted, strict=True) if flag]


def _backward(
    call: str,
    operands: list[Tensor],
    snapshots: Tensor,
    seeds: list[Tensor | None],
    wanted: list[bool],
) -> list[Tensor]:
    """Gives the gradients of the wanted operands, from those of the results."""
    gradients = _fake_backward(call, operands, snapshots, seeds, wanted)
    everything = (*seeds, *_spread(gradients, wanted))
    run = stage(call, tuple(map(_type_of, operands))).backward(
        snapshots.numel() > 0,
        tuple(None if each is None else _type_of(each) for each in everything),
    )
    if run is None:
        return [each.zero_() for each in gradients]
    present = (each for each in everything if each is not None)
    _start(run, (*operands, snapshots, *present), snapshots.device)
    return gradients


def _spread(values: Sequence[Tensor], flags: Sequence[bool]) -> list[Tensor | None]:
    remaining = iter(values)
    return [next(remaining) if flag else None for flag in flags]


def _remember(
    context: Any, call: str, operands: Sequence[Tensor], results: Sequence[Tensor]
) -> None:
    context.call = call
    context.values = stage(call, tuple(map(_likely_type_of, operands))).values
    context.save_for_backward(*operands, results[-1])
    context.set_materialize_grads(False)


def _gradients(
    context: Any, seeds: Sequence[Tensor | None], needed: Sequence[bool]
) -> list[Tensor | None]:
    *operands, snapshots = context.saved_tensors
    wanted = [flag and number in context.values for number, flag in enumerate(needed)]
    seeds = [
        each if each is not None and (each.is_floating_point() or each.is_complex()) else None
        for each in seeds[:-1]
    ]
    return _spread(
        _Backward.apply(context.call, wanted, len(operands), snapshots, *operands, *seeds), wanted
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
    "scanjit::scan_backward", _backward, mutates_args=(), device_types=_DEVICES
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


def adopted(arrays: list[Any]) -> list[Tensor]:
    tensors = [each if isinstance(each, Tensor) else torch.tensor(each) for each in arrays]
    device = _device_of(tensors)
    return [each.to(device) if each.requires_grad and not each.ndim else each for each in tensors]


type_of = _likely_type_of


def values_of(array: Any) -> Any:
    if not isinstance(array, Tensor):
        return array
    return array.detach() if type(array) in (Tensor, torch.nn.Parameter) else None


def apply(describe: Callable[[bool], str], operands: list[Tensor]) -> Any:
    differentiated = torch.is_grad_enabled() and any(each.requires_grad for each in operands)
    call = describe(differentiated)
    staged = stage(call, tuple(map(_likely_type_of, operands)))
    return staged.wrap(_Scan.apply(call, differentiated and staged.should_save, *operands))
