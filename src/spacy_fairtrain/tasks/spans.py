"""Finding spans, such as names: flat ones (`ner`), or ones that may overlap (`spancat`)."""

from __future__ import annotations

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import InputError, unknown
from ..messages import Message
from ..schema import SPANS_KEY, span_scores, unknown_labels
from .annotations import Annotation, Copy, agree_on_links
from .base import AS_IF_NOTHING_FOUND, Task
from .counts import Array, Counts
from .mistakes import Mention, Mistake, mistake_on_text, mistake_on_words
from .span_counting import SpanTally
from .span_matching import Matched, Prediction, exact_hits, overlapping_hits
from .weighted_scores import reweighted, span_prf, weights_of

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span
    from spacy.training import Example

MATCHINGS = {"exact": exact_hits, "overlap": overlapping_hits}


@dataclass(frozen=True, kw_only=True)
class Spans(Task):
    level = "span"
    density_level = "token"
    headline_metric = "f1"
    default_model = "cnn"
    encoder_config_part = "spans"
    baseline_words = "a list of the names in the training set"
    exports = ("labelstudio", "brat", "tei")
    has_rounds = True
    annotations_word = "entities"
    without_prediction_words = AS_IF_NOTHING_FOUND
    special_settings = ("rounds.names",)

    matching: str = "exact"
    spans_key: str = SPANS_KEY
    person_labels: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.matching not in MATCHINGS:
            raise unknown("matching", self.matching, MATCHINGS)

    @abstractmethod
    def spans(self, doc: Doc) -> list[Span]:
        """List a Doc's spans."""

    @abstractmethod
    def set_spans(self, doc: Doc, spans: list[Span]) -> None:
        """Put spans on a Doc."""

    @abstractmethod
    def _where(self) -> str:
        """Name the attribute of a Doc that holds the spans."""

    @abstractmethod
    def _score_prefix(self) -> str:
        """Return what the names of spaCy's scores begin with."""

    @abstractmethod
    def _unweighted_scores(self, examples: Sequence[Example]) -> dict[str, Any]:
        """Run spaCy's scorer."""

    def _annotated_tokens(self, doc: Doc) -> Array:
        """Mark the tokens of a gold Doc for which it is known whether they lie in a span."""
        return np.ones(len(doc), dtype=bool)

    def set_gold(self, doc: Doc, annotations: Sequence[Annotation], absent: Sequence[str]) -> None:
        spans = (doc.char_span(x.start, x.end, label=x.label, kb_id=x.link) for x in annotations)
        self.set_spans(doc, [span for span in spans if span is not None])

    def annotations(self, doc: Doc) -> list[Annotation]:
        scores = span_scores(doc, self.spans_key)
        return [
            Annotation(
                span.label_,
                span.start_char,
                span.end_char,
                score=scores.get((span.start, span.end, span.label_)),
                link=span.kb_id_,
            )
            for span in self.spans(doc)
        ]

    def merge(self, copies: Sequence[Copy]) -> list[Annotation]:
        winners = super().merge(copies)
        agree_on_links(winners, copies)
        return winners

    def is_answered(self, annotations: Sequence[Annotation], *, was_asked: bool) -> bool:
        return True

    def as_json(self, annotations: Sequence[Annotation], text: str) -> dict[str, Any]:
        keys = ("start", "end", "label", "score")
        placed = [{key: getattr(x, key) for key in keys} for x in annotations if x.start >= 0]
        for span, each in zip(placed, (x for x in annotations if x.start >= 0), strict=True):
            span |= {"kb_id": each.link} if each.link else {}
        not_in_text = [{"text": x.quote, "label": x.label} for x in annotations if x.start < 0]
        return {"spans": placed + not_in_text}

    def names(self, docs: Sequence[Doc]) -> set[str]:
        return {span.text for doc in docs for span in self.spans(doc)}

    def match(self, example: Example) -> Matched:
        """Pair an example's predicted spans with its gold ones, of the labels that are known."""
        unknown = unknown_labels(example.reference)
        gold = {
            Mention(span.start, span.end, span.label_): span
            for span in self.spans(example.reference)
            if span.label_ not in unknown
        }
        predicted = self._predictions(example)
        hits = MATCHINGS[self.matching](sorted(gold), [mention for mention, _ in predicted])
        return Matched(gold, predicted, hits)

    def _predictions(self, example: Example) -> list[Prediction]:
        """List the predicted spans in the gold Doc's tokens, in the order of the text."""
        scores = span_scores(example.predicted, self.spans_key)
        annotated = self._annotated_tokens(example.reference)
        unknown, predictions = unknown_labels(example.reference), []
        for span in self.spans(example.predicted):
            if span.label_ in unknown:
                continue
            tokens = example.alignment.x2y[span.start : span.end]
            # As in spaCy, nothing is scored where the annotation is marked as missing.
            if len(tokens) and annotated[tokens[0] : tokens[-1] + 1].all():
                mention = Mention(int(tokens[0]), int(tokens[-1]) + 1, span.label_)
                score = scores.get((span.start, span.end, span.label_))
                predictions.append(Prediction(mention, score))
        if not self.exclusive:  # spaCy counts a span once, however often it is in the group
            predictions = list({each.mention: each for each in predictions}.values())
        return sorted(predictions, key=lambda prediction: prediction.mention)

    def count(self, examples: Sequence[Example], known: Sequence[Collection[str]] = ()) -> Counts:
        tally = SpanTally(len(examples), self.person_labels)
        for item, example in enumerate(examples):
            gold = example.reference
            words = self._annotated_tokens(gold) & (gold.to_array("IS_SPACE") == 0)
            tally.add(item, self.match(example), words, known[item] if known else None)
            tally.add_unplaced(item, [label for label, _ in _unplaced(example)])
            tally.add_unknown(item, unknown_labels(gold))
        counts = tally.counts()
        counts.blocks = reweighted(counts.blocks, examples, by_length=True)
        return counts

    def spacy_scores(self, examples: Sequence[Example], **options: Any) -> dict[str, Any]:
        examples = [example for example in examples if self.is_annotated(example.reference)]
        weights = weights_of(examples)
        # spaCy would overlook an unplaced name, and take an unknown label for an absent one.
        is_plain = not any(_unplaced(each) or unknown_labels(each.reference) for each in examples)
        if weights is None and is_plain:
            return self._unweighted_scores(examples)
        blocks = self.with_settings(matching="exact").count(examples).blocks
        weights = np.ones(len(examples)) if weights is None else weights
        return span_prf(self._score_prefix(), blocks, weights)

    def gold_mentions(self, example: Example) -> list[tuple[Span, bool]]:
        match = self.match(example)
        return [(span, mention in match.hits) for mention, span in match.gold.items()]

    def mistakes(self, example: Example) -> Iterator[Mistake]:
        match, doc = self.match(example), example.reference
        false_negatives = match.false_negatives()
        for gold, kind, instead in false_negatives:
            predicted, score = instead or (None, None)
            yield mistake_on_words(doc, kind, gold, predicted, score)
        explained = [miss.instead for miss in false_negatives]
        for prediction in match.false_positives():
            if prediction not in explained:
                yield mistake_on_words(doc, "false_hit", None, *prediction)
        for label, words in _unplaced(example):
            yield mistake_on_text(doc, "not_in_text", predicted_label=label, predicted_text=words)

    def flips(self, before: Sequence[Example], after: Sequence[Example]) -> list[tuple[int, int]]:
        def mentions(example: Example) -> set[Mention]:
            return {mention for mention, _ in self._predictions(example)}

        pairs = zip(map(mentions, before), map(mentions, after), strict=True)
        return [(len(old ^ new), len(old | new)) for old, new in pairs]

    def check_predictions(self, examples: Sequence[Example]) -> list[Message]:
        docs = [example.predicted for example in examples]
        if not any(map(self.spans, docs)):
            self._refuse_spans_elsewhere(docs)
        text = "A span counts as found if it overlaps a gold span of its label, one to one."
        return [Message("overlap_counts", text)] if self.matching == "overlap" else []

    def _refuse_spans_elsewhere(self, docs: Sequence[Doc]) -> None:
        """Refuse to score a model that keeps its spans elsewhere as if it had found none."""
        places = {
            f"doc.spans[{key!r}]" for doc in docs for key, spans in doc.spans.items() if spans
        }
        if any(doc.ents for doc in docs):
            places.add("doc.ents")
        if places:
            raise InputError(
                f"The model puts its spans in {' and '.join(sorted(places))}, and none in "
                f"{self._where()}.",
                "The task ner reads doc.ents. The task spancat reads the group that `spans_key` "
                "(on the command line, --spans-key) names.",
            )

    def baseline(self, train: Sequence[Doc]) -> Callable[[Doc], None]:
        from spacy.matcher import PhraseMatcher
        from spacy.tokens import Doc, Span
        from spacy.util import filter_spans

        spans = [span for doc in train for span in self.spans(doc)]
        names = Counter((tuple(token.text for token in span), span.label_) for span in spans)
        commonest_label = dict(name for name, _ in reversed(names.most_common()))
        matcher = PhraseMatcher(train[0].vocab)
        for words, label in commonest_label.items():
            matcher.add(label, [Doc(train[0].vocab, list(words))])

        def mark_names(doc: Doc) -> None:
            matches = [Span(doc, start, end, label) for label, start, end in matcher(doc)]
            self.set_spans(doc, filter_spans(matches) if self.exclusive else matches)

        return mark_names

    def label_studio_results(self, annotations: Sequence[Annotation]) -> list[dict[str, Any]]:
        values = [
            {"start": span.start, "end": span.end, "text": span.quote, "labels": [span.label]}
            for span in annotations
        ]
        return [{"type": "labels", "value": value} for value in values]


