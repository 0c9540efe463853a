"""Runtimes that keep the order of effects within a group of kernels, but not from one group to the next."""

from ....oracle.runtime.actors import Actor
from ....oracle.runtime.flat import Node
from ....oracle.runtime.linker import Network, Segment
from ....oracle.runtime.model import RunRequest, RunResult
from ....oracle.runtime.operations import RUN_PROGRAM
from ...variant import fault
from .harness import run


@fault("runtime-groups-unordered", RUN_PROGRAM, rules=("LNK-18", "RUN-3"), caught_by=("runtime.right-values",))
def groups_unordered(request: RunRequest) -> RunResult:
    """A load may run before an assign from which a select, and no call, parts it."""

    class Unordered(Network):
        def link_member(self, segment: Segment, actor: Actor, node: Node) -> None:
            segment.last_effect = None
            super().link_member(segment, actor, node)

    return run(request, Unordered)
