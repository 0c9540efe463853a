"""Legal runtimes that take only programs with blocks. They reuse buffers as a compiler would."""

from typing import Any

import numpy as np

from anfcheck.oracle.programs.structured import DONATED, Instruction, StructuredRequest
from anfcheck.oracle.runtime.model import RunResult
from anfcheck.strategies.operation import Support
from anfcheck.strategies.runtime.operations import RUN_STRUCTURED

from ..buffered.buffers import Array
from ..buffered.kernels import ELEMENTWISE
from ..buffered.machine import Machine
from ..variant import legal

EVERYTHING = Support(tuple(RUN_STRUCTURED.features), spellings=(DONATED,))


@legal("runtime-blocks", RUN_STRUCTURED, EVERYTHING)
def blocks(request: StructuredRequest) -> RunResult:
    """It has views, one buffer for each carried value, kernels in place, and gradients from a tape."""
    return Machine(request).run()


class Float32Machine(Machine):
    def compute(self, node: Instruction, operands: list[Array]) -> Any:
        if node.op not in ELEMENTWISE or operands[0].dtype != np.int32:
            return super().compute(node, operands)
        return super().compute(node, [each.astype(np.float32) for each in operands]).astype(np.int64).astype(np.int32)


NARROW = Support(tuple(RUN_STRUCTURED.features), {"max_call_sites": 0, "max_magnitude": 2**24, "max_nesting": 3})


@legal("runtime-blocks-float32", RUN_STRUCTURED, NARROW)
def blocks_in_float32(request: StructuredRequest) -> RunResult:
    """The same for one function only, with ints computed in float32. It declares the range in which that is exact."""
    [_] = request.functions
    return Float32Machine(request).run()
