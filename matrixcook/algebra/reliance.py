"""Whether a rewriting rested on a matrix being definite.

Compiled code tests every other declaration on each call. Definiteness costs a factorisation, so it is tested only
where a result depends on it, as 2Sx does when it is the gradient of abs(x'Sx).
"""

from collections.abc import Callable, Sequence
from contextlib import suppress

from matrixcook.algebra import build
from matrixcook.algebra.nodes import Node
from matrixcook.algebra.normal import normal
from matrixcook.algebra.simplify import is_large
from matrixcook.algebra.traversal import substitute, symbols_of
from matrixcook.errors import MatrixcookError

_DEFINITE = frozenset(("spd", "psd"))


def _definite(*nodes: Node) -> list[Node]:
    return [symbol for symbol in symbols_of(*nodes) if _DEFINITE.intersection(symbol.data.properties)]


def definite_names(*nodes: Node) -> frozenset[str]:
    return frozenset(symbol.name for symbol in _definite(*nodes))


def relied_on(operation: Callable[..., Node], operands: Sequence[Node], result: Node) -> frozenset[str]:
    """The definite symbols of the operands, unless the operation has the same result when they are only symmetric."""
    definite = _definite(*operands)
    if not definite or [result] == [*operands]:
        return frozenset()
    weaker = {s: build.symbol(s.name, s.shape, {*s.data.properties, "symmetric"} - _DEFINITE) for s in definite}
    with suppress(MatrixcookError):
        again, before = operation(*[substitute(operand, weaker) for operand in operands]), substitute(result, weaker)
        if again is before or not (is_large(again) or is_large(before) or normal(again) is not normal(before)):
            return frozenset()
    return definite_names(*operands)
