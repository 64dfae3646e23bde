"""From gold records and fitted predictions to spaCy Examples that share their tokens."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..copies.character_alignment import NOWHERE
from ..corpus.records import Annotation, Record
from ..evaluation.held_out import blank_copy
from ..schema import SPANS_KEY
from ..splitting.units import by_document
from ..tasks import Task
from .label_mapping import chosen_classes, class_scores, has_scores
from .output import Predictions


def share_tokens(
    gold: Sequence[Record], systems: Sequence[Predictions], nlp: Language, task: Task
) -> None:
    """Give the gold records tokens and passages that every system's spans fit into."""
    for position, record in enumerate(gold):
        if (tokens := task.tokens_of(record.annotations)) is not None:
            record.tokens = tokens
        elif not task.keeps_texts_whole:
            places = [(each.start, each.end) for each in record.annotations]
            spans = (span for system in systems for span in system[position] or ())
            record.keep_whole = [(span.start, span.end) for span in spans if span.start != NOWHERE]
            words = record.tokens or [(t.idx, t.idx + len(t)) for t in nlp.tokenizer(record.text)]
            edges = {edge for place in (*words, *places, *record.keep_whole) for edge in place}
            record.tokens = list(pairwise(sorted(edges)))


def make_examples(
    docs: Sequence[Doc], predictions: Predictions, task: Task, own: Mapping[str, Doc]
) -> list[Example]:
    """Pair each gold Doc with a copy that has the predictions in its annotations' place.

    A pipeline's `own` Doc of a whole text serves as the copy.
    """
    labels = sorted({label for doc in docs for label in doc.cats})
    has_all_scores = all(has_scores(each or [], task) for each in predictions)
    examples: list[Example] = []
    for passages, annotations in zip(by_document(docs).values(), predictions, strict=True):
        copies = [own.get(doc.user_data["id"]) or blank_copy(doc) for doc in passages]
        if not task.keeps_texts_whole:
            _set_in_passages(copies, annotations or [], task)
        elif task.has_classes:
            copies[0].cats = _cats(annotations or [], labels, task, keeps_scores=has_all_scores)
        elif annotations is not None:
            task.set_gold(copies[0], annotations, ())
        examples += map(Example, copies, passages)
    return examples


def _set_in_passages(docs: Sequence[Doc], annotations: Sequence[Annotation], task: Task) -> None:
    if unplaced := [
        (each.label, each.quote or "") for each in annotations if each.start == NOWHERE
    ]:
        docs[0].user_data["unplaced"] = unplaced
    for doc, local in zip(docs, _by_passage(docs, annotations), strict=True):
        task.set_gold(doc, local, ())
        if local and all(each.score is not None for each in local):
            spans = (doc.char_span(each.start, each.end, each.label) for each in local)
            doc.spans[SPANS_KEY] = [span for span in spans if span is not None]
            doc.spans[SPANS_KEY].attrs["scores"] = [each.score for each in local]


def _by_passage(
    docs: Sequence[Doc], annotations: Sequence[Annotation]
) -> Iterator[list[Annotation]]:
    placed = sorted((each for each in annotations if each.start != NOWHERE), key=lambda a: a.key)
    starts = [each.start for each in placed]
    for doc in docs:
        offset = doc.user_data["offset"] - docs[0].user_data["offset"]
        inside = placed[bisect_left(starts, offset) : bisect_left(starts, offset + len(doc.text))]
        yield [replace(each, start=each.start - offset, end=each.end - offset) for each in inside]


def _cats(
    annotations: Sequence[Annotation], labels: Sequence[str], task: Task, *, keeps_scores: bool
) -> dict[str, float]:
    if keeps_scores:
        # A class left out is one given no chance. If it were skipped, that would flatter the AUC.
        return dict.fromkeys(labels, 0.0) | class_scores(annotations, task)
    return dict.fromkeys(labels, 0.0) | dict.fromkeys(chosen_classes(annotations, task), 1.0)
