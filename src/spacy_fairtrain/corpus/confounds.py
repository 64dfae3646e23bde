"""Noticing that a label follows the author or a group, which a model could learn in its place."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from spacy.tokens import Doc

from ..doc_data import VALUE_KEY, meta_of
from ..notes import splitting as sentences
from ..tasks import Task
from .settings import CorpusFile

_AUTHOR = re.compile(r"(?i)author|writer|sender|creator|poet|autor|auteur|verfasser|speaker")
_NOT_A_NAME = re.compile(r"(?i)gender|sex|birth|death|age\b|year")
_LARGELY = 0.6
_FEWEST_TEXTS = 8


def label_follows_a_field(docs: Sequence[Doc], corpus: CorpusFile) -> list[str]:
    """Warn of authors that no unit keeps whole and, if there is no unit, of groups too."""
    task = corpus.task_kind
    if task.level != "text":
        return []
    fields = dict.fromkeys(name for doc in docs for name in meta_of(doc))
    authors = [name for name in fields if _AUTHOR.search(name) and not _NOT_A_NAME.search(name)]
    notes: list[str] = []
    for name in dict.fromkeys([*authors, *([] if corpus.unit else corpus.groups)]):
        by_value: dict[str, list[Doc]] = {}
        for doc in docs:
            by_value.setdefault(meta_of(doc).get(name, ""), []).append(doc)
        by_value.pop("", None)
        parted = [
            same for same in by_value.values() if len({d.user_data["unit"] for d in same}) > 1
        ]
        if (
            sum(map(len, parted)) >= _FEWEST_TEXTS
            and (share := _told(parted, docs, task)) >= _LARGELY
        ):
            notes.append(sentences.label_follows(name, share, is_author=name in authors))
    return notes


def _told(families: Sequence[Sequence[Doc]], docs: Sequence[Doc], task: Task) -> float:
    """Return how much more alike two texts of one family are than any two: 0 is not, 1 wholly."""
    everywhere = _unlikeness(docs, task)
    within = np.average(
        [_unlikeness(family, task) for family in families], weights=list(map(len, families))
    )
    return float(1 - within / everywhere) if everywhere else 0.0


def _unlikeness(docs: Sequence[Doc], task: Task) -> float:
    """Return the variance of the numbers, or the chance that two texts have different labels."""
    if task.numeric:
        return float(np.var([doc.cats[VALUE_KEY] for doc in docs], ddof=1))
    counts = Counter(tuple(task.labels(doc)) for doc in docs)
    return 1 - sum(count * (count - 1) for count in counts.values()) / (len(docs) * (len(docs) - 1))
