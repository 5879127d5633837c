"""Steps of every rounded family, awkward rows for them, and a judge of the results.

A step is one text, which is both C++ and Python. Its state is `a`, `b` and `c`, and its columns are
a term `x` and a positive factor `g`.
"""

import dataclasses
import functools
import os
import re

import numpy as np
import pytest
import scanjit

CHUNK, TILE = 240, 7_680
ROWS = 2 * TILE + 3 * CHUNK + 7
ON_GPU = os.environ.get("SCANJIT_TEST_DEVICE") == "cuda"
DEVICE = "cuda" if ON_GPU else "cpu"  #: As PyTorch names it.
needs_device = pytest.mark.skipif(ON_GPU and len(scanjit.devices()) < 2, reason="there is no GPU")


def run(operator, data, **options):
    """The result on the device under test, and the number of repairs."""
    if ON_GPU:
        cupy = pytest.importorskip("cupy")
        data = {name: cupy.asarray(column) for name, column in data.items()}
        options["parameters"] = {
            name: cupy.asarray(value) if np.ndim(value) else value
            for name, value in options.get("parameters", {}).items()
        }
    result, stats = scanjit.scan(operator, data, strategy="scan", return_stats=True, **options)
    return (result.get() if ON_GPU else result), stats.repaired


@dataclasses.dataclass(frozen=True)
class Step:
    a: str
    b: str = "b"
    out: str = "a"
    start: float = 1
    claim: str = ""
    c: str = "c"

    def columns(self):
        return sorted(set(re.findall(r"\b[xg]\b", f"{self.a} {self.b} {self.c}")))

    def source(self, dtype):
        row = ", ".join(f"T {name}" for name in self.columns())
        names = [name for name in "abc" if getattr(self, name) != name]
        state = "S" if len(names) > 1 else "T"
        unpack = f"auto [{', '.join(names)}] = s;" if state == "S" else "T a = s;"
        values = ", ".join(getattr(self, name) for name in names)
        starts = ", ".join(map(str, (self.start, 0.25, 1)[: len(names)]))
        return f"""
            using T = {"float" if dtype is np.float32 else "double"};
            struct S {{ T {", ".join(names)}; }};
            T where(bool test, T yes, T no) {{ return test ? yes : no; }}
            {self.claim}
            {state} init() {{ return {{{starts}}}; }}
            {state} step({state} s, {row}) {{ {unpack} return {{{values}}}; }}
            T emit({state} s) {{ {unpack} return {self.out}; }}"""

    def in_long_double(self, x, g):
        """The outputs for columns of shape (cases, rows)."""
        names = dict(vars(np))
        names["T"] = functools.cache(lambda number: np.longdouble(x.dtype.type(number)))
        names["max"] = lambda p, q: np.where(p < q, q, p)
        names["min"] = lambda p, q: np.where(q < p, q, p)
        step = eval(f"lambda a, b, c, x, g: ({self.a}, {self.b}, {self.c})", names)
        a, b, c = np.empty((3, *x.T.shape), np.longdouble)
        state = [np.full_like(a[0], start) for start in (self.start, 0.25, 1)]
        for row, columns in enumerate(zip(x.T.astype("g"), g.T.astype("g"), strict=True)):
            a[row], b[row], c[row] = state = step(*state, *columns)
        return eval(self.out, names, {"a": a, "b": b, "c": c}).T


def normalised(a, b):
    return Step(f"({a}) / (({a}) + ({b}))", f"({b}) / (({a}) + ({b}))")


PRODUCT_MAPS = """
    T encode(T g) { return g; }
    T compose(T p, T q) { return p * q; }
    T decode(T p, T s) { return s * p; }"""

