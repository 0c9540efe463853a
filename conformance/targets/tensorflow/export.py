"""A program with blocks as TensorFlow functions. A weight is a `tf.Variable`."""

import numpy as np

from ....oracle.programs.structured import StructuredRequest
from ....strategies.blocks.dimensions import measure
from ..hosted.exporter import Node, listed
from ..hosted.signature import dtype_of, shape_of, signature_of
from ..python.export import OPERATORS, PythonExporter, packed, shifted, weight_names, window

XLA = "xla"
UNKNOWN_LENGTHS = "unknown-lengths"
INNER_FUNCTIONS = "inner-functions"


class TensorFlowExporter(PythonExporter):
    constant = "tf.constant({literal}, tf.{dtype})"
    assignment = "w{value}.assign({0})"
    cond, switch = "tf.cond", "tf.switch_case"

    @classmethod
    def module(cls, request: StructuredRequest) -> str:
        """The variables, the functions, and `SIGNATURE`, which describes the inputs of `main`."""
        specs = [
            f"tf.TensorSpec({_declared(request, shape_of(each))}, tf.{dtype_of(each)})"
            for each in signature_of(request).inputs
        ]
        weights = zip(weight_names(request), cls.first_weights(request), strict=True)
        head = [f"SIGNATURE = [{listed(specs)}]", *(f"{name} = tf.Variable({value})" for name, value in weights)]
        decorator = "@tf.function(autograph=False)" * (INNER_FUNCTIONS in request.spellings)
        return "\n".join(head) + "\n\n\n" + cls.functions(request, decorator)

    def slice(self, node: Node) -> str:
        (whole, *offset), axis, start = node.args, node.value, node.dims[0]
        if not offset:
            return whole + window(axis, start, node.shape[axis])
        begin = [shifted(start, *offset) if each == axis else 0 for each in range(len(node.shape))]
        return f"tf.slice({whole}, [{listed(begin)}], {list(node.shape)})"

    def update(self, node: Node) -> str:
        (whole, part, *offset), axis = node.args, node.value
        along = [0] * axis + [1]
        places = np.moveaxis(np.indices(shape_of(node.types[1])[: axis + 1]), 0, -1) + np.multiply(along, node.dims[0])
        indices = f"{places.tolist()} + {offset[0]} * {along}" if offset else places.tolist()
        return f"tf.tensor_scatter_nd_update({whole}, {indices}, {part})"

    def while_(self, node: Node) -> list[str]:
        arguments = [*map(self.define, ("test", "body"), node.blocks), packed(node.args)]
        if UNKNOWN_LENGTHS in self.spellings:
            shapes = [f"tf.TensorShape({_declared(self.request, shape_of(each))})" for each in node.types]
            arguments.append(f"shape_invariants={packed(shapes)}")
        if XLA in self.spellings and self.request.gradients:  # XLA needs a bound for what the backward pass keeps.
            arguments.append(f"maximum_iterations={measure(self.request)['max_trips'] + 1}")
        return self.unpack(node, f"tf.while_loop({listed(arguments)})")

    def scan(self, node: Node) -> list[str]:
        """`tf.scan` carries and stacks all that its function gives, so the last carried values are a row of those."""
        count, backwards = node.value, node.dims == (-1,)
        rows = [f"tf.zeros({list(shape_of(each)[1:])}, tf.{dtype_of(each)})" for each in node.result_types[count:]]
        step, first = self.define_step(node, "{}, _"), f"({packed(node.args[:count])}, {packed(rows)})"
        names = self.unpack(
            node, f"tf.scan({step}, {packed(node.args[count:])}, {first}{', reverse=True' * backwards})"
        )
        return [*(self.emit(f"{name}[{0 if backwards else -1}]") for name in names[:count]), *names[count:]]

    emitters = OPERATORS | {
        "constant": PythonExporter.literal,
        "select": "tf.where({args})",
        "reshape": "tf.reshape({0}, {dims})",
        "transpose": "tf.transpose({0}, {dims})",
        "slice": slice,
        "update": update,
        "concat": "tf.concat([{args}], {value})",
        "sum": "tf.reduce_sum({0})",
        "sum_axis": "tf.reduce_sum({0}, {value})",
        "broadcast": "tf.broadcast_to({0}, {dims})",
        "reverse": "tf.reverse({0}, [{value}])",
        "gather": "tf.gather({0}, {1}, axis={value})",
        "load": "w{value}.read_value()",
        "assign": PythonExporter.assign,
        "if": PythonExporter.if_,
        "case": PythonExporter.case,
        "while": while_,
        "scan": scan,
        "call": PythonExporter.call,
    }


def _declared(request: StructuredRequest, shape: tuple[int, ...]) -> list[int | None]:
    return [None if UNKNOWN_LENGTHS in request.spellings else length for length in shape]
