"""Remembering which set each unit is in, so that it stays there as the corpus grows."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..config.corpus_file import SPLITS, CorpusFile
from ..corpus.docbins import read_docs
from ..corpus.shared_texts import text_key
from ..errors import InputError, NewerFormatError
from ..schema import drawn, is_unchecked, meta_of
from ..storage.files import read_json, write_json
from .units import RUN, by_document, document_key, lasting_key, unit_value

# What `text_key` ignores. The stored keys depend on it, so it can never change.
_IGNORED = r"\s!-/:-@\[-`{-~‐-‧«»"
# A word in an alphabet that is written with spaces, or any other character.
_PIECE = re.compile(rf"[^\W\d_\u0e00-\U0010ffff]+|[^{_IGNORED}]")
_KEY_LENGTH = 24
_LEAST_REACH = 4000


class _Split(BaseModel):
    """The sets under one seed and one unit. Each other choice has a split of its own."""

    seed: int
    unit: str
    fresh_start: int
    shares: list[float]
    units: dict[str, str] = {}
    texts: dict[str, str] = {}
    """The set by a digest of the text, which finds a document again under another name."""
    strata: dict[str, str] = {}
    """A digest of the values of the label, and of each group, that all its units were shared by."""


class _File(BaseModel):
    format_version: int = 1
    splits: list[_Split] = []


@dataclass
class History:
    path: Path | None
    unit_field: str | None
    stored: _File
    current: _Split

    @classmethod
    def load(cls, path: Path | None, corpus: CorpusFile, seed: int, unit: str) -> Self:
        """Find the earlier split with these settings, or begin one. `unit` is the word for it."""
        shares = corpus.split.shares
        new = _Split(seed=seed, unit=unit, fresh_start=corpus.split.fresh_start, shares=shares)
        stored = _read(path) if path and path.exists() else _File()
        same = (each for each in stored.splits if _settings(each) == _settings(new))
        history = cls(path, corpus.unit, stored, next(same, new))
        if history.current is new:
            stored.splits.append(new)
            if path and path == corpus.split_history and not path.exists():
                history._adopt(Path("corpus") / path.stem)
        elif history.current.shares != shares:
            history._keep_only_the_test_set()
            history.current.shares = shares
        return history

    @property
    def is_first_with_this_unit(self) -> bool:
        """Whether there are earlier splits, all of which had another unit."""
        others = [each for each in self.stored.splits if each is not self.current]
        is_new = not self.current.units and not self.current.texts
        return is_new and bool(others) and all(each.unit != self.current.unit for each in others)

    def earlier_sets(self, docs: Sequence[Doc]) -> list[str | None]:
        """List the set that each Doc, or else its unit, was in."""
        units, texts = self.current.units, self.current.texts
        sets = [
            # A stored split may know a volume by its last folder alone.
            texts.get(text) or units.get(unit) or units.get(unit.rpartition("/")[2])
            for unit, text in self._keys(docs)
        ]
        if self.current.unit != RUN or not texts:
            return sets
        known = {id(doc): name for doc, name in zip(docs, sets, strict=True)}
        for name, parts in by_document(doc for doc in docs if not drawn(doc)).items():
            if not all(known[id(doc)] for doc in parts):  # the cuts may have moved
                found = earlier_sets_of(name, [doc.text for doc in parts], texts)
                known |= {id(doc): each for doc, each in zip(parts, found, strict=True) if each}
        return [known[id(doc)] for doc in docs]

    def stratify(self, strata: Mapping[str, str], *, is_new: bool) -> list[str]:
        """Take in what units are now shared out by, and list what all of them were."""
        before = strata if is_new else self.current.strata
        self.current.strata = {name: key for name, key in strata.items() if before.get(name) == key}
        return list(self.current.strata)

    def add(self, parts: Mapping[str, Sequence[Doc]]) -> None:
        """Take in a split. What it no longer holds is remembered too, in case it comes back."""
        for name in SPLITS:
            for unit, text in self._keys([doc for doc in parts[name] if not is_unchecked(doc)]):
                if unit:
                    self.current.units[unit] = name
                if text:
                    self.current.texts[text] = name

    def save(self) -> None:
        if self.path:
            write_json(self.path, self.stored.model_dump())

    def _keys(self, docs: Sequence[Doc]) -> list[tuple[str, str]]:
        """Return for each Doc the keys of its unit and of its text. Either may be empty."""
        documents = {name: document_key(parts) for name, parts in by_document(docs).items()}
        keys = []
        for doc in docs:
            name = doc.user_data["id"]
            if drawn(doc):
                keys.append((drawn(doc)["unit"], ""))
            elif self.current.unit == RUN:  # runs are cut anew whenever the corpus grows
                keys.append(("", text_key([name, doc.text])))
            else:
                value = unit_value(meta_of(doc), self.unit_field)
                keys.append((lasting_key(value, name, documents[name]), documents[name]))
        return keys

    def _keep_only_the_test_set(self) -> None:
        for sets in (self.current.units, self.current.texts):
            for key in [key for key, name in sets.items() if name != "test"]:
                del sets[key]

    def _adopt(self, data: Path) -> None:
        """Take over the sets in a project whose release kept no history."""
        files = [data / "split.json", *(data / f"{name}.spacy" for name in SPLITS)]
        if not all(path.is_file() for path in files):
            return
        summary = read_json(files[0])
        settings = (summary["seed"], summary["unit"], summary.get("fresh_start", 0))
        if settings == _settings(self.current) and not summary["given"]:
            self.add({name: read_docs(data / f"{name}.spacy", Vocab()) for name in SPLITS})


def _settings(split: _Split) -> tuple[int, str, int]:
    return split.seed, split.unit, split.fresh_start


def _read(path: Path) -> _File:
    try:
        return _File.model_validate(read_json(path))
    except NewerFormatError:
        raise
    except (ValidationError, InputError):
        remedy = "Restore it from a backup. If you delete it, the latest split takes its place."
        raise InputError("The history of the split is damaged.", remedy, file=path) from None


def earlier_sets_of(
    name: str, passages: Sequence[str], stored: Mapping[str, str]
) -> list[str | None]:
    """List for each passage of a document the most held-out set that any part of it was in.

    `stored` has the set by `text_key([name, passage])`, which does not say where a passage lay.
    So from the start of a passage, old or new, every end is tried.
    """
    pieces: list[bytes] = []
    owners: list[int] = []
    starts = set()
    for number, passage in enumerate(passages):
        starts.add(len(pieces))
        own = _pieces(passage)
        pieces += own
        owners += [number] * len(own)
    reach = max(_LEAST_REACH, 3 * max(map(len, passages)))
    named = hashlib.sha256(b"".join(_pieces(name)))
    ranks = [-1] * len(passages)
    for start in range(len(pieces)):
        if start not in starts:
            continue
        digest, length = named.copy(), 0
        for last in range(start, len(pieces)):
            digest.update(pieces[last])
            if found := stored.get(digest.hexdigest()[:_KEY_LENGTH]):
                starts.add(last + 1)
                for number in range(owners[start], owners[last] + 1):
                    ranks[number] = max(ranks[number], SPLITS.index(found))
            if (length := length + len(pieces[last].decode())) > reach:
                break
    return [SPLITS[rank] if rank >= 0 else None for rank in ranks]


def _pieces(text: str) -> list[bytes]:
    """Divide what a key is made of wherever a passage may have ended."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return [piece.encode() for piece in _PIECE.findall(folded)]
