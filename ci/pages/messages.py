"""The message reference and the JSON Schema, from the types."""

import ast
import inspect
import json
import textwrap
from collections.abc import Iterator
from itertools import count, pairwise
from typing import Any, get_origin

import msgspec
from msgspec import inspect as kinds

from anfcheck.conformance.formats.stored import readable_json
from anfcheck.conformance.protocol.lines import HELLO, VERSION, Greeting, Hello
from anfcheck.conformance.reports.model import Report
from anfcheck.oracle.data import Error
from anfcheck.strategies.blocks.features import TRAITS
from anfcheck.strategies.components import operations
from anfcheck.strategies.operation import AnyOperation
from anfcheck.strategies.programs.traits import RUN_TRAITS

_SCALARS = {
    kinds.IntType: "integer",
    kinds.BoolType: "boolean",
    kinds.StrType: "string",
    kinds.NoneType: "null",
    kinds.FloatType: "number",
}

_TRAITS = {"run_structured": TRAITS, "run_program": RUN_TRAITS, "lower": RUN_TRAITS}


def cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


def table(headings: tuple[str, ...], rows: Any) -> str:
    lines = [headings, ("---",) * len(headings), *(map(cell, row) for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def field_docs(cls: type) -> dict[str, str]:
    """The string that follows each field's declaration, in the class or its bases."""
    docs = {}
    for base in reversed((get_origin(cls) or cls).__mro__):
        if base.__module__.startswith("anfcheck"):
            body = ast.parse(textwrap.dedent(inspect.getsource(base))).body[0].body  # type: ignore[attr-defined]
            for field, after in pairwise(body):
                if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr):
                    docs[ast.unparse(field.target)] = " ".join(ast.literal_eval(after.value).split())
    return docs


def _name(kind: kinds.Type, reached: dict[type, kinds.StructType]) -> str:
    """How a type is written in the reference. Adds the objects that it names to `reached`."""
    if isinstance(kind, kinds.StructType):
        reached.setdefault(kind.cls, kind)
        return f"[{kind.cls.__name__}](#{kind.cls.__name__.lower()})"
    if isinstance(kind, kinds.UnionType):
        return " or ".join(_name(member, reached) for member in kind.types)
    if isinstance(kind, kinds.VarTupleType | kinds.ListType):
        item = _name(kind.item_type, reached)
        return f"list of ({item})" if " or " in item else f"list of {item}"
    if isinstance(kind, kinds.TupleType):
        return f"[{', '.join(_name(item, reached) for item in kind.item_types)}]"
    if isinstance(kind, kinds.DictType):
        return f"object of {_name(kind.value_type, reached)}"
    if isinstance(kind, kinds.LiteralType):
        return " or ".join(f"`{json.dumps(value)}`" for value in kind.values)
    return _SCALARS.get(type(kind), "any JSON")


def _default(field: kinds.Field) -> str:
    if field.required:
        return ""
    value = field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
    return "all defaults" if isinstance(value, msgspec.Struct) else f"`{msgspec.json.encode(value).decode()}`"


def _reachable(roots: list[Any]) -> Iterator[kinds.StructType]:
    """The objects of these types and all that they hold, breadth first."""
    reached: dict[type, kinds.StructType] = {}
    for root in kinds.multi_type_info(roots):
        _name(root, reached)
    for done in count():
        if done == len(reached):
            return
        kind = list(reached.values())[done]
        for field in kind.fields:
            _name(field.type, reached)
        yield kind


def _objects(roots: list[Any]) -> Iterator[str]:
    for kind in _reachable(roots):
        docs = field_docs(kind.cls)
        rows = [(f"`{kind.tag_field}`", f'`"{kind.tag}"`', "", "Says which kind this is.")] if kind.tag else []
        for field in kind.fields:
            rows.append((f"`{field.encode_name}`", _name(field.type, {}), _default(field), docs.get(field.name, "")))
        summary = inspect.cleandoc(kind.cls.__doc__ or "")
        yield (
            f"### {kind.cls.__name__}\n\n"
            + f"{summary}\n\n" * bool(summary)
            + table(("Field", "Type", "Default", "Meaning"), rows)
        )


def _operation(operation: AnyOperation) -> Iterator[str]:
    request, result = (_name(kinds.type_info(kind), {}) for kind in (operation.request_type, operation.result_type))
    yield f"## Operation `{operation.name}`\n\n{operation.summary} The request is a {request}, the result a {result}.\n"
    for title, value in (("request", operation.example), ("result", operation.reference(operation.example))):
        yield f"An example {title}:\n\n```json\n{readable_json(value)}\n```\n"
    for heading, named in (("Feature", operation.features), ("Error", operation.errors)):
        if named:
            yield table((heading, "Meaning"), ((f"`{name}`", meaning) for name, meaning in named.items()))
    reach = {dimension.limit: f"{dimension.reach:,}" for dimension in operation.dimensions}
    limits = [(f"`{name}`", meaning, reach.get(name, "")) for name, meaning in operation.limits.items()]
    if limits:
        yield table(("Limit", "Meaning", "Without it, the default run goes past"), limits)
    if traits := _TRAITS.get(operation.name):
        yield "A failure also lists the *traits* of its case. They help to see what matters, and are not declared.\n"
        yield table(("Trait", "Meaning"), ((f"`{name}`", meaning) for name, meaning in traits.items()))


def reference(component: str) -> str:
    own = operations(component).values()
    opening = (
        f"# Messages of `{component}`\n\nThe [protocol](../../protocol.md) says how they travel, and "
        f"[the rules](../../rules/{component}.md) what the answers must be. "
        "A request has every field. In a result, a field with a default may be left out.\n"
    )
    types = [kind for operation in own for kind in (operation.request_type, operation.result_type)]
    return "\n".join([opening, *(part for one in own for part in _operation(one)), "## Objects\n", *_objects(types)])


def report() -> str:
    opening = "# The fields of `report.json`\n\nThe file is a [Report](#report). Later versions may add fields.\n"
    return "\n".join([opening, *_objects([Report])])


def schema() -> str:
    """One schema for any line: `#/$defs/line.call` from anfcheck, `#/$defs/line.reply` from the adapter."""
    pairs = {HELLO: (Hello, Greeting)} | {
        name: (one.request_type, one.result_type) for name, one in operations().items()
    }
    types = [Error, *(kind for pair in pairs.values() for kind in pair)]
    (error, *references), definitions = msgspec.json.schema_components(types)
    _describe_fields(types, definitions)
    calls, results = [], []
    for name, request, result in zip(pairs, references[::2], references[1::2], strict=True):
        definitions |= {f"{name}.request": request, f"{name}.result": result}
        calls.append(_line(operation={"const": name}, request=request))
        results.append(result)
    definitions["line.call"] = {"oneOf": calls}
    definitions["line.reply"] = {"oneOf": [_line(result={"anyOf": results}), _line(error=error)]}
    whole = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"anfcheck adapter protocol, version {VERSION}",
        "anyOf": [{"$ref": "#/$defs/line.call"}, {"$ref": "#/$defs/line.reply"}],
        "$defs": definitions,
    }
    return readable_json(whole) + "\n"


def _line(**fields: Any) -> dict[str, Any]:
    return {"type": "object", "properties": {"id": {"type": "integer"}, **fields}, "required": ["id", *fields]}


def _describe_fields(types: list[Any], definitions: dict[str, Any]) -> None:
    for kind in _reachable(types):
        definition = definitions.get(kind.cls.__name__) or definitions[f"{kind.cls.__module__}.{kind.cls.__name__}"]
        docs = field_docs(kind.cls)
        for field in kind.fields:
            if field.name in docs:
                definition["properties"][field.encode_name]["description"] = docs[field.name]
