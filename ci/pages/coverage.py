"""Which properties there are, and which of them and which faults stand behind each rule."""

import re
from collections.abc import Iterable
from pathlib import Path

from anfcheck.conformance.common import catalog
from anfcheck.strategies.components import COMPONENTS
from variants.variant import variants

from .messages import table

RULES = Path(__file__).resolve().parents[2] / "docs" / "rules"
_DEFINITION = re.compile(r"(?:\*\*|\| )([A-Z]{3}-Q?\d+)\b")


def defined_rules() -> dict[str, bool]:
    """Each rule id that docs/rules defines, and whether it is normative. Quirks are not."""
    rules: dict[str, bool] = {}
    for page in sorted(RULES.glob("*.md")):
        headings: dict[int, str] = {}
        for line in page.read_text().splitlines():
            if heading := re.match(r"(#+) ", line):
                depth = len(heading[1])
                headings = {level: text for level, text in headings.items() if level < depth} | {depth: line}
            elif definition := _DEFINITION.match(line):
                informative = any("(informative)" in text for text in (line, *headings.values()))
                rules.setdefault(definition[1], not informative and definition[1][4].isdigit())
    return rules


def _code(names: Iterable[str], most: int = 1000) -> str:
    quoted = [f"`{name}`" for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if len(quoted) > most else "")


def properties_page() -> str:
    parts = [
        "# Properties\n\nA **law** does not call the code that it judges. An **agreement** compares with the oracle, "
        "so it cannot fail on the oracle. A **measure** is a figure, which fails only above your `--limit`. **Strict** "
        "properties run with `--strict`. A property is `unsupported` unless the adapter declares what it needs. "
        "Each case belongs to a **family**, is run once, and is judged by every selected property of that family.\n"
    ]
    for component in COMPONENTS:
        own = catalog.properties(component)
        parts.append(f"## {component}\n\nRules: [rules/{component}.md](../rules/{component}.md).\n")
        families = (
            (f"`{one.id}`", f"`{one.operation.name}`", str(one.examples or "from files"), _code(one.needs), one.summary)
            for one in catalog.families(own)
        )
        parts.append(table(("Family", "Operation", "Cases by default", "Needs", "What a case is"), families))
        rows = (
            (f"`{one.id}`", f"{one.level} {one.basis}", " ".join(one.rules), _code(one.needs), one.summary)
            for one in own
        )
        parts.append(table(("Property", "Level", "Rules", "Needs", "What it says"), rows))
    return "\n".join(parts)


def rules_page() -> str:
    properties = catalog.properties()
    faults = [one for name in COMPONENTS for one in variants(name).values() if one.name.startswith("fault/")]
    rows = []
    for rule in sorted(
        (rule for rule, normative in defined_rules().items() if normative), key=lambda id: (id[:3], int(id[4:]))
    ):
        ids = [one.id for one in properties if rule in one.rules]
        proofs = sorted(
            (fault for fault in faults if set(fault.caught_by) & set(ids)), key=lambda fault: rule not in fault.rules
        )
        named = [fault for fault in proofs if rule in fault.rules] or proofs
        rows.append((rule, _code(ids, 6), _code((fault.name.removeprefix("fault/") for fault in named), 4)))
    real = [(f"`{one.name}`", one.upstream, " ".join(one.rules), one.summary) for one in faults if one.upstream]
    return (
        "# From rules to properties to faults\n\nEach normative rule, the properties that check it, and known-wrong "
        "implementations (in `tests/variants/faults/`) on which those properties are tested to fail. "
        "Faults that break the rule itself are shown where there are any.\n\n"
        + table(("Rule", "Properties", "Faults"), rows)
        + "\n## Faults from real code\n\nA commit is the one of MindSpore that mended the fault. "
        "The fault was derived from the commit, and the old code was not run.\n\n"
        + table(("Fault", "From", "Rules", "What is wrong"), real)
    )
