"""Texts as a pool reads them, for users who want to see or to reuse them."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..config.corpus_file import CorpusFile, load_corpus_file, validated
from ..errors import InputError
from .ledger import Entry
from .unannotated import Texts, with_file

_log = logging.getLogger("spacy_fairtrain")


@dataclass(frozen=True)
class Text:
    """One document, without annotations."""

    id: str
    text: str
    meta: dict[str, str]
    file: str


def read_texts(
    path: str | Path,
    *,
    corpus_file: str | Path | None = None,
    format: str | None = None,
    encoding: str | None = None,
    text: str | None = None,
    id: str | None = None,
    sheet: str | None = None,
    reading: str | None = None,
    divide_at: str | None = None,
    metadata: Mapping[str, Any] | None = None,
) -> Iterator[Text]:
    """Yield each document as a pool reads it, and log a warning for whatever is left out.

    A file that cannot be read is named in a warning. If none can, InputError is raised.

    Args:
        path: A file, folder, glob or zip.
        corpus_file: A corpus file, whose settings for reading apply. The keywords override it.
        format: The files' format, where it is not detected.
        encoding: Their encoding, where it is not detected.
        text: The column or key with the text.
        id: The column or key with the document's id.
        sheet: The sheet of a workbook.
        reading: "source" takes the original reading of a TEI choice, and not the editor's.
        divide_at: The TEI element that holds each of a file's many texts, such as "u".
        metadata: Where more metadata come from, as in the corpus file.
    """
    keys = {name: value for name, value in locals().items() if name in CorpusFile.model_fields}
    remarks: Counter[tuple[str, str, str]] = Counter()

    def on_remark(entry: Entry) -> None:
        if entry.kind == "file":
            _log.warning("Left out: %s", with_file(entry))
        else:
            remarks[entry.kind, entry.action, entry.reason] += 1

    yield from pool_texts(pool_settings(path, corpus_file, keys), on_remark)
    for words, count in remarks.most_common():
        _log.warning("%s: %d × %s %s: %s", path, count, *words)


def pool_settings(
    path: str | Path, corpus_file: str | Path | None, keys: Mapping[str, Any]
) -> CorpusFile:
    """Return the settings of a corpus whose pool is `path`."""
    given = {name: value for name, value in keys.items() if value is not None}
    if corpus_file is None:
        return validated(CorpusFile, {"task": "ner", "pool": str(path)} | given)
    corpus = load_corpus_file(Path(corpus_file)).changed(**given)
    # Beside a source, a pool takes these from the section `annotate`.
    own = {name: getattr(corpus, name) for name in given if hasattr(corpus.annotate, name)}
    annotate = corpus.annotate.model_copy(update=own)
    return corpus.model_copy(update={"pool": [str(path)], "annotate": annotate})


def pool_texts(corpus: CorpusFile, on_remark: Callable[[Entry], None]) -> Iterator[Text]:
    """Yield the texts of a pool, and stop with the reasons if it has none."""
    texts = Texts(corpus.pool, corpus, {}, is_pool=True)
    ids: Counter[str] = Counter()
    for _, record in texts.read(on_remark):
        ids[record.id] += 1
        name = record.id if ids[record.id] == 1 else f"{record.id}#{ids[record.id]}"
        yield Text(name, record.text, record.meta, record.file)
    if not ids:
        causes = "\n".join(texts.failures[:5]) or "Its documents are empty, or all left out."
        pool = None if texts.failures else ", ".join(corpus.pool)  # a failure names its file
        raise InputError("No text could be read.", causes, file=pool)
