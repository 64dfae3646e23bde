"""How a model reads a long text: in which passages, and how their results become one."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup
from spacy.training import Example

from ..schema import VALUE_KEY, questions_of
from ..tasks import Task, get_task
from ..text import books
from ..text.cutting import CUTS, count_words, cut_text
from ..text.paratext import own_text

TextWithData = tuple[str, dict[str, Any]]
"""A text and its user data, which group thresholds need."""

COVERAGE = 0.9
_OF_A_TOKEN = ("TAG", "POS", "MORPH", "LEMMA")


@dataclass(frozen=True, kw_only=True)
class TextReading:
    """For classes and numbers: a book as a sample of passages, and perhaps without its names."""

    task: str
    most_passages: int = books.MOST_PASSAGES
    mask_names: bool = False
    margin: float | None = None
    """For numbers, how far nine predictions in ten are off at most."""
    pairs: bool = False
    """Whether each text is a pair, which is read whole however long it is."""
    paratext: str = "keep"
    pool: bool = True
    """False for a model that learnt from each book's sample in one piece."""

    @classmethod
    def of(cls, meta: Mapping[str, Any]) -> Self | None:
        stored = meta.get("fairtrain", {}).get("reading")
        return cls(**stored) if stored else None

    def to_meta(self) -> dict[str, Any]:
        return asdict(self)

    def sampled(self, text: str, data: dict[str, Any]) -> TextWithData:
        """Replace a book by its sample, and describe that in the data."""
        if self.pairs or ("book" not in data and not books.is_book(text)):
            return text, data
        passages = books.passages_of(text, data.get("book"), self.most_passages)
        book = {
            "words": data.get("book", {}).get("words") or count_words(text),
            "starts": [start for start, _ in passages],
            "lengths": [len(passage) for _, passage in passages],
        }
        return "".join(passage for _, passage in passages), data | {"book": book}

    def divide(self, nlp: Language, doc: Doc) -> list[Doc]:
        """Make the Docs that the model reads. A book's user data gain the places of its sample."""
        if CUTS in doc.user_data:  # a passage that was prepared for training
            return [doc]
        whole, data = doc.text, dict(doc.user_data)
        if "book" in data and sum(data["book"]["lengths"]) != len(whole):
            del data["book"]  # left by an earlier run over this Doc
        first, last = 0, len(whole)
        if self.paratext == "leave_out" and "book" not in data:
            first, last = own_text(whole)
        text, data = self.sampled(whole[first:last], data)
        passages = passages_to_read(text, data, mask_names=self.mask_names) if self.pool else [text]
        if book := data.pop("book", None):
            doc.user_data["book"] = book | {"starts": [first + at for at in book["starts"]]}
        return [doc] if passages == [whole] else [blank_doc(nlp, each, data) for each in passages]

    def join(self, doc: Doc, parts: Sequence[Doc]) -> None:
        cats = [dict(part.cats) for part in parts]
        if not all(cats):  # the classifier is disabled, or the text is empty
            return
        doc.cats.update(pooled(cats, get_task(self.task)) if len(cats) > 1 else cats[0])
        if "book" in doc.user_data and self.pool:
            doc.user_data["book"]["cats"] = cats
        if self.margin is not None:
            value = doc.cats[VALUE_KEY]
            doc.user_data["interval"] = [value - self.margin, value + self.margin]


