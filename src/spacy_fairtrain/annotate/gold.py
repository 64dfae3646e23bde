"""What people have annotated, and where it stands in the texts that a model is run on."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import groupby
from typing import NamedTuple

from spacy.tokens import Doc

from ..corpus.further_names import attributes_of, further_attributes
from ..corpus.ledger import NOTED, Ledger
from ..corpus.records import Annotation, Record
from ..corpus.shared_texts import text_key
from ..schema import ANNOTATORS, drawn, is_unchecked, questions_of, unknown_labels
from ..splitting.units import document_key
from ..tasks import Task
from ..tasks.spans import Spans
from .placing import EditedText, Place, place_exactly

MODEL, SOURCE = "model", "source"
"""Who made an annotation, if it is none of the store's people."""
_SHORTEST_TO_KNOW_ANYWHERE = 100
"""Characters. A shorter passage, such as a greeting, counts in its own document alone."""
_MOST_OF_A_TEXT = 0.95
_WORD = re.compile(r"\w+")


@dataclass(frozen=True, kw_only=True)
class GoldPassage:
    text: str
    annotations: list[Annotation]
    annotators: list[str]
    unknown: list[str]
    """The labels that were not on offer."""
    document: str
    document_key: str
    offset: int
    question: str = ""


class Placed(NamedTuple):
    """A gold passage as it stands in one text."""

    stretches: list[tuple[int, int]]
    annotations: list[Annotation]
    annotators: list[str]
    unknown: list[str]
    question: str


def gold_passages(docs: Iterable[Doc], task: Task) -> Iterator[GoldPassage]:
    """Describe the Docs of a converted corpus, apart from those that nobody has checked."""
    checked = (doc for doc in docs if not is_unchecked(doc))
    for name, of_document in groupby(checked, lambda doc: doc.user_data["id"]):
        own = list(of_document)
        key = document_key(own[:1] if task.keeps_texts_whole else own)
        for doc in own:
            yield GoldPassage(
                text=doc.text,
                annotations=_annotations_of(doc, task),
                annotators=doc.user_data.get(ANNOTATORS, [SOURCE]),
                unknown=unknown_labels(doc),
                document=name,
                document_key=drawn(doc).get("document", key),
                offset=doc.user_data.get("offset", 0),
                question=next(iter(questions_of(doc)), ""),
            )


def _annotations_of(doc: Doc, task: Task) -> list[Annotation]:
    annotations = task.annotations(doc)
    if isinstance(task, Spans):
        for annotation, span in zip(annotations, task.spans(doc), strict=True):
            annotation.attributes = attributes_of(span)
    return annotations


class Gold:
    """Finds a text's gold by its content, so that no renaming loses it. The last passage wins."""

    def __init__(self, passages: Sequence[GoldPassage], task: Task) -> None:
        self.passages, self.task = passages, task
        self._by_key = defaultdict[str, set[int]](set)
        self._by_id = defaultdict[str, set[int]](set)
        self._by_word = defaultdict[str, set[int]](set)
        words = [set(_WORD.findall(each.text)[1:-1]) for each in passages]
        holders = Counter(word for own in words for word in own)
        for number, passage in enumerate(passages):
            self._by_key[passage.document_key].add(number)
            self._by_id[passage.document].add(number)
            if len(passage.text) >= _SHORTEST_TO_KNOW_ANYWHERE and words[number]:
                rarest = min(words[number], key=lambda word: (holders[word], -len(word), word))
                self._by_word[rarest].add(number)

    def in_text(self, record: Record, ledger: Ledger) -> list[Placed]:
        if not self.passages:
            return []
        same_text = self._by_key.get(text_key([record.text]), set())
        same_id = self._by_id.get(record.id, set())
        words = self._by_word.keys() & set(_WORD.findall(record.text))
        numbers = same_text.union(same_id, *(self._by_word[word] for word in words))
        edited, placed = cache(partial(EditedText, record.text)), []
        # Copies of a text may differ in their gold, and then each keeps its own.
        for number in sorted(numbers, key=lambda n: (n in same_id, n in same_text, n)):
            gold = self.passages[number]
            has_places = not self.task.keeps_texts_whole or gold.question
            if number in same_text and not has_places:
                placed.append(_placed(gold, Place([], gold.annotations, [])))  # a book's sample too
                continue
            place = place_exactly(gold.text, gold.annotations, record.text, gold.offset)
            if place is None and (number in same_text or number in same_id):
                place = edited().place(gold.text, gold.annotations, gold.offset)
            if place and self._is_enough(place, record.text):
                placed.append(_placed(gold, place))
                for span in place.lost:
                    reason = "its words have changed since it was annotated, so it is left out"
                    ledger.note(record, "span", NOTED, gold.text[span.start : span.end], reason)
        return placed

    def _is_enough(self, place: Place, text: str) -> bool:
        """Tell whether an answer holds. One about a whole text does not for a longer one."""
        size = sum(end - start for start, end in place.stretches)
        return not self.task.keeps_texts_whole or size >= _MOST_OF_A_TEXT * len(text.strip())


def _placed(gold: GoldPassage, place: Place) -> Placed:
    return Placed(place.stretches, place.annotations, gold.annotators, gold.unknown, gold.question)


def made_by(annotation: Annotation, annotators: Sequence[str]) -> Annotation:
    kept = further_attributes(annotation.attributes)
    return replace(annotation, attributes=kept | {"annotator": "; ".join(annotators)})


def annotator_of(annotation: Annotation) -> str:
    return annotation.attributes.get("annotator", MODEL)


def overridden(found: Sequence[Annotation], gold: Sequence[Placed], task: Task) -> list[Annotation]:
    """Put people's annotations in the place of a model's, for the labels that were on offer."""
    standing = list(found)
    for placed in gold:
        own = [made_by(each, placed.annotators) for each in placed.annotations]
        if not task.numeric:  # so that a filter on the probability keeps what people said
            own = [replace(each, score=1.0) for each in own]
        if placed.question:
            standing = [own[0] if each.label == placed.question else each for each in standing]
        elif task.keeps_texts_whole:
            standing = _with_classes(standing, own, placed, task)
        else:
            first, last = placed.stretches[0][0], placed.stretches[-1][1]
            standing = [
                x
                for x in standing
                if x.end <= first or x.start >= last or not _gives_way(x, own, placed, task)
            ] + own
    if task.keeps_texts_whole:
        return standing
    return sorted(standing, key=lambda span: (span.start, -span.end, span.label))


def _with_classes(
    found: Sequence[Annotation], own: list[Annotation], placed: Placed, task: Task
) -> list[Annotation]:
    unknown = set(placed.unknown) - {each.label for each in own}
    kept = [each for each in found if each.label in unknown]
    if task.exclusive:  # the person could not choose a class that was not on offer
        return kept or own
    both = sorted([*own, *kept], key=lambda each: each.label)
    return both or [made_by(Annotation(""), placed.annotators)]


def _gives_way(span: Annotation, own: Sequence[Annotation], placed: Placed, task: Task) -> bool:
    """Tell whether a person has decided on a span. Having read a part of it is enough."""
    if not any(start < span.end and span.start < end for start, end in placed.stretches):
        return False
    if span.label not in placed.unknown:
        return True
    if task.exclusive:
        return any(each.start < span.end and span.start < each.end for each in own)
    return any(each.key == span.key for each in own)
