"""Both passes of a staged call, on real tensors. A GPU may take under half a millisecond for a
layer's, so whatever can be is worked out once."""

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch._C import DispatchKey, DispatchKeySet

from ._arrays import type_name
from ._placeholders import ArrayType
from ._staged import Staged, stage

_PLAIN_CLASSES = (Tensor, torch.nn.Parameter)
# Those of a dense tensor on each device. A lazy conjugate, or any wrapper, has others.
_PLAIN_KEYS = frozenset(
    functools.reduce(
        DispatchKeySet.add,
        (getattr(DispatchKey, kind + device) for kind in ("", "Autograd", "Autocast")),
        DispatchKeySet(DispatchKey.ADInplaceOrView),
    ).raw_repr()
    for device in ("CPU", "CUDA")
)


def is_plain(tensor: Tensor | None) -> bool:
    return tensor is None or (
        type(tensor) in _PLAIN_CLASSES and torch._C._dispatch_keys(tensor).raw_repr() in _PLAIN_KEYS
    )


def are_unwatched(tensors: Sequence[Tensor | None]) -> bool:
    """Whether PyTorch's dispatcher would only hand them on, so that it can be left out."""
    return all(map(is_plain, tensors)) and not (
        torch._C._len_torch_dispatch_stack()
        or torch._C._are_functorch_transforms_active()
        or torch._C._is_tracing()
    )


@functools.lru_cache(1024)
def _array_type(shape: torch.Size, strides: tuple[int, ...], dtype: torch.dtype) -> ArrayType:
    return ArrayType(tuple(shape), strides, type_name(dtype))


def array_type_of(tensor: Tensor) -> ArrayType:
    return _array_type(tensor.shape, tensor.stride(), tensor.dtype)


def device_of(operands: Sequence[Tensor]) -> torch.device:
    """Offsets and single values may be on the CPU, wherever the rows are."""
    for each in operands:
        if not each.is_cpu:
            return each.device
    return operands[0].device


def spread(values: Sequence[Tensor], flags: Sequence[bool]) -> list[Tensor | None]:
    remaining = iter(values)
    return [next(remaining) if flag else None for flag in flags]


def _start(run: Any, buffers: Sequence[Tensor | None], device: torch.device) -> Any:
    stream = 0 if device.index is None else torch._C._cuda_getCurrentRawStream(device.index)
    return run.run([each.data_ptr() for each in buffers if each is not None], stream)


@functools.lru_cache(512)
def _results_of(staged: Staged, saves: bool) -> list[tuple[Any, Any, torch.dtype]]:
    snapshots = ArrayType.dense(staged.snapshots() if saves else (0,), "uint8")
    return [(*each[:2], getattr(torch, each.dtype)) for each in (*staged.results, snapshots)]


def run_forward(staged: Staged, operands: Sequence[Tensor], saves: bool) -> list[Tensor]:
    """Gives the results, and then the snapshots."""
    device = device_of(operands)
    results = [
        torch.empty_strided(shape, strides, dtype=dtype, device=device)
        for shape, strides, dtype in _results_of(staged, saves)
    ]
    if staged.space.needs_zeros:
        for each in results[:-1]:
            each.zero_()
    started = _start(staged.forward(saves), (*operands, *results), device)
    if staged.description.options.get("wait"):
        started.wait()
    return results


def empty_gradients(operands: Sequence[Tensor], wanted: Sequence[bool]) -> list[Tensor]:
    return [torch.empty_like(each) for each, flag in zip(operands, wanted, strict=True) if flag]


def run_backward(
    call: str,
    operands: list[Tensor],
    snapshots: Tensor,
    seeds: list[Tensor | None],
    wanted: list[bool],
) -> list[Tensor]:
    """Gives the gradients of the wanted operands, from those of the results."""
    gradients = empty_gradients(operands, wanted)
    # The dispatcher does this for a list of tensors, but not for one that may have None.
    seeds = [each if each is None else each.resolve_conj().resolve_neg() for each in seeds]
    everything = (*seeds, *spread(gradients, wanted))
    run = stage(call, tuple(map(array_type_of, operands))).backward(
        snapshots.numel() > 0,
        tuple([None if each is None else array_type_of(each) for each in everything]),
    )
    if run is None:
        return [each.zero_() for each in gradients]
    _start(run, (*operands, snapshots, *everything), snapshots.device)
    return gradients
