"""All 86 functions as one class, and how a script is played on it."""

from .calls import Answer, Answers, Call, Script
from .ir import Failure
from .order import Order
from .signatures import NODE_KINDS, SIGNATURES


class AnfAlgo(Order):
    """Each function is a method, which works on the module that the object was made with.

    Each subject is a class that builds on the one before: `Ir`, `Structure`, `Attributes`, `Traversal`, `Shapes`,
    `Classification`, `Order`.
    """

    def answer(self, call: Call) -> Answer:
        signature = SIGNATURES[call.function]
        try:
            if None in call.args and call.function != "GetAttrGroups":
                for kind, arg in zip(signature.kinds, call.args, strict=True):
                    if arg is None and kind in (*NODE_KINDS, "primitive"):
                        raise Failure("null pointer")
            return Answer(getattr(self, signature.method)(*call.args))
        except Failure as failure:
            return Answer(failed=True, message=str(failure))

    @classmethod
    def play(cls, script: Script) -> Answers:
        algo = cls(script.module, script.settings)
        return Answers(tuple(algo.answer(call) for call in script.calls))
