"""The parts of a reply that the rules fix, in a normal form (docs/vectors.md).

A normal form is a flat object, so that a reply matches when its form holds every expected entry. Each operation has a
function for the form, and one for the keys that every legal implementation gives the same value. The values are the
oracle's.
"""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations
from typing import Any, NamedTuple

import msgspec

from ....oracle.anf.calls import Answer, Answers, Call, Script
from ....oracle.anf.model import CNode
from ....oracle.data import Error, Refusal
from ....oracle.labels import graphs, machine
from ....oracle.labels.code import Code, LowerRequest
from ....oracle.programs.model import Program
from ....oracle.programs.structured import StructuredRequest
from ....oracle.runtime.model import RunRequest, RunResult
from ....oracle.somas import aliases, order, planner
from ....oracle.somas.model import Ancestors, MayShare, Node, Plan, Problem, StreamSummary
from ....oracle.stack.model import Retain, StackRequest, StackResult
from ....properties.anf.answered import AnsweredCall, comparable
from ....properties.anf.judge import PossibleState, TooManyAnswers
from ....properties.somas.definitions import with_added_events
from ....properties.stack.observation import before_failure, freed, may_fail, pinned_tensors, sent
from ....strategies.anf.signatures import SIGNATURES
from ....strategies.family import AnyFamily
from ....strategies.labels.facts import LABEL_OPS, RequestFacts, attrs_of
from ....strategies.operation import Support
from ....strategies.somas.sharing import Sharing
from ....strategies.stack.prediction import predict

Form = dict[str, Any]
Entries = Iterator[tuple[str, Any]]

PARTS_NEED = {
    "stack": {"freed": "reference-counts", "retained": "reference-counts"},
    "run_program": {"weights": "weight-assign"},
    "run_structured": {"weights": "weight-assign"},
    "assign_labels": {"id": "given-orders"},
}
"""The parts that bind only an implementation which declares a feature. A part is a key up to its first dot."""
_MACHINE_STEPS = 50_000_000


class Question(NamedTuple):
    """One request, with all that decides what is fixed about its reply."""

    family: AnyFamily
    case: Any
    request: Any
    strict: bool


def normal_form(question: Question, reply: Any) -> Form:
    """A key that is absent stands for null."""
    if isinstance(reply, Error):
        return {"error": reply.kind}
    entries = FORMS[question.family.operation.name][0](question, reply)
    form: Form = msgspec.json.decode(msgspec.json.encode(dict(entries)))
    return form


def expected(question: Question, support: Support) -> Form:
    operation = question.family.operation
    try:
        reply = operation.reference(question.request)
    except Refusal as refusal:
        reply = Error(refusal.kind)
    form, needs = normal_form(question, reply), PARTS_NEED.get(operation.name, {})
    unbound = [part for part, feature in needs.items() if not support.has(feature)]
    keys = FORMS[operation.name][1](question, form)
    return {key: form.get(key) for key in keys if key.partition(".")[0] not in unbound}


def _everything(question: Question, form: Form) -> Iterable[str]:
    return ("error", *form)


def _stack_form(question: Question, result: StackResult) -> Entries:
    pinned = pinned_tensors(question.request)
    for position, reaction in enumerate(before_failure(result)):
        retained = [event.tensor for event in reaction.events if isinstance(event, Retain)]
        yield f"sends.{position}", sent(reaction.events)
        yield f"freed.{position}", sorted(freed(reaction.events))
        yield f"retained.{position}", sorted(tensor for tensor in retained if tensor not in pinned)


def _stack_fixed(question: Question, form: Form) -> Iterator[str]:
    """All is fixed up to where an actor may fail the step. Of malformed input, only that the step has failed."""
    request: StackRequest = question.request
    is_malformed = question.family.id == "stack.malformed"
    if "error" in form or not is_malformed:
        yield "error"
    if "error" in form:
        return
    prediction = predict(request)
    if is_malformed:
        if prediction.flaw and prediction.flaw.kind != "misdirected":
            yield f"sends.{prediction.flaw.position}"
        return
    for position in range(prediction.flaw.position if prediction.flaw else len(request.messages)):
        if may_fail(request, position):
            return
        yield f"sends.{position}"
        if position in prediction.due:
            yield from (f"freed.{position}", f"retained.{position}")


