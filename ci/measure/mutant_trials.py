"""One component's default strict run, recorded once and then replayed on each mutant."""

import ast
import gc
import os
import resource
import signal
import time
import traceback
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import psutil

from anfcheck.conformance.common import catalog
from anfcheck.conformance.protocol.lines import Answer, value_of
from anfcheck.conformance.runner.planning.job import plan
from anfcheck.conformance.runner.planning.settings import Settings
from anfcheck.conformance.runner.trials.generation import Generated, Search
from anfcheck.conformance.runner.trials.judging import Judges, Trial, judges_for
from anfcheck.conformance.targets.implementation import Implementation
from anfcheck.properties.property import Undecided, Violation

from .mutant_loading import Copy, Mutant, Place, with_probes

_HANG_SECONDS = 0.2
_HANG_FACTOR = 20
"""A case may take a mutant those seconds of CPU, and this many times what it took the oracle."""
_STRETCHED_SECONDS = 20.0
"""In place of the first, for a stretched case, on which a legal mutant may be quadratic."""
_SPARE_BYTES = 1 << 30


class Fate(msgspec.Struct):
    """What became of a mutant."""

    killer: str = ""
    """The first property that failed."""
    law: str = ""
    """The first law that failed, `answers` included."""
    seen: str = ""
    """The killer's message or, for a survivor, why some check was undecided."""
    cases: int = 0
    """How many were run, of those that reach the change."""
    differing: int = 0
    """How many of these had another reply than the oracle's."""
    seconds: float = 0


@dataclass(frozen=True)
class _Recorded:
    judges: Judges
    case: Any
    requests: Sequence[bytes]
    replies: Sequence[bytes]
    seconds: float
    """The CPU time after which a mutant hangs."""

    def trial(self, replies: Sequence[bytes]) -> Trial:
        answer_type: Any = Answer
        answer_type = answer_type[self.judges.family.operation.result_type]
        return Trial(self.case, [value_of(msgspec.json.decode(reply, type=answer_type)) for reply in replies])


