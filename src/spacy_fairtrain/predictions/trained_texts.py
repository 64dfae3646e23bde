"""Keeping the texts that one of a project's models was trained on out of its audit."""

from collections.abc import Sequence
from pathlib import Path

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..corpus.docbins import read_docs
from ..corpus.shared_texts import text_key
from ..errors import InputError
from ..messages import Message
from ..schema import questions_of
from ..splitting.units import by_document, document_key
from ..storage.files import digest_path, read_json
from .request import Request


def unseen_documents(docs: Sequence[Doc], request: Request, notes: list[Message]) -> list[bool]:
    """Mark the documents on which none of the models was trained, as far as that is known."""
    documents = list(by_document(docs).values())
    models = [Path(system.source) for system in request.systems if system.is_model]
    files = [] if request.keeps_trained_texts else list(filter(None, map(_training_file, models)))
    seen = set()
    for file in files:
        if Path(request.source).resolve() != file.with_name("test.spacy"):
            for passages in by_document(read_docs(file, Vocab())).values():
                seen.update([_key(passages), *(_key([doc]) for doc in passages)])
    unseen = [not seen or not _is_mostly_in(seen, passages) for passages in documents]
    if not any(unseen):
        raise InputError(
            "The model was trained on all of these texts, so its scores would be too high.",
            "Give other texts, or --trained-texts keep.",
            file=request.source,
        )
    if not all(unseen):
        sentence = (
            f"{unseen.count(False):,} of {len(unseen):,} text(s) were not scored, because a model "
            "was trained on them (see --trained-texts)."
        )
        notes.append(Message("trained_texts_left_out", sentence))
    return unseen


def _training_file(model: Path) -> Path | None:
    """Find a model's training set in the project around it, if that has not changed since."""
    meta = read_json(model / "meta.json") if (model / "meta.json").is_file() else {}
    digest = meta.get("fairtrain", {}).get("data", {}).get("train.spacy")
    folders = [Path.cwd(), *model.resolve().parents] if digest else []
    files = (file for folder in folders for file in folder.glob("corpus/*/train.spacy"))
    return next((file.resolve() for file in files if digest_path(file) == digest), None)


def _key(passages: Sequence[Doc]) -> tuple[str, str]:
    return document_key(passages), text_key(questions_of(passages[0]))


def _is_mostly_in(seen: set[tuple[str, str]], passages: Sequence[Doc]) -> bool:
    words = sum(len(doc) for doc in passages if _key([doc]) in seen)
    return _key(passages) in seen or 2 * words > sum(map(len, passages))
