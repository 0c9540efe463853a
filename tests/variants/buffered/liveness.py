"""Which values are still needed where."""

from anfcheck.oracle.programs.structured import Block, Id, Instruction, StructuredRequest


class Liveness:
    def __init__(self, request: StructuredRequest) -> None:
        self._later: dict[int, set[Id]] = {}
        self._captured: dict[int, set[Id]] = {}
        for function in request.functions:
            self._needed_by(function)

    def later(self, instruction: Instruction) -> set[Id]:
        """The values from before the instruction that the rest of its block uses."""
        return self._later[id(instruction)]

    def captured(self, instruction: Instruction) -> set[Id]:
        """The values from outside that the instruction's blocks use."""
        return self._captured[id(instruction)]

    def _needed_by(self, block: Block) -> set[Id]:
        live = set(block.results)
        for instruction in reversed(block.instructions):
            live = live.difference(result.id for result in instruction.results)
            captured = {value for inner in instruction.blocks for value in self._needed_by(inner)}
            self._later[id(instruction)], self._captured[id(instruction)] = live, captured
            live = live.union(instruction.args, captured)
        return live.difference(parameter.id for parameter in block.parameters)
