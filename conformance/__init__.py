"""What users run: the pytest suite, the command line, adapters, file formats and reports."""
