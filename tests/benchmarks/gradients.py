"""Times a forward and a backward pass together, each beside its peer in the same run.

    gradients.py --device cuda    # needs PyTorch, fla-core and accelerated-scan
    gradients.py --device cpu     # needs JAX

Every gradient is checked against its peer's.
"""

import argparse
import runpy
import statistics
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import scanjit
from layouts import GATED, OnGpu, heading, show

AFFINE = "float step(float s, float a, float b) { return a * s + b; }"
GARCH = """
    double w[3];
    struct Model { double variance, total; };
    Model init() { return {1, 0}; }
    Model step(Model m, double r) {
      return {w[0] + w[1] * r * r + w[2] * m.variance,
              m.total + std::log(m.variance) + r * r / m.variance};
    }
    double emit(Model m) { return m.total; }"""


class Passes(OnGpu):
    def both(self, layer, inputs, seed):
        return self.torch.autograd.grad(layer(*inputs), inputs, seed)

    def kept_percent(self, layer, inputs):
        """For the backward pass, beyond the inputs, and in proportion to them."""
        kept, own = [], {each.data_ptr() for each in inputs}
        with self.torch.autograd.graph.saved_tensors_hooks(kept.append, lambda each: each):
            layer(*inputs)
        extra = sum(each.nbytes for each in kept if each.data_ptr() not in own)
        return 100 * extra / sum(each.nbytes for each in inputs)

    def steady_ms(self, call):
        """As in training, with the host's time hidden only if it keeps ahead."""
        times = []
        for _ in range(5):
            self.torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(20):
                call()
            self.torch.cuda.synchronize()
            times.append(50 * (time.perf_counter() - start))
        return statistics.median(times)

    def kernel_ms(self, call):
        """With the host well ahead."""

        def ten_calls():
            for _ in range(10):
                call()

        return 100 * self.gpu.seconds(ten_calls, partial(self.torch.cuda._sleep, 100_000_000))

    def race(self, label, ours, peer, inputs):
        seed = self.random(inputs[1].shape).to(inputs[1].dtype)
        inputs = [each.requires_grad_() for each in inputs]
        calls = [partial(self.both, each, inputs, seed) for each in (ours, peer)]
        tolerance = 3e-2 if seed.element_size() == 2 else 1e-3
        for got, right in zip(*(call() for call in calls), strict=True):
            assert (got - right).abs().max() <= tolerance * right.abs().max()
        cells = []
        for clock in (self.kernel_ms, self.steady_ms):
            own, theirs = map(clock, calls)
            cells += [own, theirs, theirs / own]
        show(label, *cells, self.kept_percent(ours, inputs))

    def run(self):
        from accelerated_scan.scalar import scan as accelerated
        from fla.ops.hgrn import chunk_hgrn

        gated, affine = scanjit.compile(GATED), scanjit.compile(AFFINE)
        beside = ("The peer's", "Times as fast")
        heading("Both passes", "GPU, ms", *beside, "Host, ms", *beside, "Kept, % of the inputs")
        for shape in ((8, 4096, 1536), (1, 65536, 1024)):
            for type in ("float32", "bfloat16"):
                self.race(
                    f"Gated, {shape}, {type}",
                    lambda g, x: gated.scan((g, x), axis=1),
                    lambda g, x: chunk_hgrn(x, g)[0],
                    list(self.gates(shape, type).values()),
                )
        shape = (8, 1536, 4096)
        inputs = [self.random(shape, low=0.98), self.random(shape)]
        self.race(f"Affine, {shape}", lambda *rows: affine.scan(rows, axis=2), accelerated, inputs)

        example = Path(__file__).parents[2] / "examples/learning/mamba.py"
        rows, shared = (8, 2048, 1536), (8, 2048, 16)
        inputs = [self.random(rows), self.random(rows, low=0, high=0.1)]
        inputs += [self.random((1536, 16), high=0), self.random(shared), self.random(shared)]
        inputs, layer = [each.requires_grad_() for each in inputs], runpy.run_path(example)
        call = partial(self.both, layer["selective_scan"], inputs, self.random(rows))
        call()
        kept = self.kept_percent(layer["selective_scan"], inputs)
        show(f"Mamba, {rows}", self.kernel_ms(call), "", "", self.steady_ms(call), "", "", kept)


def on_cpu():
    import jax

    jax.config.update("jax_enable_x64", True)
    garch = scanjit.compile(GARCH, engine=scanjit.Engine(threads=1))

    def ours(w, returns):
        return garch.reduce(returns, parameters={"w": w})

    def theirs(w, returns):
        def step(model, r):
            variance, total = model
            after = w[0] + w[1] * r * r + w[2] * variance
            return (after, total + jax.numpy.log(variance) + r * r / variance), None

        return jax.lax.scan(step, (1.0, 0.0), returns)[0][1]

    heading("GARCH's gradient, rows", "ms", "jax.grad of lax.scan", "Times as fast")
    for rows in (2_500, 100_000, 4_000_000):
        values = jax.device_put(
            (np.array([0.2, 0.15, 0.65]), np.random.default_rng(0).normal(size=rows))
        )
        calls = [partial(jax.jit(jax.grad(each)), *values) for each in (ours, theirs)]
        np.testing.assert_allclose(*(call() for call in calls), rtol=1e-9)
        own, peer = (
            1e3
            * min(timeit.repeat(lambda call=call: call().block_until_ready(), number=1, repeat=9))
            for call in calls
        )
        show(rows, own, peer, peer / own)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    on_cpu() if parser.parse_args().device == "cpu" else Passes().run()


if __name__ == "__main__":
    main()
