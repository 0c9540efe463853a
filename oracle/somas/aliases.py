"""What follows from a problem's unions and lists alone: classes, which tensors are planned, and their ranges."""

from .model import Bytes, Problem, TensorId


def classes(problem: Problem) -> list[TensorId]:
    """SOM-8: for each tensor, the smallest id in its class."""
    aliases: dict[TensorId, list[TensorId]] = {}
    for union in problem.unions:
        for member in union[1:]:
            aliases.setdefault(union[0], []).append(member)
            aliases.setdefault(member, []).append(union[0])
    leaders = list(range(len(problem.tensors)))
    for leader in sorted(aliases):
        reached = [leader]
        while reached:
            member = reached.pop()
            if member in aliases:
                leaders[member] = leader
                reached += aliases.pop(member)
    return leaders


def planned(problem: Problem) -> list[bool]:
    """SOM-7, SOM-8: for each tensor, whether it needs an offset. It does unless a member of its class has size 0."""
    leaders = classes(problem)
    outside = {leader for leader, tensor in zip(leaders, problem.tensors, strict=True) if tensor.size == 0}
    return [leader not in outside for leader in leaders]


def guards(problem: Problem) -> tuple[list[Bytes], list[Bytes]]:
    """SOM-9: for each tensor, the guard bytes that its range takes in below it, and those above it."""
    below, above = [0] * len(problem.tensors), [0] * len(problem.tensors)
    for contiguous in problem.lists:
        below[contiguous.tensors[0]] = above[contiguous.tensors[-1]] = contiguous.gap
    return below, above
