"""A product with a vector, for a matrix that must come from main memory.

The BLAS reads four rows side by side. If they are short and adjacent they share a page, and the processor fetches
ahead badly, so here each of the four comes from its own quarter of the matrix.
"""

import numpy as np

from matrixcook.codegen.kernels.pools import Array, threaded_matmul

_LANES = 4
_FEW_ROWS = 500  # `matmul` lets other threads run only for a longer result

# Shorter rows do not repay a call for every four. OpenBLAS's gemv has room on its stack for 256 entries, of which
# it needs rows + columns + 16, and takes a larger buffer under a lock.
LANE_COLUMNS = range(60, 256 - 16 - _LANES + 1)


def product_in_lanes(a: Array, x: Array) -> Array:
    rest = len(a) % _LANES
    whole = len(a) - rest
    if whole <= _FEW_ROWS or not (a.flags.c_contiguous and x.flags.c_contiguous):
        return threaded_matmul(a, x)
    result = np.empty(len(a))  # NumPy 2.3.0 fills a transposed `out` wrongly only in a product of matrices
    np.matmul(a[:whole].reshape(_LANES, -1, len(x)).swapaxes(0, 1), x, result[:whole].reshape(_LANES, -1).T)
    if rest:
        result[whole:] = a[whole:].dot(x)
    return result
