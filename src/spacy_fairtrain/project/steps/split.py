"""The step `split`: from a corpus to its train, dev and test sets."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ...config.corpus_file import SPLITS, CorpusFile
from ...corpus.docbins import read_docs
from ...display.console import bullets, paragraph
from ...display.notebook import html_block, html_list, html_table
from ...errors import InputError
from ...report.terminal import balance_rows, short_table
from ...splitting.history import History
from ...splitting.split import Splits, split_corpus
from ...storage.files import read_json
from ...storage.outputs import STEP_RECORDS, output_folder
from .. import inputs
from ..run import Run
from .base import Step
from .convert import Corpus


@dataclass(frozen=True, eq=False)
class Sets:
    """The train, dev and test sets of a corpus, which share no unit."""

    settings: CorpusFile
    _summary: dict[str, Any]
    _parts: dict[str, list[Doc]] | Path
    """The Docs, or the folder of a project from which they are read when needed."""
    _corpus: Corpus | None = None
    _history: History | None = None

    @classmethod
    def of(cls, run: Run) -> Self:
        """Take the sets that a project's step `split` wrote."""
        return cls(run.corpus, read_json(run.data / "split.json"), run.data)

    @property
    def train(self) -> list[Doc]:
        """The Docs that a model learns from."""
        return self._docs("train")

    @property
    def dev(self) -> list[Doc]:
        """The Docs by which the best model is chosen."""
        return self._docs("dev")

    @property
    def test(self) -> list[Doc]:
        """The Docs on which the chosen model is scored."""
        return self._docs("test")

    def _docs(self, name: str) -> list[Doc]:
        if isinstance(self._parts, Path):
            return read_docs(self._parts / f"{name}.spacy", Vocab())
        return self._parts[name]

    def to_disk(self, folder: str | Path) -> None:
        """Write a DocBin for each set, splits.csv and split.json."""
        with output_folder(Path(folder)) as scratch:
            Splits({name: self._docs(name) for name in SPLITS}, self._summary).to_disk(scratch)
        if self._history and (Path(folder) / STEP_RECORDS).is_dir():
            self._history.save()

    def _store(self, folder: Path) -> None:
        """Write the sets and, from a project's folder or from memory, the corpus behind them."""
        self.to_disk(folder)
        if self._corpus:
            self._corpus.to_disk(folder)
        elif isinstance(self._parts, Path):
            Corpus._from_disk(self.settings, self._parts).to_disk(folder)

    def __repr__(self) -> str:
        table, notes = short_table(*balance_rows(self._summary)), bullets(self._summary["notes"])
        return f"{table}\nGroups are counted in {self._summary['measure']}.\n{notes}".rstrip()

    def _repr_html_(self) -> str:
        return html_block(
            html_table(*balance_rows(self._summary)), html_list(self._summary["notes"])
        )


def split(
    corpus: Corpus,
    *,
    seed: int = 0,
    shares: tuple[float, float, float] | None = None,
    column: str | None = None,
    remember: str | Path | None = None,
) -> Sets:
    """Divide a corpus into three sets, with each unit whole and labels and groups in balance.

    Args:
        corpus: What `convert` returned.
        seed: Decides which units go where.
        shares: The shares of train, dev and test. Without them, 0.7, 0.1 and 0.2.
        column: A metadata field that names each document's set, to follow a given split.
        remember: A JSON file of the units' sets, which is read and written. With it, a unit stays
            in its set when the corpus grows. A project keeps such a file by itself.
    """
    keys = corpus.settings.split.model_dump(exclude_unset=True)
    if shares is not None:
        if len(shares) != len(SPLITS):
            raise InputError("`shares` needs three numbers: those of train, dev and test.")
        keys |= dict(zip(SPLITS, shares, strict=True))
    if column is not None:
        keys["column"] = column
    settings = corpus.settings.changed(split=keys)
    splits = split_corpus(corpus.docs, settings, seed, Path(remember) if remember else None)
    if remember and splits.history:
        splits.history.save()
    return Sets(settings, splits.summary, splits.parts, corpus, splits.history)


def _summary(run: Run) -> str:
    summary = read_json(run.data / "split.json")
    train, dev, test = (summary["sizes"][name]["units"] for name in SPLITS)
    return paragraph(
        f"Split by {summary['unit']}: {train:,} for training, {dev:,} for dev and {test:,} for "
        "testing."
    )


STEPS = [
    Step(
        name="split",
        needs="convert",
        inputs=lambda run: (
            inputs.split_settings(run),
            run.seed,
            inputs.digests(run.data, "all.spacy"),
        ),
        outputs=("train.spacy", "dev.spacy", "test.spacy", "splits.csv", "split.json"),
        is_skippable=True,
        summary=_summary,
    )
]
