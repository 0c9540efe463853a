"""Lets a known-wrong stack actor be written as a subclass of the oracle's, with the one method that is wrong."""

from anfcheck.oracle.stack.actor import StackActor
from anfcheck.oracle.stack.layout import Layout, initialise
from anfcheck.oracle.stack.linked import LinkedStack
from anfcheck.oracle.stack.model import StackConfig, StackRequest, StackResult
from anfcheck.strategies.stack.operations import STACK

from ..subclassing import Subclassing


class Init:
    """The oracle's Init as a class, for a fault that gets it wrong."""

    def layout(self, config: StackConfig) -> Layout:
        return initialise(config)


def _with_init(init: type[Init], request: StackRequest) -> StackResult:
    return LinkedStack(request.config, init().layout(request.config)).run(request.messages)


def _with_linked(linked: type[LinkedStack], request: StackRequest) -> StackResult:
    return linked(request.config, initialise(request.config)).run(request.messages)


def _with_actor(actor: type[StackActor], request: StackRequest) -> StackResult:
    linked = LinkedStack(request.config, initialise(request.config))
    linked.actor = actor(linked.actor.layout, linked.actor.weights)
    return linked.run(request.messages)


wrong = Subclassing({Init: (STACK, _with_init), StackActor: (STACK, _with_actor), LinkedStack: (STACK, _with_linked)})
