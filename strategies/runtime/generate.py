"""Requests: a program, its further steps, and a schedule.

A schedule is a short list that repeats, or a long one recorded from a policy that drives the reference network.
A list of choices cannot say "hold this actor back", since the positions of the moves shift. A policy can, because it
sees the moves. To a runtime with other actors, a recorded list is one more arbitrary schedule.
"""

from collections import defaultdict
from collections.abc import Hashable
from itertools import count
from random import Random

from msgspec.structs import replace

from ...oracle.programs.model import Program
from ...oracle.runtime.delivery import Chooser
from ...oracle.runtime.linker import Network
from ...oracle.runtime.model import RunRequest
from ...oracle.runtime.run import Execution
from ..blocks.generate import structured_requests
from ..blocks.lifting import lifted
from ..choices import Choices, composite
from ..operation import Support
from ..programs.dimensions import ELEMENTS, RANK, STEPS
from ..programs.features import FEATURES, HIGHER_ORDER_FEATURES, RUNTIME_ONLY_FEATURES
from ..programs.generate.detours import with_detours
from ..programs.generate.programs import runs
from .operations import RUN_PROGRAM, SCHEDULE_LENGTH
from .validate import expected

Schedule = tuple[int, ...]

LAST = 720_719
"""One less than a multiple of every number up to 16, so it picks the last of that many moves."""

SPEEDS = (1, 0.1, 0.005)

STOCK: tuple[Schedule, ...] = ((LAST,), (1,), (LAST - 1,), (LAST, 0), (LAST, LAST, 1), (LAST, LAST - 1), (2, 1, 0))
"""Very different orders, each of which means much the same in any program."""

_IN_BOTH_FORMS = ("steps", "loop", "switch-layer", "select", "weight-read", "weight-assign", *RUNTIME_ONLY_FEATURES)
_LIFTED = 0.15
"""The share of programs that are drawn as blocks. Only those have tensors."""
_DETOURED = 0.5
_ATTEMPTS_TO_LIFT = 12
_CARRIED_OVER = ("weight-read", "weight-assign")


@composite
def requests(pick: Choices, support: Support, with_effects: float = 0.2) -> RunRequest:
    """Weights are favoured: only they show the order of independent nodes, or what one step leaves to the next."""
    may_lift = any(map(support.has, RUNTIME_ONLY_FEATURES)) and not pick.stretch
    is_lifted = pick.stretched(RANK) or pick.stretched(ELEMENTS) or (may_lift and pick.chance(_LIFTED))
    if is_lifted and (request := _lifted_request(pick, support)):
        return request
    effects = []
    if pick.chance(with_effects):
        # With an unused result a node may be only an effect, and selects put effects into different actors.
        effects = ["weight-read", "weight-assign", *pick.some(["unused-result", "select"])]
        effects += pick.some(HIGHER_ORDER_FEATURES, 0.8) if pick.chance(0.3) else ()
    steps = _steps(pick, support)
    offered = ("", *filter(support.has, FEATURES))
    pair = [pick.among(offered) for _ in range(1 + pick.chance(0.5))]  # So that every two features meet.
    favoured = (*effects, *pair, *_CARRIED_OVER * bool(pick.stretched(STEPS)))
    made = runs.build(pick, support, favoured=favoured, steps=steps, recursive=0.6 if pick.stretch else 0.92)
    return RunRequest(*made, trace=support.has("trace"))


def _lifted_request(pick: Choices, support: Support) -> RunRequest | None:
    """A program with blocks, as functions. That can need any first-order feature, so later attempts have no blocks."""
    features = tuple(filter(support.has, _IN_BOTH_FORMS))
    for attempt in range(_ATTEMPTS_TO_LIFT):
        limits = support.limits | ({"max_control_ops": 0, "max_call_sites": 0} if attempt > 1 else {})
        within = Support(features, limits)
        blocks = structured_requests.build(
            pick, within, smaller_by=4 * pick.below(2), one_result=not support.has("tuple")
        )
        request = RunRequest(lifted(blocks), blocks.steps[1:], trace=support.has("trace"))
        if RUN_PROGRAM.beyond(request, Support(support.features) if pick.stretch else support):
            continue
        return request if pick.stretch or not pick.chance(_DETOURED) else _detoured(pick, request, support)
    return None


