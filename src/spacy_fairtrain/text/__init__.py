"""Cutting, sampling and pairing texts, and finding the answer in a reply."""
