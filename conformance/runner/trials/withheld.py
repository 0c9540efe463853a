"""Whose doing it is that a property had nothing to judge: that of our case, or that of the adapter's reply."""

from collections.abc import Iterator, Mapping

from ....oracle.data import Refusal
from ....properties.property import SKIP, Judgement, Skip
from .judging import Judges, Trial


class Withheld:
    """Finds replies that show nothing of a declared feature, such as an empty `trace` where one was asked for.

    The evidence is that the oracle's reply to the same case does give the property something to judge.
    """

    def __init__(self) -> None:
        self._shown: set[tuple[str, str]] = set()
        """The components and features of which a reply has shown something. The oracle need not be asked again."""

    def properties(self, judges: Judges, trial: Trial, judgements: Mapping[str, Judgement]) -> Iterator[str]:
        family = judges.family
        silent = {}
        for one in judges.properties:
            if one.needs and one.id in judgements and family.examples:
                features = {(family.component, feature) for feature in one.needs}
                if not isinstance(judgements[one.id], Skip):
                    self._shown |= features
                elif judgements[one.id] == SKIP and not features <= self._shown:
                    silent[one.id] = one
        requests = family.requests(trial.case) if silent else ()
        used = {feature for request in requests for feature in family.operation.needs(request)}
        if suspects := [one for one in silent.values() if used.issuperset(one.needs)]:
            try:
                ideal = Trial(trial.case, [family.operation.reference(request) for request in requests])
            except Refusal:
                return
            yield from (id for id, one in Judges(family, suspects).judge(ideal).items() if not isinstance(one, Skip))
