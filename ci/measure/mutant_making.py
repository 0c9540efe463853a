"""Mutants of one source file, by mutmut's operators."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from itertools import accumulate, takewhile
from typing import Any

from .mutant_loading import Mutant

# Only ci/mutants installs these two, so the type checker may not have them.
cst: Any = import_module("libcst")
_OPERATORS = [
    (node_type, operator)
    for node_type, name, operator in import_module("mutmut.mutation.mutators").mutation_operators
    if name not in ("string.lower", "string.upper")  # They say no more than `string.wrap` does.
]


def mutants_of(path: str, source: str) -> Iterator[Mutant]:
    """Those of each function, and of each constant that has a name in capitals."""
    wrapper = cst.MetadataWrapper(cst.parse_module(source), unsafe_skip_copy=True)
    spans = wrapper.resolve(cst.metadata.WhitespaceInclusivePositionProvider)
    positions = wrapper.resolve(cst.metadata.PositionProvider)
    line_starts = [0, 0, *accumulate(map(len, source.splitlines(keepends=True)))]
    for name, definition in _definitions(wrapper.module):
        seen: Counter[str] = Counter()
        for node, replacement in _mutations(definition):
            start, end = (line_starts[at.line] + at.column for at in (spans[node].start, spans[node].end))
            text = wrapper.module.code_for_node(replacement)
            if isinstance(node, cst.Match):
                text = textwrap.indent(text, " " * positions[node].start.column)
            diff = _diff(source, start, end, text)
            seen[diff] += 1
            diff += f" #{seen[diff]}" * (seen[diff] > 1)
            yield Mutant(path, name, diff, positions[node].start.line, start, end, text)


def _definitions(scope: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for statement in scope.body:
        if isinstance(statement, cst.FunctionDef):
            yield prefix + statement.name.value, statement
        elif isinstance(statement, cst.ClassDef):
            yield from _definitions(statement.body, f"{prefix}{statement.name.value}.")
        elif isinstance(statement, cst.SimpleStatementLine) and not prefix:
            first = statement.body[0]
            target = first.targets[0].target if isinstance(first, cst.Assign) else getattr(first, "target", None)
            if isinstance(target, cst.Name) and target.value.isupper():
                yield target.value, first


def _mutations(node: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(node, cst.Annotation | cst.Decorator):
        return
    called = node.func.value if isinstance(node, cst.Call) and isinstance(node.func, cst.Name) else ""
    if called not in ("len", "isinstance", "cast"):  # As in mutmut itself.
        for node_type, operator in _OPERATORS:
            if isinstance(node, node_type):
                yield from ((node, replacement) for replacement in operator(node))
    for child in node.args[1:] if called == "cast" else node.children:
        yield from _mutations(child)


def _diff(source: str, start: int, end: int, text: str) -> str:
    """The change as `[-old-]{+new+}` amid its lines, whatever their indentation and their place in the file."""
    before, after = source[:start].rpartition("\n")[2], source[end:].partition("\n")[0]
    old, new = (re.findall(r"\w+|\W", " ".join((before + one + after).split())) for one in (source[start:end], text))
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    removed, added = ("".join(tokens[head : len(tokens) - tail]) for tokens in (old, new))
    return f"{''.join(old[:head])[-50:]}[-{removed}-]{{+{added}+}}{''.join(old[len(old) - tail :])[:30]}"


def _shared(one: list[str], other: list[str]) -> int:
    """The length of their common start."""
    return sum(takewhile(bool, map(str.__eq__, one, other)))
