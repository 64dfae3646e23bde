"""Confidence intervals and the other estimators, on counts by unit."""
