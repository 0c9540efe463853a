"""TensorFlow's `tf.function` on the CPU, with and without XLA: tensorflow/xla and tensorflow/no-xla take only one."""

from msgspec.structs import replace

from ....oracle.programs.structured import StructuredRequest
from ....oracle.runtime.model import RunResult
from ....strategies.operation import Support
from ..hosted.compiler import Compiler
from ..hosted.exporter import listed
from ..hosted.installation import Requirement
from ..hosted.process import Watch
from ..python.export import FEATURES, weight_names
from .export import INNER_FUNCTIONS, UNKNOWN_LENGTHS, XLA, TensorFlowExporter

TIMEOUT = 300

IMPORTS = """\
import os

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "2"
import tensorflow as tf
"""

LIMITS = {"max_recursive_calls": 0, "max_nesting": 12, "max_functions": 12, "max_nodes": 500}
"""Tracing takes Python's stack for each block around it."""

GRADIENTS = """

def with_gradients(*inputs):
    floats = [each for each in (*inputs, *[{weights}]) if each.dtype.is_floating]
    with tf.GradientTape() as tape:
        tape.watch(floats)
        results = main(*inputs)
        loss = sum((tf.reduce_sum(each) for each in results if each.dtype.is_floating), tf.zeros([]))
    gradients = tape.gradient(loss, floats, unconnected_gradients="zero")
    return results, [tf.convert_to_tensor(each) for each in gradients]


def build():
{switch}    compiled = tf.function(with_gradients, {options})

    def run(*inputs):
        results, gradients = compiled(*inputs)
        return [*results, *[{weights}], *gradients]

    return run
"""

BUILD = """

def build():
{switch}    compiled = tf.function(main, {options})
    return lambda *inputs: [*compiled(*inputs), {weights}]
"""

PASSES = (
    "loop_optimization", "dependency_optimization", "arithmetic_optimization", "shape_optimization", "remapping",
    "constant_folding", "function_optimization",
)  # fmt: skip
"""Those of Grappler, the optimiser of graphs."""


class TensorFlow(Compiler):
    requirement = Requirement("tensorflow", ("tensorflow-cpu",))
    support = Support(
        (*TensorFlowExporter.features(), *FEATURES, "gradient", "gradient-loop"),
        LIMITS | {"max_rank": 7},  # A scatter takes at most so many indices for an element.
        spellings=(XLA, INNER_FUNCTIONS, UNKNOWN_LENGTHS),
        switches=PASSES,
        soft_limits=("max_nodes",),
    )
    imports = IMPORTS
    watch = Watch(compile_cpu_seconds=60, compiles_in_first_call=True)
    causes = (
        r"No registered '\w+' OpKernel",
        r"with op (\w+ must be a compile-time constant)",  # Without the node's name, which tells where it stands.
        r"RET_CHECK failure \(.*?\) ([^\[\n]*)",
        r"(?s)Graph execution error:.*?\n([^\n]+)\n\t \[\[",  # The cause follows the stack that made the node.
    )
    stages = {"tf2xla conversion failed": "compile"}  # XLA compiles again when an input that it folded has changed.
    to_buffer = "tf.constant(array)"
    to_array = "np.asarray(buffer.numpy())"

    def run(self, request: StructuredRequest) -> RunResult:
        try:
            return super().run(request)
        finally:
            if self.switch:  # Grappler's options hold for the whole process.
                self.process.restart()

    def source(self, request: StructuredRequest) -> str:
        request = with_usable_spellings(request)
        options = "input_signature=SIGNATURE, autograph=False" + ", jit_compile=True" * (XLA in request.spellings)
        switch = f"    tf.config.optimizer.set_experimental_options({ {self.switch: False} })\n" if self.switch else ""
        build = GRADIENTS if request.gradients else BUILD
        weights = listed(weight_names(request))
        return TensorFlowExporter.module(request) + build.format(switch=switch, options=options, weights=weights)


def with_usable_spellings(request: StructuredRequest) -> StructuredRequest:
    """`tf.scan` takes no shape invariants, so what it carries must be of known shape."""
    scans = any(each.op == "scan" for function in request.functions for each in function.walk())
    return replace(request, spellings=tuple(each for each in request.spellings if each != UNKNOWN_LENGTHS or not scans))


load = TensorFlow
