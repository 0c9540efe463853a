"""The worked examples of the rules, and what MindSpore's own unit test pins."""

import re

import msgspec
import pytest

from anfcheck.oracle.anf.algo import AnfAlgo
from anfcheck.oracle.anf.calls import Answers, Call, Script, Settings
from anfcheck.oracle.anf.model import Attr, NoneType, Parameter, TensorType, TensorValue, TupleType
from anfcheck.properties.anf.meaning import meanings
from anfcheck.strategies.anf.generate.graphs import Graphs
from anfcheck.strategies.anf.signatures import SIGNATURES
from anfcheck.strategies.choices import SimplestChoices
from support import CHECKOUT
from variants.faults.anf.upstream import Upstream

RULES = (CHECKOUT / "docs" / "rules" / "anf.md").read_text()
TABLE = RULES[RULES.index("### 3.1") : RULES.index("## 4.")]
FURTHER = """
| `G(k,1)` | k1 | k1 | k1 | k | k1 | k1 | k, [1] |
| `D(G(k,1),z)` | k1 | k1 | k1 | k | k1 | k1 | k, [1] |
| `T(a,b)` | a0 b0 | a0 | (n,0) | a b | a0 b0 | a0 b0 | null |
| `G(T(a,b),1)` | b0 | b0 | b0 | b | b0 | b0 | b, [] |
| `G(G(T(T(a,b),c),0),1)` | b0 | a0 * | b0 | b | b0 | a0 b0 * | b, [] |
| `G(G(T(k),0),1)` | k1 | k0 * | k1 | k | k1 | k0 * | k, [1] |
| `f` | f0..f4 | f0 | f0 | f | f0..f4 | f0 * | f, [] |
| `G(f,1)` | f2 | f1 * | f2 | f | f2 | f1 * | f, [1] |
| `G(G(f,2),1)` | f4 | f2 * | f4 | f | f4 | f2 * | f, [1,2] |
"""
_, *ROWS = (
    [cell.strip(" `") for cell in line.split("|")[1:-1]]
    for line in (TABLE + FURTHER).splitlines()
    if line.startswith("| `")
)
UPSTREAM_DEFECTS = {
    "G(D(G(f,2),z),1)": ("f2", "f2"),
    "G(T(T(a,b),c),0)": ("(T(a,b),0)", "a0 b0 a0 b0"),
    "p": ("p0", "p0"),
    "L(k,U)": ("k0", "k0"),
}
"""What MindSpore gives for ANF-35 and ANF-38 where ANF-Q3, Q4 or Q5 applies."""
TENSOR = TensorType("float32", (2,))
PAIR = TupleType((TENSOR, TENSOR))
ERROR = object()


class Sketch(Graphs):
    """The notation of the rules."""

    def __init__(self):
        super().__init__(SimplestChoices(), ())
        self.named = {name: self.op("Add", (), TENSOR) for name in "abcz"}
        self.named |= {"k": self.op("Add", (), PAIR), "p": self.parameter(PAIR), "U": self.monad(0)}
        self.named["f"] = self.indirect_call(TupleType((PAIR, TENSOR, PAIR)))

    def read(self, text):
        forms = {
            "T": lambda *args: self.tuple_of(args),
            "G": lambda source, index: self.item(source, index, self.nodes[source].abstract.elements[index]),
            "D": self.depend,
            "L": lambda value, state: self.op("Load", (value, state), self.nodes[value].abstract),
            "US": lambda state, effect: self.op("UpdateState", (state, effect), self.nodes[state].abstract),
        }
        return eval(text, forms | self.named)

    def answers(self, algo, *calls, settings=None):
        script = Script(self.module(), settings or Settings(), tuple(Call(name, tuple(args)) for name, *args in calls))
        return [ERROR if answer.failed else answer.value for answer in algo.play(script).answers]


def ports(sketch, cell, node):
    cell = cell.removesuffix(" *").replace("f0..f4", "f0 f1 f2 f3 f4")
    special = {"none": (), "(null,0)": ((None, 0),), "(n,0)": ((node, 0),)}
    if cell == "(T(a,b),0)":
        return ((sketch.nodes[sketch.nodes[node].args[0]].args[0], 0),)
    return special[cell] if cell in special else tuple((sketch.named[port[0]], int(port[1])) for port in cell.split())


def test_each_rule_of_a_function_is_named_by_a_method():
    assert [one.name for one in SIGNATURES.values() if one.rule not in getattr(AnfAlgo, one.method).__doc__] == []
    named = re.findall(
        r"ANF-(\d+)", " ".join(method.__doc__ or "" for method in vars(AnfAlgo).values() if callable(method))
    )
    assert set(range(20, 102)) <= set(map(int, named))


def test_the_script_of_the_rules_page_gets_the_answers_shown():
    script, answers = re.findall(r"```json\n(.*?)```", RULES, re.DOTALL)
    played = AnfAlgo.play(msgspec.json.decode(script, type=Script))
    assert msgspec.json.encode(played) == msgspec.json.encode(msgspec.json.decode(answers, type=type(played)))


