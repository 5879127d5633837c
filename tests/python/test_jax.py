"""Scans under JAX's transforms, against `lax.scan`."""

from functools import partial

import numpy as np
import pytest
import scanjit
from float_cases import ON_GPU, needs_device
from numpy.testing import assert_allclose

jax = pytest.importorskip("jax")
jnp = jax.numpy
check_grads = pytest.importorskip("jax.test_util").check_grads
pytestmark = needs_device


@pytest.fixture(autouse=True)
def in_double_on_the_device():
    with jax.enable_x64(), jax.default_device(jax.devices("gpu" if ON_GPU else "cpu")[0]):
        yield


def draw(*shape, dtype="float64"):
    return jnp.asarray(np.random.default_rng(len(shape) + sum(shape)).uniform(-1, 1, shape), dtype)


def step(s, g, x, k):
    return jax.nn.sigmoid(g) * s + k * jnp.where(x > 0, x, jnp.tanh(x + s))


def ours(g, x, k, start):
    out, state = scanjit.scan(
        step, (g, x), axis=0, parameters={"k": k}, initial_state=start, return_state=True
    )
    return out, state["out"].reshape(start.shape)


def theirs(g, x, k, start):
    def body(s, row):
        return (step(s, *row, k),) * 2

    return jax.lax.scan(body, start, (g, x))[::-1]


def loss_of(scan):
    return lambda *values: sum(jnp.sin(each).sum() for each in scan(*values))


def assert_same(transform, *values):
    results = [jax.tree.leaves(transform(scan)(*values)) for scan in (ours, theirs)]
    for got, right in zip(*results, strict=True):
        assert_allclose(got, right, rtol=1e-10, atol=1e-10, strict=True)


def gradient_of(scan):
    return jax.grad(loss_of(scan), (0, 1, 2, 3))


SHAPES = {"series": ((70,), (70,), (), ()), "channels": ((70, 1), (70, 9), (9,), (9,))}


@pytest.mark.parametrize("shapes", SHAPES.values(), ids=SHAPES)
def test_jit_and_grad(shapes):
    values = [draw(*shape) for shape in shapes]
    assert_same(jax.jit, *values)
    assert_same(gradient_of, *values)
    assert_same(lambda scan: jax.jit(gradient_of(scan)), *values)
    check_grads(ours, values, order=1, modes=["rev"], eps=1e-6)


@pytest.mark.parametrize("shapes", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize("axes", [(0, 0, 0, 0), (None, None, 0, None)])
def test_vmap_inside_and_outside_grad(shapes, axes):
    values = [draw(*(3,) * (axis == 0), *shape) for axis, shape in zip(axes, shapes, strict=True)]
    assert_same(partial(jax.vmap, in_axes=axes), *values)
    assert_same(lambda scan: jax.vmap(gradient_of(scan), axes), *values)
    assert_same(lambda scan: gradient_of(jax.vmap(scan, axes)), *values)


def test_jacobians_batch_only_the_backward_pass():
    values = [draw(2, *shape) for shape in ((5,), (5,), (), ())]
    assert_same(lambda scan: jax.vmap(jax.jacrev(scan, (0, 2))), *values)


@pytest.mark.parametrize("sweep", [partial(jnp.array, dtype="float64"), list])
def test_a_batch_may_be_as_long_as_a_sweep(sweep):
    if sweep is list and ON_GPU:
        pytest.skip("a list of values for each line is in the host's memory")

    def totals(x):
        return scanjit.reduce("acc + k * x", x, parameters={"k": sweep([1.0, 2.0, 3.0])})

    x = draw(3, 5)
    assert_allclose(jax.vmap(totals)(x), np.outer(x.sum(1), [1, 2, 3]))


def test_snapshots_are_batched_with_their_rows():
    def loss(x, total):
        return jnp.sum(total(x) ** 2)

    x = draw(2, 3, 1000, dtype="float32")
    sums = partial(scanjit.scan, "acc + x"), jnp.cumsum
    got, right = (jax.vmap(jax.vmap(jax.grad(partial(loss, total=each))))(x) for each in sums)
    assert_allclose(got, right, rtol=1e-3, atol=0.1)
    products = partial(scanjit.scan, "acc * x", start=1), jnp.cumprod
    got, right = (jax.vmap(jax.grad(partial(loss, total=each)))(1 + x[0] / 50) for each in products)
    assert_allclose(got, right, rtol=1e-3)


def test_a_batch_of_offsets_runs_one_by_one():
    def totals(x, offsets):
        return scanjit.reduce("acc + x * x", x, offsets=offsets) @ jnp.array([1.0, 3.0])

    x, offsets = draw(2, 6), jnp.array([[0, 2, 6], [0, 6, 6]])
    weights = np.array([[1, 1, 3, 3, 3, 3], [1] * 6])
    assert_allclose(jax.vmap(jax.grad(totals))(x, offsets), 2 * x * weights)


def test_rows_that_no_range_covers_are_zeros():
    total = jax.jit(partial(scanjit.scan, "acc + x", ranges=([1], [3])))
    assert total(jnp.ones(5)).tolist() == [0, 1, 2, 0, 0]
    assert jax.grad(lambda x: total(x).sum())(jnp.ones(5)).tolist() == [0, 2, 1, 0, 0]


def test_complex_gradients_follow_jaxs_convention():
    source = "using C = std::complex<double>; C step(C z, C a) { return a * z + 1.0; }"
    check_grads(partial(scanjit.scan, source), (draw(9) + 0.5j,), order=1, modes=["rev"])


def test_integers_run_under_jit():
    assert jax.jit(partial(scanjit.reduce, "10 * acc + x"))(jnp.array([4, 0, 7])) == 407


def test_what_cannot_be_staged_is_refused_by_name():
    x = draw(6)
    with pytest.raises(scanjit.ArgumentError, match="not known yet"):
        jax.jit(lambda x: scanjit.reduce("acc + x", x, by=x > 0))(x)
    with pytest.raises(scanjit.ArgumentError, match="window"):
        jax.grad(lambda x: scanjit.scan("acc + x", x, window=2).sum())(x)
    with pytest.raises(NotImplementedError, match="second derivative"):
        jax.grad(lambda x: jax.grad(partial(scanjit.reduce, "acc + x * x"))(x).sum())(x)


def test_keys_are_not_merged_for_want_of_64_bits():
    def grouped(keys):
        return jax.jit(lambda x: scanjit.scan("acc + x", x, by=keys))(jnp.ones(3))

    with jax.enable_x64(False):
        assert_allclose(grouped(np.array([1.0, 2, 1])), [1, 1, 2])
        with pytest.raises(scanjit.ArgumentError, match="'by' would be cut to float32"):
            grouped(1e9 + np.arange(3))
