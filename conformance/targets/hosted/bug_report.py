"""The text of a bug report on a compiler, in Markdown, for someone who has never heard of anfcheck."""

import re
from collections.abc import Iterator, Sequence

from ...common.text import both_ends, code_block, code_span, counted, without_local_paths
from ...formats.failure import Failure

_TITLES = {
    "wrong-value": "Wrong result with no error",
    "wrong-weight": "Wrong state after a call, with no error",
    "wrong-gradient": "Wrong gradient with no error",
    "input-overwritten": "A call overwrites its input",
    "result-overwritten": "A call overwrites the result of an earlier one",
    "stalled": "A valid program hangs",
    "refusal:run-wrong-shape": "Result of the wrong shape, with no error",
    r"refusal:\w+-sig(segv|abrt|bus|fpe|ill)\b": "A valid program crashes the process",
    "refusal:compile": "A valid program does not compile",
    "refusal:run": "A valid program fails when it runs",
}
"""By a pattern for how the failure's kind begins. A crash in a first call need not be one of compiling."""

_CONSTRUCTS = {
    "gradient": "gradients",
    "recursion": "recursion",
    "scan": "a scan",
    "loop": "a loop",
    "if": "a branch",
    "update": "an update",
}
"""The features that a title names."""

_DETAIL_LINES = 60


def bug_report(failure: Failure, versions: Sequence[str], script: str) -> str:
    return "\n\n".join(_paragraphs(failure, versions, script)) + "\n"


def _paragraphs(failure: Failure, versions: Sequence[str], script: str) -> Iterator[str]:
    violation = failure.violation
    title = next((title for start, title in _TITLES.items() if re.match(start, violation.kind)), "A program fails")
    named = set(failure.features) - ({"loop"} if "recursion" in failure.features else set())  # It may be a tail call.
    constructs = " and ".join([words for feature, words in _CONSTRUCTS.items() if feature in named][:2])
    yield f"# {title}" + (f", given {constructs}" if constructs else "")
    yield "## Versions"
    yield "\n".join(f"- {code_span(version)}" for version in versions)
    yield "## The program, in short"
    yield code_block((line for line in failure.notation if not line.startswith("# form:")), "python")
    yield "## Expected and seen"
    yield code_block([f"expected: {violation.required}", f"seen:     {without_local_paths(violation.seen)}"])
    if violation.details:
        yield code_block([without_local_paths(both_ends("\n".join(violation.details), _DETAIL_LINES))])
    if failure.switch:
        yield f"This was seen with {code_span(failure.switch)} turned off, as it is in the script."
    if failure.flaky:
        yield f"It does not fail in this way each time: it {code_span(failure.flaky)}."
    if failure.earlier:
        earlier = counted(sum(each.times for each in failure.earlier), "other program")
        yield f"It failed only after {earlier} in the same process, so the script alone may pass."
    yield "## Workaround"
    if failure.passes:
        yield code_block(f"It passes {words}." for words in (failure.passes, *failure.also.values()))
    else:
        yield "None can be told, since the failure comes and goes." if failure.flaky else "None was found."
    yield "## Script"
    yield "It needs only the packages above, and exits with 0 once the defect is gone."
    yield code_block([script.rstrip("\n")], "python")
