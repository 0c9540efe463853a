"""The rules of `stack`, as checks."""
