"""PyTorch on the CPU: `torch.compile` with Inductor. torch/aot_eager leaves Inductor out, and torch/export exports."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Collection
from functools import cached_property

from msgspec.structs import replace

from ....oracle.programs.structured import DONATED, StructuredRequest
from ....oracle.runtime.model import RunResult
from ....strategies.operation import Support
from ..hosted.compiler import Compiler
from ..hosted.exporter import listed
from ..hosted.installation import Requirement
from ..hosted.process import Watch
from ..hosted.signature import dtype_of, shape_of, signature_of
from ..hosted.state import stateless
from ..python.export import FEATURES, packed
from .export import IN_PLACE, INNER_CONSTANTS, WEIGHTS_IN_PLACE, TorchExporter

TIMEOUT = 600
EXAMPLES = 60
SHRINK_FOR = 150

IMPORTS = """\
import torch
from torch._higher_order_ops import scan

torch.set_num_threads(1)
"""

WARM_UP = """\
import os

os.setpgrp()
torch.compile(lambda x: torch.cond(x.sum() > 0, lambda: x + 1, lambda: x * 2), backend="{backend}")(torch.ones(2))
"""
"""The first compile imports much, and with Inductor it also probes the C++ compiler and precompiles a header.

In a process group of its own, the C++ compiler outlives an adapter that is killed, and leaves no half-written kernel.
"""

KERNELS = "TORCHINDUCTOR_CACHE_DIR"

ENVIRONMENT = {
    "TMPDIR": tempfile.gettempdir(),  # The precompiled header is kept there for all runs.
    KERNELS: os.environ.get(KERNELS, "kernels"),  # Apart from the user's: the end of a run kills the C++ compiler too.
    "TORCHINDUCTOR_COMPILE_THREADS": "1",  # No pool of processes.
    "TORCHINDUCTOR_FX_GRAPH_CACHE": "0",  # A program that is sent again is compiled again.
    "TORCHINDUCTOR_AUTOGRAD_CACHE": "0",
}

MODULE = """

class Main(torch.nn.Module):
    def forward(self, *arguments):
        return main(*arguments)
"""

BUILD = """

def build():
    torch.set_grad_enabled(False)
    compiled = {compiled}
    weights = [{weights}]
    return lambda *inputs: [*compiled(*inputs, *weights), *weights]
"""

BUILD_WITH_GRADIENTS = """

def build():
    torch.set_grad_enabled(True)
    compiled = {compiled}
    weights = [{weights}]

    def run(*inputs):
        floats = [each.requires_grad_() for each in (*inputs, *weights) if each.is_floating_point()]
        results = compiled(*inputs, *weights)
        loss = sum((each.sum() for each in results if each.requires_grad), torch.zeros((), requires_grad=True))
        return [*results, *weights, *torch.autograd.grad(loss, floats, materialize_grads=True)]

    return run
"""

PASSES = {
    "allow_buffer_reuse": False,
    "inplace_buffers": False,
    "pattern_matcher": False,
    "joint_graph_constant_folding": False,
    "max_fusion_size": 1,
    "use_joint_graph_passes": False,
}
"""Options that Inductor can do without, each with the value that turns it off."""
DONATED_BUFFER = "donated_buffer"
"""An option of autograd, which lets Inductor overwrite saved tensors. It holds for the whole process."""


class Torch(Compiler):
    requirement = Requirement("torch", ("torch",))
    # `while_loop` is documented not to support training. Signed overflow is undefined in the C++ that Inductor writes.
    support = Support(
        (*TorchExporter.features(), *FEATURES, "gradient"),
        {"max_recursive_calls": 0, "max_magnitude": 2**31 - 1, "max_nesting": 3, "max_nodes": 24},
        spellings=(IN_PLACE, WEIGHTS_IN_PLACE, DONATED, INNER_CONSTANTS),
        switches=(DONATED_BUFFER, *PASSES),
        soft_limits=("max_nodes",),
    )
    options = (("inductor", "aot_eager", "export"),)
    imports = IMPORTS
    watch = Watch(compile_cpu_seconds=120, compiles_in_first_call=True, log_switches=ENVIRONMENT)
    # PyTorch wraps each error in one that says only which of its parts was at work.
    causes = (r"""\): got \w+\(['"](.*)['"]\)""", r"\): got (\w+\(.*)", r"backend='\w+' raised:\s+(?:\w+: )*(\S.*)")
    stages = {", in call\n": "run"}  # What Inductor generates is a function of that name.
    to_buffer = "torch.from_numpy(array)"
    to_array = "buffer.detach().numpy()"

    def __init__(self, argument: str = "") -> None:
        super().__init__(argument)
        self._words = [word for word in argument.split(",") if word and word != "inductor"]
        if "inductor" not in self.chosen:
            self.supports = {self.operation: replace(self.support, switches=())}

    @cached_property
    def warm_up(self) -> str:  # type: ignore[override]
        return WARM_UP.format(backend="inductor" if "inductor" in self.chosen else "aot_eager")

    def prepare(self, operations: Collection[str]) -> None:
        """All the adapters of a run share one folder, so that each probe and each kernel is compiled once."""
        if KERNELS not in os.environ:
            os.environ[KERNELS] = folder = tempfile.mkdtemp(prefix="anfcheck-kernels-")
            atexit.register(shutil.rmtree, folder, ignore_errors=True)

    def stand_in(self) -> str:
        """Most defects lie before Inductor, which takes nearly all the time."""
        return "torch/" + ",".join(["aot_eager", *self._words]) if "inductor" in self.chosen else ""

    def run(self, request: StructuredRequest) -> RunResult:
        try:
            return super().run(request)
        finally:
            if self.switch == DONATED_BUFFER:
                self.process.restart()

    def source(self, request: StructuredRequest) -> str:
        request = replace(request, spellings=tuple(word for word in request.spellings if _allowed(word, request)))
        compiled, weights = self._compiled(request), listed(TorchExporter.first_weights(request))
        if WEIGHTS_IN_PLACE not in request.spellings:
            request = replace(request, functions=stateless(request).functions)
        build = (BUILD_WITH_GRADIENTS if request.gradients else BUILD).format(compiled=compiled, weights=weights)
        functions = TorchExporter.functions(request, "@torch.compiler.nested_compile_region")
        option = f"torch._functorch.config.{DONATED_BUFFER} = False\n\n\n" * (self.switch == DONATED_BUFFER)
        return option + functions + MODULE * ("export" in self.chosen) + build

    def _compiled(self, request: StructuredRequest) -> str:
        if "export" in self.chosen:
            signature = signature_of(request)
            types = [*signature.inputs, *signature.weights]
            examples = [f"torch.zeros({shape_of(each)}, dtype=torch.{dtype_of(each)})" for each in types]
            return f"torch.export.export(Main(), {packed(examples)}).module()"
        if "aot_eager" in self.chosen:
            return 'torch.compile(main, fullgraph=True, backend="aot_eager")'
        options = f", options={ {self.switch: PASSES[self.switch]} }" if self.switch in PASSES else ""
        return f"torch.compile(main, fullgraph=True{options})"


def _allowed(spelling: str, request: StructuredRequest) -> bool:
    """Autograd needs the old contents of tensors. Only `cond` and `while_loop` may change a tensor from outside."""
    if spelling == WEIGHTS_IN_PLACE:
        scans = (each.blocks[0] for each in request.functions[0].walk() if each.op == "scan")
        if len(request.functions) > 1 or any(each.op == "assign" for block in scans for each in block.walk()):
            return False
    return spelling == INNER_CONSTANTS or not request.gradients


load = Torch
