"""What becomes of a failing case. `handling` takes it through `bugs`, and a new bug through `repro` and `grouping`."""
