"""Known-wrong implementations of `runtime`."""
