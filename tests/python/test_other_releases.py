"""Libraries that are older than ours, or that lend their memory in another way."""

import contextlib
import sys
import tomllib
import types
from pathlib import Path

import numpy as np
import pytest
import scanjit
from scanjit import _arrays, _versions

X = np.arange(4.0)


class Lender:
    """Like a library whose export copies unless it is told not to."""

    def __init__(self, array):
        self.array, self.shape = array, array.shape

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, *, copy=None, **keywords):
        return self.array.__dlpack__(copy=copy is None or copy, **keywords)


class Copier(Lender):
    def __dlpack__(self, *, copy=None, **keywords):
        return self.array.__dlpack__(copy=True, **keywords)


def test_out_is_exported_without_a_copy():
    out = np.zeros(4)
    scanjit.scan("acc + x", X, out=Lender(out))
    assert out.tolist() == [0, 1, 3, 6]


def test_out_is_refused_if_it_is_copied_all_the_same():
    with pytest.raises(scanjit.ArgumentError, match="gave a copy"):
        scanjit.scan("acc + x", X, out=Copier(np.zeros(4)))


def test_a_torch_tensor_is_exported_while_its_gpu_is_current(monkeypatch):
    current = [0]

    @contextlib.contextmanager
    def device(number):
        current.append(number)
        yield
        current.pop()

    class Tensor:
        __module__ = "torch"
        requires_grad = is_cpu = False
        device = 1

        def __dlpack_device__(self):
            return 2, self.device

        def __dlpack__(self, **keywords):
            if current[-1] != self.device:
                raise BufferError("Can't export tensors on a different CUDA device index")
            return X.__dlpack__()

    torch = types.SimpleNamespace(cuda=types.SimpleNamespace(device=device))
    monkeypatch.setitem(sys.modules, "torch", torch)
    assert _arrays.ExecutionSpace().view(Tensor(), "out", writable=True).shape == (4,)
    assert current == [0]


def test_an_old_polars_is_refused_by_name(monkeypatch):
    pl = pytest.importorskip("polars")
    monkeypatch.setattr(pl, "__version__", "1.9.0")
    for data in pl.DataFrame({"x": X}), pl.Series(X), pl.col("x"):
        with pytest.raises(scanjit.ArgumentError, match=r"needs polars 1\.\d+ or newer.* 1\.9\.0"):
            scanjit.scan("acc + x", data)


def test_an_old_dask_and_query_planning_are_refused_by_name(monkeypatch):
    da, dask = pytest.importorskip("dask.array"), pytest.importorskip("dask")
    data = da.from_array(X, chunks=2)
    planning = dask.config.set({"array.query-planning": True})
    with planning, pytest.raises(scanjit.ArgumentError, match="query-planning"):
        scanjit.scan("acc + x", data)
    monkeypatch.setattr(dask, "__version__", "2024.12.1")
    with pytest.raises(scanjit.ArgumentError, match=r"needs dask 2025\.\d+ or newer"):
        scanjit.scan("acc + x", data)


def test_the_package_declares_the_same_releases():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    for library, (major, minor) in _versions.OLDEST.items():
        assert project["optional-dependencies"][library] == [f"{library}>={major}.{minor}"]
