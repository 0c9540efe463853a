"""All the sharing that the rules allow, holes and overwrites included. The oracle's planner makes no use of those."""

from collections.abc import Iterator

from ...oracle.somas.blocks import Member
from ...oracle.somas.model import Bytes, Overwrite, Problem
from ...oracle.somas.order import conflict, lifetimes, repeating
from .holes import barred_distances


class Sharing:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.lives = problem, lifetimes(problem)
        usable = filter(self.is_last_use, problem.overwrites)
        self.in_place = {pair for each in usable for pair in ((each.input, each.output), (each.output, each.input))}
        """The pairs of tensors that may have one offset although they conflict, both ways round."""

    def is_last_use(self, overwrite: Overwrite) -> bool:
        """SOM-36: but for this once at the node that overwrites it, the input is dead when the output is born."""
        node = 1 << self.problem.tensors[overwrite.output].producer
        again = repeating(self.problem, self.problem.tensors[overwrite.input])
        return not (self.lives[overwrite.input].until & ~node | again) & ~self.lives[overwrite.output].after

    def barred(self, one: Member, other: Member) -> Iterator[tuple[Bytes, Bytes]]:
        """SOM-18 for two tensors of one arena: each [low, high) in which one's base minus the other's must not lie."""
        if conflict(self.lives[one.tensor], self.lives[other.tensor]):
            for low, high in barred_distances(self.problem, one, other):
                if (one.tensor, other.tensor) in self.in_place:
                    level = other.offset - one.offset
                    yield from ((low, level), (level + 1, high))
                else:
                    yield low, high
