"""A program with blocks as JAX functions."""

from ..hosted.exporter import Node, listed
from ..hosted.loops import counted_bounds
from ..hosted.signature import shape_of
from ..python.export import OPERATORS, PythonExporter, packed, shifted, window


class JaxExporter(PythonExporter):
    constant = "jnp.array({literal}, jnp.{dtype})"
    assignment = "w{value}[...] = {0}"
    cond, switch = "lax.cond", "lax.switch"

    def slice(self, node: Node) -> str:
        (whole, *offset), axis, start = node.args, node.value, node.dims[0]
        if offset:
            return f"lax.dynamic_slice_in_dim({whole}, {shifted(start, *offset)}, {node.shape[axis]}, {axis})"
        return whole + window(axis, start, node.shape[axis])

    def update(self, node: Node) -> str:
        (whole, part, *offset), axis, start = node.args, node.value, node.dims[0]
        position, length = shifted(start, *offset) if offset else start, shape_of(node.types[1])[axis]
        if "scatter" not in self.spellings:
            return f"lax.dynamic_update_slice_in_dim({whole}, {part}, {position}, {axis})"
        where = f"[{':, ' * axis}jnp.arange({length}) + {position}]" if offset else window(axis, start, length)
        return f"{whole}.at{where}.set({part})"

    def while_(self, node: Node) -> list[str]:
        (test, body), carried = node.blocks, packed(node.args)
        if "trip-count" in self.spellings and (bounds := counted_bounds(node.instruction, self.function)):
            self.block(test, node.args)
            low, high = (self.names[id] for id in bounds)
            return self.unpack(
                node, f"lax.fori_loop({low}, {high}, {self.define('body', body, ['_', 'carried'])}, {carried})"
            )
        functions = listed([self.define("test", test, ["carried"]), self.define("body", body, ["carried"])])
        return self.unpack(node, f"lax.while_loop({functions}, {carried})")

    def scan(self, node: Node) -> list[str]:
        step, carried, tensors = self.define_step(node), node.args[: node.value], node.args[node.value :]
        if "checkpoint" in self.spellings:
            step = f"jax.checkpoint({step})"
        more = ", reverse=True" * (node.dims == (-1,)) + ", unroll=2" * ("unrolled" in self.spellings)
        return self.unpack(node, f"lax.scan({step}, {packed(carried)}, {packed(tensors)}{more})")

    emitters = OPERATORS | {
        "constant": PythonExporter.literal,
        "select": "jnp.where({args})",
        "reshape": "{0}.reshape({dims})",
        "transpose": "{0}.transpose({dims})",
        "slice": slice,
        "update": update,
        "concat": "jnp.concatenate([{args}], {value})",
        "sum": "{0}.sum()",
        "sum_axis": "{0}.sum({value})",
        "broadcast": "jnp.broadcast_to({0}, {dims})",
        "reverse": "jnp.flip({0}, {value})",
        "gather": "jnp.take({0}, {1}, {value})",
        "load": "w{value}[...]",
        "assign": PythonExporter.assign,
        "if": PythonExporter.if_,
        "case": PythonExporter.case,
        "while": while_,
        "scan": scan,
        "call": PythonExporter.call,
    }
