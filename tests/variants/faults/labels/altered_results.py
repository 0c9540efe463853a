"""Wrong label passes, each written as a change to the reference's result."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import cast

from msgspec.structs import replace

from anfcheck.oracle.anf.model import CNode, Module
from anfcheck.oracle.labels.graphs import (
    LABEL_GOTO,
    LABEL_SET,
    LABEL_SWITCH,
    LABEL_SWITCH_LIST,
    LabelRequest,
    LabelResult,
)
from anfcheck.strategies.labels.facts import attrs_of, depths
from anfcheck.strategies.labels.operations import ASSIGN_LABELS

from ...variant import fault


def _depths(request: LabelRequest, root: int) -> dict[int, int]:
    return depths([graph.children for graph in request.graphs], root)


def altered(request: LabelRequest, alter: Callable[[Module, dict[int, int]], Module]) -> LabelResult:
    """The reference's result, with each module altered. `alter` is also given the depths of all graphs entered yet."""
    result, answers = ASSIGN_LABELS.reference(request), []
    entered: dict[int, int] = {}
    for call, answer in zip(request.calls, result.answers, strict=True):
        if answer.module is not None:
            for graph, depth in _depths(request, call.graph).items():
                entered[graph] = min(depth, entered.get(graph, depth))
            answer = replace(answer, module=alter(answer.module, entered))
        answers.append(answer)
    return replace(result, answers=tuple(answers))


def relisted(
    module: Module, switches: Iterable[int], change: Callable[[int, tuple[int, ...]], Iterable[int]]
) -> Module:
    """The module with other lists for those of these nodes that have one."""
    primitives = list(module.primitives)
    for node in switches:
        primitive, attrs = module.primitive_of(node), attrs_of(module, node)
        if primitive is not None and (old := attrs.get(LABEL_SWITCH_LIST)) and module.op_name(node) == LABEL_SWITCH:
            new = replace(old, value=tuple(change(node, cast(tuple[int, ...], old.value))))
            primitives[primitive] = replace(primitives[primitive], attrs=attrs | {LABEL_SWITCH_LIST: new})
    return replace(module, primitives=tuple(primitives))


@fault(
    "labels-second-pass-stops-at-depth",
    ASSIGN_LABELS,
    rules=("LBL-26", "LBL-27"),
    caught_by=("labels.targets-kept",),
    blind=True,
    needs_size=True,
)
def second_pass_stops_at_depth(request: LabelRequest) -> LabelResult:
    """Pass 2 keeps its path in an array of 32 graphs. The jumps of deeper graphs are left as they were."""

    def alter(module: Module, entered: dict[int, int]) -> Module:
        nodes, primitives = list(module.nodes), list(module.primitives)
        for node in (node for graph, depth in entered.items() if depth >= 32 for node in request.graphs[graph].order):
            primitive = module.primitive_of(node)
            if primitive is not None and module.op_name(node) in (LABEL_GOTO, LABEL_SWITCH):
                nodes[node], primitives[primitive] = request.module.nodes[node], request.module.primitives[primitive]
        return replace(module, nodes=tuple(nodes), primitives=tuple(primitives))

    return altered(request, alter)


@fault(
    "labels-switch-list-of-thirty-two",
    ASSIGN_LABELS,
    rules=("LBL-17", "LBL-26"),
    caught_by=("labels.targets-kept",),
    blind=True,
    needs_size=True,
)
def switch_list_of_thirty_two(request: LabelRequest) -> LabelResult:
    """A switch's list has room for 32 ids. Later targets are taken for extras."""

    def alter(module: Module, entered: dict[int, int]) -> Module:
        nodes = (node for graph in entered for node in request.graphs[graph].order)
        return relisted(module, nodes, lambda _, ids: ids[:32])

    return altered(request, alter)


@fault(
    "labels-counts-of-eight-roots",
    ASSIGN_LABELS,
    rules=("LBL-20",),
    caught_by=("labels.count",),
    blind=True,
    needs_size=True,
)
def counts_of_eight_roots(request: LabelRequest) -> LabelResult:
    """The table of counts holds 8 roots. A ninth evicts the oldest, whose count then reads as 0."""
    result, answers = ASSIGN_LABELS.reference(request), []
    roots: list[int] = []
    for call, answer in zip(request.calls, result.answers, strict=True):
        if call.function == "AssignLabel" and call.graph not in roots:
            roots = [*roots, call.graph][-8:]
        answers.append(replace(answer, count=0) if answer.count and call.graph not in roots else answer)
    return replace(result, answers=tuple(answers))


@fault(
    "labels-shared-callee-start-counted-twice",
    ASSIGN_LABELS,
    rules=("LBL-12", "LBL-25"),
    caught_by=("labels.count",),
    blind=True,
)
def shared_callee_start_counted_twice(request: LabelRequest) -> LabelResult:
    """A graph with several parents has a number reserved for its start label, even if a caller's order numbered it."""
    result, answers = ASSIGN_LABELS.reference(request), []
    for call, answer in zip(request.calls, result.answers, strict=True):
        if count := answer.count:
            graphs = {id: request.graphs[id] for id in _depths(request, call.graph)}
            parents = Counter(child for graph in graphs.values() for child in set(graph.children))
            met: set[int] = set()
            for id, graph in graphs.items():
                count += parents[id] > 1 and graph.start_label in met
                met.update(graph.order)
            answer = replace(answer, count=count)
        answers.append(answer)
    return replace(result, answers=tuple(answers))


@fault(
    "labels-forward-target-patched-once",
    ASSIGN_LABELS,
    rules=("LBL-17", "LBL-26"),
    caught_by=("labels.targets-kept",),
    blind=True,
)
def forward_target_patched_once(request: LabelRequest) -> LabelResult:
    """A switch's targets in graphs that come later are patched in afterwards, each at its first entry only."""

    def alter(module: Module, entered: dict[int, int]) -> Module:
        rank: dict[int, int] = {}
        for position, graph in enumerate(entered):
            for node in request.graphs[graph].order:
                rank.setdefault(node, position)

        def patched(switch: int, ids: tuple[int, ...]) -> Iterator[int]:
            targets = cast(CNode, request.module.nodes[switch]).args[1 : 1 + len(ids)]
            later = {each for each in targets if module.op_name(each) == LABEL_SET and rank.get(each, 0) > rank[switch]}
            for entry, id in enumerate(ids):
                yield (
                    0 if entry < len(targets) and targets[entry] in later and targets[entry] in targets[:entry] else id
                )

        return relisted(module, rank, patched)

    return altered(request, alter)
