"""A program with blocks as Python source, instruction for instruction. docs/rules/programs.md describes it."""

from collections.abc import Iterable, Sequence
from itertools import count

from ...oracle.programs.model import ROOT, Tensor, type_name
from ...oracle.programs.structured import Block, Id, Instruction, StructuredRequest, Value
from ..programs.expressions import MAX_WIDTH, Expression, applied, function_name, indented, literals
from .editing import count_uses

HEADING = "# form: blocks"
"""It tells this notation from that of programs with functions, in which a `def` need not be a function that is sent."""

_LETTERS = {"int": "nijkm", "bool": "pq", "float": "xyz", "tensor": "abcdestu"}


def show(request: StructuredRequest) -> str:
    lines = [HEADING]
    if request.spellings:
        lines.append(f"# spellings: {' '.join(request.spellings)}")
    if request.gradients:
        lines.append("# gradients: yes")
    lines += (f"w{number} = {text}" for number, text in enumerate(literals(request.types_of_weights, request.weights)))
    for number in (*range(1, len(request.functions)), ROOT):
        lines += _Function(request.functions[number]).definition(number)
    return "\n".join([*lines, *(launch(request, step) for step in range(len(request.steps)))])


def launch(request: StructuredRequest, step: int) -> str:
    """The call of the root on the inputs of one step."""
    types = [parameter.type for parameter in request.functions[ROOT].parameters]
    return f"main({', '.join(literals(types, request.steps[step]))})"


def expression(instruction: Instruction, operands: Sequence[Expression]) -> Expression:
    """An instruction that has no blocks."""
    match instruction.op:
        case "constant":
            return Expression(literals([instruction.results[0].type], instruction.elements)[0])
        case "load" | "assign":
            return Expression(f"{instruction.op}({_listed([Expression(f'w{instruction.value}'), *operands])})")
        case "call":
            return Expression(f"{function_name(instruction.value)}({_listed(operands)})")
    return applied(instruction, operands)


def _listed(expressions: Iterable[Expression]) -> str:
    return ", ".join(each.text for each in expressions)


class _Function:
    """The names of one function's values. No name is used for two of them, but for what a loop carries."""

    def __init__(self, function: Block) -> None:
        self.function = function
        self.uses = count_uses(function)
        self.texts: dict[Id, Expression] = {}
        self._letters = {kind: iter(letters) for kind, letters in _LETTERS.items()}
        self._serials = count(1)

    def definition(self, number: int) -> list[str]:
        parameters, types = self.function.parameters, self.function.types()
        names = zip(self.lettered(parameters), parameters, strict=True)
        head = ", ".join(name.text + f": {type_name(each.type)}" * (each.type != "int") for name, each in names)
        results = [type_name(types[id]) for id in self.function.results]
        result = results[0] if len(results) == 1 else f"tuple[{', '.join(results)}]"
        annotation = f" -> {result}" if number != ROOT and result != "int" else ""
        body = _Lines(self, self.function)
        body.add("return {}", self.function.results)
        return [f"def {function_name(number)}({head}){annotation}:", *indented(body.lines)]

    def lettered(self, values: Iterable[Value]) -> list[Expression]:
        """Name parameters, each by a letter for its type while those last."""
        for value in (values := list(values)):
            letter = next(self._letters["tensor" if isinstance(value.type, Tensor) else value.type], None)
            self.texts[value.id] = Expression(letter or f"v{next(self._serials)}")
        return [self.texts[value.id] for value in values]

    def numbered(self, ids: Iterable[Id]) -> list[Expression]:
        names = {id: Expression(f"v{next(self._serials)}") for id in ids}
        self.texts |= names
        return list(names.values())

    def share(self, names: Sequence[Expression], values: Sequence[Value]) -> None:
        self.texts.update(zip((value.id for value in values), names, strict=True))


