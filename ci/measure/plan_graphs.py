"""Large problems with legal plans, for ci/bench-plans. Seeded, and planned without the code under test."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random

from anfcheck.oracle.somas.model import Event, Lifelong, Node, Plan, Problem, Tensor

Reads = list[list[int]]
"""For each node, the earlier nodes whose output it reads."""

ALIGNMENT = 512
LONGEST_SEARCH = 48


def recent(random: Random, count: int, window: int) -> Reads:
    """Each node reads up to two of the last `window` nodes, and is read by one of the next."""
    reads = [
        random.sample(range(max(0, node - window), node), min(node, random.randint(0, 2))) for node in range(count)
    ]
    for node in range(count - 1):
        reads[random.randint(node + 1, min(node + window, count - 1))].append(node)
    return reads


def training_step(random: Random, count: int) -> Reads:
    """A forward chain with skips. Going back, each layer reads what it saved, and has a weight gradient on the side."""
    layers = count // 3
    reads: Reads = [[layer - back for back in (1, random.randint(1, 4)) if back <= layer] for layer in range(layers)]
    gradient = layers - 1
    for layer in reversed(range(layers)):
        reads += [[gradient, layer], [gradient, layer]]
        if random.random() < 0.9 and gradient > layers:
            reads[-1].append(gradient - 1)  # Most weight gradients are waited for; the rest are dead ends.
        gradient = len(reads) - 1
    return reads + [[gradient]] * (count - len(reads))


def two_towers(random: Random, count: int) -> Reads:
    """Two chains with skips, interleaved, which meet only in the last node."""
    reads = [[node - back for back in (2, 2 * random.randint(1, 4)) if back <= node] for node in range(count - 1)]
    return [*reads, [count - 3, count - 2]]


def four_streams(count: int) -> tuple[Problem, Plan]:
    random = Random(1)
    streams = [random.randrange(4) for _ in range(count)]
    events = tuple(Event(node - random.randint(1, 20), node) for node in range(20, count, 20))
    return _planned(random, recent(random, count, 40), streams, events)


def stream_per_node(shape: Callable[[Random, int], Reads], count: int) -> tuple[Problem, Plan]:
    random = Random(1)
    return _planned(random, shape(random, count), list(range(count)), ())


def _planned(random: Random, reads: Reads, streams: list[int], events: tuple[Event, ...]) -> tuple[Problem, Plan]:
    """A tensor for each node, of 512 bytes to 1 MiB. One in 20 is written in place, and one in 500 is lifelong."""
    consumers: list[list[int]] = [[] for _ in reads]
    for node, inputs in enumerate(reads):
        for source in sorted(set(inputs)):
            consumers[source].append(node)
    tensors: list[Tensor] = []
    unions = []
    for node, inputs in enumerate(reads):
        size = ALIGNMENT * round(2 ** random.uniform(0, 11))
        lifelong: Lifelong = "end" if random.random() < 0.002 else "none"
        if inputs and random.random() < 0.05:
            unions.append((inputs[0], node))
            size = tensors[inputs[0]].size
        tensors.append(Tensor(size, node, tuple(consumers[node]), lifelong, ALIGNMENT))
    problem = Problem(tuple(map(Node, streams)), tuple(tensors), events=events, unions=tuple(unions))
    return problem, _next_fit(problem, reads)


def _buffers(problem: Problem) -> tuple[list[int], list[list[int]]]:
    """For each tensor the first of its class, and for each such the class's users. A lifelong class has the user
    that follows the last node."""
    first = list(range(len(problem.tensors)))
    for source, alias in problem.unions:
        first[alias] = first[source]
    users: list[list[int]] = [[] for _ in first]
    for id, tensor in enumerate(problem.tensors):
        users[first[id]] += [len(problem.nodes)] if tensor.to_end else tensor.consumers or [id]
    return first, users


def _ancestry(problem: Problem, reads: Reads) -> Iterator[Callable[[int], bool]]:
    """For each node in turn, the test for an earlier node being its ancestor: by clocks, or by bitsets."""
    streams = [node.stream for node in problem.nodes]
    if max(streams) < 4:
        sends = {event.recv: [event.send] for event in problem.events}
        clocks: list[list[int]] = []
        current = [[-1] * 4] * 4
        for node, stream in enumerate(streams):
            waits = [clocks[source] for source in reads[node] + sends.get(node, [])]
            clock = [max(times) for times in zip(current[stream], *waits, strict=True)]
            yield lambda user: user <= clock[streams[user]]  # noqa: B023 (used before the next turn)
            clock[stream], current[stream] = node, clock
            clocks.append(clock)
        return
    bitsets: dict[int, int] = {}
    for node, inputs in enumerate(reads):
        bits = 1 << node
        for source in set(inputs):
            bits |= bitsets.pop(source) if problem.tensors[source].consumers[-1] == node else bitsets[source]
        if problem.tensors[node].consumers:
            bitsets[node] = bits
        yield lambda user: bits >> user & 1 == 1  # noqa: B023


@dataclass(slots=True)
class _Stretch:
    """Addresses with one last occupant, in a list that goes up through the arena."""

    low: int
    high: int
    users: list[int]
    above: "_Stretch | None" = None


def _next_fit(problem: Problem, reads: Reads) -> Plan:
    """Go round the arena, and put each class on the next run of dead bytes that is long enough, or else on top."""
    first, users = _buffers(problem)
    bottom = top = rover = _Stretch(0, 0, [])
    offsets: list[int] = []
    for node, is_ancestor in enumerate(_ancestry(problem, reads)):
        if first[node] != node:
            offsets.append(offsets[first[node]])
            continue
        size, start = problem.tensors[node].size, rover
        for _ in range(LONGEST_SEARCH):
            dead = all(user < node and is_ancestor(user) for user in reversed(rover.users))
            if dead and rover.high - start.low >= size:
                end = start.low + size
                rest = _Stretch(end, rover.high, rover.users, rover.above) if end < rover.high else rover.above
                if rover is top:
                    top = rest or start
                start.high, start.users, start.above = end, users[node], rest
                rover = rest or bottom
                break
            if not dead or rover.above is None:
                start = rover.above or bottom
            rover = rover.above or bottom
        else:
            start = top.above = _Stretch(top.high, top.high + size, users[node])
            top = start
        offsets.append(start.low)
    return Plan(tuple(offsets), top.high)
