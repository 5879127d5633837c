"""Steps that call PyTorch or JAX give what those give, or are refused by name."""

import contextlib
import functools
import importlib
import subprocess
import sys

import numpy as np
import pytest
import scanjit
from numpy.testing import assert_allclose, assert_array_equal


def optional(name):
    with contextlib.suppress(ImportError):
        return importlib.import_module(name)


torch, F = optional("torch"), optional("torch.nn.functional")
jax, jnp, lax = optional("jax"), optional("jax.numpy"), optional("jax.lax")
special = optional("jax.scipy.special")
needs_torch = pytest.mark.skipif(torch is None, reason="PyTorch is not installed")
needs_jax = pytest.mark.skipif(jax is None, reason="JAX is not installed")
pytestmark = pytest.mark.filterwarnings("ignore::scanjit.OperatorWarning", "ignore::RuntimeWarning")

SIZES = [0.0, 1e-20, 0.1, 0.5, 1, 2.5, 3, 6, 19, 21, 80, 1000, 1e30, np.inf]
FLOATS = [*SIZES, *(-each for each in SIZES), np.nan]
INTEGERS = [0, 1, 2, 3, 7, 12, 31, 100, -1, -3, -12, 2**31 - 1]
X, G = np.random.default_rng(1).normal(size=(2, 300)).astype(np.float32)


def calls(pattern, names):
    return [pattern.format(name) for name in names.split()]


