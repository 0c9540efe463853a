"""XLA's dumps. Those in xla/ are of jax_programs.py, from jax 0.10.2, without their source positions."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import pytest
from msgspec.structs import replace

from anfcheck.conformance.formats.reading import read
from anfcheck.conformance.formats.xla import hlo
from anfcheck.conformance.formats.xla.in_place import InPlace
from anfcheck.oracle.somas.aliases import arena_numbers
from anfcheck.properties.somas.sweep.search import find_overlap

HERE = Path(__file__).parent
PLAN = "-buffer-assignment.txt"


@pytest.fixture
def dump(cli):
    return Path(shutil.copytree(HERE / "xla", "dump"))


def edit(path, old, new):
    text, count = re.subn(old, new, path.read_text(), count=1)
    assert count
    path.write_text(text)


def move(path, value, offset):
    edit(path, rf"(<\d+ {re.escape(value)} .*offset=)\d+", rf"\g<1>{offset}")


def test_the_plans_pass_as_files_and_as_a_folder(cli, dump):
    code, output = cli("check", dump)
    assert code == 0 and "(3 cases" in output and "skipped" not in output
    assert cli("check", dump / f"loop{PLAN}")[0] == 0


def test_control_flow_and_allocations_are_read():
    loop, cond = (read(HERE / "xla" / f"{name}{PLAN}") for name in ("loop", "cond"))
    (span,), (branch,) = loop.case.loops, cond.case.branches
    assert [loop.case.node_name(node) for node in (span.first, span.last)] == ["arg_tuple.3", "while.6(repeat)"]
    assert len(branch.arms) == 2 and loop.outcome[0].heights == (2080, 1024, 1024, 1024, 24, 4, 4, 4)


@pytest.mark.parametrize(
    ("name", "value", "offset", "property"),
    [
        ("loop", "ynn_fusion.1", 0, "no-live-overlap"),
        ("loop", "copy.5", 64, "no-live-overlap"),
        ("loop", "tuple.4{}", 0, "views-in-place"),
        ("loop", "copy.7", 64, "in-bounds"),
        ("cond", "ynn_fusion", 128, "no-live-overlap"),
        ("cond", "wrapped_tanh", 64, "no-live-overlap"),
        ("cond", "cond.1.clone{0}", 128, "views-in-place"),
    ],
)
def test_a_plan_fails_with_an_offset_moved(cli, dump, name, value, offset, property):
    move(dump / f"{name}{PLAN}", value, offset)
    code, output = cli("check", dump)
    assert code == 1 and f"somas.{property}" in output


def test_a_loop_that_writes_its_next_state_before_it_has_read_the_last_fails(cli, dump):
    edit(dump / "loop.txt", "%wrapped_tanh, %copy.5", "%wrapped_tanh, %get-tuple-element.9")
    code, output = cli("check", dump)
    assert code == 1 and "arg_tuple.1{1}" in output


def test_only_a_donated_input_may_be_overwritten(cli, dump):
    edit(dump / "donated.txt", r"input_output_alias=\{.*?\) \}, ", "")
    code, output = cli("check", dump / f"donated{PLAN}")
    assert code == 1 and "x.1" in output


def test_a_failing_plan_shrinks_and_a_dump_can_be_planned_afresh(cli, dump):
    move(dump / f"loop{PLAN}", "ynn_fusion.1", 0)
    assert cli("shrink", dump / f"loop{PLAN}", "-o", "small.json")[0] == 1
    assert len(read(Path("small.json")).case.tensors) == 2
    assert cli("plan", dump / f"loop{PLAN}", "-o", "plan.json")[0] == cli("check", "plan.json")[0] == 0


def overwritable(body, given="[4,4]{1,0}", operands="a, b", kind="kLoop", result=()):
    """Of a fusion with the parameters p and q. M is the usual matrix, and N one that is stored by columns."""

    def parameters(*names):
        return [f"{name} = f32{given} parameter({number})" for number, name in enumerate(names)]

    *inner, root = body.split("; ")
    shape = re.match(r"r = (.*?) [a-z-]+\(", root)[1]
    nested = ["g {", *parameters("u", "v"), "ROOT w = M dynamic-update-slice(u, v)", "}"]
    fused = ["f {", *parameters("p", "q"), *inner, f"ROOT {root}", "}"]
    call = f'ROOT c = {shape} fusion({operands}), kind={kind}, metadata={{op_name=", calls=main"}}, calls=f'
    text = "\n".join(
        ["HloModule m, is_scheduled=true", *nested, *fused, "ENTRY main {", *parameters("a", "b"), call, "}"]
    )
    module = hlo.parse(re.sub(r"\bN\b", "f32[4,4]{0,1}", re.sub(r"\bM\b", "f32[4,4]{1,0}", text)))
    found = InPlace(module).overwritable(module.entry, module.entry.instructions["c"], result)
    return "".join(sorted({name for name, _ in found}))


@pytest.mark.parametrize(
    ("body", "options", "allowed"),
    [
        ("r = M add(p, q)", {}, "ab"),
        ("t = M transpose(q), dimensions={1,0}; r = M add(p, t)", {}, "a"),
        ("t = M transpose(q), dimensions={1,0}; r = M add(p, t)", {"operands": "a, a"}, ""),
        ("t = M dot(p, p); u = M add(p, q); r = M add(t, u)", {"kind": "kOutput"}, "b"),
        ("t = f32[] reduce(p); u = M broadcast(t); r = M add(p, u)", {"kind": "kInput"}, "b"),
        # Layouts count by what they mean, and only at the two ends.
        ("r = N copy(p)", {}, "b"),
        ("t = N copy(p); u = N tanh(t); r = M copy(u)", {}, "ab"),
        ("t = N copy(p); r = M bitcast(t)", {}, "b"),
        ("t = f32[16]{0} bitcast(p); r = f32[16]{0} tanh(t)", {}, "ab"),
        ("r = f32[4,4] tanh(p)", {}, "ab"),
        ("r = f32[4,4]{1,0:S(1)} tanh(p)", {}, "ab"),
        ("r = f32[4,4]{1,0:T(2,2)} copy(p)", {}, "b"),
        ("r = f32[1,4]{0,1} copy(p)", {"given": "[1,4]{1,0}"}, "ab"),
        ("r = s8[4,4,4]{2,1,0} bitcast-convert(p)", {}, "b"),
        # An update is in step with what it updates, wherever it stands.
        ("r = M dynamic-update-slice(p, q)", {}, "a"),
        ("t = M dynamic-update-slice(p, q); r = M tanh(t)", {}, "a"),
        ("t = M tanh(p); r = M scatter(t, q, q)", {}, "a"),
        ("t = M fusion(p, q), kind=kLoop, calls=g; r = M tanh(t)", {}, "a"),
        # Only one at the root may also read it elsewhere.
        ("s = f32[1,4] slice(p); t = M dynamic-update-slice(p, s); r = M tanh(t)", {}, "b"),
        ("s = f32[1,4] slice(p); t = M dynamic-update-slice(p, s); r = f32[16] bitcast(t)", {}, "ab"),
        ("s = M reverse(p); r = M fusion(p, s), kind=kLoop, calls=g", {}, "ab"),
        # Each of several results has its own.
        (
            "s = M dynamic-update-slice(p, q); t = M dynamic-update-slice(q, p); r = (M, M) tuple(s, t)",
            {"result": (1,)},
            "b",
        ),
        ("s = M tanh(p); t = M reverse(q); r = (M, M) tuple(s, t)", {"result": (0,)}, "a"),
        ("s = M tanh(p); t = f32[] reduce(p); r = (M, f32[]) tuple(s, t)", {"result": (0,)}, "b"),
        ("s = M tanh(p); t = f32[] reduce(p); r = (M, f32[]) tuple(s, t)", {"result": (0,), "kind": "kInput"}, "ab"),
    ],
)
def test_a_fusion_may_overwrite_what_it_updates_or_reads_in_step(body, options, allowed):
    assert overwritable(body, **options) == allowed


@pytest.mark.parametrize("operand", [r"\1", r"(f32[4]{0:T(2)}, /*index=5*/s32[]) %\1"])
def test_each_way_in_which_xla_prints_operands_gives_the_same_problem(dump, operand):
    lines = (dump / "loop.txt").read_text().split("\n")
    printed = "\n".join(re.sub(r"(?:(?<=\()|(?<=, ))%([\w.-]+)", operand, line) for line in lines)
    (dump / "loop.txt").write_text(
        printed if "%" in operand else re.sub(r" \(.*\) -> .*\{", " {", printed).replace("%", "")
    )
    assert read(dump / f"loop{PLAN}") == read(HERE / "xla" / f"loop{PLAN}")


def test_a_value_takes_the_bytes_of_its_shape_however_few_it_was_given(cli, dump):
    edit(dump / f"loop{PLAN}", r"(ynn_fusion.1 .*)size=1024,offset=\d+", r"\1size=4,offset=2076")
    code, output = cli("check", dump)
    assert code == 1 and "somas.in-bounds" in output


@pytest.mark.parametrize(("depth", "calls", "cause"), [(40, 2, "1,000,000 operators"), (2000, 1, "100 deep")])
def test_calls_past_the_limits_are_refused_before_they_are_walked(cli, depth, calls, cause):
    lines = ["HloModule m, is_scheduled=true", "c0 {", "ROOT p = f32[] parameter(0)", "}"]
    for level in range(depth):
        lines += [f"{'ENTRY ' * (level == depth - 1)}c{level + 1} {{", "ROOT p = f32[] parameter(0)"]
        lines += [*(f"r{call} = f32[] call(p), to_apply=c{level}" for call in range(calls)), "}"]
    Path("m.txt").write_text("\n".join(lines))
    Path(f"m{PLAN}").write_text("BufferAssignment:\nallocation 0: size 4:\n value: <0 p @0> (size=4,offset=0): f32[]")
    code, refusal = cli("check", f"m{PLAN}")
    assert code == 2 and cause in refusal


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        (PLAN, r"(?s).*", "", "the file is empty"),
        (PLAN, r"(?s)allocation 10.*", "", "has no place in the assignment; is the file whole"),
        (PLAN, r"offset=1024\).*", "offs", r"line \d+: .* is neither an allocation nor a value"),
        (PLAN, "copy.7", "copy.77", r"line 3: loop.txt has no copy.77; is it of another dump"),
        (PLAN, "ynn_fusion.2", "copy.7", "line 4: copy.7 has its place already, on line 3"),
        (".txt", r"(?s)  %while.7.*", "", "in loop.txt: the file ends before"),
        (PLAN, "thread-local", "preallocated-temp", "cannot tell when reduce_sum.5 is live"),
        (".txt", "body=%region_0.1", "body=%main.4", "lacks what"),
        (".txt", "is_scheduled=true", "", "is_scheduled=true"),
        (".txt", "body=%region_0.1", "body=%gone", "needs a condition and a body|lacks what"),
        (".txt", r"copy\(%x.1\)", "copy-start(%x.1)", "copy.2 is asynchronous"),
    ],
)
def test_a_damaged_dump_never_passes(cli, dump, file, old, new, cause):
    edit(dump / f"loop{file}", old, new)
    code, refusal = cli("check", dump)
    assert code == 2 and re.search(cause, refusal)


def test_each_half_of_a_dump_names_the_other(cli, dump):
    assert f"the *{PLAN}" in cli("check", dump / "loop.txt")[1]
    (dump / "loop.txt").unlink()
    code, refusal = cli("check", dump)
    assert code == 2 and "XLA dumps that as loop.txt" in refusal


@pytest.fixture(scope="module")
def fresh_dump(tmp_path_factory):
    if not importlib.util.find_spec("jax"):
        pytest.skip("jax is not installed; ci/planners runs this")
    folder = tmp_path_factory.mktemp("xla")
    flags = {"XLA_FLAGS": f"--xla_dump_to={folder}", "JAX_PLATFORMS": "cpu"}
    subprocess.run([sys.executable, HERE / "jax_programs.py"], env=os.environ | flags, check=True)
    return folder


def test_all_that_jax_compiles_passes(cli, fresh_dump):
    code, output = cli("check", fresh_dump)
    assert code == 0 and "(11 cases" in output and "skipped" not in output


@pytest.mark.parametrize("program", ["gradient", "switch", "loop", "scan", "gradient_of_scan"])
def test_values_that_xla_itself_keeps_live_together_cannot_share_an_offset(fresh_dump, program):
    (plan_file,), (ranges_file,) = (fresh_dump.glob(f"*.jit_{program}.*{end}") for end in (PLAN, "-live-range.txt"))
    found = re.findall(r"(\S+\}):(\d+)-(\d+)", ranges_file.read_text())
    ranges = {name.removesuffix("{}"): range(int(first), int(last)) for name, first, last in found}
    artefact, moved = read(plan_file), 0
    problem, (plan,), arenas = artefact.case, artefact.outcome, arena_numbers(artefact.case)
    for one, other in combinations(range(len(problem.tensors)), 2):
        if arenas[one] == arenas[other] and {*ranges[problem.tensor_name(one)]} & {*ranges[problem.tensor_name(other)]}:
            offsets = (*plan.offsets[:other], plan.offsets[one], *plan.offsets[other + 1 :])
            assert find_overlap(problem, replace(plan, offsets=offsets))
            moved += 1
    assert moved
