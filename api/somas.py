"""Memory planning as a library."""

from ..oracle.somas.model import Ancestors, MayShare, Node, Plan, Problem, StreamSummary, Tensor
from ..strategies.somas import families
from .subject import Subject

__all__ = [
    "Ancestors",
    "MayShare",
    "Node",
    "Plan",
    "Problem",
    "StreamSummary",
    "Tensor",
    "ancestors",
    "may_share",
    "plan",
    "stream_summary",
]

plan: Subject[Problem, Plan] = Subject(families.PROBLEMS)
ancestors: Subject[Problem, Ancestors] = Subject(families.ANCESTRIES)
stream_summary: Subject[Problem, StreamSummary] = Subject(families.SUMMARIES)
may_share: Subject[Problem, MayShare] = Subject(families.SHARING)
