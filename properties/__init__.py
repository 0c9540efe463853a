"""The rules as checks: pure functions of a case and its outcome."""
