"""Leaving out of training what would give a held-out text away."""

from collections.abc import Collection, Sequence
from itertools import accumulate

from spacy.tokens import Doc

from ..config.corpus_file import CorpusFile
from ..copies.near_duplicates import CopyFinder, Overlap, covered
from ..copies.word_alignment import FEWEST_LETTERS
from ..corpus.shared_texts import text_key
from ..schema import drawn, is_from_source
from .units import document_key

Parts = dict[str, list[Doc]]
Piece = list[Doc]
"""Passages that follow each other in one document."""


def leave_out(parts: Parts, leaks: Collection[int]) -> list[Doc]:
    """Take the Docs with these `id()`s out of the train and dev sets, and return them."""
    gone = [doc for name in ("train", "dev") for doc in parts[name] if id(doc) in leaks]
    for name in ("train", "dev"):
        parts[name] = [doc for doc in parts[name] if id(doc) not in leaks]
    return gone


def leave_out_copies(
    parts: Parts, corpus: CorpusFile, among: Sequence[Doc] | None = None
) -> list[Doc]:
    """Leave out what repeats the test set, and then what repeats the dev set in training.

    With `among`, only those Docs are compared.
    """
    wanted = None if among is None else set(map(id, among))

    def docs_of(*names: str) -> list[Doc]:
        return [d for name in names for d in parts[name] if wanted is None or id(d) in wanted]

    gone = leave_out(parts, _copies(docs_of("train", "dev"), docs_of("test"), corpus))
    return gone + leave_out(parts, _copies(docs_of("train"), docs_of("dev"), corpus))


def _copies(docs: Sequence[Doc], held_out: Sequence[Doc], corpus: CorpusFile) -> set[int]:
    if not docs or not held_out:
        return set()
    theirs, ours = _pieces(held_out), _pieces(docs)
    with_near_copies = corpus.split.seeks_near_copies
    keys = {*theirs, *(drawn(doc)["document"] for doc in held_out if drawn(doc))}
    copies = [doc for key in ours.keys() & keys for piece in ours[key] for doc in piece]
    passages = {text_key([doc.text]) for doc in held_out}
    copies += (doc for doc in docs if not is_from_source(doc) and text_key([doc.text]) in passages)
    works = {work for doc in held_out for work in works_of(doc)}
    related = (doc for doc in docs if works.intersection(works_of(doc)))
    copies += (doc for doc in related if with_near_copies or drawn(doc))
    if with_near_copies:
        copies += _near_copies(list(ours.values()), list(theirs.values()), corpus)
    return set(map(id, copies))


def works_of(doc: Doc) -> list[str]:
    """List what the whole text has in common with others, where the Doc is only a part of it."""
    return list(filter(None, [doc.user_data.get("family"), *doc.user_data.get("works", ())]))


def _pieces(docs: Sequence[Doc]) -> dict[str, list[Piece]]:
    """Join the passages of each document, and gather the pieces that have the same text."""
    pieces: dict[object, Piece] = {}
    for doc in docs:
        place = id(doc) if drawn(doc) else (doc.user_data["id"], doc.user_data["unit"])
        pieces.setdefault(place, []).append(doc)
    by_text: dict[str, list[Piece]] = {}
    for piece in pieces.values():
        by_text.setdefault(document_key(piece), []).append(piece)
    return by_text


def _near_copies(
    ours: Sequence[list[Piece]], theirs: Sequence[list[Piece]], corpus: CorpusFile
) -> list[Doc]:
    """Find the near-copies and, where texts are cut into passages, any passage that is repeated."""
    texts = ("".join(doc.text for doc in same[0]) for same in (*theirs, *ours))
    with CopyFinder(texts) as finder:
        overlaps = finder.overlaps(len(theirs))
    copies: list[Doc] = []
    for overlap in overlaps:
        number = max(overlap.shorter, overlap.longer)
        for piece in ours[number - len(theirs)]:
            if overlap.is_whole or (overlap.is_near_copy and corpus.task_kind.keeps_texts_whole):
                copies += piece
            elif not corpus.task_kind.keeps_texts_whole:
                copies += _passages_in(overlap, number, piece)
    return copies


def _passages_in(overlap: Overlap, number: int, piece: Piece) -> list[Doc]:
    stretches, lengths = overlap.stretches.get(number, []), [len(doc.text) for doc in piece]
    return [
        doc
        for doc, length, end in zip(piece, lengths, accumulate(lengths), strict=True)
        if covered(stretches, end - length, end) >= min(FEWEST_LETTERS, length / 2)
    ]
