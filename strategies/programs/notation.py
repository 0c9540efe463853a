"""A program with functions as Python source, which does what it does if ints wrap around (docs/rules/programs.md)."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from ...oracle.programs.kernels import KERNELS
from ...oracle.programs.model import ROOT, FunctionId, Program, Signature, Step, Tensor, Tuple, Type, ValueId, type_name
from ...oracle.programs.sites import Branch, Site, site
from ...oracle.programs.values import Array
from .expressions import (
    ATOM,
    COMPARISON,
    CONDITIONAL,
    MAX_WIDTH,
    Expression,
    applied,
    function_name,
    indented,
    literal,
    literals,
)
from .features import CONSTANT_OPS, value_types

MAX_NESTING = 8
"""A branch that lies deeper than this is written as a function of its own."""


def show(program: Program) -> str:
    writer = _Writer(program)
    lines = [f"w{number} = {value}" for number, value in enumerate(program.weights)]
    lines += (line for number in (*writer.top_level[1:], ROOT) for line in writer.definition(number))
    return "\n".join([*lines, launch(program, program.inputs)])


def launch(program: Program, inputs: Sequence[int]) -> str:
    """The call of the root on the inputs of one step."""
    return f"main({', '.join(literals(program.functions[ROOT].parameters, inputs))})"


def function_names(program: Program) -> list[str]:
    """Each function's name in the notation. A block is named after where it stands, as in `f.else`."""
    return _Writer(program).names


@dataclass(frozen=True)
class _Text(Expression):
    ordered: tuple[ValueId, ...] = ()
    """The calls, loads and assigns in it, in the order in which Python would run them."""


def _annotation(sign: str, type_: Type) -> str:
    return f"{sign} {type_name(type_)}" if type_ != "int" else ""


def _tuple(items: Sequence[object]) -> str:
    return f"({', '.join(map(str, items))}{',' * (len(items) == 1)})"


class _Writer:
    def __init__(self, program: Program) -> None:
        self.functions, self.types = program.functions, value_types(program)
        self.uses = [
            Counter([each.output, *(arg for node in each.nodes for arg in node.args)]) for each in self.functions
        ]
        self.ifs = [dict(self._ifs(number)) for number in range(len(self.functions))]
        named = Counter(node.value for each in self.functions for node in each.nodes if node.op == "function")
        blocks = {
            branch.function
            for number, ifs in enumerate(self.ifs)
            for found in ifs.values()
            for branch in found.branches
            if named[branch.function] == 1 and self._loses_nothing_inline(number, branch)
        }
        self.names = [""] * len(self.functions)
        self.top_level: list[FunctionId] = []
        for number in sorted(range(len(self.functions)), key=blocks.__contains__):
            if not self.names[number]:
                self._name(number, function_name(len(self.top_level)), blocks, 0)
                self.top_level.append(number)

    def _ifs(self, number: FunctionId) -> Iterator[tuple[ValueId, Site]]:
        """The switch sites whose switch and partials serve nothing else."""
        function = self.functions[number]
        for value, _ in function.numbered():
            found = site(function, value)
            if (
                found
                and found.kind == "switch"
                and all(self.uses[number][part] == 1 for part in self.parts(number, value))
            ):
                yield value, found

    def parts(self, number: FunctionId, call: ValueId) -> list[ValueId]:
        """The switch, partials and functions that make up a site."""
        parts = [call]
        for part in parts:
            node = self.functions[number].node(part)
            assert node
            parts += node.args[1:] if node.op == "switch" else node.args[:1]
        return parts[1:]

    def _loses_nothing_inline(self, caller: FunctionId, branch: Branch) -> bool:
        """As a block, a branch would not show an unused, repeated or constant argument."""
        given = [self.functions[caller].node(arg) for arg in branch.args]
        return all(
            self.uses[branch.function][position]
            and branch.args.count(arg) == 1
            and not (node and node.op in CONSTANT_OPS)
            for position, (arg, node) in enumerate(zip(branch.args, given, strict=True))
        )

    def _name(self, number: FunctionId, name: str, blocks: set[FunctionId], depth: int) -> None:
        self.names[number] = name
        for position, found in enumerate(self.ifs[number].values(), 1):
            for side, branch in zip(("then", "else"), found.branches, strict=True):
                if branch.function in blocks and not self.names[branch.function] and depth < MAX_NESTING:
                    self._name(branch.function, f"{name}.{side}{position if position > 1 else ''}", blocks, depth + 1)

    def definition(self, number: FunctionId) -> list[str]:
        function = self.functions[number]
        pools = {str: list("nxyz"), Tensor: list("abcd"), Tuple: list("tu"), Signature: list("kj")}
        names, parameters = [], []
        for position, type_ in enumerate(function.parameters):
            names.append(pools[type(type_)].pop(0) if pools[type(type_)] else f"p{position}")
            parameters.append(names[-1] + _annotation(":", type_))
        head = f"def {self.names[number]}({', '.join(parameters)}){_annotation(' ->', function.result)}:"
        body = _Body(self, number, names, (f"v{serial}" for serial in count(1)))
        return [head, *indented(body.ending_in("return "))]


