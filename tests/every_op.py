"""Small programs with blocks that have every op between them, for testing exporters."""

from msgspec.structs import replace

from anfcheck.oracle.programs.structured import DONATED
from anfcheck.oracle.runtime.run import run_structured
from anfcheck.strategies.blocks.parser import parse

TEXTS = {
    "tensors": """
def main(n, a: Tensor[2, 3]):
    b = update(a, slice(a, n, axis=1, bounds=(1, 2)) * 7, n, axis=1, start=(0,))
    i = n + 1
    while 0 < i:
        i, b = i - 1, b * 3 + i
    c = update(b, slice(tensor([[9, 8, 7], [6, 5, 4]]), axis=0, bounds=(1, 2)), axis=0, start=(0,))
    k = select(n == 1, sum(b), reshape(slice(reshape(a, shape=(6,)), axis=0, bounds=(2, 3)), shape=()))
    if select(n < 1, True, k < 0):
        j = k
    else:
        j = n
    return reshape(transpose(c, order=(1, 0)), shape=(6,)), concat(a, b % 5, axis=0), j
main(1, tensor([[1, 2, 3], [4, 5, -6]]))
main(0, tensor([[-1, 2, 3], [4, 5, 6]]))
""",
    "floats": """
def main(n, x: float, a: FloatTensor[2, 3]):
    b = reverse(a @ transpose(a, order=(1, 0)), axis=1) - x
    c = broadcast(sum_axis(a, axis=0), shape=(2, 3)) * select(x < 2.0, x, 3.0)
    d = gather(a, tensor([[2, 0], [1, 1]]), axis=1) + gather(gather(a, n, axis=0), n, axis=0)
    return b, c, d, broadcast(x, shape=(2,)), sum_axis(sum_axis(a, axis=1), axis=0)
main(1, 1.0, tensor([[1.0, 2.0, 3.0], [4.0, 5.0, -6.0]]))
main(0, 5.0, tensor([[-1.0, 2.0, 3.0], [4.0, 5.0, 7.0]]))
""",
    "scans": """
def main(x: float, a: FloatTensor[3, 2], b: FloatTensor[3]):
    c = []
    for d, y in zip(a, b):
        c.append(d * x)
        x = x + y
    e = []
    for z in reversed(b):
        e.insert(0, z * x)
        x = x - z * 2.0
    return x, c, e
main(2.0, tensor([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]), tensor([7.0, 8.0, 10.0]))
""",
    "weights": """
w0 = 5
w1 = tensor([1, 2, 3])
w2 = 2.0
def main(n, x: float):
    old = load(w1)
    i = 0
    while i < n:
        assign(w0, load(w0) + i)
        i = i + 1
    assign(w1, update(old, reshape(load(w0), shape=(1,)), n, axis=0, start=(0,)))
    return old * 2, x * load(w2)
main(2, 3.0)
main(1, 4.0)
""",
    "calls": """
w0 = 5
def f(n, a: Tensor[2]) -> tuple[int, Tensor[2]]:
    return assign(w0, load(w0) * n), a + n
def main(n, a: Tensor[2]):
    i, b = f(n, a)
    j, c = f(i, b)
    return j, c
main(2, tensor([1, 2]))
main(-1, tensor([3, 4]))
""",
    "case": """
def main(n):
    match n:
        case 0 | -2:
            i = n + 7
        case 1 | -1:
            i = n * n
    return i
main(0)
main(-1)
main(-2)
""",
    "gradients": """
# gradients: yes
w0 = tensor([2.0, 3.0])
def main(n, x: float, a: FloatTensor[2]):
    while 0 < n:
        n, a = n - 1, a * load(w0) + x
    return a, n, x * x
main(2, 3.0, tensor([1.0, -2.0]))
""",
}
PROGRAMS = {name: parse(f"# form: blocks{text}") for name, text in TEXTS.items()}


def assert_right(compiler, request, *spellings):
    """Everything in the reply, the caller's buffers included."""
    request = replace(request, spellings=spellings or request.spellings)
    expected = run_structured(request).steps
    if DONATED in request.spellings:
        expected = tuple(replace(step, inputs=None) for step in expected)
    assert compiler.run_structured(request).steps == expected
