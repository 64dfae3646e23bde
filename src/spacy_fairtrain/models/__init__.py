"""The kinds of model. Each has a file, which lists it in `MODEL_KINDS`."""

from functools import cache

from ..discovery import declared_in
from .base import ModelKind

__all__ = ["ModelKind", "all_model_kinds"]


@cache
def all_model_kinds() -> dict[str, ModelKind]:
    """Return every kind of model by its name."""
    kinds: list[ModelKind] = declared_in(__name__, "MODEL_KINDS")
    return {kind.name: kind for kind in kinds}
