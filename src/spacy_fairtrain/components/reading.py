"""How a model for whole texts reads them: a book in passages, and perhaps without its names."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from .. import books
from ..batches import batches_of_size
from ..cutting import count_words
from ..doc_data import VALUE_KEY, questions_of
from ..tasks import Task, get_task

TextWithData = tuple[str, dict[str, Any]]
"""A text and its user data, which group thresholds need."""

COVERAGE = 0.9
_CHARACTERS_TOGETHER = 300_000


@dataclass(frozen=True, kw_only=True)
class TextReading:
    """A trained model keeps this in its meta, so that it always reads as it did in training."""

    task: str
    most_passages: int = books.MOST_PASSAGES
    mask_names: bool = False
    margin: float | None = None
    """For numbers, how far nine predictions in ten are off at most."""
    pairs: bool = False
    """Whether each text is a pair, which is read whole however long it is."""

    @classmethod
    def of(cls, meta: Mapping[str, Any]) -> Self | None:
        stored = meta.get("fairtrain", {}).get("reading")
        return cls(**stored) if stored else None

    def to_meta(self) -> dict[str, Any]:
        meta = asdict(self)
        if not self.pairs:  # an earlier release does not know this key
            del meta["pairs"]
        return meta

    def predict(self, nlp: Language, texts: Iterable[TextWithData]) -> Iterator[Doc]:
        """Yield a Doc for each text. A book's holds its sample, and its passages' pooled scores."""
        divided = (self._divided(text, data) for text, data in texts)
        for batch in batches_of_size(divided, _CHARACTERS_TOGETHER, lambda each: len(each[0])):
            blanks = [
                blank_doc(nlp, passage, data)
                for text, data in batch
                for passage in passages_to_read(text, data, mask_names=self.mask_names)
            ]
            done = iter(nlp.pipe(blanks))
            for text, data in batch:
                count = len(data["book"]["lengths"]) if "book" in data else 1
                yield self._joined(nlp, text, data, [next(done) for _ in range(count)])

    def _divided(self, text: str, data: dict[str, Any]) -> TextWithData:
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

    def _joined(self, nlp: Language, text: str, data: dict[str, Any], parts: list[Doc]) -> Doc:
        doc = parts[0]
        if "book" in data or self.mask_names:
            doc = blank_doc(nlp, text, data)
            doc.cats = parts[0].cats
        if "book" in data:
            doc.cats = pooled([part.cats for part in parts], get_task(self.task))
            doc.user_data["book"]["cats"] = [part.cats for part in parts]
        if self.margin is not None:
            value = doc.cats[VALUE_KEY]
            doc.user_data["interval"] = [value - self.margin, value + self.margin]
        return doc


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
    return Example(blank_doc(nlp, gold.text, asked), gold)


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

    The allowance for a small sample is that of conformal prediction, counted in units.
    """
    level = round(COVERAGE * (units + 1) / units, 9)
    return float(np.quantile(np.abs(errors), level, method="higher")) if level <= 1 else None
