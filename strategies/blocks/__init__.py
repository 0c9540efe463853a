"""Programs with blocks: the cases of `run_structured`."""
