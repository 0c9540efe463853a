"""Legal implementations that differ from the oracle, which show that no property is too strict."""
