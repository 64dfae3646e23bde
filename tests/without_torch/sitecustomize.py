"""Hides the extra `transformers` from the processes that tests start.

They then run as in a plain install, and start in half the time.
"""

import sys
from importlib import metadata

sys.modules["spacy_transformers"] = None
installed = metadata.distributions
metadata.distributions = lambda **options: (
    found
    for found in installed(**options)
    if "spacy_transformers" not in (found.read_text("entry_points.txt") or "")
)