def test_the_table_of_examples_is_read_whole():
    assert len(ROWS) == 21


@pytest.mark.parametrize("row", ROWS, ids=[row[0] for row in ROWS])
def test_worked_example(row):
    text, leaves, visit, resolve, outputs, indexed, inputs, path = row
    sketch = Sketch()
    node = sketch.read(text)
    user = sketch.op("Op", (node, sketch.named["z"]), TENSOR)
    calls = (
        ("VisitKernel", node, 0),
        ("VisitKernelWithReturnType", node, 0, False, ("MakeTuple",)),
        ("GetAllOutput", node, ()),
        ("GetAllOutputWithIndex", node),
        ("GetRealInputs", user),
        ("GetTupleIndexes", node, ()),
    )
    name, _, stack = path.partition(", ")
    expected = [
        *ports(sketch, visit, node),
        *ports(sketch, resolve, node),
        tuple(sketch.named[name] for name in outputs.split() if name != "none"),
        ports(sketch, indexed, node),
        (*ports(sketch, inputs, node), (sketch.named["z"], 0)),
        ((sketch.named | {"n": node}).get(name), tuple(eval(stack or "()"))),
    ]
    assert sketch.answers(AnfAlgo, *calls) == expected
    if text in UPSTREAM_DEFECTS:
        resolve, indexed = UPSTREAM_DEFECTS[text]
        expected[1], expected[3] = *ports(sketch, resolve, node), ports(sketch, indexed, node)
    assert sketch.answers(Upstream, *calls) == expected
    if leaves != "-":
        meant = ports(sketch, leaves, node)
        assert tuple(meanings(Script(sketch.module()), [None])[node].tree.leaves()) == meant
        assert expected[3] == meant or text in UPSTREAM_DEFECTS


@pytest.mark.parametrize(("operand", "reached"), [("k", "k"), ("T(a,b)", "a")])
def test_a_skipped_nop_drops_the_selector_above_it(operand, reached):
    sketch = Sketch()
    node = sketch.item(sketch.op("Reshape", (sketch.read(operand),), PAIR), 1, TENSOR)
    call = "VisitKernelWithReturnType", node, 0, True, ("MakeTuple",)
    assert sketch.answers(AnfAlgo, call, settings=Settings("Ascend")) == [(sketch.named[reached], 0)]


def test_previous_outputs():
    sketch = Sketch()
    a, k = sketch.named["a"], sketch.named["k"]
    add = sketch.op("Add", (a, sketch.read("D(G(k,1),z)")), TENSOR)
    concat = sketch.op("Concat", (pair := sketch.read("T(a,b)"),), TENSOR)
    negation = sketch.op("Neg", (reshape := sketch.op("Reshape", (a,), TENSOR),), TENSOR)
    asked = [
        (add, 1, False),
        (concat, 0, False),
        (negation, 0, False),
        (negation, 0, True),
        (sketch.read("G(k,1)"), 7, False),
    ]
    answers = sketch.answers(AnfAlgo, *(("GetPrevNodeOutput", *args) for args in asked), settings=Settings("Ascend"))
    assert answers == [(k, 1), (pair, 0), (reshape, 0), (a, 0), (k, 1)]


@pytest.mark.parametrize(
    ("before", "sound", "upstream"),
    [
        ("c=Cast(w) x=Op() y=Op(c)", "xcy", "xcy"),
        ("c=Cast(w) d=Cast(w) x=Op() y=Op(c,d)", "xdcy", "xdcy"),
        ("c=Cast(w) x=Op() m=ApplyMomentum(c) y=Op(c)", "cxmy", "cxmy"),
        ("a=Op() d=Cast(a) x=Op() y=Op(d)", "adxy", "adxy"),
        ("c=Cast(w) s=Op(T) y=Op(c)", "csy", "scy"),
        ("c=Cast(w) s=Assign(w,w) y=Op(c)", "csy", "scy"),
        ("p=Pull() a=Op() q=Pull() b=Op()", "abpq", "abpq"),
    ],
)
def test_execution_order(before, sound, upstream):
    sketch = Sketch()
    weight, nodes = sketch.parameter(TENSOR), {}
    for name, op, args in re.findall(r"(\w)=(\w+)\((.*?)\)", before):
        args = [sketch.tuple_of([nodes["c"]]) if arg == "T" else nodes.get(arg, weight) for arg in args[::2]]
        nodes[name] = sketch.op(op, args, TENSOR)
    call = ("ReorderPosteriorExecList" if "Pull" in before else "ReorderExecList", tuple(nodes.values()))
    for algo, after in ((AnfAlgo, sound), (Upstream, upstream)):
        assert sketch.answers(algo, call) == [tuple(map(nodes.get, after))]


