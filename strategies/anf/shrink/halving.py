"""Moves for large scripts. Each takes away a half, then a quarter and so on, so a threshold is found in few tries."""

from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple, replace

from ....oracle.anf.calls import Call, Script
from ....oracle.anf.model import Module, NodeId, Parameter, ScalarValue
from ....oracle.anf.names import HOST, OPTIMIZER
from ...plainer import FEW, cuts
from ...reduce import lower
from ..generate.keys import RESERVED
from ..signatures import SIGNATURES
from .edits import bypassed

LONG = 8
"""Lists with more entries are cut together."""
_WORDS = {*RESERVED, *OPTIMIZER, *HOST}


def halved(script: Script, shown: list[NodeId]) -> Iterator[Script]:
    yield from _shorter_lists(script)
    if len(shown) > LONG:
        yield from _fewer_nodes(script, shown)
    yield from _lower_magnitudes(script)


def _rewritten(script: Script, change: Callable[[Any], Any]) -> Script:
    """`change` applied, inside out, to everything that the nodes, primitives, graphs and calls hold."""

    def visit(part: Any) -> Any:
        if isinstance(part, Call):
            return change(Call(part.function, tuple(map(visit, part.args))))
        if isinstance(part, Struct):
            return change(type(part)(*map(visit, astuple(part))))
        if isinstance(part, dict):
            return change({change(key): visit(value) for key, value in part.items()})
        return change(tuple(map(visit, part)) if isinstance(part, tuple) else part)

    module = Module(*(tuple(map(visit, table)) for table in astuple(script.module)))
    return Script(module, script.settings, tuple(map(visit, script.calls)))


def _parts(script: Script) -> list[Any]:
    found: list[Any] = []

    def keep(part: Any) -> Any:
        found.append(part)
        return part

    _rewritten(script, keep)
    return found


def _length(part: object) -> int:
    """Of a list, a map or a made-up name; otherwise 0."""
    is_name = isinstance(part, str) and len(part) > 2 * LONG and part not in _WORDS and not part.isdecimal()
    return len(part) if isinstance(part, tuple | dict | str) and (is_name or not isinstance(part, str)) else 0


def _shorter_lists(script: Script) -> Iterator[Script]:
    """The longest lists are cut together, since they mostly must agree: args with a type, dims with their bounds."""
    longest = max(map(_length, _parts(script)), default=0)
    if longest <= LONG:
        return
    for kept in (0, -1):
        yield _levelled(script, kept)
    for cut in cuts(longest):
        yield _cut(script, cut, longest, moves_indexes=True)
        yield _cut(script, cut, longest, moves_indexes=False)


def _levelled(script: Script, kept: int) -> Script:
    """In each long list, all entries but the last become the one at position `kept`."""

    def level(part: Any) -> Any:
        return (part[kept],) * (len(part) - 1) + part[-1:] if isinstance(part, tuple) and len(part) > LONG else part

    return _rewritten(script, level)


def _cut(script: Script, cut: range, longest: int, moves_indexes: bool) -> Script:
    def moved(index: Any) -> Any:
        return index - min(len(cut), index - cut.start) if type(index) is int and index > cut.start else index

    def change(part: Any) -> Any:
        if _length(part) >= max(longest - 1, LONG + 1):
            items = list(part.items()) if isinstance(part, dict) else part
            return type(part)(items[: cut.start] + items[cut.stop :])
        if moves_indexes and isinstance(part, ScalarValue):
            return ScalarValue(moved(part.value))
        if moves_indexes and isinstance(part, Call):
            pairs: Any = zip(SIGNATURES[part.function].kinds, part.args, strict=True)
            args = (
                moved(arg) if kind == "index" else tuple(map(moved, arg)) if kind == "indexes" else arg
                for kind, arg in pairs
            )
            return Call(part.function, tuple(args))
        return part

    return _rewritten(script, change)


def _fewer_nodes(script: Script, shown: list[NodeId]) -> Iterator[Script]:
    module = script.module
    for name in dict.fromkeys(map(module.op_name, shown)):
        yield bypassed(script, {id for id in shown if module.op_name(id) == name})
    if len(shown) > FEW:
        leaves = {id for id in shown if not getattr(module.nodes[id], "args", ())}
        nodes = (Parameter(abstract=node.abstract) if id in leaves else node for id, node in enumerate(module.nodes))
        yield replace(script, module=replace(module, nodes=tuple(nodes)))
    for cut in cuts(len(shown)):
        yield bypassed(script, set(shown[cut.start : cut.stop]))


def _lower_magnitudes(script: Script) -> Iterator[Script]:
    """A large integer becomes a power of two or the number after one, wherever it occurs. No id is that large."""
    floor = max(LONG * LONG, *map(len, astuple(script.module)))
    for old in sorted({abs(part) for part in _parts(script) if type(part) is int and abs(part) > floor}, reverse=True):
        for bits in lower(old.bit_length()):
            for new in (1 << bits, (1 << bits) + 1):
                yield _renumbered(script, old, new)


def _renumbered(script: Script, old: int, new: int) -> Script:
    return _rewritten(script, lambda part: part // old * new if type(part) is int and abs(part) == old else part)
