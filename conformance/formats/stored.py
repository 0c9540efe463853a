"""Reading and writing files: as text, as versioned JSON, and whole or not at all."""

import difflib
import functools
import json
import os
import uuid
from collections import Counter
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import webencodings

from ..common.errors import NoVerdict

Stored = TypeVar("Stored")

MAX_FILE_BYTES = 1 << 30
_LINE_WIDTH = 120


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES or path.is_char_device():
            raise NoVerdict(f"{path}: not a file of at most {MAX_FILE_BYTES >> 30} GiB")
        return path.read_bytes()
    except OSError as error:
        raise NoVerdict(f"{path}: {error.strerror}") from None


def read_text(path: Path) -> str:
    """For a file that we may write back, in which no character may be lost."""
    try:
        return as_text(read_bytes(path), "strict")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise NoVerdict(f"{path}: line {line}: not UTF-8 text; save the file as UTF-8") from None


def read_leniently(path: Path) -> str:
    """For another program's output. Its numbers and keywords are ASCII, so other letters can only be in labels."""
    return as_text(read_bytes(path))


def as_text(data: bytes, errors: str = "replace") -> str:
    """UTF-8, or UTF-16 after a byte order mark, with any line ends."""
    text: str = webencodings.decode(data, "utf-8", errors)[0]
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_whole(path: Path, content: str | bytes) -> None:
    """Create or replace the file, and its folders. A reader finds the old content or the new, never a part."""
    data = content.encode() if isinstance(content, str) else content
    target = Path(os.path.realpath(path))  # A link stays, and what it names is replaced.
    draft = target.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        if path.is_char_device() or path.is_fifo():  # Such as /dev/stdout, which must not be replaced.
            path.write_bytes(data)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(data)
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise NoVerdict(f"cannot write {path}: {error.strerror}") from None


def require_apart(source: Path, output: Path) -> None:
    """Refuse to write over the file that was read: what is written keeps only a part of it."""
    if os.path.isfile(source) and os.path.isfile(output) and os.path.samefile(source, output):
        raise NoVerdict(f"{output} is the input, which would be lost; name another file with -o")


def write_json(path: Path, value: Any) -> None:
    write_whole(path, readable_json(value) + "\n")


def readable_json(value: Any) -> str:
    """JSON in which each list or object that fits on a line takes just one."""
    return _laid_out(msgspec.json.decode(msgspec.json.encode(value)), "", 0)


def _laid_out(value: Any, indent: str, taken: int) -> str:
    flat = msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
    inner = indent + "  "
    if len(indent) + taken + len(flat) <= _LINE_WIDTH or not value or not isinstance(value, list | dict):
        return flat
    if isinstance(value, dict):
        items = [f"{_laid_out(key, '', 0)}: {_laid_out(item, inner, len(key) + 4)}" for key, item in value.items()]
    elif all(isinstance(item, int) for item in value):
        return flat
    else:
        items = [_laid_out(item, inner, 0) for item in value]
    return f"{flat[0]}\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}{flat[-1]}"


def decode(text: str | bytes | msgspec.Raw, kind: type[Stored], where: str = "") -> Stored:
    """Typed JSON, with the cause of a refusal and, where the syntax is at fault, its line."""
    try:
        decoded = msgspec.json.decode(text, type=kind)
        if isinstance(text, str) and (key := _repeated_key(text)) is not None:
            raise NoVerdict(f"{where}an object has the key {key[:80]!r} twice, and only one can hold")
        return decoded
    except msgspec.ValidationError as error:
        raise NoVerdict(f"{where}{error}") from None
    except RecursionError:
        raise NoVerdict(f"{where}nested too deeply") from None
    except msgspec.DecodeError as error:
        data = text.encode() if isinstance(text, str) else bytes(text)
        cause, _, position = str(error).partition(" (byte ")
        line = data.count(b"\n", 0, int(position.rstrip(")")) if position else len(data.rstrip())) + 1
        raise NoVerdict(f"{where}line {line}: {cause}") from None


@functools.lru_cache(maxsize=1)  # A file's text is decoded several times in a row.
def _repeated_key(text: str) -> str | None:
    """msgspec keeps the last without a word."""
    repeated: list[str] = []

    def look(pairs: list[tuple[str, Any]]) -> None:
        if len(dict(pairs)) < len(pairs):
            repeated.append(Counter(key for key, _ in pairs).most_common(1)[0][0])

    json.loads(text, object_pairs_hook=look, parse_int=len)
    return next(iter(repeated), None)


def require_known_fields(written: Any, decoded: Any, where: str = "$") -> None:
    """Refuse a field that decoding dropped. A misspelt `consumers` would otherwise make an illegal plan legal."""
    if isinstance(decoded, msgspec.Struct) and isinstance(written, dict):
        fields = decoded.__struct_fields__
        for key, value in written.items():
            if key not in fields and key != decoded.__struct_config__.tag_field:
                near = difflib.get_close_matches(key.lower(), fields, 1)
                hint = f"did you mean `{near[0]}`?" if near else f"it takes {', '.join(fields)}"
                raise NoVerdict(f"`{where}` has no field {key[:80]!r}; {hint}")
            if _may_hold_fields(value):
                require_known_fields(value, getattr(decoded, key), f"{where}.{key}")
    elif isinstance(written, list | dict):
        for place, value in written.items() if isinstance(written, dict) else enumerate(written):
            if _may_hold_fields(value):
                require_known_fields(value, decoded[place], f"{where}[{place!r}]")


def _may_hold_fields(value: Any) -> bool:
    return type(value) is dict or (type(value) is list and bool(value) and type(value[0]) is not int)


class _Versioned(msgspec.Struct):
    format: str = ""


def format_of(text: str) -> str:
    return decode(text, _Versioned).format


def require_format(found: str, wanted: str) -> None:
    if found != wanted:
        newer = found.partition("/")[0] == wanted.partition("/")[0]
        hint = "; it needs a newer anfcheck" if newer else ""
        raise NoVerdict(f"its `format` is {found!r}, not {wanted!r}{hint}")
