"""The allocators of Vela's deprecated Python core, on one time line: vela[/hillclimb|greedy], by default `hillclimb`.

An ordinary run of Arm's `vela` does not call them: it has a C++ core, whose plans `anfcheck check` reads in a model.
"""

from importlib.metadata import version
from types import SimpleNamespace
from typing import Any

from ....oracle.somas.model import Bytes, Plan, Problem, TensorId
from ....strategies.operation import Support
from ...common.errors import NoVerdict
from ...common.extras import import_extra

FEATURES = ("zero-sizes", "lifelong", "alignment", "odd-alignment", "mixed-alignment", "odd-sizes", "huge-sizes")
_NO_MEMORY_LIMIT = 1 << 62


class Vela:
    supports = {"plan": Support(FEATURES)}

    def __init__(self, allocator: str) -> None:
        self._live_range = import_extra("ethosu.vela.live_range", "vela")
        self._allocate = import_extra(f"ethosu.vela.{allocator}_allocation", "vela").allocate_live_ranges
        self._greedy = allocator == "greedy"
        self.name = f"vela {version('ethos-u-vela')}, deprecated Python core, {allocator}"

    def plan(self, problem: Problem) -> Plan:
        ids = [id for id, tensor in enumerate(problem.tensors) if tensor.size]
        ranges = [self._range(problem, id) for id in ids]
        if self._greedy:
            graph = self._live_range.LiveRangeGraph()
            graph.lrs = ranges
            footprint = self._allocate(graph, 1)
            addresses = [each.tensors[0].address for each in ranges]
        else:
            addresses = self._allocate(ranges, None, _NO_MEMORY_LIMIT)
            footprint = max((address + each.size for address, each in zip(addresses, ranges, strict=True)), default=0)
        offsets: dict[TensorId, Bytes] = dict(zip(ids, map(int, addresses), strict=True))
        return Plan(tuple(map(offsets.get, range(len(problem.tensors)))), int(footprint))

    def _range(self, problem: Problem, id: TensorId) -> Any:
        """Vela's lifetimes include both ends. It writes the offset to each of a range's tensors."""
        tensor = problem.tensors[id]
        live = self._live_range.LiveRange(None, tensor.alignment)
        live.start_time = 0 if tensor.from_start else tensor.producer
        live.end_time = len(problem.nodes) - 1 if tensor.to_end else tensor.users[-1]
        live.size, live.name, live.tensors = tensor.size, f"t{id}", [SimpleNamespace(address=None)]
        return live


def load(argument: str) -> Vela:
    if argument not in ("", "greedy", "hillclimb"):
        raise NoVerdict(f"Vela has no allocator {argument!r}; it has greedy and hillclimb")
    return Vela(argument or "hillclimb")
