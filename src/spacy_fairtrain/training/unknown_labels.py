"""Training spaCy's own `ner` on texts for which some labels were not on offer.

Its annotation cannot say "no entity, unless it is a ship". So the few words that look like a ship
become missing, with a note that they are none of the known labels, and the rest stay outside.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.pipeline import EntityRecognizer, SpanCategorizer
from spacy.tokens import Doc, DocBin, Span, Token
from spacy.training import Example

from ..errors import InputError
from ..schema import UNKNOWN_LABELS, unknown_labels
from ..spacy_internals import docbin_user_data
from ..tasks.spans import FlatSpans, NestedSpans

_READER = "fairtrain.Corpus.v1"
_INCORRECT = "incorrect"
_LEAST_LIKENESS = 0.1
"""The probability from which a word may have a label, with both classes weighted alike."""
_WIDEST_INCORRECT = 4


def allow_for_unknown_labels(config: dict[str, Any], train: Path) -> None:
    """Have our corpus reader prepare the training set for a config's entity recogniser."""
    reader = config.get("corpora", {}).get("train", {})
    for component in config["components"].values():
        if component.get("factory") == FlatSpans.name and reader.get("@readers") == _READER:
            reader["hide_unknown"] = True
            component["incorrect_spans_key"] = component.get("incorrect_spans_key") or _INCORRECT
        elif component.get("factory") in (FlatSpans.name, NestedSpans.name) and _has_unknown(train):
            raise InputError(
                "Some labels were not on offer for every passage, and with this config spaCy's "
                f"`{component['factory']}` would learn that they are absent there.",
                "Revisit those passages with `fairtrain label`. Or use the component "
                f"fairtrain_spans, or `ner` with the corpus reader {_READER}.",
            )


def _has_unknown(path: Path) -> bool:
    data = docbin_user_data(DocBin(store_user_data=True).from_disk(path)) if path.is_file() else []
    return any(each.get(UNKNOWN_LABELS) for each in data)


def hide_unknown_labels(nlp: Language, docs: Sequence[Doc]) -> None:
    """Mark as missing the words of training Docs that may have a label that is unknown there."""
    labels = {span.label_ for doc in docs for span in doc.ents}
    doubtful = [np.zeros(len(doc), dtype=bool) for doc in docs]
    for position, may_have_it in _likely_words(docs, labels):
        doubtful[position] |= may_have_it
    keys = [
        pipe.incorrect_spans_key for _, pipe in nlp.pipeline if isinstance(pipe, EntityRecognizer)
    ]
    for doc, marks in zip(docs, doubtful, strict=True):
        if not marks.any():
            continue
        runs = _runs(doc, marks & (doc.to_array("ENT_TYPE") == 0))
        doc.set_ents([], missing=runs, default="unmodified")
        incorrect = [
            Span(doc, start, end, label)
            for run in runs
            for start in range(run.start, run.end)
            for end in range(start + 1, min(start + _WIDEST_INCORRECT, run.end) + 1)
            for label in sorted(labels.difference(unknown_labels(doc)))
        ]
        for key in filter(None, keys):
            doc.spans[key] = [*doc.spans.get(key, []), *incorrect]


def _likely_words(docs: Sequence[Doc], labels: set[str]) -> Iterator[tuple[int, Any]]:
    """Learn each label's words where it is known, and mark their like in each other Doc."""
    partly_known = labels & {label for doc in docs for label in unknown_labels(doc)}
    if not partly_known:
        return
    from sklearn.feature_extraction import FeatureHasher
    from sklearn.linear_model import LogisticRegression

    hasher = FeatureHasher(2**18, input_type="string", alternate_sign=False)
    rows = hasher.transform(_features(token) for doc in docs for token in doc)
    types = np.array([token.ent_type_ for doc in docs for token in doc])
    lengths = list(map(len, docs))
    for label in sorted(partly_known):
        is_unknown = np.array([label in unknown_labels(doc) for doc in docs])
        has_it = types == label
        is_known = ~np.repeat(is_unknown, lengths) | (types != "")
        may_have_it = np.ones(len(types), dtype=bool)
        if not has_it[is_known].all():
            model = LogisticRegression(C=0.1, class_weight="balanced", solver="liblinear")
            model.fit(rows[is_known], has_it[is_known])
            may_have_it = model.predict_proba(rows)[:, 1] >= _LEAST_LIKENESS
        by_doc = np.split(may_have_it, np.cumsum(lengths))
        for position in np.flatnonzero(is_unknown).tolist():
            yield position, by_doc[position]


def _features(token: Token) -> Iterator[str]:
    yield f"suffix {token.suffix_}"
    for neighbour in token.doc[max(0, token.i - 1) : token.i + 2]:
        yield f"{neighbour.i - token.i} word {neighbour.lower_}"
        yield f"{neighbour.i - token.i} shape {neighbour.shape_}"


def _runs(doc: Doc, marks: Any) -> list[Span]:
    groups = (list(run) for is_marked, run in groupby(range(len(doc)), marks.item) if is_marked)
    return [doc[run[0] : run[-1] + 1] for run in groups]


def without_unknown_predictions(example: Example) -> Example:
    """Keep out of a dev loss the unmarked words to which a model gave an unknown label."""
    if not (unknown := unknown_labels(example.reference)):
        return example
    gold, marks = example.reference.copy(), np.zeros(len(example.reference), dtype=bool)
    for span in example.predicted.ents:
        if span.label_ in unknown:
            marks[example.alignment.x2y[span.start : span.end]] = True
    runs = _runs(gold, marks & (gold.to_array("ENT_TYPE") == 0))
    gold.set_ents([], missing=runs, default="unmodified")
    return Example(example.predicted, gold)


def scores_of_known_labels(nlp: Language, examples: Sequence[Example]) -> dict[str, Any]:
    """Score anew for spaCy's own components, which take an unknown label for an absent one."""
    scores: dict[str, Any] = {}
    if any(unknown_labels(example.reference) for example in examples):
        for _, pipe in nlp.pipeline:
            if isinstance(pipe, EntityRecognizer):
                scores |= FlatSpans().spacy_scores(examples)
            elif isinstance(pipe, SpanCategorizer):
                scores |= NestedSpans(spans_key=pipe.key).spacy_scores(examples)
    return scores
