"""A run's shares of failing cases and its measures, and whether they are clearly worse than the accepted ones."""

import math
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.metadata import version

import msgspec

from ....strategies.operation import Support
from ...common import catalog
from ...common.text import counted
from ...formats.pins import DECLINED, Figures, Share
from ..trials.generation import sample
from ..trials.results import ORDINARY, Failing, Record, Tally, digest

_DEVIATIONS = 4.0
"""How many standard deviations above the accepted share count as clearly more. The bar is high because each run makes
many such comparisons, and because Hypothesis draws similar cases in runs."""
_NEWLY_FAILING, _PER_MENDED = 5, 3
"""Among the very same cases, this many newly failing ones are clearly more, with this many more for each that is
mended. A failure that comes and goes by chance, or that has merely moved, gives about as many of each, and few of
its cases fail both times."""
_GENERATOR_CASES = 8


def share_of(family: str, support: Support, property: str, kind: str, tally: Tally, records: list[Record]) -> Share:
    failing = tally.failing.get(property, {}).get(kind, Failing())
    names = {one: f"{one} {version(one)}" if one == "hypothesis" else one for one in ORDINARY if one in tally.sources}
    positions = {record.digest: set(record.failing.get(property, {}).get(kind, ())) for record in records}
    return Share(
        family=family,
        property=property,
        kind=kind,
        generator=_generator(family, msgspec.json.encode(support, order="sorted")),
        cases={name: tally.sources[source] for source, name in names.items()},
        failed={name: failing.sources.get(source, 0) for source, name in names.items()},
        features=dict(sorted(failing.features.items())),
        batches={batch: f"{sum(1 << one for one in own):x}" for batch, own in sorted(positions.items())},
    )


@cache
def _generator(family: str, declared: bytes) -> str:
    support = msgspec.json.decode(declared, type=Support)
    cases = list(sample(catalog.family(family), support, "generator", _GENERATOR_CASES))
    return digest(version("anfcheck"), sorted(support.features), support.limits, cases)


def comparable_sources(then: Share, now: Share) -> list[str]:
    """Hypothesis draws smaller cases in a shorter run, so its cases compare only between runs of about one length."""
    return [
        source
        for source, cases in now.cases.items()
        if then.generator == now.generator and cases and (before := then.cases.get(source))
        if source == "random" or before / 2 <= cases <= 2 * before
    ]


def growth(then: Share, now: Share, regressions: Mapping[str, str], steady: str = "") -> str:
    """In what way the share is clearly larger now, if it is.

    `regressions` names stored cases by their digests. `steady` names a case that is new and failed on every rerun.
    """
    verb = "were declined" if now.kind == DECLINED else "failed in this way"
    newly = mended = kept = 0
    for batch in sorted(then.batches.keys() & now.batches.keys()):
        before, after = int(then.batches[batch], 16), int(now.batches[batch], 16)
        if after & ~before and batch in regressions:
            return f"{regressions[batch]} passed when the run was accepted, and no longer does"
        newly, mended = newly + (after & ~before).bit_count(), mended + (before & ~after).bit_count()
        kept += (before & after).bit_count()
    if newly >= _NEWLY_FAILING + _PER_MENDED * mended and kept >= mended:
        return f"of the very cases of the accepted run, {newly:,} more {verb}"
    if steady and not mended:
        return f"{steady} passed in the accepted run, and now fails every time"
    sources = comparable_sources(then, now)
    counts = [(then.failed.get(one, 0), then.cases[one], now.failed[one], now.cases[one]) for one in sources]
    if _deviations(counts) > _DEVIATIONS:
        failed_then, cases_then, failed_now, cases_now = map(sum, zip(*counts, strict=True))
        return _rates(failed_then, cases_then, failed_now, cases_now, verb)
    # Features are counted over all sources together, so the runs must have mixed those alike.
    scales = [now.cases[one] / then.cases[one] for one in sources]
    if not sources or not set(sources) == set(then.cases) == set(now.cases) or max(scales) > 1.25 * min(scales):
        return ""
    parts = [
        (_deviations([part := (before, sum(then.cases.values()), after, sum(now.cases.values()))]), words, part)
        for words, before, after in _by_feature(then, now)
    ]
    deviations, words, part = max(parts, default=(0, "", (0, 1, 0, 1)))
    return _rates(*part, f"{verb} and {words}") if deviations > _DEVIATIONS else ""


def _by_feature(then: Share, now: Share) -> Iterator[tuple[str, int, int]]:
    for feature in sorted(then.features.keys() | now.features.keys()):
        before, after = then.features.get(feature, 0), now.features.get(feature, 0)
        yield f"had `{feature}`", before, after
        yield f"lacked `{feature}`", sum(then.failed.values()) - before, sum(now.failed.values()) - after


def _deviations(counts: list[tuple[int, int, int, int]]) -> float:
    """The Cochran-Mantel-Haenszel statistic of (failed then, cases then, failed now, cases now), one for each source.

    With few failures, and runs of very unequal length, the normal curve that it assumes is too narrow. One case is
    therefore added to the variance.
    """
    excess, variance = 0.0, 1.0
    for failed_then, cases_then, failed_now, cases_now in counts:
        cases = cases_then + cases_now
        rate = min(1, max(0, failed_then + failed_now) / cases)
        excess += failed_now - rate * cases_now
        variance += rate * (1 - rate) * cases_then * cases_now / (cases - 1)
    return excess / math.sqrt(variance)


def _rates(failed_then: int, cases_then: int, failed_now: int, cases_now: int, verb: str) -> str:
    now = f"{failed_now / cases_now:.1%} of {counted(cases_now, 'case')}"
    return f"{now} {verb}, against {failed_then / cases_then:.1%} in the accepted run"


def grown_figures(then: Figures, now: Figures, names: Mapping[str, str]) -> str:
    """Which figures grew, if any did. `names` gives this run's batches and stored cases by their digests."""
    pairs = [
        (after - before, before, after, f"case {position + 1} of {names[batch]}")
        for batch, figures in now.batches.items()
        for position, after in figures.items()
        if (before := then.batches.get(batch, {}).get(position)) is not None
    ]
    means = f"the mean went from {then.mean:.3f} to {now.mean:.3f}"
    if not pairs:
        return f"{means}, on other cases" if round(now.mean, 3) > round(then.mean, 3) else ""
    grown = sorted((pair for pair in pairs if pair[0] > 0), reverse=True)
    shrunk = sum(pair[0] < 0 for pair in pairs)
    most = ", ".join(f"{name} ({before:.3f} to {after:.3f})" for _, before, after, name in grown[:3])
    numbers = f"it grew on {len(grown):,} of {counted(len(pairs), 'case')}, and fell on {shrunk:,}"
    return f"{numbers}; {means}; it grew most on {most}" if grown else ""
