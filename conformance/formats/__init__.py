"""The files that anfcheck reads and writes."""