@pytest.mark.parametrize("algo", [AnfAlgo, Upstream])
def test_what_mindspores_unit_test_pins(algo):
    sketch = Sketch()
    a, b, c = (sketch.named[name] for name in "abc")
    x, weight, value = sketch.parameter(TENSOR), sketch.add(Parameter(TensorValue(), TENSOR)), sketch.scalar(1)
    pair, item, depend = map(sketch.read, ("T(a,b)", "G(T(a,b),1)", "D(a,b)"))
    add = sketch.op("Add", (x, x), TENSOR, {"key": Attr("string", "old")})
    five, none = sketch.op("Op", (), TupleType((TENSOR,) * 5)), sketch.op("Op", (), NoneType())
    mixed = sketch.op("Op", (), TupleType((TENSOR, NoneType(), TENSOR)))
    dtypes, dims = ("int32", "bool", "float16"), ((1,), (2, 3), ())
    facts = [
        *((("VisitKernel", node, 0), (node, 0)) for node in (value, x, a)),
        *(
            (("VisitKernel", node, at), (to, 0))
            for node, at, to in ((pair, 0, a), (pair, 1, b), (item, 0, b), (depend, 0, a))
        ),
        (("GetCNodePrimitive", add), sketch.module().primitive_of(add)),
        (("GetCNodeName", add), "Add"),
        (("SetNodeAttr", "key", "string", "new", a), None),
        (("CopyNodeAttr", "key", None, a, add), None),
        (("GetNodeAttr", add, "key", "string"), "new"),
        (("SetNodeAttr", "key", "string", "newer", b), None),
        (("CopyNodeAttrs", b, add), None),
        (("GetNodeAttr", add, "key", "string"), "newer"),
        (("EraseNodeAttr", "key", add), None),
        (("GetNodeAttr", add, "key", "string"), ERROR),
        (("GetInputTensorNum", add), 2),
        *((("GetOutputTensorNum", node), count) for node, count in ((five, 5), (none, 0), (a, 1))),
        *(
            (("GetOutputInferShape", node, 0, None), shape)
            for node, shape in ((x, (2,)), (a, (2,)), (value, ()), (none, ()))
        ),
        (("GetOutputInferShape", a, 1, None), ERROR),
        *((("GetOutputInferShape", mixed, at, None), shape) for at, shape in enumerate(((2,), (), (2,), ERROR))),
        *(
            (("GetOutputInferDataType", five, at, None), dtype)
            for at, dtype in ((0, "float32"), (4, "float32"), (5, ERROR))
        ),
        (("GetPrevNodeOutputInferShape", add, 1), (2,)),
        (("GetPrevNodeOutputInferDataType", add, 1), "float32"),
        (("GetPrevNodeOutputInferShape", add, 2), ERROR),
        (("GetPrevNodeOutputInferDataType", add, 2), ERROR),
        (("SetOutputInferTypeAndShape", dtypes, dims[:1], none), ERROR),
        (("CopyAbstract", mixed, c), None),
        (("GetOutputTensorNum", c), 3),
        (("IsParameterWeight", weight), True),
        *((("GetAllFatherRealNode", node, ()), ((node,), (node,))) for node in (value, x, a)),
        (("GetAllFatherRealNode", depend, ()), ((a, b), (a, b, depend))),
    ]
    for count in (0, 1, 3):
        facts += [(("SetOutputInferTypeAndShape", dtypes[:count], dims[:count], none), None)]
        facts += [(("GetOutputTensorNum", none), count)]
        facts += [(("GetOutputInferShape", none, at, None), dims[at]) for at in range(count)]
        facts += [(("GetOutputInferDataType", none, at, None), dtypes[at]) for at in range(count)]
    for bad in (x, None):
        failing = [("GetCNodeName", bad), ("SetNodeAttr", "key", "bool", True, bad), ("EraseNodeAttr", "key", bad)]
        failing += [
            ("CopyNodeAttr", "key", None, a, bad),
            ("CopyNodeAttr", "key", None, bad, a),
            ("GetInputTensorNum", bad),
        ]
        failing += [("CopyNodeAttrs", a, bad), ("CopyNodeAttrs", bad, a), ("GetPrevNodeOutputInferShape", bad, 0)]
        facts += [(call, ERROR) for call in (*failing, ("GetPrevNodeOutputInferDataType", bad, 0))]
    on_null = [
        (name, None) for name in ("GetCNodePrimitive", "GetNodeDebugString", "GetOutputTensorNum", "IsParameterWeight")
    ]
    on_null += [
        ("VisitKernel", None, 0),
        ("GetOutputInferShape", None, 0, None),
        ("SetOutputInferTypeAndShape", (), (), None),
    ]
    facts += [(call, ERROR) for call in on_null]
    calls = [call for call, _ in facts]
    assert list(zip(calls, sketch.answers(algo, *calls), strict=True)) == facts


def test_the_example_exchange_is_the_oracles():
    request, reply = re.findall(r"```json\n(.*?)```", RULES, re.DOTALL)
    assert AnfAlgo.play(msgspec.json.decode(request, type=Script)) == msgspec.json.decode(reply, type=Answers)
