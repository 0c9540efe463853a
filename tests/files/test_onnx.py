"""ONNX models as planning problems."""

import sys
from pathlib import Path

import numpy as np
import pytest

from anfcheck.conformance.common.errors import NoVerdict
from anfcheck.conformance.formats.onnx.fitting import fitted
from anfcheck.conformance.formats.reading import Reading, read
from anfcheck.oracle.somas import planner
from anfcheck.oracle.somas.model import Plan
from anfcheck.properties.somas.sweep.search import find_overlap
from anfcheck.strategies.operation import Support
from anfcheck.strategies.somas.families import PROBLEMS

onnx = pytest.importorskip("onnx")

LIGHT = Path(onnx.__file__).parent / "backend/test/data/light"
NINE = "bvlc_alexnet densenet121 inception_v1 inception_v2 resnet50 shufflenet squeezenet vgg19 zfnet512"
CHAIN = """main (float[batch, 4] x) => (float16[batch, 4] y) <float[4] w = {1, 2, 3, 4}> {
    twice = Add(w, w)  a = Mul(x, twice)  count = Size(a)  y = Cast<to = 10>(a) }"""
CONTROL = """main (float[4] x, bool c, int64 n) => (float[4] y) {
    k = Neg(x)
    looped = Loop(n, c, x) <body = body (int64 i, bool go, s) => (bool again, next) {
        again = Identity(go)  early = Add(s, k)
        next = If(c) <then_branch = one () => (float[4] t) { t = Relu(early) },
                       else_branch = other () => (float[4] e) { late = Abs(early)  e = Neg(late) }>
    }>
    after = Tanh(looped)  y = Neg(after) }"""
WRONG_PLANNER = '''
from anfcheck.oracle.somas.model import Plan

class Planner:
    """Frees a tensor after its first reader."""

    def plan(self, problem):
        placed = []
        for tensor in problem.tensors:
            offset = 0
            for low, high, _ in sorted(each for each in placed if each[2] >= tensor.producer):
                if low < offset + tensor.size and offset < high:
                    offset = high
            placed.append((offset, offset + tensor.size, tensor.users[:2][-1]))
        return Plan(tuple(each[0] for each in placed), max((each[1] for each in placed), default=0))
'''


def saved(text):
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 18, "mine" : 1]> {text}'), "model.onnx")
    return Path("model.onnx")


def clash(problem, *names):
    """Whether the tensors overlap if only they have the same offset."""
    offsets = tuple(0 if each.name in names else 100 * (id + 1) for id, each in enumerate(problem.tensors))
    assert offsets.count(0) == 2
    return find_overlap(problem, Plan(offsets, 10_000)) is not None


def test_a_tensor_is_a_computed_value_of_fixed_size(cli):
    artefact = read(saved(CHAIN), reading=Reading(dims=(("batch", 3),)))
    tensors = [(each.name, each.size, each.users) for each in artefact.case.tensors]
    assert tensors == [("x", 48, (0, 1)), ("a", 48, (1, 2, 3)), ("count", 8, (2,)), ("y", 24, (3, 4))]


def sizes(path, **values):
    return {each.name: each.size for each in read(path, reading=Reading(values=tuple(values.items()))).case.tensors}


def model(body, inputs="float[4, 6] x"):
    return saved(f"main ({inputs}) => (y) <int64[1] four = {{4}}, int64 three = {{3}}, bool yes = {{1}}> {{ {body} }}")


def branches(condition, one, other):
    return f"If({condition}) <then_branch = a () => (t) {{ t = {one} }}, else_branch = b () => (e) {{ e = {other} }}>"


def loop(inputs, body):
    return f"s, rows = Loop({inputs}, x) <body = b (i, go, old) => (again, new, row) {{ {body} }}>"


KEEPS = "again = Identity(go)  new = Neg(old)  row = Abs(old)"
GROWS = KEEPS.replace("Neg(old)", "Concat<axis = 0>(old, x)")


