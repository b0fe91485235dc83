"""Tests that an array is as it was declared. Only that of definiteness costs more than a pass or two over it.

Entries that are not numbers pass, and show in the result, unless the matrix is to be orthogonal.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import linalg

from matrixcook.codegen.kernels.pools import Array, Pool
from matrixcook.codegen.source.recipes import is_definite
from matrixcook.errors import ArgumentError

TOLERANCE = 1e-8  # relative; room for the rounding errors of whatever computed the array
_COARSE_TOLERANCE = 1e-4  # the same for single precision
STRICT_SLACK = -1e-13  # rounding can lift a singular matrix by less than this
_FLOOR = 1e-3  # a row of a singular matrix may hold nothing but the rounding errors of the larger ones
_SMALL = 64


@lru_cache(maxsize=16)
def probe(n: int) -> Array:
    """A fixed vector in general position."""
    vector = np.random.default_rng(n).standard_normal(n)
    vector += np.sign(vector)
    vector.flags.writeable = False
    return vector


def _is_symmetric(a: Array, pool: Pool, tolerance: float, floor: float = _FLOOR) -> bool:
    if len(a) <= _SMALL:
        return a.tobytes() == a.tobytes("F") or _nearly_equal(a, a.T, tolerance, floor)
    # Two products read the matrix in order, which a comparison with its transpose cannot.
    with np.errstate(all="ignore"):
        image, mirror_image = pool.both_ways(a, probe(len(a)))
        agree = (abs(image - mirror_image) - tolerance / 100 * abs(image)).max() <= 0  # not so if either is infinite
    return agree or _nearly_equal(a, a.T, tolerance, floor)


def _nearly_equal(a: Array, mirror: Array, tolerance: float, floor: float = _FLOOR) -> bool:
    """To a tolerance for the entry's own row and column, or to a share `floor` of it for the whole matrix."""
    sizes = np.nan_to_num(abs(a), posinf=0.0)
    scale = np.sqrt(np.maximum(sizes.max(axis=0), sizes.max(axis=1)))
    with np.errstate(invalid="ignore"):
        is_far = abs(a - mirror) > tolerance * np.maximum(scale[:, None] * scale, floor * scale.max() ** 2)
    # A kernel that reads one triangle would not see what is in the other.
    return not is_far.any() and np.array_equal(np.isfinite(a), np.isfinite(mirror))


def symmetric(a: Array, name: str, pool: Pool) -> Array:
    if not _is_symmetric(a, pool, TOLERANCE, floor=0):
        raise ArgumentError(f"{name} must be symmetric positive definite here, but it is not symmetric")
    return a


def _is_orthogonal(a: Array, pool: Pool, tolerance: float) -> bool:
    returned = pool.matmul(pool.matmul(a, probe(len(a))), a)
    return bool(np.all(abs(returned - probe(len(a))) <= tolerance * len(a) ** 0.5))


def _is_definite(a: Array, slack: float) -> bool:
    return is_definite(a, slack) or not np.isfinite(a).all()


def _is_diagonal(a: Array) -> bool:
    n = len(a)
    return not a.ravel("K")[1:].reshape(n - 1, n + 1)[:, :n].any() if a.flags.forc else _is_lower(a) and _is_lower(a.T)


def _is_lower(a: Array) -> bool:
    return linalg.bandwidth(a)[1] == 0


_TESTS: dict[str, Callable[[Array, Pool, float], object]] = {
    "symmetric": _is_symmetric,
    "skew": lambda a, pool, tolerance: _nearly_equal(a, -a.T, tolerance),
    "spd": lambda a, pool, tolerance: not (a.diagonal() <= 0).any(),
    "psd": lambda a, pool, tolerance: not a.diagonal().min() < -tolerance * a.diagonal().max(),
    "diagonal": lambda a, pool, tolerance: _is_diagonal(a),
    "lower": lambda a, pool, tolerance: _is_lower(a),
    "upper": lambda a, pool, tolerance: _is_lower(a.T),
    "orthogonal": _is_orthogonal,
}
_WORDS = {
    "spd": "symmetric positive definite",
    "psd": "symmetric positive semi-definite",
    "lower": "lower triangular",
    "upper": "upper triangular",
    "skew": "skew-symmetric",
}


def _is_positive(a: Array, declared: tuple[str, ...]) -> bool:
    """Whether each entry that the structure leaves free is positive."""
    if "diagonal" in declared:
        a = a.diagonal()
    elif "lower" in declared or "upper" in declared:
        a = (a if "lower" in declared else a.T)[np.tri(len(a), dtype=bool)]
    elif "skew" in declared:
        return True
    return not (a <= 0).any()


def in_words(declaration: str) -> str:
    return _WORDS.get(declaration, declaration)


def _refusal(name: str, declaration: str, lacking: str = "") -> ArgumentError:
    return ArgumentError(f"{name} is declared {in_words(declaration)}, but the value passed is not{lacking}")


def check_declared(
    a: Array, declared: tuple[str, ...], name: str, pool: Pool, is_coarse: bool, in_full: str | None
) -> None:
    """Refuse an argument that is not as declared. Of definiteness it tests the diagonal, and what `in_full` names."""
    a, tolerance = a.reshape(1, 1) if a.ndim == 0 else a, _COARSE_TOLERANCE if is_coarse else TOLERANCE
    for declaration in declared:
        holds = _is_positive(a, declared) if declaration == "positive" else _TESTS[declaration](a, pool, tolerance)
        if not holds:
            raise _refusal(name, declaration)
        if declaration in ("spd", "psd") and "diagonal" not in declared:
            if not _is_symmetric(a, pool, tolerance, _FLOOR * (declaration == "psd")):
                raise _refusal(name, declaration, " symmetric")
            if in_full and not _is_definite(a, STRICT_SLACK if in_full == "spd" else tolerance):
                raise _refusal(name, declaration, " definite" if in_full == "spd" else " even semi-definite")


def check_definite(a: Array, declared: tuple[str, ...], name: str) -> None:
    """The slow test, for finding which argument is to blame for a failed factorisation."""
    for declaration in {"spd", "psd"}.intersection(declared):
        if np.ndim(a) == 2 and not _is_definite(a, TOLERANCE):
            raise _refusal(name, declaration) from None
