"""A planner with a deliberate bug, for seeing what a failure looks like before you have an adapter of your own."""

from msgspec.structs import replace

from ...oracle.somas import planner
from ...oracle.somas.model import Plan, Problem
from ...strategies.somas.operations import PLAN


class OneTimeLine:
    """Takes node ids for times, whatever the streams."""

    name = "fault/somas-one-time-line"
    supports = {PLAN.name: PLAN.full_support}

    def plan(self, problem: Problem) -> Plan:
        on_one_stream = tuple(replace(node, stream=0) for node in problem.nodes)
        return planner.plan(replace(problem, nodes=on_one_stream, groups=()))
