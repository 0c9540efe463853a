"""The memory manager: tensors, their contents and their reference counts (REF-1, REF-3, REF-5)."""

from collections.abc import Iterable, Mapping

from ..programs.values import Content
from ..stack.actor import StepFailure
from ..stack.model import Tensor
from .model import Allocated, Event, Freed, Used


class Memory:
    """Pinned tensors have negative numbers, and dynamic ones count up from 0. Free requests are served at once."""

    def __init__(self, pinned: Mapping[Tensor, Content], trace: list[Event]) -> None:
        self.contents = dict(pinned)
        self.counts: dict[Tensor, int] = {}
        self.allocated = 0
        self.trace = trace

    def allocate(self, content: Content) -> Tensor:
        """REF-1: a new dynamic tensor has the count 0."""
        tensor = self.allocated
        self.allocated += 1
        self.contents[tensor], self.counts[tensor] = content, 0
        self.trace.append(Allocated(tensor))
        return tensor

    def read(self, tensor: Tensor) -> Content:
        if tensor >= 0:
            self.count(tensor)
            self.trace.append(Used(tensor))
        return self.contents[tensor]

    def retain(self, tensors: Iterable[Tensor]) -> None:
        """REF-2."""
        for tensor in tensors:
            if tensor >= 0:
                self.counts[tensor] = self.count(tensor) + 1

    def release(self, tensors: Iterable[Tensor]) -> None:
        """REF-3."""
        for tensor in tensors:
            if tensor >= 0:
                self.counts[tensor] = self.count(tensor) - 1
                self.free_if_unused(tensor)

    def free_if_unused(self, tensor: Tensor) -> None:
        """REF-3 and REF-5. As the counts are exact (REF-6), nothing leaks (RUN-8)."""
        if self.counts[tensor] == 0:
            del self.counts[tensor], self.contents[tensor]
            self.trace.append(Freed(tensor))

    def count(self, tensor: Tensor) -> int:
        """RUN-7: to touch a freed tensor fails the step."""
        if tensor not in self.counts:
            raise StepFailure(f"tensor {tensor} has been freed")
        return self.counts[tensor]
