import dask.array as da
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from distributed import Client, LocalCluster
from sklearn.datasets import load_diabetes
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import matrixcook as mc
from matrixcook.regression import LeastSquares, PolynomialBasis, least_squares

pytestmark = pytest.mark.usefixtures("fits_on_threads")

X, y = load_diabetes(return_X_y=True, scaled=False)
Y = np.column_stack([y, np.log(y)])
WEIGHTS = np.random.default_rng(0).integers(0, 4, len(y)).astype(float)


def assert_same_fit(ours, theirs, rtol=1e-9):
    np.testing.assert_allclose(ours.coef_, theirs.coef_, rtol=rtol, strict=True)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, rtol=rtol)


@estimator_checks.parametrize_with_checks([LeastSquares(), LeastSquares(ridge=0.1, fit_intercept=False)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("ridge", [0, 30.0])
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize("target", [y, Y])
def test_every_variant_matches_scikit_learn_at_once_and_in_chunks(ridge, intercept, weights, target):
    expected = Ridge(ridge, fit_intercept=intercept, solver="svd").fit(X, target, weights)
    assert_same_fit(LeastSquares(ridge, intercept).fit(X, target, weights), expected)
    for first in (LeastSquares.fit, LeastSquares.partial_fit):
        for cuts in ([3, 4, 5, 200], [300]):
            model = LeastSquares(ridge, intercept)
            for place, rows in enumerate(np.split(np.arange(len(X)), cuts)):
                fit = LeastSquares.partial_fit if place else first
                fit(model, X[rows], target[rows], None if weights is None else weights[rows])
            assert_same_fit(model, expected)
            assert model.rank_ == 10


@pytest.mark.parametrize("intercept", [False, True])
def test_more_rows_after_a_large_fit(intercept):
    data = np.random.default_rng(0).standard_normal((40_000, 61))
    design, target = data[:, 1:], data[:, 0]
    model = LeastSquares(fit_intercept=intercept).fit(design[:30_000], target[:30_000])
    model.partial_fit(design[30_000:], target[30_000:])
    assert_same_fit(model, LinearRegression(fit_intercept=intercept).fit(design, target))


def test_longley_to_the_certified_digits():
    data = sm.datasets.longley.load_pandas()
    model = LeastSquares().fit(data.exog, data.endog)
    # NIST's certified values
    certified = [15.0618722713733, -0.0358191792925910, -2.02022980381683, -1.03322686717359, -0.0511041056535807]
    np.testing.assert_allclose(model.coef_, [*certified, 1829.15146461355], rtol=1e-13)
    assert model.intercept_ == pytest.approx(-3482258.63459582, rel=1e-13)
    assert list(model.feature_names_in_) == list(data.exog.columns)


@pytest.mark.parametrize("size", [0, 1e6])
def test_wampler_type_polynomials(size):
    x = np.arange(21.0)
    residual = size * np.convolve([1, -6, 15, -20, 15, -6, 1], np.arange(15) % 3 - 1)
    model = make_pipeline(PolynomialBasis(5), LeastSquares()).fit(x[:, None], np.polyval(np.ones(6), x) + residual)[-1]
    np.testing.assert_allclose([model.intercept_, *model.coef_], 1, rtol=1e-14)


@pytest.mark.parametrize(("design", "rank"), [(X[:, [0, 1, 2, 0]] * [1, 1, 1, 3], 3), (X[:6], 5), (X[:1], 0)])
def test_least_norm_leaves_the_intercept_out(design, rank):
    target = y[: len(design)]
    expected = np.linalg.pinv(design - design.mean(axis=0), rcond=1e-12) @ (target - target.mean())
    for model in (LeastSquares().fit(design, target), LeastSquares().partial_fit(design, target)):
        assert model.rank_ == rank
        np.testing.assert_allclose(model.coef_, expected, rtol=1e-9)
        assert model.predict(design).mean() == pytest.approx(target.mean())


def test_fit_runs_what_the_engine_derives(monkeypatch):
    assert LeastSquares(ridge=1.0).derivation().check()
    monkeypatch.setattr(least_squares, "_compiled_solution", least_squares._compiled_solution.__wrapped__)
    monkeypatch.setattr(least_squares.mc, "argmin", lambda f, W, argmin=mc.argmin: 2 * argmin(f, W))
    np.testing.assert_allclose(LeastSquares().fit(X, y).coef_, 2 * LinearRegression().fit(X, y).coef_, rtol=1e-9)


def test_dask_arrays_on_a_cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(scheduler_port=0, **options) as cluster, Client(cluster):
        chunked = da.from_array(X, chunks=(7, 4))
        model = LeastSquares(ridge=2.0).fit(chunked, da.from_array(Y, chunks=(100, 1)), WEIGHTS)
    assert_same_fit(model, LeastSquares(ridge=2.0).fit(X, Y, WEIGHTS))


def test_dask_arrays_with_unknown_and_empty_chunks():
    chunked, target = da.from_array(X, chunks=(5, 10)), da.from_array(y, chunks=5)
    model = LeastSquares().fit(chunked[target > 150], target[target > 150])
    assert_same_fit(model, LinearRegression().fit(X[y > 150], y[y > 150]))
    with pytest.raises(mc.ShapeError):
        model.fit(chunked, target[1:])
    with pytest.raises(mc.ArgumentError, match="X contains NaN"):
        model.fit(da.where(chunked > 290, np.nan, chunked), target)


def test_grid_search_finds_the_degree():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.uniform(-1, 1, 40)})
    search = GridSearchCV(make_pipeline(PolynomialBasis(), LeastSquares()), {"polynomialbasis__degree": [1, 3, 14]})
    assert search.fit(frame, frame.x**3 + 0.01 * rng.normal(size=40)).best_params_ == {"polynomialbasis__degree": 3}


