"""A planning problem on one stream, written down step by step as a reader walks through another compiler's graph."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ...oracle.data import Invalid
from ...oracle.somas.model import Branch, Bytes, Lifelong, Node, NodeId, Overwrite, Problem, Span, Tensor, TensorId
from ...strategies.somas.families import PROBLEMS
from ..common.errors import NoVerdict
from ..common.text import one_line

Graph = TypeVar("Graph", bound=Hashable)

MAX_OPERATORS = 1_000_000
MAX_NESTING = 100


def require_small(main: Graph, calls: Callable[[Graph], Iterable[Iterable[Graph]]]) -> None:
    """Refuse a graph that is too large with each subgraph written out where it runs, without writing them out.

    `calls` gives, for each operator of a graph, the subgraphs that it runs.
    """
    measured: dict[Graph, tuple[int, int]] = {}

    def measure(graph: Graph, depth: int) -> tuple[int, int]:
        """Its operators, and the levels of subgraphs below it."""
        operators, levels = measured.get(graph, (0, 0))
        if depth + levels > MAX_NESTING:
            raise NoVerdict(f"a subgraph runs itself, or they are nested more than {MAX_NESTING} deep")
        if graph not in measured:
            for called in calls(graph):
                inner = [measure(each, depth + 1) for each in called]
                operators += 1 + sum(count for count, _ in inner)
                levels = max([levels, *(below + 1 for _, below in inner)])
            measured[graph] = operators, levels
        return operators, levels

    if measure(main, 0)[0] > MAX_OPERATORS:
        raise NoVerdict(f"with its subgraphs written out, the graph has more than {MAX_OPERATORS:,} operators")


@dataclass
class _Draft:
    name: str
    size: Bytes
    producer: NodeId
    consumers: list[NodeId] = field(default_factory=list)
    lifelong: Lifelong = "none"


class Schedule:
    def __init__(self) -> None:
        self._nodes: list[Node] = []
        self._tensors: list[_Draft] = []
        self._overwrites: dict[Overwrite, None] = {}
        self._branches: list[Branch] = []
        self._loops: list[Span] = []

    def step(self, name: str, reads: Iterable[TensorId] = ()) -> None:
        """Add the next node."""
        for id in set(reads):
            self._tensors[id].consumers.append(len(self._nodes))
        self._nodes.append(Node(name=one_line(name)))

    def write(self, name: str, size: Bytes, may_overwrite: Iterable[TensorId] = ()) -> TensorId:
        """Add a tensor that the latest node produces."""
        id = self._add(name, size, len(self._nodes) - 1)
        self._overwrites |= {Overwrite(id, input): None for input in may_overwrite if size and self.size(input)}
        return id

    def given(self, name: str, size: Bytes, lifelong: Lifelong) -> TensorId:
        """Add a tensor that is there from the first node on, such as an input or a constant."""
        id = self._add(name, size, 0)
        self._tensors[id].lifelong = lifelong
        return id

    def _add(self, name: str, size: Bytes, producer: NodeId) -> TensorId:
        self._tensors.append(_Draft(one_line(name), size, producer))
        return len(self._tensors) - 1

    def size(self, id: TensorId) -> Bytes:
        return self._tensors[id].size

    def resize(self, id: TensorId, size: Bytes) -> None:
        self._tensors[id].size = size

    @contextmanager
    def arm(self, arms: list[Span]) -> Iterator[None]:
        """The steps within, of which there must be one, are added to `arms`. Give that list to `branch` at the end."""
        first = len(self._nodes)
        yield
        arms.append(Span(first, len(self._nodes) - 1))

    def branch(self, arms: list[Span]) -> None:
        if len(arms) > 1:
            self._branches.append(Branch(tuple(arms)))

    def loop(self) -> AbstractContextManager[None]:
        """The steps within run any number of times."""
        return self.arm(self._loops)

    def problem(self, **more: Any) -> Problem:
        """`more` has further fields of the problem."""
        tensors = (
            Tensor(each.size, each.producer, tuple(each.consumers), each.lifelong, name=each.name)
            for each in self._tensors
        )
        problem = Problem(
            tuple(self._nodes),
            tuple(tensors),
            overwrites=tuple(self._overwrites),
            branches=tuple(self._branches),
            loops=tuple(self._loops),
            **more,
        )
        try:
            PROBLEMS.validate(problem)
        except Invalid as error:
            raise NoVerdict(f"not a well-formed problem: {error}") from None
        return problem