def _run_form(question: Question, result: RunResult) -> Entries:
    request: RunRequest | StructuredRequest = question.case
    for number, step in enumerate(result.steps[: len(request.steps)]):
        if step.stall is None:
            yield from ((f"values.{number}", step.values), (f"weights.{number}", step.weights))
            if isinstance(request, StructuredRequest) and request.gradients:
                yield f"gradients.{number}", step.gradients


def _labels_form(question: Question, result: graphs.LabelResult) -> Entries:
    request: graphs.LabelRequest = question.request
    names = RequestFacts(request).names
    for number, (call, answer) in enumerate(zip(request.calls, result.answers, strict=False)):
        if call.function == "GetLabelNum":
            yield f"count.{number}", answer.count
        if call.function != "AssignLabel" or answer.module is None:
            continue
        for node, name in names.items():
            key = graphs.LABEL_SWITCH_LIST if name == graphs.LABEL_SWITCH else graphs.LABEL_INDEX
            if name in LABEL_OPS:
                attr, after = attrs_of(answer.module, node).get(key), answer.module.nodes[node]
                yield f"id.{number}.{node}", attr.value if attr else None
                if name != graphs.LABEL_SET and isinstance(after, CNode):
                    yield f"args.{number}.{node}", after.args


def _labels_fixed(question: Question, form: Form) -> Iterator[str]:
    """Irregular input may be refused. A renewed graph may inherit a count, except under `--strict` (LBL-Q11)."""
    if question.family.id == "labels.irregular":
        return
    calls = [call.function for call in question.request.calls]
    renewed = calls.index("RenewGraph") if "RenewGraph" in calls and not question.strict else len(calls)
    free = {f"count.{number}" for number in range(renewed, len(calls))}
    yield from (key for key in dict.fromkeys(("error", *form)) if key not in free)


def _lower_form(question: Question, code: Code) -> Entries:
    """The code is free, so the form is what the label machine computes with it."""
    program: Program = question.case
    assert isinstance(question.request, LowerRequest)
    with contextlib.suppress(machine.Trap):
        answer = machine.execute(code, program.inputs, program.weights, _MACHINE_STEPS)
        yield from (("values", answer.values), ("weights", answer.weights))


def _anf_form(question: Question, result: Answers) -> Entries:
    for number, (call, answer) in enumerate(zip(question.request.calls, result.answers, strict=False)):
        yield f"failed.{number}", answer.failed
        if not answer.failed and SIGNATURES[call.function].result != "nothing":
            yield f"value.{number}", _anf_value(call, answer.value)


def _anf_value(call: Call, value: Any) -> Any:
    match SIGNATURES[call.function].result:
        case "use_set" if isinstance(value, tuple | list):
            return sorted(set(map(tuple, value)))
        case "nodes_and_visited" if isinstance(value, tuple | list):
            return value[0], sorted(set(value[1]))
    return value


def _anf_fixed(question: Question, form: Form) -> Iterator[str]:
    """A call is fixed if every reading of the rules, after every legal history, gives it the same answer."""
    script: Script = question.request
    yield "error"
    states = [PossibleState(script.module, script.settings)]
    for number, call in enumerate(script.calls):
        # Where the order of a list is free, a state takes it from the reply (ANF-Q13). So show it the opposite one.
        value = form.get(f"value.{number}")
        answered = AnsweredCall(number, call, Answer(tuple(value[::-1]) if isinstance(value, list) else None))
        try:
            found = [pair for state in states for pair in state.successors(answered)]
        except TooManyAnswers:
            return
        found = [(answer, state) for answer, state in found if not (question.strict and state.defects)]
        if not any(state.ill_typed for _, state in found):
            if len({answer.failed for answer, _ in found}) == 1:
                yield f"failed.{number}"
            is_unique = len({comparable(call, answer) for answer, _ in found}) == 1
            if is_unique and f"value.{number}" in form and call.function != "GetNodeDebugString":
                yield f"value.{number}"
        states = []
        for _, state in found:
            if all(state.contents() != other.contents() for other in states):
                states.append(state)


def _conflicts(problem: Problem) -> Iterator[tuple[int, int]]:
    lives = order.lifetimes(problem)
    planned = [id for id, needed in enumerate(aliases.planned(problem)) if needed]
    return (pair for pair in combinations(planned, 2) if order.conflict(lives[pair[0]], lives[pair[1]]))


