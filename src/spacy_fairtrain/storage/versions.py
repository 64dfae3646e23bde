"""Digests of the installed code, by which a result is known to come from an earlier version."""

import ast
import platform
import re
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version

from .files import digest, digest_path
from .template import PACKAGE

_DEPENDENCIES = (
    *("spacy", "thinc", "numpy", "scipy", "scikit-learn", "onnxruntime", "tokenizers"),
    *("spacy-transformers", "transformers", "torch"),
)
_NOT_IN_TRAINING = {
    *("template_files", "cli", "api", "project", "standalone", "report", "active_learning"),
    *("labelling", "annotate", "estimation", "predictions", "splitting", "copies", "readers"),
    *("prepare", "display"),
}
"""What lies above training, or acts on it only through the data, whose digest counts too."""


def package_versions() -> dict[str, str]:
    return {"python": platform.python_version(), **_installed("spacy-fairtrain", *_DEPENDENCIES)}


def _installed(*names: str) -> dict[str, str]:
    versions = {}
    for name in names:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions


@cache
def library_digest() -> str:
    """Digest every byte of the library, and the versions of its dependencies."""
    return digest(digest_path(PACKAGE), package_versions())


@cache
def training_digest() -> str:
    """Digest what the code does that trains a model. Its comments and messages do not count."""
    programs = [
        ast.dump(_WithoutProse().visit(ast.parse(path.read_bytes())))
        for path in PACKAGE.rglob("*.py")
        if _NOT_IN_TRAINING.isdisjoint(path.relative_to(PACKAGE).with_suffix("").parts)
    ]
    return digest(sorted(programs), _installed(*_DEPENDENCIES))


class _WithoutProse(ast.NodeTransformer):
    """Blanks out docstrings, what is raised, and any string that has a word beside a space."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        return ast.Raise()

    def visit_Call(self, node: ast.Call) -> ast.AST:
        is_data = isinstance(node.func, ast.Attribute) and node.func.attr in ("split", "compile")
        return node if is_data else self.generic_visit(node)  # a list of words, or a pattern

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Constant("") if _is_prose(node) else node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        return ast.Constant("") if any(map(_is_prose, node.values)) else node


def _is_prose(node: ast.AST) -> bool:
    text = node.value if isinstance(node, ast.Constant) else None
    return isinstance(text, str) and bool(re.search("[a-z] | [a-z]", text))
