"""Everything that the audit, the split and the experiments tell the user, as data and in words.

Code elsewhere decides what is to be said, and calls the function here that says it.
"""

from .base import Note

__all__ = ["Note"]
