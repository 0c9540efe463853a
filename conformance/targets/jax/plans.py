"""Judges the memory plan that XLA made for a program, as `anfcheck check` judges a dump."""

from pathlib import Path

from ....oracle.data import Refusal
from ....properties.property import Undecided, Violation
from ...common import catalog
from ...common.errors import NoVerdict
from ...formats.reading import read
from ...formats.xla.assignment import SUFFIX


def require_legal(dump: Path) -> None:
    """Raises a `Refusal` whose kind names the first law that a plan in the folder breaks."""
    paths = sorted(dump.glob(f"*{SUFFIX}"))
    if not paths:
        raise NoVerdict("XLA dumped no memory plan. To judge only results, use jax/no-plans")
    for path in paths:
        artefact = read(path)
        assert artefact.outcome
        for law in catalog.properties("somas"):
            if law.basis == "law" and law.level == "required" and artefact.family in law.families:
                match law.judge(artefact.case, artefact.outcome):
                    case Violation(required=required, seen=seen):
                        name = law.id.partition(".")[2]
                        raise Refusal(f"plan-{name}", f"XLA's plan breaks {law.id}. Required: {required}. Seen: {seen}")
                    case Undecided(reason):
                        raise NoVerdict(f"{law.id} is undecided for XLA's plan: {reason}")
