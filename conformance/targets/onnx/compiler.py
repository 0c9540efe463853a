"""What the targets that read ONNX have in common."""

from abc import abstractmethod

from ....oracle.programs.structured import StructuredRequest
from ..hosted.compiler import Compiler
from ..hosted.state import with_carried_weights
from .export import model_text

SPOIL_FREED_MEMORY = """
import ctypes

if sys.platform == "linux":
    ctypes.CDLL(None).mallopt(-6, 165)  # M_PERTURB: freed memory is overwritten, so a use of it fails on every run.
"""
"""For the end of `imports`."""

PARSE = """\
    model = onnx.parser.parse_model(MODEL)
    onnx.checker.check_model(model, full_check=True)
"""


class OnnxCompiler(Compiler):
    """Its `imports` must import `onnx`."""

    short_options = {"identity": "no-direct,no-copies"}
    request: StructuredRequest
    """The one for which `build` is called."""

    @abstractmethod
    def build(self) -> str:
        """The rest of the body of `build()`, in which `model` is the checked `ModelProto`."""

    def source(self, request: StructuredRequest) -> str:
        self.request = request
        return with_carried_weights(request, f'MODEL = """\n{model_text(request)}"""\n', PARSE + self.build())

    def files(self, request: StructuredRequest) -> dict[str, str]:
        return {".onnxtxt": model_text(request)}
