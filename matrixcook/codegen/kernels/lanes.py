"""A product with a vector, for a matrix that must come from main memory.

The BLAS reads four rows side by side. If they are short and adjacent they share a page, and the processor fetches
ahead badly, so here each of the four comes from its own quarter of the matrix.
"""

import numpy as np

from matrixcook.codegen.kernels.pools import Array

_LANES = 4
_FEW_ROWS = 500  # `matmul` lets other threads run only for a longer result

# Shorter rows do not repay a call for every four. For longer ones OpenBLAS's gemv takes a buffer under a lock.
LANE_COLUMNS = range(60, 237)


def product_in_lanes(a: Array, x: Array) -> Array:
    rest = len(a) % _LANES
    whole = len(a) - rest
    if whole <= _FEW_ROWS or not (a.flags.c_contiguous and x.flags.c_contiguous):
        return a.dot(x)
    result = np.empty(len(a))
    np.matmul(a[:whole].reshape(_LANES, -1, len(x)).swapaxes(0, 1), x, result[:whole].reshape(_LANES, -1).T)
    if rest:
        result[whole:] = a[whole:].dot(x)
    return result
