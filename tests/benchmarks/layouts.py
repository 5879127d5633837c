"""Times the layouts that users bring, each beside a peer in the same run.

    layouts.py --device cuda [SUITE ...]    # needs PyTorch
    layouts.py --device cpu                 # needs Numba

Every result is checked against its peer's, or against the `serial` strategy.
"""

import argparse
import statistics
import time
import timeit
import warnings
from functools import partial

import numpy as np
import scanjit
from strategies import Cpu, Gpu, draw_offsets

GATED = "float step(float s, float g, float x) { return std::exp(g) * s + x; }"
SUM = "float step(float s, float x) { return s + x; }"
EMA = "double step(double s, double x) { return s + 0.1 * (x - s); }"
MODELS = [(8, 4096, 1536), (32, 512, 1024), (1, 65536, 1024), (64, 2048, 128)]
GRIDS = [((2**26 // 3, 3), 0), ((64, 2**20), 0), ((512, 256, 512), 1)]
ROWS = 2**26


def show(*cells):
    print("| " + " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells) + " |")


def heading(*cells):
    print(f"\n| {' | '.join(cells)} |\n|{'---|' * len(cells)}")


class OnGpu:
    SUITES = ("axis", "sums", "reverse", "ranges", "groups", "nulls", "calls")

    def __init__(self):
        self.gpu = Gpu()
        self.torch = self.gpu.torch
        source = self.random(1 << 28)
        copy = partial(self.torch.empty_like(source).copy_, source)
        self.copy_ms_per_byte = self.ms(copy) / (2 * source.nbytes)

    def ms(self, call):
        call()
        return 1000 * self.gpu.seconds(call)

    def random(self, shape, type="float32", low=-1, high=1):
        values = self.torch.empty(shape, device="cuda").uniform_(low, high)
        return values.to(getattr(self.torch, type))

    def gates(self, shape, type):
        return {"g": self.random(shape, type, -0.02, 0), "x": self.random(shape, type)}

    def time(self, source, data, final=False, **options):
        """Its time in ms, its percent of a copy's speed, and its kernel."""
        run = getattr(scanjit.compile(source), "reduce" if final else "scan")
        got, stats = run(data, return_stats=True, **options)
        loop = scanjit.compile(source, strategy="serial")
        right = (loop.reduce if final else loop.scan)(data, **options).double()
        tolerance = 1e-2 if got.element_size() == 2 else 1e-3
        assert (got - right).abs().max() <= tolerance * right.abs().max()
        ms = self.ms(partial(run, data, wait=False, **options))
        moved = got.nbytes + sum(each.nbytes for each in data.values())
        return ms, 100 * moved * self.copy_ms_per_byte / ms, stats.kernel

    def axis(self):
        heading("Gated, along the middle axis", "Type", "ms", "Percent of a copy", "Kernel")
        for type in ("float32", "bfloat16"):
            for shape in MODELS:
                show(shape, type, *self.time(GATED, self.gates(shape, type), axis=1))
            packed = self.gpu.place(draw_offsets("256", 2**16), 0)
            data = self.gates((2**16, 1024), type)
            show(
                "(65536, 1024) with offsets", type, *self.time(GATED, data, axis=0, offsets=packed)
            )
            data = self.gates(MODELS[0], type)
            data["g"] = data["g"][:, :, :1].clone()
            show(f"{MODELS[0]}, one gate a step", type, *self.time(GATED, data, axis=1))

    def sums(self):
        heading("A sum", "Axis", "ms", "Percent of a copy", "Kernel", "Times PyTorch's speed")
        for final, peer in ((False, self.torch.cumsum), (True, self.torch.sum)):
            for shape, axis in GRIDS:
                x = self.random(shape)
                ms, *rest = self.time(SUM, {"x": x}, final, axis=axis)
                # PyTorch gives each of a few long lines to one thread, which takes seconds.
                is_slow = not final and shape[axis] > 2**20
                ratio = "" if is_slow else self.ms(partial(peer, x, axis)) / ms
                show(f"{peer.__name__} of {shape}", axis, ms, *rest, ratio)

    def reverse(self):
        heading("Gated, in reverse", "Type", "Percent of a copy", "Kernel", "Times forward")
        for type in ("float32", "bfloat16"):
            rows = ROWS - 3
            cases = {
                f"Mean length {mean}": (
                    rows,
                    {"offsets": self.gpu.place(draw_offsets(mean, rows), 0)},
                )
                for mean in ("4", "32", "256", "4096")
            }
            cases["Heads"] = (rows, {"heads": self.random(rows) > 0.99})
            cases["Last axis"] = ((8, 1536, 4096), {"axis": 2})
            cases["Middle axis"] = (MODELS[0], {"axis": 1})
            for name, (shape, options) in cases.items():
                data = self.gates(shape, type)
                ms, *rest = self.time(GATED, data, reverse=True, **options)
                show(name, type, *rest, self.time(GATED, data, **options)[0] / ms)

    def ranges(self):
        heading("A sum over ranges", "Type", "ms", "Percent of a copy", "Kernel")
        for type in ("float32", "bfloat16"):
            x = self.random(ROWS, type)
            for mean in ("32", "4096"):
                offsets = self.gpu.place(draw_offsets(mean, ROWS), 0)
                for name, gap in (("that abut", 0), ("with gaps", 1)):
                    ranges = (offsets[:-1], offsets[1:] - gap)
                    timed = self.time(SUM, {"x": x}, ranges=ranges, out=self.torch.zeros_like(x))
                    show(f"Mean length {mean}, {name}", type, *timed)

    def groups(self):
        heading("An EMA in double, by keys", "ms", "Kernel")
        data = {"x": self.random(ROWS, "float64")}
        together = self.torch.arange(ROWS, device="cuda") // 256 * 7919 % 1_000_003
        cases = {"As runs": {"runs": together}, "Lying together": {"by": together}}
        for count in (16, 5000, 2**20):
            cases[f"{count} shuffled"] = {
                "by": self.torch.randint(count, (ROWS,), device="cuda") * 7919
            }
        for name, options in cases.items():
            ms, _, kernel = self.time(EMA, data, **options)
            show(name, ms, kernel)

    def nulls(self):
        heading("An EMA", "No nulls, ms", "5% NaN, skipped", "Ratio")
        for type, name in (("float32", "float"), ("float64", "double")):
            source, whole = EMA.replace("double", name), self.random(ROWS, type)
            holed = whole.masked_fill(self.random(ROWS) > 0.9, np.nan)
            plain, skipping = (scanjit.compile(source, nulls=n).scan for n in ("nan", "skip"))
            present = ~holed.isnan()
            self.torch.testing.assert_close(skipping(holed)[present], plain(holed[present]))
            for mean in ("256", "one"):
                offsets = self.gpu.place(draw_offsets(mean, ROWS), 0)
                without, with_nulls = (
                    self.ms(partial(scan, data, offsets=offsets, wait=False))
                    for scan, data in ((plain, whole), (skipping, holed))
                )
                show(f"{type}, mean length {mean}", without, with_nulls, with_nulls / without)

    def calls(self):
        def microseconds(call):
            times = []
            for _ in range(500):
                start = time.perf_counter()
                call()
                self.torch.cuda.synchronize()
                times.append(time.perf_counter() - start)
            return 1e6 * statistics.median(times)

        heading("A small warm call, and the wait for it", "us")
        x, gates = self.random(1024), self.gates((4, 64, 64), "float32")
        show("A vector", microseconds(partial(scanjit.compile(SUM).scan, x)))
        show("The same from an expression", microseconds(partial(scanjit.scan, "acc + x", x)))
        show(
            "Two inputs along an axis",
            microseconds(partial(scanjit.compile(GATED).scan, gates, axis=1)),
        )
        show("torch.cumsum", microseconds(partial(self.torch.cumsum, x, 0)))


def min_gru(gate, value):
    out = np.empty_like(value)
    for batch in range(value.shape[0]):
        h = np.zeros(value.shape[2], np.float32)
        for t in range(value.shape[1]):
            for d in range(value.shape[2]):
                z = np.float32(1) / (np.float32(1) + np.exp(-gate[batch, t, d]))
                out[batch, t, d] = h[d] = (np.float32(1) - z) * h[d] + z * value[batch, t, d]
    return out


def advantages(delta, done):
    out = np.empty_like(delta)
    last = np.zeros(delta.shape[1], np.float32)
    for t in range(delta.shape[0] - 1, -1, -1):
        for env in range(delta.shape[1]):
            decay = np.float32(0.94) * (np.float32(1) - done[t, env])
            out[t, env] = last[env] = delta[t, env] + decay * last[env]
    return out


def keyed_average(x, keys):
    out = np.empty_like(x)
    states = np.zeros(256)
    for row in range(len(x)):
        state = states[keys[row]]
        out[row] = states[keys[row]] = state + 0.1 * (x[row] - state)
    return out


def on_cpu():
    import numba

    random, cpu = np.random.default_rng(0), Cpu()
    noise = partial(random.standard_normal, dtype=np.float32)
    steps, keys = (2048, 1024), random.integers(256, size=2**23)
    cases = {
        "minGRU on (8, 1024, 512)": (
            "float step(float h, float gate, float value) {"
            "  const float z = 1 / (1 + std::exp(-gate)); return (1 - z) * h + z * value; }",
            min_gru,
            (noise((8, 1024, 512)), noise((8, 1024, 512))),
            {"axis": 1},
        ),
        f"Advantages on {steps}": (
            "float step(float a, float delta, float done) {"
            "  return delta + 0.94f * (1 - done) * a; }",
            advantages,
            (noise(steps), (noise(steps) > 2).astype(np.float32)),
            {"axis": 0, "reverse": True},
        ),
        "An EMA over 256 interleaved keys": (
            EMA,
            keyed_average,
            (random.random(2**23),),
            {"by": keys},
        ),
    }
    heading("One thread", "ms", "Kernel", "Times a Numba loop", "Every thread, ms")
    for name, (source, loop, data, options) in cases.items():
        ours = partial(scanjit.compile(source, engine=cpu.engine).scan, data, **options)
        peer = partial(numba.njit(loop), *data, *([keys] if "by" in options else []))
        got, stats = ours(return_stats=True)
        np.testing.assert_allclose(got, peer(), atol=1e-4)
        seconds = [[cpu.seconds(ours), cpu.seconds(peer)] for _ in range(5)]
        own, theirs = np.min(seconds, axis=0).tolist()
        threaded = partial(scanjit.compile(source).scan, data, **options)
        show(
            name,
            1000 * own,
            stats.kernel,
            theirs / own,
            1000 * min(timeit.repeat(threaded, number=1, repeat=9)),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=OnGpu.SUITES, help=", ".join(OnGpu.SUITES))
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    options = parser.parse_args()
    warnings.simplefilter("ignore", scanjit.OperatorWarning)
    if options.device == "cpu":
        return on_cpu()
    suites = OnGpu()
    for name in options.suites:
        getattr(suites, name)()


if __name__ == "__main__":
    main()
