"""Noticing that a label follows the author or a group, which a model could learn in its place."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from spacy.tokens import Doc

from ..config.corpus_file import CorpusFile
from ..fields.unit_fields import names_an_author
from ..messages import RERUN, Message
from ..schema import VALUE_KEY, meta_of
from ..tasks import Task

_LARGELY = 0.6
_FEWEST_TEXTS = 8
_FEWEST_SOURCES = 6


def label_follows_a_field(docs: Sequence[Doc], corpus: CorpusFile) -> Iterator[Message]:
    """Warn of authors whom the corpus file lets into several sets, and with no unit of groups."""
    authors = authors_that_fix_the_label(docs, corpus)
    groups = _shares_fixed([] if corpus.unit else corpus.groups, docs, corpus.task_kind)
    for name, share in (authors | groups).items():
        remedy = "If its texts come from a few authors or sources, name those as the `unit`."
        if name in authors:
            remedy = f"Set `unit: {name}` in the corpus file."
        sentence = (
            f"WARNING: the label is largely fixed by {name} ({share:.0%} of its variation), and no "
            f"unit keeps each {name} in one set. The model may only learn to recognise that, and "
            f"its score would then be too high. {remedy}"
        )
        yield Message("label_follows", sentence, "warning", None if name in authors else RERUN)


def authors_that_fix_the_label(docs: Sequence[Doc], corpus: CorpusFile) -> dict[str, float]:
    """Find the fields of authors who each have their label, and whom no unit keeps whole."""
    if names_an_author(corpus.label or ""):  # to recognise them is the task
        return {}
    return _shares_fixed(filter(names_an_author, _fields(docs)), docs, corpus.task_kind)


def fields_that_fix_the_label(docs: Sequence[Doc], corpus: CorpusFile) -> dict[str, float]:
    """Find the fields that may name an author or a source, whatever they are called.

    Such a field has many more values than there are labels. A year that fixes a year is none.
    """
    task = corpus.task_kind
    fields = (name for name in _with_many_values(docs, task) if name not in corpus.groups)
    return authors_that_fix_the_label(docs, corpus) | _shares_fixed(fields, docs, task)


def _with_many_values(docs: Sequence[Doc], task: Task) -> Iterator[str]:
    labels = {label for doc in docs for label in task.labels(doc)}
    for name in _fields(docs):
        values = {meta_of(doc).get(name, "") for doc in docs} - {""}
        is_measure = task.numeric and all(re.search(r"\d{4}|^[\d.,]+$", each) for each in values)
        if len(values) >= max(_FEWEST_SOURCES, 2 * len(labels)) and not is_measure:
            yield name


def _fields(docs: Sequence[Doc]) -> list[str]:
    return list(dict.fromkeys(name for doc in docs for name in meta_of(doc)))


def _shares_fixed(fields: Iterable[str], docs: Sequence[Doc], task: Task) -> dict[str, float]:
    """Return the fields that largely fix the label, each with the share that it fixes."""
    shares = {}
    for name in fields if task.has_classes or task.numeric else ():
        by_value: dict[str, list[Doc]] = {}
        for doc in docs:
            by_value.setdefault(meta_of(doc).get(name, ""), []).append(doc)
        by_value.pop("", None)
        parted = [
            same for same in by_value.values() if len({d.user_data["unit"] for d in same}) > 1
        ]
        if sum(map(len, parted)) >= _FEWEST_TEXTS:
            shares[name] = _told(parted, docs, task)
    return {name: share for name, share in shares.items() if share >= _LARGELY}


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
