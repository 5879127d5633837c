"""The array libraries: how each lends its memory through DLPack, and makes arrays for results."""

import functools
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._errors import ArgumentError

_CUDA_DEVICE_TYPES = (2, 13)  # DLPack's codes for device and for managed memory.
STAGED = "staged"  #: The library of arrays that have no memory yet.
_LEGACY_STREAM = 1  # DLPack's name for stream 0.


def library_of(value: object) -> str:
    """The package that defines the value's class, or a base class that this package knows."""
    kind: type = type(value)
    return _library_of_class(kind)


@functools.lru_cache(256)
def _library_of_class(kind: type) -> str:
    if kind.__module__ == f"{__package__}._placeholders":
        return STAGED
    for base in kind.__mro__:
        name = base.__module__.partition(".")[0]
        if name in ("numpy", "torch", "cupy", "pandas", "polars", "pyarrow"):
            return name
    return kind.__module__.partition(".")[0]


def type_name(dtype: Any) -> str:
    """NumPy's name for any library's type."""
    name = dtype if isinstance(dtype, str) else str(dtype).removeprefix("torch.")
    try:
        return name if name == "bfloat16" else np.dtype(dtype if "<" in name else name).name
    except TypeError:
        return name.lower()


def is_followed_by_torch(value: Any) -> bool:
    """Whether it is a tensor whose uses autograd, a compiler or a transform has to see."""
    torch = sys.modules["torch"]
    forward = torch.autograd.forward_ad
    return isinstance(value, torch.Tensor) and (
        value.requires_grad
        or not torch._C._has_storage(value)
        or value.is_meta
        or type(value).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__
        or torch.jit.is_tracing()
        or torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.PROXY) is not None
        or (forward._current_level >= 0 and forward.unpack_dual(value).tangent is not None)
    )


def is_traced_by_dynamo() -> bool:
    compiler: Any = getattr(sys.modules.get("torch"), "compiler", None)
    return hasattr(compiler, "is_dynamo_compiling") and compiler.is_dynamo_compiling()


def _capsule_of(array: Any, writable: bool, keywords: dict[str, int]) -> Any:
    in_place = {"copy": False} if writable else {}  # What is written to a copy would be lost.
    try:
        return array.__dlpack__(max_version=(1, 0), **in_place, **keywords)
    except TypeError:
        return array.__dlpack__(**keywords)


class ExecutionSpace:
    """Where one call runs: the library, device and stream of its data. This one is NumPy's."""

    library = "numpy"
    gpu: int | None = None
    stream = 0
    #: Whether the library can be handed a result that is still being written.
    has_streams = False
    #: Whether the library keeps memory valid for all work enqueued on `stream` so far.
    ordered = False
    has_values = True
    #: Of each line, if the keys decide that and have been counted.
    segments: int | None = None

    def view(self, array: Any, label: str, writable: bool = False) -> _core.Tensor:
        try:
            if not isinstance(array, np.ndarray):
                return _core.Tensor(self._export(array, writable), writable)
            if not (writable or (array.flags.aligned and array.dtype.isnative)):
                array = np.array(array, array.dtype.newbyteorder("="))
            return _core.Tensor(array, writable)
        except (ArgumentError, BufferError) as error:
            of_type = f", of {array.dtype}" if hasattr(array, "dtype") else ""
            raise ArgumentError("array", f"{label}{of_type}: {error}") from None

    def _export(self, array: Any, writable: bool) -> Any:
        library = library_of(array)
        if writable and library in ("jax", "jaxlib", "pandas", "polars", "pyarrow"):
            raise BufferError(f"a {type(array).__name__} cannot be written to")
        if not hasattr(array, "__dlpack__"):
            raise TypeError(f"expected an array, not {type(array).__name__}")
        if library == "torch":
            if array.requires_grad:
                raise BufferError(
                    "only scan and reduce have gradients, so call detach() on the tensor"
                )
            array = array if writable else array.resolve_conj().resolve_neg()
            if array.is_cpu and not array.is_conj():
                return sys.modules["torch"].to_dlpack(array)
        keywords = {}
        if array.__dlpack_device__()[0] in _CUDA_DEVICE_TYPES:
            keywords["stream"] = self.stream or _LEGACY_STREAM
            self.ordered &= library == self.library
            if library == "torch":  # It exports only from the current device.
                with sys.modules["torch"].cuda.device(array.device):
                    return _capsule_of(array, writable, keywords)
        return _capsule_of(array, writable, keywords)

    def new(self, shape: tuple[int, ...], type: str, zeroed: bool = False) -> Any:
        return np.zeros(shape, type) if zeroed else np.empty(shape, type)

    def writable_view(self, new: Any) -> _core.Tensor:
        """Of an array from `new`."""
        return _core.Tensor(new, True)

    def hand_over(self, new: Any) -> Any:
        """An array from `new` as the caller's own type, once the run is enqueued."""
        return new

    def transposed(self, array: Any, order: Sequence[int]) -> Any:
        return array.transpose(order)

    def copied(self, array: Any) -> Any:
        return array.copy()


