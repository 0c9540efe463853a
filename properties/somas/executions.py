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
    known = set(nodes)
    tensors = sorted({id for meeting in meetings for id in (meeting.one, meeting.other)})
    steps = [f"{step}{node}" for node in nodes for step in "sf"]
    choices = [f"m{position}" for position in range(len(meetings))]
    formula = [f"(declare-const {name} Bool)" for name in (*steps, *choices)]
    formula += [f"(define-const live{id} Bool {_live(problem, id, known)})" for id in tensors]
    formula += ["(assert (and true", *(f"(=> f{node} s{node})" for node in nodes)]
    formula += [f"(=> s{later} f{earlier})" for earlier, later in edges]
    for choice, (one, other, holes) in zip(choices, meetings, strict=True):
        outside = "".join(_outside(problem, hole) for hole in holes)
        formula.append(f"(=> {choice} (and live{one} live{other}{outside}))")
    formula.append(f"(or false {' '.join(choices)})))")
    try:
        true = _least_model("".join(formula), [*steps, *choices])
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


def _least_model(formula: str, variables: Sequence[str]) -> set[str] | None:
    """The true variables of the model in which they are false wherever they can be, the last ones by preference.

    Any model would prove the point. This one has no needless step, and does not depend on what z3 was asked before.
    """
    try:
        if not _satisfiable(f"(push){formula}"):
            return None
        true = _true(variables)
        for variable in reversed(variables):
            if variable in true and _satisfiable("", assuming=f"(not {variable})"):
                true = _true(variables)
            _ask(f"(assert {variable})" if variable in true else f"(assert (not {variable}))")
        return true
    finally:
        _ask("(pop)")


def _satisfiable(commands: str, assuming: str = "") -> bool:
    # The limit is lifted again at once, or it would also stop the commands that follow.
    answer = _ask(f"{commands}(set-option :rlimit {RLIMIT})(check-sat-assuming ({assuming}))(set-option :rlimit 0)")
    if answer not in ("sat", "unsat"):
        raise _GaveUp
    return answer == "sat"


def _true(variables: Sequence[str]) -> set[str]:
    words = _ask(f"(get-value ({' '.join(variables)}))").replace("(", " ").replace(")", " ").split()
    return {variable for variable, value in zip(words[::2], words[1::2], strict=True) if value == "true"}


_per_thread: Any = threading.local()


def _ask(commands: str) -> str:
    """Run commands in a z3 context of our own. It is kept, since a new one costs as much as ten questions."""
    import z3

    if not hasattr(_per_thread, "context"):
        _per_thread.context = z3.Context()
    return str(z3.Z3_eval_smtlib2_string(_per_thread.context.ref(), commands)).strip()
