"""Operators that several test files use."""

SUM = "long step(long s, long x) { return s + x; }"
EMA = "float k = 0.5f; float step(float o, float i) { return o + k * (i - o); }"
OPAQUE = "unsigned step(unsigned h, unsigned x) { return (h ^ x) * 16777619u; }"

CPP_TYPES = {"bool": "bool", "float32": "float", "float64": "double"}
CPP_TYPES |= {f"{u}int{bits}": f"{u}int{bits}_t" for u in ("", "u") for bits in (8, 16, 32, 64)}


def copy(dtype):
    """An operator whose output is its input `x`."""
    return "{0} step({0} s, {0} x) {{ return x; }}".format(CPP_TYPES[dtype])


# Its result spells the order in which it saw the rows.
DIGITS = "long step(long s, long x) { return 10 * s + x; }"


def column(name, cells):
    """A CSV file of these cells, and the rows' numbers from 1 in `n`."""
    return f"n,{name}\n" + "".join(f'{i + 1},"{cell}"\n' for i, cell in enumerate(cells))
