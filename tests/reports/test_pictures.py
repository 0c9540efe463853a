"""Each picture shows the bug and marks it, and none is lost to a missing, absurd or large outcome."""

import random
import re
from xml.etree import ElementTree

import msgspec
import pytest
from msgspec.structs import replace

from anfcheck.conformance.common import catalog
from anfcheck.conformance.formats.cases import store
from anfcheck.conformance.formats.failure import Failure
from anfcheck.conformance.formats.reading import read
from anfcheck.conformance.reports import page
from anfcheck.conformance.reports.model import FailureReport
from anfcheck.conformance.reports.pictures import layers, sequence, stack
from anfcheck.conformance.reports.pictures.canvas import Canvas
from anfcheck.conformance.reports.pictures.choosing import illustrate
from anfcheck.conformance.reports.pictures.scene import Scene
from anfcheck.conformance.runner.trials.judging import Judges, Trial
from anfcheck.oracle.anf.calls import Answer, Answers, Call, Script
from anfcheck.oracle.anf.model import CNode, Module, Parameter, Primitive, PrimitiveValue, ValueNode
from anfcheck.oracle.data import Error, Refusal
from anfcheck.oracle.somas.model import Node, Plan, Problem, Tensor
from anfcheck.oracle.stack.layout import Layout
from anfcheck.oracle.stack.model import BranchMessage, DataMessage, Reaction, StackConfig, StackRequest, StackResult
from anfcheck.properties.property import Violation
from anfcheck.properties.stack.observation import pinned_tensors
from anfcheck.properties.stack.wording import show_event
from anfcheck.strategies.stack.logged import Arrival, LoggedActor, LoggedRun, RuntimeLog
from support import cases

SVG = "{http://www.w3.org/2000/svg}"
GENERATED = [family for family in catalog.families(catalog.properties()) if family.examples]


def drawn(failures):
    pictures, trouble = illustrate(failures)
    assert not trouble
    return [ElementTree.fromstring(picture.svg) for picture in pictures]


def judged(family, case, outcome):
    family = catalog.family(family) if isinstance(family, str) else family
    able = [
        each for each in catalog.properties(family.component) if family in each.families and each.basis != "measure"
    ]
    found = Judges(family, able).judge(Trial(case, outcome, Violation("crash", "a reply", "none")))
    failures = [Failure(property=id, violation=each) for id, each in found.items() if isinstance(each, Violation)]
    return [FailureReport(store(family, case, outcome, failure), "", "") for failure in failures]


def having(svg, tag, style):
    return [each for each in svg.iter(SVG + tag) if set(style.split()) <= set(each.get("class", "").split())]


def texts(svg, style=""):
    return [each.text.strip() for each in having(svg, "text", style)]


def box(rect):
    x, y, width, height = (float(rect.get(name)) for name in ("x", "y", "width", "height"))
    return x, y, x + width, y + height


def within(svg, style):
    """For each box of this style, the texts that lie in it."""
    return [
        [
            each.text.strip()
            for each in svg.iter(SVG + "text")
            if left <= float(each.get("x")) <= right and top <= float(each.get("y")) <= bottom
        ]
        for left, top, right, bottom in map(box, having(svg, "rect", style))
    ]


def test_a_stack_picture_has_the_depths_and_what_had_to_be_taken(caught):
    (svg,) = drawn(caught("stack-first-in-first-out").failures[:1])
    (row,) = within(svg, "band wrong")
    assert row[0] == "4" and row.count("2") == 2
    assert row.index("t2 to a1.0") < row.index("t1 to a1.0"), "required, then seen"
    assert ["t2"] in within(svg, "right") and ["t1"] not in within(svg, "right")


def test_a_long_sequence_is_cropped_to_the_message_at_fault():
    messages = (*[BranchMessage(1)] * 1500, DataMessage(0, 7), *[BranchMessage(1)] * 500)
    reactions = [Reaction(failed=position == 1500) for position in range(1501)]
    failures = judged(
        "stack.sequence",
        StackRequest(StackConfig(("tensor",), 1, control_arrows=(1,)), messages),
        [StackResult(reactions)],
    )
    (svg,) = drawn(failures)
    (row,) = within(svg, "band wrong")
    assert row[:3] == ["1501", "data(0, t7)", "1500 .."] and row[-1] == "fails"
    assert float(svg.get("height")) < 1200


