"""Mistakes in structure (ANF-20 to ANF-33), in the order of the rules."""

from anfcheck.oracle.anf.algo import AnfAlgo
from anfcheck.oracle.anf.calls import Answers, Script
from anfcheck.oracle.anf.model import MonadType, NodeId, ScalarValue

from .declare import wrong


@wrong("stops-at-first-error", "ANF-3", "one-answer-per-call")
class StopsAtFirstError(AnfAlgo):
    """The adapter answers no call after the first that fails."""

    @classmethod
    def play(cls, script: Script) -> Answers:
        answers = super().play(script).answers
        return Answers(answers[: next((at + 1 for at, answer in enumerate(answers) if answer.failed), None)])


@wrong("uniq-name-on-any-op", "ANF-25", "agrees-get-cnode-name", blind=True)
class UniqNameOnAnyOp(AnfAlgo):
    """`uniq_name` renames every op, not only `Custom`."""

    def get_cnode_name(self, node: NodeId) -> str:
        if self.op(node) and "uniq_name" in self.attrs(node):
            return str(self.attrs(node)["uniq_name"].value)
        return super().get_cnode_name(node)


@wrong("set-input-replaces-every-use", "ANF-29 ANF-122", "agrees-set-node-input", blind=True)
class SetInputReplacesEveryUse(AnfAlgo):
    """`SetNodeInput` replaces the old node wherever it is among the args."""

    def set_node_input(self, cnode: NodeId, new: NodeId, index: int) -> None:
        old = self.arg(cnode, index)
        for position in [position for position, arg in enumerate(self.args(cnode)) if arg == old]:
            super().set_node_input(cnode, new, position)


@wrong(
    "inner-monads-not-counted",
    "ANF-11 ANF-31",
    "agrees-get-input-tensor-num",
    "monads-are-not-tensor-inputs",
    blind=True,
)
class InnerMonadsNotCounted(AnfAlgo):
    """`GetInputTensorNum` leaves out all monads of a real node, not only the trailing ones."""

    def get_input_tensor_num(self, node: NodeId) -> int:
        return sum(not (self.is_real(node) and isinstance(self.abstract(arg), MonadType)) for arg in self.args(node))


@wrong("call-monads-counted", "ANF-12 ANF-31", "monads-are-not-tensor-inputs")
class CallMonadsCounted(AnfAlgo):
    """`GetInputTensorNum` counts the monad that is passed to a direct call."""

    def get_input_tensor_num(self, node: NodeId) -> int:
        return super().get_input_tensor_num(node) if self.callee(node) is None else len(self.args(node))


@wrong("bool-selector-accepted", "ANF-32", "agrees-visit-kernel-with-return-type", blind=True)
class BoolSelectorAccepted(AnfAlgo):
    """A bool constant passes as the index of a `TupleGetItem`."""

    def get_tuple_get_item_out_index(self, cnode: NodeId) -> int:
        index = self.constant(self.arg(cnode, 1))
        if len(self.args(cnode)) == 2 and isinstance(index, ScalarValue) and isinstance(index.value, bool):
            return int(index.value)
        return super().get_tuple_get_item_out_index(cnode)


@wrong("one-position-per-user", "ANF-33", "agrees-get-update-state-users", blind=True)
class OnePositionPerUser(AnfAlgo):
    """An `UpdateState` that uses a node twice is reported once."""

    def get_update_state_users(self, node: NodeId) -> tuple[tuple[NodeId, int], ...]:
        return tuple(dict(super().get_update_state_users(node)).items())
