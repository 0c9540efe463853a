"""Known-wrong implementations of `somas`.

Each is in a file whose name begins like that of the property which catches it, or in `large` if it needs a large case.
"""
