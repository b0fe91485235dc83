"""The first lines of standalone source: the sizes that its arguments give, and the tests that those must pass."""

from collections.abc import Callable, Mapping

from matrixcook.algebra.nodes import Node
from matrixcook.algebra.reliance import Premise, demanded
from matrixcook.algebra.sizes import Size
from matrixcook.codegen.kernels.structure import STRICT_SLACK, in_words
from matrixcook.codegen.planning.products import axes
from matrixcook.codegen.signature import Signature
from matrixcook.codegen.source.readable import unbracketed
from matrixcook.codegen.source.writer import INDENT

# When an argument is not as declared.
_ASYMMETRIC = "differ({0}, {0}.T)"
_FAULTS = {
    "symmetric": _ASYMMETRIC,
    "skew": "differ({0}, -{0}.T)",
    "spd": _ASYMMETRIC + " or np.any({0}.diagonal() <= 0)",
    "psd": _ASYMMETRIC + " or {0}.diagonal().min() < -1e-6 * {0}.diagonal().max()",
    "diagonal": "linalg.bandwidth({0}) != (0, 0)",
    "lower": "linalg.bandwidth({0})[1] > 0",
    "upper": "linalg.bandwidth({0})[0] > 0",
    "orthogonal": "differ({0}.T @ {0}, np.eye(len({0})))",
}
_INDEFINITE = {
    "psd": _ASYMMETRIC + " or not is_definite({0}, 1e-6)",
    "spd": _ASYMMETRIC + f" or not is_definite({{0}}, {STRICT_SLACK})",
}
_SCALAR_FAULTS = {
    "skew": "{0} != 0",
    "spd": "{0} <= 0",
    "psd": "{0} < 0",
    "orthogonal": "not abs(abs({0}) - 1) <= 1e-6",
}
# "positive" speaks of the entries that the structure leaves free.
_FREE_ENTRIES = {
    "diagonal": "{0}.diagonal()",
    "lower": "{0}[np.tril_indices_from({0})]",
    "upper": "{0}[np.triu_indices_from({0})]",
}


def size_lines(signature: Signature, names: Mapping[Node, str], spelled: Callable[[Size], str]) -> list[str]:
    lines: dict[int | Size, str] = {}
    for size, (place, axis, multiple, offset) in signature.sources.items():
        parameter = signature.parameters[place]
        name = names[parameter]
        length = f"np.shape({name})[1]" if len(axes(parameter.shape)) == 2 else f"np.size({name})"
        length = length if axis else f"len({name})"
        if (multiple, offset) != (1, 0):
            lines[size] = unbracketed(f"{spelled(size)} = ({length} - {spelled(offset)}) // {spelled(multiple)}")
        elif place in lines:
            lines[place] = f"{spelled(parameter.rows)}, {spelled(size)} = np.shape({name})"
        else:
            lines[place] = f"{spelled(size)} = {length}"
    return list(lines.values())


def argument_lines(
    arrays: Mapping[Node, str], spelled: Callable[[Size], str], unproven: frozenset[Premise]
) -> list[str]:
    lines = []
    for parameter, name in arrays.items():
        shape = unbracketed(f"({''.join(f'{spelled(n)}, ' for n in axes(parameter.shape))})")
        lines.append(f"{name} = checked({name}, {shape}, {name!r})")
    for parameter, name in arrays.items():
        for declaration in parameter.data.properties:
            if fault := _fault(parameter, declaration, demanded(unproven, parameter)):
                message = f"{name} must be {in_words(declaration)}"
                lines += [f"if {fault.format(name)}:", f"{INDENT}raise ValueError({message!r})"]
    return lines


def _fault(parameter: Node, declaration: str, in_full: str | None) -> str | None:
    declared = parameter.data.properties
    if parameter.is_scalar:
        return _SCALAR_FAULTS.get("spd" if declaration == "positive" else declaration)
    if declaration == "positive":
        entries = next((entries for name, entries in _FREE_ENTRIES.items() if name in declared), "{0}")
        return None if "skew" in declared else f"np.any({entries} <= 0)"
    if declaration in ("spd", "psd") and "diagonal" in declared:
        return _FAULTS[declaration].removeprefix(_ASYMMETRIC + " or ")
    return _INDEFINITE[in_full] if in_full and declaration in ("spd", "psd") else _FAULTS[declaration]