def _plan_form(question: Question, plan: Plan) -> Entries:
    problem: Problem = question.request
    tensors, overwrites = problem.tensors, {(each.input, each.output) for each in problem.overwrites}
    placed = {id: offset for id, offset in enumerate(plan.offsets[: len(tensors)]) if offset is not None}
    yield from ((f"offset.{id}", offset) for id, offset in placed.items())
    for one, other in combinations(placed, 2):
        if max(placed[one], placed[other]) < min(placed[one] + tensors[one].size, placed[other] + tensors[other].size):
            yield f"overlap.{one}.{other}", True
            if placed[one] != placed[other] and (one, other) in overwrites:
                yield f"shifted.{one}.{other}", True
    for number, view in enumerate(problem.views):
        if view.tensor in placed and view.base in placed:
            yield f"view.{number}", placed[view.tensor] - placed[view.base]
    if problem.explicit_waits:
        waited_for = order.ancestor_sets(msgspec.structs.replace(with_added_events(problem, plan), tensors=()))
        unordered = (read for read in planner.waits(problem) if not waited_for[read.recv] >> read.send & 1)
        yield from ((f"unordered.{read.send}.{read.recv}", True) for read in unordered)


def _plan_fixed(question: Question, form: Form) -> Iterator[str]:
    """No plan is the only one. Pins and views are fixed, unless the planner may decline; so is what must not happen."""
    problem: Problem = question.request
    tensors, classes, planned = problem.tensors, aliases.classes(problem), aliases.planned(problem)
    if all(capacity is None for capacity in problem.capacities):
        yield "error"
        yield from (f"offset.{id}" for id, tensor in enumerate(tensors) if tensor.pin is not None and planned[id])
        yield from (f"view.{number}" for number, view in enumerate(problem.views) if planned[view.base])
    yield from (f"unordered.{read.send}.{read.recv}" for read in planner.waits(problem))
    if problem.explicit_waits:  # The planner's own events may go so far as to make one time line.
        problem = msgspec.structs.replace(problem, nodes=(Node(),) * len(problem.nodes), groups=())
    arenas, in_place = aliases.arena_numbers(problem), Sharing(problem).in_place
    for one, other in _conflicts(problem):
        if (
            classes[one] != classes[other]
            and arenas[one] == arenas[other]
            and not tensors[one].holes + tensors[other].holes
        ):
            yield f"{'shifted' if (one, other) in in_place else 'overlap'}.{one}.{other}"


def _ancestors_form(question: Question, result: Ancestors) -> Entries:
    return ((f"ancestors.{node}", sorted(set(found))) for node, found in enumerate(result.ancestors))


def _summary_form(question: Question, result: StreamSummary) -> Entries:
    for node, row in enumerate(result.latest):
        yield from ((f"latest.{node}.{stream}", latest) for stream, latest in enumerate(row))


def _summary_fixed(question: Question, form: Form) -> Iterator[str]:
    """Without `--strict`, an entry is fixed where data edges alone lead to it from another stream (SOM-16)."""
    problem: Problem = question.request
    if question.strict:
        yield from _everything(question, form)
        return
    yield "error"
    by_data: list[set[int]] = [set() for _ in problem.nodes]
    for producer, consumer in sorted((one.producer, reader) for one in problem.tensors for reader in one.consumers):
        by_data[consumer] |= by_data[producer] | {producer}
    for node, sources in enumerate(by_data):
        for source in sorted(sources):
            key = f"latest.{node}.{problem.nodes[source].stream}"
            if problem.nodes[source].stream != problem.nodes[node].stream and form[key] == source:
                yield key


def _sharing_form(question: Question, result: MayShare) -> Entries:
    return ((f"shares.{min(pair)}.{max(pair)}", True) for pair in result.pairs)


def _sharing_fixed(question: Question, form: Form) -> Iterable[str]:
    """Any pair may be left out, so all that is fixed is the pairs that must be."""
    return ("error", *(f"shares.{one}.{other}" for one, other in _conflicts(question.request)))


FORMS: dict[str, tuple[Callable[[Question, Any], Entries], Callable[[Question, Form], Iterable[str]]]] = {
    "stack": (_stack_form, _stack_fixed),
    "run_program": (_run_form, _everything),
    "run_structured": (_run_form, _everything),
    "assign_labels": (_labels_form, _labels_fixed),
    "lower": (_lower_form, _everything),
    "anf": (_anf_form, _anf_fixed),
    "plan": (_plan_form, _plan_fixed),
    "ancestors": (_ancestors_form, _everything),
    "stream_summary": (_summary_form, _summary_fixed),
    "may_share": (_sharing_form, _sharing_fixed),
}
