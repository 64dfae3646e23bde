"""features.csv: the words that a linear model relies on most, each in a line of context."""

import re
from collections.abc import Iterator
from pathlib import Path

from spacy.vocab import Vocab

from ..components.classical.features import words_in
from ..components.learner import Learner
from ..components.long_texts import passages_to_read
from ..corpus.docbins import read_docs
from ..text.cutting import WITHOUT_SPACES
from .recipe import Recipe

COLUMNS = ("label", "feature", "weight", "stability", "units", "context")
_CONTEXT = 50


def strongest_words(learner: Learner, data: Path, recipe: Recipe) -> Iterator[list[object]]:
    """Yield a row for each strong word. Its context is from a text with its label, if any."""
    strongest = learner.strongest_words
    wanted = {each.word for each in strongest}
    units: dict[str, set[object]] = {word: set() for word in wanted}
    contexts: dict[tuple[str, str], str] = {}
    labels_of: dict[str, set[str]] = {}
    for each in strongest:
        labels_of.setdefault(each.word, {""}).add(each.label)
    for position, doc in enumerate(read_docs(data / "train.spacy", Vocab()) if wanted else []):
        mask_names = recipe.settings.mask_names
        text = " ".join(passages_to_read(doc.text, doc.user_data, mask_names=mask_names))
        labels = {"", *recipe.corpus.task_kind.labels(doc)}
        for word in wanted.intersection(words_in(text)):
            units[word].add(doc.user_data.get("unit", position))
            for label in labels & labels_of[word]:
                if (word, label) not in contexts:
                    contexts[word, label] = _in_context(word, text)
    for label, word, weight, stability in strongest:
        context = contexts.get((word, label)) or contexts.get((word, ""), "")
        yield [label, word, weight, stability, len(units[word]), context]


def _in_context(word: str, text: str) -> str:
    pattern = re.escape(word)
    match = re.search(rf"(?i)\b{pattern}\b", text) or re.search(f"(?i){pattern}", text)
    if match is None:
        return ""
    if WITHOUT_SPACES.match(word):
        return " ".join(text[max(0, match.start() - 15) : match.end() + 15].split())
    words = text[max(0, match.start() - _CONTEXT) : match.end() + _CONTEXT].split()
    first = 1 if match.start() > _CONTEXT else 0  # a word at the edge may be cut
    last = -1 if match.end() + _CONTEXT < len(text) else None
    return " ".join(words[first:last])
