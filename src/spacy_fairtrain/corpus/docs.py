"""The one place where records become Docs."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..schema import span_key
from ..tasks import Task
from ..text.cutting import CUTS, WITHOUT_SPACES, cut_text
from .ledger import Ledger
from .records import Annotation, Record

UNREACHABLE = "the span begins or ends inside a token, where the model's tokenizer cannot reach"


def make_docs(
    record: Record,
    nlp: Language,
    task: Task,
    labels: Sequence[str],
    ledger: Ledger,
    size: int | None = None,
) -> Iterator[Doc]:
    """Turn a record into one Doc or, for spans and tags with a `size`, into passages."""
    for start, end, annotations, cuts in _passages(record, task, size):
        doc = _tokenize(record, nlp, start, end)
        place = {"id": record.id, "offset": record.offset + start}
        data = {**record.user_data, **place, "meta": dict(record.meta)}
        data.pop(CUTS, None)  # a DocBin that is read again brings its own
        if cuts:
            data[CUTS] = cuts
        if record.unchecked:
            data["unchecked"] = True
        if record.question:
            data["questions"] = [record.question]
        if task.keeps_texts_whole:
            doc.user_data = data
            task.set_gold(doc, annotations, _absent_classes(record, task, labels))
        else:
            # The copies share their list of repairs with the originals.
            local = [replace(a, start=a.start - start, end=a.end - start) for a in annotations]
            doc = _with_fitting_tokens(doc, local, task)
            task.set_gold(doc, local, ())
            if attributes := _span_attributes(doc, local):
                data["span_attributes"] = attributes
        for annotation in annotations:
            ledger.keep(record, annotation)
        if record.split:
            data["split"] = record.split
        doc.user_data = data
        yield doc


def _passages(
    record: Record, task: Task, size: int | None
) -> Iterator[tuple[int, int, list[Annotation], list[int]]]:
    """Yield the start, the end and the annotations of each passage, and the cuts within it.

    A Doc cannot hold half of a span. So where `annotate` would cut through one, the two passages
    stay one Doc, which a model is still made to read as two.
    """
    if size is None or task.keeps_texts_whole:
        yield 0, len(record.text), record.annotations, []
        return
    keep_whole = [(span.start, span.end) for span in record.annotations]
    keep_whole += (record.tokens or []) + record.keep_whole
    starts = [span.start for span in record.annotations]
    cuts = [cut for cut, _ in cut_text(record.text, size, (), record.sentence_starts)]
    for start, end in cut_text(record.text, size, keep_whole, record.sentence_starts):
        annotations = record.annotations[bisect_left(starts, start) : bisect_left(starts, end)]
        within = cuts[bisect_right(cuts, start) : bisect_left(cuts, end)]
        yield start, end, annotations, [cut - start for cut in within]


def token_advice(ledger: Ledger, nlp: Language, tokens: str) -> str:
    """Say how to get tokens that fit the spans, if over 2% of them end inside a token."""
    spans = [entry.item for entry in ledger.entries if UNREACHABLE in entry.reason]
    if len(spans) <= 0.02 * ledger.read:
        return ""
    advice = "The model can never find those spans."
    if not isinstance(nlp.tokenizer, Tokenizer):
        return advice
    if sum(bool(WITHOUT_SPACES.search(span)) for span in spans) > len(spans) / 2:
        return (
            f"{advice} For a script without spaces, set `lang: zh` in the corpus file, which makes "
            "each character a token, and leave out `tokens`."
        )
    return advice if tokens == "fine" else f"{advice} Try `tokens: fine` in the corpus file."


def _tokenize(record: Record, nlp: Language, start: int, end: int) -> Doc:
    text = record.text[start:end]
    if record.tokens is None:
        return nlp.tokenizer(text)
    given = record.tokens[
        bisect_left(record.tokens, (start, 0)) : bisect_left(record.tokens, (end, 0))
    ]
    return _from_cuts(nlp.vocab, text, {at - start for token in given for at in token})


def _from_cuts(vocab: Vocab, text: str, cuts: set[int]) -> Doc:
    words: list[str] = []
    spaces: list[bool] = []
    for start, end in pairwise(sorted({0, len(text), *cuts})):
        if text[start:end] == " " and spaces and not spaces[-1]:
            spaces[-1] = True
        else:
            words.append(text[start:end])
            spaces.append(False)
    return Doc(vocab, words=words, spaces=spaces)


def _absent_classes(record: Record, task: Task, labels: Sequence[str]) -> Sequence[str]:
    """Return the classes that a text lacks unless it has them. Any other is unknown."""
    if task.exclusive or record.rejected_labels is None:
        return labels
    return record.rejected_labels


def _with_fitting_tokens(doc: Doc, annotations: Sequence[Annotation], task: Task) -> Doc:
    """Divide any token that an annotation ends in, and make each tagged word one token."""
    words, needs_repair = task.tokens_of(annotations) or [], False
    for annotation in annotations:
        span = doc.char_span(annotation.start, annotation.end)
        if span is None:
            annotation.repairs.append(UNREACHABLE)
            needs_repair = True
        elif words and len(span) > 1:
            annotation.repairs.append("the model's tokenizer divides the word")
            needs_repair = True
    if not needs_repair:
        return doc
    edges = sorted(edge for token in doc for edge in (token.idx, token.idx + len(token)))
    cuts = set(edges)
    for start, end in words:
        cuts -= set(edges[bisect_right(edges, start) : bisect_left(edges, end)])
    cuts.update(edge for annotation in annotations for edge in (annotation.start, annotation.end))
    return _from_cuts(doc.vocab, doc.text, cuts)


def _span_attributes(doc: Doc, annotations: Sequence[Annotation]) -> dict[str, dict[str, str]]:
    attributes = {}
    for annotation in filter(lambda each: each.attributes, annotations):
        span = doc.char_span(annotation.start, annotation.end, label=annotation.label)
        if span is not None:
            attributes[span_key(span)] = annotation.attributes
    return attributes
