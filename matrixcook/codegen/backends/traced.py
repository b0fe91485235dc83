"""What JAX and PyTorch share: standalone source, run on their arrays, so that their own tools can transform it."""

import builtins
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

import numpy as np

from matrixcook.codegen.backends.base import Compiled, Layout
from matrixcook.codegen.kernels import pools, structure
from matrixcook.codegen.planning.context import Context
from matrixcook.codegen.planning.planner import plan
from matrixcook.codegen.source import dialects
from matrixcook.codegen.source.standalone import RECIPES
from matrixcook.errors import SingularMatrixError, UnsupportedError

_TEMPLATES = dialects.STANDALONE | {
    "number": "np.asarray({value})",
    "pi": "np.asarray(np.pi)",
    "size": "np.asarray(float({n}))",
    "definite_eigh": "({0}, {name})",
    "logm": "of_definite(np.log, dlogm, *{0})",
    "sqrtm": "of_definite(np.sqrt, dsqrtm, *{0})",
    "dlogm": "dlogm(*spectrum(*{0}), {1})",
    "dsqrtm": "dsqrtm(*spectrum(*{0}), {1})",
}
_SINGULAR = "is singular, or not definite, to working precision"


class TracedFunction(Compiled):
    """Numbers are checked whenever they are known. Under a trace they are not, and a singular matrix gives NaN."""

    def _libraries(self, like: Any) -> dict[str, Any]:
        """`np`, `linalg` and `special` for arrays of the type, and on the device, of this one."""
        raise NotImplementedError

    def _as_arrays(self, values: Sequence[Any]) -> list[Any]:
        """The arguments as arrays of one floating type."""
        raise NotImplementedError

    def _known(self, array: Any) -> np.ndarray | None:
        raise NotImplementedError

    def _with_derivative(self, function: Callable[[Any], Any], derivative: Callable[[Any, Any], Any], a: Any) -> Any:
        """function(a), which the library differentiates by the self-adjoint derivative(a, direction)."""
        raise NotImplementedError

    def _converted(self, values: Sequence[Any]) -> tuple[list[Any], tuple[Any, ...]]:
        arrays = self._as_arrays(values)
        for place in self._signature.indices:
            arrays[place] = np.asarray(values[place])
        return arrays, tuple((array.shape, array.dtype) for array in arrays)

    def _runner(self, layout: Layout, arrays: list[Any]) -> Callable[..., Any]:
        steps = plan(self._formulas, Context(layout.sizes, may_assume=False))
        for step in steps.steps:
            if step.kernel.startswith("higher_"):
                raise UnsupportedError(
                    f"only NumPy can take {step.kernel.removeprefix('higher_')} along two directions"
                )
        like = next((array for array in arrays if not isinstance(array, np.ndarray)), None)
        scope: dict[str, Any] = self._libraries(like) | {"__builtins__": builtins}

        def require(value: Any, is_regular: Any, name: str, fault: str = _SINGULAR) -> Any:
            known = is_regular if isinstance(is_regular, bool) else self._known(is_regular)
            if known is None:
                return scope["np"].where(is_regular, value, float("nan"))
            if not known:
                raise SingularMatrixError(f"{name} {fault}")
            return value

        def check_declared(array: Any, *options: Any) -> None:
            if (known := self._known(array)) is not None:
                structure.check_declared(known.astype(float, copy=False), *options)

        def spectrum(matrix: Any, name: str) -> tuple[Any, Any]:
            """Beside a repeated eigenvalue the library's derivative of this is noise, so there it is made NaN."""
            xp, (values, vectors) = scope["np"], scope["definite_eigh"](matrix, name)
            is_close = xp.any(values[1:] - values[:-1] < xp.finfo(values.dtype).eps ** 0.5 * values[1:])
            zero_without_a_slope = 0 * xp.sqrt(xp.where(is_close, values - values, xp.ones_like(values)))
            return values + zero_without_a_slope, vectors

        def of_definite(function: Any, derivative: Any, matrix: Any, name: str) -> Any:
            """The libraries' own derivatives go through the eigenvectors, and fail at a repeated eigenvalue."""
            return self._with_derivative(
                lambda a: scope["spectral"](function, *scope["definite_eigh"](a, name)),
                lambda a, step: derivative(*spectrum(a, name), (step + step.T) / 2),
                (matrix + matrix.T) / 2,
            )

        scope |= {name: FunctionType(f.__code__, scope, name, f.__defaults__) for name, f in RECIPES.items()}
        scope |= {
            "require": require,
            "check_declared": check_declared,
            "spectrum": spectrum,
            "of_definite": of_definite,
            "pool": pools.NUMPY,
        }
        return self._function(steps, layout, _TEMPLATES, scope)


class Namespace:
    """A module with some of its names replaced."""

    def __init__(self, module: Any, **replacements: Any) -> None:
        self._module = module
        vars(self).update(replacements)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)
