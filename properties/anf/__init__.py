"""The rules of `anf`, as checks."""
