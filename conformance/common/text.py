"""Text from users and adapters stays text, wherever we show it."""

import os
import re
import shlex
from collections.abc import Iterable, Sequence

# Controls other than tab and newline, line separators, direction overrides, surrogates, and XML's two non-characters.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_FOLDERS = re.compile(
    r"""
    (?<=["']) / [^"'\n]* /                       # Those of a quoted path may have spaces.
    | (?: (?<![\w/.~]) | (?<=\\n)                # Any other begins a word,
        | (?<=\s-[A-Z]) | (?<=\w\.) )            # or follows a flag such as -I, or a full stop.
      (?:file://)? [.~]* / (?: [^\s/:"']+ / )+
    """,
    re.VERBOSE,
)


def plain(text: str) -> str:
    """The text with every character that a terminal or an XML parser would act on spelt as an escape."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def one_line(text: str, width: int = 300) -> str:
    line = plain(text[: width + 1]).replace("\n", "\\n")
    return line if len(line) <= width else line[: width - 3] + "..."


def without_local_paths(text: str) -> str:
    """Each absolute path is cut to its file name, or to what follows `site-packages`."""
    text = re.sub(rf"(?<![\w/]){re.escape(os.path.expanduser('~'))}(?![\w/.-])", "~", text)
    return _FOLDERS.sub(lambda found: "".join(re.split(r"/(?:site|dist)-packages/", found[0])[1:][-1:]), text)


def first_lines(text: str, limit: int) -> str:
    lines = text.split("\n")
    return "\n".join(lines if len(lines) <= limit else [*lines[:limit], f"... and {len(lines) - limit:,} more lines"])


def both_ends(text: str, limit: int) -> str:
    """For details such as a traceback, whose innermost frames come first in some languages and last in others."""
    lines, half = text.split("\n"), limit // 2
    gap = f"... {len(lines) - 2 * half:,} more lines ..."
    return text if len(lines) <= limit else "\n".join([*lines[:half], gap, *lines[-half:]])


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def few(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def shell_line(words: Iterable[str]) -> str:
    """A command on one printable line, which a shell splits into exactly these words."""
    return " ".join(_shell_word(word) for word in words)


def _shell_word(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    spelt = (
        chr(byte) if 32 <= byte < 127 and chr(byte) not in "\\'" else f"\\x{byte:02x}"
        for byte in word.encode(errors="surrogateescape")
    )
    return f"$'{''.join(spelt)}'"


def code_span(text: str, width: int = 600) -> str:
    """In Markdown, where nothing in it becomes markup, a link or a mention."""
    line = one_line(text, width).strip() or " "
    ticks, pad = _ticks(line, 1), " " * ("`" in (line[0], line[-1]))
    return f"{ticks}{pad}{line}{pad}{ticks}"


def code_block(lines: Iterable[str], language: str = "text") -> str:
    text = plain("\n".join(lines))
    return f"{_ticks(text, 3)}{language}\n{text}\n{_ticks(text, 3)}"


def _ticks(text: str, least: int) -> str:
    """A run of backticks that the text cannot close."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
