"""For each function, an implementation that has just that function and gets it wrong.

They show that every agreement can fail, and that an adapter with one function gets a useful run. A mutation is wrong
by having no effect, so its adapter also has the functions that read the effect.
"""

from functools import partial
from typing import Any

from anfcheck.oracle.anf.algo import AnfAlgo
from anfcheck.oracle.anf.calls import Answer, Answers, Call, Script
from anfcheck.oracle.anf.model import TupleType
from anfcheck.strategies.anf.features import MODEL_FEATURES
from anfcheck.strategies.anf.operations import ANF
from anfcheck.strategies.anf.signatures import SIGNATURES, Signature
from anfcheck.strategies.operation import Support

from ...variant import Variant, add

_READERS = {
    "SetNodeInput": ("GetInputNode",),
    "SetNodeAttr": ("GetNodeAttr",),
    "CopyNodeAttr": ("GetNodeAttr",),
    "CopyNodeAttrs": ("GetNodeAttr",),
    "EraseNodeAttr": ("GetNodeAttr",),
    "SetOutputTypeAndDetailShape": ("GetOutputInferShape",),
    "SetOutputInferTypeAndShape": ("GetOutputInferShape",),
    "CopyAbstract": ("GetOutputInferShape",),
}

_LAWS = {
    "SetNodeInput": "input-reads-back",
    "GetInputTensorNum": "monads-are-not-tensor-inputs",
    "VisitKernel": "visit-gives-the-leaf",
    "VisitKernelWithReturnType": "resolve-gives-the-leaf",
    "GetAllOutput": "output-nodes-hold-the-leaves",
    "GetAllOutputWithIndex": "outputs-are-the-leaves",
    "GetPrevNodeOutput": "input-resolves-to-the-leaf",
    "GetRealInputs": "real-inputs-are-the-leaves",
    "GetTupleIndexes": "tuple-path-leads-to-the-leaf",
    "SetNodeAttr": "set-attribute-reads-back",
    "CopyNodeAttr": "copied-attribute-reads-back",
    "CopyNodeAttrs": "merged-attributes-read-back",
    "EraseNodeAttr": "erased-attribute-is-gone",
    "SetOutputTypeAndDetailShape": "detail-shapes-read-back",
    "SetOutputInferTypeAndShape": "inferred-shapes-read-back",
    "GetOutputTensorNum": "output-counts-are-leaf-counts",
    "GetOutputNumByAbstract": "output-counts-are-leaf-counts",
    "ReorderPosteriorExecList": "pulls-go-last",
    "ReorderExecList": "delay-moves-only-candidates",
}
"""The law that sees the wrong answer too, without the oracle."""


def _spoiled(value: Any) -> Any:
    """Another value, of the same kind where that is easy."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value + 1
    if isinstance(value, str):
        return value + "0"
    if isinstance(value, tuple):
        return (*value[:-1], _spoiled(value[-1])) if value else (1,)
    return 0 if value is None else TupleType((value,))


class _Wrong(AnfAlgo):
    function: str

    def answer(self, call: Call) -> Answer:
        if call.function != self.function:
            return super().answer(call)
        if call.function in _READERS:
            return AnfAlgo(self.module, self.settings).answer(call)
        answer = super().answer(call)
        if answer.failed:
            return answer
        return Answer(None if call.function == "GetNodeDebugString" else _spoiled(answer.value))


def _play(function: str, script: Script) -> Answers:
    algo = _Wrong(script.module, script.settings)
    algo.function = function
    return Answers(tuple(map(algo.answer, script.calls)))


def _add(signature: Signature) -> None:
    name = signature.name
    add(
        Variant(
            name=f"fault/anf-wrong-{signature.slug}",
            summary=f"`{name}` {'has no effect' if name in _READERS else 'gives a wrong answer'}.",
            handlers={ANF: partial(_play, name)},
            supports={ANF: Support((name, *_READERS.get(name, ()), *MODEL_FEATURES))},
            caught_by=(f"anf.agrees-{signature.slug}", *([f"anf.{_LAWS[name]}"] if name in _LAWS else [])),
            rules=(signature.rule,),
        )
    )


for _signature in SIGNATURES.values():
    _add(_signature)
