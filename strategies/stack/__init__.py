"""Families of `stack` cases: how each is built, validated, reduced and shown."""
