"""Families of `somas` cases: how each is built, validated, reduced and shown."""
