"""IREE on the CPU: iree[/OPTIONS], such as iree/O3 or iree/O2,vmvx,host-scalars."""

from ....oracle.programs.structured import DONATED, StructuredRequest
from ....strategies.operation import Support
from ..hosted.compiler import Compiler
from ..hosted.installation import Requirement
from .export import FEATURES, module_text

TIMEOUT = 300
SHRINK_FOR = 120

IMPORTS = """\
import iree.runtime as rt
from iree.compiler import api
"""

SOURCE = '''\
FLAGS = {flags}
CONFIG = rt.Config("local-sync")
MODULE = """
{module}"""


def build():
    session = api.Session()
    session.set_flags(*FLAGS)
    invocation = session.invocation()
    invocation.enable_console_diagnostics()
    if not (invocation.parse_source(api.Source.wrap_buffer(session, MODULE.encode())) and invocation.execute()):
        raise RuntimeError("the module does not compile")
    output = api.Output.open_membuffer()
    invocation.output_vm_bytecode(output)
    context = rt.SystemContext(config=CONFIG)
    context.add_vm_module(rt.VmModule.copy_buffer(context.instance, output.map_memory()))

    def run(*arguments):
        results = context.modules.module.main(*arguments)
        return results if isinstance(results, tuple) else [results]

    return run
'''

SWITCHES = {
    "const-eval": "--iree-opt-const-eval=false",
    "const-expr-hoisting": "--iree-opt-const-expr-hoisting=false",
    "fuse-multi-use": "--iree-dispatch-creation-fuse-multi-use=false",
    "optimize-bindings": "--iree-scheduling-optimize-bindings=false",
}
"""IREE cannot turn off single passes. The switch `llvm-cpu` puts the other back end in its place."""


class Iree(Compiler):
    requirement = Requirement("iree", ("iree-base-compiler", "iree-base-runtime"))
    support = Support(
        FEATURES,
        # On a function that calls itself, the compiler does not end. It takes about 30 ms for each instruction, so a
        # larger program would look the same.
        {"max_recursive_calls": 0, "max_nodes": 200},
        spellings=("host-scalars", "trip-count", "unknown-axes", DONATED),
        switches=(*SWITCHES, "llvm-cpu"),
    )
    options = (("O0", "O1", "O2", "O3"), ("llvm-cpu", "vmvx"))
    short_options = {"device-scalars": "no-host-scalars"}
    imports = IMPORTS
    causes = (r"Assertion `(.*)' failed", r"LLVM ERROR: (.*)", r"error: ([^:%\n]*)", r"; ([A-Z_]+); ([^;\n]*)")
    to_buffer = "rt.asdevicearray(CONFIG.device, array)"
    to_array = "buffer.to_host()"

    def source(self, request: StructuredRequest) -> str:
        return SOURCE.format(flags=self._flags(), module=module_text(request))

    def files(self, request: StructuredRequest) -> dict[str, str]:
        return {".mlir": f"// iree-compile {' '.join(self._flags())}\n{module_text(request)}"}

    def _flags(self) -> list[str]:
        level, backend = self.chosen[0], "vmvx" if self.switch == "llvm-cpu" else self.chosen[1]
        flags = ["--iree-hal-target-device=local", f"--iree-hal-local-target-device-backends={backend}"]
        if backend == "llvm-cpu":
            flags.append("--iree-llvmcpu-target-cpu=generic")
        return [*flags, f"--iree-opt-level={level}", *([SWITCHES[self.switch]] if self.switch in SWITCHES else [])]


load = Iree
