"""tanh for processors with AVX2 and no AVX-512, where NumPy's takes as long as the products of a network's layer."""

import functools

import numpy as np

from matrixcook.codegen.kernels.pools import Array
from matrixcook.codegen.kernels.processor import HAS_ONLY_AVX2

_FEW, _CACHED = 2000, 40_000  # entries
_SATURATED, _STEP = 20, 2.0**-11
_ROUNDER = np.float64(1.5 * 2**52 * _STEP)  # a sum with it is a whole number of steps, which its last bits count
_FIRST = (_ROUNDER - _SATURATED).view(np.int64)


@functools.cache
def _table() -> Array:
    # Negated, so that the zero is negative: only that one leaves the sign of a zero that is added to it.
    return -np.tanh(np.arange(_SATURATED, -_SATURATED - _STEP, -_STEP))


def tanh(x: Array, overwrite: bool = False) -> Array:
    """Within four units of the last place."""
    if not HAS_ONLY_AVX2 or getattr(x, "size", 1) < _FEW or not x.flags.forc:
        return np.tanh(x, x if overwrite else None)
    out = x if overwrite else np.empty_like(x)
    entries, results = x.ravel("K"), out.ravel("K")
    with np.errstate(under="ignore"):
        for first in range(0, x.size, _CACHED):
            _by_table(entries[first : first + _CACHED], results[first : first + _CACHED])
    return out


def _by_table(x: Array, out: Array) -> None:
    """The addition theorem for a + r, with tanh(a) from a table and tanh(r) = r/q, q = 1 + r²/3, true to rounding."""
    r = x.clip(-_SATURATED, _SATURATED, out)
    rounded = r + _ROUNDER
    q = rounded - _ROUNDER
    r -= q
    places = rounded.view(np.int64)
    places -= _FIRST
    t = _table().take(places, mode="clip")  # NaN is out of range
    np.square(r, q)
    q *= 1 / 3
    q += 1.0
    denominator = np.multiply(t, r, rounded)
    denominator += q
    q *= t
    r += q
    r /= denominator
