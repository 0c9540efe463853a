"""Moves on one node at a time."""

from collections.abc import Iterator
from itertools import combinations

from msgspec.structs import replace

from ....oracle.programs.model import ROOT, Program, Step
from ....oracle.programs.sites import site
from ...reduce import replaced, spread
from .cutting import is_data, stand_in
from .editing import Edit, substituted, with_node
from .facts import MANY, Facts, pieces

_VERY_SMALL = 18
"""In nodes. Only up to here is it affordable to try each value in each place."""


def without_control(facts: Facts) -> Iterator[Program]:
    """A call, or a node that nothing uses, goes; a choice becomes one of its branches."""
    program, types = facts.program, facts.types
    for number, value, node in facts.nodes:
        edit = Edit(program)
        if (
            node.op == "call"
            and (other := stand_in(edit, number, value, types[number][value], types[number])) is not None
        ):
            edit[number].substitute(value, other)
            yield edit.finished()
        elif value in edit[number].kept:
            edit[number].kept.remove(value)
            yield edit.finished()
        if node.op in ("switch", "switch_layer"):
            for position in facts.taken(number, node)[:MANY] or [1]:
                yield substituted(program, number, value, node.args[position])


def bypassed(facts: Facts) -> Iterator[Program]:
    """A node gives way to one of its operands, and an item to the element that it fetches."""
    program, types = facts.program, facts.types
    for number, value, node in facts.nodes:
        whole = program.functions[number].node(node.args[0]) if node.op == "item" else None
        operands = [whole.args[node.value]] if whole and whole.op == "tuple" else node.args
        for arg in spread([arg for arg in operands if types[number][arg] == types[number][value]], MANY):
            yield substituted(program, number, value, arg)


def unread(facts: Facts) -> Iterator[Program]:
    """The root's result, or a node that it does not use, goes; but the operands are still computed."""
    program, root = facts.program, facts.program.functions[ROOT]
    last = root.node(root.output)
    operands = [arg for arg in last.args if root.node(arg)] if last and facts.is_small else []
    unused = [value for value in Edit(program)[ROOT].kept if root.nodes[value - len(root.parameters)].args]
    for value in (
        spread([each for each in range(root.output) if is_data(facts.types[ROOT][each])], MANY) if operands else ()
    ):
        edit = Edit(program)
        edit[ROOT].kept.update(operands)
        edit[ROOT].output, edit[ROOT].result = value, facts.types[ROOT][value]
        yield edit.finished()
    for value in sorted(unused) if facts.is_small else ():
        edit = Edit(program)
        edit[ROOT].kept = (edit[ROOT].kept - {value}) | {arg for arg in edit[ROOT].nodes[value].args if root.node(arg)}
        yield edit.finished()


def inlined(facts: Facts) -> Iterator[Program]:
    """A call becomes the body of its callee."""
    program = facts.program
    for number, value, _ in facts.nodes:
        if found := site(program.functions[number], value):
            for callee, args in spread(found.branches, MANY):
                edit = Edit(program)
                edit[number].inline(value, program.functions[callee], args)
                yield edit.finished()


def computed_ahead(facts: Facts) -> Iterator[Program]:
    """A node, be it a call, becomes a value that it had: an input in the root, and a constant elsewhere."""
    for number, value, node in facts.nodes:
        runs = facts.runs.get(number, [])
        for values in runs[:1] + runs[1:][-1:] if node.op != "function" else ():
            edit = Edit(facts.program)
            edit[number].substitute(value, edit.given(number, values[value], facts.types[number][value], value))
            yield edit.finished()


def fewer_branches(facts: Facts) -> Iterator[Program]:
    """A `switch_layer` loses branches. Its index stays, or names the branch that it named."""
    program = facts.program
    for number, value, node in spread([each for each in facts.all_nodes if each[2].op == "switch_layer"], MANY):
        for chunk in pieces(len(node.args) - 1):
            kept = [position for position in range(1, len(node.args)) if position - 1 not in chunk]
            branches = [node.args[position] for position in kept]
            yield with_node(program, number, value, Step(node.op, (node.args[0], *branches)))
            for taken in facts.taken(number, node)[:1] if kept else ():
                edit = Edit(program)
                fixed = edit.given(number, kept.index(taken) if taken in kept else len(kept) - 1, "int", value)
                edit[number].nodes[value] = Step(node.op, (fixed, *branches))
                yield edit.finished()


def summed(facts: Facts) -> Iterator[Program]:
    """A call or a choice becomes the sum of two ints that it depended on, so that both stay in use."""
    program, types = facts.program, facts.types
    for number, value, node in facts.nodes if facts.is_small else ():
        if node.op in ("call", "switch") and types[number][value] == "int":
            sources = list(node.args)
            for source in sources:
                if types[number][source] != "int" and (part := program.functions[number].node(source)):
                    sources += [arg for arg in part.args if arg not in sources]
            ints = sorted({each for each in sources if types[number][each] == "int"})
            for pair in combinations(ints[-4:], 2):
                yield with_node(program, number, value, Step("add", pair))


def redirected(facts: Facts) -> Iterator[Program]:
    """A call goes to another function with the same result, and with arguments from those that it had."""
    program = facts.program
    for number, value, node in facts.nodes if facts.is_small else ():
        found = site(program.functions[number], value)
        for other, callee in enumerate(program.functions[1:], 1):
            if node.op == "function":
                yield with_node(program, number, value, Step("function", (), other))
            elif found and found.kind == "call" and (args := found.branches[0].args):
                edit, count = Edit(program), len(callee.parameters)
                named = edit[number].insert(Step("function", (), other), value)
                edit[number].nodes[value] = Step("call", (named, *(*args, *args[:1] * count)[:count]))
                yield edit.finished()


def _alike(facts: Facts, number: int, value: int, before: int) -> list[int]:
    types, most = facts.types[number], MANY if facts.length <= _VERY_SMALL else 2
    return list(spread([other for other in range(before) if other != value and types[other] == types[value]], most))


def exchanged(facts: Facts) -> Iterator[Program]:
    """A value gives way to any earlier one, or to a constant. One that is fetched may be computed instead."""
    program, types = facts.program, facts.types
    for number, value, node in facts.nodes if facts.is_small else ():
        for other in _alike(facts, number, value, value):
            yield substituted(program, number, value, other)
        if types[number][value] == "int" and node.op != "constant":
            yield with_node(program, number, value, Step("constant", (), 1))
        if node.op in ("load", "item") and types[number][value] == "int" and "int" in types[number][:value]:
            yield with_node(program, number, value, Step("add", (types[number].index("int"),) * 2))


def rewired(facts: Facts) -> Iterator[Program]:
    """One use of a value gets another."""
    for number, value, node in facts.nodes if facts.length <= _VERY_SMALL else ():
        for position, arg in spread(list(enumerate(node.args)), MANY):
            for other in _alike(facts, number, arg, value):
                yield with_node(facts.program, number, value, replace(node, args=replaced(node.args, position, other)))
