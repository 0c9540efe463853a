"""Named programs, for tests."""

from anfcheck.oracle.programs.model import Program
from anfcheck.strategies.programs.parser import parse

SOURCES = {
    "factorial": """
        def fact(n): return 1 if n < 1 else n * fact(n - 1)
        def main(n): return fact(n)
        main(4)
    """,
    "total": """
        def total(n): return n if n < 1 else total(n - 1) + n
        def main(n): return total(n)
        main(4)
    """,
    "fibonacci": """
        def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
        def main(n): return fib(n)
        main(5)
    """,
    "nested": """
        def f(n, x): return x + 1 if n < 1 else f(n - 1, f(n - 1, x) * 3) + n
        def main(n, x): return f(n, x)
        main(3, 5)
    """,
    "mutual": """
        def even(n): return 1 if n < 1 else odd(n - 1) * 3 + n
        def odd(n): return 2 if n < 1 else n - even(n - 1)
        def main(n): return even(n)
        main(5)
    """,
    "loop": """
        def loop(n, a, b): return a if n < 1 else loop(n - 1, b, a + b)
        def main(n): return loop(n, 0, 1)
        main(6)
    """,
    "layers": """
        def left(n): return walk(n - 1) + n
        def right(n): return walk(n - 1) * n
        def both(n): return walk(n - 1) - walk(n - 2)
        def walk(n): return 7 if n < 1 else [left, right, both][n % 3](n)
        def main(n): return walk(n)
        main(4)
    """,
    "tuples": """
        def f(n, t: tuple[int, int]) -> tuple[int, tuple[int, int]]:
            if n < 1:
                return (n, (t[1], 5))
            r = f(n - 1, (t[1], t[0] + n))
            return (r[1][0] * 3 + t[0], (r[0] - n, r[1][1] + t[1]))
        def main(n) -> tuple[int, tuple[int, int]]: return f(n, (n, 2))
        main(3)
    """,
    "closures": """
        def scale(k, g: Callable[[int], int], x): return g(x) * 3 + k
        def shift(k, x): return x - k
        def chain(n, g: Callable[[int], int]) -> Callable[[int], int]:
            return g if n < 1 else partial(scale, g(n), chain(n - 1, partial(shift, n)))
        def main(n, x): return chain(n, partial(shift, x))(x)
        main(3, 11)
    """,
    "weights": """
        w = 5
        def f(n):
            if n < 1:
                return load(w)
            before = load(w)
            assign(w, before * 3 + n)
            r = f(n - 1)
            assign(w, load(w) - before)
            return r + before
        def main(n): return f(n)
        main(3)
    """,
}


def sample(name, *inputs):
    """One of `SOURCES`, on other inputs if any are given. The first input is the depth."""
    program = parse(SOURCES[name])
    return Program(program.functions, inputs or program.inputs, program.weights)
