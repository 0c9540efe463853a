"""The data model and the reference implementations, a folder per component."""
