"""One run of a step: its variables, its corpus file and its folders."""

import argparse
import re
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..corpus.docbins import read_docs
from ..corpus.settings import CorpusFile, load_corpus_file
from ..errors import InputError, unknown
from ..files import digest, digest_path
from ..parallel import usable_cores
from ..training.recipe import Recipe, model_settings

CORPORA = Path("configs/corpora")


@dataclass(frozen=True, kw_only=True)
class Run:
    """One run of a step. Its fields are the vars of project.yml, and paths start at the project."""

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
    words: int = 5000
    focus: str = ""
    seeds: int = 3

    @classmethod
    def from_arguments(cls) -> "Run":
        parser = argparse.ArgumentParser()
        parser.add_argument("--corpus", dest="corpus_name", required=True)
        for name in ("model", "input", "export", "models", "scheduler", "focus"):
            parser.add_argument(f"--{name}", default=argparse.SUPPRESS)
        for name in ("seed", "gpu-id", "folds", "workers", "words", "seeds"):
            parser.add_argument(f"--{name}", type=int, default=argparse.SUPPRESS)
        parser.add_argument("--force", type=_truth, default=False)
        run = cls(**vars(parser.parse_args([_unquoted(word) for word in sys.argv[1:]])))
        if not 0 <= run.seed < 2**31:
            raise InputError(f"`seed` must lie between 0 and {2**31 - 1}, and is {run.seed}.")
        for name, value in (("words", run.words), ("seeds", run.seeds)):
            if value < 1:
                raise InputError(f"`{name}` must be 1 or more, and is {value}.")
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
        """The number of workers: unless set, one for each core up to four, and one on a GPU."""
        return self.workers or (1 if self.gpu_id >= 0 else min(4, usable_cores()))

    @property
    def lock(self) -> Path:
        """The file whose lock lets one run at a time work on this corpus."""
        return Path("corpus/.locks") / self.corpus_name

    def command(self, step: str, **further: object) -> str:
        """Spell out the command that runs a step or workflow with these variables."""
        variables: dict[str, object] = {"corpus": self.corpus_name, "model": self.model_name}
        if self.seed:
            variables["seed"] = self.seed
        if self.gpu_id >= 0:
            variables["gpu_id"] = self.gpu_id
        words = [f"--vars.{name} {_quoted(value)}" for name, value in (variables | further).items()]
        return " ".join([f"weasel run {step} .", *words])

    def docs(self, name: str, vocab: Vocab | None = None) -> list[Doc]:
        """Read the Docs of the set called all, train, dev or test."""
        return read_docs(self.data / f"{name}.spacy", Vocab() if vocab is None else vocab)


def _unquoted(argument: str) -> str:
    """Take off the quotation marks of project.yml, which weasel leaves in place on Windows."""
    is_quoted = len(argument) > 1 and argument[0] == argument[-1] == '"'
    return argument[1:-1] if is_quoted else argument


def _quoted(value: object) -> str:
    """Quote a value for any shell. The marks that no quoting would tame become a question mark."""
    text = re.sub(r'["$`%!\\]', "?", str(value))
    return text if re.fullmatch(r"[\w./=-]+", text) else f'"{text}"'


def _truth(word: str) -> bool:
    if word.lower() not in ("true", "yes", "1", "false", "no", "0", ""):
        raise argparse.ArgumentTypeError(f"it must be true or false, and is {word!r}")
    return word.lower() in ("true", "yes", "1")
