"""What becomes of a failing case: it is excused, or shrunk, confirmed and grouped with its like."""
