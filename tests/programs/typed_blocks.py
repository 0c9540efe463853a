"""A program with blocks in which every construct of the notation occurs."""

EVERYTHING = """\
# form: blocks
# spellings: by-count donated
# gradients: yes
w0 = 5
w1 = tensor([1.0, -2.0])
def f(n, x: float) -> tuple[float, bool]:
    return x * x, n < 1
def main(n, a: FloatTensor[3, 2], x: float):
    v1, v2 = f(assign(w0, (n - (1 - n)) % 3), x)
    b = load(w1)
    v3 = []
    for c, d in zip(reversed(a), reversed(reverse(a, axis=0))):
        v3.insert(0, b * c)
        b = b + d
    match n:
        case 0 | -2:
            v4 = transpose(v3, order=(1, 0)) @ a
        case 1 | -1:
            sum(b)
            v4 = slice(a, n, axis=0, bounds=(0, 2))
    i, y, z = 0, v1, 2.0
    while True:
        v5 = i + 1
        if not v5 * v5 < 5:
            break
        if v2:
            v6 = y
        else:
            v6 = -1.0
        i, y, z = i + 1, z, v6
    return v4, z, z
main(0, tensor([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]), 2.0)
main(1, tensor([[6.0, 5.0], [4.0, 3.0], [2.0, 1.0]]), -3.0)"""
