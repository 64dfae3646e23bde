"""Train spaCy models on small corpora and learn for whom they work worse."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import InputError

if TYPE_CHECKING:
    from .audit.examples import audit_examples
    from .audit.result import Audit
    from .audit.table import audit_table
    from .corpus.convert import read_corpus

__version__ = "0.1.0"
__all__ = ["Audit", "InputError", "audit_examples", "audit_table", "read_corpus"]

# spaCy imports this package whenever it starts, so pandas must wait until it is needed.
_MODULES = {
    "Audit": ".audit.result",
    "audit_examples": ".audit.examples",
    "audit_table": ".audit.table",
    "read_corpus": ".corpus.convert",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
