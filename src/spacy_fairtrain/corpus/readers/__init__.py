"""The readers, which turn files into records. Each file lists its formats in `FORMATS`."""

from functools import cache

from ...discovery import declared_in
from .base import Format

__all__ = ["Format", "all_formats"]


@cache
def all_formats() -> dict[str, Format]:
    """Return every format by its name."""
    formats: list[Format] = declared_in(__name__, "FORMATS")
    return {format.name: format for format in sorted(formats, key=lambda format: format.name)}
