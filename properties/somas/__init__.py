"""The rules of `somas`, as checks."""
