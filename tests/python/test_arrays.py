"""Arrays in host memory: their strides, their libraries, and that they are not copied."""

import ctypes
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scanjit
from numpy.testing import assert_array_equal

SUM = scanjit.compile(lambda o, i: o + i)
CUBE = np.random.default_rng(4).integers(-9, 9, (4, 6, 5, 8))
VIEWS = {
    "C order": CUBE,
    "Fortran order": np.asfortranarray(CUBE),
    "transposed": CUBE.transpose(2, 0, 3, 1),
    "every other": CUBE[..., 1::2],
    "backwards": CUBE[::-1, ::-1, ::-1, ::-1],
    "one axis backwards": CUBE[:, ::-1],
    "gaps": CUBE[1:, 2:5, :, :3],
    "broadcast": np.broadcast_to(CUBE[0, :, :1], (2, 6, 5, 8)),
    "matrix, transposed": CUBE[1, 2].T,
    "column": CUBE[1, 2, ::-1, 3],
    "constant": np.broadcast_to(7, 5),
    "empty": CUBE[:, :0],
    "swapped bytes": CUBE.astype(">i8"),
    "unaligned": np.frombuffer(b"\0" + CUBE.tobytes(), CUBE.dtype, offset=1),
}


@pytest.mark.parametrize("view", VIEWS)
def test_every_axis_of_any_view(view):
    array = VIEWS[view]
    for axis in range(-1, array.ndim):
        assert_array_equal(SUM.scan(array, axis=axis), array.cumsum(axis), strict=True)
        totals = np.asarray(array.sum(axis))
        assert_array_equal(SUM.reduce(array, axis=axis), totals, strict=True)
        doubled = SUM.scan(array, axis=axis, initial_state=totals)
        assert_array_equal(doubled, array.cumsum(axis) + np.expand_dims(totals, axis))
        _, state = SUM.scan(array, axis=axis, return_state=True)
        assert_array_equal(state["out"], totals)


def test_negative_strides_as_cupy_exports_them():
    class Exported:
        """Divides each stride in bytes as an unsigned number."""

        def __init__(self, array):
            self.array, self.shape = array, array.shape
            self.__dlpack_device__ = array.__dlpack_device__
            self.__array_namespace__ = array.__array_namespace__

        def __dlpack__(self):
            capsule = self.array.__dlpack__()
            signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
            tensor = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
            strides = ctypes.POINTER(ctypes.c_uint64).from_address(tensor + 32)
            for axis, stride in enumerate(self.array.strides):
                strides[axis] = stride % 2**64 // self.array.itemsize
            return capsule

    for array in (CUBE[0, 0, ::-1, ::-1], CUBE[0, 0, ::-1, ::-1].T):
        assert_array_equal(SUM.scan(Exported(array), axis=0), array.cumsum(0))


def test_parameters_stay_with_their_segments_in_any_layout():
    weights = np.arange(4 * 5 * 8)
    weighted = scanjit.compile("acc + k * x", start=0, parameters={"k": weights})
    expected = CUBE.cumsum(1) * weights.reshape(4, 1, 5, 8)
    assert_array_equal(weighted.scan(np.asfortranarray(CUBE), axis=1), expected)


def test_inputs_and_outputs_of_unlike_layouts():
    a, b = np.asfortranarray(CUBE), CUBE[::-1]
    assert_array_equal(scanjit.scan("acc + a * b", (a, b), axis=1), (a * b).cumsum(1))
    for out in (np.empty_like(a), np.empty_like(CUBE), np.empty((4, 6, 5, 9), int)[..., 1:]):
        assert SUM.scan(a, axis=2, out=out) is out
        assert_array_equal(out, CUBE.cumsum(2))
    totals = np.empty((8, 5, 4), int).T
    assert_array_equal(SUM.reduce(a, axis=1, out=totals), CUBE.sum(1))


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x,
        lambda x: x[::-2],
        lambda x: x.reshape(1024, -1).T,
        lambda x: pd.DataFrame({"x": x}, copy=False),
    ],
)
def test_only_the_result_is_allocated(view):
    data = view(np.ones(2**20))
    SUM.scan(data, axis=0)
    tracemalloc.start()
    result = SUM.scan(data, axis=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.nbytes <= peak < 1.1 * result.nbytes


def test_other_threads_run_during_a_scan():
    x, seen = np.broadcast_to(1.0, 2**22), threading.Event()
    out, stop = np.zeros(len(x)), threading.Event()

    def watch():
        while not stop.is_set():
            if out[0] != 0 and out[-1] == 0:
                return seen.set()

    watcher = threading.Thread(target=watch)
    watcher.start()
    for _ in range(20):
        if not seen.is_set():
            out[0] = 0
            out[-1] = 0
            scanjit.scan("2 + sin(acc + x)", x, out=out, start=0, strategy="serial")
    stop.set()
    watcher.join()
    assert seen.is_set()


def test_jax():
    jax = pytest.importorskip("jax")
    with jax.default_device(jax.devices("cpu")[0]):
        grid = jax.numpy.asarray(CUBE[0, 0], "bfloat16")
        result = SUM.scan(grid, axis=0)
        assert isinstance(result, jax.Array)
        assert_array_equal(result, grid.cumsum(0), strict=True)
        x = jax.numpy.arange(5)
        assert SUM.reduce(x, by=x % 2).tolist() == [6, 4]
        assert SUM.scan(x, ranges=([1], [4])).tolist() == [0, 1, 3, 6, 0]
        with pytest.raises(scanjit.ArgumentError, match="int64, which its library would cut"):
            SUM.scan(x > 1)
        with pytest.raises(scanjit.ArgumentError, match="cannot be written"):
            SUM.scan(x, out=x)


def test_torch():
    torch = pytest.importorskip("torch")
    grid = torch.tensor(CUBE[0]).permute(2, 0, 1)[1:]
    assert torch.equal(SUM.scan(grid, axis=1), grid.cumsum(1))
    x = torch.arange(5, dtype=torch.bfloat16)
    assert torch.equal(SUM.scan(x), x.cumsum(0))
    assert SUM.reduce(x, by=[x % 2 == 0, torch.ones(5)]).tolist() == [6, 4]
    assert SUM.reduce(torch.tensor([1j, 2j]).conj().imag) == -3
    assert (
        scanjit.reduce("acc + k * x", x.float(), start=0, parameters={"k": torch.tensor(2.0)}) == 20
    )
    assert SUM.scan(x, out=x) is x
    with pytest.raises(scanjit.ArgumentError, match="detach"):
        scanjit.Stream("acc + x").push(torch.ones(2, requires_grad=True))


NEIGHBOURS = {
    "numba": "import numba; assert numba.njit(lambda a: a.cumsum())(np.arange(5))[-1] == 10",
    "torch": "import torch; assert torch.arange(5).cumsum(0)[-1] == 10",
}


@pytest.mark.parametrize("first", [True, False], ids=["before", "after"])
@pytest.mark.parametrize("name", NEIGHBOURS)
def test_one_process_with_another_compiler(name, first):
    """Both bring an LLVM of their own. Each side compiles again once the other has."""
    pytest.importorskip(name)
    ours = (
        "import scanjit; fresh = scanjit.Engine(cache_max_bytes=0);"
        "assert scanjit.reduce('acc + x', np.arange(5), engine=fresh) == 10"
    )
    turns = [NEIGHBOURS[name], ours] if first else [ours, NEIGHBOURS[name]]
    program = "\n".join(["import numpy as np", *turns, *turns])
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
