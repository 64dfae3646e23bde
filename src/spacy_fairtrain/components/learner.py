"""A component that classifies texts, or predicts a number, with a scikit-learn learner.

It is fitted in one go when the pipeline is initialised, so `spacy train` only scores and saves it.
"""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Corpus, Example
from spacy.util import minibatch
from tqdm import tqdm

from ..errors import InputError, unknown
from ..files import read_json, write_json
from ..tasks import all_tasks, get_task
from .encoder import FrozenEncoder
from .estimators import SETTINGS, Arrays, fit_each_setting
from .features import Features
from .scoring import DEFAULT_SCORER, Scorer, run_scorer, weigh_own_score
from .storage import BytesThroughDisk
from .targets import target_for

_REPRESENTATIONS = ("tfidf", "counts", "vectors", "tensor")
_WEIGHTED = "cats_macro_f"
_LINEAR = ("logistic", "svm")
_FEWEST_TO_HOLD_OUT = 10


@Language.factory(
    "fairtrain_learner",
    assigns=["doc.cats"],
    default_config={
        "task": "textcat",
        "representation": "tfidf",
        "learner": "logistic",
        "scorer": DEFAULT_SCORER,
    },
    default_score_weights={_WEIGHTED: 1.0},
)
def make_learner(
    nlp: Language, name: str, task: str, representation: str, learner: str, scorer: Scorer | None
) -> "Learner":
    on_whole_texts = [each.name for each in all_tasks().values() if each.level == "text"]
    for kind, value, known in (
        ("task", task, on_whole_texts),
        ("representation", representation, _REPRESENTATIONS),
        ("learner", learner, SETTINGS),
    ):
        if value not in known:
            raise unknown(kind, value, known)
    return Learner(task=task, representation=representation, learner=learner, scorer=scorer)


class Learner(BytesThroughDisk):
    def __init__(
        self, *, task: str, representation: str, learner: str, scorer: Scorer | None
    ) -> None:
        self.task, self.learner, self.scorer = get_task(task), learner, scorer
        self.target = target_for(self.task)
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
        dev: str | None = None,
        vectors: str | None = None,
        seed: int = 0,
    ) -> None:
        """Fit the learner, choosing its regularisation and its probabilities' scale on `dev`.

        Without that DocBin, they are chosen on every fifth example before all are learnt.
        """
        if self.features.kind == "vectors":
            _load_vectors(nlp, vectors)
        weigh_own_score(nlp, self.task.name, _WEIGHTED)
        train = list(get_examples())
        self.cfg["labels"] = sorted(
            {label for example in train for label in example.reference.cats}
        )
        if not self.labels:
            raise ValueError(
                "The learner is fitted when it is initialised, and needs examples with cats."
            )
        setting, values = SETTINGS[self.learner]
        if dev:
            with _any_length(nlp):
                held_out = list(Corpus(dev)(nlp))
            best = self._fit_best(train, held_out, nlp, seed)
        else:
            best = 1  # a middling one, where the examples are too few to choose
            if len(train) >= _FEWEST_TO_HOLD_OUT:
                rest = [example for number, example in enumerate(train) if number % 5]
                best = self._fit_best(rest, train[::5], nlp, seed)
            self.heads = next(islice(self._fits(train, nlp, seed), best, None))
        self.cfg["chosen"] = {setting: values[best]}

    def _fit_best(
        self, train: list[Example], held_out: list[Example], nlp: Language, seed: int
    ) -> int:
        """Keep the fit with the lowest held-out loss, and return the position of its setting."""
        fits = self._fits(train, nlp, seed)
        rows, truth = self.features.transform(self._encoded(held_out, nlp)), self._truth(held_out)
        losses, fitted = [], []
        for heads in tqdm(
            fits, "Fitting", len(SETTINGS[self.learner][1]), disable=None, leave=False
        ):
            raw = self.target.raw_outputs(heads, rows)
            if not self.task.numeric:
                self._calibrate(raw, truth)
            losses.append(self.target.loss(self._scaled(raw), truth))
            fitted.append((heads, self.cfg["scale"]))
        best = losses.index(min(losses))
        self.heads, self.cfg["scale"] = fitted[best]
        return best

    def _encoded(self, examples: list[Example], nlp: Language) -> list[Doc]:
        docs = [example.predicted for example in examples]
        for _, pipe in nlp.pipeline:
            if isinstance(pipe, FrozenEncoder):
                docs = list(pipe.pipe(docs))
        return docs

    def _truth(self, examples: Sequence[Example]) -> Any:
        """Return a column for each label, with NaN where it is unknown."""
        cats = [example.reference.cats for example in examples]
        return np.array(
            [[each.get(label, self.target.absent) for label in self.labels] for each in cats]
        )

    def _fits(self, train: list[Example], nlp: Language, seed: int) -> Iterator[list[Arrays]]:
        """Learn the features, and return the heads for one regularisation after another."""
        most_features = 200_000 if self.learner in _LINEAR else 10_000
        self.features = Features(self.features.kind)
        rows = self.features.fit(self._encoded(train, nlp), most_features)
        truth = self._truth(train)
        if self.task.numeric:
            self.cfg |= {"shift": float(truth.mean()), "scale": float(truth.std()) or 1.0}
            truth = (truth - self.cfg["shift"]) / self.cfg["scale"]
        problems = self.target.problems(rows, truth)
        by_head = [fit_each_setting(self.learner, *problem, seed) for problem in problems]
        return map(list, zip(*by_head, strict=True))

    def _calibrate(self, raw: Any, truth: Any) -> None:
        """Choose the scale of the probabilities, by temperature scaling.

        Platt's soft targets keep a flawless dev set from meaning certainty.
        """
        doubt = 1 / (len(truth) + 2)
        soft = truth * (1 - doubt) + doubt * self.target.chance(truth)
        losses = {}
        for scale in np.geomspace(0.1, 30, 60).tolist():
            self.cfg["scale"] = scale
            losses[scale] = self.target.loss(self._scaled(raw), soft)
        self.cfg["scale"] = min(losses, key=losses.__getitem__)

    def _scaled(self, raw: Any) -> Any:
        return self.target.activate(raw.astype("float64") * self.cfg["scale"] + self.cfg["shift"])

    def predict(self, docs: Sequence[Doc]) -> Any:
        return self._scaled(self.target.raw_outputs(self.heads, self.features.transform(docs)))

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            for doc, scores in zip(docs, self.predict(docs).tolist(), strict=True):
                doc.cats.update(zip(self.labels, scores, strict=True))
                yield doc

    def forward_loss(self, examples: Sequence[Example]) -> float:
        return self.target.loss(
            self.predict([example.predicted for example in examples]), self._truth(examples)
        )

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return run_scorer(self.scorer, examples, self.task.name, _WEIGHTED, labels=self.labels)

    def strongest_features(self, count: int = 20) -> list[tuple[str, str, float]]:
        """List each label's strongest features with their weights, if the model is linear."""
        names = self.features.names()
        if not names or self.learner not in _LINEAR:
            return []
        weights = np.hstack([head["weights0"] for head in self.heads])
        labels = self.target.weight_labels(self.labels, self.heads)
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
