"""Running the stack actor with one class changed."""

from ....oracle.stack.actor import StackActor
from ....oracle.stack.linked import LinkedStack
from ....oracle.stack.model import StackRequest, StackResult
from ....oracle.stack.operations import STACK
from ..classes import ClassFault


def run_with(changed: type[StackActor] | type[LinkedStack], request: StackRequest) -> StackResult:
    if issubclass(changed, LinkedStack):
        return changed(request.config).run(request.messages)
    linked = LinkedStack(request.config)
    linked.actor = changed(linked.actor.layout, linked.actor.weights)
    return linked.run(request.messages)


stack_fault = ClassFault(STACK, run_with)
