"""All that scripts and notebooks may rely on. docs/python.md describes each name.

A name's module is imported when the name is first used. spaCy imports this package whenever it
starts, and each worker process imports a step's script: neither should wait for pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .audit.examples import audit_examples as audit_examples
    from .audit.result import Audit as Audit
    from .audit.table import audit_table as audit_table
    from .corpus.convert import read_corpus as read_corpus
    from .corpus.read_texts import Text as Text
    from .corpus.read_texts import read_texts as read_texts
    from .errors import InputError as InputError
    from .steps.annotating import Annotations as Annotations
    from .steps.annotating import annotate as annotate
    from .steps.converting import Corpus as Corpus
    from .steps.converting import convert as convert
    from .steps.evaluating import Results as Results
    from .steps.evaluating import evaluate as evaluate
    from .steps.evaluating import report as report
    from .steps.experimenting import Experiment as Experiment
    from .steps.experimenting import compare as compare
    from .steps.experimenting import cross_validate as cross_validate
    from .steps.experimenting import learning_curve as learning_curve
    from .steps.experimenting import mitigate as mitigate
    from .steps.experimenting import probe as probe
    from .steps.housekeeping import clean as clean
    from .steps.housekeeping import fetch as fetch
    from .steps.housekeeping import package as package
    from .steps.splitting import Sets as Sets
    from .steps.splitting import split as split
    from .steps.studying import study as study
    from .steps.suggesting import Batch as Batch
    from .steps.suggesting import review as review
    from .steps.suggesting import suggest as suggest
    from .steps.training import Model as Model
    from .steps.training import train as train
    from .systems.counts import corrected_counts as corrected_counts
    from .workflow.run import Run as Run
    from .workflow.steps import run_step as run_step

_NAMES_BY_MODULE = {
    "audit.examples": ["audit_examples"],
    "audit.result": ["Audit"],
    "audit.table": ["audit_table"],
    "corpus.convert": ["read_corpus"],
    "corpus.read_texts": ["Text", "read_texts"],
    "errors": ["InputError"],
    "steps.annotating": ["Annotations", "annotate"],
    "steps.converting": ["Corpus", "convert"],
    "steps.evaluating": ["Results", "evaluate", "report"],
    "steps.experimenting": [
        "Experiment",
        "compare",
        "cross_validate",
        "learning_curve",
        "mitigate",
        "probe",
    ],
    "steps.housekeeping": ["clean", "fetch", "package"],
    "steps.splitting": ["Sets", "split"],
    "steps.studying": ["study"],
    "steps.suggesting": ["Batch", "review", "suggest"],
    "steps.training": ["Model", "train"],
    "systems.counts": ["corrected_counts"],
    "workflow.run": ["Run"],
    "workflow.steps": ["run_step"],
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULE_OF[name]}", __package__), name)


def __dir__() -> list[str]:
    return sorted(_MODULE_OF)
