"""Predictions on texts that a model never saw: the model's own, and the trivial baseline's."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from tqdm import tqdm

from ..components.loading import predict
from ..corpus.docbins import read_docs
from ..doc_data import questions_of
from ..outputs import PREDICTIONS
from ..tasks import Task


@dataclass
class HeldOut:
    """Predictions on texts that the model never saw, and the texts that it did see."""

    examples: list[Example]
    train: list[Doc]

    @classmethod
    def from_disk(cls, data: Path, output: Path, vocab: Vocab | None = None) -> "HeldOut":
        """Read the sets in `data`, and the predictions on the test set in `output`."""
        vocab = Vocab() if vocab is None else vocab
        predicted, gold = (
            read_docs(output / PREDICTIONS, vocab),
            read_docs(data / "test.spacy", vocab),
        )
        examples = [Example(*pair) for pair in zip(predicted, gold, strict=True)]
        return cls(examples, read_docs(data / "train.spacy", vocab))

    def baseline(self, task: Task) -> list[Example]:
        """Predict the same texts with the task's trivial baseline."""
        annotate = task.baseline(self.train)
        examples = []
        for gold in (example.reference for example in self.examples):
            words, spaces = (
                [token.text for token in gold],
                [bool(token.whitespace_) for token in gold],
            )
            doc = Doc(gold.vocab, words, spaces, user_data={"questions": questions_of(gold)})
            annotate(doc)
            examples.append(Example(doc, gold))
        return examples


def predict_examples(nlp: Language, gold: Sequence[Doc]) -> list[Example]:
    """Run a model on the texts and metadata of gold Docs, hiding their annotations."""
    kept = ("id", "unit", "offset", "meta", "book", "questions", "cuts")
    texts = (
        (doc.text, {key: doc.user_data[key] for key in kept if key in doc.user_data})
        for doc in gold
    )
    docs = tqdm(
        predict(nlp, texts),
        "Predicting",
        len(gold),
        unit=" texts",
        disable=None,
        delay=1,
        leave=False,
    )
    return [Example(doc, _as_read(each, doc)) for doc, each in zip(docs, gold, strict=True)]


def _as_read(gold: Doc, predicted: Doc) -> Doc:
    """Give a book's gold the text of the model's sample, since spaCy's scorers align the two."""
    if "book" not in predicted.user_data or predicted.text == gold.text:
        return gold
    sample = predicted.copy()
    sample.cats, sample.user_data = gold.cats, gold.user_data
    return sample
