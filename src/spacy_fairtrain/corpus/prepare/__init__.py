"""From the records that readers give to those that a task can learn from."""
