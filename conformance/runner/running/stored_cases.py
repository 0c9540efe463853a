"""Which properties judge a stored case: a given file, a regression, or the repro of a known failure."""

from collections.abc import Sequence

from ....properties.property import Property
from ...common import catalog
from ...formats.artefact import Artefact
from ..planning.job import Job
from ..planning.selection import lacks
from ..trials.judging import Judges, judges_for
from ..trials.results import Skipped


def judges_of(artefact: Artefact, selected: Sequence[Property], job: Job) -> tuple[Judges | None, Skipped | None]:
    """The judges, unless the case cannot be sent; and what is left unjudged, if anything is."""
    family, failure, settings = artefact.family, artefact.failure, job.settings
    if settings.only and not any(family in one.families for one in selected):
        return None, Skipped("unselected", "no selected property judges it")
    if reason := _undeclared(artefact, job):
        return None, Skipped("undeclared", reason)
    failed = failure.property if failure and catalog.matches(failure.property, settings.only or ["*"]) else ""
    own = [one for one in catalog.properties(family.component) if one.id == failed]
    among = [
        *selected,
        *(one for one in own if all(one.id != other.id for other in selected)),
    ]  # Even without --strict.
    limits = {failure.property: failure.limit} if failure and failure.limit is not None else {}
    judges = judges_for(family, among, job.greeting.operations[family.operation.name], limits | settings.limits)
    if not judges.properties:
        return None, Skipped("undeclared", "the adapter lacks what the selected properties need")
    if failed and not own:
        return judges, Skipped("in-part", f"there is no property {failed}; is a --properties module missing?")
    if own and (missing := lacks(family, job.greeting.operations, own[0].needs)):
        return judges, Skipped("in-part", f"the adapter lacks {missing}, which {failed} needs")
    return judges, None


def _undeclared(artefact: Artefact, job: Job) -> str:
    """What the adapter would have to declare to be sent this case, and those that go before it."""
    offered, failure = job.greeting.operations, artefact.failure if job.settings.implementation else None
    earlier = [(catalog.family(one.family), one.case) for one in (failure.earlier if failure else ())]
    for family, case in [(artefact.family, artefact.case), *earlier]:
        if missing := lacks(family, offered):
            return f"the adapter lacks {missing}"
        if beyond := family.beyond(case, offered[family.operation.name].at_most()):
            return f"it goes beyond what the adapter declares: {', '.join(beyond)}"
    if failure and failure.switch and failure.switch not in offered[artefact.family.operation.name].switches:
        return f"the adapter lacks the switch {failure.switch}"
    return ""
