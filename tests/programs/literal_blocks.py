"""Programs with blocks, written out as data."""

from itertools import count

from anfcheck.oracle.programs.kernels import kernel_type
from anfcheck.oracle.programs.model import Tensor
from anfcheck.oracle.programs.structured import Block, Instruction, StructuredRequest, Value


def floats(*shape):
    return Tensor(shape, "float")


class Builder:
    """Writes one function. A block is a Python function of its parameters, which returns its results."""

    def __init__(self):
        self.ids, self.open = count(), []

    def values(self, types):
        return tuple(Value(next(self.ids), type_) for type_ in types)

    def block(self, types, body):
        parameters = self.values(types)
        self.open.append([])
        results = body(*parameters)
        return Block(parameters, tuple(self.open.pop()), tuple(each.id for each in results))

    def add(self, op, args, types, **fields):
        self.open[-1].append(Instruction(op, tuple(each.id for each in args), self.values(types), **fields))
        return self.open[-1][-1].results

    def __call__(self, op, *args, **fields):
        type_ = kernel_type(Instruction(op, (), (), **fields), [each.type for each in args])
        return self.add(op, args, [type_], **fields)[0]

    def constant(self, type_, *elements):
        return self.add("constant", (), [type_], elements=elements)[0]

    def loop(self, carried, test, body):
        types = [each.type for each in carried]
        return self.add("while", carried, types, blocks=(self.block(types, test), self.block(types, body)))


def request(types, body, *steps, **fields):
    """`body` gets the builder, and then the root's parameters."""
    builder = Builder()
    return StructuredRequest((builder.block(types, lambda *given: body(builder, *given)),), steps, **fields)
