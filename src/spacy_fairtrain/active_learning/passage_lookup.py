"""Finding the rounds' passages in today's pool, whose texts, ids and units may all have changed."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from ..labelling.entries import Design, Passage
from ..splitting.units import is_row_number
from .pool import Census, Pool, PoolText

_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u9fff]+")
_SHARE_IN_ANY_FILE = 0.6
_SHARE_IN_A_NAMESAKE = 0.25
"""How much of its passages a document must hold, to be taken for theirs."""
_RARE = 2
"""A phrase in more documents than this is a formula. Two allows for a copy."""

Phrase = tuple[str, ...]
Origin = tuple[str, str]
"""A document's id and the digest of its text, as they were when a passage was drawn."""


class _Match(NamedTuple):
    merit: tuple[bool, float, bool]
    least: float
    phrases: set[Phrase]
    text: PoolText


def find_documents(
    passages: Sequence[Passage], texts: Iterable[PoolText], pool: Pool
) -> dict[str, PoolText]:
    """Return each passage's document, without its text, by the passage's id.

    It is known by its whole text or else by the passage's words. An id alone is not enough, since
    another text may have taken it. `texts` is a reading of the pool, which is used up.
    """
    origins = {(passage.document, passage.document_key) for passage in passages}
    ids, keys = {name for name, _ in origins}, {key for _, key in origins}
    by_both: dict[Origin, PoolText] = {}
    by_key: dict[str, PoolText] = {}
    by_id: dict[str, PoolText] = {}
    for text in texts:
        if text.key in keys or text.record.id in ids:
            by_both[text.record.id, text.key] = by_id[text.record.id] = _without_text(text)
            by_key.setdefault(text.key, by_id[text.record.id])
    changed = [passage for passage in passages if passage.document_key not in by_key]
    by_words = _by_words(changed, pool) if changed else {}
    documents = {}
    for passage in passages:
        origin = (passage.document, passage.document_key)
        found = by_both.get(origin) or by_key.get(passage.document_key) or by_words.get(origin)
        if not found and not _phrases(passage.text) and not is_row_number(passage.document):
            found = by_id.get(passage.document)
        if found:
            documents[passage.id] = found
    return documents


def _by_words(passages: Sequence[Passage], pool: Pool) -> dict[Origin, PoolText]:
    """Read the pool again, for the document that holds most of each origin's passages."""
    origins: dict[Phrase, set[Origin]] = {}
    for passage in passages:
        for phrase in _phrases(passage.text):
            origins.setdefault(phrase, set()).add((passage.document, passage.document_key))
    own: dict[Origin, set[Phrase]] = {}
    for phrase, holders in origins.items():
        for origin in holders:
            own.setdefault(origin, set()).add(phrase)
    frequencies = Counter[Phrase]()
    best: dict[Origin, _Match] = {}
    for text in pool.read("Finding passages whose documents have changed"):
        shared = _phrases(text.record.text) & origins.keys()
        frequencies.update(shared)
        for origin, count in Counter(each for phrase in shared for each in origins[phrase]).items():
            share, has_id = count / len(own[origin]), origin[0] == text.record.id
            is_namesake = _file_of(origin[0]) == _file_of(text.record.id)
            least = _SHARE_IN_A_NAMESAKE if is_namesake else _SHARE_IN_ANY_FILE
            merit = (has_id and share >= _SHARE_IN_ANY_FILE, share, is_namesake)
            if share >= least and (origin not in best or merit > best[origin].merit):
                best[origin] = _Match(merit, least, shared & own[origin], _without_text(text))
    found = {}
    for origin, match in best.items():
        # Inquests and deeds are mostly formula, so only the rare phrases tell one from another.
        rare = {phrase for phrase in own[origin] if frequencies[phrase] <= _RARE}
        least = _SHARE_IN_ANY_FILE if 2 * len(rare) < len(own[origin]) else match.least
        if len(rare & match.phrases) >= least * len(rare):
            found[origin] = match.text
    return found


def _phrases(text: str) -> set[Phrase]:
    words = _WORD.findall(text.casefold())
    return set(zip(words, words[1:], words[2:], strict=False))


def _file_of(document_id: str) -> str:
    return re.sub(r".*/|#\d+$", "", document_id)


def _without_text(text: PoolText) -> PoolText:
    return replace(text, record=replace(text.record, text=""))  # spares memory


def with_renamed_units(
    design: Design, passages: Sequence[Passage], documents: Mapping[str, PoolText], census: Census
) -> Design:
    """Give each unit with a new name the role and the stratum that it had under its old one.

    `passages` are those that were drawn under the design. A unit is known by its longest text and
    by those, since its name may now be another's. It is for testing if any of its passages was.
    """
    units = dict(design.units)
    named = {text: key for key, text in design.texts.items()}
    present = {unit.text for unit in census.units.values()}
    for key, unit in census.units.items():
        if design.texts.get(key) == unit.text:
            continue
        if unit.text in named:
            units[key] = design.units[named[unit.text]]
        elif design.texts.get(key) in present:  # a new unit has taken an old one's name
            del units[key]
        # Stored rounds may know a volume by its last folder alone.
        elif key not in units and (earlier := key.rpartition("/")[2]) in design.units:
            units[key] = design.units[earlier]
    found = [passage for passage in passages if passage.id in documents]
    for passage in sorted(found, key=lambda passage: passage.role == "test"):
        key = documents[passage.id].unit_at(passage.start)
        role: Literal["train", "test"] = "test" if passage.role == "test" else "train"
        if key not in units or units[key][0] != role:
            units[key] = (role, design.units[passage.unit][1])
    return design.model_copy(update={"units": units})
