"""An adapter for a compiler with a Python interface. A subclass says what it supports, and writes the source."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from ....oracle.data import Refusal
from ....oracle.programs.structured import StructuredRequest
from ....oracle.runtime.model import RunResult, Stall, StepResult
from ....strategies.components import operations
from ....strategies.operation import Support
from ....strategies.programs.dimensions import MAGNITUDE
from ...common.errors import NoVerdict
from ...formats.pins import DECLINED
from . import kinds, script
from .installation import Installation, Requirement
from .process import Process, Report, Watch
from .script import Shape, nested, shape_of

Request = TypeVar("Request")

_ORDINARY = 256
"""A program with no more than this many instructions, trips and so on has no reason to take long."""


class Hosted(ABC, Generic[Request]):
    """Runs programs, in either form, in a process that has the compiler imported."""

    operation: ClassVar[str]
    support: ClassVar[Support]
    imports: ClassVar[str]
    """Python that imports the compiler. It runs once, before any fork, so it must start no thread."""
    warm_up: ClassVar[str] = ""
    """Python that runs after that, for the adapter only: a standalone script lacks it."""
    causes: ClassVar[Sequence[str]] = ()
    """Regular expressions for the words, in an exception or on stderr, that tell one failure from another. The groups
    of the first that matches make the kind. Without a match, it is the start of the exception's message."""
    watch: ClassVar[Watch] = Watch()
    switch = ""
    """The one of `support.switches` that is turned off for this request, if any. `source` and `files` read it."""

    def __init__(self, name: str, installation: Installation) -> None:
        self.name = f"{name} {installation.version}"
        self.supports = {self.operation: self.support}
        self._python = installation.python
        self._process: Process | None = None

    @abstractmethod
    def source(self, request: Request) -> str:
        """Python that defines `build()`, which compiles the program and returns a function that runs one step.

        That takes an int32 NumPy array for each parameter, and returns an array for each result and then each weight.
        """

    @abstractmethod
    def arguments(self, request: Request) -> list[list[Any]]:
        """For each step, each argument as a number or nested lists."""

    @abstractmethod
    def shapes(self, request: Request) -> tuple[list[Shape], int]:
        """The shape of each result, and the number of weights."""

    def files(self, request: Request) -> Mapping[str, str]:
        """The program in the compiler's own language, by suffix: `.mlir`, `.onnxtxt` or `.txt`."""
        return {}

    def stall(self, log: str) -> Stall:
        """Where a run went to sleep, if the log tells."""
        return Stall("asleep")

    def standalone(self, operation: str, request: Any, switch: str = "") -> dict[str, str]:
        """The files that show a request to someone who has only the compiler, by suffix."""
        if operation != self.operation:
            return {}
        self.switch, shapes = switch, self.shapes(request)[0]
        expected: RunResult = operations()[operation].reference(request)
        answers = [[*nested(step.values, shapes), *step.weights] for step in expected.steps]
        steps = zip(self.arguments(request), answers, strict=True)
        return {".py": script.script(self.name, self.imports, self.source(request), steps), **self.files(request)}

    def run(self, request: Request) -> RunResult:
        start = f"{script.HEAD}{self.imports}\n{self.warm_up}"
        process = self._process = self._process or Process(self._python, start, self.watch)
        process.load(script.module(self.imports, self.source(request)))
        steps: list[StepResult] = []
        for arguments in self.arguments(request):
            report = process.step(arguments)
            if report.event != "step":
                return RunResult((*steps, StepResult(stall=self._failure(request, process, report))))
            steps.append(_step_result(report.results, *self.shapes(request)))
        return RunResult(tuple(steps))

    def _failure(self, request: Request, process: Process, report: Report) -> Stall:
        """The stall, or else a `Refusal` whose kind names the stage and the cause."""
        log, compiled = process.log(), process.has_compiled()
        stage = "run" if compiled else "compile"
        if compiled or report.event != "raised":
            process.restart()
        if report.event == "raised":
            raise kinds.raised(stage, report.text, log, self.causes)
        if report.event == "ended":
            raise kinds.ended(stage, report.number, log, self.causes)
        if report.event == "busy" and self._is_large(request):
            raise Refusal(DECLINED, f"too slow to {stage} so large a program")
        if not compiled:
            seconds = self.watch.compile_cpu_seconds
            raise Refusal("compile-does-not-end", f"still compiling after {seconds:g} s of CPU time")
        return self.stall(log) if report.event == "asleep" else Stall("busy")

    def _is_large(self, request: Request) -> bool:
        """A compiler may take more than linear time, so on such a program it may be slow and still correct."""
        reached = operations()[self.operation].measure(request)
        return any(value > _ORDINARY for limit, value in reached.items() if limit != MAGNITUDE.limit)


def _step_result(results: Sequence[Any], shapes: list[Shape], weights: int) -> StepResult:
    """A reply holds only elements, so shapes are checked here."""
    seen, wanted = [np.shape(result) for result in results], [*shapes, *[()] * weights]
    if seen != wanted:
        raise Refusal("run-wrong-shape", f"the results have the shapes {seen}, not {wanted}")
    values = tuple(element for result in results[: len(shapes)] for element in np.ravel(result).tolist())
    return StepResult(values, tuple(results[len(shapes) :]))


class Compiler(Hosted[StructuredRequest]):
    """A compiler that takes programs in structured form. docs/targets.md has an example."""

    operation = "run_structured"
    requirement: ClassVar[Requirement]
    options: ClassVar[Sequence[Sequence[str]]] = ()
    """The words that may follow `NAME/`, in groups. One of each group is in `self.chosen`: by default the first."""

    def __init__(self, argument: str = "") -> None:
        target, words = self.requirement.target, set(filter(None, argument.split(",")))
        self.chosen = tuple(next((word for word in group if word in words), group[0]) for group in self.options)
        if not words.issubset(self.chosen):
            groups = "; ".join(" or ".join(group) for group in self.options)
            takes = f"these options, with commas between them: {groups}" if groups else "no options"
            raise NoVerdict(f"there is no adapter {target}/{argument}. {target} takes {takes}")
        super().__init__(f"{target}/{argument}" if argument else target, self.requirement.find())

    def run_structured(self, request: StructuredRequest) -> RunResult:
        return self.run(request)

    def arguments(self, request: StructuredRequest) -> list[list[Any]]:
        shapes = [shape_of(parameter.type) for parameter in request.functions[0].parameters]
        return [nested(step, shapes) for step in request.steps]

    def shapes(self, request: StructuredRequest) -> tuple[list[Shape], int]:
        main = request.functions[0]
        types = main.types()
        return [shape_of(types[result]) for result in main.results], len(request.weights)