@pytest.mark.parametrize("fit", [LeastSquares.fit, LeastSquares.partial_fit])
@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ((np.where(X > 290, np.nan, X), y), "X contains NaN"),
        ((X, np.where(y > 300, np.inf, y)), "y contains infinity"),
        ((X, y[1:]), "442 rows, but y has 441"),
        ((X, y, WEIGHTS[1:]), "sample_weight"),
        ((X, y, -WEIGHTS), "sample_weight"),
        ((X, y, 0 * WEIGHTS), "zero"),
        ((np.ma.masked_greater(X, 290), y), "masked"),
        ((X, y, np.ma.masked_greater(WEIGHTS, 2)), "sample_weight has masked"),
        ((da.ma.masked_greater(da.from_array(X), 290), y), "masked"),
        ((pd.DataFrame({"day": pd.to_datetime(["2020-01-01", None, "2020-01-03"])}), y[:3]), "dates"),
        ((pd.DataFrame({"day": pd.date_range("2020", periods=3, tz="UTC"), "x": y[:3]}), y[:3]), "dates"),
        ((X[:3], pd.Series(pd.to_timedelta([1, None, 3], "s"))), "y holds dates"),
        ((X * 1e-300, y * 1e100), "overflows"),
        ((X * 1j, y), "Complex"),
    ],
)
def test_bad_data_are_refused_by_name(fit, arguments, named):
    with pytest.raises(mc.MatrixcookError, match=named):
        fit(LeastSquares(), *arguments)


def test_a_refused_fit_does_not_leave_old_coefficients_under_new_names():
    frame = pd.DataFrame(X[:, :2], columns=["a", "b"])
    model = LeastSquares().fit(frame, y)
    with pytest.raises(mc.ArgumentError):
        model.fit(frame[["b", "a"]], y, -WEIGHTS)
    with pytest.raises(NotFittedError):
        model.predict(frame[["b", "a"]])


def test_masked_entries_are_not_predicted_from():
    with pytest.raises(mc.ArgumentError, match="masked"):
        LeastSquares().fit(X, y).predict(np.ma.masked_greater(X, 290))


def test_a_refused_chunk_leaves_the_stream_as_it_was():
    model = LeastSquares().partial_fit(X[:200], y[:200])
    for chunk in [(X[:5] * np.nan, y[:5]), (X[:5], Y[:5]), (X[:5, 1:], y[:5])]:
        with pytest.raises(mc.MatrixcookError):
            model.partial_fit(*chunk)
    assert_same_fit(model.partial_fit(X[200:], y[200:]), LinearRegression().fit(X, y))
