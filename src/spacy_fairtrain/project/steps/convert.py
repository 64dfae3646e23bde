"""The step `convert`: from a corpus's files to Docs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import pandas as pd
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ...active_learning.gold import add_rounds
from ...config.corpus_file import CorpusFile, load_corpus_file, validated
from ...corpus.convert import Conversion
from ...corpus.convert import convert as convert_files
from ...corpus.docbins import read_docs
from ...corpus.ledger import Entry, Ledger
from ...corpus.tables.dataframes import as_path
from ...display.notebook import html_block, html_list, html_paragraph
from ...report.terminal import conversion_remarks, conversion_text, conversion_totals
from ...storage.files import read_csv, read_json
from ...storage.outputs import output_folder
from ...storage.template import own_or_packaged
from .. import inputs
from ..run import Run
from .base import Step


@dataclass(frozen=True, eq=False)
class Corpus:
    """An annotated corpus, and an account of all that reading it repaired or left out."""

    settings: CorpusFile
    _conversion: Conversion

    @classmethod
    def of(cls, run: Run) -> Self:
        """Read the corpus that a project's step `convert` wrote."""
        return cls._from_disk(run.corpus, run.data)

    @classmethod
    def _from_disk(cls, settings: CorpusFile, folder: Path) -> Self:
        rows = read_csv(folder / "ledger.csv")
        ledger = Ledger([Entry._make(row.values()) for row in rows])
        summary = read_json(folder / "conversion.json")
        return cls(settings, Conversion(read_docs(folder / "all.spacy", Vocab()), ledger, summary))

    @property
    def docs(self) -> list[Doc]:
        """A Doc for each text or, for spans and tags, for each passage."""
        return self._conversion.docs

    @property
    def ledger(self) -> pd.DataFrame:
        """A row for each thing that was repaired, left out or noted."""
        return pd.DataFrame(self._conversion.ledger.entries, columns=Entry._fields)

    def to_disk(self, folder: str | Path) -> None:
        """Write all.spacy, ledger.csv and conversion.json."""
        with output_folder(Path(folder)) as scratch:
            self._conversion.to_disk(scratch)

    def __repr__(self) -> str:
        return conversion_text(self._conversion.summary)

    def _repr_html_(self) -> str:
        summary = self._conversion.summary
        totals = " ".join(conversion_totals(summary))
        return html_block(html_paragraph(totals), html_list(conversion_remarks(summary)))


def convert(
    source: str | Path | pd.DataFrame | None = None,
    *,
    corpus_file: str | Path | None = None,
    task: str | None = None,
    lang: str | None = None,
    unit: str | None = None,
    groups: Sequence[str] | None = None,
    text: str | Sequence[str] | None = None,
    question: str | None = None,
    label: str | None = None,
    labels: Mapping[str, str | None] | None = None,
    metadata: Mapping[str, Any] | None = None,
    derive: Mapping[str, Mapping[str, Any]] | None = None,
    register: str | Path | Sequence[str | Path] | None = None,
    format: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    layer: str | None = None,
    divide_at: str | None = None,
    decimal: str | None = None,
    empty_texts: str | None = None,
    unfinished_texts: str | None = None,
    paratext: str | None = None,
    title: str | None = None,
) -> Corpus:
    """Read an annotated corpus, from `source` and `task` or from a corpus file.

    Args:
        source: A file, folder, glob or zip, or a DataFrame with a row for each text.
        corpus_file: A corpus file, which can hold every setting. The keywords override it.
        task: The task's name, such as "ner" or "textcat".
        lang: spaCy's code for the language. Without it, "xx".
        unit: The metadata field that must stay whole, such as the author.
        groups: The metadata fields to compare by.
        text: The column or key with the text. Two make pairs of texts.
        question: For qa, the column or key with the question.
        label: The column or metadata field with the class, number or answer.
        labels: New names for labels. None leaves one out.
        metadata: Where more metadata come from, such as {"table": "books.csv"}.
        derive: New fields from old ones, such as {"decade": {"from": "year", "bins": 10}}.
        register: TEI lists or tables of the persons and places that the names point at.
        format: The files' format, where it is not detected.
        encoding: Their encoding, where it is not detected.
        sheet: The sheet of a workbook.
        layer: The annotation layer, where a file has several.
        divide_at: The TEI element that holds each of a file's many texts, such as "u".
        decimal: The decimal mark, where it is unclear.
        empty_texts: "keep" or "leave_out" the texts that nobody may have come to.
        unfinished_texts: "keep" or "leave_out" the texts that may be annotated in part.
        paratext: For whole texts, "leave_out" title pages, contents, and front and back matter.
        title: The corpus's name in the report.
    """
    keys = {name: value for name, value in locals().items() if name in CorpusFile.model_fields}
    keys["register"] = register
    if source is not None:
        keys["source"] = as_path(source)
    if corpus_file is None:
        settings = validated(CorpusFile, keys)
    else:
        settings = load_corpus_file(own_or_packaged(corpus_file)).changed(**keys)
    answers = partial(add_rounds, settings)
    return Corpus(settings, convert_files(settings, origin=corpus_file, add_answers=answers))


def _summary(run: Run) -> str:
    size, annotations = conversion_totals(read_json(run.data / "conversion.json"))
    return f"Read {size}\n{annotations}"


STEPS = [
    Step(
        name="convert",
        inputs=inputs.sources,
        outputs=("all.spacy", "ledger.csv", "conversion.json"),
        is_skippable=True,
        summary=_summary,
    )
]
