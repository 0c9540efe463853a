"""A workaround that adds instructions needs room under the adapter's limit."""

from msgspec.structs import replace

from anfcheck.strategies.blocks.dimensions import measure
from anfcheck.strategies.components import operations
from anfcheck.strategies.operation import Support

LIMIT = 8
HARD = Support(limits={"max_nodes": LIMIT})
SOFT = replace(HARD, soft_limits=("max_nodes",))


def run(gate, support, seed):
    """The compiler is wrong if a result comes straight from a `sub`. Gives the report, and the most nodes sent."""
    sizes = []

    def compiler(request):
        sizes.append(measure(request)["max_nodes"])
        right, root = operations()["run_structured"].reference(request), request.functions[0]
        if not any(each.op == "sub" and each.results[0].id in root.results for each in root.instructions):
            return right
        return replace(right, steps=tuple(replace(one, values=tuple(v ^ 1 for v in one.values)) for one in right.steps))

    report = gate.run("run_structured", compiler, "runtime.right-values", support=support, seed=seed, examples=150)
    return report, max(sizes)


def test_a_known_bug_is_excused_at_a_soft_limit_and_a_hard_one_is_never_passed(gate):
    run(gate, SOFT, seed=0)
    gate.accept()
    report, largest = run(gate, SOFT, seed=1)
    assert report.exit_code == 0 and LIMIT < largest <= 2 * LIMIT
    report, largest = run(gate, HARD, seed=1)
    assert report.exit_code == 1 and largest == LIMIT
