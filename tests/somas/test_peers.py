"""Other people's planners pass a short seeded run, and the CSV bridge reports a command's faults."""

import shlex
import sys
from itertools import combinations

import pytest

from anfcheck.conformance.common.errors import NoVerdict
from anfcheck.conformance.targets.loading import load
from anfcheck.conformance.targets.planners import omnimalloc
from anfcheck.oracle.data import Refusal
from anfcheck.oracle.somas.model import Node, Plan, Problem, Tensor
from anfcheck.oracle.somas.order import conflict, lifetimes
from anfcheck.strategies.somas.families import PROBLEMS
from support import CHECKOUT, cases, hunt
from variants.supports import PLAIN_PROBLEMS

FIRST_FIT = CHECKOUT / "examples/plans/first_fit.py"
TWO = Problem((Node(),), (Tensor(4, 0, name="a,b"), Tensor(4, 0)))


def bridge(*words):
    return "csv/" + shlex.join([sys.executable, "-S", *map(str, words)])


def assert_passes(adapter, examples, **settings):
    report = hunt(adapter, "somas.*", examples=examples, **settings)
    assert not report.failures and report.exit_code == 0
    judged = {each.id: each.cases for each in report.properties if each.verdict == "passed"}
    assert judged["somas.no-live-overlap"] >= examples
    return judged


@pytest.mark.parametrize("allocator", ["", "/best_fit", "/greedy_by_size", "/telamalloc"])
def test_omnimalloc_passes(allocator):
    pytest.importorskip("omnimalloc")
    judged = assert_passes(f"omnimalloc{allocator}", 40, in_process=bool(allocator))
    assert ("somas.pins-kept" in judged) == (allocator != "/telamalloc")


@pytest.mark.parametrize(("allocator", "examples"), [("", 15), ("/greedy", 60)])
def test_vela_passes(allocator, examples):
    pytest.importorskip("ethosu.vela")
    assert "somas.aligned" in assert_passes(f"vela{allocator}", examples, in_process=bool(allocator))


def test_the_clocks_given_to_omnimalloc_say_exactly_which_tensors_conflict():
    def before(one, other):
        return all(end <= start for end, start in zip(one[1], other[0], strict=True))

    for problem in cases(PROBLEMS, 200, support=PLAIN_PROBLEMS):
        clocks, lives = omnimalloc.lifetimes(problem), lifetimes(problem)
        for one, other in combinations(range(len(lives)), 2):
            ordered = before(clocks[one], clocks[other]) or before(clocks[other], clocks[one])
            assert ordered != conflict(lives[one], lives[other])


@pytest.mark.parametrize(("adapter", "module"), [("omnimalloc", "omnimalloc"), ("vela", "ethosu.vela.live_range")])
def test_a_missing_extra_gives_the_install_command(adapter, module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(NoVerdict, match=rf"pip install '\.\[{adapter}\]'"):
        load(adapter)


def test_an_unknown_allocator_is_refused_with_the_known_ones():
    pytest.importorskip("omnimalloc")
    with pytest.raises(NoVerdict, match=r"no allocator 'best'; it has .*best_fit"):
        load("omnimalloc/best")


@pytest.mark.parametrize(
    ("adapter", "refusal"),
    [
        ("vela/linear", "it has greedy and hillclimb"),
        ("csv", "needs a command"),
        ("csv/'open {input}", "cannot split"),
        ("csv/./no-such-planner {input}", "cannot run './no-such-planner'"),
        ("csv/without=size cat", "without= takes"),
    ],
)
def test_a_bad_argument_is_refused(adapter, refusal):
    with pytest.raises(NoVerdict, match=refusal):
        load(adapter)


def test_the_example_planner_passes_through_the_bridge():
    judged = assert_passes(bridge(FIRST_FIT, "{input}", "{output}", "{capacity}"), 25)
    assert {"somas.aligned", "somas.within-capacity"} <= set(judged)


def test_a_planner_that_ends_lifetimes_early_is_caught_through_the_bridge(tmp_path):
    wrong = tmp_path / "wrong planner.py"
    wrong.write_text(FIRST_FIT.read_text().replace("lower < other_upper", "lower < other_upper - 1"))
    adapter = bridge(wrong, "{input}", "{output}", "{capacity}")
    (found,) = hunt(adapter, "somas.no-live-overlap", examples=10, shrinks=False).failures
    assert "share bytes" in found.failure.violation.seen


def test_the_bridge_pipes_where_no_file_is_named_and_matches_rows_by_id():
    script = "import sys; assert len(sys.stdin.readlines()) == 3; print('offset,id\\n0,1\\n4,0')"
    assert load(bridge("-c", script)).plan(TWO) == Plan((4, 0), 8)


def test_the_bridge_passes_on_what_the_command_prints_on_stderr(capfd):
    with pytest.raises(Refusal):
        load(bridge("-c", "raise SystemExit('out of cheese')")).plan(TWO)
    assert capfd.readouterr().err == "out of cheese\n"


def test_the_bridge_declares_only_what_the_command_is_given():
    assert {"capacity", "holes", "alignment"} <= set(load("csv/cat {capacity}").supports["plan"].features)
    assert load("csv/without=gaps,alignment cat").supports["plan"].features == ("lifelong", "huge-sizes")


@pytest.mark.parametrize(
    ("words", "capacity", "refusal"),
    [
        (["raise SystemExit(1)"], 4, "does-not-fit"),
        (["raise SystemExit(1)"], None, "command-failed: the command exited with status 1"),
        (["raise SystemExit('NOT_FOUND: no solution')"], 4, "does-not-fit"),
        (["raise SystemExit('DEADLINE_EXCEEDED: ')"], 4, "command-timed-out"),
        (["raise SystemExit('Validation FAIL')"], 4, "command-failed-validation"),
        (["raise SystemExit('INVALID_ARGUMENT: bad gap')"], 4, "command-failed: .*INVALID_ARGUMENT"),
        (["1 / 0"], 4, "command-failed: .*Traceback"),
        (["raise SystemExit(3)"], 4, "command-failed: the command exited with status 3"),
        (["import os; os.kill(os.getpid(), 9)"], 4, "command-failed: the command was killed by signal 9"),
        (["pass", "{output}"], None, "bad-output: .* wrote no file"),
        (["print('id,offset\\n0,x')"], None, "bad-output: .* line 2: `offset` is `x`"),
        (["print('id,offset\\n0,0\\n0,4')"], None, "bad-output: .* line 3: the id `0` is repeated"),
        (["print('id,offset\\n7,0')"], None, "bad-output: .* line 2: the id `7` was not in the input"),
    ],
)
def test_the_bridge_tells_a_failed_command_from_one_that_declines(words, capacity, refusal):
    with pytest.raises(Refusal, match=f"^{refusal}"):
        load(bridge("-c", *words)).plan(Problem(TWO.nodes, TWO.tensors, capacity=capacity))
