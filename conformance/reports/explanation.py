"""One failure in a few lines: the rule, what was required, what was seen, and the case."""

from collections.abc import Iterable, Iterator

from ..common.text import both_ends, counted, first_lines, one_line
from ..formats.failure import Failure

_NOTATION_LINES = 40
_STDERR_LINES = 12
_EARLIER_CASES = 3


def explanation(failure: Failure) -> Iterator[str]:
    """Why one case failed. No line begins with text from an adapter or a file."""
    violation = failure.violation
    rules = f" ({', '.join(failure.rules[:6])})" if failure.rules else ""
    yield f"FAILED {one_line(failure.property)}{rules}: {one_line(violation.kind)}"
    yield f"  required: {one_line(violation.required, 1000)}"
    yield f"  seen:     {one_line(violation.seen, 1000)}"
    for detail in both_ends("\n".join(violation.details), _NOTATION_LINES).splitlines():
        yield f"    - {one_line(detail, 1000)}"
    yield from remark_lines(failure)
    for earlier in failure.earlier[:_EARLIER_CASES]:
        yield f"  earlier case ({one_line(earlier.family)}, sent {counted(earlier.times, 'time')}):"
        yield from _quoted(earlier.notation)
    shrunk = f", shrunk from {failure.original_size:,}" if failure.original_size > failure.size else ""
    unfinished = ", until time ran out" if failure.shrink_runs and not failure.minimal else ""
    yield f"  case (size {failure.size:,}{shrunk}{unfinished}):"
    yield from _quoted(failure.notation)
    if failure.stderr.strip():
        yield "  stderr:"
        yield from (f"    | {one_line(line, 200)}" for line in failure.stderr.splitlines()[-_STDERR_LINES:])


def also(failure: Failure) -> str:
    """A further property that the case just explained breaks."""
    violation = failure.violation
    return f"  also:     {one_line(failure.property)}: {one_line(violation.kind)}: {one_line(violation.seen, 160)}"


def remark_lines(failure: Failure) -> Iterator[str]:
    return (f"  {label + ':':<9} {one_line(text)}" for label, text in remarks(failure))


def remarks(failure: Failure) -> Iterator[tuple[str, str]]:
    """What shrinking found out about a failure, each with its label."""
    if failure.switch:
        yield "switch", f"the case was sent with `{failure.switch}` turned off"
    if failure.passes:
        yield "passes", failure.passes
        yield from (("also", words) for words in failure.also.values())
    if failure.passed_before:
        yield "new", "this very case did not fail in this way in the accepted run, so it is kept unshrunk"
    if failure.resembles:
        case = "the case that it was shrunk from" if failure.size < failure.original_size else "this case"
        yield "like", f"{failure.resembles} of the known failures, which does not excuse {case}"
    if failure.flaky:
        yield "flaky", f"it fails in this way only sometimes; it {failure.flaky}"
    for one in failure.thresholds:
        declaration = f"`max_{one.dimension}: {one.passes_at}` declares it"
        yield "limit", f"fails from {one.dimension} = {one.fails_from}; if that is a limit of yours, {declaration}"
    if cases := sum(earlier.times for earlier in failure.earlier):
        after = f"after {counted(cases, 'earlier case')} in the same process"
        yield "earlier", f"it fails only {after}, which the repro holds and `replay` sends first"


def _quoted(notation: Iterable[str]) -> Iterator[str]:
    for line in first_lines("\n".join(notation), _NOTATION_LINES).split("\n"):
        yield f"    | {one_line(line)}".rstrip()
