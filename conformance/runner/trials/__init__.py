"""One case at a time: drawing it, putting it to the adapter, judging the outcome, and making it smaller."""
