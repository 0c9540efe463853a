"""The model is optimised, checked again, and run on ONNX Runtime with that runtime's own optimisation turned off."""

from abc import abstractmethod

from ....strategies.blocks.editing import instructions
from ....strategies.operation import Support
from ..hosted.process import Watch
from ..onnx import export
from ..onnx.compiler import SPOIL_FREED_MEMORY, OnnxCompiler
from ..onnxruntime import adapter as onnxruntime

BUILD = """\
    names = [each.name for each in model.graph.input]
    {optimise}
    onnx.checker.check_model(model, full_check=True)
{widen}    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = ort.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"], enable_fallback=False)
    # An optimiser may drop an input that nothing reads, or rename one that is also an output.
    used = [each.name for each in session.get_inputs()]
    names = used if len(used) == len(names) else names
    return lambda *inputs: session.run(None, {{name: each for name, each in zip(names, inputs) if name in used}})
"""

WIDEN_GEMM = """\

    def widen_gemm(graph):
        # ONNX allows a Gemm of ints, but ONNX Runtime has no kernel for it. Doubles hold every int32.
        for position, node in reversed(list(enumerate(graph.node))):
            for inner in (each.g for each in node.attribute if each.HasField("g")):
                widen_gemm(inner)
            if node.op_type == "Gemm":
                operands, (result,) = list(node.input), node.output
                node.output[0] = f"{result}_wide"
                narrow = onnx.helper.make_node("CastLike", [*node.output, operands[0]], [result])
                graph.node.insert(position + 1, narrow)
                for number, name in enumerate(operands):
                    node.input[number] = wide = f"{result}_operand{number}"
                    cast = onnx.helper.make_node("Cast", [name], [wide], to=onnx.TensorProto.DOUBLE)
                    graph.node.insert(position, cast)

    for graph in (model.graph, *model.functions):
        widen_gemm(graph)
"""
"""For a program with a product of matrices, which an optimiser may fuse with a sum."""


def imports_of(module: str) -> str:
    return f"{onnxruntime.IMPORTS}import {module}\n{SPOIL_FREED_MEMORY}"


def support_with(switches: tuple[str, ...], *own_spellings: str) -> Support:
    """Without `Scan` nodes. ONNX Runtime itself runs some of those wrongly, which is no fault of an optimiser's."""
    spellings = (*(each for each in export.SPELLINGS if each != "scan-op"), *own_spellings)
    return Support(export.FEATURES, export.LIMITS, spellings=spellings, switches=switches)


class Optimiser(OnnxCompiler):
    watch = Watch(compile_cpu_seconds=240)  # onnxsim takes a minute on some hundreds of branches and loops.
    causes = (
        "Nodes in a (?:graph|function) must be topologically sorted",
        "External data file exists",
        r".*\[(?:Shape|Type)InferenceError\] (?:\(op_type:[^)]*\): )?([^:\n]*)",
        *onnxruntime.OnnxRuntime.causes,
    )

    @abstractmethod
    def optimise(self) -> str:
        """A statement that replaces `model`."""

    def build(self) -> str:
        has_matmul = any(each.op == "matmul" for _, each in instructions(self.request))
        return BUILD.format(optimise=self.optimise(), widen=WIDEN_GEMM if has_matmul else "")
