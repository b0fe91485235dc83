"""Whether a rewriting rested on a matrix being definite.

Compiled code tests every other declaration on each call. Definiteness costs a factorisation, so it is tested only
where a result depends on it, as 2Sx does when it is the gradient of abs(x'Sx).
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from matrixcook.algebra import build
from matrixcook.algebra.nodes import Node
from matrixcook.algebra.normal import normal
from matrixcook.algebra.simplify import is_large
from matrixcook.algebra.traversal import substitute, symbols_of
from matrixcook.errors import MatrixcookError

_DEFINITE = frozenset(("spd", "psd"))


class Premise(NamedTuple):
    """That the symbol of this name is "spd", or "psd"."""

    name: str
    declaration: str


def _definite(*nodes: Node) -> list[Node]:
    return [symbol for symbol in symbols_of(*nodes) if _DEFINITE.intersection(symbol.data.properties)]


def premises_about(nodes: Sequence[Node], declaration: str) -> frozenset[Premise]:
    """One for each symbol that is declared definite, and no stricter than its declaration."""
    return frozenset(Premise(s.name, declaration if "spd" in s.data.properties else "psd") for s in _definite(*nodes))


def relied_on(operation: Callable[..., Node], operands: Sequence[Node], result: Node) -> frozenset[Premise]:
    """What an operation needed of its operands' definite symbols, found by running it again with less declared."""

    def is_same_if_only(declaration: str) -> bool:
        weaker = {s: build.symbol(s.name, s.shape, {*s.data.properties} - _DEFINITE | {declaration}) for s in definite}
        try:
            again, before = operation(*[substitute(node, weaker) for node in operands]), substitute(result, weaker)
            return again is before or not (is_large(again) or is_large(before) or normal(again) is not normal(before))
        except MatrixcookError:
            return False

    definite = _definite(*operands)
    if not definite or [result] == [*operands] or is_same_if_only("symmetric"):
        return frozenset()
    return premises_about(operands, "psd" if is_same_if_only("psd") else "spd")


def after_replacing(premises: frozenset[Premise], changes: Sequence[tuple[Node, Node]]) -> frozenset[Premise]:
    """What a symbol owed passes to the definite symbols in its replacement. Nothing will test a positive one now."""
    replaced = {old.name: new for old, new in changes if old.op == "symbol"}
    positive = [new for old, new in changes if old.op == "symbol" and "positive" in old.data.properties]
    passed = [premises_about([replaced[p.name]], p.declaration) if p.name in replaced else {p} for p in premises]
    return premises_about(positive, "psd").union(*passed)


def demanded(premises: frozenset[Premise], symbol: Node) -> str | None:
    """The most that a symbol must be: "spd", "psd" or nothing."""
    return next((name for name in ("spd", "psd") if Premise(symbol.name, name) in premises), None)
