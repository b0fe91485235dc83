"""A pass reads a matrix in lanes only where that pays, and gets the same product."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given, strategies
from scipy.special import expit
from threadpoolctl import threadpool_limits

from matrixcook.codegen.kernels import product_in_lanes
from matrixcook.codegen.planning import effort
from tests.codegen.harness import compiled, in_passes, parsed, steps_of

WHERE = "X: N x d, Z: d x N, W: d x 3, w: d, v: d, y: N"
LOGISTIC = "X.T@(sigmoid(X@w) - y)"


@pytest.fixture(autouse=True)
def on_a_processor_that_gains(monkeypatch):
    monkeypatch.setattr(effort, "HAS_ONLY_AVX2", True)


def lanes_in(text, rows, columns):
    with in_passes(1000, 2):
        return sum(step.kernel == "product_in_lanes" for step in steps_of(parsed(text, WHERE), N=rows, d=columns))


@given(strategies.integers(495, 520), strategies.integers(1, 70), strategies.sampled_from("CF"), strategies.booleans())
def test_every_row_gets_its_own_product(rows, columns, order, is_strided):
    rng = np.random.default_rng(rows)
    a, x = rng.integers(-9, 10, (rows, columns)), rng.integers(-9, 10, 2 * columns)
    part = slice(None, None, 2) if is_strided else slice(columns)
    np.testing.assert_array_equal(product_in_lanes(a.astype(float, order), x.astype(float)[part]), a @ x[part])


@pytest.mark.parametrize(
    ("text", "rows", "columns", "count"),
    [
        (LOGISTIC, 60_000, 100, 1),
        ("X.T@hadamard(tanh(X@w), exp(X@v))", 60_000, 100, 1),
        ("Z@tanh(Z.T@w)", 60_000, 100, 1),
        ("X.T@tanh(X@W)", 60_000, 100, 0),
        (LOGISTIC, 20_000, 100, 0),
        (LOGISTIC, 600_000, 10, 0),
        (LOGISTIC, 20_000, 300, 0),
    ],
)
def test_only_the_first_reading_from_memory_takes_lanes(text, rows, columns, count):
    assert lanes_in(text, rows, columns) == count


def test_other_processors_take_no_lanes(monkeypatch):
    monkeypatch.setattr(effort, "HAS_ONLY_AVX2", False)
    assert lanes_in(LOGISTIC, 60_000, 100) == 0


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", ["N x d", "d x N"])
def test_a_gradient_and_its_predictions_on_large_data(order, shape):
    rng = np.random.default_rng(0)
    X, w, y = rng.standard_normal((50_003, 101)), rng.standard_normal(101) / 10, rng.random(50_003)
    spelled, stored = ("Z", X) if shape == "N x d" else ("(Z.T)", X.T)
    texts = [text.replace("X", spelled) for text in (LOGISTIC, "X@w")]
    with threadpool_limits(3), mock.patch.object(np, "matmul", wraps=np.matmul) as in_lanes:
        gradient, scores = compiled(texts, f"Z: {shape}, w: d, y: N")(np.asarray(stored, order=order), w, y)
    assert in_lanes.called == ((order == "C") == (shape == "N x d"))  # if the rows of X are contiguous
    np.testing.assert_allclose(scores, X @ w, atol=1e-13)
    np.testing.assert_allclose(gradient, X.T @ (expit(X @ w) - y), atol=1e-10)
