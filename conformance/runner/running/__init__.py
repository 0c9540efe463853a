"""Running a job, and adding up its results into a report."""
