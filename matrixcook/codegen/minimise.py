"""Numerical minimisation that returns a point only once it has been shown to be a minimum.

SciPy's optimisers come close, and Newton steps finish. A small gradient proves nothing, since a loss that only levels
off, as the logistic loss does on separable data, has one too. So the steps must vanish, and the loss must rise on
both sides of its weakest directions. Lengths are measured by the curvature at the start, so units do not matter.
"""

import contextlib
import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize

from matrixcook.codegen.curvature import Array, Curvature, Dense, Implicit
from matrixcook.errors import ConvergenceError, MatrixcookError

_MOST_FOR_TRUST_REGION = 150  # unknowns; beyond that L-BFGS comes close sooner
MOST_FOR_DENSE_HESSIAN = 1000
_MOST_NEWTON_STEPS = 100
_MOST_IDLE_STEPS = 8
_MOST_RESTARTS = 8
_MOST_STRIDES = 100
_CAUSES = (
    "The loss may have no minimum (with a likelihood, the data may be separable, and a penalty would give it one), or "
    "one at a kink, on a plateau or at the edge of the domain. If it should have a smooth one, centre and scale the "
    "data, or pass start="
)


def _not_found(reason: str = "the loss keeps falling or levels off") -> ConvergenceError:
    return ConvergenceError(f"no minimum was found: {reason}. {_CAUSES}")


class Smooth(NamedTuple):
    """A function of a vector, with its derivatives. `hessian` gives terms to sum; without it, products serve."""

    loss: Callable[[Array], float]
    loss_and_gradient: Callable[[Array], tuple[float, Array]]
    hessian_times: Callable[[Array, Array], Array]
    hessian: Callable[[Array], list[Array]] | None
    reached: Callable[[Array], Array]  # at a random point, zero just for the entries that f ignores everywhere


def minimise(f: Smooth, starts: Iterable[Array]) -> Array:
    """A minimiser, from the first of the starts at which f is defined and has somewhere to go."""
    with np.errstate(all="ignore"):
        search = _first_search(f, starts)
        x = search.start
        for _ in range(_MOST_RESTARTS):
            x, loss, gradient, local = search.finish(search.approach(x))
            search.require_minimum(x, loss, gradient, local)
            lower = search.lower_point(x, loss)
            if lower is None:
                return x
            x = lower
    raise _not_found()


def downhill_along(f: Smooth, direction: Array) -> Array:
    """The whole multiple of a direction at which the loss, walking from zero, stops falling."""
    x = np.zeros_like(direction)
    with np.errstate(all="ignore"), contextlib.suppress(MatrixcookError):
        loss = f.loss(x)
        for step in (direction, -direction):
            while np.abs(x).max() < _MOST_STRIDES and (lower := f.loss(x + step)) < loss:
                x, loss = x + step, lower
    return x


def _first_search(f: Smooth, starts: Iterable[Array]) -> "_Search":
    usable, failure = None, None
    for start in starts:
        try:
            loss, gradient = f.loss_and_gradient(start)
            if math.isfinite(loss) and np.isfinite(gradient).all():
                usable = _Search(f, start, gradient)
                if gradient.any() or usable.metric.is_regular():
                    break
        except MatrixcookError as error:
            failure = failure or error
    if usable is None:
        raise failure or ConvergenceError(
            "the loss or its gradient is not finite at any starting point tried: scale the data, or pass start="
        )
    return usable


