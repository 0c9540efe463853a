"""Implementations of `anf` that take another answer than the oracle's wherever the rules list one."""

from typing import Any

from anfcheck.oracle.anf.calls import Answer, Answers, Call, Script
from anfcheck.oracle.anf.model import NodeId
from anfcheck.properties.anf.alternatives import Alternatives
from anfcheck.strategies.anf.operations import ANF

from ..variant import legal


class _Careful(Alternatives):
    def takes(self, alternative: str, *place: int) -> bool:
        return alternative in (
            *("Q1", "Q2", "Q6", "Q6/flat-index", "Q10/explicit-bounds", "Q12/stays-before-any-write", "Q13"),
            *("Q14/ignores-flags", "Q14/stores-nothing", "Q15", "Q16", "Q18/error", "Q19", "Q19/every-leaf"),
            *("Q21", "Q21/no-outputs"),
        )

    def get_node_debug_string(self, node: NodeId) -> str:
        return repr(self.nodes[node])


class _Lenient(Alternatives):
    def takes(self, alternative: str, *place: int) -> bool:
        return alternative in (
            *("Q1", "Q1/index-counts-leaves", "Q2", "Q2/one-port", "Q6/constant-rows", "Q9/no-change"),
            *("Q10/explicit-bounds", "Q10/same-errors", "Q11/moves-up-to-it", "Q13", "Q14/ignores-flags"),
            *("Q14/stale-count", "Q16/one-arg", "Q17", "Q18/signed-dims", "Q19", "Q22", "Q23", "Q24"),
        )

    def rank(self, candidate: NodeId) -> Any:
        return candidate % 3

    def answer(self, call: Call) -> Answer:
        answer = super().answer(call)
        value: Any = answer.value
        if answer.failed:
            return Answer(value=-1, failed=True)
        if call.function == "GetUpdateStateUsers":
            return Answer(value[::-1])
        if call.function in ("GetAllFatherRealNode", "GetAllVisitedCNode"):
            return Answer((value[0], value[1][::-1]))
        return answer


@legal("anf-careful", ANF)
def careful(script: Script) -> Answers:
    """Follows tuples by their meaning, checks every range, refuses what is doubtful, and caches nothing."""
    return _Careful.play(script)


@legal("anf-lenient", ANF)
def lenient(script: Script) -> Answers:
    """Answers where it may instead of failing, delays nodes as far as is safe, and lists sets in another order."""
    return _Lenient.play(script)
