"""A script beside its answers: what every property of `anf` starts from."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import msgspec

from ...oracle.anf.calls import Answer, Call, Script
from ...strategies.anf.notation import show_answer, show_call
from ...strategies.anf.signatures import SIGNATURES
from ...strategies.family import Outcome
from ...strategies.memo import once_per_case
from ..property import Violation


class AnsweredCall(NamedTuple):
    position: int
    call: Call
    answer: Answer

    @property
    def args(self) -> tuple[Any, ...]:
        return self.call.args

    def __str__(self) -> str:
        return f"{show_call(self.call)} (call {self.position})"

    @property
    def seen(self) -> str:
        return f"{self} gave {show_answer(self.call, self.answer)}"

    def gave(self, value: Any) -> bool:
        return comparable(self.call, self.answer) == comparable(self.call, Answer(value))

    def must_give(self, value: Any, because: str, kind: str = "wrong-answer") -> Violation | None:
        if self.gave(value):
            return None
        return Violation(kind, f"{self} gives {show_answer(self.call, Answer(value))}, {because}", self.seen)


def comparable(call: Call, answer: Answer) -> Hashable:
    """What is compared of an answer. It goes through JSON, so that true is not 1."""
    if answer.failed:
        return None
    value, encode = answer.value, msgspec.json.encode
    match SIGNATURES[call.function].result:
        case "nothing":
            return "no error"
        case "use_set" if isinstance(value, tuple | list):
            return frozenset(map(encode, value))
        case "nodes_and_visited" if isinstance(value, tuple | list) and len(value) == 2:
            if isinstance(visited := value[1], tuple | list):
                return encode(value[0]), frozenset(map(encode, visited))
        case "text" if call.function == "GetNodeDebugString" and isinstance(value, str):
            return "some text"
    return encode(value)


@once_per_case
def answered_calls(script: Script, outcome: Outcome) -> list[AnsweredCall]:
    """None at all if the answers cannot be paired with the calls; `anf.one-answer-per-call` reports that."""
    answers = outcome[0].answers
    return (
        list(map(AnsweredCall, range(len(answers)), script.calls, answers)) if len(answers) == len(script.calls) else []
    )


_RESHAPING = ("SetNodeInput", "SetOutputTypeAndDetailShape", "SetOutputInferTypeAndShape", "CopyAbstract")


@once_per_case
def on_given_module(script: Script, outcome: Outcome) -> dict[str, list[AnsweredCall]]:
    """By function, the calls made before any edge or abstract may have changed, and with a node to work on."""
    found: dict[str, list[AnsweredCall]] = {}
    for answered in answered_calls(script, outcome):
        if answered.call.function in _RESHAPING:
            break
        if answered.args[0] is not None:
            found.setdefault(answered.call.function, []).append(answered)
    return found