class _Search:
    def __init__(self, f: Smooth, start: Array, gradient: Array) -> None:
        self.f, self.start = f, start
        self.recent: tuple[Array, list[Array]] | None = None
        self.metric = self.curvature(start)
        self.first_slope = self.slope(gradient)
        self.random = np.random.default_rng(0)

    def hessian_terms(self, x: Array) -> list[Array]:
        """The last one is remembered, since each stage begins where the one before ended."""
        if self.recent is None or not np.array_equal(x, self.recent[0]):
            whole, times = self.f.hessian, self.f.hessian_times
            self.recent = x, whole(x) if whole else [np.array([times(x, unit) for unit in np.eye(len(x))])]
        return self.recent[1]

    def curvature(self, x: Array) -> Curvature:
        if len(x) <= MOST_FOR_DENSE_HESSIAN:
            return Dense(self.hessian_terms(x))
        return Implicit(lambda v: self.f.hessian_times(x, v), len(x))

    def evaluate(self, x: Array) -> tuple[float, Array]:
        """The loss and gradient, with an infinite loss outside the domain."""
        try:
            loss, gradient = self.f.loss_and_gradient(x)
        except MatrixcookError:
            return math.inf, np.zeros_like(x)
        if loss == -math.inf:
            raise _not_found()
        return (loss, gradient) if math.isfinite(loss) and np.isfinite(gradient).all() else (math.inf, np.zeros_like(x))

    def length(self, v: Array) -> float:
        return np.float64(np.linalg.norm(self.metric.whiten(v)))  # which may be 0, and a divisor

    def slope(self, gradient: Array) -> float:
        return float(np.linalg.norm(self.metric.whiten_gradient(gradient)))

    def extent(self, x: Array) -> float:
        return max(self.length(x), self.length(x - self.start))

    def approach(self, origin: Array) -> Array:
        """Run SciPy's optimiser, in coordinates in which the Hessian at the start is the identity."""
        metric = self.metric

        def loss_and_gradient(z: Array) -> tuple[float, Array]:
            loss, gradient = self.evaluate(origin + metric.unwhiten(z))
            return loss, metric.whiten_gradient(gradient)

        def hessian(z: Array) -> Array:
            try:
                H = np.sum(self.hessian_terms(origin + metric.unwhiten(z)), axis=0)
            except MatrixcookError:
                return np.eye(len(z))
            H = metric.whiten_gradient(metric.whiten_gradient(H).T)
            # SciPy asks for it even at points that it goes on to reject.
            if not np.abs(H).max() < 1e150:
                return np.eye(len(z))
            return H + 1e-9 * np.eye(len(z))  # or it would stride along a direction in which the loss is constant

        z = np.zeros_like(origin)
        slope = float(np.linalg.norm(loss_and_gradient(z)[1]))
        if not 0 < slope < 1e100:
            return origin
        settings: dict[str, Any]
        if len(z) <= _MOST_FOR_TRUST_REGION and self.f.hessian is not None:
            radii = {"initial_trust_radius": 2 * slope, "max_trust_radius": 1e12 * slope}
            options = {"gtol": 1e-4 * slope, "maxiter": 200, **radii}
            settings = {"method": "trust-exact", "hess": hessian, "options": options}
        else:
            options = {"gtol": 1e-6 * slope / math.sqrt(len(z)), "ftol": 0, "maxiter": 2000}
            settings = {"method": "L-BFGS-B", "options": options}
        found = origin + metric.unwhiten(optimize.minimize(loss_and_gradient, z, jac=True, **settings).x)
        if not self.length(found - origin) < 1e100:
            raise _not_found()
        return found

    def finish(self, x: Array) -> tuple[Array, float, Array, Curvature]:
        """Take Newton steps until they vanish or, with the curvature steady, are only rounding errors."""
        loss, gradient = self.evaluate(x)
        # Below this a change of the loss is rounding, and a step is too short to show in it.
        noise = 1e-10 * (abs(loss) + self.extent(x) * self.slope(gradient))
        least_extent, previous, earlier, idle = 1e-6 * math.sqrt(abs(loss)), math.inf, None, 0
        for _ in range(_MOST_NEWTON_STEPS):
            local = self.curvature(x)
            step = local.newton_step(gradient, x)
            size, extent = self.length(step), max(self.extent(x), least_extent)
            steady = earlier is not None and math.isclose(local.along(step), earlier.along(step), rel_tol=0.01)
            if size <= 1e-15 * extent or (steady and (size <= 1e-9 * extent or previous <= size <= 1e-7 * extent)):
                x = x + step
                return x, *self.evaluate(x), local
            for halvings in range(1, 32):
                trial_loss, trial_gradient = self.evaluate(x + step)
                if trial_loss <= loss + noise or (size <= 1e-6 * extent and trial_loss < math.inf):
                    break
                step /= 2 ** min(halvings, 4)
            else:
                break
            # Steps that neither shrink nor gain anything are following a loss that has levelled off.
            is_idle = size > 0.8 * previous and loss - trial_loss <= noise + 1e-14 * self.first_slope**2
            if (idle := idle + is_idle) > _MOST_IDLE_STEPS:
                break
            x, loss, gradient, previous, earlier = x + step, trial_loss, trial_gradient, size, local
        raise _not_found("Newton's steps do not settle")

    def require_minimum(self, x: Array, loss: float, gradient: Array, local: Curvature) -> None:
        if local.is_saddle():
            raise ConvergenceError("the search ended at a saddle point, not a minimum: pass another start=")
        extent = self.extent(x) or 1.0
        travelled = self.metric.whiten(x - self.start)
        probes = [self.random.standard_normal(len(x)), *([travelled] if travelled.any() else [])]

        def ends(direction: Array, distance: float) -> list[tuple[Array, float, Array]]:
            move = direction * (distance / self.length(direction))
            return [(side, *self.evaluate(x + side)) for side in (move, -move)]

        def rises(direction: Array, distance: float) -> list[float]:
            """The outward slope on each side, as a share of what the curvature at the start would give."""
            found = ends(direction, distance)
            return [float(side @ slope / distance / distance) if at < math.inf else at for side, at, slope in found]

        if local.is_regular():
            # The usual case: where the curvature has fallen most, the gradient still answers as the Hessian says.
            weakest = local.solve(self.metric.unwhiten_gradient(probes[-1]))
            expected = local.along(weakest) / self.length(weakest) ** 2
            if all(expected / 2 < found < 2 * expected for found in rises(weakest, 1e-5 * extent)):
                return

        # Some directions have no curvature. Any slope beyond rounding would lead far along them.
        usual = max(self.first_slope, self.length(self.start))
        unanswered = np.linalg.norm((gradient - local.times(local.solve(gradient))) / self.metric.scales)
        if self.slope(gradient) > 1e-11 * usual or unanswered > 1e-14 * max(usual, math.sqrt(abs(loss))):
            raise _not_found("the gradient does not vanish")
        # Where derivatives underflow, a plateau looks like a valley of minima.
        if (lost := local.vanished).any():
            outward = np.min([side * slope for side, _, slope in ends(lost.astype(float), 0.01 * extent)], axis=0)
            if gradient[lost].any() or self.f.reached(probes[0])[lost & ~(outward > 0)].any():
                raise _not_found("to working precision, the loss is flat in some entry of the unknown")
        # The loss must be constant along them, or rise at once on both sides.
        for probe in probes:
            flat = local.flat_part(probe, self.metric)
            near, far = rises(flat, 0.01 * extent), rises(flat, 2 * extent)
            if min(near) < -1e-8 or (min(near) < 1e-10 and max(map(abs, far)) > 1e-8):
                raise _not_found()

    def lower_point(self, x: Array, loss: float) -> Array | None:
        """A far point with a lower loss, if a few tries find one: the minimum may be a dip in an endless slope."""
        direction = self.metric.unwhiten(self.random.standard_normal(len(x)))
        extent = self.extent(x) or 1.0
        for distance in (3.0, -3.0, 100.0, -100.0, 1e5, -1e5):
            point = x + direction * (distance * extent / self.length(direction))
            try:
                if self.f.loss(point) < loss - 1e-6 * (abs(loss) + abs(distance) * extent**2):
                    return point
            except MatrixcookError:
                continue
        return None
