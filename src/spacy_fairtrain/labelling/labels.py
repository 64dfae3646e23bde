"""The labels to annotate with."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache

from ..config.corpus_file import CorpusFile
from ..corpus.codebook import named_labels, respeller
from ..errors import InputError
from ..fields.values import find_name, spelling_key
from ..tasks import Task


def labels_to_offer(corpus: CorpusFile, in_the_data: Iterable[str] = ()) -> list[str]:
    """List the labels of the corpus file, as `labels` renames them, and any others in the data."""
    renamed = {spelling_key(old): new for old, new in corpus.labels.items()}
    # The data may have been read before a label was renamed.
    gone = renamed.keys() - {spelling_key(new) for new in renamed.values() if new}
    others = sorted(label for label in in_the_data if spelling_key(label) not in gone)
    labels: dict[str, str] = {}
    for label in [*named_labels(corpus), *others]:
        labels.setdefault(spelling_key(label), label)
    return list(labels.values())


def todays_names(corpus: CorpusFile) -> Callable[[str], str | None]:
    """Return a function from a label as it was stored to its name today, or None if it is gone."""
    respell, offered = respeller(corpus), labels_to_offer(corpus)

    @cache
    def today(label: str) -> str | None:
        label = respell(label)
        old = find_name(label, corpus.labels)
        return find_name(label, offered) or (corpus.labels[old] if old else label)

    return today


def require_enough_labels(labels: Sequence[str], task: Task) -> None:
    fewest = 2 if task.has_classes and task.exclusive else 1
    if len(labels) < fewest:
        raise InputError(
            f"The task {task.name} needs {fewest} label(s) or more to annotate with.",
            "List them with --labels, or in the corpus file, as in `rounds: {labels: [A, B]}`.",
        )
