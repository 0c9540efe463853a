"""The base of the faults that change one decision of the machine or of its tape."""

from collections.abc import Sequence

from anfcheck.oracle.data import Refusal
from anfcheck.oracle.programs.structured import Block, StructuredRequest
from anfcheck.oracle.runtime.model import RunResult
from anfcheck.strategies.runtime.operations import RUN_STRUCTURED

from ..faults.subclassing import Subclassing
from ..legal.runtime_blocks import EVERYTHING
from .buffers import Buffer
from .machine import Machine, Running, Scope
from .tape import Tape

_FEW_BLOCKS = 500


class _Counting(Machine):
    begun = 0

    def block(self, block: Block, scope: Scope, given: Sequence[Buffer] = ()) -> Running:
        self.begun += 1
        return super().block(block, scope, given)


class Faulty(_Counting):
    """A wrong counter can make a run endless. One that takes far longer than the right run is refused."""

    allowed = _FEW_BLOCKS

    def block(self, block: Block, scope: Scope, given: Sequence[Buffer] = ()) -> Running:
        if self.begun == _FEW_BLOCKS:
            right = _Counting(self.request)
            right.run()
            self.allowed += 8 * right.begun
        if self.begun > self.allowed:
            raise Refusal("endless")
        return super().block(block, scope, given)


def _with_tape(tape: type[Tape], request: StructuredRequest) -> RunResult:
    machine = Machine(request)
    machine.tape_type = tape
    return machine.run()


wrong = Subclassing(
    {Machine: (RUN_STRUCTURED, lambda machine, request: machine(request).run()), Tape: (RUN_STRUCTURED, _with_tape)},
    EVERYTHING,
)