class _Body:
    """The statements of one function. A value that is used once is written where it is used, if the order allows."""

    def __init__(self, writer: _Writer, number: FunctionId, arguments: list[str], variables: Iterator[str]) -> None:
        self.writer, self.number, self.variables = writer, number, variables
        self.function = writer.functions[number]
        self.lines: list[str] = []
        self.texts = {value: _Text(name) for value, name in enumerate(arguments)}
        self.unwritten: list[ValueId] = []
        """The values with a call, load or assign in their text, which is in no line yet."""

    def ending_in(self, prefix: str) -> list[str]:
        """All the lines. The result comes after `prefix`."""
        if not self._write_nodes(prefix):
            result = self._operands([self.function.output])[0]
            self.lines.append(prefix + result.text)
        return self.lines

    def _write_nodes(self, prefix: str) -> bool:
        """Whether the last line has dealt with the result."""
        ifs, uses = self.writer.ifs[self.number], self.writer.uses[self.number]
        hidden = {part for call in ifs for part in self.writer.parts(self.number, call)}
        given = (Counter(node.args) for node in self.function.nodes if node.op in ("call", "partial", "tuple"))
        given_twice = {arg for counts in given for arg, times in counts.items() if times > 1}
        last = len(self.function.parameters) + len(self.function.nodes) - 1
        for value, node in self.function.numbered():
            if value in hidden:
                continue
            if value in ifs:
                is_result = value == self.function.output == last
                text = self._if(value, ifs[value], prefix if is_result else None)
                if text is None:
                    return True
            else:
                text = self._expression(value, node)
            self.texts[value] = text
            if text.ordered:
                self.unwritten.append(value)
            if not uses[value]:
                self._write_earlier(value)
                self.lines.append(text.text)
            elif node.op == "constant" and value in given_twice:
                self._assign(value)
            elif uses[value] > 1 or len(text.text) > MAX_WIDTH:
                self._variable(value)
        return False

    def _write_earlier(self, value: ValueId) -> None:
        """Make way for a line that holds this value's text."""
        if value in self.unwritten:
            position = self.unwritten.index(value)
            earlier, self.unwritten = self.unwritten[:position], self.unwritten[position + 1 :]
            for each in earlier:
                self._assign(each)

    def _assign(self, value: ValueId) -> None:
        name = next(self.variables)
        self.lines.append(f"{name} = {self.texts[value].text}")
        self.texts[value] = _Text(name)

    def _variable(self, value: ValueId) -> str:
        node = self.function.node(value)
        if node and node.op != "constant" and not self.texts[value].text.isidentifier():
            self._write_earlier(value)
            self._assign(value)
        return self.texts[value].text

    def _write_all(self) -> None:
        if self.unwritten:
            self._variable(self.unwritten[-1])

    def _operands(self, args: list[ValueId] | tuple[ValueId, ...]) -> list[_Text]:
        """Texts to be run from left to right, now."""
        waiting = [arg for arg in args if arg in self.unwritten]
        if waiting and self.unwritten[-len(waiting) :] == waiting:
            del self.unwritten[-len(waiting) :]
        elif waiting:
            self._variable(max(waiting, key=self.unwritten.index))
        return [self.texts[arg] for arg in args]

    def _expression(self, value: ValueId, node: Step) -> _Text:
        if node.op == "item" and isinstance(self.writer.types[self.number][value], Signature):
            self._variable(node.args[0])  # `(f, g)[0]` would be a switch_layer.
        operands = self._operands(node.args)
        ordered = tuple(each for operand in operands for each in operand.ordered)
        ordered += (value,) if node.op in ("call", "load", "assign") else ()
        if node.op in KERNELS:
            kernel = applied(node, operands)
            return _Text(kernel.text, kernel.binding, ordered)
        head = operands[0].within(ATOM) if operands else ""
        every, rest = (", ".join(operand.text for operand in operands[start:]) for start in (0, 1))
        match node.op:
            case "constant":
                text = str(node.value)
            case "boolean":
                text = str(bool(node.value))
            case "tensor":
                text = literal(Array(node.dims, node.elements))
            case "function":
                text = self.writer.names[node.value]
            case "load":
                text = f"load(w{node.value})"
            case "assign":
                text = f"assign(w{node.value}, {every})"
            case "tuple":
                text = _tuple([operand.text for operand in operands])
            case "item":
                text = f"{head}[{node.value}]"
            case "call":
                text = f"{head}({rest})"
            case "switch_layer" if not (operands[0].ordered and len(ordered) > len(operands[0].ordered)):
                text = f"{_tuple([operand.text for operand in operands[1:]])}[{operands[0].text}]"
            case "switch_layer":
                self.unwritten += [arg for arg in node.args if self.texts[arg].ordered]
                self._write_all()
                return self._expression(value, node)
            case _:
                text = f"{node.op}({every})"
        return _Text(text, ATOM, ordered)

    def _if(self, value: ValueId, found: Site, prefix: str | None) -> _Text | None:
        """With a prefix, the `if` is the function's result, and is written out in full."""
        assert found.selector is not None
        arguments = [[self._variable(arg) for arg in branch.args] for branch in found.branches]
        condition = self._operands([found.selector])[0]
        target = prefix or "\0"
        then, otherwise = (self._branch(*each, target) for each in zip(found.branches, arguments, strict=True))
        if prefix is None and len(then) == len(otherwise) == 1:
            text = f"{then[0][1:]} if {condition.within(COMPARISON)} else {otherwise[0][1:]}"
            if text.count(" if ") == 1:
                return _Text(text, CONDITIONAL, (*condition.ordered, value))
        self._write_all()
        after = otherwise if prefix == "return " else ["else:", *indented(otherwise)]
        lines = [f"if {condition.text}:", *indented(then), *after]
        if prefix:
            self.lines += lines
            return None
        name = next(self.variables)
        self.lines += [line.replace(target, f"{name} = ") for line in lines]
        return _Text(name)

    def _branch(self, branch: Branch, arguments: list[str], prefix: str) -> list[str]:
        if branch.function in self.writer.top_level:
            return [f"{prefix}{self.writer.names[branch.function]}({', '.join(arguments)})"]
        return _Body(self.writer, branch.function, arguments, self.variables).ending_in(prefix)
