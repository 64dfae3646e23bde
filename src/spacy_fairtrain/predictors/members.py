"""What an entry of `start` stands for. A new kind of entry gets a branch in `member_for`."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from spacy import util
from tqdm import tqdm

from ..components.loading import load_model
from ..config.corpus_file import LANGUAGE_MODEL, REGISTER, CorpusFile
from ..corpus.records import Annotation, Record
from ..corpus.tables.rows import WORKBOOK_SUFFIXES
from ..corpus.tokens import blank_language
from ..encoders.catalogue import download_notice
from ..encoders.embedding_cache import ArrayCache
from ..encoders.hub import pinned
from ..errors import InputError
from ..storage.files import digest, digest_path
from ..tasks.spans import FlatSpans, NestedSpans
from .base import Predictor, Unanswered
from .gazetteer import Gazetteer, names_in_register, read_names
from .hugging_face import entity_labels, is_hugging_face
from .language_model.predictor import LanguageModel, language_model_of
from .pipeline import Pipeline
from .token_classifier import tags_of, token_classifier

_LIST_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES)
_READ_TOGETHER = 32
_IN_CAPITALS = re.compile(r"[^\W\d_]{3,}")
_CACHE_VERSION = 1
"""Raise it when the same model would come to give other predictions."""


@dataclass(eq=False)
class Member:
    """One recogniser or list of a starting model. It is loaded only for a text that is new."""

    name: str
    labels: Sequence[str]
    """Those that it can give."""
    identity: str
    """Changes whenever its predictions would, as a commit or a digest does."""
    load: Callable[[], Predictor]
    is_list: bool = False
    needs_plain_text: bool = False
    """Whether it learnt from text without line breaks and without words in capitals."""
    version: str = ""

    @property
    def source(self) -> str:
        """Its name for a methods paragraph."""
        return f"{self.name} ({self.version})" if self.version else self.name

    @cached_property
    def predictor(self) -> Predictor:
        return self.load()

    def find(self, texts: Sequence[Record], cache: ArrayCache | None) -> list[list[Annotation]]:
        """Return the spans of each text, from the cache where it has them."""
        cache = None if self.is_list else cache
        keys = [digest(_CACHE_VERSION, self.identity, each.text) for each in texts]
        stored = (cache.get(key) if cache else None for key in keys)
        found = {n: _unpacked(array) for n, array in enumerate(stored) if array is not None}
        new = [n for n in range(len(texts)) if n not in found]
        for n, spans in zip(new, self._predict([texts[n] for n in new]), strict=True):
            found[n] = spans
            if cache:
                cache.put(keys[n], _packed(spans))
        return [found[n] for n in range(len(texts))]

    def _predict(self, texts: Sequence[Record]) -> Iterator[list[Annotation]]:
        if self.needs_plain_text:
            texts = [replace(each, text=_plain(each.text)) for each in texts]
        shown = tqdm(texts, self.name, unit=" texts", disable=None, delay=2, leave=False)
        for batch in util.minibatch(shown, _READ_TOGETHER):
            yield from (each.annotations for each in self.predictor.predict(batch))


@dataclass(eq=False, kw_only=True)
class LanguageModelMember(Member):
    """It keeps its own replies, and takes all texts at once so that it can say how many."""

    model: LanguageModel
    unanswered: dict[str, list[Unanswered]] = field(default_factory=dict)
    """By text, where finding nothing does not mean that there is nothing."""

    def find(self, texts: Sequence[Record], cache: ArrayCache | None) -> list[list[Annotation]]:
        found = self.model.predict(texts)
        pairs = zip(texts, found, strict=True)
        self.unanswered |= {text.text: each.unanswered for text, each in pairs if each.unanswered}
        return [each.annotations for each in found]


def member_for(entry: str, corpus: CorpusFile, labels: Sequence[str]) -> Member:
    """Find what an entry names. Of a model, this reads the description and not yet the weights."""
    if entry == LANGUAGE_MODEL:
        model = language_model_of(corpus, labels)
        own = list(model.prompt.codebook)
        return LanguageModelMember(
            model.settings.model, own, model.identity, lambda: model, model=model
        )
    if entry == REGISTER:
        return _list_member("the register", names_in_register(corpus, labels), corpus)
    if Path(entry).is_file() or entry.lower().endswith(_LIST_SUFFIXES):
        return gazetteer_member(entry, corpus, labels)
    if is_hugging_face(entry):
        name = pinned(entry)
        identity = digest_path(Path(name)) if Path(name).is_dir() else name
        own = list(dict.fromkeys(entity_labels(name, tags_of(name))))

        def load() -> Predictor:
            if notice := download_notice(entry):
                print(notice, flush=True)
            return token_classifier(name, corpus.task_kind)

        version = "" if Path(name).is_dir() else f"revision {name.partition('@')[2]}"
        return Member(entry, own, identity, load, needs_plain_text=True, version=version)
    return _pipeline_member(entry, corpus)


def gazetteer_member(path: str, corpus: CorpusFile, labels: Sequence[str]) -> Member:
    # A list may spell its labels as it likes. With one label to find, it need give none.
    return _list_member(path, read_names(path, labels if len(labels) == 1 else ()), corpus)


def _list_member(name: str, names: dict[str, str], corpus: CorpusFile) -> Member:
    def load() -> Predictor:
        nlp = blank_language(corpus.lang, corpus.tokens)
        return Gazetteer(names, nlp, corpus.task_kind, corpus.person_labels)

    return Member(name, sorted(set(names.values())), digest(names), load, is_list=True)


def _pipeline_member(entry: str, corpus: CorpusFile) -> Member:
    is_folder = (Path(entry) / "config.cfg").is_file()
    if not is_folder and not util.is_package(entry):
        remedy = "Check the spelling. A model on Hugging Face is named as OWNER/MODEL."
        if re.fullmatch(r"[a-z]{2,3}_(core|ent)_\w+", entry):
            remedy = f"Install it with: python -m spacy download {entry}"
        raise InputError("It is no file, no model's folder and no installed pipeline.", remedy)
    folder = Path(entry) if is_folder else util.get_package_path(entry)
    meta = util.load_meta(folder / "meta.json")
    by_component = meta.get("labels", {})
    finders = [name for name in by_component if re.search("ner|entity_ruler|span", name)]
    own = list(dict.fromkeys(label for name in finders for label in by_component[name]))
    if not own:
        raise InputError("This spaCy pipeline has no component that finds names.")
    identity = digest_path(folder) if is_folder else f"{entry} {meta['version']}"
    task = NestedSpans() if finders == ["spancat"] else FlatSpans()

    def load() -> Predictor:
        return Pipeline(load_model(entry), task, corpus.passage_characters)

    is_foreign, version = "fairtrain" not in meta, f"version {meta['version']}"
    return Member(entry, own, identity, load, needs_plain_text=is_foreign, version=version)


def _plain(text: str) -> str:
    """Turn line breaks into spaces and LONDON into London, with every offset as it was."""

    def recased(match: re.Match[str]) -> str:
        word = match[0]
        return word.title() if word.isupper() and len(word.title()) == len(word) else word

    return _IN_CAPITALS.sub(recased, re.sub(r"\s", " ", text))


def _packed(spans: Sequence[Annotation]) -> np.ndarray:
    rows = [[each.label, each.start, each.end, each.score] for each in spans]
    return np.frombuffer(json.dumps(rows).encode(), "uint8")


def _unpacked(array: np.ndarray) -> list[Annotation]:
    rows = json.loads(array.tobytes())
    return [Annotation(label, start, end, score=score) for label, start, end, score in rows]
