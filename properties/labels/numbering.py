"""Pass 1: the ids of the LabelSets, and the count."""

from collections.abc import Iterator

from ...oracle.anf.model import NodeId
from ...oracle.labels.graphs import LABEL_GOTO, LABEL_INDEX, LABEL_SET, KernelGraphId
from ...strategies.labels.families import GRAPHS, IRREGULAR
from ...strategies.labels.notation import abridged
from ..property import Verdicts, Violation, register
from .history import History, PassRun, on_history


@register("labels.unique", GRAPHS, IRREGULAR, rules=("LBL-4", "LBL-10", "LBL-25", "LBL-29", "LBL-31", "LBL-Q12"))
@on_history
def unique(history: History) -> Verdicts:
    """Every LabelSet that a run reaches gets a uint32 id, and no two get the same."""
    for run in history.runs:
        holders: dict[int, NodeId] = {}
        for label in run.fresh:
            id = run.after.id(label)
            if id is None:
                seen = f"after {run.title}, n{label} has {run.after.show(label, LABEL_INDEX)}"
                yield Violation("unnumbered", f"the LabelSet n{label} gets a uint32 {LABEL_INDEX}", seen, "LBL-10")
            elif holders.setdefault(id, label) != label:
                seen = f"{run.title} gave {id} to both n{holders[id]} and n{label}"
                yield Violation("duplicate", "each LabelSet gets an id of its own", seen, "LBL-25")
            yield None


def _from_zero(run: PassRun) -> bool:
    return {run.after.id(label) for label in run.fresh} == set(range(len(run.fresh)))


def _avoids_existing(run: PassRun) -> bool:
    """The other answer that LBL-Q3 allows, where a run meets ids."""
    existing = {run.after.id(label) for label in run.existing}
    return bool(existing) and existing.isdisjoint(run.after.id(label) for label in run.fresh)


@register("labels.dense", GRAPHS, IRREGULAR, rules=("LBL-10", "LBL-11", "LBL-25", "LBL-Q3"))
@on_history
def dense(history: History) -> Verdicts:
    """The ids that a run gives out start at 0 and have no gap. Where there are ids already, it may avoid those."""
    for run in history.runs:
        ids = {label: id for label in run.fresh if (id := run.after.id(label)) is not None}
        if _avoids_existing(run):
            stray = [label for label, id in ids.items() if not 0 <= id < 2**32]
        else:
            stray = [label for label, id in ids.items() if not 0 <= id < len(run.fresh)]
        if stray:
            required = f"the {len(run.fresh)} LabelSet(s) without an id get the ids from 0 to {len(run.fresh) - 1}"
            required += ", or ids that avoid the existing ones" if run.existing else ""
            yield Violation("gap", required, f"{run.title} gave {ids[stray[0]]} to n{stray[0]}", "LBL-25")
        elif ids:
            yield None


@register("labels.exact-numbering", GRAPHS, rules=("LBL-8", "LBL-10", "LBL-29", "LBL-30"), needs=("given-orders",))
@on_history
def exact_numbering(history: History) -> Verdicts:
    """Ids count up along each given order, with the graphs taken depth-first in pre-order, each once."""
    for run in history.runs:
        for id, label in enumerate(run.fresh):
            if run.after.id(label) != id:
                graphs = abridged([f"g{graph}" for graph in history.facts.entered[run.root]])
                seen = f"after {run.title}, it has {run.after.show(label, LABEL_INDEX)}"
                details = (f"the graphs are to be entered in the sequence {graphs}",)
                yield Violation("out-of-sequence", f"n{label} gets the id {id}", seen, "LBL-30", details)
            yield None


@register("labels.existing-ids-stay", IRREGULAR, rules=("LBL-11", "LBL-15", "LBL-23", "LBL-Q3", "LBL-Q4"))
@on_history
def existing_ids_stay(history: History) -> Verdicts:
    """A LabelSet or a goto that has an id keeps it, in a second run too."""
    for name, kind, rule in ((LABEL_SET, "label-renumbered", "LBL-11"), (LABEL_GOTO, "goto-renumbered", "LBL-15")):
        for run, node in history.handled(name):
            if (id := run.before.id(node)) is not None:
                if run.after.id(node) != id:
                    seen = f"after {run.title}, it has {run.after.show(node, LABEL_INDEX)}"
                    yield Violation(kind, f"the {name} n{node} keeps its id {id}", seen, rule)
                yield None


def _counts(history: History) -> Iterator[tuple[str, int, list[PassRun], bool]]:
    """Each GetLabelNum with its answer, the runs so far on its graph, and whether that graph has been renewed."""
    runs = iter(history.runs)
    runs_on: dict[KernelGraphId, list[PassRun]] = {}
    renewed: set[KernelGraphId] = set()
    for title, call, answer in history.calls:
        if call.function == "AssignLabel":
            runs_on.setdefault(call.graph, []).append(next(runs))
        elif call.function == "RenewGraph":
            runs_on[call.graph] = []
            renewed.add(call.graph)
        elif answer.count is not None:
            yield title, answer.count, runs_on.get(call.graph, []), call.graph in renewed


def _may_store(run: PassRun, count: int) -> bool:
    if not run.existing:
        return count == len(run.fresh)
    covers = all(count > (run.after.id(label) or 0) for label in run.fresh + run.existing)
    return (_from_zero(run) and count == len(run.fresh)) or (_avoids_existing(run) and covers)


def _to_store(run: PassRun) -> str:
    required = f"{len(run.fresh)}, the number of LabelSets that {run.title} had to number"
    return required + (" from 0; or, if their ids avoid the existing ones, more than any id" if run.existing else "")


@register("labels.count", GRAPHS, IRREGULAR, rules=("LBL-12", "LBL-20", "LBL-25", "LBL-Q3", "LBL-Q12"))
@on_history
def count(history: History) -> Verdicts:
    """GetLabelNum gives the number of ids that the run on that root gave out, and 0 for any other graph."""
    for title, answer, runs, renewed in _counts(history):
        seen = f"{title} gave {answer}"
        if runs and not any(_may_store(run, answer) for run in runs):
            yield Violation("wrong-count", _to_store(runs[0]), seen, "LBL-12")
        elif not runs and not renewed and answer != 0:
            yield Violation("count-without-run", "0, since that graph has not been a root", seen, "LBL-20")
        elif runs or not renewed:
            yield None


@register("labels.count-stays", IRREGULAR, rules=("LBL-23", "LBL-Q2"), level="strict")
@on_history
def count_stays(history: History) -> Verdicts:
    """A second run on a root leaves its count as it was."""
    for title, answer, runs, _ in _counts(history):
        if len(runs) > 1:
            seen = f"{title} gave {answer}, after a second run"
            yield None if _may_store(runs[0], answer) else Violation("count-lost", _to_store(runs[0]), seen, "LBL-Q2")


@register("labels.count-ends-with-graph", GRAPHS, rules=("LBL-20", "LBL-Q11"), level="strict", needs=("renew-graph",))
@on_history
def count_ends_with_graph(history: History) -> Verdicts:
    """A new graph does not inherit the count of one that has been destroyed."""
    for title, answer, runs, renewed in _counts(history):
        if renewed and not runs:
            required = "0, since the new graph has not been a root"
            yield Violation("count-inherited", required, f"{title} gave {answer}", "LBL-Q11") if answer else None
