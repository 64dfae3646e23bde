"""Linking the names of finished shards. A new register or link thus reads no text again."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from heapq import nsmallest
from itertools import islice
from typing import Any

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..corpus.decisions import CANNOT_TELL
from ..corpus.docbins import read_docs, write_docs
from ..linking.docs import names_in, set_links
from ..linking.linker import Linker
from ..linking.mentions import NO_LINK, Document, Link, Mention
from ..schema import span_key
from ..storage.files import digest_path, write_bytes, write_json
from .shards import CONTEXT, Job, rows_in

_MOST_DOCUMENTS_TO_FIT = 2000


def link_shard(job: Job, number: int, part: dict[str, Any], linker: Linker, key: str) -> None:
    """Store the links of a shard's names, and put them on its Docs. `key` stands for the linker."""
    for stored in part["documents"]:
        alone = linker.link(_document(stored, stored["found"], ()))
        stored["found_links"] = stored["links"] = alone
        if "standing" in stored:
            stored["links"] = _without_guesses(linker.link(document_of(stored)), stored)
    shown, kept = job.docbin(number), job.models_docbin(number)
    if not kept.exists():
        write_bytes(kept, shown.read_bytes())
    write_docs(shown, _linked(read_docs(shown, Vocab()), part["documents"]))
    changes = {"linker": key, "shown": digest_path(shown)}
    write_json(job.part(number), part | changes, plain=True)


def _without_guesses(links: list[Link], stored: dict[str, Any]) -> list[Link]:
    """Where people left a name unlinked, keep a link only if a person's rule has made it."""
    for position, given in enumerate(stored.get("peoples_links", ())):
        if given == CANNOT_TELL and links[position].score < 1:
            links[position] = NO_LINK
    return links


def document_of(stored: dict[str, Any]) -> Document:
    """Give a stored document's names, with the links that people have made."""
    links = ["" if each == CANNOT_TELL else each for each in stored.get("peoples_links", ())]
    return _document(stored, rows_in(stored), links)


def _document(stored: dict[str, Any], rows: list[list[Any]], links: Sequence[str]) -> Document:
    mentions = []
    for position, (label, start, end, words, context, *_) in enumerate(rows):
        mention = Mention(words, label, links[position] if links else "")
        if start is not None:
            at = min(start, CONTEXT)
            before, after = context[:at], context[at + len(words) :]
            mention = replace(mention, before=before, after=after, start=start, end=end)
        mentions.append(mention)
    return Document(stored["id"], tuple(mentions), stored["meta"])


def sample_to_fit(stored: Iterable[dict[str, Any]]) -> list[Document]:
    """Take the documents that people have linked first, and others as if at random."""

    def rank(document: dict[str, Any]) -> tuple[bool, bytes]:
        digest = hashlib.sha256(ascii((document["id"], document["key"])).encode()).digest()
        return not any(document.get("peoples_links", ())), digest

    return [document_of(each) for each in nsmallest(_MOST_DOCUMENTS_TO_FIT, stored, key=rank)]


def _linked(docs: list[Doc], documents: list[dict[str, Any]]) -> Iterator[Doc]:
    remaining = iter(docs)
    for stored in documents:
        rows = zip(rows_in(stored), stored["links"], strict=True)
        links = {(start, end, label): Link(*link) for (label, start, end, *_), link in rows}
        own = list(islice(remaining, stored.get("shown_docs", stored["docs"])))
        for doc in own:
            shift = doc.user_data["offset"] - own[0].user_data["offset"]
            found = {}
            for span in names_in(doc):
                start = shift + span.end_char - len(span.text.lstrip())  # as the rows are trimmed
                end = shift + span.start_char + len(span.text.rstrip())
                found[span_key(span)] = links.get((start, end, span.label_), NO_LINK)
            set_links(doc, found)
            yield doc
