"""One run of a step: its variables, its corpus file and its folders.

Every script imports this file, even to find that there is nothing to do. So spaCy and the rest
are imported only where they are used.
"""

import argparse
import re
import sys
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ..storage.files import digest, digest_path
from ..storage.template import find_corpus_file

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

    from ..config.corpus_file import CorpusFile
    from ..training.recipe import Recipe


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
    verbose: bool = False
    words: int = 5000
    focus: str = ""
    seeds: int = 3

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 2**31:
            raise InputError(f"`seed` must lie between 0 and {2**31 - 1}, and is {self.seed}.")
        for name, least in (("words", 1), ("seeds", 1), ("folds", 2), ("workers", 0)):
            if (value := getattr(self, name)) < least:
                raise InputError(f"`{name}` must be {least} or more, and is {value}.")

    @classmethod
    def from_arguments(cls) -> "Run":
        parser = argparse.ArgumentParser(allow_abbrev=False, argument_default=argparse.SUPPRESS)
        parser.add_argument("--corpus", dest="corpus_name", required=True)
        for field in fields(cls)[1:]:
            kind = _truth if field.type is bool else type(field.default)
            parser.add_argument(option(field.name), type=kind)
        return cls(**vars(parser.parse_args([_unquoted(word) for word in sys.argv[1:]])))

    def arguments(self) -> list[str]:
        """List the arguments from which `from_arguments` makes this run again."""
        names = [field.name for field in fields(self)[1:]]
        return [f"--corpus={self.corpus_name}", *(f"{option(n)}={getattr(self, n)}" for n in names)]

    @cached_property
    def corpus_file(self) -> Path:
        return find_corpus_file(self.corpus_name)

    @cached_property
    def corpus(self) -> "CorpusFile":
        from ..config.corpus_file import load_corpus_file

        return load_corpus_file(self.corpus_file)

    @cached_property
    def model_name(self) -> str:
        from ..training.recipe import model_settings

        return model_settings(self.corpus, self.model)[0]

    @property
    def recipe(self) -> "Recipe":
        from ..training.recipe import Recipe, model_settings
        from .unlabelled import with_pool

        settings = model_settings(self.corpus, self.model)[1]
        recipe = Recipe(corpus=self.corpus, settings=settings, seed=self.seed, gpu_id=self.gpu_id)
        return with_pool(recipe, self.data)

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
        from ..parallel import usable_cores

        return self.workers or (1 if self.gpu_id >= 0 else min(4, usable_cores()))

    def command(self, step: str, **further: object) -> str:
        """Spell out the command that runs a step or workflow with these variables."""
        if step == "label":  # the page follows the advice by itself
            return f"fairtrain label --corpus {_quoted(self.corpus_name)}"
        variables: dict[str, object] = {"corpus": self.corpus_name, "model": self.model_name}
        if self.seed:
            variables["seed"] = self.seed
        if self.gpu_id >= 0:
            variables["gpu_id"] = self.gpu_id
        words = [
            f"{option(name)} {_quoted(value)}" for name, value in (variables | further).items()
        ]
        return " ".join([f"fairtrain run {step}", *words])

    def detail(self, text: object) -> None:
        """Print something only if the run is `verbose`."""
        if self.verbose:
            print(text)

    def docs(self, name: str, vocab: "Vocab | None" = None) -> "list[Doc]":
        """Read the Docs of the set called all, train, dev or test."""
        from .setup import Setup

        return Setup.of(self).docs(name, vocab)


def option(variable: str) -> str:
    return f"--{variable.replace('_', '-')}"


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
