"""The one place where records become Docs."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from ..tasks import DOCUMENT_TASKS, SPANS_KEY, VALUE_KEY, span_key
from .cutting import cut_text
from .ledger import Ledger
from .records import Annotation, Record

UNREACHABLE = "the span begins or ends inside a token, where the model's tokenizer cannot reach"
# Thai, Lao, Tibetan, Burmese, Khmer, the Japanese syllables and the Chinese characters.
_WITHOUT_SPACES = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")


def make_docs(
    record: Record,
    nlp: Language,
    task: str,
    labels: Sequence[str],
    ledger: Ledger,
    size: int | None = None,
) -> Iterator[Doc]:
    """The record as one Doc or, given a size, as passages. A class belongs to a whole text."""
    pieces: Iterable[tuple[int, int]] = [(0, len(record.text))]
    if size and task not in DOCUMENT_TASKS:
        whole = [(span.start, span.end) for span in record.annotations] + (record.tokens or [])
        pieces = cut_text(record.text, size, whole, record.sentence_starts)
    starts = [span.start for span in record.annotations]
    for start, end in pieces:
        doc = _tokenize(record, nlp, start, end)
        data = {**record.user_data, "id": record.id, "offset": start, "meta": dict(record.meta)}
        if task in DOCUMENT_TASKS:
            annotations = record.annotations
            doc.cats = _cats(record, task, labels)
        else:
            annotations = record.annotations[bisect_left(starts, start) : bisect_left(starts, end)]
            doc, spans = _with_spans(doc, annotations, start, task)
            if described := {
                span_key(s): a.attributes
                for s, a in zip(spans, annotations, strict=True)
                if a.attributes
            }:
                data["span_attributes"] = described
        for annotation in annotations:
            ledger.keep(record, annotation)
        doc.user_data = data | ({"split": record.split} if record.split else {})
        yield doc


def token_advice(ledger: Ledger, nlp: Language, tokens: str) -> str:
    """Say how to get tokens that fit the spans, if over 2% of them end inside a token."""
    spans = [entry.item for entry in ledger.entries if UNREACHABLE in entry.reason]
    if len(spans) <= 0.02 * ledger.read:
        return ""
    advice = "The model can never find those spans."
    if not isinstance(nlp.tokenizer, Tokenizer):
        return advice
    if sum(bool(_WITHOUT_SPACES.search(span)) for span in spans) > len(spans) / 2:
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


def _cats(record: Record, task: str, labels: Sequence[str]) -> dict[str, float]:
    if task == "regression":
        return {VALUE_KEY: float(record.annotations[0].label)} if record.annotations else {}
    partly_known = task == "textcat_multilabel" and record.rejected_labels is not None
    absent = record.rejected_labels or [] if partly_known else labels
    return dict.fromkeys(absent, 0.0) | {annotation.label: 1.0 for annotation in record.annotations}


def _with_spans(
    doc: Doc, annotations: Sequence[Annotation], offset: int, task: str
) -> tuple[Doc, list[Span]]:
    """Set the spans or tags, first dividing any token that one of them ends in."""
    places = [(a.start - offset, a.end - offset) for a in annotations]
    found = [doc.char_span(*at, label=a.label) for at, a in zip(places, annotations, strict=True)]
    if any(span is None or (task == "tagger" and len(span) > 1) for span in found):
        for span, annotation in zip(found, annotations, strict=True):
            if span is None or (task == "tagger" and len(span) > 1):
                annotation.repairs.append(
                    UNREACHABLE if span is None else "the model's tokenizer divides the word"
                )
        cuts = sorted(at for token in doc for at in (token.idx, token.idx + len(token)))
        within = (
            {at for a, b in places for at in cuts[bisect_right(cuts, a) : bisect_left(cuts, b)]}
            if task == "tagger"
            else set()
        )
        doc = _from_cuts(doc.vocab, doc.text, (set(cuts) - within).union(*places))
        found = [
            doc.char_span(*at, label=a.label) for at, a in zip(places, annotations, strict=True)
        ]
    spans = [span for span in found if span is not None]
    if task == "ner":
        doc.set_ents(spans)
    elif task == "spancat":
        doc.spans[SPANS_KEY] = spans
    else:
        for span in spans:
            span[0].tag_ = span.label_
    return doc, spans
