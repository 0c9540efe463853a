"""Programs with blocks: what they mean, and which are valid."""

import msgspec
import pytest
from msgspec.structs import replace
from programs.literal_blocks import Builder, floats, request

from anfcheck.oracle.data import Invalid
from anfcheck.oracle.programs.model import Tensor
from anfcheck.oracle.programs.structured import StructuredRequest
from anfcheck.strategies.blocks.dimensions import measure
from anfcheck.strategies.blocks.features import features, needs
from anfcheck.strategies.blocks.notation import show
from anfcheck.strategies.blocks.validate import run_of, validate
from support import CHECKOUT


def powers(b, n, x):
    """x to the power 2^n."""
    return b.loop(
        (n, x),
        lambda n, x: [b("less", b.constant("int", 0), n)],
        lambda n, x: [b("sub", n, b.constant("int", 1)), b("mul", x, x)],
    )[1:]


def running_sums(direction):
    def body(b, first, rows):
        step = b.block(["float", "float"], lambda total, row: [b("add", total, row), total])
        return b.add("scan", (first, rows), ["float", floats(3)], value=1, dims=(direction,), blocks=(step,))

    return request(["float", floats(3)], body, (10, 1, 2, 4), gradients=True)


def test_a_loop_and_its_gradient():
    case = request(["int", "float"], powers, (2, 3), (0, 3), gradients=True)
    assert [(each.values, each.gradients) for each in run_of(case).expected] == [((81,), (108,)), ((3,), (1,))]
    assert needs(case) == ["steps", "loop", "float", "gradient", "gradient-loop"]
    assert "zero-trips" in features(case) and measure(case)["max_trips"] == 2


@pytest.mark.parametrize(
    ("direction", "values", "gradients"), [(1, (17, 10, 11, 13), (4, 3, 2, 1)), (-1, (17, 16, 14, 10), (4, 1, 2, 3))]
)
def test_a_scan_stacks_each_output_at_the_place_of_its_row(direction, values, gradients):
    (answer,) = run_of(running_sums(direction)).expected
    assert (answer.values, answer.gradients) == (values, gradients)


def test_a_tensor_weight_is_updated_from_step_to_step_and_a_load_is_a_copy():
    def body(b, position, entry):
        (cache,) = b.add("load", (), [Tensor((3,))])
        b.add("assign", [b("update", cache, entry, position, dims=(0,))], [Tensor((3,))])
        return [cache]

    case = request(["int", Tensor((1,))], body, (0, 7), (2, 8), weights=(1, 2, 3), weight_types=(Tensor((3,)),))
    seen = [(each.values, each.weights) for each in run_of(case).expected]
    assert seen == [((1, 2, 3), (7, 2, 3)), ((7, 2, 3), (7, 2, 8))]


def test_a_gradient_through_a_deep_recursion_and_a_weight():
    callee, root = Builder(), Builder()

    def times(n, x):
        def again():
            (rest,) = callee.add("call", (callee("sub", n, callee.constant("int", 1)), x), ["float"], value=1)
            return [callee("add", rest, x)]

        arms = callee.block([], again), callee.block([], lambda: callee.add("load", (), ["float"]))
        return callee.add("if", [callee("less", callee.constant("int", 0), n)], ["float"], blocks=arms)

    main = root.block(["int", "float"], lambda n, x: root.add("call", (n, x), ["float"], value=1))
    case = StructuredRequest((main, callee.block(["int", "float"], times)), ((3000, 2),), (5,), ("float",), True)
    (answer,) = run_of(case).expected
    assert (answer.values, answer.gradients, measure(case)["max_depth"]) == ((6005,), (3000, 1), 3001)


def test_a_float_that_some_order_of_evaluation_would_round_is_invalid():
    def product(b, x, y, z):
        return [b("mul", b("mul", x, y), z)]

    validate(request(["float"] * 3, product, (0, 4096, 4096)))
    with pytest.raises(Invalid, match="rounded"):
        validate(request(["float"] * 3, product, (0, 4096, 4097)))


def test_so_is_one_whose_gradient_alone_would_be_rounded():
    case = request(["int", "float"], powers, (25, 1))
    validate(case)
    with pytest.raises(Invalid, match="rounded"):
        validate(replace(case, gradients=True))


def test_the_rules_page_shows_one_program_twice():
    page = (CHECKOUT / "docs/rules/programs.md").read_text()
    source, sent = (page.split(f"```{language}\n")[1].split("\n```")[0] for language in ("python", "json"))
    case = msgspec.json.decode(sent, type=StructuredRequest)
    assert (show(case), run_of(case).expected[0].values) == (source, (40,))


def leaked(b, x):
    inner = []
    arms = b.block([], lambda: inner.append(b("add", x, x)) or inner), b.block([], lambda: [x])
    b.add("if", [b("less", x, x)], ["int"], blocks=arms)
    return inner


def assigned(b, x):
    return b.add("assign", [x], ["float"])


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        (request(["int"], leaked, (1,)), "not defined earlier"),
        (request(["int"], lambda b, x: [b("less", x, x)], (1,)), "must be ints, floats or tensors"),
        (request(["int"], lambda b, x: [x], (1, 2)), "inputs of step 1"),
        (request(["int"], lambda b, x: [x]), "1 to 1,000 steps"),
        (request(["int"], lambda b, x: b.add("add", [x, x], ["float"]), (1,)), "its results must be"),
        (request(["int"], lambda b, x: b.add("tanh", [x], ["int"]), (1,)), "no such op"),
        (request(["int"], lambda b, x: b.add("call", [x], ["int"]), (1,)), "cannot take"),
        (request(["int"], lambda b, x: b.add("load", [], ["int"]), (1,)), "cannot take"),
        (request(["int"], lambda b, x: [x], (1,), gradients=True), "need a float result"),
        (request(["float"], assigned, (1,), weights=(1,), weight_types=("float",), gradients=True), "no float weight"),
        (request(["int"], lambda b, x: b.loop([x], lambda x: [b("equal", x, x)], lambda x: [x]), *[(1,)] * 999), "end"),
    ],
)
def test_what_breaks_a_rule_is_invalid_with_its_cause(case, cause):
    with pytest.raises(Invalid, match=cause):
        validate(case)
