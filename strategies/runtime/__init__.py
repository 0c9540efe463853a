"""Families of `runtime` cases: how each is built, validated, reduced and shown."""
