"""The notation of programs with blocks shows just what is sent, and reads back."""

import random
import re
from itertools import count

import pytest
from programs.typed_blocks import EVERYTHING

from anfcheck.oracle.data import Invalid
from anfcheck.oracle.programs.structured_interpreter import Interpreter
from anfcheck.strategies.blocks.notation import show
from anfcheck.strategies.blocks.parser import parse
from anfcheck.strategies.blocks.validate import run_of
from anfcheck.strategies.runtime.families import STRUCTURED
from support import cases


def outline(function):
    """All of a function but its ids, and the places of its constants within their blocks."""
    numbers, names = count(), {}

    def defined(values):
        names.update((value.id, next(numbers)) for value in values)
        return [value.type for value in values]

    def block(inner):
        lines, constants = [defined(inner.parameters)], []
        for each in inner.instructions:
            if each.op == "constant":
                names[each.results[0].id] = each.results[0].type, each.elements
                constants.append(repr(names[each.results[0].id]))
            else:
                args, blocks = [names[arg] for arg in each.args], list(map(block, each.blocks))
                lines.append((each.op, args, each.value, each.dims, blocks, defined(each.results)))
        return lines, sorted(constants), [names[id] for id in inner.results]

    return block(function)


def test_what_is_shown_is_read_back_instruction_for_instruction():
    for case in cases(STRUCTURED, 60):
        read = parse(text := show(case))
        assert list(map(outline, read.functions)) == list(map(outline, case.functions)), text
        for name in ("steps", "weights", "types_of_weights", "gradients", "spellings"):
            assert getattr(read, name) == getattr(case, name)
        assert text.count("def ") == len(case.functions)


def test_every_construct_is_shown_as_it_was_typed():
    assert show(parse(EVERYTHING)) == EVERYTHING


def test_a_scan_computes_what_its_python_does():
    text = """\
def main(n, a: Tensor[3], b: Tensor[3]):
    v1 = []
    for i, j in zip(reversed(a), reversed(b)):
        v1.insert(0, n * i)
        n = n - j
    v2 = []
    for k in v1:
        v2.append(k + n)
    return n, v2
"""
    python = {"Tensor": {3: None}}
    exec(text, python)
    n, rows = python["main"](10, [1, 2, 3], [4, 5, 7])
    assert run_of(parse(text + "main(10, tensor([1, 2, 3]), tensor([4, 5, 7]))")).expected[0].values == (n, *rows)


def test_what_a_person_would_write():
    case = parse("""
        count = 0
        def main(n, a: Tensor[2]) -> tuple[int, Tensor[2]]:
            i, x, y = 0, 0, 1
            while n > i:  # Fibonacci
                x, y = y, x + y
                if x % 2 == 0:
                    a += x
                    assign(count, load(count) + 1)
                i += 1
            return (x, a)
        main(6, tensor([1, 2]))
    """)
    (answer,) = run_of(case).expected
    assert (answer.values, answer.weights) == ((8, 11, 12), (2,))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return m", "line 3: `m` has no value here"),
        ("return w", r"line 3: a weight is read as load\(w\)"),
        ("return assign(w, a)", r"line 3: `a` must be int, but is Tensor\[2\]"),
        ("return n + 1.0", r"line 3: `n \+ 1.0` is not well typed"),
        ("return 1.5", "line 3: `1.5` must be a plain integer"),
        ("return reverse(a)", r"line 3: .* must have the form reverse\(\.\.\., axis=\.\.\.\)"),
        ("return main(n, a)", "line 3: `main` is the root"),
        ("return (n, n) + n", r"line 3: `\(n, n\)` is 2 values"),
        ("n = 1", "line 3: a function's last line must be the `return`"),
        ("if n < 1: return n|return n", "line 3: .* only a function's last line is a `return`"),
        ("if n: n = 1|return n", "line 3: `n` must be bool"),
        ("if n < 1: x = 1|return x", "line 3: it needs a result"),
        ("if n < 1: n = True|return n", "line 3: one arm leaves `n` bool, and another int"),
        ("match n:|  case 1: n = 2|return n", r"line 3: arm 0 of this `match` must begin with `case 0 \| -1:`"),
        ("while n < 1: x = 1|return n", "line 3: a `while` must set a variable that had a value before it"),
        ("while n < 1: n = a|return n", "line 3: `n` must stay int"),
        ("for i in n: n = i|return n", "line 3: a `for` goes through one or more tensors"),
        ("for i, j in zip(a, reversed(a)): n = i|return n", "line 3: all the tensors of a `zip` are reversed"),
        ("b = []|for i in reversed(a): b.append(i)|return b", r"line 4: this `for` adds a row by b.insert\(0, row\)"),
        ("for i in a: b.append(i)|return b", r"line 3: `b` must be \[\] before"),
        ("return gather(a, 5, axis=0)", "do not lie on an axis"),
        ("return n|# gradients: maybe", "line 4: after `# gradients:` there must be yes or no"),
    ],
    ids=lambda value: value[:30],
)
def test_an_error_names_its_line_and_cause(body, message):
    lines = (f"    {line}" for line in body.split("|"))
    with pytest.raises(Invalid, match=message):
        parse("\n".join(["w = 1", "def main(n, a: Tensor[2]):", *lines, "main(1, tensor([1, 2]))"]))


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_a_damaged_text_is_read_or_refused(monkeypatch):
    monkeypatch.setattr(Interpreter.__init__, "__defaults__", (2_000,))  # The budget, so that endless loops end soon.
    pick, refused = random.Random(0), 0
    words = re.split(r"(\w+)", EVERYTHING)
    for _ in range(300):
        damaged = list(words)
        damaged[pick.randrange(1, len(words), 2)] = pick.choice(words[1::2])
        try:
            parse("".join(damaged))
        except Invalid:
            refused += 1
    assert 200 < refused < 295
