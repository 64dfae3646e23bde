"""What a step that trains works with, whether a project is around it or not."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..config.corpus_file import CorpusFile, Training
from ..corpus.docbins import read_docs
from ..report.facts import Facts
from ..storage.template import template_root
from ..training.recipe import Recipe, model_settings
from .run import Run
from .unlabelled import with_pool


@dataclass(frozen=True)
class Setup:
    """A model's recipe, and the folder with the data to train and test it on."""

    model_name: str
    recipe: Recipe
    data: Path
    run: Run | None = None

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(run.model_name, run.recipe, run.data, run)

    @classmethod
    def within(
        cls,
        folder: Path,
        corpus: CorpusFile,
        *,
        model: str,
        seed: int,
        gpu_id: int,
        extra: Training | None = None,
    ) -> Self:
        """With no project, take the package's configs, and keep data and cache in `folder`."""
        name, settings = model_settings(corpus, model, extra)
        recipe = Recipe(corpus=corpus, settings=settings, seed=seed, gpu_id=gpu_id)
        recipe = replace(recipe, configs=template_root() / "configs", cache=folder / ".cache")
        return cls(name, with_pool(recipe, folder / "data"), folder / "data")

    @property
    def corpus(self) -> CorpusFile:
        return self.recipe.corpus

    @property
    def corpus_title(self) -> str:
        return self.corpus.title or (self.run.corpus_name if self.run else "The corpus")

    @property
    def title(self) -> str:
        return f"{self.corpus_title}: model {self.model_name}"

    def docs(self, name: str, vocab: Vocab | None = None) -> list[Doc]:
        """Read the Docs of the set called all, train, dev or test."""
        return read_docs(self.data / f"{name}.spacy", Vocab() if vocab is None else vocab)

    def facts(self, results: Path, title: str = "") -> Facts:
        """Read the scores in a folder, and how they came about."""
        facts = Facts.from_disk(results, title or self.title, self.corpus, self.data)
        facts.command = self.run.command if self.run else None
        return facts
