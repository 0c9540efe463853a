"""TFLite models with an offline memory plan: ours, and those that Vela makes of ours."""

import struct
import subprocess
import sys
from itertools import product
from pathlib import Path
from random import Random

import numpy as np
import pytest

from anfcheck.conformance.common.errors import NoVerdict
from anfcheck.conformance.formats.reading import read
from anfcheck.conformance.formats.tflite import model, plan

tflite = pytest.importorskip("tflite")
from tests.files import tflite_models as models  # noqa: E402

Op, Type = tflite.BuiltinOperator, tflite.TensorType
IMAGE = 1024


def planned(built, offsets):
    """Tensors are placed by name, in units of one image. The others are left to the runtime."""
    for graph in built.graphs:
        graph.tensors = [
            (*each[:-1], int(offsets[each[0]] * IMAGE) if each[0] in offsets else -1) for each in graph.tensors
        ]
    Path("model.tflite").write_bytes(built.bytes(planned=True))
    return "model.tflite"


def compiled(build, *flags):
    pytest.importorskip("ethosu.vela")
    Path("m.tflite").write_bytes(build().bytes())
    command = [sys.executable, "-m", "ethosu.vela", "m.tflite", "--output-dir", ".", *flags]
    subprocess.run(command, check=True, capture_output=True)
    return Path("m_vela.tflite")


CHAIN = {"image": 0, "a": 1, "b": 2, "sum": 1}
BRANCH = {"image": 1, "choice": 3, "a": 0, "b": 1, "sum": 1}
BRANCH |= {f"{arm}.{name}": at for arm in ("then", "else") for name, at in {"in": 1, "a": 2, "out": 2}.items()}
LOOP = {"image": 1, "a": 0, "b": 1, "sum": 0, "test.in": 2, "more": 3, "body.in": 1, "body.a": 2, "body.out": 1}


@pytest.mark.parametrize(
    ("build", "offsets", "code"),
    [
        (models.all_on_the_npu, CHAIN, 0),
        (models.all_on_the_npu, CHAIN | {"sum": 2}, 0),  # An addition works in place,
        (models.all_on_the_npu, CHAIN | {"sum": 2.5}, 1),  # but not at another offset,
        (models.all_on_the_npu, CHAIN | {"b": 1}, 1),  # and a convolution does not.
        (models.all_on_the_npu, CHAIN | {"b": 0}, 1),
        (models.all_on_the_npu, CHAIN | {"b": -2}, 1),
        (models.with_a_branch, BRANCH, 0),
        (models.with_a_branch, BRANCH | {"else.a": 0}, 1),
        (models.with_a_loop, LOOP, 0),
        (models.with_a_loop, LOOP | {"body.a": 0}, 1),
        (models.with_a_loop, LOOP | {"more": 1}, 1),
    ],
)
def test_a_plan_is_judged_as_tflite_micro_would_run_it(cli, build, offsets, code):
    assert cli("check", planned(build(), offsets))[0] == code


@pytest.mark.parametrize(("state", "code"), [(2, 0), (1, 1)])
def test_a_reshape_may_share_a_live_input_and_a_variable_shares_nothing(cli, state, code):
    graph = models.Graph(models.Model())
    image = graph.input("image")
    early = graph.apply(Op.ADD, [image, graph.tensor("state", variable=True)], "early")
    graph.outputs = [graph.apply(Op.ADD, [graph.apply(Op.RESHAPE, [early], "flat"), early], "late")]
    assert cli("check", planned(graph.model, {"image": 0, "early": 0, "flat": 0, "late": 1, "state": state}))[0] == code


def test_what_the_format_leaves_to_the_runtime_is_told_and_no_plan_without_it_is_optimal(cli):
    code, output = cli("check", planned(models.all_on_the_npu(), {"image": 0, "a": 1}))
    assert code == 0 and "does not cover 2 tensors that the runtime places" in output
    code, output = cli("plan", "model.tflite", "--optimal")
    assert code == 2 and "leaves out 2 tensors" in output and "optimal" not in output


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({"kind": Type.INT4}, 32),
        ({"kind": Type.RESOURCE}, 128),
        ({"kind": Type.BFLOAT16}, 64),
        ({"data": np.zeros(32, np.int8)}, 0),
        ({"data": np.zeros(32, np.int8), "variable": True}, 32),
    ],
)
def test_a_tensor_takes_what_tflite_micros_allocator_gives_it(options, size):
    graph = models.Graph(models.Model())
    graph.outputs = [graph.tensor("it", (32,), 16, **options), graph.apply(Op.VAR_HANDLE, [], "handle", offset=512)]
    graph.outputs.append(graph.input("x", (1,), 0))
    artefact = plan.parse(graph.model.bytes(planned=True))
    assert {each.name: each.size for each in artefact.case.tensors} == {"x": 1, "handle": 0, "it": size}
    assert artefact.outcome[0].footprint == (16 + size if size else 1)


def handing_on(code, changed):
    """Subgraphs are given x and k, and hand k on. With `changed`, the last one adds to it. k is read afterwards."""
    main, first, last = models.Graph(built := models.Model()), models.Graph(built), models.Graph(built)
    for name, graph in {"main": main, "first": first, "last": last}.items():
        graph.outputs = [graph.input(f"{name}.x"), graph.input(f"{name}.k")]
    if changed:
        last.outputs[1] = last.apply(Op.ADD, [1, 1], "sum")
    if code == Op.IF:
        inputs, options = [0, 0, 1], ("IfOptions", {"ThenSubgraphIndex": 1, "ElseSubgraphIndex": 2})
    else:
        inputs, options = [0, 1], ("WhileOptions", {"CondSubgraphIndex": 1, "BodySubgraphIndex": 2})
    main.operators.append((code, inputs, [main.tensor("out.x"), main.tensor("out.k")], options))
    main.outputs = [1, 2, 3]
    return built


