"""The oracle's values and gradients against PyTorch's, with control flow run by Python so that all is unrolled."""

import numpy as np
import pytest

from anfcheck.oracle.programs.model import dtype_of, shape_of, size_of
from anfcheck.strategies.blocks.features import FEATURES
from anfcheck.strategies.blocks.validate import run_of
from anfcheck.strategies.operation import Support
from anfcheck.strategies.runtime.families import STRUCTURED
from support import cases

torch = pytest.importorskip("torch", reason="ci/planners installs PyTorch")


def update(one, a, part, offset=0):
    start = one.dims[0] + int(offset)
    return torch.slice_scatter(a, part, one.value, start, start + part.shape[one.value])


KERNELS = {
    "add": lambda one, a, b: a + b,
    "sub": lambda one, a, b: a - b,
    "mul": lambda one, a, b: a * b,
    "mod": lambda one, a: a % one.value,
    "less": lambda one, a, b: a < b,
    "equal": lambda one, a, b: a == b,
    "select": lambda one, c, a, b: torch.where(c, a, b),
    "reshape": lambda one, a: a.reshape(one.dims),
    "transpose": lambda one, a: a.permute(one.dims),
    "slice": lambda one, a, offset=0: a.narrow(one.value, one.dims[0] + int(offset), one.dims[1] - one.dims[0]),
    "update": update,
    "concat": lambda one, *parts: torch.cat(parts, one.value),
    "sum": lambda one, a: a.sum(dtype=a.dtype),
    "sum_axis": lambda one, a: a.sum(one.value, dtype=a.dtype),
    "matmul": lambda one, a, b: a @ b,
    "broadcast": lambda one, a: a.expand(one.dims),
    "reverse": lambda one, a: a.flip(one.value),
    "gather": lambda one, a, at: a.index_select(one.value, at.reshape(-1)).reshape(shape_of(one.results[0].type)),
}


def tensors(types, elements):
    dtypes = {"int": torch.int32, "bool": torch.bool, "float": torch.float32}
    parts = np.split(np.array(elements), np.cumsum([size_of(type_) for type_ in types], dtype=int))
    return [
        torch.tensor(part, dtype=dtypes[dtype_of(type_)]).reshape(shape_of(type_))
        for type_, part in zip(types, parts, strict=False)
    ]


def run(case, weights, block, given, values):
    def inner(block, given=()):
        return run(case, weights, block, given, values)

    values.update(zip((each.id for each in block.parameters), given, strict=True))
    for one in block.instructions:
        results = [values[arg] for arg in one.args]
        match one.op:
            case "constant":
                results = tensors([one.results[0].type], one.elements)
            case "load":
                results = [weights[one.value]]
            case "assign":
                weights[one.value] = results[0]
            case "call":
                results = run(case, weights, case.functions[one.value], results, {})
            case "if":
                results = inner(one.blocks[not results[0]])
            case "case":
                results = inner(one.blocks[int(results[0])])
            case "while":
                while inner(one.blocks[0], results)[0]:
                    results = inner(one.blocks[1], results)
            case "scan":
                carried, scanned, outputs = results[: one.value], results[one.value :], {}
                for row in range(len(scanned[0]))[:: one.dims[0]]:
                    gave = inner(one.blocks[0], [*carried, *(each[row] for each in scanned)])
                    carried, outputs[row] = gave[: one.value], gave[one.value :]
                results = [*carried, *map(torch.stack, zip(*(outputs[row] for row in sorted(outputs)), strict=True))]
            case op:
                results = [KERNELS[op](one, *results)]
        values.update(zip((each.id for each in one.results), results, strict=True))
    return [values[result] for result in block.results]


def flat(values):
    return tuple(element for value in values for element in value.reshape(-1).tolist())


def test_pytorch_finds_the_same_values_and_gradients():
    wanted = [case for case in cases(STRUCTURED, 1000, support=Support(tuple(FEATURES))) if case.gradients]
    for case in wanted:
        root, weights = case.functions[0], tensors(case.types_of_weights, case.weights)
        inputs = tensors([each.type for each in root.parameters], case.steps[0])
        leaves = [each.requires_grad_() for each in (*inputs, *weights) if each.is_floating_point()]
        results = run(case, weights, root, inputs, {})
        total = sum(each.sum() for each in results if each.is_floating_point()) + 0 * leaves[0].sum()
        answer = run_of(case).expected[0]
        assert flat(results) == answer.values, STRUCTURED.show(case)
        assert flat(torch.autograd.grad(total, leaves, materialize_grads=True)) == answer.gradients
    ops = {each.op for case in wanted for function in case.functions for each in function.walk()}
    assert ops >= {"if", "case", "while", "scan", "call", *KERNELS}
