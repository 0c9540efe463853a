"""JAX's `jit` on XLA's CPU back end: its results, and the memory plan of each program. jax/no-plans judges no plan."""

import shutil

from msgspec.structs import replace

from ....oracle.programs.structured import DONATED, StructuredRequest
from ....oracle.runtime.model import RunResult
from ....strategies.operation import Support
from ..hosted.compiler import Compiler
from ..hosted.exporter import listed
from ..hosted.installation import Requirement
from ..hosted.process import Watch
from ..hosted.state import stateless
from ..python.export import FEATURES, float_places, packed, weight_names
from .export import JaxExporter
from .plans import require_legal

TIMEOUT = 300
DUMP = "xla-dump"

IMPORTS = """\
import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_platforms", "cpu")
"""

GRADIENTS = """

def loss(*arguments):
    outputs = {main}(*arguments)
    return {total}, outputs


def with_gradients(*arguments):
    gradients, outputs = jax.{mode}(loss, {places}, has_aux=True)(*arguments)
    return outputs + gradients
"""

BUILD = """

def build():
    return {jit}
"""

BUILD_WITH_REFS = """

def build():
    compiled = {jit}
    return lambda *inputs: [*compiled(*inputs), {read}]
"""

BUILD_WITH_WEIGHTS = """

def build():
    compiled = {jit}
    weights = [{weights}]

    def run(*inputs):
        outputs = compiled(*inputs, *weights)
        weights[:] = outputs[{start}:{stop}]
        return outputs

    return run
"""

PASSES = (
    "while-loop-constant-sinking", "while-loop-invariant-code-motion", "simplify-while-loops", "simplify-conditional",
    "transpose-folding", "reshape-mover", "constant_folding", "cse", "algsimp", "fusion",
)  # fmt: skip
"""Those that XLA can do without."""


class Jax(Compiler):
    requirement = Requirement("jax", ("jax", "jaxlib"))
    # Tracing takes Python's stack for each block around it.
    support = Support(
        (*JaxExporter.features(), *FEATURES, "gradient", "gradient-loop"),
        {"max_recursive_calls": 0, "max_nesting": 12, "max_functions": 12, "max_nodes": 500},
        spellings=(DONATED, "trip-count", "scatter", "unrolled", "inner-jit", "refs", "checkpoint", "forward-mode"),
        switches=PASSES,
    )
    options = (("plans", "no-plans"),)
    imports = IMPORTS
    watch = Watch(compile_cpu_seconds=60, compiles_in_first_call=True)
    to_buffer = "jax.device_put(array)"
    causes = (r"(?:RET_CHECK failure \(.*?\)|Check failed:) (.*)",)

    def run(self, request: StructuredRequest) -> RunResult:
        try:
            result = super().run(request)
            if "plans" in self.chosen and not result.steps[-1].stall:
                require_legal(self.process.folder / DUMP)
            return result
        finally:
            shutil.rmtree(self.process.folder / DUMP, ignore_errors=True)

    def source(self, request: StructuredRequest) -> str:
        # JAX refuses to assign a Ref in forward mode or under `checkpoint`, and without gradients the latter is idle.
        unusable = "refs" if request.gradients else "checkpoint"
        request = replace(request, spellings=tuple(word for word in request.spellings if word != unusable))
        weights, names = JaxExporter.first_weights(request), weight_names(request)
        results, decorator = len(request.functions[0].results), "@jax.jit" * ("inner-jit" in request.spellings)
        if weights and "refs" in request.spellings:
            refs = "".join(f"{name} = jax.new_ref({value})\n" for name, value in zip(names, weights, strict=True))
            build = BUILD_WITH_REFS.format(jit=self._jit(request), read=listed(f"{name}[...]" for name in names))
            return f"{refs}\n\n{JaxExporter.functions(request, decorator)}{build}"
        request = stateless(request)
        build = (BUILD_WITH_WEIGHTS if weights else BUILD).format(
            jit=self._jit(request), weights=listed(weights), start=results, stop=results + len(weights)
        )
        return JaxExporter.functions(request, decorator) + _gradients(request, results) + build

    def _jit(self, request: StructuredRequest) -> str:
        arguments = ["with_gradients" if request.gradients else "main"]
        if DONATED in request.spellings:
            arguments.append(f"donate_argnums={packed(range(len(request.functions[0].parameters)))}")
        options = {"xla_disable_hlo_passes": self.switch, "xla_dump_to": DUMP * ("plans" in self.chosen)}
        if options := {name: value for name, value in options.items() if value}:
            arguments.append(f"compiler_options={options}")
        return f"jax.jit({listed(arguments)})"


def _gradients(request: StructuredRequest, results: int) -> str:
    """Of a program whose weights are parameters. JAX differentiates a `while_loop` only in forward mode."""
    if not request.gradients:
        return ""
    main = request.functions[0]
    types = main.types()
    loops = any(each.op == "while" for function in request.functions for each in function.walk())
    summed = float_places(types[id] for id in main.results[:results])
    return GRADIENTS.format(
        main="jax.checkpoint(main)" if "checkpoint" in request.spellings else "main",
        total=" + ".join(f"outputs[{place}].sum()" for place in summed) or "0.0",
        mode="jacfwd" if loops or "forward-mode" in request.spellings else "grad",
        places=packed(float_places(each.type for each in main.parameters)),
    )


load = Jax
