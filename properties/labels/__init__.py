"""The rules of `labels`, as checks."""
