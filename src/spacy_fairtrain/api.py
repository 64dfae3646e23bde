"""All that scripts and notebooks may rely on. docs/reference/python.md describes each name.

A name's module is imported when the name is first used. spaCy imports this package whenever it
starts, and each worker process imports a step's script: neither should wait for pandas.
"""

import ast
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .audit.examples import audit_examples as audit_examples
    from .audit.result import Audit as Audit
    from .audit.table import audit_table as audit_table
    from .corpus.convert import read_corpus as read_corpus
    from .corpus.read_texts import Text as Text
    from .corpus.read_texts import read_texts as read_texts
    from .errors import InputError as InputError
    from .estimation.table_counts import corrected_counts as corrected_counts
    from .estimation.table_counts import corrected_regression as corrected_regression
    from .project.run import Run as Run
    from .project.runner import run_step as run_step
    from .project.steps.annotate import Annotations as Annotations
    from .project.steps.annotate import annotate as annotate
    from .project.steps.clean import clean as clean
    from .project.steps.compare import compare as compare
    from .project.steps.convert import Corpus as Corpus
    from .project.steps.convert import convert as convert
    from .project.steps.crossval import cross_validate as cross_validate
    from .project.steps.curve import learning_curve as learning_curve
    from .project.steps.evaluate import Results as Results
    from .project.steps.evaluate import evaluate as evaluate
    from .project.steps.experiment import Experiment as Experiment
    from .project.steps.fetch import fetch as fetch
    from .project.steps.mitigate import mitigate as mitigate
    from .project.steps.network import Network as Network
    from .project.steps.network import network as network
    from .project.steps.package import package as package
    from .project.steps.probe import probe as probe
    from .project.steps.report import report as report
    from .project.steps.review import review as review
    from .project.steps.split import Sets as Sets
    from .project.steps.split import split as split
    from .project.steps.study import study as study
    from .project.steps.suggest import Batch as Batch
    from .project.steps.suggest import suggest as suggest
    from .project.steps.train import Model as Model
    from .project.steps.train import train as train


@cache
def _modules() -> dict[str, str]:
    """Give each public name its module, by reading the imports above."""
    nodes = ast.walk(ast.parse(Path(__file__).read_bytes()))
    imports = (node for node in nodes if isinstance(node, ast.ImportFrom) and node.level)
    return {alias.name: f".{node.module}" for node in imports for alias in node.names}


def __getattr__(name: str) -> Any:
    if name not in _modules():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_modules()[name], __package__), name)


def __dir__() -> list[str]:
    return sorted(_modules())
