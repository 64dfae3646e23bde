"""A component that classifies texts, or predicts a number, with a scikit-learn learner.

It is fitted in one go when the pipeline is initialised, so `spacy train` only scores and saves it.
"""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
from spacy.language import Language
from spacy.scorer import Scorer
from spacy.tokens import Doc
from spacy.training import Corpus, Example
from spacy.util import minibatch
from tqdm import tqdm

from ..errors import InputError, unknown
from ..files import read_json, write_json
from ..tasks import DOCUMENT_TASKS, VALUE_KEY
from .encoder import FrozenEncoder
from .estimators import SETTINGS, Arrays, fit_each_setting, outputs
from .features import Features
from .regressor import regression_scores
from .storage import BytesThroughDisk

_REPRESENTATIONS = ("tfidf", "counts", "vectors", "tensor")


@Language.factory(
    "fairtrain_learner",
    assigns=["doc.cats"],
    default_config={"task": "textcat", "representation": "tfidf", "learner": "logistic"},
)
def make_learner(
    nlp: Language, name: str, task: str, representation: str, learner: str
) -> "Learner":
    for kind, value, known in (
        ("task", task, DOCUMENT_TASKS),
        ("representation", representation, _REPRESENTATIONS),
        ("learner", learner, SETTINGS),
    ):
        if value not in known:
            raise unknown(kind, value, known)
    return Learner(task=task, representation=representation, learner=learner)


