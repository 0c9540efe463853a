"""The programs that PyTorch is given keep to its limits, and their updates in place change no answer.

Compiling takes seconds, so here they run eagerly, on control flow that is plain Python and checks each limit.
"""

from every_op import assert_right

from anfcheck.conformance.targets.torch.adapter import Torch
from anfcheck.strategies.runtime.families import STRUCTURED
from support import cases

CHECKED = """\
import torch


def checked(block, *arguments, given=()):
    flat = torch.utils._pytree.tree_leaves
    captured = [cell.cell_contents for cell in block.__closure__ or ()]
    results = block(*arguments)
    storages = [each.untyped_storage().data_ptr() for each in (*captured, *(given or flat(arguments)), *flat(results))]
    assert len(set(storages)) == len(storages), "two tensors share storage"
    for each in flat(results):
        assert each.is_contiguous() and not each.storage_offset(), "a result is strided"
    return results


def while_loop(test, body, carried):
    assert all(each.is_contiguous() for each in carried), "a carried value is strided"
    while checked(test, *carried):
        carried = checked(body, *carried)
    return tuple(each.clone() for each in carried)


def scan(step, carried, tensors, reverse=False):
    assert carried and all(each.is_contiguous() for each in carried), "a carried value is strided"
    outputs = {}
    for row in range(len(tensors[0]))[:: -1 if reverse else 1]:
        rows = tuple(each[row] for each in tensors)
        carried, outputs[row] = checked(step, carried, rows, given=(*carried, *tensors))
    return carried, tuple(map(torch.stack, zip(*(outputs[row] for row in sorted(outputs)))))


torch.cond = lambda condition, then, otherwise: checked(then if condition else otherwise)
torch.while_loop, torch.checked_scan = while_loop, scan
torch.compile = lambda function, **options: function
torch.compiler.nested_compile_region = lambda function: lambda *arguments: checked(function, *arguments)
"""


class Eager(Torch):
    warm_up = CHECKED

    def source(self, request):
        return "scan = torch.checked_scan\n" + super().source(request)


def test_generated_programs_keep_to_the_limits_and_give_the_interpreters_results(installed):
    installed("torch")
    eager = Eager()
    for request in cases(STRUCTURED, 400, support=Torch.support):
        assert_right(eager, request)
