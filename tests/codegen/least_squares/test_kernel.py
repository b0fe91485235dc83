"""The kernel against exact solutions from mpmath, and against NumPy's lstsq."""

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matrixcook.codegen.least_squares import fit_summary, least_squares, merge, recording, summarise
from matrixcook.errors import ArgumentError, ShapeError, SingularMatrixError
from tests.codegen.harness import with_peak_memory

pytestmark = pytest.mark.usefixtures("fits_on_threads")


def exact(X, y, weights=None, ridge=0.0, penalty=None, intercept=False):
    """The normal equations in 400 digits. A vanishing ridge gives the solution of least norm."""
    with mpmath.workdps(400):
        high = np.vectorize(mpmath.mpf, otypes=[object])
        A = high(np.column_stack([np.ones(len(X)), X]) if intercept else X)
        weighted = A.T * high(np.ones(len(X)) if weights is None else weights)
        gram, first = weighted @ A, int(intercept)
        gram[first:, first:] += high(np.eye(X.shape[1])) * (ridge + mpmath.mpf(10) ** -150)
        if penalty is not None:
            gram[first:, first:] += high(penalty.T) @ high(penalty)
        return np.array(list(mpmath.lu_solve(mpmath.matrix(gram), mpmath.matrix(weighted @ high(y)))), dtype=float)


def error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def conditioned(rng, n, d, condition, residual):
    U, V = np.linalg.qr(rng.standard_normal((n, d)))[0], np.linalg.qr(rng.standard_normal((d, d)))[0]
    X = U * np.geomspace(1, 1 / condition, d) @ V
    y, noise = X @ rng.standard_normal(d), rng.standard_normal(n)
    return X, y + residual * noise * np.linalg.norm(y) / np.linalg.norm(noise)


def rank_and_solution(X, y, **options):
    with recording() as fits:
        solution = least_squares(X, y, **options)
    return fits[0].rank, solution


@pytest.mark.parametrize("residual", [0, 1e-2, 10])
@pytest.mark.parametrize("condition", [1, 3, 30, 300, 1e3, 1e4, 1e7, 1e10])
def test_at_least_as_accurate_as_lstsq(condition, residual):
    ours, theirs = [], []
    # Each error is a sum of roundings, which differ from one BLAS to the next: a few draws would compare luck.
    for seed in range(15):
        X, y = conditioned(np.random.default_rng(seed), 420, 5, condition, residual)
        best = exact(X, y)
        ours.append(error(least_squares(X, y), best))
        theirs.append(error(np.linalg.lstsq(X, y)[0], best))
    assert np.mean(ours) <= 2 * np.mean(theirs) + 3e-16


@pytest.mark.parametrize("size", [0, 1e3, 1e7])
@pytest.mark.parametrize("intercept", [False, True])
def test_wampler_type_data_are_solved_to_the_last_digits(size, intercept):
    x = np.arange(21.0)
    X = np.vander(x, 6, increasing=True)
    # A sixth difference is orthogonal to every polynomial of degree five.
    residual = size * np.convolve([1, -6, 15, -20, 15, -6, 1], np.arange(15) % 3 - 1)
    found = least_squares(X[:, 1:] if intercept else X, X.sum(axis=1) + residual, intercept=intercept)
    np.testing.assert_allclose(found, 1, rtol=1e-14)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(0, 10**6), st.integers(1, 14), st.integers(1, 7), *[st.booleans()] * 6)
def test_every_option_on_scaled_and_shifted_data(seed, n, d, weighted, ridged, penalised, intercept, scaled, fortran):
    rng = np.random.default_rng(seed)
    X, y = rng.standard_normal((n, d)), rng.standard_normal(n)
    if scaled:
        X = (X + intercept * 10.0 ** rng.integers(0, 6, d)) * 10.0 ** rng.integers(-4, 5, d)
    options = {
        "weights": rng.uniform(0.1, 9, n) * (np.arange(n) % 4 != 3) if weighted else None,
        "ridge": 0.3 * ridged,
        "penalty": rng.standard_normal((2, d)) if penalised else None,
        "intercept": intercept,
    }
    found = least_squares(np.asfortranarray(X) if fortran else X, y, minimum_norm=True, **options)
    assert error(found, exact(X, y, **options)) < 1e-10


