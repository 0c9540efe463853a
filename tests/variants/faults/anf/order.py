"""Mistakes in execution order (ANF-98 to ANF-101), in the order of the rules."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from anfcheck.oracle.anf.algo import AnfAlgo
from anfcheck.oracle.anf.calls import Answers, Script
from anfcheck.oracle.anf.ir import Nodes
from anfcheck.oracle.anf.model import (
    NodeId,
)
from anfcheck.strategies.anf.operations import ANF

from ...variant import fault
from .altering import Query, altered
from .declare import wrong


@wrong("pulls-end-up-reversed", "ANF-98 ANF-125", "pulls-go-last", blind=True)
class PullsEndUpReversed(AnfAlgo):
    """The `Pull` nodes are collected from the back, and so change their order."""

    def reorder_posterior_exec_list(self, order: Sequence[NodeId]) -> Nodes:
        others = [node for node in order if self.name(node) != "Pull"]
        return (*others, *(node for node in reversed(order) if node not in others))


@wrong("dropout-delayed-from-three-stages", "ANF-99", "agrees-reorder-exec-list", blind=True)
class DropoutDelayedFromThreeStages(AnfAlgo):
    """The fifth round needs more than two pipeline stages."""

    def delay(self, order: Sequence[NodeId], name: str, sources_only: bool) -> Nodes:
        skipped = name == "DropoutGenMask" and self.settings.pipeline_stages == 2
        return tuple(order) if skipped else super().delay(order, name, sources_only)


@wrong("masks-delayed-without-pipeline", "ANF-99", "agrees-reorder-exec-list")
class MasksDelayedWithoutPipeline(AnfAlgo):
    """The fifth round runs with one pipeline stage too."""

    def reorder_exec_list(self, order: Sequence[NodeId]) -> Nodes:
        delayed = super().reorder_exec_list(order)
        return delayed if self.settings.pipeline_stages > 1 else self.delay(delayed, "DropoutGenMask", True)


@wrong("every-cast-delayed", "ANF-99 ANF-100", "agrees-reorder-exec-list")
class EveryCastDelayed(AnfAlgo):
    """A `Cast` is delayed even if it is not a source node."""

    def delay(self, order: Sequence[NodeId], name: str, sources_only: bool) -> Nodes:
        return super().delay(order, name, sources_only and name != "Cast")


@wrong("reorder-does-not-skip-nops", "ANF-100", "agrees-reorder-exec-list", blind=True)
class ReorderDoesNotSkipNops(AnfAlgo):
    """A delay round resolves args without `skip_nop`."""

    def producers(self, node: NodeId) -> list[NodeId]:
        return [self.resolve(arg)[0] for arg in self.args(node)]


@wrong("delay-to-the-last-user", "ANF-100", "delay-stops-at-direct-users", "agrees-reorder-exec-list")
class DelayToTheLastUser(AnfAlgo):
    """A candidate moves to its last user, not its first."""

    def destination(self, candidate: NodeId, later: Sequence[NodeId]) -> NodeId | None:
        users = [entry for entry in later if candidate in self.producers(entry)]
        return None if super().destination(candidate, later) is None else users[-1]


@wrong("momentum-user-passed-over", "ANF-101 ANF-126", "delay-stops-at-direct-users", blind=True)
class MomentumUserPassedOver(AnfAlgo):
    """If the first user is an `ApplyMomentum`, the search goes on to the next user."""

    def destination(self, candidate: NodeId, later: Sequence[NodeId]) -> NodeId | None:
        return super().destination(candidate, [entry for entry in later if self.name(entry) != "ApplyMomentum"])


@wrong("delay-passes-a-write", "ANF-101", "delay-keeps-reads-before-writes", upstream="0574dd0ea3")
class DelayPassesAWrite(AnfAlgo):
    """A delayed node can pass an in-place update of the weight that it reads."""

    def overwrites_input(self, entry: NodeId, candidate: NodeId) -> bool:
        return False


@wrong("delay-before-momentum", "ANF-101", "agrees-reorder-exec-list")
class DelayBeforeMomentum(AnfAlgo):
    """A candidate moves even if its first user is `ApplyMomentum`."""

    def destination(self, candidate: NodeId, later: Sequence[NodeId]) -> NodeId | None:
        user = next((entry for entry in later if candidate in self.producers(entry)), None)
        return (
            user if user is not None and self.name(user) == "ApplyMomentum" else super().destination(candidate, later)
        )


@wrong("decay-assign-is-no-writer", "ANF-101", "delay-keeps-reads-before-writes")
class DecayAssignIsNoWriter(AnfAlgo):
    """One optimizer op, `AdamApplyOneWithDecayAssign`, is missing from the writers."""

    def overwrites_input(self, entry: NodeId, candidate: NodeId) -> bool:
        return self.name(entry) != "AdamApplyOneWithDecayAssign" and super().overwrites_input(entry, candidate)


@fault(
    "anf-mask-round-misses-wrapped-user",
    ANF,
    rules=("ANF-99", "ANF-100", "ANF-101"),
    caught_by=("anf.agrees-reorder-exec-list",),
    blind=True,
)
def mask_round_misses_wrapped_user(script: Script) -> Answers:
    """The round for pipelines does not resolve args, so a DropoutGenMask that is only used through a wrapper stays."""

    def alter(query: Query) -> Any:
        module, order = query.module, query.args[0]
        used = {module.primitive_of(arg) for entry in order for arg in query.inputs(entry)}
        primitives = tuple(
            replace(each, name="Unused") if each.name == "DropoutGenMask" and id not in used else each
            for id, each in enumerate(module.primitives)
        )
        if script.settings.pipeline_stages == 1 or primitives == module.primitives:
            return query.value
        return query.again(module=replace(script.module, primitives=primitives))

    return altered(script, ("ReorderExecList",), alter)
