"""What the pass must leave alone."""

from ...oracle.anf.model import NodeId
from ...oracle.labels.graphs import LABEL_GOTO, LABEL_INDEX, LABEL_SET, LABEL_SWITCH, LABEL_SWITCH_LIST
from ...strategies.labels.families import GRAPHS, IRREGULAR
from ...strategies.labels.notation import show_nodes
from ..property import Verdicts, Violation, register
from .history import History, PassRun, Snapshot, on_history

MAY_CHANGE = {
    LABEL_SET: {f"attribute {LABEL_INDEX}"},
    LABEL_GOTO: {f"attribute {LABEL_INDEX}", "args", "abstract"},
    # An id marks a switch as done (LBL-18).
    LABEL_SWITCH: {f"attribute {LABEL_SWITCH_LIST}", f"attribute {LABEL_INDEX}", "args"},
}


def _parts(snapshot: Snapshot, node: NodeId) -> dict[str, object]:
    op, primitive = snapshot.ops[node], snapshot.primitives[node]
    return {
        "name": primitive.name,
        "instance name": primitive.instance_name,
        "args": op.args,
        "abstract": op.abstract,
        "owner": op.owner,
        "node attrs": op.node_attrs,
        "primal attrs": op.primal_attrs,
        **{f"attribute {key}": attr for key, attr in primitive.attrs.items()},
    }


def _changed_node(history: History, run: PassRun) -> Violation | None:
    before, after = run.before, run.after
    for node, given in enumerate(history.request.module.nodes):
        if node not in after.ops:
            if after.module.nodes[node] != given:
                seen = f"{run.title} made it {after.module.nodes[node]!r}"
                return Violation("node-changed", f"n{node} stays {given!r}", seen, "LBL-19")
        elif after.ops[node] != before.ops[node] or after.primitives[node] != before.primitives[node]:
            name, old, new = history.facts.names[node] or "", _parts(before, node), _parts(after, node)
            free = MAY_CHANGE.get(name, ()) if node in run.met else ()
            for part in old | new:
                if old.get(part) != new.get(part) and part not in free:
                    seen = f"{run.title} changed its {part} from {old.get(part)!r} to {new.get(part)!r}"
                    if node in run.met:
                        return Violation("node-changed", f"the {name} n{node} keeps its {part}", seen, "LBL-19")
                    required = f"the {name} n{node} is left alone: no child list leads from g{run.root} to its graph"
                    return Violation("outsider-changed", required, seen, "LBL-9")
    return None


@register("labels.nothing-else-changed", GRAPHS, IRREGULAR, rules=("LBL-9", "LBL-16", "LBL-19", "LBL-28"))
@on_history
def nothing_else_changed(history: History) -> Verdicts:
    """Other nodes, other attributes, graphs that the run does not reach, and all child lists stay as they were."""
    for run in history.runs:
        yield _changed_node(history, run)
        for id, (given, found) in enumerate(zip(history.request.graphs, run.graphs, strict=True)):
            for field in ("children", "start_label", "end_goto"):
                if getattr(found, field) != getattr(given, field):
                    required = f"g{id} keeps its {field}, {getattr(given, field)}"
                    yield Violation("graph-changed", required, f"{run.title} left {getattr(found, field)}", "LBL-19")


@register("labels.orders-kept", GRAPHS, rules=("LBL-19", "LBL-28"), needs=("given-orders",))
@on_history
def orders_kept(history: History) -> Verdicts:
    """A pass that takes the execution orders as given leaves them as they were."""
    for run in history.runs:
        for id, (given, found) in enumerate(zip(history.request.graphs, run.graphs, strict=True)):
            if found.order != given.order:
                required = f"g{id} keeps the order {show_nodes(given.order)}"
                yield Violation("order-changed", required, f"{run.title} left {show_nodes(found.order)}", "LBL-19")
            yield None
