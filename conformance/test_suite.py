"""The conformance suite. The plugin makes one item of this test for each batch, time slice or stored case."""

from collections.abc import Callable


def test_conforms(anfcheck_item: Callable[[], None]) -> None:
    anfcheck_item()