class Learner(BytesThroughDisk):
    def __init__(self, *, task: str, representation: str, learner: str) -> None:
        self.task, self.learner = task, learner
        self.features = Features(representation)
        self.heads: list[Arrays] = []
        """One fitted model or, where a text can have several labels, one for each label."""
        self.cfg: dict[str, Any] = {"format_version": 1, "labels": [], "scale": 1.0, "shift": 0.0}

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.cfg["labels"])

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language,
        dev: str,
        vectors: str | None = None,
        seed: int = 0,
    ) -> None:
        """The regularisation and the probabilities' scale are chosen on the DocBin `dev`."""
        if self.features.kind == "vectors":
            _load_vectors(nlp, vectors)
        train = list(get_examples())
        with _any_length(nlp):
            held_out = list(Corpus(dev)(nlp))
        self.cfg["labels"] = sorted(
            {label for example in train for label in example.reference.cats}
        )
        rows = self.features.fit(
            self._encoded(train, nlp), 200_000 if self.learner in ("logistic", "svm") else 10_000
        )
        dev_rows, dev_truth = (
            self.features.transform(self._encoded(held_out, nlp)),
            self._truth(held_out),
        )
        name, values = SETTINGS[self.learner]
        tried = []
        fits = self._fits(rows, self._truth(train), seed)
        for heads in tqdm(fits, "Fitting", len(values), disable=None, leave=False):
            self.heads = heads
            raw = self._raw(dev_rows)
            if self.task != "regression":
                self._calibrate(raw, dev_truth)
            tried.append((self._loss(self._scaled(raw), dev_truth), self.heads, self.cfg["scale"]))
        best = min(range(len(tried)), key=lambda n: tried[n][0])
        _, self.heads, self.cfg["scale"] = tried[best]
        self.cfg["chosen"] = {name: values[best]}

    def _encoded(self, examples: list[Example], nlp: Language) -> list[Doc]:
        docs = [example.predicted for example in examples]
        for _, pipe in nlp.pipeline:
            if isinstance(pipe, FrozenEncoder):
                docs = list(pipe.pipe(docs))
        return docs

    def _truth(self, examples: Sequence[Example]) -> Any:
        """A column for each label, with NaN where it is unknown."""
        absent = 0.0 if self.task == "textcat" else np.nan
        return np.array(
            [
                [example.reference.cats.get(label, absent) for label in self.labels]
                for example in examples
            ]
        )

    def _fits(self, rows: Any, truth: Any, seed: int) -> Iterator[list[Arrays]]:
        if self.task == "regression":
            self.cfg |= {"shift": float(truth.mean()), "scale": float(truth.std()) or 1.0}
            problems = [(rows, (truth[:, 0] - self.cfg["shift"]) / self.cfg["scale"], 0)]
        elif self.task == "textcat":
            problems = [(rows, truth.argmax(axis=1), len(self.labels))]
        else:
            known = [~np.isnan(column) for column in truth.T]
            problems = [
                (rows if use.all() else rows[use], (column[use] >= 0.5).astype(int), 2)
                for column, use in zip(truth.T, known, strict=True)
            ]
        return map(
            list,
            zip(
                *(fit_each_setting(self.learner, *problem, seed) for problem in problems),
                strict=True,
            ),
        )

    def _calibrate(self, raw: Any, truth: Any) -> None:
        """Temperature scaling.

        Platt's soft targets keep a flawless dev set from meaning certainty.
        """
        doubt = 1 / (len(truth) + 2)
        soft = truth * (1 - doubt) + doubt / (len(self.labels) if self.task == "textcat" else 2)
        losses = {}
        for scale in np.geomspace(0.1, 30, 60).tolist():
            self.cfg["scale"] = scale
            losses[scale] = self._loss(self._scaled(raw), soft)
        self.cfg["scale"] = min(losses, key=losses.__getitem__)

    def _raw(self, rows: Any) -> Any:
        if self.task == "textcat_multilabel":
            return np.hstack([np.diff(outputs(head, rows)) for head in self.heads])
        return outputs(self.heads[0], rows)

    def _scaled(self, raw: Any) -> Any:
        from scipy.special import expit, softmax

        scaled = raw.astype("float64") * self.cfg["scale"] + self.cfg["shift"]
        return (
            scaled
            if self.task == "regression"
            else softmax(scaled, axis=1)
            if self.task == "textcat"
            else expit(scaled)
        )

    def _loss(self, predicted: Any, truth: Any) -> float:
        if self.task == "regression":
            return float(np.abs(predicted - truth).sum())
        wrong = 0 if self.task == "textcat" else (1 - truth) * np.log(1 - predicted + 1e-12)
        return float(-np.nansum(truth * np.log(predicted + 1e-12) + wrong))

    def predict(self, docs: Sequence[Doc]) -> Any:
        return self._scaled(self._raw(self.features.transform(docs)))

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            for doc, scores in zip(docs, self.predict(docs).tolist(), strict=True):
                doc.cats.update(zip(self.labels, scores, strict=True))
                yield doc

    def forward_loss(self, examples: Sequence[Example]) -> float:
        return self._loss(
            self.predict([example.predicted for example in examples]), self._truth(examples)
        )

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        if self.task == "regression":
            return regression_scores(examples)
        return Scorer.score_cats(
            examples, "cats", labels=self.labels, multi_label=self.task != "textcat"
        )

    def strongest_features(self, count: int = 20) -> list[tuple[str, str, float]]:
        """(label, feature, weight), if the model is linear in words."""
        names = self.features.names()
        if not names or self.learner not in ("logistic", "svm"):
            return []
        weights = np.hstack([head["weights0"] for head in self.heads])
        labels = list(self.labels)
        if self.task == "textcat":
            labels = [labels[n] for n in self.heads[0]["present"]]
        elif self.task == "regression":
            labels = [f"lower {VALUE_KEY}", f"higher {VALUE_KEY}"]
        if weights.shape[1] < len(labels):
            weights = np.hstack([-weights, weights])
        return [
            (label, names[n], float(column[n]))
            for label, column in zip(labels, weights.T, strict=True)
            for n in np.argsort(-column, kind="stable")[:count]
        ]

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        path = Path(path)
        write_json(path / "cfg", self.cfg | {"heads": len(self.heads)})
        write_json(
            path / "features.json", {"words": self.features.words, "parts": self.features.parts}
        )
        np.savez(path / "features.npz", **self.features.arrays)
        for number, head in enumerate(self.heads):
            np.savez(path / f"head{number}.npz", **head)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        path = Path(path)

        def arrays(name: str) -> Arrays:
            with np.load(path / f"{name}.npz") as stored:
                return dict(stored)

        self.cfg = read_json(path / "cfg")
        self.features = Features(
            self.features.kind, **read_json(path / "features.json"), arrays=arrays("features")
        )
        self.heads = [arrays(f"head{number}") for number in range(self.cfg["heads"])]
        return self


@contextmanager
def _any_length(nlp: Language) -> Iterator[None]:
    """Lift spaCy's limit of a million characters, which is meant for its parser's memory."""
    limit, nlp.max_length = nlp.max_length, sys.maxsize
    try:
        yield
    finally:
        nlp.max_length = limit


def _load_vectors(nlp: Language, source: str | None) -> None:
    from spacy.training.initialize import convert_vectors, load_vectors_into_model

    try:
        if source and Path(source).is_file():
            convert_vectors(nlp, Path(source), truncate=0, prune=-1)
        elif source:
            load_vectors_into_model(nlp, source)
    except (OSError, ValueError) as error:
        remedy = "Give a spaCy pipeline with vectors, or a word2vec text file with its header line."
        raise InputError(
            f"The vectors cannot be read: {str(error)[:200]}", remedy, file=source
        ) from None
    if not nlp.vocab.vectors.shape[1]:
        raise InputError(
            "The representation `vectors` has no word vectors.", "Name them as `training.vectors`."
        )
