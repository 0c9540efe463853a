"""One report, shown as JSON, terminal text, JUnit XML, Markdown and HTML."""
