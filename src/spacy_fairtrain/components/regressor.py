"""A component that predicts a number from a text, trained by gradient steps."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from ..tasks import VALUE_KEY
from .storage import VersionedPipe


@Language.factory(
    "fairtrain_regressor",
    assigns=["doc.cats"],
    default_score_weights={"r2": 1.0, "mae": 0.0, "rmse": 0.0},
)
def make_regressor(nlp: Language, name: str, model: Model[Any, Any]) -> "Regressor":
    return Regressor(nlp.vocab, model, name)


class Regressor(VersionedPipe):
    """The network learns standard scores, so that years and proportions train alike."""

    def __init__(self, vocab: Vocab, model: Model[Any, Any], name: str) -> None:
        self.vocab, self.model, self.name = vocab, model, name
        self.cfg: dict[str, Any] = {"format_version": 1, "mean": 0.0, "spread": 1.0}

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        values = [example.reference.cats[VALUE_KEY] for example in get_examples()]
        self.cfg |= {"mean": float(np.mean(values)), "spread": float(np.std(values)) or 1.0}
        self.model.initialize(X=[example.predicted for example in islice(get_examples(), 10)])

    def predict(self, docs: Sequence[Doc]) -> Any:
        return (
            self.model.predict(docs)
            if any(map(len, docs))
            else self.model.ops.alloc2f(len(docs), 1)
        )

    def set_annotations(self, docs: Sequence[Doc], scores: Any) -> None:
        for doc, score in zip(docs, scores[:, 0].tolist(), strict=True):
            doc.cats[VALUE_KEY] = score * self.cfg["spread"] + self.cfg["mean"]

    def get_loss(self, examples: Iterable[Example], scores: Any) -> tuple[float, Any]:
        truth = [
            [(example.reference.cats[VALUE_KEY] - self.cfg["mean"]) / self.cfg["spread"]]
            for example in examples
        ]
        errors = scores - self.model.ops.asarray2f(truth)
        return float((errors**2).sum()), errors / len(truth)

    def forward_loss(self, examples: Sequence[Example]) -> float:
        return self.get_loss(examples, self.predict([example.predicted for example in examples]))[0]

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return regression_scores(examples)


def regression_scores(examples: Iterable[Example]) -> dict[str, Any]:
    pairs = [
        (eg.reference.cats[VALUE_KEY], eg.predicted.cats[VALUE_KEY])
        for eg in examples
        if VALUE_KEY in eg.reference.cats
    ]
    if not pairs:
        return dict.fromkeys(("mae", "rmse", "r2"))
    gold, predicted = np.array(pairs).T
    squared = float(np.mean((predicted - gold) ** 2))
    r2 = (
        1 - squared / float(gold.var()) if gold.var() else float(squared == 0)
    )  # as scikit-learn has it
    return {"mae": float(np.abs(predicted - gold).mean()), "rmse": squared**0.5, "r2": r2}
