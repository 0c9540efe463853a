"""The stack actor as a library."""

from ..oracle.stack.model import (
    BranchMessage as BranchMessage,
    ControlMessage as ControlMessage,
    DataMessage as DataMessage,
    Event as Event,
    FreeRequest as FreeRequest,
    LocalTensor as LocalTensor,
    Message as Message,
    Partial as Partial,
    PartialMessage as PartialMessage,
    Reaction as Reaction,
    Retain as Retain,
    SendBranch as SendBranch,
    SendControl as SendControl,
    SendData as SendData,
    SendPartial as SendPartial,
    SlotArrow as SlotArrow,
    StackConfig as StackConfig,
    StackRequest as StackRequest,
    StackResult as StackResult,
    Weight as Weight,
    WeightUpdate as WeightUpdate,
)
from ..strategies.stack import families
from .stack_machine import (
    ReferenceActor as ReferenceActor,
    StackMachine as StackMachine,
    configurations as configurations,
)
from .subject import Subject

stack: Subject[StackRequest, StackResult] = Subject(families.SEQUENCE)