def _detoured(pick: Choices, request: RunRequest, support: Support) -> RunRequest:
    def fits(program: Program) -> bool:
        return not RUN_PROGRAM.beyond(replace(request, program=program), support)

    return replace(request, program=with_detours(pick, request.program, fits))


def _steps(pick: Choices, support: Support) -> int:
    if pick.stretch or not (support.has("steps") and pick.chance(0.2)):
        return pick.stretched(STEPS) or 1
    return max(1, support.cap(STEPS.limit, 2 + len(pick.many(lambda: None, 0.2, 2))))


@composite
def scheduled_requests(pick: Choices, support: Support) -> RunRequest:
    if not pick.chance(0.3):  # To a schedule, a tensor is one more value.
        support = Support(tuple(name for name in support.features if name not in RUNTIME_ONLY_FEATURES), support.limits)
    request = requests.build(pick, support, with_effects=0.35)
    if support.has("pairwise") and pick.chance(0.3):
        request = replace(request, delivery="pairwise")
    schedule = build_schedule(pick, request)
    return replace(request, schedule=schedule[: support.cap(SCHEDULE_LENGTH.limit, len(schedule))])


def skewed(random: Random) -> Chooser:
    """Each actor or channel is fast, slow or very slow, so that some messages are held back for a long time."""
    speeds: dict[Hashable, float] = defaultdict(lambda: random.choice(SPEEDS))

    def choose(moves: list[Hashable]) -> int:
        weights = [speeds[move] for move in moves]
        left = random.random() * sum(weights)
        for position, weight in enumerate(weights):
            left -= weight
            if left < 0:
                return position
        return 0

    return choose


def pct(random: Random, depth: int, length: int) -> Chooser:
    """Probabilistic concurrency testing: the move of highest priority is always made.

    Priorities are random. At `depth` - 1 of the first `length` choices, the move that would be made drops below all.
    """
    priorities: dict[Hashable, float] = defaultdict(random.random)
    changes = {random.randrange(length) for _ in range(depth - 1)}
    clock = count(0)

    def choose(moves: list[Hashable]) -> int:
        if (now := next(clock)) in changes:
            priorities[max(moves, key=priorities.__getitem__)] = -1 - now
        return moves.index(max(moves, key=priorities.__getitem__))

    return choose


def record(request: RunRequest, policy: Chooser) -> Schedule:
    """The schedule under which the reference network makes the policy's moves."""
    choices = []

    def choose(moves: list[Hashable]) -> int:
        choices.append(policy(moves))
        return choices[-1]

    Execution(Network(request.program, request.delivery)).steps(request, choose)
    return tuple(choices)


def repeating(pick: Choices) -> Schedule:
    """Mostly the newest move, which starves the others; or mostly the oldest; or any."""
    usual, often = pick.among(((LAST, 0.9), (LAST, 0.6), (0, 0.6), (0, 0.0)))
    return tuple(usual if pick.chance(often) else pick.below(60) for _ in range(pick.between(1, 31)))


def build_schedule(pick: Choices, request: RunRequest) -> Schedule:
    if length := pick.stretched(SCHEDULE_LENGTH):
        return tuple(pick.below(60) for _ in range(length))
    kind = "repeating" if pick.stretch else pick.weighted({"repeating": 4, "skewed": 1, "pct": 1})
    if kind == "repeating":
        return repeating(pick)
    random = Random(pick.below(2**32))
    if kind == "skewed":
        return record(request, skewed(random))
    length = 16 * expected(request).calls + 1  # A call takes about 16 choices.
    return record(request, pct(random, pick.between(1, 4), length))