class _Foreign(ExecutionSpace):
    def __init__(self, like: Any, stream: Any) -> None:
        self._like = like
        self.library = library_of(like)
        kind, ordinal = like.__dlpack_device__()
        if kind in _CUDA_DEVICE_TYPES:
            self.gpu = ordinal
            current = self._current_stream()
            self.stream = (current or 0) if stream is None else _handle_of(stream)
            self.ordered = self.stream == current

    def _current_stream(self) -> int | None:
        return None

    def writable_view(self, new: Any) -> _core.Tensor:
        return self.view(new, "a result", True)


class _Torch(_Foreign):
    """PyTorch's own `__dlpack__` and `current_stream` take longer than the rest of a small call."""

    library = "torch"
    has_streams = True

    def __init__(self, like: Any, stream: Any) -> None:
        self._like, self._torch = like, sys.modules["torch"]
        if like.is_cuda:
            self.gpu = like.get_device()
            current = self._torch._C._cuda_getCurrentRawStream(self.gpu)
            self.stream = current if stream is None else _handle_of(stream)
            self.ordered = self.stream == current

    def _export(self, array: Any, writable: bool) -> Any:
        is_ready = (
            self.ordered
            and type(array) is self._torch.Tensor
            and array.get_device() == self.gpu
            and not (array.requires_grad or array.is_neg() or array.is_conj())
        )
        return self._torch.to_dlpack(array) if is_ready else super()._export(array, writable)

    def new(self, shape: tuple[int, ...], type: str, zeroed: bool = False) -> Any:
        make = self._torch.zeros if zeroed else self._torch.empty
        return make(shape, dtype=getattr(self._torch, type), device=self._like.device)

    def writable_view(self, new: Any) -> _core.Tensor:
        return _core.Tensor(self._export(new, True), True)

    def transposed(self, array: Any, order: Sequence[int]) -> Any:
        return array.permute(order)

    def copied(self, array: Any) -> Any:
        return array.clone()


class _CuPy(_Foreign):
    has_streams = True

    def _current_stream(self) -> int | None:
        with self._like.device:
            return _handle_of(sys.modules["cupy"].cuda.get_current_stream())

    def new(self, shape: tuple[int, ...], type: str, zeroed: bool = False) -> Any:
        cupy = sys.modules["cupy"]
        with self._like.device:
            return cupy.zeros(shape, type) if zeroed else cupy.empty(shape, type)


class _Standard(_Foreign):
    """JAX, or any other library of the array API standard. It adopts memory that is scanjit's."""

    def new(self, shape: tuple[int, ...], type: str, zeroed: bool = False) -> Any:
        return _core.allocate(shape, type, self.gpu, zeroed)

    def writable_view(self, new: Any) -> _core.Tensor:
        return _core.Tensor(new, True)

    def hand_over(self, new: Any) -> Any:
        type = self.writable_view(new).type
        array = self._like.__array_namespace__().from_dlpack(new)
        if type.endswith(("64", "128")) and type != str(array.dtype).rpartition(".")[2]:
            raise ArgumentError(
                "column-type",
                f"a result is {type}, which its library would cut to {array.dtype}; enable "
                "64-bit types, or give the operator narrower ones",
            )
        return array

    def transposed(self, array: Any, order: Sequence[int]) -> Any:
        return array.__array_namespace__().permute_dims(array, tuple(order))

    def copied(self, array: Any) -> Any:
        return array.__array_namespace__().asarray(array, copy=True)


HOST = ExecutionSpace()


def space_of(array: Any, stream: Any) -> ExecutionSpace:
    if isinstance(array, np.ndarray):
        return HOST
    if (library := library_of(array)) == STAGED:
        return array.space  # type: ignore[no-any-return]
    kind = {"torch": _Torch, "cupy": _CuPy}.get(library, _Standard)
    if kind is _Standard and not hasattr(array, "__array_namespace__"):
        raise TypeError(f"cannot make results of the type {type(array).__name__}")
    return kind(array, stream)


def _handle_of(stream: Any) -> int:
    """A `cudaStream_t`, from a number or from a stream of PyTorch, CuPy or cuda.core."""
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int) or handle < 0:
        raise TypeError(f"{stream!r} is not a CUDA stream")
    return handle
