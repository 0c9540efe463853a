"""Known-wrong implementations of `anf`."""
