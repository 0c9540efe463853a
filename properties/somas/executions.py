"""Asks z3 whether some execution has a moment at which two tensors are both live (SOM-6, SOM-13, SOM-14).

A moment is two facts for each node: it has started (`s3`), and it has finished (`f3`). They belong to an execution
exactly when no node has finished without starting, or started before a node that it waits for has finished. Nothing
here knows of ancestors, or of the test in SOM-15. The question goes to z3 as SMT-LIB text, which is the fastest way.
"""

import threading
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ...oracle.somas.model import Hole, NodeId, Problem, TensorId
from ..property import Undecided

RLIMIT = 20_000_000
"""z3's budget for one question, in its own steps, so that the verdict does not depend on the machine."""


class Meeting(NamedTuple):
    """Two tensors that must never be live together, unless one is in any of the `holes`."""

    one: TensorId
    other: TensorId
    holes: tuple[Hole, ...] = ()


class Moment(NamedTuple):
    meeting: int
    """The position of the meeting that takes place."""
    finished: tuple[NodeId, ...]
    running: tuple[NodeId, ...]


class _GaveUp(Exception):
    pass


def find_moment(
    problem: Problem, nodes: Sequence[NodeId], edges: Iterable[tuple[NodeId, NodeId]], meetings: Sequence[Meeting]
) -> Moment | Undecided | None:
    """The first of the meetings that can take place, at the earliest moment, in an execution of these nodes."""
    if not meetings:
        return None
    known = set(nodes)
    tensors = sorted({id for meeting in meetings for id in (meeting.one, meeting.other)})
    steps = [f"{step}{node}" for node in nodes for step in "sf"]
    choices = [f"m{position}" for position in range(len(meetings))]
    lives = "".join(f"(live{id} {_live(problem, id, known)})" for id in tensors)
    facts = [f"(=> f{node} s{node})" for node in nodes]
    facts += [f"(=> s{later} f{earlier})" for earlier, later in edges]
    for choice, (one, other, holes) in zip(choices, meetings, strict=True):
        outside = "".join(_outside(problem, hole) for hole in holes)
        facts.append(f"(=> {choice} (and live{one} live{other}{outside}))")
    formula = f"(let ({lives}) (and {''.join(facts)} (or {' '.join(choices)})))"
    try:
        true = _solver().least_model(formula, [*steps, *choices])
    except _GaveUp:
        return Undecided(f"z3 gave up on an execution of {len(nodes)} nodes, at a limit of {RLIMIT:,} steps")
    if true is None:
        return None
    return Moment(
        meeting=next(position for position, choice in enumerate(choices) if choice in true),
        finished=tuple(node for node in nodes if f"f{node}" in true),
        running=tuple(node for node in nodes if f"s{node}" in true and f"f{node}" not in true),
    )


def _live(problem: Problem, id: TensorId, known: set[NodeId]) -> str:
    """SOM-6."""
    tensor = problem.tensors[id]
    born = "true" if tensor.from_start else f"s{tensor.producer}"
    dead = "false" if tensor.to_end else f"(and {' '.join(f'f{user}' for user in tensor.users if user in known)})"
    return f"(and {born} (not {dead}))"


def _outside(problem: Problem, hole: Hole) -> str:
    """SOM-35. A hole takes in the idle moments on either side of its nodes."""
    not_yet = f"(not f{hole.first - 1})" if hole.first else "false"
    over = f"s{hole.last + 1}" if hole.last + 1 < len(problem.nodes) else "false"
    return f" (or {not_yet} {over})"


class _Solver:
    """z3, in a context of our own. It is kept between questions, since a new one costs as much as ten of them."""

    def __init__(self) -> None:
        import z3

        self._z3 = z3
        self._solver = z3.SimpleSolver(ctx=z3.Context())
        self._variables: dict[str, Any] = {}

    def least_model(self, formula: str, names: Sequence[str]) -> set[str] | None:
        """The true variables of the model in which they are false wherever they can be, the last ones by preference.

        Any model would prove the point. This one has no needless step, and does not depend on earlier questions.
        """
        solver = self._solver
        if new := [name for name in names if name not in self._variables]:
            solver.from_string("".join(f"(declare-const {name} Bool)" for name in new))
            self._variables |= {name: self._z3.Bool(name, solver.ctx) for name in new}
        solver.set("rlimit", RLIMIT, "ctrl_c", False)  # Left to itself, z3 would swallow a Ctrl-C.
        solver.push()
        try:
            solver.from_string(f"(assert {formula})")
            model, true = self._model(), set()
            if model is None:
                return None
            for name in reversed(names):
                variable = self._variables[name]
                if self._z3.is_true(model.eval(variable)):
                    without = self._model(self._z3.Not(variable))
                    if without is None:
                        true.add(name)
                        continue
                    model = without
                solver.from_string(f"(assert (not {name}))")
            return true
        finally:
            solver.pop()

    def _model(self, *assumptions: Any) -> Any:
        answer = self._solver.check(*assumptions)
        if answer == self._z3.unknown:
            raise _GaveUp
        return self._solver.model() if answer == self._z3.sat else None


_per_thread = threading.local()


def _solver() -> _Solver:
    if not hasattr(_per_thread, "solver"):
        _per_thread.solver = _Solver()
    solver: _Solver = _per_thread.solver
    return solver
