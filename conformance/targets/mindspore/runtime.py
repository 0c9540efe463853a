"""Programs of both forms on MindSpore's actor runtime, in graph mode."""

from ....oracle.data import Refusal
from ....oracle.programs.model import ROOT, leaves
from ....oracle.programs.structured import StructuredRequest
from ....oracle.runtime.model import RunRequest, RunResult, Stall
from ....strategies.operation import Support
from ....strategies.programs.features import ALL_FEATURES
from ..hosted.compiler import Compiler, Hosted, Request
from ..hosted.installation import Requirement
from ..hosted.process import Watch
from ..hosted.signature import Signature
from . import blocks, functions, words
from .runtime_stalls import stall

REQUIREMENT = Requirement("mindspore", ("mindspore",))

LIMITS = {
    "max_nodes": 400,
    "max_functions": 16,
    "max_control_ops": 16,
    "max_nesting": 8,
    "max_trips": 300,
    "max_depth": 300,
    "max_rank": 7,  # `FloorMod` refuses more, with a message that names this limit.
}
"""A larger program would reach the limits below on time and on type inference, through no defect."""
LOG_SWITCHES = {"MS_SUBMODULE_LOG_v": "{RUNTIME_FRAMEWORK:0}", "VLOG_v": "(12901,12905)"}


class _GraphMode(Hosted[Request]):
    imports = words.IMPORTS
    # A limit of type inference, not of the run. To reach the default of 1000 takes the compiler several seconds.
    warm_up = "ms.set_recursion_limit(150)"
    # The log shows each message between actors, so a short silence is proof of a hang.
    watch = Watch(
        asleep_seconds=0.08,
        run_starts="] Start to run graph, ",
        run_fails="Run failed and early stop",
        log_switches=LOG_SWITCHES,
        traces_crashes=False,
    )
    to_buffer = "tensor(array, array.dtype)"
    to_array = 'buffer.asnumpy() if hasattr(buffer, "asnumpy") else np.asarray(buffer)'

    def run(self, request: Request) -> RunResult:
        """Programs without a kernel all give one actor the same name, so a process can hold only one of them."""
        try:
            return super().run(request)
        except Refusal as refusal:
            if "already exists" not in refusal.message:
                raise
            self.process.restart()
        return super().run(request)

    def stall(self, log: str) -> Stall:
        return stall(log)


class Runtime(_GraphMode[RunRequest]):
    operation = "run_program"
    support = Support(("steps", *ALL_FEATURES), LIMITS | {"max_tuple_depth": 16})

    def source(self, request: RunRequest) -> str:
        return functions.source(request.program)

    def signature(self, request: RunRequest) -> Signature:
        main = request.program.functions[ROOT]
        return Signature(main.parameters, leaves(main.result), ["int" for _ in request.program.weights])


class Blocks(_GraphMode[StructuredRequest], Compiler):
    requirement = REQUIREMENT
    support = Support(blocks.FEATURES, LIMITS, spellings=("in-place",))

    def source(self, request: StructuredRequest) -> str:
        return blocks.source(request)