TORCH_FLOATS = [
    *calls("torch.{}(a)", "sqrt rsqrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh"),
    *calls("torch.{}(a)", "tanh asin acos atan asinh acosh atanh erf erfc lgamma floor ceil trunc"),
    *calls("torch.{}(a)", "round frac square abs neg sign signbit reciprocal sigmoid relu logit"),
    *calls("torch.{}(a)", "isnan isinf isfinite isposinf isneginf logical_not nan_to_num"),
    *calls("torch.{}(a)", "zeros_like ones_like selu celu"),
    *calls("torch.{}(a, b)", "add sub rsub mul div pow maximum minimum max min fmax fmin hypot"),
    *calls("torch.{}(a, b)", "copysign atan2 logaddexp xlogy lt le gt ge eq ne logical_and"),
    *calls("torch.{}(a, b)", "logical_or logical_xor clamp_min clamp_max"),
    *calls("F.{}(a)", "softplus softsign silu mish elu selu celu relu relu6 leaky_relu sigmoid"),
    *calls("F.{}(a)", "logsigmoid hardtanh hardsigmoid hardswish tanh"),
    *calls("torch.special.{}(a)", "expit erf erfc exp2 expm1 gammaln log1p logit"),
    *calls("a.{}()", "exp sigmoid relu tanh abs float double bool clone"),
    *("torch.special.xlog1py(a, b)", "torch.add(a, b, alpha=2)", "torch.logit(a, eps=0.25)"),
    *("torch.where(a > b, a, 0.5)", "a.where(a > 1, b)", "a.masked_fill(b > 0, -np.inf)"),
    *("a.clamp(min=0)", "torch.clip(a, -1, 2.5)", "torch.clamp(a, max=b)", "a.clamp(b, -b)"),
    *("torch.full_like(a, 3)", "torch.ones_like(a, dtype=torch.int32)", "(a > 0).type_as(b)"),
    *("a.to(torch.float64)", "a.nan_to_num(1, 2, 3)", "F.threshold(a, 0.5, 7)", "F.celu(a, 2)"),
    *("F.softplus(a, beta=2, threshold=5)", "F.leaky_relu(a, 0.2)", "F.elu(a, alpha=0.5)"),
    *("F.hardtanh(a, 0, 3)", "torch.nn.SiLU()(a)", "torch.exp(input=a)", "torch.pow(2, a)"),
]
# PyTorch's own values for these lose their digits, or overflow, further out.
TORCH_MODERATE = [
    *("F.gelu(a)", "F.gelu(a, approximate='tanh')", "torch.special.ndtr(a)"),
    *("torch.lerp(a, b, 0.3)", "a.lerp(b, b)", "torch.addcmul(a, b, b, value=0.5)"),
    *("torch.addcdiv(a, a, b)", "torch.round(a, decimals=1)", "torch.fmod(a, b)"),
    *("torch.remainder(a, b)", "torch.div(a, b, rounding_mode='floor')"),
]
TORCH_INTEGERS = [
    *calls("torch.{}(a, b)", "add mul maximum gcd bitwise_and bitwise_or bitwise_xor lt eq"),
    *calls("torch.{}(a)", "abs sign relu round floor bitwise_not zeros_like nan_to_num isnan"),
    *calls("a.{}()", "float long short byte bool"),
    *("a.clamp(0, 5)", "torch.bitwise_left_shift(a, 3)", "a.bitwise_right_shift(2)"),
    *(f"torch.tensor(5, dtype=torch.int32) {sign} (a & 7 | 1)" for sign in "+-*%&|^<>"),
    *(f"torch.tensor(5, dtype=torch.int32) {sign * 2} (a & 7 | 1)" for sign in "/<>="),
]
JAX_FLOATS = [
    *calls("jnp.{}(a)", "sqrt cbrt exp expm1 log log2 log10 log1p sin cos tan sinh cosh tanh"),
    *calls("jnp.{}(a)", "arcsin arccos arctan arcsinh arccosh arctanh floor ceil trunc round rint"),
    *calls("jnp.{}(a)", "abs negative sign signbit reciprocal isnan isinf isfinite logical_not"),
    *calls("jnp.{}(a)", "nan_to_num zeros_like ones_like float32 asarray"),
    *calls("jnp.{}(a, b)", "add subtract maximum minimum fmax fmin copysign logaddexp heaviside"),
    *calls("jnp.{}(a, b)", "less greater_equal equal not_equal logical_and logical_xor"),
    *calls("jax.nn.{}(a)", "sigmoid softplus log_sigmoid silu mish elu selu celu relu relu6"),
    *calls("jax.nn.{}(a)", "leaky_relu hard_tanh hard_sigmoid hard_silu soft_sign squareplus"),
    *calls("lax.{}(a)", "exp rsqrt logistic erf round"),
    *calls("special.{}(a)", "expit logit erfc"),
    *("special.xlogy(a, b)", "special.xlog1py(a, b)", "jnp.clip(a, -1, b)", "jnp.clip(a, min=0)"),
    *("jnp.where(a > b, a, 0.5)", "lax.select(a > 0, a, b)", "lax.clamp(0.0, a, b)"),
    *("lax.cond(a > b, jnp.sin, jnp.cos, b)", "jnp.full_like(a, 3)", "jnp.exp(a).clip(0, 2)"),
    *("jax.checkpoint(jnp.tanh)(a)", "jax.jit(lambda x: x + 1)(a)", "jnp.int32(a)"),
    *("(a > 0).astype(b.dtype) * jnp.ones(3)[1]", "scanjit.where(a > 0, jnp.exp(b), 0)"),
]
JAX_MODERATE = [
    *calls("jnp.{}(a, b)", "multiply divide power hypot arctan2 logaddexp2 remainder fmod"),
    *("jax.nn.gelu(a)", "jax.nn.gelu(a, approximate=False)", "special.ndtr(a)", "jnp.exp2(a)"),
    *("special.gammaln(jnp.abs(a))", "jnp.square(a) ** 3", "jnp.abs(a) ** -2", "jnp.abs(a) // b"),
    "jax.grad(jnp.tanh)(a)",
]
JAX_INTEGERS = [
    *calls("jnp.{}(a, b)", "add multiply maximum remainder floor_divide fmod bitwise_xor divide"),
    *calls("jnp.{}(a)", "abs sign invert square tanh uint8"),
    *("lax.div(a, b)", "lax.rem(a, b)", "jnp.left_shift(a, b)", "jnp.right_shift(a, b)"),
    *("lax.switch(a, [jnp.abs, jnp.negative, jnp.sign], b)", "jnp.float32(0.5) * jnp.abs(a)"),
]


