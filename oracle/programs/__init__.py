"""Recursive programs on ANF graphs, and the interpreter that says what they mean (docs/rules/programs.md)."""
