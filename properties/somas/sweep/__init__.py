"""Makes the overlap check fast on large plans. It adds no rule, and is tested against z3 and against all pairs.

`search` finds a pair of tensors that overlap, and `narrowing` the few nodes on which z3 then confirms it.
`search` is imported where it is called, so that a run on small cases never loads NumPy.
"""
