"""Writing and reading ordinary DocBins, without the costs that dominate for short passages."""

from collections.abc import Iterable
from pathlib import Path

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ..spacy_internals import add_to_docbin, codecs_found_once
from ..storage.files import write_bytes

STORED = ("ORTH", "TAG", "ENT_IOB", "ENT_TYPE")


def write_docs(path: Path, docs: Iterable[Doc]) -> None:
    docs = list(docs)
    # Projects hold digests of these files, so one without links is written without their column.
    has_links = any(doc.to_array("ENT_KB_ID").any() for doc in docs)
    docbin = DocBin((*STORED, "ENT_KB_ID") if has_links else STORED, store_user_data=True)
    with codecs_found_once():
        for doc in docs:
            add_to_docbin(docbin, doc)
    write_bytes(path, docbin.to_bytes())


def read_docs(path: Path, vocab: Vocab) -> list[Doc]:
    with codecs_found_once():
        return list(DocBin(store_user_data=True).from_disk(path).get_docs(vocab))
