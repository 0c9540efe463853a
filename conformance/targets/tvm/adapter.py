"""Apache TVM's Relax on the CPU: tvm[/OPTIONS], such as tvm/fused or tvm/simplified,compiled."""

from ....oracle.programs.structured import StructuredRequest
from ....strategies.operation import Support
from ..hosted.compiler import Compiler
from ..hosted.exporter import listed
from ..hosted.installation import Requirement
from ..hosted.state import with_carried_weights
from .export import FEATURES, module_text

TIMEOUT = 300
SHRINK_FOR = 120

IMPORTS = """\
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R
"""

BUILD = """\
    target = tvm.target.Target("llvm")
    with tvm.transform.PassContext(disabled_pass={disabled}):
        module = tvm.transform.Sequential([{passes}])(Module)
        executable = relax.build(module, target, relax_pipeline={pipeline}, exec_mode="{mode}")
    main = relax.VirtualMachine(executable, tvm.cpu())["main"]

    def run(*arguments):
        results = main(*arguments)
        return [results] if hasattr(results, "numpy") else results

    return run
"""

SIMPLIFYING = ("CanonicalizeBindings", "EliminateCommonSubexpr", "FoldConstant", "DeadCodeElimination")

PIPELINES = {
    "default": ((), '"default"'),
    "fused": (("ConvertToDataflow",), "relax.get_default_pipeline(target)"),
    "simplified": (SIMPLIFYING, '"default"'),
}
"""The passes that run first, and the pipeline that follows. Fusion works only within dataflow blocks."""


class Tvm(Compiler):
    requirement = Requirement("tvm", ("apache-tvm",))
    # Signed overflow is undefined in the generated code. A call, and so each trip of a loop, takes native stack.
    # Python indents at most 100 times, and a larger program would look like a compiler that does not end.
    support = Support(
        FEATURES,
        {"max_magnitude": 2**31 - 1, "max_trips": 1000, "max_depth": 1000, "max_nesting": 40, "max_nodes": 500},
        spellings=("local-functions", "unknown-axes", "in-place"),
        switches=("StaticPlanBlockMemory", "KillAfterLastUse", "RewriteDataflowReshape", "FuseOps", *SIMPLIFYING),
    )
    options = (tuple(PIPELINES), ("bytecode", "compiled"))
    imports = IMPORTS
    causes = (r"Check failed: (.*)", r"(?m)^error: (.*)")
    to_buffer = "tvm.runtime.tensor(array)"
    to_array = "buffer.numpy()"

    def source(self, request: StructuredRequest) -> str:
        passes, pipeline = PIPELINES[self.chosen[0]]
        lifting = ["LambdaLift"] if "local-functions" in request.spellings else []
        in_place = ["ConvertToDataflow", "DataflowUseInplaceCalls"] if "in-place" in request.spellings else []
        build = BUILD.format(
            disabled=[self.switch] if self.switch else [],
            passes=listed(f"relax.transform.{name}()" for name in (*lifting, *passes, *in_place)),
            pipeline=pipeline,
            mode=self.chosen[1],
        )
        return with_carried_weights(request, module_text(request), build)


load = Tvm