@dataclass(frozen=True)
class PassageReading:
    """For spans and tags: all of a text, passage by passage."""

    characters: int | None = None
    """The size of a passage, or None for texts that are passages already."""

    def divide(self, nlp: Language, doc: Doc) -> list[Doc]:
        cuts = doc.user_data.get(CUTS)
        if cuts is None and self.characters:
            cuts = [cut for cut, _ in cut_text(doc.text, self.characters)][1:]
        if not cuts:
            return [doc]
        starts = [token.idx for token in doc]
        norms: Any = doc.to_array("NORM")
        edges = sorted({0, len(doc), *(bisect_right(starts, cut) - 1 for cut in cuts)})
        parts = []
        for first, last in pairwise(edges):
            tokens = doc[first:last]
            words, spaces = [t.text for t in tokens], [bool(t.whitespace_) for t in tokens]
            part = Doc(doc.vocab, words, spaces, user_data=dict(doc.user_data))
            parts.append(part.from_array(["NORM"], norms[first:last]))
        return parts

    def join(self, doc: Doc, parts: Sequence[Doc]) -> None:
        """Copy the passages' entities, spans with their scores, and tags."""
        if parts[0] is doc:
            return
        shifts = np.cumsum([0, *map(len, parts)]).tolist()

        def moved(groups: Sequence[Any]) -> list[Span]:
            return [
                Span(doc, shift + span.start, shift + span.end, span.label, span.kb_id)
                for shift, group in zip(shifts, groups, strict=False)
                for span in group
            ]

        if any(part.has_annotation("ENT_IOB") for part in parts):
            doc.set_ents(moved([part.ents for part in parts]))
        for key in {key for part in parts for key in part.spans}:
            groups = [part.spans.get(key, SpanGroup(part)) for part in parts]
            scores = [float(score) for group in groups for score in group.attrs.get("scores", ())]
            spans = moved(groups)
            attrs = {"scores": scores} if len(scores) == len(spans) else {}
            doc.spans[key] = SpanGroup(doc, name=key, attrs=attrs, spans=spans)
        for name in _OF_A_TOKEN:
            if any(part.has_annotation(name) for part in parts):
                values: Any = np.concatenate([part.to_array(name) for part in parts])
                doc.from_array([name], values)


Reading = TextReading | PassageReading


def blank_doc(nlp: Language, text: str, data: Mapping[str, Any]) -> Doc:
    doc = nlp.tokenizer(text)
    doc.user_data.update(data)
    return doc


def passages_to_read(text: str, data: Mapping[str, Any], *, mask_names: bool) -> list[str]:
    passages = [text]
    if "book" in data:
        passages = [passage for _, passage in books.passages_of(text, data["book"])]
    return books.with_names_masked(passages) if mask_names else passages


def unsolved(nlp: Language, gold: Doc) -> Example:
    """Make an example in which the model sees a gold Doc's text and its question, if it has one."""
    asked = {"questions": questions_of(gold)} if questions_of(gold) else {}
    cuts = {CUTS: gold.user_data.get(CUTS, [])}
    return Example(blank_doc(nlp, gold.text, asked | cuts), gold)


def in_passages(nlp: Language, gold: Doc, *, mask_names: bool = False) -> list[Example]:
    """Make an example of a Doc or, of a book, one of each passage, which has the book's labels."""
    if "book" not in gold.user_data and not mask_names:
        return [unsolved(nlp, gold)]
    passages = passages_to_read(gold.text, gold.user_data, mask_names=mask_names)
    data = {key: value for key, value in gold.user_data.items() if key != "book"}
    examples = []
    for passage in passages:
        blank = nlp.tokenizer(passage)
        reference = blank.copy()
        reference.cats, reference.user_data = gold.cats, data | {"passages": len(passages)}
        blank.user_data[CUTS] = []
        examples.append(Example(blank, reference))
    return examples


def pooled(cats: Sequence[Mapping[str, float]], task: Task) -> dict[str, float]:
    """Average the passages' numbers, or the logarithms of their odds."""
    labels = list(cats[0])
    scores = np.array([[each[label] for label in labels] for each in cats], dtype=float)
    if task.numeric:
        return dict(zip(labels, scores.mean(axis=0).tolist(), strict=True))
    for_label = np.exp(np.log(scores.clip(1e-15)).mean(axis=0))
    against = np.exp(np.log((1 - scores).clip(1e-15)).mean(axis=0))
    total = for_label.sum() if task.exclusive else for_label + against
    return dict(zip(labels, (for_label / total).tolist(), strict=True))


def margin_of(errors: Sequence[float], units: int) -> float | None:
    """Return the size that nine held-out errors in ten stay under, if there are units enough.

    The correction for a small sample is that of conformal prediction, counted in units.
    """
    level = round(COVERAGE * (units + 1) / units, 9)
    return float(np.quantile(np.abs(errors), level, method="higher")) if level <= 1 else None
