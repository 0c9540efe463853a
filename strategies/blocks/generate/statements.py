"""The random part of a program."""

from collections.abc import Callable

from ....oracle.programs.model import shape_of
from ....oracle.programs.structured import Value, ValueType
from .control import Arm, Carrier, Range, Scan, While, any_call, any_loop
from .draft import BRANCH, CALL, INT_MAX, MOST_ROUNDS, WIDE
from .kernels import WAYS, one_of, usable
from .scope import Scope
from .writes import absorbed, changed, elementwise, same, updated, viewed


def statements(scope: Scope, probability: float = 0.5) -> None:
    """One after another, each with this probability, while the fuel lasts."""
    while scope.draft.fuel > 0 and scope.pick.chance(probability):
        statement(scope)


def statement(scope: Scope) -> None:
    draft, able = scope.draft, scope.draft.able
    draft.fuel -= 1
    may_loop = _may_branch(scope) and scope.rounds <= MOST_ROUNDS and ("loop" in able or "scan" in able)
    kinds: dict[Callable[[Scope], None], int] = {
        _kernels: 5,
        _fork: 1 + 2 * ("gradient" in able),
        _branch: 4 * _may_branch(scope),
        _loop: 6 * may_loop,
        _call: 3 * (CALL in able),
        _load: "weight-read" in able,
        _assign: 3 * ("weight-assign" in able),
    }
    scope.pick.weighted(kinds)(scope)


def _data_type(scope: Scope) -> ValueType:
    return scope.pick.among(scope.draft.types)


def _kernels(scope: Scope) -> None:
    """A short chain of any kernels. It often starts with a view, whose layout the next one must heed."""
    pick, source = scope.pick, scope.some(_data_type(scope))
    if source.type == "int" and scope.draft.sometimes(WIDE, 0.2):  # A product that no float holds exactly.
        large = scope.add("add", source, scope.literal(pick.between(INT_MAX // 4, INT_MAX // 2)))
        source = scope.add("mul", large, scope.add("add", large, scope.literal(1)))
    if pick.chance(0.5):
        source = one_of(scope, source, "transpose", "slice", "reverse", "broadcast")
    for _ in range(pick.between(1, 3)):
        made = WAYS[pick.among(usable(scope, source))](scope, source)
        if made.type != "bool":
            source = made
        elif _may_branch(scope):
            _branch(scope, made)
    scope.values.append(source)
    if not pick.chance(0.08):
        scope.keep(source)


def _fork(scope: Scope) -> None:
    """A computed value has just two uses, of which only the later may take its buffer."""
    shared = elementwise(scope, scope.take(scope.draft.types[0]))
    scope.offer(elementwise(scope, shared))
    scope.offer(updated(scope, shared) if shape_of(shared.type) and scope.pick.chance(0.5) else changed(scope, shared))


def _may_branch(scope: Scope) -> bool:
    return BRANCH in scope.draft.able and scope.depth < scope.draft.support.cap("max_nesting", 4)


def _branch(scope: Scope, condition: Value | None = None) -> None:
    pick = scope.pick
    arm = Arm(
        scope, condition or (scope.condition() if pick.chance(0.5) else None), lambda other: statements(other, 0.3)
    )
    statements(arm)
    for _ in range(pick.between(not arm.pending, 2)):
        value = arm.some(_data_type(scope))
        arm.keep(pick.weighted({changed: 3, same: 2, viewed: 2})(arm, value))
    arm.close()


def _loop(scope: Scope) -> None:
    pick, body = scope.pick, Range(scope) if scope.draft.sometimes("loop", 0.3) else any_loop(scope)
    if isinstance(body, Scan) and scope.draft.fits(shape_of(body.stacked(type_ := _data_type(scope)))):
        body.offer(body.any_row(type_))
    carry_through(body)
    if isinstance(body, While) and not body.stride and pick.chance(0.1):  # The number of rounds depends on the data.
        body.stride = body.add("add", body.add("mod", body.some("int"), value=2), body.literal(1))
    results = list(body.close().values())
    if pick.chance(0.2):
        _branch(scope, scope.condition(results[0]))


def _call(scope: Scope) -> None:
    function = any_call(scope)
    carry_through(function)
    function.close()


def carry_through(body: Carrier) -> None:
    """Parameters that may start as one value or as constants, trade places, end as one value, or be ignored."""
    pick, outer, type_ = body.pick, body.outer, _data_type(body)
    starts_constant = pick.chance(0.45 if "gradient" in body.draft.able else 0.2)
    firsts = [outer.constant(type_) if starts_constant else outer.take(type_)]
    for _ in range(pick.weighted({0: 1 if starts_constant else 3, 1: 4, 2: 2})):
        if pick.chance(0.25):
            firsts.append(firsts[-1])
        else:
            firsts.append(outer.constant(type_) if starts_constant else outer.some(type_, avoid=firsts))
    carried = [body.carry(first) for first in firsts]
    body.values += carried
    if type_ == "int" and (counter := body.counter()):
        body.values.append(counter)
    statements(body, 0.35)
    sources = [*carried[1:], carried[0]] if pick.chance(0.6) else carried
    if len(carried) > 1 and pick.chance(0.7 if starts_constant else 0.1):  # A queue, into which something new comes.
        new = absorbed(body, pick.among(carried), body.some(type_, avoid=carried))
        body.nexts.update(zip(carried, [*carried[1:], new], strict=True))
        return
    changing, nexts = pick.below(len(carried) + (len(carried) > 1)), list[Value]()
    for place, source in enumerate(sources):
        others = {"same": 5, "view": 2, "changed": 3, "shared": 2 * bool(nexts), "outside": 1, "select": 1}
        match "changed" if place == changing and not pick.chance(0.1) else pick.weighted(others):
            case "changed":
                source = changed(body, source)
                if body.pending and body.pending[-1].type == type_:
                    source = absorbed(body, source, body.pending.pop())
            case "view":
                source = viewed(body, source)
            case "shared":
                source = nexts[-1]
            case "outside":
                source = outer.some(type_) if pick.chance(0.5) else body.constant(type_)
            case "select":
                source = one_of(body, source, "select")
        nexts.append(source)
    body.nexts.update(zip(carried, nexts, strict=True))


def _stored_type(scope: Scope, allows: Callable[[ValueType], bool]) -> ValueType:
    type_ = _data_type(scope)
    return type_ if allows(type_) else "int"


def _load(scope: Scope) -> None:
    _offer_weight(scope, scope.draft.weight(_stored_type(scope, scope.draft.may_store)))


def _offer_weight(scope: Scope, weight: int) -> None:
    loaded = scope.load(weight)
    scope.offer(one_of(scope, loaded, "slice", "transpose", "reshape") if scope.pick.chance(0.6) else loaded)


def _assign(scope: Scope) -> None:
    """Most often the weight's old value goes into its new one, as in a cache of which one row is replaced."""
    pick, draft = scope.pick, scope.draft
    type_ = _stored_type(scope, draft.may_assign)
    weight, reads = draft.weight(type_), draft.sometimes("weight-read", 0.8)
    old = scope.load(weight) if reads else scope.some(type_)
    arm = Arm(scope) if _may_branch(scope) and pick.chance(0.35) else None
    inner = arm or scope
    change = same if not reads else updated if shape_of(type_) and pick.chance(0.6) else changed
    inner.offer(*pick.some([inner.assign(weight, change(inner, old))], 0.15))
    if arm:
        arm.close()
    scope.offer(*pick.some([old], 0.6))
    if draft.sometimes("weight-read", 0.5):
        _offer_weight(scope, weight)
