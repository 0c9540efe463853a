"""A program as a Python file that needs only its compiler. The adapter runs this text, and a repro comes with it."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

HEAD = "import sys\n\nimport numpy as np\n\n"

GUARDED = """\
try:
{imports}
except ImportError as error:
    print(error)
    sys.exit(2)
"""

BUFFERS = """\
def to_buffer(array):
    return {to_buffer}


def to_array(buffer):
    return {to_array}
"""

CHECK = """\
def check(what, buffers, expected):
    seen = [to_array(buffer).tolist() for buffer in buffers]
    print(what, "expected", expected, "seen", seen, flush=True)
    if seen != expected:
        sys.exit(1)


if __name__ == "__main__":
    run = build()
{before}    for arguments, expected in STEPS:
        print("arguments", arguments, flush=True)
        inputs = [to_buffer(np.array(value, dtype)) for value, dtype in zip(arguments, {dtypes})]
        outputs = run(*inputs)
        check("outputs:", outputs, expected)
"""

CHECK_INPUTS = """\
        check("inputs after the call:", inputs, arguments)
"""

CHECK_RESULTS = """\
        kept.append((outputs[:{count}], expected[:{count}]))
    for results, expected in kept:
        check("results after the last call:", results, expected)
"""


def module(imports: str, source: str, to_buffer: str, to_array: str) -> str:
    """The script without its expected answers."""
    return _joined(HEAD + imports, source, BUFFERS.format(to_buffer=to_buffer, to_array=to_array))


def guarded(imports: str) -> str:
    """Python's own status for a missing package is 1, which stands for the defect."""
    return GUARDED.format(imports=textwrap.indent(imports.strip("\n"), "    "))


def checks(dtypes: Sequence[str], inputs: bool, kept_results: int) -> str:
    """Runs `STEPS`. It may also read the inputs again after each step, and so many results after the last."""
    text = CHECK.format(dtypes=list(dtypes), before="    kept = []\n" if kept_results else "")
    return text + (CHECK_INPUTS if inputs else "") + (CHECK_RESULTS.format(count=kept_results) if kept_results else "")


def script(title: str, module: str, steps: Iterable[tuple[list[Any], list[Any]]], checks: str) -> str:
    docstring = f'"""A program for {title}. Exits with 0 if every result is as expected."""\n\n'
    listed = "".join(f"    {step},\n" for step in steps)
    return docstring + _joined(module, f"STEPS = [\n{listed}]", checks)


def _joined(*parts: str) -> str:
    return "\n\n\n".join(part.strip("\n") for part in parts) + "\n"
