"""Predictions on texts that a model never saw: the model's own, and the trivial baseline's."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from tqdm import tqdm

from ..components.linker import linker_of
from ..corpus.docbins import read_docs
from ..corpus.records import Record
from ..linking.docs import Links, link_docs
from ..predictors.base import Predictor
from ..predictors.pipeline import Pipeline
from ..schema import meta_of
from ..storage.outputs import PREDICTIONS
from ..tasks import Task
from ..text.cutting import CUTS
from .linked_texts import LINKS_OF_GOLD, links_by


@dataclass
class HeldOut:
    """Predictions on texts that the model never saw, and the texts that it did see."""

    examples: list[Example]
    train: list[Doc]
    dev: list[Doc] = field(default_factory=list)

    @classmethod
    def from_disk(cls, data: Path, output: Path, vocab: Vocab | None = None) -> "HeldOut":
        """Read the sets in `data`, and the predictions on the test set in `output`."""
        vocab = Vocab() if vocab is None else vocab
        predicted = read_docs(output / PREDICTIONS, vocab)
        gold = read_docs(data / "test.spacy", vocab)
        examples = [Example(*pair) for pair in zip(predicted, gold, strict=True)]
        seen = (read_docs(data / f"{name}.spacy", vocab) for name in ("train", "dev"))
        return cls(examples, *seen)

    def baseline(self, task: Task) -> list[Example]:
        """Predict the same texts with the task's trivial baseline."""
        annotate = task.baseline(self.train)
        examples = [Example(blank_copy(each.reference), each.reference) for each in self.examples]
        for example in examples:
            annotate(example.predicted)
        return examples


def blank_copy(gold: Doc) -> Doc:
    doc = Doc(gold.vocab, [token.text for token in gold], gold.to_array("SPACY").tolist())
    kept = ("id", "unit", "offset", "meta", "questions")
    doc.user_data = {key: gold.user_data[key] for key in kept if key in gold.user_data}
    return doc


def predict_examples(predictor: Predictor, gold: Sequence[Doc]) -> list[Example]:
    """Run a predictor on the texts and metadata of gold Docs, hiding their annotations."""
    texts = list(map(_without_gold, gold))
    found = tqdm(
        predictor.predict(texts), "Predicting", len(gold), disable=None, delay=1, leave=False
    )
    examples = []
    for prediction, text, reference in zip(found, texts, gold, strict=True):
        (doc,) = prediction.as_docs(text, predictor.task)
        examples.append(Example(doc, _as_read(reference, doc)))
    if isinstance(predictor, Pipeline) and (linker := linker_of(predictor.nlp)):
        _link(linker, examples)
    return examples


def _link(linker: Links, examples: Sequence[Example]) -> None:
    """Link the predicted spans, and note what the linker makes of the gold ones."""
    link_docs(linker, [example.predicted for example in examples])
    of_gold = links_by(linker, [example.reference for example in examples])
    for example, links in zip(examples, of_gold, strict=True):
        example.predicted.user_data[LINKS_OF_GOLD] = links


def _without_gold(doc: Doc) -> Record:
    data = doc.user_data
    kept = {key: data[key] for key in ("unit", "book", "questions", CUTS) if key in data}
    name, offset = data.get("id", ""), data.get("offset", 0)
    return Record(name, doc.text, "", meta=meta_of(doc), offset=offset, user_data=kept)


def _as_read(gold: Doc, predicted: Doc) -> Doc:
    """Give a book's gold the text of the model's sample, since spaCy's scorers align the two."""
    if "book" not in predicted.user_data or predicted.text == gold.text:
        return gold
    sample = predicted.copy()
    sample.cats, sample.user_data = gold.cats, gold.user_data
    return sample
