"""The Python library (docs/library.md)."""