class Recording:
    def __init__(self, component: str, sources: Mapping[str, str], examples: int | None = None) -> None:
        self._component, self._sources = component, sources
        self._trees = {path: ast.parse(source) for path, source in sources.items()}
        self._code = {path: compile(tree, path, "exec") for path, tree in self._trees.items()}
        self._recorded: list[_Recorded] = []
        self._reach: dict[Place, set[int]] = defaultdict(set)
        reached: set[Place] = set()
        probed = {path: with_probes(path, source) for path, source in sources.items()}
        ask = Copy(probed, _reach=reached.add).serve(component)
        for number, (judges, generated) in enumerate(_default_run(component, examples)):
            case = generated.case
            requests = [msgspec.json.encode(request) for request in judges.family.requests(case)]
            reached.clear()
            started = time.process_time()
            replies = [ask(judges.family.operation.name, request) for request in requests]
            seconds = _HANG_FACTOR * (time.process_time() - started)
            seconds += _STRETCHED_SECONDS if generated.stretch else _HANG_SECONDS
            self._recorded.append(_Recorded(judges, case, requests, replies, seconds))
            for place in reached:
                self._reach[place].add(number)
        for recorded in self._recorded[:50]:  # What the checks load on first use is then loaded for every fork.
            recorded.judges.judge(recorded.trial(recorded.replies))
        self._users = self._cases_by_name()

    def _cases_by_name(self) -> dict[str, set[int]]:
        """For each name in capitals, the cases that reach a statement which uses it, or a constant built from it."""
        users: dict[str, set[int]] = defaultdict(set)
        for path, tree in self._trees.items():
            for statement in ast.walk(tree):
                if isinstance(statement, ast.stmt) and (cases := self._reach.get((path, statement.lineno))):
                    for name in _constants_in(statement):
                        users[name] |= cases
        for tree in self._trees.values():
            for statement in reversed(tree.body):
                if isinstance(statement, ast.Assign) and isinstance(target := statement.targets[0], ast.Name):
                    for name in _constants_in(statement.value):
                        users[name] |= users[target.id]
        return users

    def reaching(self, mutant: Mutant) -> set[int]:
        """The cases on which the oracle runs the changed statement. On any other, the mutant is the oracle."""
        if mutant.function.isupper():
            return self._users[mutant.function]
        statement: Any = self._trees[mutant.path]
        while inner := [one for one in _statements_in(statement) if one.lineno <= mutant.line <= one.end_lineno]:
            statement = inner[0]
        entered = statement.body[0] if isinstance(statement, ast.FunctionDef) else statement  # A default has changed.
        return self._reach.get((mutant.path, entered.lineno), set())

    def fate_of(self, mutant: Mutant) -> Fate:
        """Try the mutant in a process of its own, which leaves its fate so far in a pipe at each turn of events."""
        if not (numbers := sorted(self.reaching(mutant))):
            return Fate()
        gc.freeze()
        reading, writing = os.pipe()
        if not (child := os.fork()):
            try:
                size = psutil.Process().memory_info().vms + _SPARE_BYTES
                resource.setrlimit(resource.RLIMIT_AS, (size, size))
                for fate in self._try(mutant, numbers):
                    os.write(writing, msgspec.json.encode(fate) + b"\n")
                os._exit(0)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(1)
        os.close(writing)
        with open(reading, "rb") as pipe:
            fate = msgspec.json.decode([b"{}", *pipe][-1], type=Fate)
        _, status, usage = os.wait4(child, 0)
        fate.seconds = round(usage.ru_utime + usage.ru_stime, 3)
        if os.waitstatus_to_exitcode(status) == -signal.SIGPROF:
            return self._broken(fate, "hang")
        if status:
            raise RuntimeError(f"no verdict on {mutant.key}")
        return fate

    def _try(self, mutant: Mutant, numbers: Sequence[int]) -> Iterator[Fate]:
        fate, ask = Fate(), None
        code = compile(mutant.applied_to(self._sources[mutant.path]), mutant.path, "exec")
        for recorded in map(self._recorded.__getitem__, numbers):
            fate.cases += 1
            signal.setitimer(signal.ITIMER_PROF, recorded.seconds)
            try:
                ask = ask or Copy(self._code | {mutant.path: code}).serve(self._component)
                replies = [ask(recorded.judges.family.operation.name, request) for request in recorded.requests]
                if replies == recorded.replies:
                    continue
                trial = recorded.trial(replies)
            except Exception as error:
                self._broken(fate, f"{type(error).__name__}: {error}"[:200])
                break
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
            fate.differing += 1
            if _judge(recorded, trial, fate):
                yield fate
            if fate.law:
                break
        yield fate

    def _broken(self, fate: Fate, seen: str) -> Fate:
        fate.law = catalog.answers_id(self._component)
        if not fate.killer:
            fate.killer, fate.seen = fate.law, seen
        return fate


def _judge(recorded: _Recorded, trial: Trial, fate: Fate) -> bool:
    """Whether the case kills the mutant. Once an agreement has done so, only the laws are still asked."""
    laws = [property for property in recorded.judges.properties if property.basis == "law"]
    judgements = (replace(recorded.judges, properties=laws) if fate.killer else recorded.judges).judge(trial)
    law_ids = {recorded.judges.answers, *(law.id for law in laws)}
    killed = False
    for id, judgement in judgements.items():
        if isinstance(judgement, Violation):
            if isinstance(recorded.judges.only(id).judge(recorded.trial(recorded.replies)).get(id), Violation):
                raise RuntimeError(f"the oracle itself fails {id}")
            if not fate.killer:
                fate.killer, fate.seen = id, f"{judgement.required}; seen: {judgement.seen}"[:400]
            if id in law_ids:
                fate.law = fate.law or id
            killed = True
        elif isinstance(judgement, Undecided) and not fate.seen:
            fate.seen = f"{id} is undecided: {judgement.reason}"
    return killed


def _default_run(component: str, examples: int | None) -> Iterator[tuple[Judges, Generated]]:
    settings = Settings(Implementation("oracle", in_process=True), only=(component,), strict=True, examples=examples)
    for item in plan(settings, workers=1).items:
        family = catalog.family(item.family)
        support = family.operation.full_support
        judges = judges_for(family, catalog.properties(component), support, {})
        assert item.batch is not None
        for generated in Search(family, support, settings.seed, item.batch).cases():
            yield judges, generated


def _statements_in(node: ast.AST) -> Iterator[Any]:
    for child in ast.iter_child_nodes(node):
        yield from [child] if isinstance(child, ast.stmt) else _statements_in(child)


def _constants_in(node: ast.AST) -> Iterator[str]:
    """Not counting the statements within it."""
    if isinstance(node, ast.Name) and node.id.isupper():
        yield node.id
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.stmt):
            yield from _constants_in(child)
