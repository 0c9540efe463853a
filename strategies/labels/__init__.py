"""Families of `labels` cases: how each is built, validated, reduced and shown."""
