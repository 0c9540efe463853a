"""Memory planning as a library."""

from ..oracle.somas.model import (
    DOES_NOT_FIT as DOES_NOT_FIT,
    Ancestors as Ancestors,
    Arena as Arena,
    Branch as Branch,
    Contiguous as Contiguous,
    Event as Event,
    Hole as Hole,
    Lifelong as Lifelong,
    MayShare as MayShare,
    Node as Node,
    Overwrite as Overwrite,
    Plan as Plan,
    Problem as Problem,
    Span as Span,
    StreamSummary as StreamSummary,
    Tensor as Tensor,
    View as View,
)
from ..strategies.somas import families
from .subject import Subject

plan: Subject[Problem, Plan] = Subject(families.PROBLEMS)
ancestors: Subject[Problem, Ancestors] = Subject(families.ANCESTRIES)
stream_summary: Subject[Problem, StreamSummary] = Subject(families.SUMMARIES)
may_share: Subject[Problem, MayShare] = Subject(families.SHARING)
