"""Known-wrong implementations of `stack`. Each is in the file named like that of the property which catches it."""
