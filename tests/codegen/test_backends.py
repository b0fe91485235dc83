"""JAX and PyTorch transform our functions with their own tools, and Dask keeps tall data in chunks."""

import itertools

import numpy as np
import pytest
from scipy import linalg

import matrixcook as mc
from tests.codegen.harness import compiled

RNG = np.random.default_rng(0)
X, y, w = RNG.standard_normal((40, 3)), RNG.standard_normal(40), RNG.standard_normal(3)
WHERE = "X: N x d, y: N, w: d, lam: positive"
LOSS = (
    "sum(softplus(X@w)) + logdet(X.T@X + lam*eye(d)) + w.T@inv(X.T@X + lam*eye(d))@X.T@y"
    " + w.T@inv(X.T@tanh(X))@w + logsumexp(y) + trace(sqrtm(X.T@X))"
)
VALUE, GRADIENT = compiled([LOSS, f"grad({LOSS}, X)"], WHERE)(X, y, w, 0.5)


@pytest.fixture
def jax():
    module = pytest.importorskip("jax")
    with module.enable_x64():
        yield module


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def test_jax_differentiates_and_compiles(jax):
    value, gradient = jax.jit(jax.value_and_grad(compiled(LOSS, WHERE, "jax")))(X, y, w, 0.5)
    assert value == pytest.approx(VALUE)
    np.testing.assert_allclose(gradient, GRADIENT)


def test_jax_shows_a_singular_matrix(jax):
    solve = compiled("inv(A)@b", "A: n x n, b: n", "jax")
    singular = np.arange(1, 10).reshape(3, 3) / 10
    with pytest.raises(mc.SingularMatrixError, match="A is singular"):
        solve(singular, w)
    batch = jax.vmap(solve, (0, None))(np.stack([singular, 2 * np.eye(3)]), w)
    assert np.isnan(batch[0]).all()
    np.testing.assert_allclose(batch[1], w / 2)


def test_torch_differentiates_both_ways(torch):
    function, tensor = compiled(LOSS, WHERE, "torch"), torch.tensor(X, requires_grad=True)
    function(tensor, y, w, 0.5).backward()
    np.testing.assert_allclose(tensor.grad, GRADIENT)
    np.testing.assert_allclose(torch.func.grad(function)(torch.tensor(X), y, w, 0.5), GRADIENT)


def test_torch_compiles(torch):
    tensors = [torch.tensor(value, dtype=torch.float64) for value in (X, y, w, 0.5)]
    assert torch.compile(compiled(LOSS, WHERE, "torch"), backend="eager")(*tensors).item() == pytest.approx(VALUE)


def test_torch_keeps_single_precision(torch):
    value = compiled(LOSS, WHERE, "torch")(torch.tensor(X, dtype=torch.float32), y, w, 0.5)
    assert value.dtype == torch.float32
    assert value.item() == pytest.approx(VALUE, rel=1e-4)


@pytest.mark.parametrize("backend", ["jax", "torch", "dask"])
def test_arguments_are_checked(backend):
    pytest.importorskip(backend)
    function = compiled("A@x", "A: n x n symmetric, x: n", backend)
    with pytest.raises(mc.ArgumentError, match="A is declared symmetric"):
        function(X[:3], w)
    with pytest.raises(mc.ShapeError, match="x must be"):
        function(np.eye(3), y)
    with pytest.raises(mc.ArgumentError, match="complex"):
        function(np.eye(3), 1j * w)


def test_dask_keeps_rows_in_their_chunks():
    da = pytest.importorskip("dask.array")
    texts = ["sigmoid(X@w) - y", "diag(X@inv(X.T@X + lam*eye(d))@X.T)", "inv(X.T@X + lam*eye(d))@X.T@y", LOSS]
    results = compiled(texts, WHERE, "dask")(da.from_array(X, (10, 3)), da.from_array(y, 10), w, 0.5)
    assert [result.chunks for result in results[:2]] == [((10,) * 4,)] * 2
    for result, expected in zip(results, compiled(texts, WHERE)(X, y, w, 0.5), strict=True):
        np.testing.assert_allclose(result.compute(), expected)


def test_dask_threads_share_one_factorisation():
    da = pytest.importorskip("dask.array")
    A, tall = RNG.standard_normal((200, 200)), RNG.standard_normal((10_000, 200))
    result = compiled("X@inv(A)", "X: N x d, A: d x d", "dask")(da.from_array(tall, (250, 200)), A)
    np.testing.assert_allclose(result.compute(scheduler="threads", num_workers=4) @ A, tall, atol=1e-9)


def test_a_gradient_by_a_definite_matrix_is_symmetric(jax):
    gradient = jax.grad(compiled("inv(S)[0, 1]", "S: n x n spd", "jax"))(np.array([[2.0, 1], [1, 3]]))
    np.testing.assert_allclose(gradient, [[0.12, -0.14], [-0.14, 0.08]])


@pytest.mark.parametrize("backend", ["jax", "torch"])
@pytest.mark.parametrize("name", ["sqrtm", "logm"])
def test_matrix_functions_are_differentiable_at_a_repeated_eigenvalue(backend, name, request):
    library = request.getfixturevalue(backend)
    tools, convert = (library, library.numpy.asarray) if backend == "jax" else (library.func, library.tensor)
    function, plain = compiled(f"{name}(S)[0, 1]", "S: n x n spd", backend), getattr(linalg, name)
    S, step = 2 * np.eye(3) + np.outer(w, w), X[:3] + X[:3].T
    slope = (plain(S + 1e-6 * step) - plain(S - 1e-6 * step))[0, 1] / 2e-6
    for differentiate in (tools.grad, tools.jacfwd):
        assert np.sum(np.asarray(differentiate(function)(convert(S))) * step) == pytest.approx(slope)
    batch = tools.jacfwd(tools.vmap(function))(convert(np.stack([S, S])))
    assert np.sum(np.asarray(batch[1, 1]) * step) == pytest.approx(slope)
    for outer in (tools.jacfwd, tools.jacrev):
        assert np.isnan(np.einsum("ij,ijkl,kl", step, np.asarray(outer(tools.grad(function))(convert(S))), step))
    S += np.diag([0.0, 1, 2])
    bend = (plain(S + 1e-3 * step) - 2 * plain(S) + plain(S - 1e-3 * step))[0, 1] / 1e-6
    for outer, inner in itertools.product([tools.jacfwd, tools.jacrev], repeat=2):
        hessian = np.asarray(outer(inner(function))(convert(S)))
        np.testing.assert_allclose(hessian, hessian.transpose(2, 3, 0, 1), atol=1e-12)
        assert np.einsum("ij,ijkl,kl", step, hessian, step) == pytest.approx(bend, rel=1e-4)
