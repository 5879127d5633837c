"""PyTorch calls that repeat. A model makes the same few again and again, on new memory."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from . import _core

_KEYWORDS = frozenset(["axis", "exclusive", "reverse"])
_MOST_RECIPES = 64


class Recipe(NamedTuple):
    """A request that needs only new addresses and a stream, and the result that it writes."""

    scan: _core.Scan
    request: _core.Request
    shape: tuple[int, ...]
    dtype: Any
    device: Any

    def follow(self, tensors: Sequence[Any]) -> Any:
        torch = sys.modules["torch"]
        out = torch.empty(self.shape, dtype=self.dtype, device=self.device)
        addresses = [each.data_ptr() for each in (*tensors, out)]
        stream = torch._C._cuda_getCurrentRawStream(self.device.index)
        self.scan.run_at(self.request, addresses, stream)
        return out


class Recipes(dict[Any, Recipe]):
    """One operator's."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Recipes, ()

    def add(self, key: Any, recipe: Recipe) -> None:
        if len(self) >= _MOST_RECIPES:
            self.clear()
        self[key] = recipe


def key_of(arrays: Sequence[Any], final: bool, options: Mapping[str, Any]) -> Any:
    """All that the request depends on, or none if these are not plain tensors on a GPU."""
    torch = sys.modules.get("torch")
    if torch is None or not _KEYWORDS.issuperset(options):
        return None
    key: list[Any] = [final, *options.items()]
    for each in arrays:
        if type(each) is not torch.Tensor or not each.is_cuda or each.requires_grad:
            return None
        if each.layout is not torch.strided or each.is_neg():
            return None
        key += each.dtype, each.shape, each.stride(), each.get_device()
    return tuple(key) if all(type(value) in (int, bool) for value in options.values()) else None
