"""One run of a step: its variables, its corpus file and its folders."""

import argparse
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..corpus.docbins import read_docs
from ..corpus.settings import CorpusFile, load_corpus_file
from ..errors import InputError, unknown
from ..files import digest, digest_path
from ..training.config import Recipe, model_settings

CORPORA = Path("configs/corpora")


@dataclass(frozen=True, kw_only=True)
class Run:
    """The fields are the vars of project.yml. Paths are relative to the project's root."""

    corpus_name: str
    model: str = "default"
    seed: int = 0
    gpu_id: int = -1
    input: str = ""
    export: str = ""
    models: str = ""
    folds: int = 5
    workers: int = 0
    scheduler: str = ""
    force: bool = False

    @classmethod
    def from_arguments(cls) -> "Run":
        parser = argparse.ArgumentParser()
        parser.add_argument("--corpus", dest="corpus_name", required=True)
        for name in ("model", "input", "export", "models", "scheduler"):
            parser.add_argument(f"--{name}", default=argparse.SUPPRESS)
        for name in ("seed", "gpu-id", "folds", "workers"):
            parser.add_argument(f"--{name}", type=int, default=argparse.SUPPRESS)
        parser.add_argument(
            "--force", type=lambda word: word.lower() in ("true", "yes", "1"), default=False
        )
        run = cls(**vars(parser.parse_args()))
        if not 0 <= run.seed < 2**31:
            raise InputError(f"`seed` must lie between 0 and {2**31 - 1}, and is {run.seed}.")
        return run

    @cached_property
    def corpus_file(self) -> Path:
        files = {path.stem: path for path in sorted(CORPORA.glob("*.y*ml"))}
        if self.corpus_name not in files:
            raise unknown(f"corpus file in {CORPORA.as_posix()} called", self.corpus_name, files)
        return files[self.corpus_name]

    @cached_property
    def corpus(self) -> CorpusFile:
        return load_corpus_file(self.corpus_file)

    @property
    def model_name(self) -> str:
        return model_settings(self.corpus, self.model)[0]

    @property
    def recipe(self) -> Recipe:
        return Recipe(
            corpus=self.corpus,
            settings=model_settings(self.corpus, self.model)[1],
            seed=self.seed,
            gpu_id=self.gpu_id,
        )

    @property
    def origin(self) -> str:
        """A digest of the converted corpus and the model's settings."""
        return digest(digest_path(self.data / "all.spacy"), self.recipe.fingerprint())

    @property
    def title(self) -> str:
        return f"{self.corpus.title or self.corpus_name}: model {self.model_name}"

    @property
    def data(self) -> Path:
        return Path("corpus") / self.corpus_name

    @property
    def output(self) -> Path:
        return Path("training") / self.corpus_name / self.model_name

    @property
    def processes(self) -> int:
        """With `workers` at 0: one for each core, up to four. A GPU is not shared."""
        cores = (
            len(os.sched_getaffinity(0))
            if hasattr(os, "sched_getaffinity")
            else os.cpu_count() or 1
        )
        return self.workers or (1 if self.gpu_id >= 0 else min(4, cores))

    def docs(self, name: str, vocab: Vocab | None = None) -> list[Doc]:
        """`name` is all, train, dev or test."""
        return read_docs(self.data / f"{name}.spacy", Vocab() if vocab is None else vocab)
