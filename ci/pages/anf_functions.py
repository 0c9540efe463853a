"""docs/reference/anf-functions.md, from the signatures, the properties and the faults."""

from anfcheck.conformance.common import catalog
from anfcheck.strategies.anf.signatures import KINDS, SIGNATURES, Signature
from variants.variant import variants

INTRODUCTION = """# The AnfAlgo functions

Each function is a method of `anfcheck.oracle.anf.algo.AnfAlgo`, and
follows [the rules](../rules/anf.md). Its C++ name is the `function` of a call and the feature to declare.
Overloads share one signature: `new_key`, `shape_of` and `type_of` are null in the shorter form, and with `type_of` the
node is not used.

| C++ name | Arguments | Result | Oracle | Rules | Properties | Faults |
|---|---|---|---|---|---|---|"""


def row(signature: Signature) -> str:
    properties = [one for one in catalog.properties() if one.id.startswith("anf.") and signature.name in one.needs]
    rules = dict.fromkeys([signature.rule, *(rule for one in properties for rule in one.rules)])
    arguments = zip(signature.parameters, signature.kinds, strict=True)
    faults = [name for name, one in variants("anf").items() if signature.rule in one.rules]
    cells = (
        f"`{signature.name}`",
        ", ".join(f"`{kind}`" if name == kind else f"{name}: `{kind}`" for name, kind in arguments),
        f"`{signature.result}`",
        f"`{signature.method}`",
        ", ".join(rules),
        ", ".join(f"`{one.id}`" for one in properties),
        ", ".join(f"`{name}`" for name in faults),
    )
    return f"| {' | '.join(cells)} |"


def page() -> str:
    general = [
        one for one in catalog.properties() if one.id.startswith("anf.") and SIGNATURES.keys().isdisjoint(one.needs)
    ]
    lines = [INTRODUCTION, *map(row, SIGNATURES.values()), "", "## Properties that span several functions", ""]
    lines += [f"- `{one.id}`: {one.summary}" for one in general]
    lines += ["", "## Kinds of argument and result", "", "| Kind | As JSON |", "|---|---|"]
    lines += [f"| `{kind}` | {meaning} |" for kind, meaning in KINDS.items()]
    return "\n".join(lines) + "\n"
