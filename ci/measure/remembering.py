"""A target that writes its answers into a folder, so that a later run need not compile the same program again."""

import hashlib
from pathlib import Path

import msgspec

from anfcheck.conformance.targets.loading import load
from anfcheck.oracle.data import Error, Refusal
from anfcheck.oracle.programs.structured import StructuredRequest
from anfcheck.oracle.runtime.model import RunResult


class Remembering:
    """Without `recalls` it asks the compiler every time, as a real run does."""

    def __init__(self, adapter: str, folder: Path, recalls: bool) -> None:
        self._target, self._folder, self.recalls = load(adapter), folder, recalls
        self.name, self.supports, self.switch = self._target.name, self._target.supports, ""
        folder.mkdir(parents=True, exist_ok=True)

    def run_structured(self, request: StructuredRequest) -> RunResult:
        file = self._folder / hashlib.sha256(msgspec.json.encode([self.name, self.switch, request])).hexdigest()
        if not (self.recalls and file.exists()):
            file.write_bytes(msgspec.json.encode(self._ask(request)))
        result, error = msgspec.json.decode(file.read_bytes(), type=tuple[RunResult | None, Error | None])
        if error:
            raise Refusal(error.kind, error.message)
        assert result
        return result

    def _ask(self, request: StructuredRequest) -> tuple[RunResult | None, Error | None]:
        self._target.switch = self.switch
        try:
            return self._target.run_structured(request), None
        except Refusal as refusal:
            return None, Error(refusal.kind, refusal.message)
