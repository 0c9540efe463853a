"""Programs with functions that come from blocks, or from a local function that calls itself."""

from anfcheck.oracle.runtime.model import RunRequest
from anfcheck.strategies.blocks.lifting import lifted
from anfcheck.strategies.blocks.validate import run_of
from anfcheck.strategies.choices import RandomChoices
from anfcheck.strategies.operation import Support
from anfcheck.strategies.programs.features import HIGHER_ORDER_FEATURES, RUNTIME_ONLY_FEATURES
from anfcheck.strategies.programs.generate.detours import with_a_detour
from anfcheck.strategies.runtime.families import PROGRAMS, STRUCTURED
from anfcheck.strategies.runtime.validate import expected
from support import cases


def test_lifting_and_detours_keep_the_answers():
    features = ("steps", "loop", "switch-layer", "select", "weight-read", "weight-assign", *RUNTIME_ONLY_FEATURES)
    for blocks in cases(STRUCTURED, 20, support=Support(features)):
        for program in (lifted(blocks), *(with_a_detour(RandomChoices(seed), lifted(blocks)) for seed in range(4))):
            request = RunRequest(program, blocks.steps[1:])
            PROGRAMS.validate(request)
            assert list(expected(request).answers) == run_of(blocks).expected


def test_tensors_meet_every_higher_order_feature():
    found = [set(PROGRAMS.features(case)) for case in cases(PROGRAMS, 250)]
    assert {name for each in found if "tensor" in each for name in each} >= set(HIGHER_ORDER_FEATURES)


def test_an_adapter_that_declares_only_tensors_gets_some():
    support = Support(("tensor",))
    made = cases(PROGRAMS, 40, support=support)
    assert not any(PROGRAMS.beyond(case, support) for case in made)
    assert sum("tensor" in PROGRAMS.features(case) for case in made) >= 3


def hands_on_a_partial_of_itself(number, function):
    partials = {value: node for value, node in function.numbered() if node.op == "partial"}
    own = [value for value, node in partials.items() if getattr(function.node(node.args[0]), "value", 0) == number]
    return any(value in node.args[1:] for value in own for node in partials.values())


def test_some_function_calls_itself_through_a_fresh_partial():
    made = cases(PROGRAMS, 40, support=Support(("partial", "function-argument")))
    assert any(hands_on_a_partial_of_itself(*each) for case in made for each in enumerate(case.program.functions))
