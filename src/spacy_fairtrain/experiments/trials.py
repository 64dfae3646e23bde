"""Training several models side by side, so that finished ones survive an interruption."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import load_model_from_config
from tqdm import tqdm

from ..components.loading import load_model, select_device
from ..components.long_texts import in_passages
from ..corpus.docbins import read_docs, write_docs
from ..corpus.tokens import use_fine_tokens
from ..display.console import paragraph
from ..display.formatting import duration
from ..evaluation.held_out import HeldOut, predict_examples
from ..parallel import run_tasks
from ..predictors.pipeline import Pipeline
from ..storage.files import digest, digest_path, remove, write_text
from ..storage.outputs import PREDICTIONS
from ..training.config import assemble_config
from ..training.recipe import Recipe
from ..training.relinking import TrainedParts, linker_inputs
from ..training.train import relink_model, train_model

SEEDS = 3
"""How often a model is trained, by default, to measure how much of its score is luck."""


@dataclass(frozen=True)
class Trial:
    """A folder with train, dev and test sets, which gains a model and its test predictions."""

    recipe: Recipe
    folder: Path
    key: str
    root: Path

    @classmethod
    def prepare(cls, recipe: Recipe, parts: Mapping[str, Sequence[Doc]], folder: Path) -> "Trial":
        """Write the sets."""
        for name, docs in parts.items():
            write_docs(folder / f"{name}.spacy", docs)
        data = [digest_path(folder / f"{name}.spacy") for name in parts]
        key = digest(recipe.fingerprint(), data, recipe.code(), *linker_inputs(recipe.corpus))
        return cls(recipe, folder, key, Path.cwd())

    @property
    def finished(self) -> bool:
        mark = self.folder / "finished"
        return mark.exists() and mark.read_text() == self._mark()

    def held_out(self) -> HeldOut:
        return HeldOut.from_disk(self.folder, self.folder)

    def run(self) -> str:
        os.chdir(self.root)  # on a cluster, the worker started elsewhere
        has_linker = bool(linker_inputs(self.recipe.corpus))
        parts = TrainedParts(self.recipe, self.folder, self.folder, is_kept=has_linker)
        if parts.only_links_changed():
            summary = relink_model(self.recipe, self.folder, self.folder)
        else:
            summary = train_model(self.recipe, self.folder, self.folder, shows="nothing")
        parts.note()
        remove(self.folder / "model-last")
        examples = predict_test_set(self.folder, self.folder, self.recipe)
        write_docs(self.folder / PREDICTIONS, (example.predicted for example in examples))
        write_text(self.folder / "finished", self._mark())
        return (
            f"{self.folder.name}: dev {summary['score_name']} {summary['dev_score']:.3f}, "
            f"{summary['seconds']:.0f} s"
        )

    def _mark(self) -> str:
        return digest(
            self.key, digest_path(self.folder / PREDICTIONS), (self.folder / "model-best").is_dir()
        )


def other_seeds(
    recipe: Recipe, parts: Mapping[str, Sequence[Doc]], stem: Path, seeds: int
) -> list[Trial]:
    """Prepare the same training again, so that with the first it runs with `seeds` seeds."""
    others = [(recipe.seed + step) % 2**31 for step in range(1, seeds)]
    return [
        Trial.prepare(replace(recipe, seed=seed), parts, stem.with_name(f"{stem.name}-seed-{seed}"))
        for seed in others
    ]


def run_trials(
    trials: Sequence[Trial], *, workers: int = 1, scheduler: str = "", seconds_each: float = 0
) -> None:
    """Train those that are not finished. `seconds_each` is how long one takes, if that is known."""
    waiting = [trial for trial in trials if not trial.finished]
    if done := len(trials) - len(waiting):
        print(f"{done} of {len(trials)} models are already trained.")
    if not waiting:
        return
    if workers > 1 or scheduler:
        _embed_once(waiting[0])
    results = run_tasks(Trial.run, waiting, workers=workers, scheduler=scheduler)
    seconds = 0 if scheduler else seconds_each * math.ceil(len(waiting) / workers)
    time = f", which should take {duration(seconds)}" if seconds else ""
    plan = (
        f"Training {len(waiting)} model(s){time}. Each writes its progress to log.jsonl in its "
        "folder. If you stop, the finished ones are kept."
    )
    print(paragraph(plan), flush=True)
    for line in tqdm(results, "Models", len(waiting), unit=" models", disable=None, leave=False):
        tqdm.write(line)


def _embed_once(trial: Trial) -> None:
    """Fill the cache first, or workers that start together would each embed the same texts."""
    if trial.recipe.settings.config or not trial.recipe.kind.caches_embeddings:
        return
    select_device(trial.recipe.gpu_id)
    nlp = load_model_from_config(assemble_config(trial.recipe, trial.folder, words=1000, texts=10))
    if trial.recipe.corpus.tokens == "fine":
        use_fine_tokens(nlp)
    docs = [
        doc
        for name in ("train", "dev", "test")
        for doc in read_docs(trial.folder / f"{name}.spacy", nlp.vocab)
    ]
    mask_names = trial.recipe.settings.mask_names
    examples = [each for doc in docs for each in in_passages(nlp, doc, mask_names=mask_names)]
    nlp.get_pipe("encoder").initialize(lambda: examples, cache=str(trial.recipe.cache))  # type: ignore[attr-defined]


def trained_model(folder: Path, recipe: Recipe) -> Pipeline:
    nlp = load_model(folder / "model-best", gpu_id=recipe.gpu_id, cache=recipe.cache)
    return Pipeline(nlp, recipe.corpus.task_kind)


def predict_test_set(folder: Path, data: Path, recipe: Recipe) -> list[Example]:
    model = trained_model(folder, recipe)
    return predict_examples(model, read_docs(data / "test.spacy", model.nlp.vocab))