STEPS = {
    "product": Step("a * g"),
    "affine": Step("g * a + x"),
    "reset": Step("where(x > T(0.999), x, a * g)"),
    "average": Step("a + T(0.1) * (x - a)"),
    "decibels": Step("a + T(0.1) * (x * x - a)", out="log(a)"),
    "strength": Step(
        "(a * 13 + max(x, T(0))) / 14", "(b * 13 + max(-x, T(0))) / 14", "100 * a / (a + b)"
    ),
    "pull": Step("3 + g * (a - 3)", start=2),
    "floored sum": Step("max(T(0), a + x)"),
    "clamp": Step("min(max(g * a + x, T(-1e30)), T(1e30))"),
    "envelope": Step("fmax(x, T(0.99) * a)"),
    "biquad": Step("x + T(1.6) * a - T(0.8) * b", "a", "fabs(a) + fabs(b)"),
    "rotation": Step(
        "g * (T(0.6) * a - T(0.8) * b)", "g * (T(0.8) * a + T(0.6) * b)", "fabs(a) + fabs(b)"
    ),
    "forward": Step("g * (T(0.75) * a + T(0.5) * b)", "g * (T(0.25) * a + T(0.5) * b)"),
    "max-times": Step("g * max(a, T(0.5) * b)", "g * max(T(0.25) * a, T(0.75) * b)", "b"),
    "max-plus": Step("max(a - 1, b) + x", "max(a, b - 2) - x", "fabs(a) + fabs(b) + 1"),
    "log-add-exp": Step("max(a, x) + log1p(exp(-fabs(a - x)))"),
    "odds": Step("a * g / (a * g + (1 - a))", start=0.5),
    "resistors": Step("1 / (1 / a + 1 / g)"),
    "belief": normalised("g * (T(0.75) * a + T(0.5) * b)", "T(0.25) * a + T(0.5) * b"),
    "hypotheses": normalised("g * a", "b"),
    "tracker": Step(
        "(a + 2 * b + c) * (g / (a + 2 * b + c + g))",
        "(b + c) * (g / (a + 2 * b + c + g))",
        c="c + T(0.125) - (b + c) * ((b + c) / (a + 2 * b + c + g))",
    ),
    "declared": Step("a * g", claim=PRODUCT_MAPS),
}


def stretches(random):
    """Slices of all lengths that cover the rows."""
    begin = 0
    while begin < ROWS:
        end = min(begin + int(2 ** random.uniform(0, 13.5)), ROWS)
        yield slice(begin, end), end - begin
        begin = end


def factors(random, dtype):
    """Their running product swings over the whole range, by leaps and by slopes."""
    limits = np.finfo(dtype)
    lowest = limits.minexp - random.choice([-8, 0, 2 * limits.nmant])
    highest = random.choice([0, 100, limits.maxexp - 16])
    exponents, level = np.zeros(ROWS), 0
    for rows, count in stretches(random):
        if random.random() < 0.3:
            continue
        target = random.choice([lowest, highest, random.uniform(lowest, highest)])
        count = min(count, random.choice([3, 100, count]))
        slope = np.clip((target - level) / count, limits.minexp, limits.maxexp - 1)
        exponents[rows][:count] = slope
        level += slope * count
    return np.exp2(exponents)


def terms(random, dtype):
    """Noise, with stretches that are silent, flat, or of quite another size."""
    limits = np.finfo(dtype)
    x = random.uniform(-1, 1, ROWS)
    odds = random.dirichlet([0.5, 2, 0.5, 0.5])
    for rows, _ in stretches(random):
        size = np.exp2(random.uniform(limits.minexp, limits.maxexp / 2 - 16))
        x[rows] = [x[rows], 0, x[rows.start], x[rows] * size][random.choice(4, p=odds)]
    return x


def awkward_rows(seed, dtype):
    """`x` and `g`, of shape (cases, rows)."""
    random = np.random.default_rng(seed)
    cases = [(terms(random, dtype), factors(random, dtype)) for _ in range(24)]
    cases += [(np.zeros(ROWS), factors(random, dtype)) for _ in range(8)]
    for value in (np.nan, np.inf, 0, 9.97e36):
        seam = random.choice([TILE, CHUNK * random.integers(1, ROWS // CHUNK)])
        for row in range(seam - 2, seam + 2):
            x, g = random.uniform(-1, 1, ROWS), np.exp(np.diff(random.normal(0, 0.1, ROWS + 1)))
            x[row] = value * random.choice([-1, 1])
            g[row] = g[row] if 1 < value < np.inf else value
            cases.append((x, g))
    return np.array(cases, dtype).transpose(1, 0, 2)


def recent(sizes):
    """The largest of each row and the three before it."""
    padded = np.pad(np.nan_to_num(sizes.astype("g"), nan=np.inf, posinf=np.inf), (3, 0))
    return np.maximum.reduce([padded[3:], padded[2:-1], padded[1:-2], padded[:-3]])


def wrong_rows(scanned, loop, exact):
    """Those that are NaN or infinite unlike the loop's, or far less accurate than it is there."""
    limits = np.finfo(loop.dtype)
    # The loop can be right, or near zero, on one row by luck.
    error, size = recent(abs(loop - exact)), recent(abs(loop))
    relative, floor = (2**-11, 2**-126) if limits.bits == 32 else (2**-32, 2**-970)
    close = abs(scanned.astype("g") - loop) <= 64 * error + relative * size + floor
    same = (scanned == loop) | (np.isnan(scanned) & np.isnan(loop))
    return np.flatnonzero(~same & ~(close & np.isfinite(scanned) & np.isfinite(loop)))
