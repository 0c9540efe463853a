"""The bold moves, each of which takes away much of a program. They are guided by its run."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from ....oracle.programs.model import ROOT, Function, FunctionId, Program, Step, Tensor, Tuple, Type, ValueId, leaves
from ....oracle.programs.values import elements_of
from ...reduce import chunks, replaced, spread
from .editing import Edit, tidied, unreached
from .facts import MANY, Facts, Place, pieces

_CONTROL = ("function", "partial", "call", "switch", "switch_layer", "tuple", "item", "load", "assign")
_ORDINARY = 2**15


def without_unreached(facts: Facts) -> Iterator[Program]:
    """The functions that nothing names go: all of them, or some."""
    yield tidied(facts.program)
    unused = sorted(unreached(facts.program))
    for piece in pieces(len(unused)):
        yield tidied(facts.program, kept=unused[: piece.start] + unused[piece.stop :])


def never_executed(facts: Facts) -> Iterator[Program]:
    """Each choice that always went one way becomes that branch; or else it stays, and the others are emptied."""
    program = facts.program
    decided = Edit(program)
    for number, value, node in facts.all_nodes:
        if node.op in ("switch", "switch_layer") and len(taken := facts.taken(number, node)) == 1:
            decided[number].substitute(value, node.args[taken[0]])
    emptied = Edit(program)
    for number, function in enumerate(program.functions):
        for edit in (decided, emptied) if number not in facts.runs else ():
            types = list(function.parameters)
            if (result := stand_in(edit, number, None, function.result, types)) is not None:
                edit[number].output, edit[number].kept = result, set()
    yield decided.finished()
    yield emptied.finished()


def one_kernel(facts: Facts) -> Iterator[Program]:
    """Nothing but one kernel, on operands that it had: for each op, its extreme ones, and any tensors."""
    extremes: dict[tuple[str, bool], tuple[int, Place, list[Any]]] = {}
    for place in facts.all_nodes:
        number, _, node = place
        for values in facts.runs.get(number, ()) if node.args and node.op not in _CONTROL else ():
            operands = [values[arg] for arg in node.args]
            weight = math.prod(1 + max(map(abs, elements_of(each))) for each in operands)
            on_tensors = not all(isinstance(each, int) for each in operands)
            if weight > extremes.get((node.op, on_tensors), (0 if on_tensors else _ORDINARY,))[0]:
                extremes[node.op, on_tensors] = weight, place, operands
    for _, (number, value, node), operands in extremes.values():
        edit = _with_empty_root(facts.program)
        types = facts.types[number]
        args = [edit.given(ROOT, each, types[arg]) for arg, each in zip(node.args, operands, strict=True)]
        yield _returning(edit, edit[ROOT].insert(replace(node, args=tuple(args))), types[value])


def one_call(facts: Facts) -> Iterator[Program]:
    """The root does nothing but repeat the outermost call of some function, or becomes that function."""
    program = facts.program
    for number in spread([number for number in facts.runs if number != ROOT], MANY):
        callee, values = program.functions[number], facts.runs[number][-1]
        for inlined in (True, False):
            edit = _with_empty_root(program)
            args = [edit.given(ROOT, values[position], type_) for position, type_ in enumerate(callee.parameters)]
            call = edit[ROOT].insert(Step("call", (edit[ROOT].insert(Step("function", (), number)), *args)))
            if inlined:
                edit[ROOT].inline(call, callee, args)
            yield _returning(edit, call, callee.result)


def _with_empty_root(program: Program) -> Edit:
    return Edit(Program(replaced(program.functions, ROOT, Function((), "int", (), 0)), (), program.weights))


def _returning(edit: Edit, value: ValueId, type_: Type) -> Program:
    """What the root cannot return selects between two inputs if it is a bool, and is otherwise left unused."""
    if type_ == "bool":
        choice = Step("switch", (value, edit.given(ROOT, 1, "int"), edit.given(ROOT, 0, "int")))
        value, type_ = edit[ROOT].insert(choice), "int"
    elif not is_data(type_):
        edit[ROOT].kept.add(value)
        value, type_ = edit.given(ROOT, 0, "int"), "int"
    edit[ROOT].output, edit[ROOT].result = value, type_
    return edit.finished()


def is_data(type_: Type) -> bool:
    return all(leaf == "int" or isinstance(leaf, Tensor) for leaf in leaves(type_))


def less_returned(facts: Facts) -> Iterator[Program]:
    """The root ends at an earlier value."""
    root, types = facts.program.functions[ROOT], facts.types[ROOT]
    first = max(0, len(root.parameters) - 1)
    earlier = [value for value in range(first, len(types)) if value != root.output]
    earlier = [value for value in earlier if is_data(types[value]) or root.nodes[value - len(types)].op == "partial"]
    for value in spread(earlier, MANY):
        yield _returning(Edit(facts.program), value, types[value])


def in_bulk(facts: Facts) -> Iterator[Program]:
    """Many nodes go at once: all of each sort, then halves, quarters and so on. What ends a recursion stays."""
    steering = _steering(facts)
    sorts: dict[str, list[Place]] = {"kernels": [], "weights": [], "calls": []}
    for number, value, node in facts.all_nodes:
        if (number, value) in steering:
            continue
        if node.op in ("load", "assign"):
            sorts["weights"].append((number, value, node))
        elif node.op == "call" and not _leads_to_recursion(facts, number, value):
            sorts["calls"].append((number, value, node))
        elif node.args and (node.op not in _CONTROL or facts.types[number][value] == "int") and node.op != "call":
            sorts["kernels"].append((number, value, node))
    everything = [place for places in sorts.values() for place in places]
    yield from (_without(facts, places) for places in (everything, *sorts.values()) if len(places) > 1)
    for places in sorts.values():
        for chunk in chunks(len(places), MANY // 2):
            if len(chunk) < len(places) and (len(chunk) > 2 or not facts.is_small):
                yield _without(facts, places[chunk.start : chunk.stop])


def _leads_to_recursion(facts: Facts, number: FunctionId, call: ValueId) -> bool:
    graph = facts.graph
    return any(callee in graph.reach[callee] for callee in graph.callees[number][call])


def _steering(facts: Facts) -> set[tuple[FunctionId, ValueId]]:
    """The values that decide whether a recursion or a loop goes on, as far as the sites show it."""
    program, sites = facts.program, facts.graph.sites
    pending: list[tuple[FunctionId, ValueId]] = []
    givers: dict[FunctionId, list[tuple[FunctionId, Sequence[ValueId]]]] = {}
    for number, calls in enumerate(sites):
        for found in filter(None, calls.values()):
            returns = [number in facts.graph.reach[callee] for callee, _ in found.branches]
            if found.selector is not None and any(returns) and not all(returns):
                pending.append((number, found.selector))
            for callee, args in found.branches:
                givers.setdefault(callee, []).append((number, args))
    steering = set(pending)
    for number, value in pending:
        node = program.functions[number].node(value)
        sources = (
            [(number, arg) for arg in node.args] if node else [(by, args[value]) for by, args in givers.get(number, ())]
        )
        pending += (new := [source for source in dict.fromkeys(sources) if source not in steering])
        steering.update(new)
    return steering


def _without(facts: Facts, places: Sequence[Place]) -> Program:
    edit = Edit(facts.program)
    for number, value, node in places:
        types, function = facts.types[number], facts.program.functions[number]
        alike = [arg for arg in node.args if types[arg] == types[value]]
        varying = [arg for arg in alike if not ((source := function.node(arg)) and source.op == "constant")]
        other = max(varying or alike) if alike else stand_in(edit, number, value, types[value], types)
        if other is not None:
            edit[number].substitute(value, other)
    return edit.finished()


def stand_in(edit: Edit, number: FunctionId, value: ValueId | None, type_: Type, types: list[Type]) -> ValueId | None:
    """A value of the type that can take this one's place, made of the function's first values."""
    if type_ in types and (value is None or types.index(type_) < value):
        return types.index(type_)
    if isinstance(type_, Tuple):
        parts = [stand_in(edit, number, value, element, types) for element in type_.elements]
        found = tuple(part for part in parts if part is not None)
        return edit[number].insert(Step("tuple", found), value) if len(found) == len(parts) else None
    if isinstance(type_, Tensor):
        elements = tuple(range(math.prod(type_.shape)))
        return edit[number].insert(Step("tensor", dims=type_.shape, elements=elements), value)
    return edit[number].insert(Step("constant", (), 1)) if type_ == "int" else None
