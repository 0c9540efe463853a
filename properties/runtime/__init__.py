"""The rules of `runtime`, as checks."""
