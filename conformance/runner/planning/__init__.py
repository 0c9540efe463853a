"""From the settings and the adapter's greeting to a job: the work of a whole run, as plain data."""
