"""Lets a fault be written as a change to the oracle's answers, or to the calls that it is given."""

from collections.abc import Callable, Container
from typing import Any

from msgspec.structs import replace

from anfcheck.oracle.anf.calls import Answers, Call, Script
from anfcheck.oracle.anf.model import CNode, Module
from anfcheck.strategies.anf.operations import ANF

WRAPPERS = ("Depend", "Load", "UpdateState")
RESOLVERS = ("VisitKernelWithReturnType", "GetPrevNodeOutput")


class Query:
    """A call that succeeded, with its right value and the module's edges as they were at the time."""

    def __init__(self, script: Script, position: int, module: Module, value: Any) -> None:
        self.script, self.position, self.module, self.value = script, position, module, value
        self.function = script.calls[position].function
        self.args: tuple[Any, ...] = script.calls[position].args

    def again(self, args: tuple[Any, ...] | None = None, module: Module | None = None) -> Any:
        """The value with other args, or had the script begun with another module."""
        calls = (*self.script.calls[: self.position], Call(self.function, args or self.args))
        answer = ANF.reference(replace(self.script, module=module or self.script.module, calls=calls)).answers[-1]
        return self.value if answer.failed else answer.value

    def inputs(self, node: int) -> tuple[int, ...]:
        found = self.module.nodes[node]
        return found.args if isinstance(found, CNode) else ()

    def chain(self, node: int, stop: Container[str] = ()) -> list[int]:
        """The node, and each that is reached from it through a wrapper."""
        nodes = [node]
        while (name := self.module.op_name(nodes[-1])) in WRAPPERS and name not in stop and self.inputs(nodes[-1]):
            nodes.append(self.inputs(nodes[-1])[0])
        return nodes

    def resolved(self) -> tuple[list[int], int]:
        """For one of `RESOLVERS`: the chain with which it begins, and the index that it carries."""
        node, index = self.args[:2]
        if self.function == "VisitKernelWithReturnType":
            return self.chain(node, self.args[3]), index
        return self.chain(node if self.module.op_name(node) == "TupleGetItem" else self.inputs(node)[index]), 0


def altered(script: Script, functions: Container[str], alter: Callable[[Query], Any]) -> Answers:
    """The reference's answers, with other values for these functions."""
    result, module, answers = ANF.reference(script), script.module, []
    for position, (call, answer) in enumerate(zip(script.calls, result.answers, strict=True)):
        if not answer.failed and call.function == "SetNodeInput":
            args: tuple[Any, ...] = call.args
            node, new, index = args
            nodes: list[Any] = list(module.nodes)
            nodes[node] = replace(nodes[node], args=(*nodes[node].args[:index], new, *nodes[node].args[index + 1 :]))
            module = replace(module, nodes=tuple(nodes))
        elif not answer.failed and call.function in functions:
            answer = replace(answer, value=alter(Query(script, position, module, answer.value)))
        answers.append(answer)
    return replace(result, answers=tuple(answers))


def misread(script: Script, function: str, change: Callable[..., tuple[Any, ...]]) -> Answers:
    """The reference's answers, with other args for this function."""
    calls = (replace(call, args=change(*call.args)) if call.function == function else call for call in script.calls)
    return ANF.reference(replace(script, calls=tuple(calls)))
