"""Train spaCy models on small corpora and learn for whom they work worse."""

from typing import TYPE_CHECKING, Any

from . import api
from .errors import InputError

if TYPE_CHECKING:
    from .api import (
        Audit,
        audit_examples,
        audit_table,
        corrected_counts,
        corrected_regression,
        read_corpus,
        read_texts,
    )

__version__ = "0.1.0"
__all__ = [
    "Audit",
    "InputError",
    "api",
    "audit_examples",
    "audit_table",
    "corrected_counts",
    "corrected_regression",
    "read_corpus",
    "read_texts",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(api, name)
