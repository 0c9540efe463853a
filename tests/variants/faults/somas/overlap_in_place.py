"""Planners that are wrong about overwrites and views (SOM-36, SOM-37)."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from anfcheck.oracle.somas import order
from anfcheck.oracle.somas.blocks import Member
from anfcheck.oracle.somas.model import Bytes, Overwrite, Plan, Problem, Tensor
from anfcheck.strategies.somas.operations import PLAN
from anfcheck.strategies.somas.sharing import Sharing

from ...variant import fault
from .misreading import sharing_as, with_lifetimes
from .overlap import OVERLAP


def _overwriting(problem: Problem, is_last_use: Callable[[Tensor, Tensor], bool]) -> Plan:
    """The plan that also works in place wherever `is_last_use(input, output)` says so."""

    class Bolder(Sharing):
        def is_last_use(self, overwrite: Overwrite) -> bool:
            input, output = problem.tensors[overwrite.input], problem.tensors[overwrite.output]
            return super().is_last_use(overwrite) or (not output.from_start and is_last_use(input, output))

    return sharing_as(problem, Bolder(problem))


@fault("somas-overwrites-what-is-read-later", PLAN, rules=("SOM-36",), caught_by=OVERLAP)
def overwrites_what_is_read_later(problem: Problem) -> Plan:
    """Works in place wherever the node can, although a later node reads the input."""
    return _overwriting(problem, lambda input, output: not input.to_end and input.users[-1] > output.producer)


@fault("somas-overwrites-beside-a-reader", PLAN, rules=("SOM-36", "SOM-2"), caught_by=OVERLAP)
def overwrites_beside_a_reader(problem: Problem) -> Plan:
    """Lets the reader with the largest id work in place, although one on another stream may still run."""
    return _overwriting(
        problem, lambda input, output: not (input.to_end or problem.loops) and input.users[-1] == output.producer
    )


@fault("somas-overwrites-graph-output", PLAN, rules=("SOM-36", "SOM-6"), caught_by=OVERLAP)
def overwrites_graph_output(problem: Problem) -> Plan:
    """Lets the only reader work in place on a tensor that is live to the end."""
    return _overwriting(problem, lambda input, _: input.to_end and len(input.consumers) == 1)


@fault("somas-overwrites-loop-input", PLAN, rules=("SOM-36", "SOM-40"), caught_by=OVERLAP)
def overwrites_loop_input(problem: Problem) -> Plan:
    """Lets the only reader work in place, although a loop will run it again on the same input."""
    return _overwriting(problem, lambda input, _: not input.to_end and len(input.consumers) == 1)


@fault("somas-overwrites-at-any-offset", PLAN, rules=("SOM-36",), caught_by=OVERLAP)
def overwrites_at_any_offset(problem: Problem) -> Plan:
    """Drops the conflict between an output and the input that it may overwrite, so they can overlap with a shift."""

    class Shifting(Sharing):
        def barred(self, one: Member, other: Member) -> Iterator[tuple[Bytes, Bytes]]:
            if (one.tensor, other.tensor) not in self.in_place:
                yield from super().barred(one, other)

    return sharing_as(problem, Shifting(problem))


@fault("somas-overwrites-any-input", PLAN, rules=("SOM-36",), caught_by=OVERLAP)
def overwrites_any_input(problem: Problem) -> Plan:
    """Takes the leave to overwrite one input for leave to overwrite any input of that node."""
    every = (
        Overwrite(each.output, id)
        for each in problem.overwrites
        for id, tensor in enumerate(problem.tensors)
        if problem.tensors[each.output].producer in tensor.consumers
    )
    return sharing_as(problem, Sharing(replace(problem, overwrites=tuple(every))))


@fault("somas-base-freed-under-view", PLAN, rules=("SOM-37", "SOM-18"), caught_by=OVERLAP)
def base_freed_under_view(problem: Problem) -> Plan:
    """Frees a buffer when the base dies, though a view of it is still to be read."""
    lives = order.lifetimes(problem)
    for view in problem.views:
        if view.tensor > view.base:
            lives[view.tensor] = lives[view.base]
    return with_lifetimes(problem, lives)


@fault("somas-parts-live-only-with-whole", PLAN, rules=("SOM-37", "SOM-18"), caught_by=OVERLAP)
def parts_live_only_with_whole(problem: Problem) -> Plan:
    """Reserves the result of an in-place concatenation from its own node on, though its parts are written earlier."""
    lives = order.lifetimes(problem)
    for view in problem.views:
        if view.tensor < view.base:
            lives[view.tensor] = replace(lives[view.tensor], after=lives[view.base].after)
    return with_lifetimes(problem, lives)
