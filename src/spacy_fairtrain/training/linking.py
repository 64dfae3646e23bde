"""Fitting the linker of a model whose recogniser is trained, and putting it in its folder."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from spacy.tokens import DocBin
from spacy.util import load_config
from spacy.vocab import Vocab

from ..components.linker import FACTORY, FILE, NAME
from ..config.corpus_file import CorpusFile
from ..corpus.decisions import decisions_of
from ..corpus.docbins import read_docs
from ..corpus.registers import register_of
from ..linking.docs import documents_of
from ..linking.linker import Linker
from ..linking.mentions import Document, Mention
from ..spacy_internals import docbin_user_data
from ..storage.files import atomic, digest_path, read_json, remove, write_json
from ..tasks.spans import Spans


def fit_linker(corpus: CorpusFile, data: Path) -> Linker | None:
    """Learn from the links of train and dev, and from those made on the page outside the test set.

    There is no linker without a register.
    """
    if not isinstance(corpus.task_kind, Spans) or not (register := register_of(corpus)):
        return None
    vocab, decisions = Vocab(), decisions_of(corpus)
    docs = [doc for name in ("train", "dev") for doc in read_docs(data / f"{name}.spacy", vocab)]
    # The page has kept clear of the project's test set, but a fold has another.
    tested = _document_ids(data / "test.spacy") if decisions.lines else set()
    excerpts = [each for each in decisions.documents() if each.id not in tested]
    documents = _merged([*documents_of(docs), *excerpts])
    return Linker(register, corpus.person_labels).fit(documents, decisions.always)


def _document_ids(path: Path) -> set[str]:
    if not path.exists():
        return set()
    return {each["id"] for each in docbin_user_data(DocBin(store_user_data=True).from_disk(path))}


def _merged(documents: list[Document]) -> list[Document]:
    """Join the parts of one document. A mention counts once, with its link if it has any."""
    firsts: dict[str, Document] = {}
    mentions: dict[str, dict[tuple[int, int, str], Mention]] = {}
    for document in documents:
        firsts.setdefault(document.id, document)
        own = mentions.setdefault(document.id, {})
        for each in document.mentions:
            if (place := (each.start, -each.end, each.label)) not in own or not own[place].link:
                own[place] = each
    return [
        replace(firsts[name], mentions=tuple(own[place] for place in sorted(own)))
        for name, own in mentions.items()
    ]


def put_linker(linker: Linker | None, model: Path) -> dict[str, Any]:
    """Make a linker the last component of a saved model, or take the one that it has out.

    Returns what training.json says of it. The recogniser is not loaded, and stays as it is.
    """
    if not linker and not (model / NAME / FILE).exists():
        return {}
    config, meta = load_config(model / "config.cfg"), read_json(model / "meta.json")
    config["components"].pop(NAME, None)
    for owner, key in ((config["nlp"], "pipeline"), (meta, "pipeline"), (meta, "components")):
        owner[key] = [name for name in owner[key] if name != NAME] + [NAME] * bool(linker)
    if linker:
        config["components"][NAME] = {"factory": FACTORY}
        write_json(model / NAME / FILE, linker.to_json(), plain=True)
    with atomic(model / "config.cfg") as scratch:
        config.to_disk(scratch, interpolate=False)
    write_json(model / "meta.json", meta)
    if not linker:
        remove(model / NAME)
        return {}
    facts = {"entries": len(linker.register), "known_links": linker.known_links}
    return {"linker": facts | {"digest": digest_path(model / NAME)}}
