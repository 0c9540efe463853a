"""`anfcheck plan`."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

import click

from ...oracle.data import Refusal
from ...oracle.somas import planner
from ...oracle.somas.model import Bytes, Plan, Problem
from ...properties.somas.optimum import RLIMIT, optimum
from ...properties.somas.quality import quality
from ...strategies.somas.bounds import lower_bounds, unbounded, with_capacities
from ...strategies.somas.families import PROBLEMS
from ...strategies.somas.operations import LARGEST
from ..common.errors import NoVerdict
from ..common.text import counted, one_line, shell_line
from ..formats.artefact import Artefact
from ..formats.cases import StoredCase, store
from ..formats.reading import Reading, read_all
from ..formats.stored import decode, read_leniently, require_apart, write_json, write_whole
from ..formats.tables import buffers as minimalloc_csv
from ..formats.tables.buffers import Dialect
from ..reports.terminal import say
from .flags import PATH, reading_flags
from .replacing import require_replaceable

MAX_TENSORS = 20_000
MAX_NODES = 40_000
"""The oracle's planner compares all pairs of tensors, and keeps all ancestors of each node."""


@click.command()
@click.argument("file", type=PATH)
@click.option("-o", "--output", type=PATH, metavar="OUT", help="Write the plan there: CSV if it ends in .csv, or JSON.")
@click.option("--capacity", type=click.IntRange(0, LARGEST), metavar="BYTES", help="The most that each arena may take.")
@click.option("--optimal", is_flag=True, help="Have z3 find the least footprint, and prove it.")
@click.option(
    "--effort",
    type=click.IntRange(1, 2**32 - 1),
    default=RLIMIT,
    metavar="N",
    help=f"The most work that z3 may do (its rlimit). Default: {RLIMIT}.",
)
@reading_flags
def plan(file: Path, output: Path | None, capacity: int | None, optimal: bool, effort: int, reading: Reading) -> int:
    """Plan memory with the oracle, and compare with the lower bound.

    FILE is an ONNX model, or any file that `check` reads a plan from; that plan is ignored. Exits 2 if no plan
    within the capacity is found, or if --optimal proves nothing; in that case the oracle's plan is still written.
    """
    if output is not None:
        require_apart(file, output)
    cases = dict(read_all([file], reading=reading))
    if len(cases) != 1:
        raise NoVerdict(f"{file} holds {len(cases)} cases; name one, such as {next(iter(cases), 'problem.csv')}")
    (artefact,) = cases.values()
    problem = _problem(file, artefact, capacity)
    dialect = reading.dialect
    as_csv = output is not None and output.suffix.lower() == ".csv"
    if as_csv:
        minimalloc_csv.require_fit(problem)
    elif output is not None:
        require_replaceable(output, file, _is_stored_plan)
    found, proved = _search(problem, effort if optimal else None)
    if output is not None:
        if as_csv:
            table = _csv(file, problem, found, dialect)
            require_replaceable(output, file, lambda old: old == table or _can_be_made_again(old, problem, dialect))
            write_whole(output, table)
        else:
            write_json(output, store(PROBLEMS, problem, [found]))
    say(f"{one_line(str(file))}: {counted(len(problem.tensors), 'tensor')}, {quality(problem, found)}")
    for note in artefact.notes:
        say(f"Note: {one_line(note, 600)}")
    if artefact.left_out:
        say(f"this plan leaves out {artefact.left_out}, so the least footprint of the model is not known")
    elif proved:
        say("this footprint is optimal: no legal plan is smaller")
    elif optimal:
        say(f"z3 could not prove a minimum within --effort {effort}; this is the oracle's plan")
    if output is not None:
        kept = dialect.flags() if as_csv and _table_in(file, dialect) else []
        say(shell_line(["anfcheck", "check", f"./{output}" if str(output).startswith("-") else str(output), *kept]))
    return 2 if artefact.left_out or (optimal and not proved) else 0


def _problem(file: Path, artefact: Artefact, capacity: int | None) -> Problem:
    problem = artefact.case
    if not isinstance(problem, Problem):
        raise NoVerdict(f"{file}: this is a case of {artefact.family.id}, not a memory planning problem")
    if len(problem.tensors) > MAX_TENSORS or len(problem.nodes) > MAX_NODES:
        raise NoVerdict(
            f"{file}: it has {len(problem.tensors):,} tensors and {len(problem.nodes):,} nodes, "
            f"and the oracle plans at most {MAX_TENSORS:,} and {MAX_NODES:,}"
        )
    return problem if capacity is None else with_capacities(problem, (capacity for _ in problem.capacities))


def _search(problem: Problem, effort: int | None) -> tuple[Plan, bool]:
    """A plan within the capacity, and whether it is proved to be the smallest. Without an effort, z3 is not asked."""
    bounds = lower_bounds(problem)
    if excess := _excess(problem, bounds):
        raise NoVerdict(f"does not fit: the lower bound is {excess[0]}, and the capacity is {excess[1]}")
    greedy = planner.plan(unbounded(problem))
    if list(greedy.heights) == bounds:
        return greedy, True
    try:
        if effort is not None and (best := optimum(problem, rlimit=effort)) is not None:
            return best, True
    except Refusal:
        raise NoVerdict("does not fit: z3 proved that no plan is within the capacity") from None
    if excess := _excess(problem, greedy.heights):
        hint = "--optimal searches further" if effort is None else f"z3 could not settle it within --effort {effort}"
        raise NoVerdict(f"the oracle's plan takes {excess[0]}, over the capacity of {excess[1]}; {hint}")
    return greedy, False


def _excess(problem: Problem, heights: Sequence[Bytes]) -> tuple[str, str] | None:
    """In words, the first height that its arena cannot hold, and that arena's capacity."""
    for arena, (height, capacity) in enumerate(zip(heights, problem.capacities, strict=True)):
        if height > (most := LARGEST if capacity is None else capacity):
            where = f" in {problem.arena_name(arena)}" if problem.arenas else ""
            return f"{height:,} bytes{where}", f"{most:,}"
    return None


def _csv(file: Path, problem: Problem, found: Plan, dialect: Dialect) -> str:
    """A CSV file keeps its own times and columns."""
    source = _table_in(file, dialect)
    return minimalloc_csv.with_offsets(source, found, dialect) if source else minimalloc_csv.write(problem, found)


def _table_in(file: Path, dialect: Dialect) -> str:
    with contextlib.suppress(NoVerdict):
        if file.is_file() and minimalloc_csv.recognises(text := read_leniently(file), dialect):
            return text
    return ""


def _is_stored_plan(text: str) -> bool:
    stored = decode(text, StoredCase)
    return stored.family == PROBLEMS.id and stored.outcome is not None and stored.failure is None


def _can_be_made_again(table: str, problem: Problem, dialect: Dialect) -> bool:
    """A table cannot say who wrote it. But none is lost if it holds the oracle's plan, for its rows or for ours."""
    old = minimalloc_csv.parse(table, dialect)
    if old.outcome is None or len(old.case.tensors) > MAX_TENSORS:
        return False
    plans = (planner.plan(unbounded(each)) for each in (old.case, problem))
    alike = (plan for plan in plans if len(plan.offsets) == len(old.case.tensors))
    return any(minimalloc_csv.with_offsets(table, plan, dialect) == table for plan in alike)
