"""Units, which a split never cuts, and the texts that tie two units together."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from spacy.tokens import Doc

from ..corpus.shared_texts import first_relatives, text_key, texts_in
from ..errors import listing
from ..fields.unit_fields import names_an_author, unit_fields
from ..fields.unit_names import same_names
from ..fields.values import find_name, spelling_key, tidy
from ..messages import RERUN, Message
from ..schema import drawn, is_from_source, meta_of
from ..tasks import Task
from . import messages as sentences

FEWEST_DOCUMENTS = 10
RUNS = 50
RUN = "run of sentences"


def assign_units(docs: Sequence[Doc], unit: str | None, task: Task) -> tuple[str, list[Message]]:
    """Set `user_data["unit"]`, and return the word for a unit and any notes on the units."""
    if unit is None and task.shares_texts:
        return _families(docs, task)
    if unit is None:
        return _documents_or_runs(docs, task)
    values = [unit_value(meta_of(doc), unit) for doc in docs]
    spellings = same_names(Counter(values))
    lacking = set()
    for doc, value in zip(docs, values, strict=True):
        doc.user_data["unit"] = spellings[value] or f"document {doc.user_data['id']}"
        if not spellings[value]:
            lacking.add(doc.user_data["id"])
    notes = []
    if pairs := sorted(pair for pair in spellings.items() if len(set(map(spelling_key, pair))) > 1):
        examples = listing(map(" = ".join, pairs), 5)
        sentence = f"These may be one {unit}, so they are kept together: {examples}."
        notes.append(Message("respellings_joined", sentence))
    if lacking:
        sentence = f"{len(lacking)} document(s) have no {unit}; each is a unit of its own."
        notes.append(Message("documents_without_unit", sentence))
    return unit, notes


def unit_value(meta: Mapping[str, str], unit: str | None) -> str:
    """Return a document's value of the unit or, if it has none, the volume that it is part of."""
    if not unit:
        return ""
    for name in (find_name(unit, meta), *_volume_fields(tuple(meta))):
        if name and (value := tidy(meta[name])):
            return f"{name} {value}" if not find_name(unit, [name]) else value
    return ""


@lru_cache(maxsize=64)
def _volume_fields(fields: tuple[str, ...]) -> list[str]:
    return [name for name in unit_fields(fields) if not names_an_author(name)]


def _families(docs: Sequence[Doc], task: Task) -> tuple[str, list[Message]]:
    """Make one unit of the questions on a text, or of the pairs that share texts."""
    firsts = first_relatives([[text_key([text]) for text in texts_in(doc, task)] for doc in docs])
    for doc, first in zip(docs, firsts, strict=True):
        doc.user_data["unit"] = docs[first].user_data["id"]
    if task.pairs:
        sentence = (
            "No unit is named, so each pair is one, with all pairs that are tied to it by a shared "
            f"text. The largest such family has {max(Counter(firsts).values()):,} of the "
            f"{len(docs):,} pairs. If several texts share an author or a source, name that as the "
            "`unit`."
        )
        return "family of pairs", [Message("families_as_units", sentence, command=RERUN)]
    sentence = (
        "No unit is named, so each text is one, with all its questions. If several texts share an "
        "author or a source, name that as the `unit`."
    )
    return "text", [Message("contexts_as_units", sentence, command=RERUN)]


def _documents_or_runs(docs: Sequence[Doc], task: Task) -> tuple[str, list[Message]]:
    """Make each document a unit or, where they are few, each run of its sentences."""
    for doc in docs:
        name, run = doc.user_data["id"], drawn(doc).get("run")
        doc.user_data["unit"] = f"{name}, run {run}" if run else name
    cut_in_runs = {doc.user_data["id"] for doc in docs if drawn(doc).get("run")}
    sources = list(filter(is_from_source, docs))
    ids = {doc.user_data["id"] for doc in sources}
    if not task.keeps_texts_whole and len(ids) < min(FEWEST_DOCUMENTS, len(sources)):
        cut_in_runs |= ids
        length, seen = math.ceil(len(sources) / RUNS), Counter[str]()
        for doc in sources:
            name = doc.user_data["id"]
            doc.user_data["unit"] = f"{name}, run {seen[name] // length + 1}"
            seen[name] += 1
    if cut_in_runs:
        sentence = (
            f"With only {len(cut_in_runs)} document(s), runs of neighbouring sentences are the "
            "units. The scores then hold for more of these texts, and may be too high for other "
            "texts."
        )
        return RUN, [Message("runs_as_units", sentence, "warning")]
    return "document", [sentences.documents_as_units()]


def lasting_key(unit_value: str, document_id: str, key_of_text: str) -> str:
    """Return a key for a document's unit that stays the same when the corpus grows."""
    if key := spelling_key(unit_value):
        return key
    return f"text {key_of_text}" if is_row_number(document_id) else f"document {document_id}"


def is_row_number(document_id: str) -> bool:
    """Tell whether an id is only a place in a file, which shifts when rows are added."""
    return bool(re.search(r":\d+(#\d+)?$", document_id))


def by_document(docs: Iterable[Doc]) -> dict[str, list[Doc]]:
    """Return each document's passages, by its id."""
    documents: dict[str, list[Doc]] = {}
    for doc in docs:
        documents.setdefault(doc.user_data["id"], []).append(doc)
    return documents


def document_key(passages: Sequence[Doc]) -> str:
    """Return the `text_key` of the document that Docs were made of, even if it was sampled."""
    book = passages[0].user_data.get("book")
    return str(book["key"]) if book else text_key(doc.text for doc in passages)
