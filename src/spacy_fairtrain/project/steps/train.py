"""The step `train`: from the train and dev sets to a saved model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from spacy.language import Language
from spacy.tokens import Doc

from ...components.loading import load_model
from ...config.corpus_file import CorpusFile, Training, validated
from ...display.console import paragraph
from ...display.notebook import html_block, html_paragraph
from ...encoders.catalogue import LISTINGS, reading_time
from ...errors import InputError
from ...models.frozen import Quick
from ...storage.files import read_json
from ...storage.outputs import (
    FIGURE_FILES,
    REPORT_FILES,
    SCORE_FILES,
    STEP_RECORDS,
    discard_written,
    own_folder,
)
from ...tasks.spans import Spans
from ...training.recipe import Recipe
from ...training.relinking import MARK, TrainedParts, linker_inputs
from ...training.silver import SILVER_WORDS
from ...training.train import relink_model, train_model
from .. import inputs
from ..run import Run
from ..setup import Setup
from ..unlabelled import with_pool
from .base import MODEL_FILES, Step
from .split import Sets

_SECONDS_WORTH_TELLING = 90


@dataclass(eq=False)
class Model:
    """A trained model in its folder, and the sets that belong to it."""

    folder: Path
    _setup: Setup
    _stamp: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self._summary = read_json(self.folder / "training.json")
        self._stamp = self._current_stamp()

    @classmethod
    def of(cls, run: Run) -> Self:
        """Take the model that a project's step `train` wrote."""
        return cls(run.output, Setup.of(run))

    @property
    def settings(self) -> CorpusFile:
        """The settings of its corpus."""
        return self._setup.corpus

    @cached_property
    def nlp(self) -> Language:
        """The spaCy pipeline, which `spacy.load` also reads from the folder's model-best."""
        self._require_unchanged()
        return load_model(self.folder / "model-best", gpu_id=self._setup.recipe.gpu_id)

    def _docs(self, name: str) -> list[Doc]:
        self._require_unchanged()
        return self._setup.docs(name, self.nlp.vocab)

    def _current_stamp(self) -> list[str]:
        return inputs.digests(self.folder, "training.json") + inputs.digests(
            self._setup.data, "test.spacy"
        )

    def _require_unchanged(self) -> None:
        """Refuse to mix this model with the files of one that was trained in its place."""
        if self._stamp != self._current_stamp():
            raise InputError(
                "Another model has been trained in this folder since.",
                "Use the newer model, or give each its own folder.",
                file=self.folder,
            )

    def _sentences(self) -> list[str]:
        summary = self._summary
        return [
            f"Its dev {summary['score_name']} is {summary['dev_score']:.3f}. "
            f"{summary['diagnosis']['text']}",
            f"The model is {self.folder / 'model-best'}",
        ]

    def __repr__(self) -> str:
        score, place = self._sentences()
        return f"{self._setup.title}\n{paragraph(score)}\n{place}"

    def _repr_html_(self) -> str:
        return html_block(*map(html_paragraph, [self._setup.title, *self._sentences()]))


def train(
    sets: Sets,
    output: str | Path,
    *,
    model: str = "default",
    seed: int = 0,
    gpu_id: int = -1,
    encoder: str | None = None,
    epochs: float | None = None,
    learner: str | None = None,
    select: str | None = None,
    representation: str | None = None,
    mask_names: bool | None = None,
    oversample: Sequence[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    verbose: bool = True,
) -> Model:
    """Train a model, and keep the step that does best on dev. The test set plays no part.

    Args:
        sets: What `split` returned.
        output: The model's folder: a new or empty one, or that of an earlier model.
        model: "cnn", "linear", "frozen", "quick", "transformer", or a name under the key `models`.
        seed: Decides the random start and the order of the texts.
        gpu_id: The GPU's number, or -1 for the CPU.
        encoder: The pretrained encoder of "frozen" or "transformer", as a name or a folder.
        epochs: How often to go through the training set. Without it, the size decides.
        learner: For a model that is fitted in one step: "logistic", "svm", "forest" or "mlp".
        select: Keep the step with the best "score", "dev_loss" or "worst_group".
        representation: For "linear": "tfidf", "counts", or "frequent_words" as in stylometry.
        mask_names: For whole texts, hide proper names from the model.
        oversample: "labels" or metadata fields, whose rare values are repeated in training.
        overrides: Settings of the spaCy config, by their dotted names.
        verbose: Print the losses and the dev score at each evaluation.
    """
    keys = {"encoder": encoder, "epochs": epochs, "learner": learner, "select": select}
    keys |= {"representation": representation, "mask_names": mask_names}
    extra = validated(Training, keys | {"oversample": oversample, "overrides": overrides})
    folder, corpus = Path(output), sets.settings
    setup = Setup.within(folder, corpus, model=model, seed=seed, gpu_id=gpu_id, extra=extra)
    with own_folder(folder):
        if isinstance(sets._parts, Path):  # a project's, whose configs and cache count
            recipe = Recipe(corpus=corpus, settings=setup.recipe.settings, seed=seed, gpu_id=gpu_id)
            setup = Setup(setup.model_name, with_pool(recipe, sets._parts), sets._parts)
        else:
            sets._store(setup.data)
        parts = TrainedParts(
            setup.recipe, setup.data, folder, is_kept=(folder / STEP_RECORDS).is_dir()
        )
        if parts.only_links_changed():
            print("Only the register or the links have changed, so the linker alone is fitted.")
            relink_model(setup.recipe, setup.data, folder)
        else:
            print(f"Training the model {setup.model_name} for {corpus.task}.", flush=True)
            if remark := _time_to_embed(setup.recipe, sets):
                print(paragraph(remark), flush=True)
            train_model(setup.recipe, setup.data, folder, shows="log" if verbose else "progress")
        parts.note()
    discard_written(folder, [*SCORE_FILES, *REPORT_FILES, *FIGURE_FILES])
    return Model(folder, setup)


def _time_to_embed(recipe: Recipe, sets: Sets) -> str:
    """Say how long the first training on spans will take, if a user may want to know."""
    known = LISTINGS.get(recipe.encoder)
    if not (known and recipe.has_frozen_encoder and isinstance(recipe.corpus.task_kind, Spans)):
        return ""
    train, dev = (sets._summary["sizes"][name]["words"] for name in ("train", "dev"))
    words = 2 * train + dev  # each training text has a damaged copy
    words += 2 * SILVER_WORDS if recipe.unlabelled else 0  # which the starting model reads too
    if words < _SECONDS_WORTH_TELLING * known.words_per_second:
        return ""
    quick = Quick().default_encoder(recipe.corpus.task_kind, recipe.corpus.lang)
    remark = (
        f"On one core, {recipe.encoder} takes {reading_time(recipe.encoder, words)} to read these "
        "texts. That is needed only once."
    )
    if quick != recipe.encoder:
        remark += f" `--model quick` takes {reading_time(quick, words)}, and makes more mistakes."
    return remark


def _inputs(run: Run) -> object:
    linker = linker_inputs(run.corpus)
    return (inputs.trained_on(run), linker) if linker else inputs.trained_on(run)


STEPS = [
    Step(
        name="train",
        needs="split",
        folder=lambda run: run.output,
        inputs=_inputs,
        outputs=MODEL_FILES,
        extras=("features.csv",),
        workfiles=("model-last",),
        progress=(MARK,),
        outdates=("evaluate", "report"),
        is_skippable=True,
        summary=lambda run: f"The model is {run.output / 'model-best'}",
    )
]