@pytest.mark.parametrize(
    ("body", "elements"),
    [
        ("twice = Add(four, four)  pads = Tile(twice, four)  y = Pad(x, pads)", 20 * 22),
        ("s = Shape(x)  p = ReduceProd(s)  n = Mul(p, three)  y = ConstantOfShape(n)", 72),
        ("at = NonZero(four)  y = Gather(x, at)", 6),
        ("r = Concat<axis = 0>(four, four)  y = " + branches("yes", "Tile(x, r)", "Neg(x)"), 16 * 24),
        ("n = Size(x)  no = Less(n, three)  b = " + branches("no", "Squeeze(x, four)", "Neg(x)") + " y = Neg(b)", 24),
        ("m = ReduceMax(x)  c = IsNaN(m)  y = " + branches("c", "Neg(m)", "Neg(x)"), 24),
        (loop('three, ""', KEEPS) + " y = Neg(rows)", 72),
        (loop("three, yes", KEEPS) + " y = Add(s, rows)", 72),
        (
            "y = Scan(x) <num_scan_inputs = 1, scan_input_axes = [-1], body = b (r) => (o) { o = Tile(r, four) }>",
            96,
        ),
    ],
)
def test_every_size_that_constants_determine_is_found(cli, body, elements):
    assert sizes(model(body))["y"] == 4 * elements


@pytest.mark.parametrize(
    ("body", "name", "kind", "size"),
    [
        ("a = mine.Gelu(x)  y = Neg(a)", "a", "float16[4,6]", 48),
        ("a = NonZero(x)  y = Neg(a)", "a", "int64[2,24]", 384),
        (loop("three, yes", GROWS) + " y = Neg(s)", "s", "float[16,6]", 384),
        (loop("n, yes", KEEPS) + " y = Neg(rows)", "rows", "float[5,4,6]", 480),
        (loop("three, yes", KEEPS.replace("(go)", "(c)")) + " y = Neg(rows)", "rows", "float[3,4,6]", 288),
        ("b = " + branches("c", "ReduceMax(x)", "Neg(x)") + " y = Neg(b)", "y", "float[4,6]", 96),
    ],
)
def test_a_size_that_is_still_unknown_is_asked_for(cli, body, name, kind, size):
    path = model(body, "float[4, 6] x, int64 n, bool c")
    code, refusal = cli("plan", path, "--optimal")
    assert code == 2 and f"--value '{name}=" in refusal
    assert sizes(path, **{name: kind})["y"] == size and cli("plan", path, "--value", f"{name}={kind}")[0] == 0


def test_a_size_comes_from_the_models_declaration_or_from_the_contents_of_an_input(cli):
    assert sizes(saved("main (float[2] x) => (y) <float[8] a> { a = mine.Op(x)  y = Neg(a) }"))["y"] == 32
    assert sizes(model("y = Reshape(x, to)", "float[4, 6] x, int64[2] to"), to="int64[2] {-1, 2}")["y"] == 96
    for wrong in ("float[N]", "string[2]", "int64[2] {1}", "1,64", ""):
        assert cli("plan", "model.onnx", "--value", f"to={wrong}")[1].startswith("model.onnx: --value: ")


def test_a_branch_that_cannot_run_with_these_shapes_can_be_ruled_out(cli):
    path = model("y = " + branches("c", "Neg(x)", "MatMul(x, x)"), "float[4, 6] x, bool c")
    assert cli("plan", path)[1].endswith("rule its branch out with --value 'c=bool{1}'")
    assert sizes(path, c="bool{1}") == {"x": 96, "c": 1, "t": 96, "y": 96}


def test_a_shape_in_external_data_is_read_or_named_as_missing(cli):
    whole = onnx.load(saved("main (float[4, 6] x) => (y) { y = Tile(x, times) }"))
    whole.graph.initializer.append(onnx.numpy_helper.from_array(np.int64([2, 1]), "times"))
    Path("d").mkdir()
    onnx.save(whole, "d/m.onnx", save_as_external_data=True, size_threshold=0, location="m.data")
    assert sizes(Path("d/m.onnx"))["y"] == 192
    Path("d/m.data").unlink()
    with pytest.raises(NoVerdict, match="the external data of times cannot be read"):
        sizes(Path("d/m.onnx"))


