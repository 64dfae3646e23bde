"""Metadata values as people write them: names, numbers, dates and their bins."""
