"""An adapter for a compiler with a Python interface. A subclass says what it supports, and writes the source."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from itertools import chain, islice
from typing import Any, ClassVar, Generic, TypeVar

from msgspec.structs import replace

from ....oracle.data import Refusal
from ....oracle.programs.structured import DONATED, StructuredRequest
from ....oracle.runtime.model import Elements, RunRequest, RunResult, Stall, StepResult
from ....strategies.blocks.features import CALLER_BUFFERS
from ....strategies.components import operations
from ....strategies.operation import Support
from ...formats.failure import Failure
from . import kinds, script
from .bug_report import bug_report
from .installation import Installation, Requirement
from .options import parse
from .process import Array, Call, Process, Report, Watch
from .signature import Signature, dtype_of, nested, shape_of, signature_of

Request = TypeVar("Request", bound=RunRequest | StructuredRequest)


class Hosted(ABC, Generic[Request]):
    """Runs programs, in either form, in a process that has the compiler imported."""

    operation: ClassVar[str]
    support: ClassVar[Support]
    imports: ClassVar[str]
    """Python that imports the compiler. It runs once, before any fork, so it must start no thread."""
    warm_up = ""
    """Python that runs after that, for the adapter only: a standalone script lacks it."""
    causes: ClassVar[Sequence[str]] = ()
    """Regular expressions for the words, in an exception or on stderr, that tell one failure from another. The groups
    of the first that matches make the kind. Without a match, it is the start of the exception's message."""
    stages: ClassVar[Mapping[str, str]] = {}
    """Texts in a traceback that show whether it is an error to `compile` or to `run`, in whichever step it came."""
    watch: ClassVar[Watch] = Watch()
    to_buffer: ClassVar[str] = "array"
    """An expression that makes, of the NumPy array `array`, what the compiled program is given."""
    to_array: ClassVar[str] = "np.asarray(buffer)"
    """An expression that reads `buffer`, an input or an output, as it is now."""
    switch = ""
    """The one of `support.switches` that is turned off for this request, if any. `source` and `files` read it."""

    def __init__(self, name: str, installation: Installation) -> None:
        self.name, self.versions = f"{name} {installation.version}", installation.versions
        self.supports = {self.operation: self.support}
        opening = f"{script.HEAD}{self.imports}\n{self.warm_up}"
        self.start = cache(partial(Process, installation.python, opening, self.watch))

    @property
    def process(self) -> Process:
        """It starts when it is first needed."""
        return self.start()

    @abstractmethod
    def source(self, request: Request) -> str:
        """Python that defines `build()`, which compiles the program and returns a function that runs one step.

        That takes a buffer for each parameter. It returns one for each result, then each weight, then each gradient.
        """

    @abstractmethod
    def signature(self, request: Request) -> Signature: ...

    def rereads(self, request: Request) -> tuple[bool, bool]:
        """Whether the caller's inputs, and the results of earlier steps, are read again."""
        return False, False

    def files(self, request: Request) -> Mapping[str, str]:
        """The program in the compiler's own language, by suffix: `.mlir`, `.onnxtxt` or `.txt`."""
        return {}

    def stall(self, log: str) -> Stall:
        """Where a run went to sleep, if the log tells."""
        return Stall("asleep")

    def standalone(self, operation: str, request: Any, failure: Failure | None = None) -> dict[str, str]:
        """The files that show a request to someone who has only the compiler, by suffix."""
        if operation != self.operation:
            return {}
        self.switch = failure.switch if failure else ""
        signature, (inputs, results) = self.signature(request), self.rereads(request)
        expected: RunResult = operations()[operation].reference(request)
        answers = [nested((*step.values, *step.weights, *step.gradients), signature.outputs) for step in expected.steps]
        steps = list(zip((nested(given, signature.inputs) for given in request.steps), answers, strict=True))
        kept = len(signature.results) if results and len(steps) > 1 else 0
        checks = script.checks([dtype_of(each) for each in signature.inputs], inputs, kept)
        module = script.module(script.guarded(self.imports), self.source(request), self.to_buffer, self.to_array)
        text = script.script(self.name, module, steps, checks)
        report = {".md": bug_report(failure, self.versions, text)} if failure else {}
        return {".py": text, **report, **self.files(request)}

    def run(self, request: Request) -> RunResult:
        process = self.process
        process.load(script.module(self.imports, self.source(request), self.to_buffer, self.to_array))
        signature, (inputs, results) = self.signature(request), self.rereads(request)
        dtypes, keep = [dtype_of(each) for each in signature.inputs], len(signature.results) if results else 0
        steps: list[StepResult] = []
        for number, given in enumerate(request.steps, 1):
            last = results and number == len(request.steps)
            report = process.step(Call(nested(given, signature.inputs), dtypes, inputs, keep, last))
            if report.event != "step":
                return RunResult((*steps, StepResult(stall=self._failure(process, report))))
            seen, wanted = [shape for shape, _ in report.outputs], [shape_of(each) for each in signature.outputs]
            if seen != wanted:  # A reply holds only elements, so shapes are checked here.
                process.restart()  # It may have written past a buffer, for which the next program would crash.
                raise Refusal("run-wrong-shape", f"the results have the shapes {seen}, not {wanted}")
            steps.append(_step_result(report, signature, inputs))
        for number, arrays in enumerate(report.at_end):
            steps[number] = replace(steps[number], values_at_end=_elements(arrays))
        return RunResult(tuple(steps))

    def _failure(self, process: Process, report: Report) -> Stall:
        """The stall, or else a `Refusal` whose kind names the stage and the cause."""
        log, compiled = process.log(), process.has_compiled()
        stage = "run" if compiled else "compile"
        if compiled or report.event != "raised":
            process.restart()
        if report.event == "raised":
            stage = next((shown for text, shown in self.stages.items() if text in report.traceback), stage)
            raise kinds.raised(stage, report.text, log, self.causes, report.traceback)
        if report.event == "ended":
            raise kinds.ended(stage, report.number, log, self.causes)
        if not compiled:
            seconds = self.watch.compile_cpu_seconds
            raise Refusal("compile-does-not-end", f"still compiling after {seconds:g} s of CPU time")
        return self.stall(log) if report.event == "asleep" else Stall("busy")


