"""The reference stack actor, on three worked traces, and on single rules of docs/rules/stack.md."""

import pytest
from msgspec.structs import replace

from anfcheck.oracle.data import Refusal
from anfcheck.oracle.stack.actor import Firing, Held, StackActor
from anfcheck.oracle.stack.layout import Layout, initialise
from anfcheck.oracle.stack.linked import LinkedStack, run_stack
from anfcheck.oracle.stack.model import (
    BranchMessage,
    ControlMessage,
    DataMessage,
    FreeRequest,
    LocalTensor,
    Partial,
    PartialMessage,
    Reaction,
    Retain,
    SendControl,
    SendData,
    SendPartial,
    SlotArrow,
    StackConfig,
    StackRequest,
    Weight,
    tensors,
)
from anfcheck.strategies.stack.notation import show_wait
from anfcheck.strategies.stack.operations import STACK
from variants.variant import variants

MUL = StackConfig(("tensor", "tensor"), stacked_data=1, data_arrows=(SlotArrow(0, 1, 0), SlotArrow(1, 1, 1)))
JOIN = replace(MUL, stacked_data=0)
N3, N2, R1, R2 = 3, 2, 11, 12
TRACE_A = (
    BranchMessage(2),
    DataMessage(0, N3),
    BranchMessage(2),
    DataMessage(0, N2),
    DataMessage(1, R1),
    DataMessage(1, R2),
)
QUIET = Reaction()


def run(config, *messages, using=run_stack):
    return list(using(StackRequest(config, messages)).reactions)


def upstream(config, *messages):
    return run(config, *messages, using=variants("stack")["fault/stack-upstream"].handlers[STACK])


def product(stacked, direct, step=0):
    sends = SendData(1, 0, stacked, step), SendData(1, 1, direct, step)
    return Reaction((Retain(stacked), Retain(direct), FreeRequest((direct, stacked)), *sends))


def test_trace_a():
    assert run(MUL, *TRACE_A) == [QUIET] * 4 + [product(N2, R1), product(N3, R2)]


def test_trace_a_waits_when_the_result_overtakes_the_stacked_input():
    assert run(MUL, *(TRACE_A[index] for index in (0, 1, 2, 4, 3))) == [QUIET] * 4 + [product(N2, R1)]


def test_trace_a_gives_the_wrong_pair_when_the_result_overtakes_the_id():
    assert run(MUL, *(TRACE_A[index] for index in (0, 1, 4)))[-1] == product(N3, R1)


def test_trace_b():
    a, b, c, r, w, local, x, y, k, g = range(10)
    p = Partial(1, (b, Partial(2, (a,))))
    config = StackConfig(
        ("tensor", "function", "tensor", "tensor", "tensor", "function"),
        stacked_data=3,
        stacked_partials=1,
        weights=(Weight(2, w),),
        local_tensors=(LocalTensor(3, local),),
        control_groups=((x, y),),
        data_arrows=(SlotArrow(0, k, 0), SlotArrow(2, k, 1), SlotArrow(4, k, 2)),
        control_arrows=(k,),
        partial_arrows=(SlotArrow(1, g, 0),),
    )
    layout = initialise(config)
    assert (layout.stacked_data, layout.direct_data, layout.direct_partials, layout.boundary) == (1, 1, 1, 4)
    messages = PartialMessage(5, Partial(3, (c,))), DataMessage(4, r), DataMessage(0, a), PartialMessage(1, p)
    no_id = Reaction(diagnostics=("no-branch-id",))
    sends = SendData(k, 0, a), SendData(k, 1, w), SendData(k, 2, r), SendControl(k), SendPartial(g, 0, p)
    fired = Reaction((*map(Retain, (a, w, r, b, a)), FreeRequest((r, c, a, b, a)), *sends))
    assert run(config, *messages, BranchMessage(7), ControlMessage(y)) == [QUIET, QUIET, no_id, no_id, QUIET, fired]


def test_trace_c():
    a, b, z, r, s, t = range(1, 7)
    linked = LinkedStack(MUL, initialise(MUL))
    before = BranchMessage(1, s), DataMessage(0, a, s), DataMessage(0, b, s), DataMessage(1, z, t)
    result = linked.run((*before, DataMessage(1, r, s), BranchMessage(1, s)))
    assert list(result.reactions) == [QUIET] * 4 + [Reaction(diagnostics=("too-deep",)), product(b, r, s)]
    assert list(linked.held[s].branch_ids) == [1]
    assert [(slot, list(entries)) for slot, entries in linked.held[s].stacked_data] == [(0, [a])]
    assert linked.held[t] == Held(direct_data=((1, z),))


