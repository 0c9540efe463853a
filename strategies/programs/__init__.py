"""Programs that end by construction, and their smaller variants."""
