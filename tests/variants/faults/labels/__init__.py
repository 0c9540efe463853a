"""Known-wrong implementations of `labels`."""