def compare(texts, values, dtype, on_arrays, floor):
    """`floor` is the error, in ulps of 1, that is put down to the framework's own rounding."""
    a, b = (grid.ravel() for grid in np.meshgrid(*[np.array(values, dtype)] * 2))
    functions = [eval(f"lambda a, b: {text}") for text in texts]

    def emit(state, a, b):
        return tuple(function(a, b) for function in functions)

    results = scanjit.scan(lambda o: o, (a, b), emit=emit, strategy="serial")
    wrong = []
    for text, function, got in zip(texts, functions, results.values(), strict=True):
        wanted = np.asarray(on_arrays(function, a, b))
        agrees = got == wanted
        if wanted.dtype.kind == "f":
            limits = np.finfo(wanted.dtype if dtype == np.int32 else dtype)
            agrees = np.isclose(
                got, wanted, 64 * limits.eps, floor * limits.eps + limits.tiny, True
            )
        if got.dtype != wanted.dtype or not agrees.all():
            row = np.argmin(agrees)
            wrong.append(f"{text} of {a[row]}, {b[row]} is {got[row]!r}, not {wanted[row]!r}")
    assert not wrong, "\n".join(wrong)


MODERATE = [each for each in FLOATS if not abs(each) > 21 and abs(each) != 1e-20]


@needs_torch
@pytest.mark.parametrize(
    ("texts", "values", "dtype", "floor"),
    [
        (TORCH_FLOATS, FLOATS, np.float32, 0),
        (TORCH_FLOATS, FLOATS, np.float64, 0),
        (TORCH_MODERATE, MODERATE, np.float32, 8),
        (TORCH_MODERATE, MODERATE, np.float64, 4),
        (TORCH_INTEGERS, INTEGERS, np.int32, 0),
    ],
)
def test_functions_agree_with_torch(texts, values, dtype, floor):
    compare(texts, values, dtype, lambda f, a, b: f(torch.tensor(a), torch.tensor(b)), floor)


@needs_jax
@pytest.mark.parametrize(
    ("texts", "values", "dtype", "floor"),
    [
        (JAX_FLOATS, FLOATS, np.float32, 0),
        (JAX_FLOATS, FLOATS, np.float64, 0),
        (JAX_MODERATE, MODERATE, np.float32, 16),
        (JAX_INTEGERS, INTEGERS, np.int32, 0),
    ],
)
def test_functions_agree_with_jax(texts, values, dtype, floor):
    with jax.enable_x64(dtype == np.float64):
        compare(texts, values, dtype, lambda f, a, b: jax.vmap(f)(a, b), floor)


def min_gru(sigmoid):
    def step(h, x, g):
        z = sigmoid(g)
        return (1 - z) * h + z * x

    return step


def rg_lru(library, nn):
    def step(h, x, g):
        a = library.exp(-8 * nn.softplus(x) * nn.sigmoid(g))
        return a * h + library.sqrt(1 - a**2) * x

    return step


TORCH_STEPS = [
    ("min_gru(torch.sigmoid)", "affine"),
    ("rg_lru(torch, F)", "affine"),
    ("lambda s, x, g: torch.lerp(s, x, g.sigmoid())", "affine"),
    ("lambda s, x, g: torch.maximum(s, x)", "extremum"),
    ("lambda s, x, g: torch.logaddexp(s, x)", "affine"),
    ("lambda s, x, g: torch.relu(s + x)", "affine"),
    ("lambda s, x, g: (0.9 * s + x).clamp(-1, 1)", "clamp"),
    ("lambda s, x, g: F.hardtanh(s + x)", "clamp"),
    ("lambda s, x, g: torch.where(g > 1, torch.zeros_like(s), s) + x", "affine"),
    ("lambda s, x, g: torch.tanh(0.5 * s + x)", "none"),
]
JAX_STEPS = [
    ("min_gru(jax.nn.sigmoid)", "affine"),
    ("rg_lru(jnp, jax.nn)", "affine"),
    ("lambda s, x, g: jnp.maximum(s, x)", "extremum"),
    ("lambda s, x, g: jnp.logaddexp(s, x)", "affine"),
    ("lambda s, x, g: jax.nn.softplus(s + x - 1)", "affine"),
    ("lambda s, x, g: jax.nn.relu(s + x)", "affine"),
    ("lambda s, x, g: jnp.clip(0.9 * s + x, -1, 1)", "clamp"),
    ("lambda s, x, g: jnp.maximum(0.9 * s, jnp.abs(x))", "clamp"),
    ("lambda s, x, g: jnp.where(g > 1, 0, s) + x", "affine"),
    ("lambda s, x, g: jnp.tanh(0.5 * s + x)", "none"),
]


