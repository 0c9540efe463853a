"""Kinds of case, with their Hypothesis strategies and their smaller variants."""
