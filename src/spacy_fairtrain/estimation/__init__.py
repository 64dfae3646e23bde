"""Counts that are corrected for a model's errors."""
