"""Hypothesis's example database, from which a run with a random seed gets the last failure back."""

from collections.abc import Iterable

from hypothesis.database import ExampleDatabase


class FamilyDatabase(ExampleDatabase):
    """One family's part of a database. Hypothesis keys it by the test function, which all families share."""

    def __init__(self, whole: ExampleDatabase, family: str) -> None:
        super().__init__()
        self._whole, self._prefix = whole, family.encode()

    def save(self, key: bytes, value: bytes) -> None:
        self._whole.save(self._prefix + key, value)

    def fetch(self, key: bytes) -> Iterable[bytes]:
        return self._whole.fetch(self._prefix + key)

    def delete(self, key: bytes, value: bytes) -> None:
        self._whole.delete(self._prefix + key, value)
