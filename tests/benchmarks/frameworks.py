"""Times the benchmark's segmented EMA in JAX and in PyTorch, with a monoid derived by hand.

Usage: frameworks.py jax|torch [ROWS]. It needs that framework and a GPU, and prints one line.
"""

import importlib
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

GAIN = 0.1
LENGTH = 4096

Pair = tuple[Any, Any]
# The rows, and a function that scans them and waits for the result.
Route = tuple[Any, Callable[[], Any]]


def compose(first: Pair, then: Pair) -> Pair:
    """Maps are s -> a * s + b. A segment's first row has a = 0."""
    return then[0] * first[0], then[0] * first[1] + then[1]


def with_jax(rows: int) -> Route:
    jax = importlib.import_module("jax")
    values = jax.random.uniform(jax.random.key(0), (rows,), minval=-1)
    heads = jax.numpy.arange(rows) % LENGTH == 0

    def ema(values: Any, heads: Any) -> Any:
        return jax.lax.associative_scan(compose, (~heads * (1 - GAIN), GAIN * values))[1]

    compiled = jax.jit(ema)
    return values, lambda: compiled(values, heads).block_until_ready()


def with_torch(rows: int) -> Route:
    torch = importlib.import_module("torch")
    scan = importlib.import_module("torch._higher_order_ops.associative_scan").associative_scan
    values = 2 * torch.rand(rows, device="cuda") - 1
    heads = torch.arange(rows, device="cuda") % LENGTH == 0

    def ema(values: Any, heads: Any) -> Any:
        return scan(compose, (~heads * (1 - GAIN), GAIN * values), dim=0)[1]

    compiled = torch.compile(ema)

    def run() -> Any:
        result = compiled(values, heads)
        torch.cuda.synchronize()
        return result

    return values, run


def time_ms(run: Callable[[], Any]) -> float:
    start = time.perf_counter()
    run()
    return 1000 * (time.perf_counter() - start)


def main(framework: str, rows: int) -> None:
    values, run = {"jax": with_jax, "torch": with_torch}[framework](rows)
    first = time_ms(run)
    median = statistics.median(time_ms(run) for _ in range(11))

    last = slice((rows - 1) // LENGTH * LENGTH, rows)
    state = 0.0
    for value, got in zip(values[last].tolist(), run()[last].tolist(), strict=True):
        state += GAIN * (value - state)
        if not abs(got - state) < 1e-5:
            sys.exit(f"{framework} gave {got} for {state}")
    print(f"{framework}: {rows} rows in {median:.3f} ms; the first call took {first:.0f} ms")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 1 << 28)
