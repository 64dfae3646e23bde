"""Rounds of annotation: choosing passages, writing batches, review, and the gain by round."""
