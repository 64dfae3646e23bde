"""Choosing from a pool what to annotate next, and measuring what that gains."""
