"""The trivial predictions that a model has to beat."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import median

from spacy.matcher import PhraseMatcher
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import filter_spans

from ..tasks import SPAN_TASKS, SPANS_KEY, VALUE_KEY, labels_of, spans_of

DESCRIPTIONS = {
    "ner": "a list of the names in the training set",
    "spancat": "a list of the names in the training set",
    "textcat": "always the commonest class",
    "textcat_multilabel": "always the commonest label, and any that most texts have",
    "tagger": "each word's commonest tag",
    "regression": "always the median",
}


def baseline_examples(train: Sequence[Doc], gold: Sequence[Doc], task: str) -> list[Example]:
    annotate = (
        _name_list(train, task)
        if task in SPAN_TASKS
        else _usual_tags(train)
        if task == "tagger"
        else _constant(train, task)
    )
    examples = []
    for reference in gold:
        doc = Doc(
            reference.vocab,
            [token.text for token in reference],
            [bool(token.whitespace_) for token in reference],
        )
        annotate(doc)
        examples.append(Example(doc, reference))
    return examples


def _name_list(train: Sequence[Doc], task: str) -> Callable[[Doc], None]:
    names = Counter(
        (tuple(token.text for token in span), span.label_)
        for doc in train
        for span in spans_of(doc, task)
    )
    matcher = PhraseMatcher(train[0].vocab)
    for words, label in dict(reversed([name for name, _ in names.most_common()])).items():
        matcher.add(label, [Doc(train[0].vocab, list(words))])

    def annotate(doc: Doc) -> None:
        spans = [Span(doc, start, end, label) for label, start, end in matcher(doc)]
        if task == "ner":
            doc.set_ents(filter_spans(spans))
        else:
            doc.spans[SPANS_KEY] = spans

    return annotate


def _usual_tags(train: Sequence[Doc]) -> Callable[[Doc], None]:
    pairs = Counter((token.lower_, token.tag_) for doc in train for token in doc if token.tag)
    usual = dict(reversed([pair for pair, _ in pairs.most_common()]))
    fallback = Counter(usual.values()).most_common(1)[0][0]

    def annotate(doc: Doc) -> None:
        for token in doc:
            token.tag_ = usual.get(token.lower_, fallback)

    return annotate


def _constant(train: Sequence[Doc], task: str) -> Callable[[Doc], None]:
    if task == "regression":
        cats = {VALUE_KEY: median(doc.cats[VALUE_KEY] for doc in train)}
    else:
        counts = Counter(label for doc in train for label in labels_of(doc, task)).most_common()
        cats = {
            label: float(rank == 0 or 2 * count > len(train))
            for rank, (label, count) in enumerate(counts)
        }
    return lambda doc: doc.cats.update(cats)
