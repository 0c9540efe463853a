"""Smaller variants that change what functions take and return, and so touch callers and callees at once."""

from collections import defaultdict
from collections.abc import Iterator

from ....oracle.programs.model import FunctionId, Program, Signature, Step, Tuple, Type, ValueId
from ....oracle.programs.sites import branch, site
from ...reduce import spread
from .editing import Edit, retyped
from .facts import MANY, Facts, pieces

Parameter = tuple[FunctionId, int]

Giving = tuple[FunctionId, ValueId, int]
"""A call or partial, by its function and value, and a position among its args."""


def without_unused_parameters(facts: Facts) -> Iterator[Program]:
    yield _without_unused(facts.program)


def _without_unused(program: Program) -> Program:
    givings, unused = _givings(program), set()
    for number, function in enumerate(program.functions):
        used = {function.output, *(arg for node in function.nodes for arg in node.args)}
        unused |= {(number, position) for position in range(len(function.parameters)) if position not in used}
    while (
        needed := {each for targets in givings.values() if not unused.issuperset(targets) for each in targets} & unused
    ):
        unused -= needed
    return _without(program, givings, unused, prefer_constant=False)


def fewer_parameters(facts: Facts) -> Iterator[Program]:
    """Parameters go: with all that they are handed on to, with those of them in the same position, and alone."""
    program, givings = facts.program, _givings(facts.program)
    together: dict[Parameter, list[Parameter]] = defaultdict(list)
    handed_on: dict[Parameter, list[Parameter]] = defaultdict(list)
    in_place: dict[Parameter, list[Parameter]] = defaultdict(list)
    for giving, targets in givings.items():
        source = giving[0], _given(program, giving)
        handed_on[source] += targets
        in_place[source] += (target for target in targets if target[1] == source[1])
        for target in targets:
            together[target] += targets
    widest = sorted(range(len(program.functions)), key=lambda number: -len(program.functions[number].parameters))
    for number in widest[:MANY]:
        for chunk in pieces(len(program.functions[number].parameters)):
            for links in ((together, handed_on), (together, in_place), (together,)):
                pending = [(number, position) for position in chunk]
                gone = set(pending)
                for parameter in pending:
                    pending += (new := {each for linked in links for each in linked[parameter]} - gone)
                    gone |= new
                yield from (_without(program, givings, gone, prefer_constant) for prefer_constant in (False, True))


def simpler_types(facts: Facts) -> Iterator[Program]:
    program, types = facts.program, facts.types
    wholes = list(dict.fromkeys(type_ for values in types for type_ in values if isinstance(type_, Tuple | Signature)))
    for whole in spread(wholes, MANY):
        if isinstance(whole, Tuple):
            positions = range(len(whole.elements))
            for position in spread(positions, MANY):
                yield _with_elements(program, types, whole, [position], unwrap=True)
            for chunk in pieces(len(positions)):
                if kept := [position for position in positions if position not in chunk]:
                    narrower = _with_elements(program, types, whole, kept)
                    yield from (narrower, _without_unused(narrower))
            if whole.elements == ("int", "int"):
                yield _with_elements(program, types, whole, [0, 1], unwrap=True)
        elif whole.parameters and facts.is_small:
            yield _with_int_for(program, types, whole)


def unbound(facts: Facts) -> Iterator[Program]:
    """The branches of a choice lose their partials: each takes all that any of them was given, from the call."""
    program = facts.program
    for number, value, _ in facts.nodes if facts.is_small else ():
        found = site(program.functions[number], value)
        if found and found.selector is not None and all(callee != number for callee, _ in found.branches):
            shared = list(dict.fromkeys(arg for each in found.branches for arg in each.args))
            edit = Edit(program)
            for callee, args in dict(found.branches).items():
                edit[callee].parameters.clear()
                parameters = [edit[callee].add_parameter(facts.types[number][arg]) for arg in shared]
                for position, arg in enumerate(args):
                    edit[callee].substitute(position, parameters[shared.index(arg)])
            named = [edit[number].insert(Step("function", (), callee), value) for callee, _ in found.branches]
            choice = edit[number].insert(Step(found.kind, (found.selector, *named)), value)
            edit[number].nodes[value] = Step("call", (choice, *shared))
            yield edit.finished()


