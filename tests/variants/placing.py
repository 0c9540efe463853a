"""A planner that fills holes and works in place, which the oracle's does not."""

from collections.abc import Iterable

from anfcheck.oracle.somas.blocks import Block, Member
from anfcheck.oracle.somas.model import Bytes, Plan
from anfcheck.oracle.somas.planner import lowest_base, waits
from anfcheck.strategies.somas.sharing import Sharing


def place(sharing: Sharing, order: Iterable[Block]) -> Plan:
    """As the oracle's `place`, with all the sharing."""
    offsets: list[Bytes | None] = [None] * len(sharing.problem.tensors)
    arenas: list[list[tuple[Bytes, Member]]] = [[] for _ in sharing.problem.capacities]
    for block in sorted(order, key=lambda block: block.pin is None):
        barred = (
            (at + low, at + high)
            for member in block.members
            for at, other in arenas[block.arena]
            for low, high in sharing.barred(member, other)
        )
        base = lowest_base(block, barred) if block.pin is None else block.pin
        for member in block.members:
            offsets[member.tensor] = base + member.offset
            arenas[block.arena].append((base, member))
    footprint, *footprints = (max((at + member.high for at, member in placed), default=0) for placed in arenas)
    return Plan(tuple(offsets), footprint, tuple(footprints), waits(sharing.problem))
