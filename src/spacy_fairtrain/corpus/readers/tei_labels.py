"""Which labels TEI's own elements stand for in an export, so that it reads back as it was."""

import re
from collections.abc import Iterable

from ..records import Annotation

_STATEMENT = re.compile(r"(\w+Name)\s+stands\s+for\s+the\s+label\s+“(.+?)”")


def statement_of(element: str, label: str) -> str:
    """Word one pair. An element's first label is its usual one, and the others are its types."""
    return f"{element} stands for the label “{label}”."


def as_type(label: str) -> str:
    """Make a label one word, which TEI's `type` must be."""
    return "".join(c if c.isprintable() and c != " " else "_" for c in label)


def restore_labels(statements: str, names: Iterable[Annotation]) -> None:
    labels: dict[tuple[str, str | None], str] = {}
    for element, written in _STATEMENT.findall(statements):
        label = " ".join(written.split())  # an editor may have wrapped the line
        labels.setdefault((element, None), label)
        labels[element, as_type(label)] = label
    for name in names if labels else ():
        usual = labels.get((name.label, None), name.label)
        name.label = labels.get((name.label, name.attributes.get("type")), usual)
