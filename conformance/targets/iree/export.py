"""A program with blocks in MLIR's own dialects: func, scf, arith, tensor and linalg, with IREE's globals as weights."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ....oracle.programs.model import Tensor, size_of
from ....oracle.programs.structured import DONATED, Block, StructuredRequest, ValueType
from ..hosted.exporter import PLAIN_FEATURES, Emitter, Exporter, Node, indented, listed
from ..hosted.loops import counted_bounds
from ..hosted.signature import Shape, dtype_of, first_weights, shape_of

ELEMENTS = {"int32": "i32", "float32": "f32", "bool": "i1"}


def module_text(request: StructuredRequest) -> str:
    """`main` returns its results, and then the weights."""
    main, *others = (_Mlir(request, function) for function in request.functions)
    lines = [
        f"util.global private mutable @w{number} = {main.literal(value, type_)}"
        for number, (value, type_) in enumerate(first_weights(request))
    ]
    lines += main.main_function()
    for number, other in enumerate(others, 1):
        lines += other.private_function(f"f{number}")
    return "\n".join(lines) + "\n"


def _element(type_: ValueType) -> str:
    return ELEMENTS[dtype_of(type_)]


def _tensor(type_: ValueType, shape: Sequence[object] | None = None) -> str:
    sizes = shape_of(type_) if shape is None else shape
    return f"tensor<{''.join(f'{size}x' for size in sizes)}{_element(type_)}>"


def _arith(op: str, type_: ValueType) -> str:
    return f"arith.{op}{_element(type_)[0]}"


def _window(shape: Shape, axis: int, offset: object) -> str:
    """The offsets, sizes and strides of a slice."""
    return f"[{listed(offset if each == axis else 0 for each in range(len(shape)))}] {list(shape)} {[1] * len(shape)}"


def _arithmetic(op: str) -> Emitter:
    def emitter(self: "_Mlir", node: Node) -> str:
        operands = (self.spread(name, type_, node.type) for name, type_ in zip(node.args, node.types, strict=True))
        return f"{_arith(op, node.type)} {listed(operands)} : {self.type(node.type)}"

    return emitter


def _comparison(of_ints: str, of_floats: str) -> Emitter:
    def emitter(self: "_Mlir", node: Node) -> str:
        type_ = node.types[0]
        predicate = of_floats if type_ == "float" else of_ints
        return f"{_arith('cmp', type_)} {predicate}, {listed(node.args)} : {self.type(type_)}"

    return emitter


class _Mlir(Exporter):
    """A scalar is a tensor of rank 0, which IREE computes on the device, as it does in an imported model. With the
    spelling `host-scalars` it is an `i32`, an `f32` or an `i1`, which IREE's virtual machine computes."""

    prefix = "%v"

    def is_on_host(self, type_: ValueType) -> bool:
        return "host-scalars" in self.spellings and not isinstance(type_, Tensor)

    def type(self, type_: ValueType) -> str:
        return _element(type_) if self.is_on_host(type_) else _tensor(type_)

    def typed(self, types: Iterable[ValueType]) -> str:
        return listed(map(self.type, types))

    def loose(self, type_: ValueType) -> str:
        """The type of an input, or of what a `while` carries."""
        if isinstance(type_, Tensor) and "unknown-axes" in self.spellings:
            return _tensor(type_, ("?", *type_.shape[1:]))
        return self.type(type_)

    def casts(self, names: Sequence[str], olds: Iterable[str], news: Iterable[str]) -> list[str]:
        triples = zip(names, olds, news, strict=True)
        return [name if old == new else self.emit(f"tensor.cast {name} : {old} to {new}") for name, old, new in triples]

    def main_function(self) -> list[str]:
        """Its arguments and results are tensors, however scalars are kept."""
        names, takes = self.parameters(self.function), [each.type for each in self.function.parameters]
        gives = [self.types[id] for id in self.function.results]
        given = [self.loose(type_) if shape_of(type_) else _tensor(type_) for type_ in takes]
        takes_over = DONATED in self.spellings
        declared = [f"{a}: {'!hal.buffer_view' if takes_over else b}" for a, b in zip(names, given, strict=True)]
        if takes_over:
            given = [_tensor(type_) for type_ in takes]
            imports = map("hal.tensor.import consume {} : !hal.buffer_view -> {}".format, names, given)
            names = [self.emit(each) for each in imports]
        results = self.block(
            self.function, list(map(self.from_tensor, self.casts(names, given, map(_tensor, takes)), takes))
        )
        for number, type_ in enumerate(self.request.types_of_weights):
            results.append(self.emit(f"util.global.load @w{number} : {self.type(type_)}"))
            gives.append(type_)
        returned, types = listed(map(self.as_tensor, results, gives)), listed(map(_tensor, gives))
        body = indented([*self.lines, f"return {returned} : {types}"], "  ")
        return [f"func.func @main({listed(declared)}) -> ({types}) {{", *body, "}"]

    def private_function(self, name: str) -> list[str]:
        names, types = self.parameters(self.function), self.typed(self.types[id] for id in self.function.results)
        declared = (f"{a}: {self.type(b.type)}" for a, b in zip(names, self.function.parameters, strict=True))
        body = self.region(lambda: f"return {listed(self.block(self.function, names))} : {types}")
        return [f"func.func private @{name}({listed(declared)}) -> ({types}) {body}"]

    def region(self, write: Callable[[], str], label: str = "") -> str:
        """`write` gives the terminator."""
        with self.apart() as lines:
            terminator = write()
        return "\n".join(["{", *filter(None, [label]), *indented([*lines, terminator], "  "), "}"])

    def arms(self, node: Node) -> list[str]:
        def arm(block: Block) -> str:
            return self.region(lambda: f"scf.yield {listed(self.block(block))} : {self.typed(node.result_types)}")

        return [arm(block) for block in node.blocks]

    def if_(self, node: Node) -> str:
        head = f"scf.if {self.scalar(node.args[0], 'bool')} -> ({self.typed(node.result_types)})"
        return f"{head} {' else '.join(self.arms(node))}"

    def case(self, node: Node) -> str:
        index = self.index(self.emit(self.floor_mod(self.scalar(node.args[0], "int"), len(node.blocks), "i32")))
        *arms, last = self.arms(node)
        cases = "".join(f"\ncase {number} {arm}" for number, arm in enumerate(arms))
        return f"scf.index_switch {index} -> {self.typed(node.result_types)}{cases}\ndefault {last}"

    def while_(self, node: Node) -> str | list[str]:
        test, body = node.blocks
        if "trip-count" in self.spellings and (bounds := counted_bounds(node.instruction, self.function)):
            self.block(test, node.args)
            low, high = (self.index(self.scalar(self.names[id], "int")) for id in bounds)
            return self.for_(low, high, node.args, node.types, lambda _, carried: self.block(body, carried))
        exact, loose = [self.type(type_) for type_ in node.types], [self.loose(type_) for type_ in node.types]
        before, after, types = self.parameters(test), self.parameters(body), listed(loose)

        def write_test() -> str:
            (again,) = self.block(test, self.casts(before, loose, exact))
            return f"scf.condition({self.scalar(again, 'bool')}) {listed(before)} : {types}"

        def write_body() -> str:
            results = self.block(body, self.casts(after, loose, exact))
            return f"scf.yield {listed(self.casts(results, exact, loose))} : {types}"

        first = listed(map("{} = {}".format, before, self.casts(node.args, exact, loose)))
        label = f"^body({listed(map('{}: {}'.format, after, loose))}):"
        regions = f"{self.region(write_test)} do {self.region(write_body, label)}"
        loop = f"scf.while ({first}) : ({types}) -> ({types}) {regions}"
        return self.casts(self.bind(loop, node.types), loose, exact)

    def for_(
        self,
        low: str,
        high: str,
        first: Sequence[str],
        types: Sequence[ValueType],
        write: Callable[[str, list[str]], list[str]],
    ) -> str:
        """`write` gets the names of the counter and of the carried values."""
        step, counter, carried = self.fixed_index(1), self.new_name(), [self.new_name() for _ in first]
        body = self.region(lambda: f"scf.yield {listed(write(counter, carried))} : {self.typed(types)}")
        pairs = listed(map("{} = {}".format, carried, first))
        return f"scf.for {counter} = {low} to {high} step {step} iter_args({pairs}) -> ({self.typed(types)}) {body}"

    def scan(self, node: Node) -> str:
        """An `scf.for` that carries the outputs so far, and inserts a row into each."""
        (body,), carried, rounds = node.blocks, node.value, shape_of(node.types[-1])[0]
        stacks, row_types = node.result_types[carried:], [self.types[id] for id in body.results[carried:]]

        def write(row: str, state: list[str]) -> list[str]:
            if node.dims[0] < 0:
                row = self.emit(f"arith.subi {self.fixed_index(rounds - 1)}, {row} : index")
            rows = []
            for name, whole, part in zip(
                node.args[carried:], node.types[carried:], body.parameters[carried:], strict=True
            ):
                window = _window((1, *shape_of(part.type)), 0, row)
                taken = self.emit(f"tensor.extract_slice {name}{window} : {_tensor(whole)} to {_tensor(part.type)}")
                rows.append(self.from_tensor(taken, part.type))
            results = self.block(body, [*state[:carried], *rows])
            for place, (stack, part_type) in enumerate(zip(stacks, row_types, strict=True), carried):
                into = f"{state[place]}{_window((1, *shape_of(part_type)), 0, row)}"
                new = self.as_tensor(results[place], part_type)
                results[place] = self.emit(
                    f"tensor.insert_slice {new} into {into} : {_tensor(part_type)} into {_tensor(stack)}"
                )
            return results

        first = [*node.args[:carried], *map(self.empty, stacks)]
        return self.for_(self.fixed_index(0), self.fixed_index(rounds), first, node.result_types, write)

    def assign(self, node: Node) -> list[str]:
        self.lines.append(f"util.global.store {node.args[0]}, @w{node.value} : {self.type(node.type)}")
        return node.args

    def reshape(self, node: Node) -> list[str]:
        """Through one axis, in the two ops that importers use for a static reshape."""
        source, flat = node.types[0], _tensor(node.type, [size_of(node.type)])
        name = self.as_tensor(node.args[0], source)
        for old, new, shape, flattens in (
            (_tensor(source), flat, shape_of(source), True),
            (flat, _tensor(node.type), node.shape, False),
        ):
            groups = [list(range(len(shape)))] if shape else []
            if old != new and flattens == bool(shape):
                name = self.emit(f"tensor.collapse_shape {name} {groups} : {old} into {new}")
            elif old != new:
                name = self.emit(
                    f"tensor.expand_shape {name} {groups} output_shape {list(shape) or [1]} : {old} into {new}"
                )
        return [self.from_tensor(name, node.type)]

    def slice(self, node: Node) -> str:
        window = _window(node.shape, node.value, self.offset(node.dims[0], node.args[1:]))
        return f"tensor.extract_slice {node.args[0]}{window} : {_tensor(node.types[0])} to {_tensor(node.type)}"

    def update(self, node: Node) -> str:
        (whole, part, *shift), part_type = node.args, node.types[1]
        window = _window(shape_of(part_type), node.value, self.offset(node.dims[0], shift))
        return f"tensor.insert_slice {part} into {whole}{window} : {_tensor(part_type)} into {_tensor(node.type)}"

    def offset(self, start: int, shift: Sequence[str]) -> object:
        if not shift:
            return start
        moved = self.scalar(shift[0], "int")
        if start:
            moved = self.emit(f"arith.addi {moved}, {self.emit(f'arith.constant {start} : i32')} : i32")
        return self.index(moved)

    def operands(self, node: Node, result: str) -> str:
        """Those of a linalg op, which writes into `result`."""
        return f"ins({listed(node.args)} : {self.typed(node.types)}) outs({result} : {_tensor(node.type)})"

    def reduce(self, node: Node, axes: Iterable[int]) -> list[str]:
        operands = self.operands(node, self.zeros(node.type))
        total = self.emit(f"linalg.reduce {{ {_arith('add', node.type)} }} {operands} dimensions = {list(axes)}")
        return [self.from_tensor(total, node.type)]

    def tabulate(self, node: Node, place: Callable[[list[str]], list[str]]) -> list[str]:
        """Each element of the result is the first operand's at `place(index)`, as importers write such ops."""
        source, element, axes = self.as_tensor(node.args[0], node.types[0]), _element(node.type), range(len(node.shape))

        def write() -> str:
            index = listed(place([self.emit(f"linalg.index {axis} : index") for axis in axes]))
            value = self.emit(f"tensor.extract {source}[{index}] : {_tensor(node.types[0])}")
            return f"linalg.yield {value} : {element}"

        names, parallel = listed(f"d{axis}" for axis in axes), listed('"parallel"' for _ in axes)
        traits = f"{{indexing_maps = [affine_map<({names}) -> ({names})>], iterator_types = [{parallel}]}}"
        head = f"linalg.generic {traits} outs({self.empty(node.type)} : {_tensor(node.type)})"
        made = self.emit(
            f"{head} {self.region(write, f'^body({self.new_name()}: {element}):')} -> {_tensor(node.type)}"
        )
        return [self.from_tensor(made, node.type)]

    def broadcast(self, node: Node) -> list[str]:
        old = shape_of(node.types[0])

        def place(index: list[str]) -> list[str]:
            pairs = zip(old, index[len(index) - len(old) :], strict=True)
            return [self.fixed_index(0) if length == 1 else along for length, along in pairs]

        return self.tabulate(node, place)

    def reverse(self, node: Node) -> list[str]:
        def place(index: list[str]) -> list[str]:
            last = self.fixed_index(node.shape[node.value] - 1)
            index[node.value] = self.emit(f"arith.subi {last}, {index[node.value]} : index")
            return index

        return self.tabulate(node, place)

    def gather(self, node: Node) -> list[str]:
        indices, start = self.as_tensor(node.args[1], node.types[1]), node.value
        stop = start + len(shape_of(node.types[1]))

        def place(index: list[str]) -> list[str]:
            picked = self.emit(f"tensor.extract {indices}[{listed(index[start:stop])}] : {_tensor(node.types[1])}")
            return [*index[:start], self.index(picked), *index[stop:]]

        return self.tabulate(node, place)

    def literal(self, value: object, type_: ValueType) -> str:
        value = np.array(value, float if dtype_of(type_) == "float32" else int).tolist()
        return f"{value} : {_element(type_)}" if self.is_on_host(type_) else f"dense<{value}> : {_tensor(type_)}"

    def floor_mod(self, value: str, modulus: int, type_: str) -> str:
        """`remsi` has the sign of its left operand."""
        divisor, zero = (
            self.emit(f"arith.constant {number if type_ == 'i32' else f'dense<{number}>'} : {type_}")
            for number in (modulus, 0)
        )
        rest = self.emit(f"arith.remsi {value}, {divisor} : {type_}")
        is_negative = self.emit(f"arith.cmpi slt, {rest}, {zero} : {type_}")
        raised = self.emit(f"arith.addi {rest}, {divisor} : {type_}")
        return f"arith.select {is_negative}, {raised}, {rest} : {type_.replace('i32', 'i1')}, {type_}"

    def spread(self, name: str, type_: ValueType, result: ValueType) -> str:
        """An operand in the shape of the result."""
        if type_ == result:
            return name
        operands = f"ins({name} : {self.type(type_)}) outs({self.empty(result)} : {_tensor(result)})"
        if self.is_on_host(type_):
            return self.emit(f"linalg.fill {operands} -> {_tensor(result)}")
        return self.emit(f"linalg.broadcast {operands} dimensions = {list(range(len(shape_of(result))))}")

    def scalar(self, name: str, type_: ValueType) -> str:
        """A scalar as an `i32` or an `i1`."""
        return name if self.is_on_host(type_) else self.emit(f"tensor.extract {name}[] : {_tensor(type_)}")

    def as_tensor(self, name: str, type_: ValueType) -> str:
        return self.emit(f"tensor.from_elements {name} : {_tensor(type_)}") if self.is_on_host(type_) else name

    def from_tensor(self, name: str, type_: ValueType) -> str:
        return self.emit(f"tensor.extract {name}[] : {_tensor(type_)}") if self.is_on_host(type_) else name

    def index(self, scalar: str) -> str:
        return self.emit(f"arith.index_cast {scalar} : i32 to index")

    def fixed_index(self, number: int) -> str:
        return self.emit(f"arith.constant {number} : index")

    def empty(self, type_: ValueType) -> str:
        return self.emit(f"tensor.empty() : {_tensor(type_)}")

    def zeros(self, type_: ValueType) -> str:
        return self.emit(f"arith.constant dense<{0.0 if dtype_of(type_) == 'float32' else 0}> : {_tensor(type_)}")

    emitters = {
        "constant": lambda self, node: f"arith.constant {self.literal(node.literal, node.type)}",
        "add": _arithmetic("add"),
        "sub": _arithmetic("sub"),
        "mul": _arithmetic("mul"),
        "mod": lambda self, node: self.floor_mod(node.args[0], node.value, self.type(node.type)),
        "less": _comparison("slt", "olt"),
        "equal": _comparison("eq", "oeq"),
        "select": lambda self, node: (
            f"arith.select {self.scalar(node.args[0], 'bool')}, {listed(node.args[1:])} : {self.type(node.type)}"
        ),
        "reshape": reshape,
        "transpose": lambda self, node: (
            f"linalg.transpose {self.operands(node, self.empty(node.type))} permutation = {list(node.dims)}"
        ),
        "slice": slice,
        "update": update,
        "concat": lambda self, node: (
            f"tensor.concat dim({node.value}) {listed(node.args)} : ({self.typed(node.types)}) -> {_tensor(node.type)}"
        ),
        "sum": lambda self, node: self.reduce(node, range(len(shape_of(node.types[0])))),
        "sum_axis": lambda self, node: self.reduce(node, [node.value]),
        "matmul": lambda self, node: (
            f"linalg.matmul {self.operands(node, self.zeros(node.type))} -> {_tensor(node.type)}"
        ),
        "broadcast": broadcast,
        "reverse": reverse,
        "gather": gather,
        "load": lambda self, node: f"util.global.load @w{node.value} : {self.type(node.type)}",
        "assign": assign,
        "if": if_,
        "case": case,
        "while": while_,
        "scan": scan,
        "call": lambda self, node: (
            node.fill("func.call @f{value}({args})")
            + f" : ({self.typed(node.types)}) -> ({self.typed(node.result_types)})"
        ),
    }


FEATURES = (*_Mlir.features(), *PLAIN_FEATURES, "tensor-weight")
