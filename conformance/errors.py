"""The errors that end a command without a verdict."""


class NoVerdict(Exception):
    """Bad usage, bad input, or an adapter that does not start. The message is shown as it is, and the exit code is 2."""
