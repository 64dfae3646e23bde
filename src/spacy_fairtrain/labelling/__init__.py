"""The batches that people annotate, and their answers."""