def _step_result(report: Report, signature: Signature, inputs: bool) -> StepResult:
    rest = iter(report.outputs)
    values, weights, gradients = (
        _elements(islice(rest, len(types))) for types in (signature.results, signature.weights, signature.gradients)
    )
    return StepResult(values, weights, gradients=gradients, inputs=_elements(report.inputs) if inputs else None)


def _elements(arrays: Iterable[Array]) -> Elements:
    return tuple(chain.from_iterable(elements for _, elements in arrays))


class Compiler(Hosted[StructuredRequest]):
    """A compiler that takes programs with blocks. docs/targets.md has an example."""

    operation = "run_structured"
    requirement: ClassVar[Requirement]
    options: ClassVar[Sequence[Sequence[str]]] = ()
    """The words that may follow `NAME/`, in groups. One of each group is in `self.chosen`: by default the first.
    A spelling may follow too, or `no-` and a spelling, which fixes it for every case."""
    short_options: ClassVar[Mapping[str, str]] = {}
    """Words that stand for others, with commas between those."""

    def __init__(self, argument: str = "", installation: Installation | None = None) -> None:
        target = self.requirement.target
        self._options = parse(target, argument, self.options, self.support.spellings, self.short_options)
        self.chosen = self._options.chosen
        super().__init__(f"{target}/{argument}" if argument else target, installation or self.requirement.find())

    def run_structured(self, request: StructuredRequest) -> RunResult:
        return self.run(self._spelled(request))

    def standalone(self, operation: str, request: Any, failure: Failure | None = None) -> dict[str, str]:
        return super().standalone(operation, self._spelled(request), failure) if operation == self.operation else {}

    def _spelled(self, request: StructuredRequest) -> StructuredRequest:
        spellings = self._options.spellings(request.spellings)
        return request if spellings == request.spellings else replace(request, spellings=spellings)

    def signature(self, request: StructuredRequest) -> Signature:
        return signature_of(request)

    def rereads(self, request: StructuredRequest) -> tuple[bool, bool]:
        declared = self.support.has(CALLER_BUFFERS)
        return declared and DONATED not in request.spellings, declared
