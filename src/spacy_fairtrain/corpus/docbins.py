"""Writing and reading ordinary DocBins, without the costs that dominate for short passages."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import srsly
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ..files import write_bytes

STORED = ("ORTH", "TAG", "ENT_IOB", "ENT_TYPE")


def write_docs(path: Path, docs: Iterable[Doc]) -> None:
    docbin = DocBin(STORED, store_user_data=True)
    with _codecs_found_once():
        for doc in docs:
            _add(docbin, doc)
    write_bytes(path, docbin.to_bytes())


def read_docs(path: Path, vocab: Vocab) -> list[Doc]:
    with _codecs_found_once():
        return list(DocBin(store_user_data=True).from_disk(path).get_docs(vocab))


def _add(docbin: DocBin, doc: Doc) -> None:
    """As DocBin.add, which looks up nine strings for every token, stored or not."""
    array = doc.to_array(["SPACY", *docbin.attrs]).reshape(len(doc), 1 + len(STORED))
    docbin.tokens.append(array[:, 1:])
    docbin.spaces.append(array[:, :1].astype(bool))
    docbin.flags.append({"has_unknown_spaces": doc.has_unknown_spaces})
    docbin.cats.append(doc.cats)
    docbin.user_data.append(srsly.msgpack_dumps(doc.user_data))
    docbin.span_groups.append(doc.spans.to_bytes())
    keys = np.unique(doc.to_array(["ORTH", "TAG", "ENT_TYPE"])).tolist()
    docbin.strings.update(map(doc.vocab.strings.__getitem__, keys))
    docbin.strings.update(span.label_ for group in doc.spans.values() for span in group)


@contextmanager
def _codecs_found_once() -> Iterator[None]:
    """srsly searches all installed packages for codecs on every call, which takes milliseconds."""
    registries: list[Any] = [srsly.msgpack_encoders, srsly.msgpack_decoders]
    for registry in registries:
        registry.get_all = registry.get_all().copy
    try:
        yield
    finally:
        for registry in registries:
            vars(registry).pop("get_all", None)
