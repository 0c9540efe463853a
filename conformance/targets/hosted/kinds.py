"""Names for refusals and crashes. The shrinker keeps a kind, so it says the cause and holds nothing of the program."""

import re
import signal
from collections.abc import Sequence

from ....oracle.data import Refusal
from ...common.text import both_ends
from .worker import CRASHED

KIND_WORDS = 6
MESSAGE_CHARACTERS = 400
_LOG_LINES = 40

_PYTHON_FRAME = re.compile(r'File ".*?(\w+)\.py", line \d+, in (\S+)')
_FRAME = re.compile(r"^\S*?(?P<library>[^/\s]+?)\.so[.\d]*\((?P<symbol>[^+)]*)\+(?P<offset>0x\w+)\).*", re.MULTILINE)
_NOT_THE_COMPILER = re.compile(r"lib(c|m|ffi.*|pthread|python.*|stdc\+\+|gcc_s)|_ctypes.*")


def raised(stage: str, exception: str, log: str = "", causes: Sequence[str] = (), traceback: str = "") -> Refusal:
    """From `Type: message`. The kind comes from the message, since one cause can be raised at several places.

    The refusal's first paragraph is the cause alone. The whole traceback follows, and the log if that has the cause.
    """
    logged = ""
    if cause := _cause(f"{exception}\n{log}", causes):
        words = _words(_without_names(cause))
        logged = "" if cause == _cause(exception, causes) else both_ends(log, _LOG_LINES)
    else:
        cause = _opening(exception)
        type_, *clauses = re.split(r":\s", re.split(r"[(\[{@]", _without_names(cause))[0] + " ")
        said = [words for clause in clauses if (words := _words(re.split(r"[,.]", clause)[0]))]
        # The first clause may only say where it happened, as in "Error invoking function: OUT_OF_RANGE".
        words = "-".join(dict.fromkeys(said[:1] + said[-1:])) or _words(" ".join(_last_resort(type_, cause, traceback)))
    return Refusal(f"{stage}-{words}", f"{cause[:MESSAGE_CHARACTERS]}\n\n{traceback}{logged}".strip())


def _last_resort(type_: str, opening: str, traceback: str) -> tuple[str, ...]:
    """For a message with no words before its first bracket: those after it, or else the place that raised it."""
    if _words(rest := _without_names(opening.partition(":")[2])):
        return (rest,)
    frames = _PYTHON_FRAME.findall(traceback.partition("\n\n")[0])  # The innermost cause comes first.
    return type_, *(map(_without_names, frames[-1]) if frames else ())


def _opening(exception: str) -> str:
    """The first line, and while that ends in a colon, the next one too. A row of dashes does not count."""
    opening = ""
    for line in (each for each in exception.splitlines() if any(map(str.isalnum, each))):
        opening = f"{opening} {line.strip()}".strip()
        if not opening.endswith(":"):
            break
    return opening


def ended(stage: str, status: int, log: str = "", causes: Sequence[str] = ()) -> Refusal:
    """The kind is the signal, followed by the place where the process was, or else by its last words.

    The place comes first, since what was logged before a fault may have nothing to do with it.
    """
    how = signal.Signals(-status).name if status < 0 else f"exit {status}"
    kind, message = f"{stage}-{_words(how)}", f"the process ended with {how}"
    stack = log.partition(CRASHED)[2]
    if own := [frame for frame in _FRAME.finditer(stack) if not _NOT_THE_COMPILER.fullmatch(frame["library"])]:
        # Before the compiler's frames come those of our signal handler, and after them those of Python.
        place, shown = _place(own[0]), stack[own[0].start() : own[-1].end()]
        return Refusal(f"{kind}-{_words(place)}", f"{message} in {place}\n\n{shown}")
    last_lines = "\n".join(log.splitlines()[-_LOG_LINES:])
    if cause := _cause(log, causes):
        kind, message = f"{kind}-{_words(_without_names(cause))}", f"{message}: {cause[:MESSAGE_CHARACTERS]}"
    return Refusal(kind, f"{message}\n\n{last_lines}".strip())


def _cause(text: str, causes: Sequence[str]) -> str:
    found = next((match for pattern in causes if (match := re.search(pattern, text))), None)
    return " ".join(" ".join(filter(None, found.groups() or [found[0]])).split()) if found else ""


def _place(frame: re.Match[str]) -> str:
    """A stripped library has only offsets, which hold for one wheel."""
    return _unmangled(frame["symbol"]) or f"{frame['library'].partition('.')[0]}+{frame['offset']}"


def _unmangled(symbol: str) -> str:
    """A C++ symbol spells each name after its length, as in `_ZN4mlir5Value7getTypeEv`."""
    names, rest = [], symbol.lstrip("_ZNK")
    while length := re.match(r"\d+", rest):
        end = length.end() + int(length[0])
        names.append(rest[length.end() : end])
        rest = rest[end:]
    return "::".join(names) or symbol


def _without_names(text: str) -> str:
    """Without paths, and words that have a digit."""
    return re.sub(r"\S*/\S*[^\s:]|\w*\d\w*|'", "", text)


def _words(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", text.lower())[:KIND_WORDS])
