"""Products and sums that exploit symmetry, triangles and Kronecker structure."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from matrixcook.codegen.kernels.pools import (
    Array,
    by_columns,
    in_faster_order,
    scipy_gram,
    scipy_matmul,
    scipy_triangular_matmul,
)
from matrixcook.codegen.kernels.threads import over_shares, with_own_threads

_STRIP, _LONG_ROW = 64, 256
_SMALLEST_HALVED, _SMALLEST_SHARED = 320, 800
_MANY, _SMALLEST_SHARED_OUTER = 20_000, 1_000_000  # entries
_SMALLEST_FACTORED = 1000  # a smaller Cholesky factorisation runs too slowly to repay itself


def scale(a: Array, b: Array, out: Array | None = None) -> Array:
    """An entrywise product that broadcasts. NumPy would copy long rows into its buffers, at up to thrice the time."""
    if np.broadcast(a, b).size < _MANY:
        return np.multiply(a, b, out)
    with np.errstate():  # which restores the size: see np.setbufsize
        np.setbufsize(2 * _LONG_ROW)
        return np.multiply(a, b, out)


def outer(a: Array, b: Array, matmul: Callable[[Array, Array], Array]) -> Array:
    """The BLAS clears its result and then adds to it. NumPy writes it once, but pays for each row."""
    if len(b) < _LONG_ROW or len(a) * len(b) < _MANY:
        return matmul(a[:, None], b[None, :])
    if len(a) * len(b) < _SMALLEST_SHARED_OUTER:
        return scale(a[:, None], b)
    return _filled_in_shares(lambda rows, out: scale(a[rows, None], b, out[rows]), (len(a), len(b)))


def _filled_in_shares(fill: Callable[[slice, Array], object], shape: tuple[int, int]) -> Array:
    result = np.empty(shape)

    def fill_share(rows: slice) -> list[Array]:
        fill(rows, result)
        return []

    with_own_threads(over_shares, fill_share, len(result))
    return result


def weighted_gram(x: Array, weights: Array, gram: Callable[[Array], Array]) -> Array:
    """X' diag(weights) X, as a difference of two symmetric products if the weights have both signs."""
    negative = weights < 0
    count = np.count_nonzero(negative)
    if not count:
        return gram(scale(np.sqrt(weights)[:, None], x))
    order = np.argsort(negative, kind="stable")
    rows = x.take(order, axis=0)
    rows *= np.sqrt(np.abs(weights[order]))[:, None]
    result = gram(rows[-count:])
    return np.subtract(gram(rows[:-count]) if count < len(rows) else 0.0, result, result)


def congruence(b: Array, middle: Array, definite: bool) -> Array:
    """B'MB for a symmetric M, from one triangle of M or, if that pays, from its Cholesky factor."""
    inner, cols = b.shape
    if definite and _SMALLEST_FACTORED**2 <= inner**2 < 2 * cols**2:
        factor, failed = lapack.dpotrf(by_columns(middle)[0], lower=True, clean=False)
        if not failed:
            return scipy_gram(scipy_triangular_matmul(factor.T, b, lower=False))
    # With M = T + T', B'MB is B'TB and its transpose. T is M's lower triangle or, where that saves nothing, M/2.
    if inner < _SMALLEST_HALVED:
        return add_transpose(scipy_matmul(b.T, scipy_matmul(middle, b / 2)))
    half = in_faster_order(b)
    excess = middle.diagonal()[:, None] / 2 * half
    half = scipy_triangular_matmul(middle, half, lower=True, overwrite=half is not b)
    half -= excess
    del excess
    return add_transpose(scipy_matmul(b.T, half))


def add_transpose(a: Array) -> Array:
    """A + A'. Reading across rows is slow, so threads share a large one, in strips that stay in cache."""
    if len(a) < _SMALLEST_SHARED:
        return a + a.T
    a = by_columns(a)[0].T

    def fill(share: slice, out: Array) -> None:
        for first in range(share.start, share.stop, _STRIP):
            rows = slice(first, min(first + _STRIP, share.stop))
            np.add(a[rows], a[:, rows].T, out[rows])

    return _filled_in_shares(fill, a.shape)


def add_diagonal(a: Array, entries: Array, overwrite: bool = False) -> Array:
    result = a if overwrite else a.copy("K")
    diagonal = np.einsum("ii->i", result)
    diagonal += entries
    return result


def kron(a: Array, b: Array) -> Array:
    return np.einsum("ij,kl->ikjl", a, b, order="C").reshape(len(a) * len(b), -1)


def eye_kron(n: int, a: Array) -> Array:
    result = np.zeros((n, len(a), n, a.shape[1]))
    np.einsum("kikj->kij", result)[...] = a
    return result.reshape(n * len(a), -1)


def kron_eye(a: Array, n: int) -> Array:
    result = np.zeros((len(a), n, a.shape[1], n))
    np.einsum("ikjk->kij", result)[...] = a
    return result.reshape(n * len(a), -1)
