"""The passages of the pool that a model may learn from with silver labels."""

import hashlib
import heapq
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..active_learning.pool import Pool, PoolText
from ..config.corpus_file import CorpusFile, Reading
from ..config.fingerprint import fingerprint
from ..copies.near_duplicates import CopyFinder
from ..corpus.docbins import read_docs
from ..corpus.shared_texts import text_key
from ..encoders.embedding_cache import ArrayCache
from ..fields.unit_names import same_names
from ..fields.values import spelling_key
from ..labelling.entries import Design
from ..labelling.importing import open_store
from ..labelling.store import design_of
from ..schema import drawn, meta_of
from ..splitting.units import unit_value
from ..storage.files import digest, digest_path
from ..storage.sources import find_files
from ..text.cutting import count_words, cut_text
from ..training.recipe import Recipe

_SAMPLED_CHARACTERS = 400_000
"""Several times what training needs, since the test and dev units fall away."""
_SCANS = {".tif", ".tiff", ".jpg", ".jpeg", ".jp2", ".png"}


class _Passage(NamedTuple):
    text: str
    unit: str
    places: list[list[str]]
    """The unit and the document's key of the passage itself, and of each copy in the pool."""


def with_pool(recipe: Recipe, data: Path) -> Recipe:
    """Give a recipe the pool's passages, if it has a use for them. `data` holds the test set."""
    corpus = recipe.corpus
    if not (corpus.pool and recipe.learns_silver):
        return recipe
    return replace(recipe, unlabelled=PoolSample(corpus, data, recipe.cache))


@dataclass(frozen=True)
class PoolSample:
    """A random sample of the pool. It stays the same from round to round, and so is cached."""

    corpus: CorpusFile
    data: Path
    cache: Path

    def fingerprint(self) -> object:
        design = self._design(with_open_rounds=False)  # nothing is scored on those yet
        roles = sorted((key, role) for key, (role, _) in design.units.items()) if design else []
        test = digest_path(self.data / "test.spacy") if self.corpus.source else ""
        return digest(self._key(design), roles, test)

    def passages(self, held_out: Sequence[Doc]) -> list[str]:
        """List those that share no unit and no text with `held_out`, or with any test unit."""
        design, held_out = self._design(), [*held_out, *self._test_set()]
        sample = self._sample(design)
        units, documents = self._barred(sample, design, held_out)
        kept = [
            each.text
            for each in sample
            if not any(unit in units or key in documents for unit, key in each.places)
            # A unit that is new to the rounds may be a test unit under another name.
            and (design is None or each.unit in design.units)
        ]
        copies = _copies(kept, [doc.text for doc in held_out])
        return [text for number, text in enumerate(kept) if number not in copies]

    def _test_set(self) -> list[Doc]:
        path = self.data / "test.spacy"
        return read_docs(path, Vocab()) if path.exists() else []

    def _design(self, *, with_open_rounds: bool = True) -> Design | None:
        if self.corpus.rounds_folder is None:
            return None
        store = open_store(self.corpus)
        return design_of(store.rounds if with_open_rounds else store.rounds_that_count, self.corpus)

    def _barred(
        self, sample: Sequence[_Passage], design: Design | None, held_out: Sequence[Doc]
    ) -> tuple[set[str], set[str]]:
        """Return the held-out units, under all their spellings, and the held-out documents."""
        units = (
            {key for key, (role, _) in design.units.items() if role == "test"} if design else set()
        )
        documents = {design.texts[key] for key in units if key in design.texts} if design else set()
        for doc in held_out:
            value = spelling_key(unit_value(meta_of(doc), self.corpus.unit))
            units.add(drawn(doc).get("unit") or value or f"document {doc.user_data['id']}")
        if self.corpus.unit:
            names = same_names(Counter([*units, *(x for each in sample for x, _ in each.places)]))
            usual = {names[unit] for unit in units}
            units = {unit for unit, name in names.items() if name in usual}
        return units, documents

    def _key(self, design: Design | None) -> str:
        corpus = self.corpus
        table = (corpus.annotate.metadata or corpus.metadata).table
        files = [file for path in filter(None, [*corpus.pool, table]) for file in find_files(path)]
        checksums = []
        for file in (file for file in files if file.suffix not in _SCANS):
            with file.open() as stream:
                checksums.append((file.name, hashlib.file_digest(stream, "sha256").hexdigest()))  # type: ignore[call-overload]
        settings = fingerprint(corpus, {*Reading.model_fields, "annotate"})
        return digest("pool sample 1", settings, checksums, design and design.run_characters)

    def _sample(self, design: Design | None) -> list[_Passage]:
        cache, key = ArrayCache(self.cache), self._key(design)
        if (stored := cache.get(key)) is not None:
            return [_Passage(*row) for row in json.loads(stored.tobytes())]
        pool = Pool(self.corpus, design.run_characters if design else None)
        sample = _draw(pool)
        _note_copies(sample, pool)
        cache.put(key, np.frombuffer(json.dumps(sample).encode(), "uint8"))
        return sample


def _cut(text: PoolText, size: int) -> Iterator[tuple[str, list[list[str]]]]:
    """Yield each passage with its places: two, where it lies across the end of a run."""
    record = text.record
    for start, end in cut_text(record.text, size, (), record.sentence_starts):
        units = dict.fromkeys([text.unit_at(start), text.unit_at(end - 1)])
        yield record.text[start:end], [[unit, text.key] for unit in units]


def _draw(pool: Pool) -> list[_Passage]:
    """Take the passages with the lowest digests, so that a pool that grows keeps most of them."""
    heap: list[tuple[int, _Passage]] = []
    taken, size = set[str](), 0
    for text in pool.read("Sampling the pool"):
        for passage, places in _cut(text, pool.corpus.passage_characters):
            if passage not in taken and count_words(passage):
                rank = int(digest(passage), 16)
                heapq.heappush(heap, (-rank, _Passage(passage, places[0][0], places)))
                taken.add(passage)
                size += len(passage)
            while size > _SAMPLED_CHARACTERS and len(heap) > 1:
                dropped = heapq.heappop(heap)[1].text
                taken.remove(dropped)
                size -= len(dropped)
    return [passage for _, passage in sorted(heap, reverse=True)]


def _note_copies(sample: Sequence[_Passage], pool: Pool) -> None:
    by_key = {text_key([each.text]): each for each in sample}
    places: list[list[str]] = []
    with CopyFinder(each.text for each in sample) as finder:
        for text in pool.read("Looking for copies in the pool"):
            for passage, own in _cut(text, pool.corpus.passage_characters):
                if twin := by_key.get(text_key([passage])):  # the finder passes over short ones
                    twin.places.extend(place for place in own if place not in twin.places)
            step = text.run_characters or len(text.record.text)
            for start in range(0, len(text.record.text), step):
                finder.add(text.record.text[start : start + step])
                places.append([text.unit_at(start), text.key])
        for overlap in finder.overlaps(len(sample)):
            ours, theirs = sorted((overlap.shorter, overlap.longer))
            if (place := places[theirs - len(sample)]) not in sample[ours].places:
                sample[ours].places.append(place)


def _copies(texts: Sequence[str], held_out: Sequence[str]) -> set[int]:
    """Return the positions of the texts that share a passage with a held-out one."""
    keys = {text_key([text]) for text in held_out}
    with CopyFinder([*held_out, *texts]) as finder:
        overlaps = finder.overlaps(len(held_out))
    near = {max(each.shorter, each.longer) - len(held_out) for each in overlaps}
    return near | {number for number, text in enumerate(texts) if text_key([text]) in keys}