@pytest.mark.parametrize(
    ("kind", "size"), [("bfloat16", 10), ("float8e4m3fn", 5), ("int4", 3), ("bool", 5), ("complex64", 40)]
)
def test_an_element_has_the_size_of_its_type(cli, kind, size):
    assert sizes(saved(f"main ({kind}[5] x) => ({kind}[5] x) {{ n = Size(x) }}"))["x"] == size


def test_functions_past_the_limit_are_refused_before_they_are_written_out(cli):
    heading = '<domain: "mine", opset_import: ["" : 18, "mine" : 1]>'
    functions = (f"{heading} F{n} (x) => (y) {{ a = mine.F{n + 1}(x)  y = mine.F{n + 1}(a) }}" for n in range(40))
    path = saved("main (float[2] x) => (y) { y = mine.F0(x) } " + " ".join(functions))
    assert "more than 1,000,000 operators" in cli("plan", path)[1]


def test_an_open_dimension_is_asked_for(cli):
    code, refusal = cli("plan", saved(CHAIN))
    assert code == 2 and refusal.endswith("as in --dim batch=1")
    assert "footprint 96 bytes" in cli("plan", "model.onnx", "--dim", "batch=3")[1]
    assert "--dim x:0=1" in cli("plan", saved(CHAIN.replace("batch", "?")))[1]
    assert cli("plan", "model.onnx", "--dim", "3")[0] == 2


def test_if_and_loop_become_a_branch_and_a_loop(cli):
    artefact = read(saved(CONTROL))
    problem = artefact.case
    assert (len(problem.loops), len(problem.branches), artefact.notes) == (1, 1, ())
    assert clash(problem, "k", "late") and clash(problem, "looped", "late") and clash(problem, "t", "next")
    assert not clash(problem, "t", "e") and not clash(problem, "k", "after")
    assert cli("plan", "model.onnx", "-o", "plan.json")[0] == cli("check", "plan.json")[0] == 0


def test_a_planner_is_given_only_what_it_declared_and_its_plan_suits_the_model(cli):
    problem = read(saved(CONTROL)).case
    support = Support(("alignment", "capacity"), {"min_alignment": 64, "max_capacity": 4096})
    plain, notes = fitted(problem, support)
    assert len(notes) == 4 and not PROBLEMS.beyond(plain, support) and PROBLEMS.valid(plain)
    assert clash(plain, "k", "late") and find_overlap(problem, planner.plan(plain)) is None
    pytest.importorskip("ethosu.vela")
    code, output = cli("replay", "model.onnx", "--adapter", "vela", "--in-process")
    assert code == 0 and "the planner takes no loops" in output


@pytest.mark.parametrize("name", NINE.split())
def test_the_models_of_the_onnx_package_are_planned(cli, name):
    assert cli("plan", LIGHT / f"light_{name}.onnx", "-o", "plan.csv")[0] == cli("check", "plan.csv")[0] == 0
    assert read(Path("plan.csv")).case.tensors[0].size == 3 * 224 * 224 * 4


def test_a_planner_that_fails_on_densenet_gives_a_repro_of_a_few_nodes(cli, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("first_reader.py").write_text(WRONG_PLANNER)
    words = (LIGHT / "light_densenet121.onnx", "--adapter", "first_reader.py:Planner", "--in-process")
    assert cli("replay", *words)[0] == cli("shrink", *words, "-o", "small.json")[0] == 1
    small = read(Path("small.json"))
    assert small.failure.original_size > 1000 and len(small.case.nodes) <= 3 and len(small.case.tensors) == 2


def test_a_damaged_model_is_refused(cli):
    data = saved(CONTROL).read_bytes()
    for length in range(1, len(data), 7):
        Path("cut.onnx").write_bytes(data[:length])
        assert cli("plan", "cut.onnx")[0] == 2
    Path("name.onnx").write_bytes(data.replace(b"early", b"earl\xff"))
    assert cli("plan", "name.onnx")[0] == 2
    code, refusal = cli("plan", saved("main (float[4] x) => (float[4] y) { y = Neg(a)  a = Neg(x) }"))
    assert code == 2 and "'a' is an input of Neg#0, but no earlier operator computes it" in refusal


def test_a_missing_extra_gives_the_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert "pip install '.[onnx]'" in cli("plan", LIGHT / "light_vgg19.onnx")[1]