APART = {f"{graph}.{name}": at for at, (graph, name) in enumerate(product(["main", "first", "last", "out"], "xk"))}


@pytest.mark.parametrize("code", [Op.IF, Op.WHILE])
@pytest.mark.parametrize(
    ("moved", "changed", "verdicts"),
    [
        ({"first.k": 1, "last.k": 1, "out.k": 1}, False, (0, 0)),
        ({"out.k": 1}, False, (0, 0)),  # What comes back is what lies there already.
        ({"first.k": 0}, False, (0, 1)),  # An IF is done with x when it copies k. A WHILE copies x once more.
        ({"first.k": 1.5}, False, (1, 1)),
        ({"first.x": 1}, False, (1, 1)),
        ({"first.k": 1, "sum": 8}, True, (0, 1)),  # The test of a WHILE is given the sum too.
        ({"out.k": 1, "sum": 8}, True, (1, 1)),
        ({"last.k": 1, "sum": 1}, True, (1, 1)),
    ],
)
def test_a_copy_may_land_on_the_same_contents_and_on_nothing_else_that_is_live(cli, code, moved, changed, verdicts):
    verdict = verdicts[code == Op.WHILE]
    assert cli("check", planned(handing_on(code, changed), APART | moved))[0] == verdict


def test_a_model_that_cannot_be_judged_whole_is_refused(cli):
    built = models.all_on_the_npu()
    models.Graph(built).input("elsewhere")
    assert "runs subgraph 1" in cli("check", planned(built, CHAIN | {"elsewhere": 0}))[1]
    built.graphs[0].input("text", kind=Type.STRING)
    assert "text has the element type STRING" in cli("check", planned(built, CHAIN))[1]


@pytest.mark.parametrize(("last", "cause"), [(41, "1,000,000 operators"), (0, "runs itself")])
def test_subgraphs_past_the_limits_are_refused_before_they_are_walked(last, cause):
    built = models.Model()
    for called in [*range(1, 41), last]:
        models.Graph(built).operators = [(Op.CALL_ONCE, [], [], ("CallOnceOptions", {"InitSubgraphIndex": called}))] * 2
    models.Graph(built)
    with pytest.raises(NoVerdict, match=cause):
        plan.parse(built.bytes())


@pytest.mark.parametrize(
    "flags",
    [
        ["--accelerator-config=ethos-u55-128"],
        ["--accelerator-config=ethos-u85-256"],
        ["--accelerator-config=ethos-u65-256", "--debug-force-legacy-core"],
    ],
)
def test_velas_plan_passes_and_fails_with_an_offset_moved(cli, flags):
    path = compiled(models.partly_on_the_cpu, *flags)
    code, output = cli("check", ".")
    assert code == 0 and "inside 3 NPU operators" in output and "m.tflite was skipped: it holds no plan" in output
    data = path.read_bytes()
    tensors = model.parse(data)[0].tensors
    offsets = [-1 if each.offset is None else each.offset for each in tensors]
    a = next(each.offset for each in tensors if each.name == "a")
    moved = [a + 16 if each.name == "c" else offset for each, offset in zip(tensors, offsets, strict=True)]
    path.write_bytes(data.replace(*(struct.pack(f"<{len(each)}i", *each) for each in (offsets, moved))))
    code, output = cli("check", path)
    assert code == 1 and "a [" in output and "c [" in output


def test_vela_plans_a_branch_over_what_its_caller_needs(cli):
    """examples/vela shows this defect without anfcheck."""
    code, output = cli("check", compiled(models.with_a_branch, "--accelerator-config=ethos-u85-256"))
    assert code == 1 and "a [0, 1024) and then.a [0, 1024)" in output


def test_a_model_without_a_plan_is_a_problem(cli):
    Path("m.tflite").write_bytes(models.with_a_loop().bytes())
    assert sum(tensor.size for tensor in read(Path("m.tflite")).case.tensors) > 8 * IMAGE
    assert cli("check", "m.tflite")[0] == 2
    assert cli("plan", "m.tflite", "-o", "plan.json")[0] == cli("check", "plan.json")[0] == 0


def test_a_damaged_model_is_refused_or_read_but_never_crashes(cli):
    graph = models.Graph(models.Model())
    graph.outputs = [graph.apply(Op.ADD, [graph.input("image")] * 2, "sum", **models.ADD)]
    data, random = Path(planned(graph.model, CHAIN)).read_bytes(), Random(0)
    with pytest.raises(NoVerdict, match="damaged or cut short"):
        plan.parse(data[: len(data) // 2])
    refused = 0
    for place in range(len(data)):
        try:
            plan.parse(data[:place] + random.randbytes(1) + data[place + 1 :])
        except NoVerdict:
            refused += 1
    assert refused > len(data) // 4


def test_a_missing_extra_gives_the_install_command(cli, monkeypatch):
    path = planned(models.all_on_the_npu(), CHAIN)
    monkeypatch.setitem(sys.modules, "tflite", None)
    assert "pip install '.[tflite]'" in cli("check", path)[1]
