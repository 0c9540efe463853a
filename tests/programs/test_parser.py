"""The notation is read back: all that is printed, what a person would add, and with a line for every error."""

import random
import re

import pytest

from anfcheck.conformance.formats import programs
from anfcheck.oracle.data import Invalid
from anfcheck.strategies.operation import Support
from anfcheck.strategies.runtime.families import PROGRAMS, SCHEDULES, STRUCTURED
from anfcheck.strategies.runtime.parser import parse_request
from anfcheck.strategies.runtime.validate import expected
from support import cases


@pytest.fixture(autouse=True)
def endless_loops_end_soon(monkeypatch):
    monkeypatch.setattr("anfcheck.strategies.runtime.validate.BUDGET", 50_000)


@pytest.mark.parametrize("family", [PROGRAMS, SCHEDULES])
def test_what_is_shown_is_read_back(family):
    for case in cases(family, 25):
        read = parse_request(text := family.show(case))
        family.validate(read)
        assert expected(read).answers == expected(case).answers, text
        assert (read.steps, read.schedule, read.delivery, read.trace) == (
            case.steps,
            case.schedule,
            case.delivery,
            case.trace,
        )
        assert family.operation.needs(*family.requests(read)) == family.operation.needs(*family.requests(case)), text


def test_an_item_of_a_tuple_of_functions_is_not_read_back_as_a_switch_layer():
    case = parse_request("def f(n):\n    return n\ndef main(n):\n    t = (f, f)\n    return t[1](n)\nmain(3)")
    read = parse_request(PROGRAMS.show(case))
    assert [node.op for node in read.program.functions[0].nodes][-3:] == ["tuple", "item", "call"]


def test_what_a_person_would_write():
    case = parse_request("""
        count = 0
        def main(n, a: Tensor[2]) -> tuple[int, Tensor[2]]:
            if n > 100:
                return (0, a)
            i, x, y = 0, 0, 1
            while i < n:  # Fibonacci
                x, y = y, x + y
                if x % 2 == 0:
                    a += x
                    assign(count, load(count) + 1)
                i += 1
            return (x, a)
        main(6, tensor([1, 2]))
        main(101, tensor([3, 4]))
    """)
    assert [(each.values, each.weights) for each in expected(case).answers] == [((8, 11, 12), (2,)), ((0, 3, 4), (2,))]


def test_the_family_follows_the_adapter():
    text = "def main(n): return n\r\nmain(1)\r\n"
    plain, scheduled = programs.parse(text), programs.parse(f"{text}#Schedule : 1 2")
    assert plain.fitted({"run_structured": Support()}).family is STRUCTURED
    assert plain.fitted({"run_structured": Support(), "run_program": Support()}).family is PROGRAMS
    assert (scheduled.family, scheduled.case.schedule) == (SCHEDULES, (1, 2))
    assert programs.parse(f"  | # Form: blocks\n{text}").family is STRUCTURED


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return n +", "line 3: invalid syntax"),
        ("return m", "line 3: `m` is not defined"),
        ("return w", r"line 3: a weight is read as load\(w\)"),
        ("return load(v)", "line 3: `v` is no weight"),
        ("return n / 2", "line 3: `n / 2` is not an expression of a program"),
        ("return n % n", "line 3: `n` must be a plain integer"),
        ("return 1.5", "line 3: `1.5` must be a plain integer"),
        ("return 4294967296", "line 3: an integer must fit in int32"),
        ("return main(n)", "line 3: `main` is the root"),
        ("return n(1)", "line 3: `n` is int, not a function"),
        ("return (n, n)", r"line 2: `main` returns tuple\[int, int\], so its `def` needs `-> tuple\[int, int\]`"),
        ("return sum(tensor([[1], [2, 3]]))", "line 3: the rows of a tensor must have one length"),
        ("return slice(n, 0)", r"line 3: .* must have the form slice\(\.\.\., axis="),
        ("n = 1", "line 2: every way through a function must end in a `return`"),
        ("if n: n = 1|return n", "line 3: the condition `n` must be a bool"),
        ("if n < 1: x = 1|return x", "line 3: `x` is used after this, but not set on every way"),
        ("if n < 1: n = True|return n", "line 3: one way gives bool, and the other int"),
        ("while n < 1: return n|return n", "line 3: there can be no `return` within a `while`"),
        ("while n < 1: n = True|return n", "line 3: `n` must stay int"),
        ("del n", "line 3: `del n` is no assignment"),
        ("for i in n: pass", "line 3: only a program with blocks has `for`.* begins with the line `# form: blocks`"),
        ("return n @ n", "line 3: only a program with blocks has `matmul`"),
        ("return 2.0", "line 3: only a program with blocks has floats"),
        ("while 0 < n: n = n|return n", "does not end within"),
        ("return n|# schedule: 1 x", "line 4: after `# schedule:` there must be integers"),
        ("return " + "n + " * 5000 + "n", "nested too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_an_error_names_its_line_and_cause(body, message):
    lines = ["w = 1", "def main(n):", *(f"    {line}" for line in body.split("|")), "main(1)"]
    with pytest.raises(Invalid, match=message):
        parse_request("\n".join(lines))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "must call the root"),
        ("\0", "null bytes"),
        ("main(1)", "line 1: every step must call one function that is defined here"),
        ("import os\nmain(1)", "line 1: `import os` is no weight"),
        ("def main(n): return n\nmain(1, 2)", r"line 2: `main` takes \(int\)"),
        ("def main(n: str): return n\nmain(1)", "line 1: `str` is not int, bool"),
        ("def main(n): return n\ndef main(n): return n\nmain(1)", "line 2: `main` is defined twice"),
    ],
)
def test_errors_outside_functions(text, message):
    with pytest.raises(Invalid, match=message):
        parse_request(text)


def test_a_damaged_text_is_read_or_refused():
    pick, refused = random.Random(0), 0
    for case in sorted(cases(PROGRAMS, 30), key=PROGRAMS.size)[:15]:
        words = re.split(r"(\w+)", PROGRAMS.show(case))
        for _ in range(20):
            damaged = list(words)
            damaged[pick.randrange(1, len(words), 2)] = pick.choice(words[1::2])
            try:
                parse_request("".join(damaged))
            except Invalid:
                refused += 1
    assert 150 < refused < 290
