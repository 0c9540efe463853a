"""A program with blocks as a Relax module in TVMScript. Relax has no loop, so each is a function that calls itself."""

from collections.abc import Callable, Sequence

import numpy as np

from ....oracle.programs.structured import Block, StructuredRequest, ValueType
from ..hosted.exporter import PLAIN_FEATURES, Exporter, Node, captured, indented, listed
from ..hosted.signature import dtype_of, shape_of
from ..hosted.state import WEIGHT_FEATURES, stateless


def module_text(request: StructuredRequest) -> str:
    """Relax has no state, so the weights are further parameters and results."""
    request, lines = stateless(request), ["@I.ir_module", "class Module:"]
    for number, function in enumerate(request.functions):
        for definition in _Relax(request, function, f"f{number}" if number else "main").definitions():
            lines += [*indented(definition), ""]
    return "\n".join(lines)


def _type(*types: ValueType) -> str:
    """Several values travel as a tuple."""
    tensors = [f'R.Tensor({shape_of(type_)}, "{dtype_of(type_)}")' for type_ in types]
    return tensors[0] if len(tensors) == 1 else f"R.Tuple({listed(tensors)})"


def _packed(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"({listed(names)})"


def _constant(value: object, dtype: str = "int32") -> str:
    return f'R.const({value}, "{dtype}")'


Call = Callable[[Sequence[str]], str]


class _Relax(Exporter):
    def __init__(self, request: StructuredRequest, function: Block, name: str) -> None:
        super().__init__(request, function)
        self.name = name
        self.loops: list[list[str]] = []

    def definitions(self) -> list[list[str]]:
        """The function, and its loops."""
        function, decorator = self.function, "@R.function" if self.name == "main" else "@R.function(private=True)"
        takes, gives = [each.type for each in function.parameters], [self.types[id] for id in function.results]
        lines = self.definition(self.name, takes, _type(*gives), lambda names: _packed(self.block(function, names)))
        return [[decorator, *lines], *self.loops]

    def definition(
        self, name: str, takes: Sequence[ValueType], gives: str, write: Callable[[list[str]], str]
    ) -> list[str]:
        """`write` gets the names of the parameters, and gives what is returned."""
        names, declared = [], []
        with self.apart() as lines:
            for type_ in takes:
                parameter, shape = self.new_name(), shape_of(type_)
                if shape and "unknown-axes" in self.spellings:
                    declared.append(f'{parameter}: R.Tensor(ndim={len(shape)}, dtype="{dtype_of(type_)}")')
                    names.append(self.emit(f"R.match_cast({parameter}, {_type(type_)})"))
                else:
                    declared.append(f"{parameter}: {_type(type_)}")
                    names.append(parameter)
            result = write(names)
        return [f"def {name}({listed(declared)}) -> {gives}:", *indented([*lines, f"return {result}"])]

    def bind(self, expression: str, types: Sequence[ValueType]) -> list[str]:
        return self.unpacked(self.emit(expression), len(types))

    def unpacked(self, name: str, count: int) -> list[str]:
        return [name] if count == 1 else [self.emit(f"{name}[{position}]") for position in range(count)]

    def branch(self, condition: str, *arms: Callable[[], str]) -> str:
        name = self.new_name()
        for head, arm in zip((f"if {condition}:", "else:"), arms, strict=True):
            with self.apart() as lines:
                result = arm()
            self.lines += [head, *indented([*lines, f"{name} = {result}"])]
        return name

    def if_(self, node: Node) -> list[str]:
        then, otherwise = node.blocks
        name = self.branch(node.args[0], lambda: _packed(self.block(then)), lambda: _packed(self.block(otherwise)))
        return self.unpacked(name, len(node.result_types))

    def loop(
        self, node: Node, takes: Sequence[ValueType], write: Callable[[list[str], Call], str], first: Sequence[str]
    ) -> str:
        """Defines a loop's function, and gives the call that starts it. `write` also gets a way to call it again."""
        local, name = "local-functions" in self.spellings, f"{self.name}_loop_{self.new_name()}"
        outer = [] if local else captured(*node.blocks)

        def call(arguments: Sequence[str]) -> str:
            return f"{'' if local else 'Module.'}{name}({listed([*arguments, *(self.names[id] for id in outer)])})"

        def write_body(names: list[str]) -> str:
            self.names.update(zip(outer, names[len(takes) :], strict=True))
            return write(names[: len(takes)], call)

        # A local function that captures a value and declares a tuple does not compile (docs/findings.md).
        names, gives = dict(self.names), "R.Any" if local else _type(*node.result_types)
        lines = self.definition(name, [*takes, *(self.types[id] for id in outer)], gives, write_body)
        self.names = names
        if local:
            self.lines += ["@R.function", *lines]
            return f"R.match_cast({self.emit(call(first))}, {_type(*node.result_types)})"
        self.loops.append(["@R.function(private=True)", *lines])
        return call(first)

    def while_(self, node: Node) -> str:
        test, body = node.blocks

        def write(carried: list[str], call: Call) -> str:
            (again,) = self.block(test, carried)
            return self.branch(again, lambda: call(self.block(body, carried)), lambda: _packed(carried))

        return self.loop(node, node.types, write, node.args)

    def scan(self, node: Node) -> str:
        """A loop that also carries a counter, the tensors that it goes through, and the outputs so far."""
        (body,), carried, (step,), rounds = node.blocks, node.value, node.dims, shape_of(node.types[-1])[0]
        stacks = node.result_types[carried:]

        def write(names: list[str], call: Call) -> str:
            row, tensors, state = names[0], names[1 : -len(node.result_types)], names[-len(node.result_types) :]

            def again() -> str:
                rows = [self.emit(f"R.take({tensor}, {row}, axis=0)") for tensor in tensors]
                results = self.block(body, [*state[:carried], *rows])
                place = f"R.reshape({row}, R.shape([1, 1]))"
                outputs = [
                    self.emit(f"R.scatter_nd({stack}, {place}, R.reshape({new}, R.shape({[1, *shape_of(type_)[1:]]})))")
                    for stack, new, type_ in zip(state[carried:], results[carried:], stacks, strict=True)
                ]
                return call([self.emit(f"R.add({row}, {_constant(step)})"), *tensors, *results[:carried], *outputs])

            goes_on = self.emit(f"R.not_equal({row}, {_constant(rounds if step > 0 else -1)})")
            return self.branch(goes_on, again, lambda: _packed(state))

        zeros = [self.emit(f'R.zeros(R.shape({list(shape_of(type_))}), "{dtype_of(type_)}")') for type_ in stacks]
        first = [_constant(0 if step > 0 else rounds - 1), *node.args[carried:], *node.args[:carried], *zeros]
        return self.loop(node, ["int", *node.types[carried:], *node.result_types], write, first)

    def slice(self, node: Node) -> str:
        if len(node.args) == 1:
            return node.fill("R.strided_slice({0}, [{value}], [{dims[0]}], [{dims[1]}])")
        return f"R.take({node.args[0]}, R.add({_constant(list(range(*node.dims)))}, {node.args[1]}), axis={node.value})"

    def update(self, node: Node) -> str:
        shape, axis, (start,) = shape_of(node.types[1]), node.value, node.dims
        if len(node.args) == 2:
            return f"R.slice_scatter({listed(node.args)}, {start}, {start + shape[axis]}, 1, axis={axis})"
        indices = f"R.add({_constant((np.indices(shape)[axis] + start).tolist())}, {node.args[2]})"
        return f"R.scatter_elements({node.args[0]}, {indices}, {node.args[1]}, axis={axis})"

    emitters = {
        "constant": lambda self, node: _constant(node.literal, node.dtype),
        "add": "R.add({args})",
        "sub": "R.subtract({args})",
        "mul": "R.multiply({args})",
        "mod": 'R.floor_mod({0}, R.const({value}, "int32"))',
        "less": "R.less({args})",
        "equal": "R.equal({args})",
        "select": "R.where({args})",
        "reshape": "R.reshape({0}, R.shape({dims}))",
        "transpose": "R.permute_dims({0}, {dims})",
        "slice": slice,
        "update": update,
        "concat": "R.concat([{args}], axis={value})",
        "sum": "R.sum({0})",
        "sum_axis": "R.sum({0}, axis={value})",
        "matmul": "R.matmul({args})",
        "broadcast": "R.broadcast_to({0}, R.shape({dims}))",
        "reverse": "R.flip({0}, axis={value})",
        "gather": "R.take({args}, axis={value})",
        "if": if_,
        "while": while_,
        "scan": scan,
        "call": "Module.f{value}({args})",
    }


FEATURES = (*_Relax.features(), *PLAIN_FEATURES, *WEIGHT_FEATURES)
"""Relax has gradients only of code with no branch and no call."""
