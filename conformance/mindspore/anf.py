"""`anf` on MindSpore's own `AnfAlgo`, through anf.cc."""

from ...oracle.anf.calls import Answers, Script
from ...oracle.anf.features import MODEL_FEATURES
from ...oracle.anf.signatures import SIGNATURES
from ...oracle.operation import Support
from .bridge import Bridge
from .environment import Installation

REMOVED = (
    "AddArgList",
    "GetAllFatherRealNode",
    "GetAllVisitedCNode",
    "GetCNodeOutputPrecision",
    "GetInputMaxShape",
    "GetInputMinShape",
    "GetOutputMinShape",
    "GetOutputOfGraphkernel",
    "GetPrevNodeOutputPrecision",
    "GetRealDynamicShape",
    "HasDynamicShapeFlag",
    "IsLabelIndexInNode",
    "IsNeedSkipNopOpExecution",
    "IsNodeInputContainMonad",
    "IsNonTaskOp",
    "IsSwitchCall",
)
"""The functions that release 2.10 no longer has."""

FUNCTIONS = tuple(name for name in SIGNATURES if name not in REMOVED)


class AnfBridge:
    supports = {"anf": Support((*FUNCTIONS, *MODEL_FEATURES))}

    def __init__(self, installation: Installation) -> None:
        self.bridge = Bridge("anf", installation)

    def prepare(self) -> None:
        self.bridge.prepare()

    def anf(self, script: Script) -> Answers:
        return self.bridge.ask(script, Answers)
