"""The operation `anf`."""

from ...oracle.anf.calls import Answers, Script
from ...oracle.anf.model import Module, Parameter, TensorType
from ..operation import AnyOperation, Operation
from .dimensions import DIMENSIONS, measure
from .features import MODEL_FEATURES, SIZE_FEATURES, needs
from .quick import QuickAlgo
from .signatures import SIGNATURES

ANF = Operation(
    name="anf",
    component="anf",
    summary="Make a sequence of AnfAlgo calls on a module, and give each call's result or error.",
    request_type=Script,
    result_type=Answers,
    reference=QuickAlgo.play,
    example=Script(Module(nodes=(Parameter(abstract=TensorType("float32", (2, 3))),))),
    features={name: f"The function of this name ({signature.rule})." for name, signature in SIGNATURES.items()}
    | MODEL_FEATURES
    | SIZE_FEATURES,
    needs=needs,
    dimensions=DIMENSIONS,
    measure=measure,
)

OPERATIONS: tuple[AnyOperation, ...] = (ANF,)