def _givings(program: Program) -> dict[Giving, list[Parameter]]:
    """The parameters that each argument goes to, where its own function shows that."""
    givings = {}
    for number, function in enumerate(program.functions):
        for value, node in function.numbered():
            found = site(function, value)
            bound = branch(function, value) if node.op == "partial" else None
            branches = found.branches if found else (bound,) if bound else ()
            for position in range(1, len(node.args)) if branches else ():
                offset = position - len(node.args)
                givings[number, value, position] = [(callee, len(args) + offset) for callee, args in branches]
    return givings


def _given(program: Program, giving: Giving) -> ValueId:
    number, value, position = giving
    function = program.functions[number]
    return function.nodes[value - len(function.parameters)].args[position]


def _without(
    program: Program, givings: dict[Giving, list[Parameter]], gone: set[Parameter], prefer_constant: bool
) -> Program:
    """What used one of these parameters gets another parameter, or a constant."""
    edit = Edit(program)
    dropped_args: dict[tuple[FunctionId, ValueId], list[int]] = defaultdict(list)
    for (number, value, position), targets in givings.items():
        if targets[0] in gone:
            dropped_args[number, value].append(position)
    for (number, value), positions in dropped_args.items():
        edit[number].drop_args(value, positions)
    dropped = [(number, position, edit[number].parameters.pop(position)) for number, position in sorted(gone)]
    for number, position, type_ in dropped:
        other = next((other for other, kind in edit[number].parameters.items() if kind == type_), None)
        if other is not None and not prefer_constant:
            edit[number].substitute(position, other)
        elif type_ == "int":
            edit[number].substitute(position, edit[number].insert(Step("constant", (), 1)))
    return edit.finished()


def _retyped(program: Program, old: Type, new: Type) -> Edit:
    return Edit(retyped(program, lambda type_: new if type_ == old else type_))


def _with_elements(
    program: Program, types: list[list[Type]], whole: Tuple, kept: list[int], *, unwrap: bool = False
) -> Program:
    """Every tuple of one type keeps only some elements. `unwrap` puts the only one, or the sum of two, in its place."""
    elements = [whole.elements[position] for position in kept]
    edit = _retyped(program, whole, elements[0] if unwrap else Tuple(tuple(elements)))
    for number, function in enumerate(program.functions):
        for value, node in function.numbered():
            if node.op == "tuple" and types[number][value] == whole:
                edit[number].nodes[value] = Step("tuple", tuple(node.args[position] for position in kept))
                if unwrap and len(kept) == 2:
                    edit[number].nodes[value] = Step("add", edit[number].nodes[value].args)
                elif unwrap:
                    edit[number].substitute(value, node.args[kept[0]])
            elif node.op == "item" and types[number][node.args[0]] == whole:
                edit[number].nodes[value] = Step("item", node.args, kept.index(node.value) if node.value in kept else 0)
                if unwrap:
                    edit[number].substitute(value, node.args[0])
    return edit.finished()


def _with_int_for(program: Program, types: list[list[Type]], signature: Signature) -> Program:
    """Functions of one type that are passed around become ints: what they had bound. To call one is to add."""
    edit = _retyped(program, signature, "int")
    for number, function in enumerate(program.functions):
        stand_ins: dict[ValueId, ValueId] = {}
        for value, node in function.numbered():
            if types[number][value] == signature and node.op in ("function", "partial"):
                ints = [arg for arg in node.args if types[number][arg] == "int"]
                stand_ins[value] = ints[-1] if ints else edit[number].insert(Step("constant", (), 1))
            elif node.op == "call" and types[number][node.args[0]] == signature and not site(function, value):
                edit[number].nodes[value] = Step("add", (stand_ins.get(node.args[0], node.args[0]), node.args[1]))
            elif node.op in ("call", "partial", "tuple"):
                first = node.op != "tuple"
                args = (*node.args[:first], *(stand_ins.get(arg, arg) for arg in node.args[first:]))
                edit[number].nodes[value] = Step(node.op, args)
        if function.output in stand_ins:
            edit[number].output = stand_ins[function.output]
    return edit.finished()
