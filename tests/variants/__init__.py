"""Implementations that differ from the oracle on purpose: wrong ones in `faults`, and right ones in `legal`."""