@pytest.mark.parametrize("condition", [2, 100, 1e8])
def test_many_blocks_several_targets_and_every_layout(condition):
    rng = np.random.default_rng(0)
    X = conditioned(rng, 30_001, 4, condition, 0)[0]
    W = rng.standard_normal((4, 3))
    Y, weights = X @ W, rng.uniform(0.5, 2, len(X))
    for design in (X, np.asfortranarray(X), np.repeat(X, 2, axis=1)[:, ::2]):
        before = design.copy()
        assert error(least_squares(design, Y), W) < 2e-15 * condition
        assert error(least_squares(design, Y, weights=weights, intercept=True)[1:], W) < 2e-15 * condition
        np.testing.assert_array_equal(design, before)


@pytest.mark.parametrize("scale", [1e-300, 1e-160, 1e-12, 1e12, 1e160, 1e300])
def test_scale_is_not_mistaken_for_rank(scale):
    X, y = conditioned(np.random.default_rng(0), 30, 3, 5, 1)
    scales, best = np.array([scale, 1, 1 / scale]), exact(X, y, intercept=True)
    np.testing.assert_allclose(least_squares(X * scales, y, intercept=True) * [1, *scales], best, rtol=1e-12)
    np.testing.assert_allclose(least_squares(X * scale, y * scale), exact(X, y), rtol=1e-12)
    np.testing.assert_allclose(least_squares(X.T * scale, y[:3] * scale, minimum_norm=True), exact(X.T, y[:3]), 1e-11)


def test_a_tiny_target_keeps_its_digits_beside_a_large_one():
    X, y = conditioned(np.random.default_rng(0), 1000, 3, 2, 1)
    found = least_squares(X * 1e-90, np.c_[y, y * 1e-230])
    np.testing.assert_allclose(found, np.outer(np.linalg.lstsq(X, y)[0], [1e90, 1e-140]), rtol=1e-13)


@pytest.mark.parametrize(("scale", "offset", "ridge"), [(1, 1.7e9, 1e-10), (2.0**30, 0, 1e-3)])
def test_a_small_ridge_on_merged_summaries_does_not_fit_their_rounding_errors(scale, offset, ridge):
    rng = np.random.default_rng(1)
    a, y = scale * np.round(100 * rng.normal(size=30)), rng.normal(size=30)
    X = np.c_[a, a + offset]
    merged = merge(*[summarise(X[i::4], y[i::4], intercept=True) for i in range(4)])
    found = fit_summary(merged, ridge).coefficients[:, 0]
    np.testing.assert_allclose(found, exact(X, y, ridge=ridge, intercept=True), rtol=1e-8)


def test_an_offset_is_not_mistaken_for_rank():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((50, 2)) + np.array([1.7e12, 0])
    y = X @ [2, 3] - 3.4e12 + rng.standard_normal(50)
    np.testing.assert_allclose(least_squares(X, y, intercept=True), exact(X, y, intercept=True), rtol=1e-14)


def test_dependent_columns_are_refused_by_name():
    X = np.random.default_rng(0).standard_normal((20, 3))
    X[:, 2] = 0.1 * X[:, 0] + 0.7 * X[:, 1]
    with pytest.raises(SingularMatrixError, match=r"Phi is singular.*rank 2"):
        least_squares(X, X[:, 0], name="Phi")
    with pytest.raises(SingularMatrixError):
        least_squares(X.T, X[0])


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("collinear", [0, 2**20])
def test_least_norm_is_in_the_datas_own_units(intercept, collinear):
    rng = np.random.default_rng(1)
    a, b, c, y = rng.integers(-99, 99, (4, 25)).astype(float)
    X = np.column_stack([a * 2.0**30, (b + collinear * a) / 2.0**30, 3 * a * 2.0**30, c, np.full(25, 5.0), 0 * a])
    rank, found = rank_and_solution(X, y, intercept=intercept)
    assert rank == 4 - intercept
    np.testing.assert_allclose(found, exact(X, y, intercept=intercept), rtol=1e-8, atol=1e-30)


