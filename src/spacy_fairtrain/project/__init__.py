"""A project: its steps, the runner, and the records by which a step is skipped."""
