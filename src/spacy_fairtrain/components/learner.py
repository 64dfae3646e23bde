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
from spacy.tokens import Doc
from spacy.training import Corpus, Example
from spacy.util import minibatch

from ..errors import InputError, unknown
from ..storage.files import read_json, write_json
from ..tasks import all_tasks, get_task
from .classical.estimators import LINEAR, SETTINGS, Arrays
from .classical.features import Features
from .classical.pair_features import PairFeatures
from .classical.targets import target_for
from .classical.tuning import Setting, Table, Tuner
from .classical.word_weights import StrongWord, WordWeights
from .encoder import FrozenEncoder
from .long_texts import in_passages, margin_of
from .scoring import DEFAULT_SCORER, Scorer, run_scorer, weigh_own_score
from .serialization import BytesThroughDisk

_REPRESENTATIONS = ("tfidf", "counts", "frequent_words", "vectors", "tensor")
_WEIGHTED = "cats_macro_f"
_FEWEST_TO_HOLD_OUT = 10
_MOST_WEIGHTS = 12_000_000
"""For the words, and again for their parts. With many labels, each gets fewer features."""
FORMAT_VERSION = 3
"""Version 2 added the offsets, and 3 the words of scripts with vowel signs or without spaces."""


class Learner(BytesThroughDisk):
    def __init__(
        self,
        nlp: Language,
        name: str,
        task: str,
        representation: str,
        learner: str,
        pairs: bool,
        scorer: Scorer | None,
    ) -> None:
        tasks = [each.name for each in all_tasks().values() if each.has_classes or each.numeric]
        for kind, value, known in (
            ("task", task, tasks),
            ("representation", representation, _REPRESENTATIONS),
            ("learner", learner, SETTINGS),
        ):
            if value not in known:
                raise unknown(kind, value, known)
        self.task, self.learner, self.scorer = get_task(task), learner, scorer
        self.target = target_for(self.task)
        self.features = (PairFeatures if pairs else Features)(representation)
        self.heads: list[Arrays] = []
        """One fitted model or, where a text can have several labels, one for each label."""
        self.cfg: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "labels": [],
            "scale": 1.0,
            "shift": 0.0,
        }
        self.strongest_words: list[StrongWord] = []
        """Known only just after a linear model has been fitted."""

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
        most_frequent: int = 500,
        mask_names: bool = False,
    ) -> None:
        """Fit the learner to the examples. The DocBin `dev` only helps to choose its settings.

        `mask_names` says that the examples' names are masked, so that those of `dev` must be too.
        """
        if self.features.kind == "vectors":
            _load_vectors(nlp, vectors)
        weigh_own_score(nlp, self.task.name, _WEIGHTED)
        train = list(get_examples())
        self.cfg["format_version"] = FORMAT_VERSION
        self.cfg["labels"] = sorted(
            {label for example in train for label in example.reference.cats}
        )
        if not self.labels:
            raise ValueError(
                "The learner is fitted when it is initialised, and needs examples with cats."
            )
        with _any_length(nlp):
            gold = (example.reference for example in Corpus(dev)(nlp)) if dev else ()
            held_out = [
                each for doc in gold for each in in_passages(nlp, doc, mask_names=mask_names)
            ]
        table = self._table(train, held_out, nlp, most_frequent)
        self._fit(Tuner(table, self.target, self.learner, seed))

    def _table(
        self, train: list[Example], dev: list[Example], nlp: Language, most_frequent: int
    ) -> Table:
        """Learn the features from the training set, and return the rows of both sets."""
        from scipy import sparse

        most = min(200_000, _MOST_WEIGHTS // len(self.labels)) if self.learner in LINEAR else 10_000
        self.features = type(self.features)(self.features.kind)
        if self.features.kind == "frequent_words":
            most = most_frequent
        rows = self.features.fit(self._encoded(train, nlp), most)
        if dev:
            both = [rows, self.features.transform(self._encoded(dev, nlp))]
            rows = sparse.vstack(both, format="csr") if sparse.issparse(rows) else np.vstack(both)
        truth = self._truth([*train, *dev])
        table = Table.of(rows, truth, [*train, *dev], len(train))
        if self.task.numeric:
            numbers = table.by_text(truth, table.is_train)
            self.cfg |= {"shift": float(numbers.mean()), "scale": float(numbers.std()) or 1.0}
            table.truth = (truth - self.cfg["shift"]) / self.cfg["scale"]
        return table

    def _fit(self, tuner: Tuner) -> None:
        """Choose the settings on held-out texts, and then fit to the training set."""
        table, heads = tuner.table, self.target.heads(len(self.labels))
        name, values = SETTINGS[self.learner]
        setting = Setting(values[1], is_balanced=False)  # where the texts are too few to choose
        words = None
        is_of_words = self.features.words and not isinstance(self.features, PairFeatures)
        if self.learner in LINEAR and is_of_words:
            words = WordWeights(self.features, self.target, self.labels)
        if table.texts.max() + 1 >= _FEWEST_TO_HOLD_OUT and (splits := tuner.splits()):
            setting = tuner.best_setting(splits, has_classes=not self.task.numeric)
            if words:  # their stability takes folds, however large the dev set
                splits = table.inner_folds(tuner.seed) or splits
            on_fit = words.add_fold if words else None
            (raw,), truth = tuner.held_out(splits, heads, [setting], on_fit)
            held = np.any([held for _, held in splits], axis=0)
            if self.task.numeric:
                self._stretch(raw, truth, table, held)
            else:
                self.cfg["offsets"] = self.target.best_offsets(raw, truth)[0].tolist()
                self._calibrate(raw, truth)
        self.heads = [model for (model,) in tuner.fits(table.is_train, heads, [setting])]
        self.cfg["chosen"] = {name: setting.value}
        if not self.task.numeric:
            self.cfg["chosen"]["class_weights"] = "balanced" if setting.is_balanced else "none"
        if words:
            pairs = zip(heads, self.heads, strict=True)
            self.strongest_words = [word for pair in pairs for word in words.strongest(*pair)]

    def _stretch(self, raw: Any, truth: Any, table: Table, held: Any) -> None:
        """Measure the margin. A book's mean is surer than a passage, so it is widened first."""
        slope = 1.0
        if len(raw) < held.sum() and raw.any():
            slope = float(np.clip((raw * truth).sum() / (raw**2).sum(), 1, 5))
        errors = (slope * raw - truth)[:, 0] * self.cfg["scale"]
        self.cfg["margin"] = margin_of(errors, len(np.unique(table.units[held])))
        self.cfg["scale"] *= slope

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

    def _calibrate(self, raw: Any, truth: Any) -> None:
        """Choose the scale of the probabilities, by temperature scaling.

        Platt's soft targets keep a flawless dev set from meaning certainty.
        """
        smoothing = 1 / (len(truth) + 2)
        soft = truth * (1 - smoothing) + smoothing * self.target.chance(truth)
        losses = {}
        for scale in np.geomspace(0.1, 30, 60).tolist():
            self.cfg["scale"] = scale
            losses[scale] = self.target.loss(self._scaled(raw), soft)
        self.cfg["scale"] = min(losses, key=losses.__getitem__)

    def _scaled(self, raw: Any) -> Any:
        offsets = np.array(self.cfg.get("offsets", 0))
        return self.target.activate(
            (raw.astype("float64") + offsets) * self.cfg["scale"] + self.cfg["shift"]
        )

    def predict(self, docs: Sequence[Doc]) -> Any:
        return self._scaled(self.target.raw_outputs(self.heads, self.features.transform(docs)))

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            if isinstance(self.features, PairFeatures) and self.task.numeric:
                for doc, cosine in zip(docs, self.features.plain_cosines(docs), strict=True):
                    doc.user_data["cosine"] = float(cosine)
            for doc, scores in zip(docs, self.predict(docs).tolist(), strict=True):
                doc.cats.update(zip(self.labels, scores, strict=True))
                yield doc

    def forward_loss(self, examples: Sequence[Example]) -> float:
        return self.target.loss(
            self.predict([example.predicted for example in examples]), self._truth(examples)
        )

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return run_scorer(self.scorer, examples, self.task.name, _WEIGHTED, labels=self.labels)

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

        self.cfg = read_json(path / "cfg", FORMAT_VERSION)
        self.features = type(self.features)(
            self.features.kind,
            **read_json(path / "features.json"),
            arrays=arrays("features"),
            whole_words=self.cfg["format_version"] >= 3,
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


make_learner = Language.factory(
    "fairtrain_learner",
    assigns=["doc.cats"],
    default_config={
        "task": "textcat",
        "representation": "tfidf",
        "learner": "logistic",
        "pairs": False,
        "scorer": DEFAULT_SCORER,
    },
    default_score_weights={_WEIGHTED: 1.0},
    func=Learner,
)
