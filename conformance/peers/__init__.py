"""Adapters for other projects' memory planners."""
