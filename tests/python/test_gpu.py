"""PyTorch, CuPy and JAX arrays on a GPU, on streams other than the default one."""

import os
from pathlib import Path

import numpy as np
import pytest
import scanjit
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.skipif(len(scanjit.devices()) < 2, reason="there is no GPU")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

ROWS = 2**20 + 3
RANDOM = np.random.default_rng(5)
X = RANDOM.integers(-99, 99, ROWS, np.int32)
KEYS = RANDOM.integers(0, 1000, ROWS, np.int32)
OFFSETS = np.array([0, 5, 5, 70_000, ROWS])
SUM = scanjit.compile(lambda o, i: o + i)
SPIN = 400_000_000  # Clock cycles: long enough that a scan on another stream would overtake it.


class Torch:
    def __init__(self):
        self.module = pytest.importorskip("torch")
        self.stream = self.module.cuda.Stream()
        self.inside = self.module.cuda.stream(self.stream)

    def upload(self, array):
        return self.module.from_numpy(array).cuda()

    def download(self, tensor):
        assert tensor.is_cuda
        return tensor.cpu().numpy()

    def dawdle(self):
        self.module.cuda._sleep(SPIN)

    def busy(self):
        return not self.stream.query()


class CuPy:
    def __init__(self):
        self.module = pytest.importorskip("cupy")
        self.inside = self.stream = self.module.cuda.Stream(non_blocking=True)
        code = "for (long long end = clock64() + cycles; clock64() < end;) {}"
        self._spin = self.module.RawKernel(
            f'extern "C" __global__ void spin(long long cycles) {{ {code} }}', "spin"
        )

    def upload(self, array):
        return self.module.asarray(array)

    def download(self, array):
        return array.get()

    def dawdle(self):
        self._spin((1,), (1,), (np.int64(SPIN),))

    def busy(self):
        return not self.stream.done


@pytest.fixture(params=[Torch, CuPy])
def gpu(request):
    library = request.param()
    with library.inside:
        yield library


def late_ones(gpu):
    """An array that the library's stream will only fill in a while. All else is warm by then."""
    x = gpu.upload(np.zeros(ROWS, np.int32))
    x += 0
    SUM.scan(x)
    gpu.dawdle()
    x += 1
    return x


def test_a_scan_joins_the_current_stream_and_does_not_wait(gpu):
    result = SUM.scan(late_ones(gpu))
    assert gpu.busy()
    assert_array_equal(gpu.download(result), np.arange(1, ROWS + 1))


def test_a_given_stream_follows_the_producers(gpu):
    other = type(gpu)().stream
    result = SUM.scan(late_ones(gpu), stream=other)
    assert_array_equal(gpu.download(result), np.arange(1, ROWS + 1))


def test_a_repeated_call_follows_its_tensors_and_its_stream(gpu):
    for turn in range(3):
        x = X[turn : turn + 600].reshape(20, 30)
        for view, axis in ((lambda a: a, 0), (lambda a: a, 1), (lambda a: a.T, 0)):
            data = view(gpu.upload(x))
            assert_array_equal(gpu.download(SUM.scan(data, axis=axis)), view(x).cumsum(axis))
            assert_array_equal(gpu.download(SUM.reduce(data, axis=axis)), view(x).sum(axis))
        assert gpu.download(SUM.reduce(gpu.upload(x.ravel()))) == x.sum()
    for _ in range(2):
        other = type(gpu)()
        with other.inside:
            assert_array_equal(other.download(SUM.scan(late_ones(other))), np.arange(1, ROWS + 1))