class _Lines:
    """One block. A value that is used once is written where it is used, if Python then computes it in its turn."""

    def __init__(self, function: _Function, block: Block) -> None:
        self.function, self.texts = function, function.texts
        self.lines: list[str] = []
        self.unwritten: list[Id] = []
        """In order, the values whose expressions are in no line yet, nor in another expression."""
        self.used_here = {*block.results, *(arg for each in block.instructions for arg in each.args)}
        writers = {"if": self._if, "case": self._case, "while": self._while, "scan": self._scan}
        for instruction in block.instructions:
            writers.get(instruction.op, self._plain)(instruction)

    def add(self, form: str, ids: Sequence[Id]) -> None:
        """A line, with these values in the place of `{}`."""
        self.lines.append(form.format(_listed(self.operands(ids))))

    def operands(self, ids: Sequence[Id]) -> list[Expression]:
        """Expressions for the very next line."""
        taken = self._taken(ids)
        self._write_out()
        return taken

    def _taken(self, ids: Sequence[Id]) -> list[Expression]:
        waiting = [id for id in ids if id in self.unwritten]
        first = len(self.unwritten) - len(waiting)
        if self.unwritten[first:] == waiting:
            del self.unwritten[first:]
        else:
            self._write_out()
        return [self.texts[id] for id in ids]

    def _write_out(self, how_many: int | None = None) -> None:
        for id in self.unwritten[:how_many]:
            text = self.texts[id].text
            self.lines.append(f"{_listed(self.function.numbered([id]))} = {text}")
        del self.unwritten[:how_many]

    def _add_row(self, form: str, id: Id) -> None:
        """Like `add`, but what is computed later may wait, since the line sets no variable."""
        if id in self.unwritten:
            self._write_out(self.unwritten.index(id))
            self.unwritten.remove(id)
        self.lines.append(form.format(self.texts[id].text))

    def _carry(self, carried: Sequence[Expression], ids: Sequence[Id]) -> None:
        """The last line of a loop. It names the carried values in an order in which their expressions can stand."""
        in_turn = (ids.index(id) for id in self.unwritten if id in ids)
        places = [next(in_turn) if id in self.unwritten else place for place, id in enumerate(ids)]
        self.add(_listed(carried[place] for place in places) + " = {}", [ids[place] for place in places])

    def _plain(self, instruction: Instruction) -> None:
        made = expression(instruction, self._taken(instruction.args))
        first, *others = ids = [result.id for result in instruction.results]
        uses = self.function.uses[first]
        if not others and uses == 1 and first in self.used_here and len(made.text) <= MAX_WIDTH:
            self.texts[first] = made
            if instruction.op != "constant":
                self.unwritten.append(first)
            return
        self._write_out()
        self.lines.append(f"{_listed(self.function.numbered(ids))} = {made.text}" if uses or others else made.text)

    def _arms(self, instruction: Instruction) -> list[list[str]]:
        targets = _listed(self.function.numbered(result.id for result in instruction.results))
        arms = []
        for block in instruction.blocks:
            arm = _Lines(self.function, block)
            arm.add(targets + " = {}", block.results)
            arms.append(indented(arm.lines))
        return arms

    def _if(self, instruction: Instruction) -> None:
        self.add("if {}:", instruction.args)
        then, otherwise = self._arms(instruction)
        self.lines += [*then, "else:", *otherwise]

    def _case(self, instruction: Instruction) -> None:
        self.add("match {}:", instruction.args)
        for index, arm in enumerate(self._arms(instruction)):
            self.lines += indented([f"case {index} | {index - len(instruction.blocks)}:", *arm])

    def _while(self, instruction: Instruction) -> None:
        test, body = instruction.blocks
        carried = self.function.lettered(instruction.results)
        self.function.share(carried, test.parameters)
        self.function.share(carried, body.parameters)
        self.add(_listed(carried) + " = {}", instruction.args)
        before = _Lines(self.function, test)
        (condition,) = before.operands(test.results)
        inside = _Lines(self.function, body)
        inside._carry(carried, body.results)
        if before.lines:
            self.lines += ["while True:", *indented([*before.lines, f"if not {condition.text}:", "    break"])]
        else:
            self.lines.append(f"while {condition.text}:")
        self.lines += indented(inside.lines)

    def _scan(self, instruction: Instruction) -> None:
        (body,), kept, is_reversed = instruction.blocks, instruction.value, instruction.dims == (-1,)
        operands = self.operands(instruction.args)
        carried = self.function.lettered(instruction.results[:kept])
        self.function.share(carried, body.parameters[:kept])
        rows = self.function.lettered(body.parameters[kept:])
        outputs = self.function.numbered(result.id for result in instruction.results[kept:])
        if carried:
            self.lines.append(f"{_listed(carried)} = {_listed(operands[:kept])}")
        self.lines += (f"{output.text} = []" for output in outputs)
        tensors = [f"reversed({each.text})" if is_reversed else each.text for each in operands[kept:]]
        source = tensors[0] if len(tensors) == 1 else f"zip({', '.join(tensors)})"
        inside = _Lines(self.function, body)
        for output, id in zip(outputs, body.results[kept:], strict=True):
            inside._add_row(output.text + (".insert(0, {})" if is_reversed else ".append({})"), id)
        if carried:
            inside._carry(carried, body.results[:kept])
        self.lines += [f"for {_listed(rows)} in {source}:", *indented(inside.lines)]
