"""New values from old ones, in a few instructions. Most would be wrong if they were computed in place."""

from ....oracle.programs.kernel_types import with_axis
from ....oracle.programs.model import dtype_of, shape_of, size_of
from ....oracle.programs.structured import Value
from .draft import INT_MAX, WIDE
from .kernels import WAYS, any_axis, element_type, may_multiply, one_of, put, reshaped, usable, window
from .scope import Scope


def same(_: Scope, source: Value) -> Value:
    return source


def elementwise(scope: Scope, source: Value) -> Value:
    """A backward pass needs the operands of a product, so with gradients those are common."""
    return one_of(scope, source, "add", "sub", "mul", *["mul"] * ("gradient" in scope.draft.able))


def overlapping(scope: Scope, target: Value, twin: Value | None = None) -> Value:
    """An update from a window of the target that overlaps the place where it goes. `twin` has the same contents."""
    pick, axis = scope.pick, any_axis(scope, target, 3)
    whole = shape_of(target.type)[axis]
    length = max(1, whole - 1)
    source = twin if twin and twin.type == target.type and pick.chance(0.4) else target
    origin, start = pick.among(((0, whole - length), (0, whole - length), (whole - length, 0)))
    if scope.draft.sometimes("dynamic-slice", 0.45):
        moving = scope.index(whole - length + 1)
        reads_there = pick.chance(0.5)
        part = scope.add("slice", source, *[moving] * reads_there, value=axis, dims=(0, length))
        offset, start = ([], start) if reads_there else ([moving], 0)
    else:
        part, offset = scope.add("slice", source, value=axis, dims=(origin, origin + length)), []
    match pick.weighted({"as it is": 5, "computed": 4, "reversed": "reverse" in scope.draft.able}):
        case "computed":
            part = scope.add(pick.among(("add", "sub")), part, scope.small(element_type(part)))
        case "reversed":
            part = scope.add("reverse", part, value=axis)
    return scope.add("update", target, part, *offset, value=axis, dims=(start,))


def updated(scope: Scope, target: Value) -> Value:
    """A part is replaced: by something else, or by what is computed from a part of the same size."""
    if scope.pick.chance(0.75):
        return WAYS["update"](scope, target)
    axis = any_axis(scope, target)
    return put(scope, target, elementwise(scope, window(scope, target, axis, 1)), axis)


def reordered(scope: Scope, source: Value) -> Value:
    """Each element of the result depends on others of the source than the one in its place."""
    pick, shape = scope.pick, shape_of(source.type)
    ops = ("transpose", "transpose", "reverse", "matmul", "gather", "gather", "sum_axis", "sum_axis", "broadcast")
    op = pick.among(usable(scope, source, ops[2:] if len(shape) < 2 else ops) or ["sum"])
    made = WAYS[op](scope, source)
    if size_of(made.type) == size_of(source.type) and pick.chance(0.3 if op in ("matmul", "gather") else 0.85):
        return scope.add(pick.among(("add", "sub")), *pick.shuffled([source, reshaped(scope, made, shape)]))
    lower = shape_of(made.type)
    if not lower:
        return scope.add("add", source, made)
    if lower == shape[1:] and scope.draft.sometimes("broadcast", 0.7):
        return scope.add("add", source, scope.add("broadcast", made, dims=shape))
    return made


def joined(scope: Scope, source: Value) -> Value:
    """A concat: of the source's two ends in the other order, or of the source and more, which may then be written."""
    pick, axis = scope.pick, any_axis(scope, source)
    length = shape_of(source.type)[axis]
    if length > 1 and pick.chance(0.4):
        cut = pick.between(1, length - 1)
        ends = [scope.add("slice", source, value=axis, dims=bounds) for bounds in ((cut, length), (0, cut))]
        return scope.add("concat", *ends, value=axis)
    made = WAYS["concat"](scope, source)
    if pick.chance(0.5):
        return made
    return overlapping(scope, made) if pick.chance(0.4) else scope.add("add", made, scope.small(element_type(made)))


def viewed(scope: Scope, source: Value) -> Value:
    """Of the same type, and such that an implementation need not copy it."""
    made = one_of(scope, source, "transpose", "transpose", "reverse", "reshape")
    return reshaped(scope, made, shape_of(source.type))


def changed(scope: Scope, source: Value) -> Value:
    """Another value of the same type, which depends on the source."""
    if source.type == "int":
        return mixed(scope, source, scope.some("int") if scope.pick.chance(0.5) else scope.constant("int"))
    if not shape_of(source.type):
        return elementwise(scope, source)
    way = scope.pick.weighted({elementwise: 5, updated: 3, overlapping: 2, reordered: 4, joined: 1})
    made = fitted(scope, way(scope, source), source)
    return viewed(scope, made) if scope.pick.chance(0.15) else made


def fitted(scope: Scope, value: Value, like: Value) -> Value:
    """A value of the type of `like`. One that is a part of it is put back."""
    have, wanted = shape_of(value.type), shape_of(like.type)
    if size_of(value.type) == size_of(like.type):
        return reshaped(scope, value, wanted)
    for axis, length in enumerate(wanted if len(have) == len(wanted) else ()):
        if with_axis(have, axis, length) == wanted:
            return put(scope, like, value, axis) if have[axis] < length else window(scope, value, axis, length)
    return absorbed(scope, like, value)


def mixed(scope: Scope, first: Value, second: Value) -> Value:
    """Of two ints. The first is scaled, so their order shows; by an odd number, so wrapping around loses nothing."""
    pick, modulus = scope.pick, scope.draft.modulus
    factor = pick.size(3, INT_MAX) | 1 if scope.draft.sometimes(WIDE, 0.15) else pick.among((3, 5, -3, 7))
    made = scope.add(pick.among(("add", "sub")), scope.add("mul", first, scope.literal(factor)), second)
    return scope.add("mod", made, value=modulus) if modulus and (scope.rounds > 1 or modulus < 1000) else made


def absorbed(scope: Scope, value: Value, extra: Value) -> Value:
    """The value, made to depend on the extra one too, unless only one of them holds floats."""
    if dtype_of(value.type) != dtype_of(extra.type):
        return value
    if size_of(extra.type) == size_of(value.type):
        extra = reshaped(scope, extra, shape_of(value.type))
    elif shape_of(extra.type):
        is_weighed = scope.rounds == 1 and may_multiply(scope)
        extra = scope.add("sum", scope.add("mul", extra, scope.constant(extra.type)) if is_weighed else extra)
    return mixed(scope, value, extra) if value.type == "int" else scope.add("add", value, extra)
