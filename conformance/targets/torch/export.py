"""A program with blocks as PyTorch functions.

PyTorch's control flow has limits that its documentation or its errors state. A block may not be given two tensors
that share storage, nor give a tensor that it did not make, nor one tensor twice; and what it gives must be laid out
as what it stands for. The exporter clones exactly the tensors that could break one of these.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ....oracle.programs.structured import DONATED, Block, Instruction, StructuredRequest, Value
from ..hosted.exporter import Node, captured, listed
from ..hosted.signature import shape_of
from ..python.export import OPERATORS, PythonExporter, packed, shifted, weight_names, window

IN_PLACE = "in-place"
INNER_CONSTANTS = "inner-constants"
WEIGHTS_IN_PLACE = "weights-in-place"
"""An `assign` is a `copy_` where it stands. Without this spelling the exporter is given stateless functions."""


class TorchExporter(PythonExporter):
    constant = "torch.tensor({literal}, dtype=torch.{dtype})"
    assignment = "w{value}.copy_({0})"
    cond = "torch.cond"

    def __init__(self, request: StructuredRequest, function: Block) -> None:
        super().__init__(request, function)
        self.viewed: dict[str, str] = {}
        """For each view, the tensor that owns its storage."""
        self.strided: set[str] = set()
        """The tensors that may not be laid out as a new one is."""
        self.strided_rows: set[int] = set()
        """The ids of the parameters that are rows of such tensors."""
        self.expanded: set[str] = set()
        """The owners that have a view in which one element stands at several places."""
        self.local: set[str] = set()
        """The tensors that the current `def` has made, or may overwrite."""
        self.current = function
        self.outermost: list[str] = []
        """The lines of the function itself, outside its blocks."""

    def owner(self, name: str) -> str:
        return self.viewed.get(name, name)

    def top_level(self, name: str) -> None:
        """`main` takes the weights after its inputs, and changes them in place."""
        if name != "main":
            return super().top_level(name)
        weights, parameters = weight_names(self.request), self.parameters(self.function)
        threaded = [] if WEIGHTS_IN_PLACE in self.spellings else weights
        inputs, count = parameters[: len(parameters) - len(threaded)], len(self.function.results) - len(threaded)
        self.local = set(inputs if DONATED in self.spellings else ())
        with self.definition(name, [*inputs, *weights]):
            kept = zip(threaded, self.function.parameters[len(inputs) :], self.function.results[count:], strict=True)
            old = [weight if first.id == last else self.clone(weight) for weight, first, last in kept]
            results = self.block(self.function, [*inputs, *old])
            changes = zip(threaded, results[count:], strict=True)
            self.lines += [f"{weight}.copy_({new})" for weight, new in changes if new != weight]
            return self.give(packed(results[:count]))

    def block(self, block: Block, arguments: Sequence[str] = ()) -> list[str]:
        if block is self.function:
            self.outermost = self.lines
        return super().block(block, arguments)

    def body(self, block: Block, parameters: Sequence[str]) -> list[str]:
        outer = self.current, self.local
        self.current, self.local = block, set()
        named = zip(block.parameters, parameters, strict=True)
        self.strided.update(name for each, name in named if each.id in self.strided_rows)
        results = self.block(block, parameters)
        results = self.separate(results, {self.owner(each) for each in results} - self.local, len(results))
        self.current, self.local = outer
        return results

    def separate(self, names: Sequence[str], taken: set[str], plain: int) -> list[str]:
        """Clones what shares storage with `taken` or with an earlier name, and what is strided among the first few."""
        found = []
        for place, name in enumerate(names):
            unfit = self.owner(name) in taken or (place < plain and name in self.strided)
            found.append(self.clone(name) if unfit else name)
            taken.add(self.owner(found[-1]))
        return found

    def clone(self, name: str) -> str:
        layout = "memory_format=torch.contiguous_format" if name in self.strided else ""
        self.local.add(copy := self.emit(f"{name}.clone({layout})"))
        return copy

    @contextmanager
    def entering(self, node: Node, operands: Sequence[str], plain: int) -> Iterator[list[str]]:
        """Gives the operands, and meanwhile keeps them apart from each other and from what the blocks use."""
        before = {id: self.names[id] for id in captured(*node.blocks)}
        names, taken = list(dict.fromkeys(before.values())), set[str]()
        apart = dict(zip(names, self.separate(names, taken, 0), strict=True))
        self.names.update((id, apart[name]) for id, name in before.items())
        yield self.separate(operands, taken, plain)
        self.names.update(before)

    def instruction(self, instruction: Instruction) -> list[str]:
        operands, op = [self.names[id] for id in instruction.args], instruction.op
        is_tensor = op == "constant" and shape_of(instruction.results[0].type)
        if is_tensor and self.lines is not self.outermost and INNER_CONSTANTS not in self.spellings:
            inner, self.lines = self.lines, self.outermost
            results, self.lines = super().instruction(instruction), inner
            return results
        results = super().instruction(instruction)
        self.local.update(name for name in results if name not in operands)
        if op in ("reshape", "transpose", "broadcast") or (op == "slice" and len(operands) == 1):
            self.viewed[results[0]] = self.owner(operands[0])
            self.strided.update(results if op != "reshape" else ())
            self.expanded.update([self.owner(operands[0])] if op == "broadcast" else ())
        if op not in ("if", "while", "scan", "call", "sum", "matmul") and self.strided.intersection(operands):
            self.strided.update(results)
        return results

    def may_overwrite(self, node: Node) -> bool:
        """Whether the first operand's storage is ours, and is read by nothing else, now or later."""
        owner, block = self.owner(node.args[0]), self.current
        if IN_PLACE not in self.spellings or node.types[0] != node.type or owner not in self.local - self.expanded:
            return False
        rest = Block((), block.instructions[block.instructions.index(node.instruction) + 1 :], block.results)
        later = [self.names[id] for id in captured(rest) if id != node.instruction.results[0].id]
        return owner not in map(self.owner, [*node.args[1:], *later])

    def arithmetic(self, node: Node) -> str | list[str]:
        op, (first, second) = node.instruction.op, node.args
        if self.may_overwrite(node):
            return self.statement(f"{first}.{op}_({second})", first)
        return node.fill(str(OPERATORS[op]))

    def positions(self, node: Node, length: int) -> str:
        return f"torch.arange({length}) + {shifted(node.dims[0], node.args[-1])}"

    def slice(self, node: Node) -> str:
        whole, axis = node.args[0], node.value
        if len(node.args) > 1:
            return f"{whole}.index_select({axis}, {self.positions(node, node.shape[axis])})"
        return whole + window(axis, node.dims[0], node.shape[axis])

    def update(self, node: Node) -> str | list[str]:
        (whole, part, *offset), axis, start = node.args, node.value, node.dims[0]
        length = shape_of(node.types[1])[axis]
        scattered = f"({axis}, {self.positions(node, length)}, {part})"
        if IN_PLACE not in self.spellings:
            window_of = f"({part}, {axis}, {start}, {start + length})"
            return f"{whole}.index_copy{scattered}" if offset else f"{whole}.slice_scatter{window_of}"
        whole = whole if self.may_overwrite(node) else self.clone(whole)
        line = f"{whole}.index_copy_{scattered}" if offset else f"{whole}{window(axis, start, length)} = {part}"
        return self.statement(line, whole)

    def if_(self, node: Node) -> list[str]:
        with self.entering(node, (), 0):
            return super().if_(node)

    def while_(self, node: Node) -> list[str]:
        with self.entering(node, node.args, len(node.args)) as carried:
            test, body = map(self.define, ("test", "body"), node.blocks)
        return self.unpack(node, f"torch.while_loop({test}, {body}, {packed(carried)})")

    def scan(self, node: Node) -> list[str]:
        if not node.value:
            return self.instruction(self.with_idle_carry(node.instruction))[1:]
        with self.entering(node, node.args, node.value) as operands:
            given = zip(node.blocks[0].parameters, operands, strict=True)
            self.strided_rows.update(each.id for each, name in given if name in self.strided)
            step = self.define_step(node)
        carried, tensors = packed(operands[: node.value]), packed(operands[node.value :])
        return self.unpack(node, f"scan({step}, {carried}, {tensors}{', reverse=True' * (node.dims == (-1,))})")

    def with_idle_carry(self, scan: Instruction) -> Instruction:
        """`scan` must carry something."""
        first, inner, last = (Value(len(self.types) + max(self.types) + each, "int") for each in range(3))
        self.types.update((each.id, each.type) for each in (first, inner, last))
        (self.names[first.id],) = self.instruction(Instruction("constant", (), (first,), elements=(0,)))
        (old,) = scan.blocks
        block = Block((inner, *old.parameters), old.instructions, (inner.id, *old.results))
        return Instruction("scan", (first.id, *scan.args), (last, *scan.results), 1, scan.dims, blocks=(block,))

    def call(self, node: Node) -> list[str]:
        return self.unpack(node, f"f{node.value}({listed(self.separate(node.args, set(), len(node.args)))})")

    emitters = OPERATORS | {
        "constant": PythonExporter.literal,
        "add": arithmetic,
        "sub": arithmetic,
        "mul": arithmetic,
        "select": "torch.where({args})",
        "reshape": "{0}.reshape({dims})",
        "transpose": "{0}.permute({dims})",
        "slice": slice,
        "update": update,
        "concat": "torch.cat([{args}], {value})",
        "sum": "{0}.sum(dtype=torch.{dtype})",
        "sum_axis": "{0}.sum({value}, dtype=torch.{dtype})",
        "broadcast": "{0}.expand({dims})",
        "reverse": "{0}.flip({value})",
        "gather": "{0}.index_select({value}, {1}.flatten()).reshape({shape})",
        "load": "w{value}.clone()",
        "assign": PythonExporter.assign,
        "if": if_,
        "while": while_,
        "scan": scan,
        "call": call,
    }
