"""A component that predicts a number from a text, trained by gradient steps."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import Model

from ..schema import VALUE_KEY
from ..tasks.numbers import Numbers
from .architectures import default_model
from .scoring import DEFAULT_SCORER, Scorer, run_scorer
from .serialization import VersionedPipe


class Regressor(VersionedPipe):
    """Predicts a number. It learns standard scores, so that years and proportions train alike."""

    def __init__(
        self, nlp: Language, name: str, model: Model[Any, Any], scorer: Scorer | None
    ) -> None:
        self.vocab, self.model, self.name, self.scorer = nlp.vocab, model, name, scorer
        self.cfg: dict[str, Any] = {"format_version": 1, "mean": 0.0, "spread": 1.0}

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        cats = (example.reference.cats for example in get_examples())
        values = [each[VALUE_KEY] for each in cats if VALUE_KEY in each] or [0.0]
        self.cfg |= {"mean": float(np.mean(values)), "spread": float(np.std(values)) or 1.0}
        self.model.initialize(X=[example.predicted for example in islice(get_examples(), 10)])

    def predict(self, docs: Sequence[Doc]) -> Any:
        if not any(map(len, docs)):
            return self.model.ops.alloc2f(len(docs), 1)
        return self.model.predict(docs)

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
        return run_scorer(self.scorer, examples, Numbers.name, Numbers.score_key)


make_regressor = Language.factory(
    "fairtrain_regressor",
    assigns=["doc.cats"],
    default_config={"model": default_model("fairtrain.Regressor.v1"), "scorer": DEFAULT_SCORER},
    default_score_weights={"r2": 1.0, "mae": 0.0, "rmse": 0.0},
    func=Regressor,
)