class FlatSpans(Spans):
    name = "ner"
    score_key = "ents_f"
    config_part = "ner"

    def spans(self, doc: Doc) -> list[Span]:
        return list(doc.ents)

    def set_spans(self, doc: Doc, spans: list[Span]) -> None:
        doc.set_ents(spans)

    def is_annotated(self, doc: Doc) -> bool:
        return doc.has_annotation("ENT_IOB")

    def _score_prefix(self) -> str:
        return "ents"

    def _unweighted_scores(self, examples: Sequence[Example]) -> dict[str, Any]:
        from spacy.scorer import get_ner_prf

        return get_ner_prf(examples)

    def _annotated_tokens(self, doc: Doc) -> Array:
        return np.asarray(doc.to_array("ENT_IOB") > 0)

    def _where(self) -> str:
        return "doc.ents"


class NestedSpans(Spans):
    name = "spancat"
    exclusive = False
    score_key = f"spans_{SPANS_KEY}_f"
    config_part = "spans"

    def spans(self, doc: Doc) -> list[Span]:
        return list(doc.spans.get(self.spans_key, []))

    def set_spans(self, doc: Doc, spans: list[Span]) -> None:
        doc.spans[self.spans_key] = spans

    def is_annotated(self, doc: Doc) -> bool:
        return self.spans_key in doc.spans

    def _score_prefix(self) -> str:
        return f"spans_{self.spans_key}"

    def _unweighted_scores(self, examples: Sequence[Example]) -> dict[str, Any]:
        from spacy.scorer import Scorer

        return Scorer.score_spans(
            examples,
            self._score_prefix(),
            getter=lambda doc, _: self.spans(doc),
            has_annotation=self.is_annotated,
            allow_overlap=True,
        )

    def _where(self) -> str:
        return f"doc.spans[{self.spans_key!r}]"


def _unplaced(example: Example) -> list[tuple[str, str]]:
    """List the label and the words of each name that a system gave and the text lacks."""
    unknown = unknown_labels(example.reference)
    names = example.predicted.user_data.get("unplaced", [])
    return [(label, words) for label, words in names if label not in unknown]


TASKS = [FlatSpans(), NestedSpans()]