@pytest.mark.parametrize(
    ("text", "family"),
    [pytest.param(*each, marks=needs_torch) for each in TORCH_STEPS]
    + [pytest.param(*each, marks=needs_jax) for each in JAX_STEPS],
)
def test_steps_keep_their_monoids(text, family):
    step, array = eval(text), torch.as_tensor if (text, family) in TORCH_STEPS else jnp.asarray
    scan = scanjit.compile(step, start=0.0, types={"x": "float32", "g": "float32"})
    assert [each.family for each in scan.analysis.stages] == [family]
    state, expected = array(np.float32(0)), []
    for x, g in zip(X, G, strict=True):
        expected.append(float(state := step(state, array(x), array(g))))
    result = np.asarray(scan.scan((array(X), array(G))))
    assert result.dtype == np.float32
    assert_allclose(result, expected, 1e-4, 1e-4)


@pytest.mark.parametrize(
    ("step", "family", "splits"),
    [
        (lambda s, x: np.maximum(s, x), "extremum", True),
        (lambda s, x: np.maximum(s + x, 0), "affine", True),
        (lambda s, x: s + np.maximum(x, 0), "affine", True),
        (lambda s, x: np.maximum(np.tanh(s), x), "none", True),
        (lambda s, x: np.maximum(0.9 * s, x), "clamp", False),
        (lambda s, x: np.maximum(0.9 * s, np.maximum(x, 0)), "clamp", True),
    ],
)
def test_a_gradient_splits_a_tie_unless_that_hides_the_monoid(step, family, splits):
    operator = scanjit.compile(step, start=0.0)._operator
    assert "fmax" not in operator.untyped().arguments.source
    program = operator.for_gradients(operator.untyped())
    assert [each.family for each in program.analysis.stages] == [family]
    assert ("fmax" in program.arguments.source) == splits


def test_the_spellings_for_ties_have_the_same_values():
    a, b = (grid.ravel() for grid in np.meshgrid(FLOATS, FLOATS))

    def step(s, a, b):
        s = np.where(s[0] == 0, a, 0)
        return 0.0, np.maximum(s, b), np.minimum(b, s), np.clip(b, s, None), np.clip(b, None, s)

    scan = scanjit.compile(step, start=(0.0,) * 5, strategy="serial")
    expected, sources = scan.scan((a, b)), scan._operator.untyped().with_ties
    assert len(sources) == 2
    for source in sources:
        for name, result in scanjit.scan(source, (a, b), strategy="serial").items():
            assert_array_equal(result, expected[name])


def refused(match, step, data=X, **options):
    with pytest.raises(scanjit.OperatorError, match=match):
        scanjit.scan(step, data, **options)


@needs_torch
@pytest.mark.parametrize(
    ("text", "match"),
    [
        ("torch.cumsum(x, 0)", "cumsum cannot be traced"),
        ("torch.stack([s, x])", "stack cannot be traced"),
        ("torch.special.erfinv(x)", "erfinv cannot be traced"),
        ("torch.randn_like(x)", "randn_like cannot be traced"),
        ("torch.equal(s, x)", "equal cannot be traced"),
        ("torch.max(x, 0)", "max along a dimension"),
        ("F.relu(x, inplace=True)", "relu cannot be traced.*inplace"),
        ("torch.div(s, x, rounding_mode='trunc')", "div cannot be traced with 'trunc'"),
        ("x.to(torch.bfloat16)", "to cannot be traced with 'bfloat16'"),
        ("torch.as_tensor(x)", "as_tensor cannot be traced"),
        ("x.exp_()", "no attribute 'exp_'"),
        ("x.to(s.dtype)", "type_as"),
        ("x.detach()", "detach cannot be traced"),
        ("torch.detach(x)", "detach cannot be traced"),
        ("x * torch.ones(3)", r"shape \(3,\).*parameters="),
        ("x * torch.rand(())", "something else each time"),
    ],
)
def test_what_torch_has_beyond_that_is_refused(text, match):
    refused(match, eval(f"lambda s, x: s + {text}"))