def test_segments_agree_with_the_cpu(gpu):
    def both(method, **options):
        uploaded = {
            k: gpu.upload(v) if isinstance(v, np.ndarray) else v for k, v in options.items()
        }
        result = method(gpu.upload(X), **uploaded)
        assert_array_equal(gpu.download(result), method(X, **options), strict=True)

    both(SUM.scan, offsets=OFFSETS, reverse=True)
    both(SUM.scan, offsets=OFFSETS.tolist())
    both(SUM.scan, by=KEYS)
    both(SUM.reduce)
    both(SUM.reduce, by=KEYS, order_by=X)
    both(SUM.reduce, ids=KEYS, count=1000)
    both(SUM.scan, offsets=OFFSETS, initial_state=X[:4])
    both(scanjit.compile(np.add, keep=lambda total: total % 7 == 0).scan, runs=KEYS // 900)


def test_an_ema_in_pieces_agrees_with_the_cpu(gpu):
    ema = scanjit.compile("acc + k * (x - acc)", start="first", parameters={"k": 0.1})
    x = X.astype(np.float32)
    _, state = ema.scan(gpu.upload(x[:1000]), return_state=True)
    rest, stats = ema.scan(gpu.upload(x[1000:]), initial_state=state, return_stats=True)
    assert_allclose(gpu.download(rest), ema.scan(x)[1000:], atol=1e-3)
    assert stats.device.startswith("cuda")


def test_strides_and_offsets(gpu):
    grid = X[: 2**20].reshape(1024, 1024)
    views = [lambda a: a[3:], lambda a: a.T, lambda a: a[:, 1::2], lambda a: a[5:, 7:900]]
    views += [lambda a: a[::-1, ::-1], lambda a: a[:, ::-1]] if isinstance(gpu, CuPy) else []
    for view in views:
        for axis in (0, 1):
            result = SUM.scan(view(gpu.upload(grid)), axis=axis)
            assert_array_equal(gpu.download(result), view(grid).cumsum(axis))


def test_scratch_may_be_the_callers(gpu):
    x = gpu.upload(X)
    scratch = gpu.upload(np.zeros(SUM.scratch_bytes(x), np.uint8))
    assert_array_equal(gpu.download(SUM.scan(x, scratch=scratch)), X.cumsum())
    with pytest.raises(scanjit.ArgumentError, match="scratch buffer has 1 bytes"):
        SUM.scan(x, scratch=scratch[:1])


def test_what_only_the_device_can_find_is_raised(gpu):
    x = gpu.upload(X)
    with pytest.raises(scanjit.ArgumentError, match="offset"):
        SUM.scan(x, offsets=gpu.upload(np.array([0, 9, 5, ROWS])))
    with pytest.raises(scanjit.ArgumentError, match="is on cpu"):
        SUM.scan(x, by=KEYS)
    assert gpu.download(SUM.reduce(x)) == X.sum()


def test_a_run_can_be_captured_in_a_graph():
    torch = pytest.importorskip("torch")
    x, graph = torch.zeros(ROWS, dtype=torch.int32, device="cuda"), torch.cuda.CUDAGraph()
    SUM.scan(x)
    with torch.cuda.graph(graph):
        result = SUM.scan(x)
    x += 1
    graph.replay()
    assert result[-1] == ROWS


def test_a_graph_repairs_whatever_rows_it_is_replayed_on():
    torch = pytest.importorskip("torch")
    source = "double step(double s, double x) { return std::max(0.0, s + x); }"
    floored = scanjit.compile(source, strategy="scan")
    x, graph = torch.zeros(ROWS, dtype=torch.float64, device="cuda"), torch.cuda.CUDAGraph()
    floored.scan(x)
    with torch.cuda.graph(graph):
        result = floored.scan(x)
    for nans in (17, 0, ROWS // 10, 1):
        rows = X.astype(np.float64)
        rows[RANDOM.integers(0, ROWS, nans)] = np.nan
        x.copy_(torch.from_numpy(rows))
        graph.replay()
        assert_array_equal(result.cpu(), scanjit.scan(source, rows, strategy="serial"))


def test_libraries_mix():
    torch, cupy = Torch(), CuPy()
    with torch.inside, cupy.inside:
        a = torch.upload(X)
        result = scanjit.scan("acc + a * b", (a, late_ones(cupy)))
        assert_array_equal(torch.download(result), X.cumsum())


def test_jax():
    jax = pytest.importorskip("jax")
    x, stream = jax.numpy.asarray(X) * 2, Torch().stream
    for options in ({}, {"stream": stream}, {"by": KEYS}, {"ranges": ([5], [70_000])}):
        uploaded = {k: jax.numpy.asarray(v) if k == "by" else v for k, v in options.items()}
        result = SUM.scan(x, **uploaded)
        assert result.devices() == x.devices()
        assert_array_equal(result, SUM.scan(2 * X, **options), strict=True)


def test_an_order_with_no_groups(gpu):
    order, expected = np.argsort(KEYS, kind="stable"), np.empty_like(X)
    expected[order] = X[order].cumsum()
    assert_array_equal(gpu.download(SUM.scan(gpu.upload(X), order_by=gpu.upload(KEYS))), expected)


def test_a_window_and_its_nulls(gpu):
    on = np.arange(ROWS) // 3
    result = SUM.scan(gpu.upload(X), window=50, on=gpu.upload(on))
    assert_array_equal(gpu.download(result), SUM.scan(X, window=50, on=on))
    with pytest.raises(scanjit.ArgumentError, match=r"has nulls \(2\)"):
        SUM.scan(gpu.upload(X), window=50, min_rows=3)


def test_a_repair_ends_where_a_warp_counts_the_rows_of_many_segments():
    torch, random = Torch(), np.random.default_rng(1)
    source = Path(__file__).parents[1] / "benchmarks/field/ets_damped_seasonal.cpp"
    seasonal = scanjit.compile(source.read_text(), strategy="speculative")
    ends = np.cumsum(4 / (1 - random.random(ROWS)) ** 1.3).astype(np.int64)
    y, offsets = random.normal(200, 3, ROWS), np.r_[0, ends[ends < ROWS], ROWS]
    result, stats = seasonal.reduce(torch.upload(y), offsets=offsets, return_stats=True)
    assert stats.serial_rows > 0
    assert_array_equal(torch.download(result["sse"]), seasonal.reduce(y, offsets=offsets)["sse"])
