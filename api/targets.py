"""What it takes to add a compiler with a Python interface as a target (docs/targets.md)."""

from ..conformance.targets.hosted.compiler import Compiler
from ..conformance.targets.hosted.exporter import Exporter, Node
from ..conformance.targets.hosted.installation import Requirement
from ..conformance.targets.hosted.process import Watch
from ..conformance.targets.hosted.signature import dtype_of, first_weights, shape_of
from ..conformance.targets.onnx.compiler import OnnxCompiler
from ..oracle.programs.structured import Block, Instruction, StructuredRequest

__all__ = [
    "Block",
    "Compiler",
    "Exporter",
    "Instruction",
    "Node",
    "OnnxCompiler",
    "Requirement",
    "StructuredRequest",
    "Watch",
    "dtype_of",
    "first_weights",
    "shape_of",
]
