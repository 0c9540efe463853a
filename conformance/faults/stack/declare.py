"""Lets a known-wrong stack actor be written as a subclass of the oracle's, with the one method that is wrong."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from ....oracle.stack.actor import StackActor
from ....oracle.stack.layout import initialise
from ....oracle.stack.lifo import Lifo
from ....oracle.stack.linked import LinkedStack
from ....oracle.stack.model import StackRequest, StackResult
from ....oracle.stack.operations import STACK
from ...variant import fault

Wrong = TypeVar("Wrong", bound=type[StackActor] | type[LinkedStack])
Entry = TypeVar("Entry")


def wrong(id: str, rule: str, *caught_by: str, upstream: str = "") -> Callable[[Wrong], Wrong]:
    """Make the decorated class the implementation `fault/stack-ID`. Properties are named without `stack.`."""

    def decorate(subclass: Wrong) -> Wrong:
        def run(request: StackRequest) -> StackResult:
            if issubclass(subclass, LinkedStack):
                return subclass(request.config).run(request.messages)
            linked = LinkedStack(request.config)
            linked.actor = subclass(initialise(request.config), linked.actor.weights)
            return linked.run(request.messages)

        run.__doc__ = subclass.__doc__
        properties = tuple(f"stack.{name}" for name in caught_by)
        fault(f"stack-{id}", STACK, rules=(rule,), caught_by=properties, upstream=upstream)(run)
        return subclass

    return decorate


def lifo(entries: Iterable[Entry]) -> Lifo[Entry]:
    """The stack with these entries, from bottom to top."""
    stack: Lifo[Entry] = Lifo()
    for entry in entries:
        stack = stack.pushed(entry)
    return stack
