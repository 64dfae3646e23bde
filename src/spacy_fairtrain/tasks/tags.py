"""Giving every word a tag, such as its part of speech (`tagger`)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..metrics import SEVEN
from .annotations import Annotation
from .base import Task
from .counts import CELLS, NONE, Block, Counts, confusion_rows, empty_tally, exclusive_overall
from .mistakes import Mention, Mistake, mistake_on_words
from .weighted_scores import rate, weights_of

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.training import Example


class Tags(Task):
    name = "tagger"
    level = "token"
    keeps_case = True
    most_labels = None
    score_key = "tag_acc"
    headline_metric = "accuracy"
    has_macro_average = True
    default_model = "cnn"
    config_part = "tagger"
    baseline_words = "each word's commonest tag"

    def set_gold(self, doc: Doc, annotations: Sequence[Annotation], absent: Sequence[str]) -> None:
        for annotation in annotations:
            if (word := doc.char_span(annotation.start, annotation.end)) is not None:
                word[0].tag_ = annotation.label

    def annotations(self, doc: Doc) -> list[Annotation]:
        tagged = (token for token in doc if token.tag)
        return [Annotation(token.tag_, token.idx, token.idx + len(token)) for token in tagged]

    def is_annotated(self, doc: Doc) -> bool:
        return doc.has_annotation("TAG")

    def tokens_of(self, annotations: Sequence[Annotation]) -> list[tuple[int, int]]:
        return [(word.start, word.end) for word in annotations]

    def as_json(self, annotations: Sequence[Annotation], text: str) -> dict[str, Any]:
        words = [text[each.start : each.end] for each in annotations]
        return {"tokens": words, "tags": [each.label for each in annotations]}

    def count(self, examples: Sequence[Example], known: Sequence[Collection[str]] = ()) -> Counts:
        tally = empty_tally(len(examples), CELLS)
        confusion: Counter[tuple[str, str]] = Counter()
        right, lengths = np.zeros((2, len(examples)), dtype="int64")
        for item, example in enumerate(examples):
            pairs = Counter((gold, predicted) for _, gold, predicted in _tag_pairs(example))
            confusion.update(pairs)
            lengths[item] = pairs.total()
            for (gold, predicted), count in pairs.items():
                if gold == predicted:
                    right[item] += count
                    tally[gold]["tp"][item] += count
                else:
                    tally[gold]["fn"][item] += count
                    tally[predicted]["fp"][item] += count
        tally.pop(NONE, None)
        blocks = [exclusive_overall(right, lengths - right, "token")]
        for label, cells in sorted(tally.items()):
            cells["tn"] = lengths - cells["tp"] - cells["fp"] - cells["fn"]
            blocks.append(Block(label, "token", cells, SEVEN))
        return Counts(blocks, confusion_rows(confusion))

    def mistakes(self, example: Example) -> Iterator[Mistake]:
        for position, *tags in _tag_pairs(example):
            gold, predicted = (Mention(position, position + 1, tag) for tag in tags)
            if gold != predicted:
                yield mistake_on_words(example.reference, "wrong_label", gold, predicted, None)

    def flips(self, before: Sequence[Example], after: Sequence[Example]) -> list[tuple[int, int]]:
        flips = []
        for old, new in zip(before, after, strict=True):
            words = list(zip(_tag_pairs(old), _tag_pairs(new), strict=True))
            flips.append((sum(first != second for first, second in words), len(words)))
        return flips

    def baseline(self, train: Sequence[Doc]) -> Callable[[Doc], None]:
        pairs = Counter((token.lower_, token.tag_) for doc in train for token in doc if token.tag)
        commonest_tag = dict(pair for pair, _ in reversed(pairs.most_common()))
        tag_of_new_words = Counter(commonest_tag.values()).most_common(1)[0][0]

        def tag(doc: Doc) -> None:
            for token in doc:
                token.tag_ = commonest_tag.get(token.lower_, tag_of_new_words)

        return tag

    def spacy_scores(self, examples: Sequence[Example], **options: Any) -> dict[str, Any]:
        from spacy.scorer import Scorer

        if (weights := weights_of(examples)) is None:
            return Scorer.score_token_attr(examples, "tag")
        return {self.score_key: rate(self.count(examples).blocks[0], "accuracy", weights)}


def _tag_pairs(example: Example) -> list[tuple[int, str, str]]:
    """List each tagged gold word's position, its tag, and the tag predicted for the same token."""
    predicted = {(token.idx, len(token)): token.tag_ for token in example.predicted}
    return [
        (token.i, token.tag_, predicted.get((token.idx, len(token))) or NONE)
        for token in example.reference
        if token.tag
    ]


TASKS = [Tags()]
