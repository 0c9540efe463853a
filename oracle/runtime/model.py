"""A request to run a program, and what a runtime answers (RUN-1 to RUN-9)."""

from typing import Literal

from ..data import Data
from ..programs.model import Program

Delivery = Literal["mailbox", "pairwise"]

Elements = tuple[int | float | None, ...]
"""What an implementation found in its buffers. A float may be written as 3 or as 3.0, and is null if not finite."""


class RunRequest(Data, frozen=True):
    """Link the program once, and run it for one step, or for several in a row."""

    program: Program
    """Its `inputs` are those of the first step."""
    later_inputs: tuple[tuple[int, ...], ...] = ()
    """The inputs of each further step, which starts with the weights that the one before left. Feature `steps`."""
    schedule: tuple[int, ...] = ()
    """Whenever the runtime has several possible moves, the next of these, modulo their number, picks one. None is
    negative. The list starts again when it runs out; if it is empty, any order will do. Feature `schedule`."""
    delivery: Delivery = "mailbox"
    """`mailbox`: one FIFO for each actor. `pairwise`: one for each sender and receiver; feature `pairwise`."""
    trace: bool = False
    """Whether `trace` and `left` are wanted in each step's result. Feature `trace`."""

    @property
    def steps(self) -> tuple[tuple[int, ...], ...]:
        """The inputs of every step."""
        return (self.program.inputs, *self.later_inputs)


class TraceEvent(Data, frozen=True, tag_field="kind", gc=False):
    """Something that a runtime did, in its own names. On the wire, the field `kind` says what."""


class Called(TraceEvent, frozen=True, tag="call"):
    """A call is made. Leave out a call that is never to return, such as a tail call made as a jump."""

    site: str
    """Any name for the place that waits for the result."""


class Returned(TraceEvent, frozen=True, tag="return"):
    """A result is sent back."""

    site: str
    """Where it is really sent."""


class Pushed(TraceEvent, frozen=True, tag="push"):
    """Something is saved on a stack."""

    stack: str
    """The stack's name."""
    entry: int
    """Any number for what is saved, such as a tensor's."""
    slot: str = ""
    """For a stack made of several LIFOs, each of which takes one entry for each branch: which of them."""


class Popped(TraceEvent, frozen=True, tag="pop"):
    """Something is taken off a stack."""

    stack: str
    """The stack's name."""
    entry: int
    """What was really taken, by the number that its push gave."""
    slot: str = ""
    """As in the push."""


class Allocated(TraceEvent, frozen=True, tag="allocate"):
    """Memory is taken for a tensor. Leave out all events of tensors that are never freed, such as constants."""

    tensor: int
    """Any number, such as an address. It may be used again once it has been freed."""


class Used(TraceEvent, frozen=True, tag="use"):
    """A tensor's contents are read."""

    tensor: int
    """As in its `allocate`."""


class Freed(TraceEvent, frozen=True, tag="free"):
    """A tensor's memory is given back. A fall in its reference count is not an event."""

    tensor: int
    """As in its `allocate`."""


class Kept(TraceEvent, frozen=True, tag="keep"):
    """A tensor is meant to outlive the step: it is handed to the caller, or now holds a weight."""

    tensor: int
    """As in its `allocate`."""


Event = Called | Returned | Pushed | Popped | Allocated | Used | Freed | Kept


class Holding(Data, frozen=True):
    """A part of the runtime that has inputs which it has not used. All three texts are only shown to people."""

    actor: str
    """Its name. In any name or text, the words `function 2` are shown as that function's name in the notation."""
    holds: str = ""
    """The inputs that it has."""
    waits_for: str = ""
    """Why it does not fire."""


class Stall(Data, frozen=True):
    """The step will never give its result."""

    where: str = ""
    """The sort of place or cause, if known, in a word or two such as `stack-too-shallow`. It becomes part of the
    violation's kind, which the shrinker keeps, so it should hold no name or number from the program."""
    waiting: tuple[Holding, ...] = ()
    """Who waits for what, the likeliest culprit first."""


class StepResult(Data, frozen=True):
    """What one step gave."""

    values: Elements = ()
    """The root's result, with its tuples flattened from left to right and its tensors in row-major order."""
    weights: Elements = ()
    """The elements of all weights after the step."""
    stall: Stall | None = None
    """Given in place of `values` and `weights` by a runtime that sees that it hangs."""
    trace: tuple[Event, ...] = ()
    """In the order in which things happened. Calls, stacks and memory are each optional."""
    left: tuple[Holding, ...] | None = None
    """Whatever still holds an input once all is at rest. Null means that the runtime does not say."""
    gradients: Elements = ()
    """Where they are wanted: one for each element of each float input, and then of each float weight (PRG-20)."""
    inputs: Elements | None = None
    """What the caller's input buffers hold after the step; null if they were donated. Feature `caller-buffers`."""
    values_at_end: Elements | None = None
    """What the buffers of this step's results hold after the request's last step. Feature `caller-buffers`."""


class RunResult(Data, frozen=True):
    """What the steps gave."""

    steps: tuple[StepResult, ...] = ()
    """One for each step, in order. The list may end at a step that stalled."""
