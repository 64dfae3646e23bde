"""Predicting held-out texts, and scoring the predictions beside a trivial baseline."""