@needs_jax
@pytest.mark.parametrize(
    ("text", "match"),
    [
        ("special.erfinv(x)", "erf_inv cannot be traced"),
        ("jnp.frexp(x)[0]", "frexp, through .* cannot be traced"),
        ("jnp.stack([s, x]).sum()", "not on arrays"),
        ("jnp.sum(jnp.exp(x) * jnp.ones(3))", "not on arrays"),
        ("lax.stop_gradient(x)", "stop_gradient cannot be traced"),
        ("lax.fori_loop(0, 3, lambda i, y: y * x, x)", "cannot be traced"),
        ("jnp.bfloat16(x)", "cannot be bfloat16"),
        ("jnp.exp(x) + np.exp(x)", "cannot also call NumPy"),
        ("(jnp.exp(x) if jnp.exp(x) > 0 else x)", "jnp.where"),
        ("float(jnp.exp(x))", "no Python number"),
    ],
)
def test_what_jax_has_beyond_that_is_refused(text, match):
    refused(match, eval(f"lambda s, x: s + {text}"))


@needs_torch
def test_torchs_ways_to_change_a_gradient_are_refused():
    class Spike(torch.autograd.Function):
        forward = staticmethod(lambda context, x: (x > 0).float())
        backward = staticmethod(lambda context, gradient: gradient)

    def frozen(s, x):
        with torch.no_grad():
            return s + x

    refused("autograd.Function", lambda s, x: s + Spike.apply(x))
    refused("no_grad", frozen)


@needs_jax
def test_jaxs_ways_to_change_a_gradient_are_refused():
    @jax.custom_jvp
    def relu(x):
        return x

    @jax.custom_vjp
    def spike(x):
        return x

    relu.defjvp(lambda values, tangents: (values[0], 2 * tangents[0]))
    spike.defvjp(lambda x: (x, None), lambda _, gradient: (2 * gradient,))
    refused("relu .* custom_jvp", lambda s, x: s + relu(x))
    refused("spike .* custom_vjp", lambda s, x: s + spike(x))


LIBRARIES = [pytest.param(torch, marks=needs_torch), pytest.param(jnp, marks=needs_jax)]
each_library = pytest.mark.parametrize("library", LIBRARIES, ids=["torch", "jax"])


@each_library
@pytest.mark.parametrize("wrap", [float, np.float32, "asarray"])
def test_captured_numbers_are_parameters(library, wrap):
    sources = set()
    for number in (0.25, 0.75):
        k = library.asarray(number) if wrap == "asarray" else wrap(number)
        scan = scanjit.compile(lambda s, x, k=k: k * s + library.tanh(x), types={"x": "float32"})
        expected = scanjit.scan(lambda s, x, k=number: k * s + np.tanh(x), X)
        assert_allclose(scan.scan(X), expected, 1e-5, 1e-5)
        sources.add(scan._operator.untyped().arguments.source)
    assert len(sources) == 1


@needs_torch
@pytest.mark.parametrize("mode", [contextlib.nullcontext, "no_grad"])
def test_a_captured_tensor_that_needs_a_gradient_is_refused(mode):
    weight = torch.nn.Parameter(torch.tensor(0.5))
    with torch.no_grad() if mode == "no_grad" else mode():
        refused("requires a gradient.*parameters=", lambda s, x: weight * s + x)
        refused("requires a gradient.*parameters=", lambda s, x: s * weight.sigmoid() + x)
    result = scanjit.scan(lambda s, x: weight.detach().bfloat16() * s + x, X)
    assert_allclose(result, scanjit.scan("0.5 * acc + x", X), 1e-5, 1e-5)


@needs_jax
@pytest.mark.parametrize("transform", ["jit", "grad", "vmap"])
@pytest.mark.parametrize("text", ["w * s + x", "jnp.exp(w) * s + x", "w * s + jnp.exp(x)"])
def test_a_captured_tracer_is_refused(transform, text):
    def outer(w):
        refused("JAX tracer.*parameters=", eval(f"lambda w: lambda s, x: {text}")(w))
        return w

    getattr(jax, transform)(outer)(jnp.ones(2) if transform == "vmap" else 0.5)


