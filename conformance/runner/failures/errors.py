"""What tells one error or crash from another: its kind, and the words or the place that stay the same in every case."""

import re

from ....properties.property import Violation
from ...common.text import without_local_paths
from ...protocol.child import is_bad_ending

_MOST_WORDS, _MOST_LINES = 16, 3
_SYMPTOM = re.compile(r"-(sig[a-z]+|exit-\d+|wrong-shape|does-not-end)$")
"""The endings of those kinds of refusal that name no cause."""

_QUOTED = re.compile(r"""(?<!\w)(['"]).*?\1""")
_RAISED_AT = re.compile(r" \((\S+), line \d+(?:, in (\S+))?\)$")
_LAST_WORDS = (
    r"SUMMARY: \w+Sanitizer: (.*)",
    r"([\w.+-]+):\d+: .*Assertion [`'\"](.*)['\"] failed",
    r"Assertion failed: (.*)",
    r"Check failed: (.*)",
    r"terminate called after throwing an instance of '(.*)'(?:\s+what\(\): +(.*))?",
    r"panicked at (\S+?):\d+:\d+:\n(.*)",
    r"^panic: (.*)",
    r'File "(.*)", line \d+, in (\S+)\n(?:    .*\n)*(\w[\w.]*)',
)
"""How a sanitizer and the run-time libraries of C, C++, Rust, Go and Python say where a process died."""


def own_error(violation: Violation, stderr: str) -> str:
    """A failure's error or crash site. It is empty for a wrong answer, a hang, and a crash at no known place."""
    kind = violation.kind
    if kind.startswith("refusal:") and not _SYMPTOM.search(kind):
        return f"{kind} {_message(without_local_paths(violation.seen).partition('`: ')[2])}".strip()
    if is_bad_ending(kind):
        return f"{kind} {_crash_site(stderr)}".strip()
    if kind == "crash" and (site := _crash_site(stderr)):
        return f"{kind} {site}"
    return ""


def _message(message: str) -> str:
    """Without what is likely to be a part of the case: quotations, and the rest of a line after a bracket."""
    place = _RAISED_AT.search(message)
    lines = _QUOTED.sub("", message).split("\\n")[:_MOST_LINES]
    opening = _words(" ".join(re.split(r"[(\[{<@%]", line)[0] for line in lines))
    if len(opening.split()) == 1 or message.startswith("["):  # As in "RuntimeError: [some pass] out of range".
        opening = _words(_RAISED_AT.sub("", lines[0]))
    if not place:
        return opening
    file = re.sub(r"\w*\d\w*", "", place[1])  # Generated code has a new name each time, such as `<string>.17`.
    return f"{opening} in {file} {place[2] or ''}".rstrip()


def _crash_site(stderr: str) -> str:
    for pattern in _LAST_WORDS:
        if found := list(re.finditer(pattern, stderr, re.MULTILINE)):
            return _words(re.sub(r"\S*/", "", " ".join(filter(None, found[-1].groups()))))
    return ""


def _words(text: str) -> str:
    """Without numbers, and without names that have a digit, such as `t3`."""
    words = re.findall(r"\w+", text)
    return " ".join([word for word in words if not any(map(str.isdigit, word))][:_MOST_WORDS])