def test_what_a_stack_picture_requires_is_what_the_oracle_does(monkeypatch):
    def essence(lines):
        """The order within a free request is open, and so is a retain of a weight or a local tensor."""
        kept = (line for line in lines if line not in optional)
        return sorted(sorted(re.findall(r"\w+", line)) if line.startswith(" free") else [line] for line in kept)

    rows, firings, family = [], 0, catalog.family("stack.sequence")
    monkeypatch.setattr(stack, "_shortened", lambda lines, *_: lines)
    monkeypatch.setattr(stack, "show_event", lambda event: re.sub(r".*in all.*", "free many", show_event(event)))
    monkeypatch.setattr(sequence, "draw", lambda columns, given, numbering: rows.extend(given) or Canvas())
    for case in cases(family, 40):
        rows.clear()
        optional = {f" retain t{tensor}" for tensor in pinned_tensors(case)}
        list(stack.paint(Scene(family, case, [family.operation.reference(case)], [])))
        for row in rows:
            if "or fails" not in row.required and row.seen != ["no answer"]:
                assert essence(row.required) == essence(row.seen)
                firings += row.seen[0] == "fires:"
    assert firings > 50


def logged(*arrivals, end):
    actor = LoggedActor("f_StackActor", Layout(slots=2, direct_data=1, stacked_data=1, boundary=1))
    numbered = tuple(Arrival(line, 0, *each) for line, each in enumerate(arrivals, 11))
    return judged("stack.logs", RuntimeLog((actor,), (LoggedRun(10, end, numbered),)), [])


def test_a_log_picture_marks_the_line_that_took_the_wrong_entry():
    pushes = ("branch",), ("data", 0, "0xa", 0, 1), ("branch",), ("data", 0, "0xb", 0, 2)
    (svg,) = drawn(logged(*pushes, ("data", 1, "0xc", 0, None, True, ("0xa", "0xc")), end="finished"))
    (row,) = within(svg, "band wrong")
    assert row[0] == "15" and row.index("slot 0: 0xb") < row.index("slot 0: 0xa")


def test_a_deadlocked_log_shows_the_stack_that_is_too_shallow():
    (svg,) = drawn(logged(("branch",), ("branch",), ("data", 0, "0xa", 0, 1), ("data", 1, "0xc"), end="open"))
    (row,) = within(svg, "band wrong")
    assert row[0] == "14" and "has 1, needs 2" in row


def test_a_runtime_picture_marks_the_function_that_is_stuck(caught):
    failure = caught("runtime-inverted-id-test", 40).failures[0]
    (svg,) = drawn([failure])
    assert failure.failure.violation.details[0].startswith("stack after call 1 of main")
    assert texts(svg, "wrong strong") == ["main"] and {"call f", "return", "runs 1 time"} <= set(texts(svg))


def test_a_leak_is_shown_in_the_trace(caught):
    failure = caught("runtime-unchosen-not-released", 40).failures[0]
    _, trace = drawn([failure])
    ((event, kind, tensor),) = within(trace, "band wrong")
    assert kind == "allocate" and failure.failure.violation.details[0].startswith(
        f"{tensor}: allocated by event {event}"
    )
    assert "free" not in texts(trace)


def test_a_goto_that_leads_elsewhere_gets_a_red_arrow_to_there(caught):
    (svg,) = drawn(caught("labels-goto-takes-last-label").failures[:1])
    goto, target = sorted(within(svg, "band wrong"), key=lambda row: "LabelGoto" not in row[0])
    assert goto[1] != target[1]
    (tip,) = having(svg, "path", "tip wrong")
    y = float(tip.get("d").split()[0].split(",")[1])
    reached = [each.text.strip() for each in svg.iter(SVG + "text") if abs(float(each.get("y")) - y) < 8]
    assert "LabelSet" in reached[0] and reached[1] == goto[1]


def test_lowered_code_has_its_jumps_and_the_instructions_at_fault(caught):
    failure = caught("labels-shares-switch-ids", 80).failures[0]
    (svg,) = drawn([failure])
    rows = within(svg, "band wrong")
    assert str([int(row[0]) for row in rows]) in failure.failure.violation.seen
    assert all(row[1].startswith(("Goto", "Switch")) for row in rows) and having(svg, "path", "tip focus")


def test_an_anf_picture_shows_the_graph_as_earlier_calls_left_it():
    nodes = Parameter(), Parameter(), ValueNode(PrimitiveValue(0)), CNode(2, (0,))
    calls = Call("SetNodeInput", (3, 1, 0)), Call("GetInputNode", (3, 0))
    script = Script(Module(nodes, (Primitive("Op"),)), calls=calls)
    (svg,) = drawn(judged("anf.calls", script, [Answers((Answer(), Answer(0)))]))
    titles = {style: [lines[0] for lines in within(svg, style)] for style in ("focus", "right", "wrong")}
    assert titles == {"focus": ["n3 = Op(n1)"], "right": ["n1 = Parameter"], "wrong": ["n0 = Parameter"]}


