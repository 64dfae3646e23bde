"""Stopping before training where a label could never be found, or a setting would do nothing."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..corpus.docbins import read_docs
from ..corpus.tokens import blank_language
from ..errors import InputError
from ..text.cutting import CUTS
from .recipe import Recipe

_FEWEST_SPANS = 5
"""Fewer than this say nothing about their label, and are too few to learn it anyway."""


def check_training_set(recipe: Recipe, data: Path) -> None:
    if recipe.settings.mask_names:
        _require_capitals(read_docs(data / "train.spacy", Vocab()))
    if recipe.corpus.task_kind.level == "span":
        _require_labels_in_reach(read_docs(data / "train.spacy", Vocab()), recipe)


def _require_capitals(docs: Sequence[Doc]) -> None:
    characters = Counter(character for doc in docs for character in doc.text[:2000])
    letters = sum(count for character, count in characters.items() if character.isalpha())
    capitals = sum(count for character, count in characters.items() if character.isupper())
    if not 0.001 * letters < capitals < 0.9 * letters:
        raise InputError(
            "`mask_names` knows a name by its capital, and these texts have no capitals, or "
            "nothing else. It would hide no name.",
            "Leave it out of `training`.",
        )


def _require_labels_in_reach(docs: Sequence[Doc], recipe: Recipe) -> None:
    """Refuse a label whose spans are mostly cut in two, or mostly end inside a token."""
    corpus = recipe.corpus
    tokenize = blank_language(corpus.lang, corpus.tokens).tokenizer
    total, cut, inside = Counter[str](), Counter[str](), Counter[str]()
    for doc in docs:
        spans, cuts = corpus.task_kind.annotations(doc), doc.user_data.get(CUTS, ())
        # A config of the user's own may bring another tokenizer.
        as_read = tokenize(doc.text) if spans and not recipe.settings.config else doc
        for span in spans:
            total[span.label] += 1
            cut[span.label] += any(span.start < at < span.end for at in cuts)
            inside[span.label] += as_read.char_span(span.start, span.end) is None
    for counts, problem, remedy in (
        (cut, "run over the end of a passage", "raise `passage_characters`"),
        (
            inside,
            "begin or end inside a token",
            "set `tokens: fine`, or `lang: zh` to make each character a token",
        ),
    ):
        for label, count in counts.items():
            if total[label] >= _FEWEST_SPANS and count > total[label] / 2:
                raise InputError(
                    f"{count} of the {total[label]} training spans of {label} {problem}, "
                    "so no model could find them.",
                    f"In the corpus file, {remedy}. Or leave the label out, with "
                    f"`labels: {{{label}: null}}`.",
                )
