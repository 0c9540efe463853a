"""A Hypothesis state machine for a stack actor written in Python, and the step-by-step oracle that it uses."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import msgspec
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from ..oracle.stack.layout import initialise
from ..oracle.stack.linked import LinkedStack
from ..oracle.stack.model import Message, Reaction, StackConfig, StackRequest, StackResult, WeightUpdate
from ..strategies.operation import Support
from ..strategies.stack.families import SEQUENCE
from ..strategies.stack.generate import actors
from ..strategies.stack.generate.continuations import continuations
from ..strategies.stack.operations import STACK
from .subject import Subject

_STACK: Subject[StackRequest, StackResult] = Subject(SEQUENCE)


class ReferenceActor:
    """The oracle, one message at a time. It gives one legal reaction; others may be legal too.

    Raises `Refusal` for a configuration that Init refuses.
    """

    def __init__(self, config: StackConfig) -> None:
        self._linked = LinkedStack(config, initialise(config))

    def deliver(self, message: Message | WeightUpdate) -> Reaction:
        (reaction,) = self._linked.run((message,)).reactions
        return reaction


def configurations(
    features: Iterable[str] | str | None = None, limits: Mapping[str, int] | None = None
) -> st.SearchStrategy[StackConfig]:
    """Configurations that Init must accept, within these features and limits. By default they use every feature."""
    return _configurations(_support(features, limits))


def _support(features: Iterable[str] | str | None, limits: Mapping[str, int] | None) -> Support:
    return _STACK.within(STACK.features if features is None else features, limits)._support


def _configurations(support: Support) -> st.SearchStrategy[StackConfig]:
    return actors.configurations(support).filter(lambda config: not STACK.beyond(StackRequest(config), support))


class StackMachine(RuleBasedStateMachine):
    """Subclass it, write `make_actor` and `deliver`, and give pytest the subclass's `TestCase`.

    Each reaction is judged by the properties of `stack.sequence`, so every legal one passes.
    """

    features: ClassVar[Iterable[str] | str | None] = None
    """What the actor supports, as an adapter would declare it. By default, everything."""
    limits: ClassVar[Mapping[str, int] | None] = None
    strict: ClassVar[bool] = False

    def make_actor(self, config: StackConfig) -> Any:
        """A fresh actor, after its Init."""
        raise NotImplementedError("a subclass of StackMachine needs the method make_actor(config)")

    def deliver(self, actor: Any, message: Message | WeightUpdate) -> Reaction | Mapping[str, Any]:
        """Hand the actor one message, or change its tensor store, and return what it did."""
        raise NotImplementedError("a subclass of StackMachine needs the method deliver(actor, message)")

    def __init__(self) -> None:
        super().__init__()
        self._support = _support(self.features, self.limits)
        self._subject = _STACK.within(self._support.features, self._support.limits)
        self._reactions: list[Any] = []
        self._has_failed = False

    @initialize(config=st.runner().flatmap(lambda machine: _configurations(machine._support)))
    def start(self, config: StackConfig) -> None:
        self._so_far = StackRequest(config)
        self._reference = LinkedStack(config, initialise(config))
        self._actor = self.make_actor(config)

    @rule(messages=st.runner().flatmap(lambda machine: machine._continuations()))
    def send(self, messages: tuple[Message | WeightUpdate, ...]) -> None:
        __tracebackhide__ = True
        for message in messages:
            request = StackRequest(self._so_far.config, (*self._so_far.messages, message))
            if self._has_failed or (self._support.limits and STACK.beyond(request, self._support)):
                return
            (reference,) = self._reference.run((message,)).reactions
            if reference.failed:  # The message is malformed here (ACT-Q3), and has left the reference as it was.
                return
            reaction = self.deliver(self._actor, message)
            self._so_far = request
            self._reactions.append(msgspec.to_builtins(reaction))
            latest = self._reactions[-1]
            waited = isinstance(latest, dict) and not latest.get("events") and not latest.get("failed")
            if reference.events or not waited:  # To wait when the reference waits is always right.
                self._subject.assert_conforms(request, {"reactions": self._reactions}, self.strict)
                self._has_failed = bool(latest.get("failed"))  # ACT-Q10

    def _continuations(self) -> st.SearchStrategy[tuple[Message | WeightUpdate, ...]]:
        return st.just(()) if self._has_failed else continuations(self._support, self._so_far, self._reference.held)