def test_no_second_check_strands_an_activation():
    config = StackConfig(("tensor",), stacked_data=1, data_arrows=(SlotArrow(0, 1, 0),))
    reactions = run(config, BranchMessage(1), BranchMessage(1), DataMessage(0, 1), DataMessage(0, 2))
    assert [reaction.events[-1:] for reaction in reactions] == [(), (), (), (SendData(1, 0, 2),)]


def test_surplus_is_permanent():
    reactions = run(MUL, DataMessage(1, 1), DataMessage(1, 2), BranchMessage(1), DataMessage(0, 3))
    assert reactions[1:] == [Reaction(diagnostics=("surplus-direct",))] * 3


def test_a_message_for_a_weight_slot_is_a_surplus_slot():
    config = StackConfig(("tensor", "tensor"), stacked_data=2, weights=(Weight(1, 9),), branch_arrows=(1,))
    assert run(config, DataMessage(0, 1), DataMessage(1, 2), BranchMessage(1))[-1].diagnostics == ("surplus-slots",)


def test_own_tensors_come_before_nested_ones():
    assert list(tensors(Partial(0, (Partial(0, (Partial(0, (3,)), 2)), 1, Partial(0, (4,)), 1)))) == [1, 1, 2, 3, 4]


@pytest.mark.parametrize(
    "changes",
    [
        {"stacked_data": 0, "weights": (Weight(0, 1),)},
        {"weights": (Weight(0, 1),), "local_tensors": (LocalTensor(1, 2),)},
        {"data_arrows": (SlotArrow(2, 1, 0),)},
        {"slots": ("tensor", "untyped")},
        {"stacked_data": 3},
        {"stacked_partials": 1},
    ],
)
def test_init_refuses(changes):
    with pytest.raises(Refusal, match=r"^init"):
        run(replace(MUL, **changes))


def test_upstream_wraps_a_negative_count_and_never_fires():
    assert upstream(replace(MUL, stacked_partials=1), *TRACE_A) == [QUIET] * 6


def test_upstream_fills_a_missing_slot_from_another_step():
    messages = DataMessage(0, 1), DataMessage(1, 2), DataMessage(0, 3, step=1), DataMessage(0, 4, step=1)
    assert upstream(JOIN, *messages)[-1].events[-2:] == (SendData(1, 0, 4, 1), SendData(1, 1, 2, 1))
    assert run(JOIN, *messages)[-1].failed


def test_upstream_releases_an_unexpected_input_at_each_firing():
    config = StackConfig(("function",), branch_arrows=(1,))
    messages = DataMessage(0, 7), PartialMessage(0, Partial(1)), PartialMessage(0, Partial(1))
    assert [reaction.events[0] for reaction in upstream(config, *messages)[1:]] == [FreeRequest((7,))] * 2
    assert [reaction.failed for reaction in run(config, *messages)] == [True]


def test_the_base_control_actor_never_waits_for_an_id():
    actor = StackActor(Layout(slots=2, direct_data=1, constants=((0, Partial(5)),)))
    assert show_wait(actor.waits_for(Held())) == "missing: it has 0 of 1 direct data"
    held, firing = actor.receive(Held(), DataMessage(1, 8))
    assert firing == Firing({0: Partial(5), 1: 8}, None, (8,))
    assert held.empty


def test_state_is_a_value():
    actor = StackActor(initialise(MUL))
    one = actor.store(actor.store(Held(), TRACE_A[0]), TRACE_A[1])
    other = actor.store(actor.store(Held(), TRACE_A[1]), TRACE_A[0])
    assert len({one, other}) == 1
    assert not one.empty
    assert actor.receive(one, DataMessage(1, R1))[0].empty
    assert one == other


def test_deep_recursion():
    depth = 30_000
    descent = [message for level in range(depth) for message in (BranchMessage(1), DataMessage(0, level))]
    reactions = run(MUL, *descent, DataMessage(1, R1), DataMessage(1, R2))
    assert reactions[-2:] == [product(depth - 1, R1), product(depth - 2, R2)]
