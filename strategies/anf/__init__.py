"""Families of `anf` cases: how each is built, validated, reduced and shown."""