@pytest.mark.parametrize("n", [12, 200_000])
def test_dependence_up_to_rounding_is_found(n):
    rng = np.random.default_rng(0)
    a = rng.standard_normal(n)
    almost_constant = np.where(a > 0, 0.1 + 0.2, 0.3)
    dummies = np.eye(3)[np.arange(n) % 3]
    for X, rank in [(np.c_[a, a + 1e6], 1), (np.c_[a, almost_constant], 1), (np.c_[a, dummies], 3)]:
        assert rank_and_solution(X, a, intercept=True)[0] == rank
        assert fit_summary(merge(*[summarise(X[i::4], a[i::4], intercept=True) for i in range(4)])).rank == rank


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("ridge", [0, 1e-9, 2])
def test_wide_data_with_repeated_rows(intercept, ridge):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((4, 9))[[0, 1, 2, 3, 0]], rng.standard_normal(5)
    rank, found = rank_and_solution(X, y, ridge=ridge, intercept=intercept)
    assert rank == (9 if ridge else 4 - intercept)
    assert error(found, exact(X, y, ridge=ridge, intercept=intercept)) < (1e-6 if ridge == 1e-9 else 1e-13)


def test_nothing_to_learn_from():
    y = np.array([1.0, 2, 6])
    np.testing.assert_array_equal(least_squares(np.zeros((3, 2)), y, minimum_norm=True), [0, 0])
    np.testing.assert_allclose(least_squares(np.full((3, 5), 0.1), y, intercept=True, minimum_norm=True), [3, *[0] * 5])
    np.testing.assert_array_equal(least_squares(np.eye(3), 0 * y), [0, 0, 0])


@pytest.mark.parametrize("intercept", [False, True])
def test_merged_summaries_do_not_square_the_condition_number(intercept):
    X, y = conditioned(np.random.default_rng(0), 60, 5, 1e9, 0)
    parts = [summarise(X[rows], y[rows], intercept=intercept) for rows in np.split(np.arange(60), [0, 1, 3, 30])]
    merged = merge(merge(*parts[:2]), merge(*parts[2:]))
    assert merged.rows.shape == (5 + intercept, 6 + intercept)
    assert error(fit_summary(merged).coefficients[:, 0], exact(X, y, intercept=intercept)) < 1e-6


@pytest.mark.parametrize(("shape", "collinear"), [((40_000, 50), False), ((40_000, 50), True), ((50, 40_000), False)])
def test_at_most_one_copy_of_the_design(shape, collinear):
    X = np.random.default_rng(0).standard_normal(shape)
    X[:, 1] += collinear * 1e6 * X[:, 0]
    _, peak = with_peak_memory(
        lambda: least_squares(X, X[:, 2], weights=np.full(len(X), 2.0), ridge=1e-9, intercept=True)
    )
    assert peak < (1.2 if shape[0] < shape[1] else 0.5) * X.nbytes


@pytest.mark.parametrize("shape", [(6, 2), (2, 6)])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("options", [{}, {"intercept": True, "ridge": 1.0}])
def test_values_that_are_not_finite_are_refused(shape, bad, options):
    X = np.random.default_rng(0).standard_normal(shape)
    with pytest.raises(ArgumentError, match="target"):
        least_squares(X, np.where(np.arange(len(X)) == 1, bad, 1.0), **options)
    X[1, 1] = bad
    with pytest.raises(ArgumentError, match=r"^X contains NaN or infinity"):
        least_squares(X, np.ones(len(X)), **options)


def test_bad_arguments_are_refused():
    X, y = np.eye(3), np.ones(3)
    for options in [{"ridge": -1}, {"ridge": np.nan}, {"weights": -y}, {"weights": 0 * y}, {"weights": np.nan * y}]:
        with pytest.raises(ArgumentError):
            least_squares(X, y, **options)
    with pytest.raises(ArgumentError, match="real"):
        least_squares(X * 1j, y)
    with pytest.raises(ShapeError, match=r"\(3, 3\).*\(2,\)"):
        least_squares(X, y[:2])
