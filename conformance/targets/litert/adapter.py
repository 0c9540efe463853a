"""TensorFlow's converter to LiteRT's built-in ops, and LiteRT's interpreter on the CPU."""

from ....oracle.programs.structured import StructuredRequest
from ....strategies.operation import Support
from ..hosted.compiler import Compiler
from ..hosted.exporter import Node, listed
from ..hosted.installation import Requirement
from ..hosted.process import Watch
from ..hosted.signature import shape_of
from ..onnx.compiler import SPOIL_FREED_MEMORY
from ..python.export import FEATURES, weight_names
from ..tensorflow import adapter as tensorflow
from ..tensorflow.export import INNER_FUNCTIONS, TensorFlowExporter

TIMEOUT = 300

BUILD = """

def serve(*inputs):
    outputs = [*main(*inputs), {read}]
    return {{f"output{{place}}": each for place, each in enumerate(outputs)}}


def build():
    module = tf.Module()
    module.weights = [{weights}]
    function = tf.function(serve, input_signature=SIGNATURE, autograph=False).get_concrete_function()
    model = tf.lite.TFLiteConverter.from_concrete_functions([function], module).convert()
    runner = litert.Interpreter(model_content=model{options}).get_signature_runner()
    names = [each.op.name for each in function.inputs]

    def run(*inputs):
        outputs = runner(**dict(zip(names, inputs)))
        return [outputs[f"output{{place}}"] for place in range(len(outputs))]

    return run
"""

SWITCHES = {
    "xnnpack": "experimental_op_resolver_type=litert.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES",
    "buffer-reuse": "experimental_preserve_all_tensors=True",
}


class LiteRtExporter(TensorFlowExporter):
    def matmul(self, node: Node) -> str:
        """No built-in op multiplies matrices of ints."""
        return node.fill("{0} @ {1}" if node.dtype == "float32" else "tf.reduce_sum({0}[:, :, None] * {1}, 1)")

    def scan(self, node: Node) -> list[str]:
        """The converter cannot lower the lists of `tf.scan` within a branch, so one that may be there is unrolled."""
        branches = (block for each in self.function.walk() if each.op == "if" for block in each.blocks)
        if self.function is self.request.functions[0] and not any(node.instruction in each.walk() for each in branches):
            return super().scan(node)
        count, outputs = node.value, {}
        carried, tensors = node.args[:count], node.args[count:]
        for row in range(shape_of(node.types[count])[0])[:: node.dims[0]]:
            results = self.block(node.blocks[0], [*carried, *(self.emit(f"{each}[{row}]") for each in tensors)])
            carried, outputs[row] = results[:count], results[count:]
        columns = zip(*(outputs[row] for row in sorted(outputs)), strict=True)
        return [*carried, *(self.emit(f"tf.stack([{listed(column)}])") for column in columns)]

    # No built-in op is a branch with several ways.
    emitters = {op: each for op, each in TensorFlowExporter.emitters.items() if op != "case"}
    emitters |= {"matmul": matmul, "scan": scan}


class LiteRt(Compiler):
    requirement = Requirement("litert", ("ai-edge-litert", "tensorflow-cpu"))
    support = Support(
        (*LiteRtExporter.features(), *FEATURES),
        tensorflow.LIMITS | {"max_magnitude": 2**31 - 1, "max_rank": 4},
        spellings=(INNER_FUNCTIONS,),
        switches=tuple(SWITCHES),
        soft_limits=("max_nodes",),
    )
    imports = tensorflow.IMPORTS + "from ai_edge_litert import interpreter as litert\n" + SPOIL_FREED_MEMORY
    watch = Watch(compile_cpu_seconds=60)
    causes = (r"error: '?(.*)",)

    def source(self, request: StructuredRequest) -> str:
        names = weight_names(request)
        return LiteRtExporter.module(request) + BUILD.format(
            read=listed(f"{name}.read_value()" for name in names),
            weights=listed(names),
            options=f", {SWITCHES[self.switch]}" if self.switch else "",
        )


load = LiteRt
