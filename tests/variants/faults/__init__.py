"""Known-wrong implementations, which show that each property can fail."""
