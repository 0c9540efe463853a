"""The shrinking moves that all components share."""

from anfcheck.oracle.somas.model import Hole, Tensor
from anfcheck.oracle.stack.model import Partial
from anfcheck.strategies.plainer import Plainer, cuts, some


def test_only_the_named_fields_change_and_only_numbers_are_lowered():
    tensor = Tensor(2, producer=5, consumers=(6, 7), pin=8, holes=(Hole(6, 6, 0, 1),))
    variants = set(Plainer(("consumers", "holes"), ("size", "high"))(tensor))
    assert {(each.size, each.consumers, each.holes) for each in variants} == {
        *((size, (6, 7), tensor.holes) for size in (0, 1)),
        *((2, consumers, tensor.holes) for consumers in ((), (6,), (7,))),
        *((2, (6, 7), holes) for holes in ((), (Hole(6, 6),))),
    }
    assert {(each.producer, each.pin) for each in variants} == {(5, 8)}


def test_a_deep_record_loses_its_levels_by_halving():
    levels = [Partial(1)]
    while len(levels) < 65:
        levels.append(Partial(1, (7, levels[-1])))
    assert [levels.index(each) + 1 for each in Plainer(("arguments",))(levels[-1])] == [1, 33, 49, 57, 61, 63, 64]


def test_a_long_list_costs_few_tries_and_can_still_lose_one_item_at_either_end():
    tried = list(cuts(4096))
    assert len(tried) <= 4 * 13 and {range(1), range(4095, 4096)} <= set(tried)
    assert some(range(4096)) == [0, 1365, 2730, 4095] and some(range(16)) == range(16)