@needs_jax
@pytest.mark.parametrize("text", ["jnp.exp(-k) * s + x", "jnp.exp(-k) * s + jnp.tanh(x)"])
def test_tracing_leaves_an_outer_trace_alone(text):
    step = eval(f"lambda k: lambda s, x: {text} if k is not None else s")(jnp.float32(0.3))
    results = []

    def outer(w):
        results.append(scanjit.scan(step, X))
        return w

    assert not jax.make_jaxpr(outer)(1.0).eqns
    jax.grad(outer)(1.0)
    assert_array_equal(results, [scanjit.scan(step, X)] * 2)


@each_library
def test_side_effects_are_refused(library):
    seen, count, last = [], library.zeros(()), 0

    def appends(s, x):
        seen.append(library.exp(x))
        return s + x

    def counts(s, x):
        nonlocal count
        count += 1
        return s + library.exp(x)

    def remembers(s, x):
        nonlocal last
        before, last = last, library.exp(x)
        return s + before

    refused("changes seen", appends)
    refused("changes (count|what it captures)", counts)
    refused("changes (last|what it captures)", remembers)


@each_library
def test_type_tests_are_refused_where_they_matter(library):
    kind = torch.Tensor if library is torch else np.floating

    def catches(s, x):
        try:
            return s + (library.tanh(x) if library.tanh(x) > 0 else 0)
        except Exception:
            return s + library.tanh(x)

    def harmless(s, x, bias=None):
        z = library.tanh(x if bias is None else x + bias)
        return (1 - z) * s + z * scanjit.lag(x, 1)

    refused("isinstance", lambda s, x: s + library.tanh(x) * (2 if isinstance(x, kind) else 1))
    refused("caught this refusal|`except`", catches)
    refused("state is None", lambda s, x: x if s is None else 0.5 * s + library.tanh(x))
    assert_allclose(scanjit.scan(harmless, abs(X))[1], np.tanh(abs(X[1])) * abs(X[0]), 1e-5)


@needs_jax
def test_jax_gives_the_state_its_types():
    def step(state, x, n, k):
        count = state["count"] + 1
        return {
            "mean": state["mean"] + (jnp.tanh(x) * n * k - state["mean"]) / count,
            "count": count,
        }

    n = np.arange(300, dtype=np.int32)
    options = {"parameters": {"k": 2.0}, "keep": lambda s, x: jnp.isfinite(x)}
    first = lambda x: {"count": 1, "mean": jnp.zeros_like(x)}  # noqa: E731
    for start in ({"count": 0, "mean": 0}, first):
        result = scanjit.scan(step, {"x": X, "n": n}, start=start, **options)
        assert (result["mean"].dtype, result["count"].dtype) == (np.float32, np.int32)
        assert_allclose(result["mean"], np.cumsum(np.tanh(X) * n * 2) / (n + 1), 1e-4, 1e-4)


@needs_jax
def test_jax_keeps_64_bits_and_widens_16():
    def step(s, x, bias=None):
        return s + jnp.exp(x if bias is None else x + bias)

    assert_allclose(scanjit.scan(step, X.astype(float)), np.cumsum(np.exp(X.astype(float))), 1e-13)
    half = jnp.asarray(X, jnp.bfloat16)
    assert_array_equal(scanjit.scan(step, half), scanjit.scan(lambda s, x: s + np.exp(x), half))


@needs_jax
def test_an_expression_needs_the_types_for_jax():
    pl = pytest.importorskip("polars")
    scan = functools.partial(scanjit.scan, lambda s, x: s + jnp.exp(x), pl.col("x"))
    frame = pl.DataFrame({"x": X})
    result = frame.select(scan(types={"x": "float32"})).to_series()
    assert_allclose(result, np.cumsum(np.exp(X)), 1e-5)
    with pytest.raises(Exception, match="pass types="):
        frame.select(scan())


def test_neither_is_imported():
    code = (
        "import sys, numpy, scanjit\n"
        "scanjit.compile(lambda s, x: s + x.sigmoid() * numpy.exp(x)).analysis\n"
        "assert not {'torch', 'jax'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
