"""Pass 2: where the jumps lead, and what is left of their args."""

from ...oracle.anf.model import NodeId
from ...oracle.labels.graphs import LABEL_GOTO, LABEL_INDEX, LABEL_SWITCH, LABEL_SWITCH_LIST
from ...strategies.labels.families import GRAPHS, IRREGULAR
from ...strategies.labels.notation import abridged, show_nodes
from ..property import Verdicts, Violation, register
from .history import History, PassRun, on_history


def _sound_list(history: History, run: PassRun, switch: NodeId) -> tuple[object, ...]:
    """The ids of the switch's targets. One that came with a list and has no targets keeps that list."""
    ids = tuple(map(run.after.id, history.facts.targets(switch)))
    return ids or history.given.switch_list(switch) or ()


def _may_be_emptied(history: History, run: PassRun, switch: NodeId) -> bool:
    """LBL-Q1: upstream handles the switch once more when it has no targets left."""
    is_end_goto = any(graph.end_goto == switch for graph in history.request.graphs)
    return switch in run.met_earlier or is_end_goto or not history.facts.targets(switch)


def _skipped(history: History, run: PassRun, switch: NodeId) -> bool:
    """The plain cure for LBL-Q1 is to skip a switch that has a list."""
    given, after = history.given, run.after
    return (
        history.facts.labelled(switch)
        and after.switch_list(switch) == given.switch_list(switch)
        and after.ops[switch].args == given.ops[switch].args
    )


def _first_difference(sound: tuple[object, ...], found: tuple[object, ...]) -> str:
    for entry, (right, wrong) in enumerate(zip(sound, found, strict=False)):
        if right != wrong:
            return f"; entry {entry} is {wrong}, not {right}"
    return f"; its length is {len(found)}, not {len(sound)}" if found else ""


@register(
    "labels.targets-kept",
    GRAPHS,
    IRREGULAR,
    rules=("LBL-4", "LBL-7", "LBL-13", "LBL-14", "LBL-17", "LBL-26", "LBL-31", "LBL-Q5", "LBL-Q6", "LBL-Q9"),
)
@on_history
def targets_kept(history: History) -> Verdicts:
    """A goto's id, and each entry of a switch's list, is the id of the LabelSet that stood in that position."""
    facts = history.facts
    for run, goto in history.handled(LABEL_GOTO):
        if not facts.labelled(goto):
            (target,) = facts.targets(goto)
            if run.after.id(goto) is None or run.after.id(goto) != run.after.id(target):
                required = f"the goto n{goto} gets the id of n{target}, which has {run.after.show(target, LABEL_INDEX)}"
                seen = f"after {run.title}, n{goto} has {run.after.show(goto, LABEL_INDEX)}"
                yield Violation("wrong-goto", required, seen, "LBL-14")
            yield None
    for run, switch in history.handled(LABEL_SWITCH):
        found, sound = run.after.switch_list(switch), _sound_list(history, run, switch)
        emptied = found == () and _may_be_emptied(history, run, switch)
        if found != sound and not emptied and not _skipped(history, run, switch):
            targets = show_nodes(tuple(facts.targets(switch)))
            required = f"the switch n{switch}, with the targets {targets}, has the list [{abridged(sound)}]"
            seen = f"after {run.title}, it has {run.after.show(switch, LABEL_SWITCH_LIST)}"
            seen += _first_difference(sound, found or ())
            yield Violation("wrong-list", required, seen, "LBL-17")
        yield None


@register("labels.lists-stay", IRREGULAR, rules=("LBL-23", "LBL-Q1"), level="strict")
@on_history
def lists_stay(history: History) -> Verdicts:
    """A switch that is handled again, as in a second run, keeps its list."""
    for run, switch in history.handled(LABEL_SWITCH):
        if _may_be_emptied(history, run, switch) and (sound := _sound_list(history, run, switch)):
            if run.after.switch_list(switch) == ():
                required = f"the switch n{switch} keeps the list [{abridged(sound)}]"
                yield Violation("list-emptied", required, f"after {run.title}, its list is empty", "LBL-Q1")
            yield None


@register("labels.trimmed", GRAPHS, IRREGULAR, rules=("LBL-14", "LBL-15", "LBL-16", "LBL-17", "LBL-27", "LBL-Q4"))
@on_history
def trimmed(history: History) -> Verdicts:
    """A goto is left with no args and no abstract, and a switch with its index alone."""
    for name, kind, kept in ((LABEL_GOTO, "goto-args", 0), (LABEL_SWITCH, "switch-args", 1)):
        for run, jump in history.handled(name):
            given, found = history.given.ops[jump].args, run.after.ops[jump]
            if found.args != given[:kept] and not (history.facts.labelled(jump) and found.args == given):
                required = f"the {name} n{jump} is left with the args {show_nodes(given[:kept])}"
                yield Violation(kind, required, f"after {run.title}, it has {show_nodes(found.args)}", "LBL-27")
            if name == LABEL_GOTO and found.abstract is not None:
                required = f"the goto n{jump} is left without an abstract"
                yield Violation("goto-abstract", required, f"after {run.title}, it has one", "LBL-16")
            yield None
