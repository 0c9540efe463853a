"""MindSpore's SOMAS dumps, `DEVICE_somas_tensor_offset_N.ir`, as a problem and its plan (docs/plan-formats.md)."""

import re
from math import gcd

from ....oracle.data import Invalid
from ....oracle.somas.aliases import classes
from ....oracle.somas.model import Bytes, Contiguous, Event, Node, NodeId, Plan, Problem, Tensor, TensorId
from ....strategies.somas.families import PROBLEMS
from ...common.errors import NoVerdict
from ..artefact import Artefact
from .somas_sections import Sections

ALIGNMENT = 512
ASCEND_GAP = 512

_SIGN = re.compile(r"All (?:Parameters|Tensors):\s*(?:index:|\Z)|All Nodes:\s*\$")
_CLEAN_NODE = re.compile("clean|memset", re.IGNORECASE)


def recognises(text: str) -> bool:
    return text[:1000].lstrip().startswith(("All Parameters:", "Somas EDGE ")) or _SIGN.search(text) is not None


def parse(text: str) -> Artefact:
    dump = Sections(text)
    notes: list[str] = []
    problem = _problem(dump, notes)
    try:
        PROBLEMS.validate(problem)
    except Invalid as error:
        raise NoVerdict(f"line {_line_of(dump, str(error))}: not a well-formed problem: {error}") from None
    offsets = tuple(row.offset for row in dump.tensors)
    if not (dump.footprint or dump.top_of_blocks or any(offsets)) and any(row.reserved for row in dump.tensors):
        notes.append("this dump was made before solving; the plan is in DEVICE_somas_tensor_offset_N.ir")
        return Artefact(PROBLEMS, problem, notes=tuple(notes))
    plan = Plan(offsets, dump.footprint)
    return Artefact(PROBLEMS, problem, (plan,), notes=tuple(notes))


def _problem(dump: Sections, notes: list[str]) -> Problem:
    nodes = tuple(Node(row.stream, f"${id}({row.name.rpartition('/')[2]})") for id, row in enumerate(dump.nodes))
    unions = tuple(members for row in dump.unions if len(members := tuple(sorted(set(row.ids)))) > 1)
    lists = tuple(Contiguous(ids, _gap(dump, ids)) for ids in dict.fromkeys(row.ids for row in dump.lists))
    if any(each.gap for each in lists):
        notes.append(f"the ends of its lists have grown by {ASCEND_GAP} bytes, which are read as Ascend's guard gaps")
    leaders = classes(Problem(nodes, (Tensor(0, 0),) * len(dump.tensors), unions=unions))
    sizes = _sizes(dump, lists, leaders)
    alignments = _alignments(sizes, lists, leaders)
    workspaces = {id for row in dump.nodes for id in row.workspaces}
    users, waits = _users(dump)
    tensors = tuple(
        Tensor(
            sizes[id] and max(sizes[id], dump.tensors[id].raw),  # A kernel writes it all, however little is reserved.
            producer,
            tuple(consumers),
            dump.tensors[id].lifelong,
            alignments[id],
            workspace=id in workspaces and not consumers,
            name=f"%{id}T",
        )
        for id, (producer, *consumers) in enumerate(users)
    )
    streams = {node.stream for node in nodes}
    groups = (tuple(stream for stream in row.ids if stream in streams) for row in dump.groups)
    events = tuple(dict.fromkeys((*_events(dump), *waits)))
    return Problem(nodes, tensors, tuple(group for group in groups if len(group) > 1), events, unions, lists)


def _users(dump: Sections) -> tuple[list[list[NodeId]], list[Event]]:
    """For each tensor its first writer, then its other users; and the waits of its readers for any later writer.

    A clean node zeroes its inputs ahead of their producers. A subgraph that is called again writes its tensors again.
    """
    users: list[list[NodeId]] = [[] for _ in dump.tensors]
    writers: dict[TensorId, NodeId] = {}
    waits = []
    for node, row in enumerate(dump.nodes):
        for id in row.inputs:
            if id not in writers and not _CLEAN_NODE.search(row.name):
                raise NoVerdict(f"line {row.line}: ${node} reads %{id}T, which no earlier node writes")
            if id in writers and writers[id] != users[id][0] and dump.nodes[writers[id]].stream != row.stream:
                waits.append(Event(writers[id], node))
        for id in {*row.inputs, *row.outputs, *row.workspaces}:
            users[id].append(node)
        writers |= dict.fromkeys(row.outputs + row.workspaces, node)
    for id, tensor in enumerate(dump.tensors):
        if id not in writers:
            raise NoVerdict(f"line {tensor.line}: %{id}T is no node's output or workspace")
    return users, waits


def _events(dump: Sections) -> tuple[Event, ...]:
    """The control edges, less those that a stream's own order implies."""
    senders: dict[int, NodeId] = {}
    events: dict[Event, None] = {}
    for node, row in enumerate(dump.nodes):
        for control in row.control_inputs:
            if control not in senders:
                raise NoVerdict(f"line {row.line}: ${node} waits for %{control}CT, which no earlier node sends")
            if dump.nodes[senders[control]].stream != row.stream:
                events[Event(senders[control], node)] = None
        senders.update(dict.fromkeys(row.control_outputs, node))
    return tuple(events)


def _gap(dump: Sections, members: tuple[TensorId, ...]) -> Bytes:
    """A dump does not name its device. Only a guard gap makes both ends of a list larger than rounding can."""
    growth = ASCEND_GAP * (2 if len(members) == 1 else 1)
    ends = dump.tensors[members[0]], dump.tensors[members[-1]]
    return ASCEND_GAP if all(row.reserved - max(row.raw, 1) >= growth for row in ends) else 0


def _sizes(dump: Sections, lists: tuple[Contiguous, ...], leaders: list[TensorId]) -> list[Bytes]:
    """The sizes without guard gaps. The dump adds those to a list's ends, and so to every alias of them."""
    below = {leaders[each.tensors[0]]: each.gap for each in lists}
    above = {leaders[each.tensors[-1]]: each.gap for each in lists}
    gaps = (below.get(leader, 0) + above.get(leader, 0) for leader in leaders)
    return [
        row.reserved - gap if row.reserved > gap else row.reserved for row, gap in zip(dump.tensors, gaps, strict=True)
    ]


def _alignments(sizes: list[Bytes], lists: tuple[Contiguous, ...], leaders: list[TensorId]) -> list[Bytes]:
    """SOM-21. The members of a CPU list keep their raw sizes, so the later ones fall where they may."""
    packed: dict[TensorId, bool] = {}
    for each in lists:
        distance = 0
        for id in each.tensors:
            packed[leaders[id]] = distance % ALIGNMENT != 0
            distance += sizes[id]
    usual = gcd(ALIGNMENT, *(size for size, leader in zip(sizes, leaders, strict=True) if leader not in packed))
    return [1 if packed.get(leader) else usual for leader in leaders]


def _line_of(dump: Sections, message: str) -> int:
    """The row of the first thing that a message about the problem names."""
    if named := re.search(r"%(\d+)T|\$(\d+)\(", message):
        rows = dump.tensors if named[1] else dump.nodes
        return rows[min(int(named[1] or named[2]), len(rows) - 1)].line
    return dump.groups[0].line if dump.groups and "group" in message else 1
