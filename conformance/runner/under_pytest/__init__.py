"""A job as a pytest session, in one process or spread over pytest-xdist's workers."""