def assert_clash_is_marked(svg, one, other):
    titled = {rect.findtext(SVG + "title", "").partition(":")[0]: box(rect) for rect in svg.iter(SVG + "rect")}
    left, top, right, bottom = titled["the clash"]
    assert bottom - top > 20
    for name in (one, other):
        x0, y0, x1, y1 = titled[name]
        assert x0 - 9 <= left < right <= x1 + 9 and y0 - 9 <= top < bottom <= y1 + 9, name


def test_one_byte_of_a_gigabyte_shared_across_streams_is_seen():
    """By id, t0 is dead before t1 is born. They meet only because the streams run at any speeds."""
    problem = Problem((Node(0), Node(0), Node(1)), (Tensor(2**30, 0, (1,)), Tensor(2**30, 2)))
    memory, order = drawn(judged("somas.problems", problem, [Plan((0, 2**30 - 1), 2**31)]))
    assert_clash_is_marked(memory, "t0", "t1")
    assert "clash: 1 byte" in texts(memory) and len(having(order, "path", "tip")) == 1


def test_a_tensor_beyond_the_footprint_turns_that_line_red():
    (svg,) = drawn(judged("somas.problems", Problem((Node(),), (Tensor(8, 0),)), [Plan((0,), 4)]))
    assert texts(svg, "wrong") == ["footprint"]


def test_the_largest_real_dump_is_cropped_to_the_clash(shared_data):
    artefact = read(shared_data / "somas-dumps/transformer_train.ir")
    problem, (plan,) = artefact.case, artefact.outcome
    offsets = (*plan.offsets[:2298], plan.offsets[19], *plan.offsets[2299:])
    failures = judged(artefact.family, problem, [replace(plan, offsets=offsets)])
    memory, _ = drawn(failures)
    assert_clash_is_marked(memory, *map(problem.tensor_name, failures[0].failure.violation.marks["tensors"]))
    assert float(memory.get("width")) < 1400 and float(memory.get("height")) < 800


def spoilt(value, rng):
    """JSON of the same shape, with some parts absurd."""
    if isinstance(value, dict):
        return {
            key: item if key in ("kind", "op", "type", "monad") else spoilt(item, rng) for key, item in value.items()
        }
    if isinstance(value, list):
        resized = [] if len(value) == 2 else [[], value[1:], value * 2]  # A pair may have to stay one.
        return [spoilt(item, rng) for item in rng.choice([*[value] * 30, value[::-1], *resized])]
    if rng.random() < 0.9 or value is None:
        return value
    if isinstance(value, bool):
        return not value
    return rng.choice([-1, 0, 1, 99, -(2**63), 2**63]) if isinstance(value, int) else "</svg>\x00 n99 event 7 " * 50


def oracles(family, request):
    try:
        return family.operation.reference(request)
    except Refusal as refusal:
        return Error(refusal.kind)


@pytest.mark.parametrize("family", GENERATED, ids=lambda family: family.id)
def test_unshrunk_cases_are_drawn_with_no_reply_an_error_or_an_absurd_one(family):
    rng, pictures, failures = random.Random(0), 0, 0
    for case in cases(family, 8):
        right = [oracles(family, request) for request in family.requests(case)]
        absurd = [
            msgspec.convert(spoilt(msgspec.json.decode(msgspec.json.encode(reply)), rng), type(reply))
            for reply in right
        ]
        for outcome in (None, [Error("no")] * len(right), absurd):
            if found := judged(family, case, outcome):
                failures += 1
                for svg in drawn(found):
                    pictures += 1
                    assert float(svg.get("width")) < 5000 and float(svg.get("height")) < 8000
    assert failures >= 16 and (pictures >= 8 or family.id in ("stack.init", "runtime.structured"))


def test_a_picture_that_fails_leaves_the_rest_of_the_page(caught, monkeypatch):
    monkeypatch.setitem(stack.PAINTERS, StackRequest, lambda scene: 1 / 0)
    report = caught("stack-first-in-first-out")
    html = page.render(report, lambda failure: "")
    assert "A picture is missing: ZeroDivisionError" in html and report.failures[0].failure.violation.seen in html


def test_in_a_layered_graph_no_boxes_overlap_and_edges_point_down():
    rng = random.Random(0)
    for size in range(2, 30):
        ids = rng.sample(range(size), size)
        edges = [layers.Edge(ids[rng.randrange(at)], ids[at]) for at in range(1, size) for _ in range(rng.randrange(3))]
        vertices = {id: layers.Vertex(["x" * rng.randrange(1, 20)] * rng.randrange(1, 4)) for id in range(size)}
        boxes = list(map(box, ElementTree.fromstring(layers.draw(vertices, edges).picture("").svg).iter(SVG + "rect")))
        assert all(boxes[edge.source][3] < boxes[edge.target][1] for edge in edges)
        for at, (left, top, right, bottom) in enumerate(boxes):
            assert not any(x0 < right and left < x1 and y0 < bottom and top < y1 for x0, y0, x1, y1 in boxes[:at])
