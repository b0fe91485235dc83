"""One pass over tall data, a block of rows at a time."""

import itertools
import math
import operator
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from matrixcook.codegen.kernels.pools import Array
from matrixcook.codegen.kernels.threads import over_shares, stretches, thread_count, totals

_directions = itertools.cycle((1, -1))


def over_row_blocks(
    body: Callable[..., Sequence[Array]],
    rows: int,
    axes: tuple[int, ...],
    stacked: tuple[tuple[int, tuple[int, ...]], ...],
    may_turn: bool,
    *arrays: Array,
) -> dict[int, Array]:
    """What `body` gives for all the rows, from blocks of at most so many. `axes` says where each array has its rows.

    The first results have rows themselves, and `stacked` gives that axis and the shape of each. The rest are sums.
    They are keyed by place, so that each can be taken out, and freed, by itself.

    With `may_turn`, every other pass runs backwards, and so starts on the rows that the last one left in cache. The
    blocks' sums are then kept, to be added in the same order.
    """
    direction = next(_directions) if may_turn else 1
    threads, length = thread_count(), arrays[0].shape[axes[0]]
    blocks = stretches(length, threads * math.ceil(length / rows / threads / block_growth(threads)))
    wholes = [np.empty(shape[::-1]).T if axis else np.empty(shape) for axis, shape in stacked]

    def storing(targets: Sequence[Array], values: Sequence[Array]) -> Sequence[Array]:
        for target, value in zip(targets, values, strict=False):
            target[...] = value
        return values[len(targets) :]

    def over(share: slice) -> Sequence[Array]:
        mine = blocks[share][::direction]
        values = map(body, *[_cut(array, axis, mine) for array, axis in zip(arrays, axes, strict=True)])
        if stacked:
            targets = [_cut(whole, axis, mine) for whole, (axis, _) in zip(wholes, stacked, strict=True)]
            values = map(storing, zip(*targets, strict=True), values)
        return totals(values if direction == 1 else reversed([*values]))

    return dict(enumerate([*wholes, *over_shares(over, len(blocks))]))


def block_growth(threads: int) -> int:
    """With more threads each must run for longer between its turns at the interpreter."""
    return max(1, threads // 2)


def _cut(array: Array, axis: int, blocks: Sequence[slice]) -> Iterable[Array]:
    """Views of an array that is contiguous in either order. Of any other, each block is copied once for all steps."""
    views = map(array.__getitem__, [(slice(None), block) for block in blocks] if axis else blocks)
    return views if array.flags.forc else map(operator.methodcaller("copy", "K"), views)
