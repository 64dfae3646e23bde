"""The corpus file, and checking it."""
