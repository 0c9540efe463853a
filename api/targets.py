"""What it takes to add a compiler with a Python interface as a target (docs/targets.md)."""

from ..conformance.targets.hosted.compiler import Compiler as Compiler
from ..conformance.targets.hosted.exporter import Exporter as Exporter, Node as Node
from ..conformance.targets.hosted.installation import Requirement as Requirement
from ..conformance.targets.hosted.process import Watch as Watch
from ..conformance.targets.hosted.signature import (
    dtype_of as dtype_of,
    first_weights as first_weights,
    shape_of as shape_of,
)
from ..conformance.targets.onnx.compiler import OnnxCompiler as OnnxCompiler
from ..oracle.programs.structured import (
    Block as Block,
    Instruction as Instruction,
    StructuredRequest as StructuredRequest,
)
