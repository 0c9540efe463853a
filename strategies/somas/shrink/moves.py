"""Smaller variants of a problem. A planner is asked again for each, so they may mean something else."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import permutations, repeat
from math import gcd

from msgspec.structs import replace

from ....oracle.somas.model import (
    Bytes,
    Contiguous,
    Event,
    NodeId,
    Problem,
    Span,
    StreamId,
    Tensor,
    TensorId,
    View,
)
from ....oracle.somas.order import edges, streams
from ...family import Size
from ...plainer import Plainer, fewer, some
from ...reduce import Passes, bisecting, chunks, replaced
from ..bounds import fits, lower_bounds, sizes_without_reuse, unbounded, with_capacities
from ..timeline import never_written, regions
from ..validate import is_valid
from .cutting import only_nodes, only_tensors, with_events, with_flow_among

MANY = 32
"""No ordinary problem has more parts of one kind."""
FEW = 10
"""Moves that try every pair wait until there are at most this many nodes, tensors or streams."""

_LIFELONG_COST = {"none": 0, "end": 1, "start": 1, "all": 2}
_CONSTRAINTS = ("lists", "unions", "views", "overwrites", "arenas", "groups", "events", "branches", "loops")
_OF_TENSORS = {"pin": None, "holes": (), "lifelong": "none", "workspace": False, "consumers": ()}


def size(problem: Problem) -> Size:
    """Nodes and tensors; then constraints; then streams; then the numbers; then how far apart things are."""
    tensors, lists = problem.tensors, problem.lists
    capacities = [capacity for capacity in problem.capacities if capacity is not None]
    constraints = len(problem.events) * 2 + len(capacities) + problem.explicit_waits + len(regions(problem))
    constraints += (
        len(problem.overwrites) + 3 * len(problem.views) + sum(1 + len(each.tensors) for each in problem.arenas)
    )
    constraints += sum(map(len, (*problem.groups, *problem.unions, *(each.tensors for each in lists))))
    numbers = sum(capacities) + sum(each.gap for each in lists) + sum(view.offset for view in problem.views)
    places = sum(node.stream for node in problem.nodes) + sum(span.last - span.first for span in regions(problem))
    for tensor in tensors:
        constraints += len(tensor.consumers) + len(tensor.holes) + _LIFELONG_COST[tensor.lifelong]
        constraints += tensor.workspace + (tensor.pin is not None) + (tensor.size == 0)
        numbers += tensor.size + tensor.alignment + (tensor.pin or 0)
        numbers += sum(hole.low + hole.high + hole.last - hole.first for hole in tensor.holes)
        places += sum(tensor.users)
    return len(problem.nodes) + len(tensors), constraints, len(streams(problem)), numbers, places


def smaller(problem: Problem) -> Passes[Problem]:
    bold = _plainer, _fewer_parts, _fewer_constraints, _fewer_streams, _smaller_numbers
    kinds = (*bold, _merged_nodes, _merged_tensors, _retied, _rearranged)
    return Passes([partial(_balanced, problem, moves) for moves in kinds], keeps=partial(_is_fair, problem))


def _balanced(problem: Problem, moves: Callable[[Problem], Iterator[Problem]]) -> Iterator[Problem]:
    """A capacity that matters is a fine balance with the rest, so each move is also tried with the balance restored."""
    figures = (sizes_without_reuse, lower_bounds) if problem != unbounded(problem) else ()
    figure = next((figure for figure in figures if fits(problem, figure(problem))), None)
    for candidate in map(mended, moves(problem)):
        yield candidate
        if candidate != unbounded(candidate) and is_valid(candidate):
            needed = zip(candidate.capacities, figure(candidate) if figure else repeat(0), strict=False)
            yield with_capacities(candidate, (None if old is None else new for old, new in needed))


def _is_fair(problem: Problem, candidate: Problem) -> bool:
    """No planner is to blame for a read of what another arm writes, so no move may bring one in."""
    return not candidate.branches or (
        is_valid(candidate) and any(never_written(candidate)) <= any(never_written(problem))
    )


def mended(problem: Problem) -> Problem:
    """Without the overwrites that have lost their read, and with each view moved back into its base."""
    tensors = problem.tensors
    overwrites = (each for each in problem.overwrites if tensors[each.output].producer in tensors[each.input].consumers)
    views = (
        replace(view, offset=min(view.offset, tensors[view.base].size - tensors[view.tensor].size))
        for view in problem.views
    )
    return replace(problem, overwrites=tuple(overwrites), views=tuple(views))


def _plainer(problem: Problem) -> Iterator[Problem]:
    """A large problem first loses whole kinds of constraint, since those stand in the way of halving it."""
    if (
        max(len(problem.nodes), len(problem.tensors), len(regions(problem)), len(problem.arenas), len(problem.events))
        <= MANY
    ):
        return
    yield unbounded(problem)
    for field in _CONSTRAINTS:
        yield replace(problem, **{field: ()})
    yield restreamed(problem, lambda stream: 0)
    for field, value in _OF_TENSORS.items():
        yield replace(problem, tensors=tuple(replace(tensor, **{field: value}) for tensor in problem.tensors))
    yield resized(problem, lambda value: min(value, 1), lambda _: 1)
    yield each_tensor(problem, lambda tensor: replace(tensor, size=1, alignment=1))
    # Only the nodes that use a tensor, and one for each arm, hole and stream.
    kept = {node for each in problem.tensors for node in (*each.users, *(hole.first for hole in each.holes))}
    kept.update(nodes[0] for nodes in streams(problem).values())
    ordered = sorted(kept)
    kept.update(
        span.first for span in regions(problem) if bisect_left(ordered, span.first) == bisect_right(ordered, span.last)
    )
    yield _just(problem, kept)
    if len(problem.events) > MANY:  # Where only their number matters, events may as well be between the same nodes.
        *others, last = problem.events
        ends = others[0].send, others[0].recv, last.send, last.recv
        users = (user for tensor in problem.tensors for user in tensor.users)
        yield _just(replace(problem, events=(*(others[0] for _ in others), last)), {*ends, *users})


def _just(problem: Problem, nodes: Iterable[NodeId]) -> Problem:
    """Just these nodes, which include every producer, with nothing in place of the order that is lost."""
    kept = sorted(nodes)
    return _moved(problem, {old: new for new, old in enumerate(kept)}, kept)


def _runs(length: int) -> Iterator[range]:
    """More than `cuts` gives. Which tensors meet depends on all the others, so most cuts lose the failure."""
    return chunks(length, 6 if length > MANY else None)


def _fewer_parts(problem: Problem) -> Iterator[Problem]:
    nodes, tensors = range(len(problem.nodes)), range(len(problem.tensors))
    for gone in _runs(len(tensors)):
        yield from _cuts(problem, [id for id in tensors if id not in gone], None)
    for gone in _runs(len(nodes)):
        kept = [node for node in nodes if node not in gone]
        yield from _cuts(problem, [id for id in tensors if problem.tensors[id].producer not in gone], kept)
    for chunk in _runs(len(nodes)) if len(nodes) > FEW else ():  # The first of these nodes does the work of all.
        new = {node: min(node, chunk.start) if node < chunk.stop else node + 1 - len(chunk) for node in nodes}
        yield _moved(problem, new, [node for node in nodes if node not in chunk[1:]])


def _cuts(problem: Problem, tensors: Sequence[TensorId], nodes: Sequence[NodeId] | None) -> Iterator[Problem]:
    """Just these tensors and nodes (by default, all or just the users), cut plainly and cut with care."""
    cut = only_tensors(problem, tensors)
    new = {old: position for position, old in enumerate(tensors)}
    lists = (replace(each, tensors=tuple(new[id] for id in each.tensors if id in new)) for each in problem.lists)
    plain = replace(cut, events=problem.events, lists=tuple(each for each in lists if each.tensors))
    if nodes is None and (len(cut.tensors) <= FEW or len(cut.nodes) > MANY):
        users = sorted({user for tensor in cut.tensors for user in tensor.users})
        if len(users) < len(cut.nodes):
            yield only_nodes(cut, users)
    if nodes is None:
        yield plain
    else:
        cut = only_nodes(cut, nodes)
        plain = _just(plain, nodes)
        yield plain
    if cut != plain:
        yield cut


def _moved(problem: Problem, new: dict[NodeId, NodeId], kept: Sequence[NodeId]) -> Problem:
    """The `kept` nodes, with whatever an old node did now done by its `new` one, or by none if it has none."""
    tensors = []
    for tensor in problem.tensors:
        producer = new[tensor.producer]
        consumers = sorted({new[node] for node in tensor.consumers if new.get(node, -1) > producer})
        holes = [
            (hole, [new[node] for node in range(hole.first, hole.last + 1) if node in new]) for hole in tensor.holes
        ]
        left = tuple(replace(hole, first=nodes[0], last=nodes[-1]) for hole, nodes in holes if nodes)
        tensors.append(replace(tensor, producer=producer, consumers=tuple(consumers), holes=left))
    ends = ((new.get(event.send, -1), new.get(event.recv, -1)) for event in problem.events)
    events = tuple(Event(send, recv) for send, recv in ends if 0 <= send < recv)
    events = events if len(events) > MANY else tuple(dict.fromkeys(events))
    nodes = tuple(problem.nodes[node] for node in kept)
    moved = with_flow_among(replace(problem, nodes=nodes, tensors=tuple(tensors), events=events), kept)
    return restreamed(moved, lambda stream: stream)


def restreamed(problem: Problem, new: Callable[[StreamId], StreamId]) -> Problem:
    nodes = tuple(replace(node, stream=new(node.stream)) for node in problem.nodes)
    used = {node.stream for node in nodes}
    groups = (tuple(dict.fromkeys(filter(used.__contains__, map(new, group)))) for group in problem.groups)
    return replace(problem, nodes=nodes, groups=tuple(group for group in groups if len(group) > 1))


def each_tensor(problem: Problem, change: Callable[[Tensor], Tensor]) -> Problem:
    return replace(problem, tensors=tuple(map(change, problem.tensors)))


def _with_tensor(problem: Problem, id: TensorId, tensor: Tensor) -> Problem:
    return replace(problem, tensors=replaced(problem.tensors, id, tensor))


def _fewer_constraints(problem: Problem) -> Iterator[Problem]:
    yield unbounded(problem)
    yield from Plainer((*_CONSTRAINTS, "explicit_waits", "capacity", "arms"))(problem)
    for position, each in some(list(enumerate(problem.lists))):
        for members in fewer(each.tensors):
            yield replace(problem, lists=replaced(problem.lists, position, replace(each, tensors=members)))
    for id, tensor in some(list(enumerate(problem.tensors))):
        sized = replace(tensor, size=tensor.size or tensor.alignment)
        halves = (replace(tensor, lifelong=half) for half in ("end", "start"))
        yield from (_with_tensor(problem, id, each) for each in (*Plainer(_OF_TENSORS)(tensor), *halves, sized))
    for position, loop in some(list(enumerate(problem.loops))):
        for span in (Span(loop.first + 1, loop.last), Span(loop.first, loop.last - 1)):
            yield replace(problem, loops=replaced(problem.loops, position, span))


def _fewer_streams(problem: Problem) -> Iterator[Problem]:
    used = list(streams(problem))
    yield restreamed(problem, lambda stream: 0)
    for ranked in (used, sorted(used)):
        yield restreamed(problem, {stream: rank for rank, stream in enumerate(ranked)}.__getitem__)
    if len(used) <= FEW:
        for gone, target in permutations(used, 2):
            yield restreamed(problem, {stream: target if stream == gone else stream for stream in used}.__getitem__)


def resized(problem: Problem, new: Callable[[Bytes], Bytes], alignment: Callable[[Bytes], Bytes]) -> Problem:
    """Every number of bytes changed in one way."""

    def change(tensor: Tensor) -> Tensor:
        holes = tuple(replace(hole, low=new(hole.low), high=new(hole.high)) for hole in tensor.holes)
        pin = tensor.pin and new(tensor.pin)
        return replace(tensor, size=new(tensor.size), alignment=alignment(tensor.alignment), pin=pin, holes=holes)

    lists = tuple(replace(each, gap=new(each.gap)) for each in problem.lists)
    views = tuple(replace(view, offset=new(view.offset)) for view in problem.views)
    changed = replace(each_tensor(problem, change), lists=lists, views=views)
    return with_capacities(changed, (capacity and new(capacity) for capacity in problem.capacities))


def _smaller_numbers(problem: Problem) -> Iterator[Problem]:
    tensors = problem.tensors
    if not tensors:
        return
    # Equal sizes, or sizes in the same order as before, mostly keep a planner's choices as they were.
    ranks = {size: rank for rank, size in enumerate(sorted({0, *(tensor.size for tensor in tensors)}))}
    for unit in dict.fromkeys((1, max(tensor.alignment for tensor in tensors))):
        yield resized(problem, lambda value: unit * (value > 0), lambda _: unit)  # noqa: B023 (used at once)
        yield resized(problem, lambda value: unit * ranks.get(value, 1), lambda _: unit)  # noqa: B023
    yield resized(problem, lambda value: value, lambda _: 1)
    for divisor in (gcd(*ranks) or 1, 16, 2):
        yield resized(problem, lambda value: -(-value // divisor), lambda value: -(-value // divisor))  # noqa: B023
    yield from Plainer(("arenas",), ("capacity",), bisecting)(problem)
    lowered = partial(_lower_bytes, alignment=max(tensor.alignment for tensor in tensors))
    yield from Plainer(("views", "lists"), ("offset", "gap"), lowered)(problem)
    for id, tensor in some(list(enumerate(tensors))):
        lowered = partial(_lower_bytes, alignment=tensor.alignment)
        for each in Plainer(("holes",), ("size", "alignment", "pin", "low", "high"), lowered)(tensor):
            yield _with_tensor(problem, id, each)


def _lower_bytes(value: Bytes, alignment: Bytes) -> Iterator[Bytes]:
    """A few lower values, aligned ones first. A fault is seldom clearer for the last few bytes of a large number."""
    powers = (1 << exponent for exponent in (value.bit_length() // 2, value.bit_length() - 1) if exponent > 0)
    tries = (0, alignment, 2 * alignment, 1, 2, 3, *powers, value // 2 // alignment * alignment, value // 2)
    yield from (each for each in dict.fromkeys(tries) if each < value)


def _merged_nodes(problem: Problem) -> Iterator[Problem]:
    """One node takes over the work of another, which goes."""
    nodes = range(len(problem.nodes))
    pairs = permutations(nodes, 2) if len(nodes) <= FEW else ((node, node - 1) for node in some(nodes[1:]))
    for gone, heir in pairs:
        kept = [node for node in nodes if node != gone]
        new = {old: position for position, old in enumerate(kept)}
        new[gone] = new[heir]
        yield (merged := _moved(problem, new, kept))
        yield with_events(merged, ((new[one], new[other]) for one, other in edges(problem) if new[one] < new[other]))


def _merged_tensors(problem: Problem) -> Iterator[Problem]:
    """One tensor takes over the bytes of another, which goes."""
    ids = range(len(problem.tensors))
    for gone, heir in permutations(ids, 2) if len(ids) <= FEW else ():
        grown = replace(problem.tensors[heir], size=problem.tensors[heir].size + problem.tensors[gone].size)
        yield only_tensors(_with_tensor(problem, heir, grown), [id for id in ids if id != gone])


def _retied(problem: Problem) -> Iterator[Problem]:
    """A union takes two nodes, since one must read it. As a view, the same tie may do with fewer."""
    if len(problem.nodes) + len(problem.tensors) > FEW:
        return
    pairs = [(union[0], member) for union in problem.unions for member in union[1:]]
    pairs += [(view.base, view.tensor) for view in problem.views]
    if pairs:
        by_size = (sorted(pair, key=lambda id: problem.tensors[id].size) for pair in pairs)
        yield from _merged_nodes(replace(problem, unions=(), views=tuple(View(*pair) for pair in by_size)))


def _rearranged(problem: Problem) -> Iterator[Problem]:
    """The last resort, in a tiny problem: change one thing, which gains nothing itself, and then cut another."""
    if len(problem.nodes) + len(problem.tensors) > FEW:
        return
    for changed in _changed(problem):
        if changed != problem and is_valid(changed):
            yield changed
            for id in range(len(changed.tensors)):
                yield only_tensors(changed, [other for other in range(len(changed.tensors)) if other != id])
            producers = {tensor.producer for tensor in changed.tensors}
            for node in range(len(changed.nodes)):
                if node not in producers:
                    yield _just(changed, (other for other in range(len(changed.nodes)) if other != node))


def _changed(problem: Problem) -> Iterator[Problem]:
    nodes = range(len(problem.nodes))
    for id, tensor in enumerate(problem.tensors):
        # A pin or a gap can push a tensor up in place of another tensor.
        yield _with_tensor(problem, id, replace(tensor, pin=(tensor.pin or 0) + tensor.alignment))
        yield replace(problem, lists=(*problem.lists, Contiguous((id,), gap=1)))
        for node in nodes:
            consumers = tuple(consumer for consumer in tensor.consumers if consumer > node)
            yield _with_tensor(problem, id, replace(tensor, producer=node, consumers=consumers))
            yield _with_tensor(problem, id, replace(tensor, consumers=tuple(sorted({*tensor.consumers, node}))))
    for id, each in enumerate(problem.nodes):
        for stream in range(len(streams(problem)) + 1):
            yield replace(problem, nodes=replaced(problem.nodes, id, replace(each, stream=stream)))
