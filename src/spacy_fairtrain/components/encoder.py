"""A component that puts a frozen encoder's hidden states in `doc.tensor`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch
from tqdm import tqdm

from ..encoders.catalogue import MINILM
from ..encoders.embedding_cache import ArrayCache
from ..encoders.hub import hub_source, pinned
from ..encoders.pooling import Pooling
from ..encoders.pretrained import PRECISIONS, Pretrained
from ..errors import unknown
from ..storage.files import digest, read_json, write_json
from ..text.pairs import pair_docs
from .fast_matrices import torch_device
from .serialization import BytesThroughDisk

_FORMAT_VERSION = 3
_PIECES = ("first", "mean")
_FIRST_MODES = ("cls", "max", "lasttoken")


class FrozenEncoder(BytesThroughDisk):
    """Gives a Doc a row of hidden states for each word or, if `pooled`, one. It saves its weights.

    With `pairs`, a Doc holds two texts, and gets one row for each.
    """

    pretrained: Pretrained
    pooling: Pooling | None = None

    def __init__(
        self,
        nlp: Language,
        name: str,
        encoder: str,
        pooled: bool,
        precision: str,
        pairs: bool = False,
        pieces: str = "first",
    ) -> None:
        if precision not in PRECISIONS:
            raise unknown("precision", precision, PRECISIONS)
        if pieces not in _PIECES:
            raise unknown("value of `pieces`", pieces, _PIECES)
        self.encoder, self.precision, self.pieces = encoder, precision, pieces
        self.pooled, self.pairs = pooled or pairs, pairs
        self.cfg: dict[str, Any] = {}
        self.cache: ArrayCache | None = None
        """Set for training, never on loading: a shipped model writes nothing."""
        self.embedded = 0
        """How many texts were not found in the cache."""
        self.defers_saving = False
        """Whether `to_disk` writes nothing, since the caller will save the weights at the end."""

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        cache: str | None = None,
    ) -> None:
        name = pinned(self.encoder)
        self._load(name, self.precision, is_saved=False)
        self.pooling = Pooling.of_encoder(name) if self.pooled else None
        self.cfg = {
            "format_version": _FORMAT_VERSION,
            "fingerprint": self.pretrained.fingerprint(self.pooling),
            "precision": self.pretrained.precision,
            "sentence": self.pooling.settings() if self.pooling else None,
            "source": hub_source(name),
        }
        if cache:
            self.cache = ArrayCache(Path(cache))
            docs = sorted((example.predicted for example in get_examples()), key=len)
            progress = tqdm(docs, desc="Embedding", unit=" texts", disable=None, leave=False)
            for batch in minibatch(progress, 64):
                self._states(batch)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 64) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            for doc, states in zip(docs, self._states(docs), strict=True):
                doc.tensor = states
                yield doc

    def _states(self, docs: Sequence[Doc]) -> list[Any]:
        if not self.pairs:
            return self._states_of_texts(docs)
        halves = self._states_of_texts([half for doc in docs for half in pair_docs(doc)])
        return [np.vstack(pair) for pair in zip(halves[::2], halves[1::2], strict=True)]

    def _states_of_texts(self, docs: Sequence[Doc]) -> list[Any]:
        texts = [doc.text for doc in docs]
        words = [
            np.cumsum(doc.to_array(["IDX", "LENGTH"]).reshape(-1, 2), axis=1, dtype=int)
            for doc in docs
        ]
        keys = [
            digest(self.cfg, self.pretrained.precision, self.pieces, text, places.tolist())
            for text, places in zip(texts, words, strict=True)
        ]
        states = [self.cache.get(key) if self.cache else None for key in keys]
        if absent := [n for n, cached in enumerate(states) if cached is None]:
            self.embedded += len(absent)
            new = [texts[n] for n in absent]
            if self.pooling:
                embedded = self.pretrained.text_states(new, self.pooling)
            else:
                embedded = self.pretrained.word_states(new, [words[n] for n in absent], self.pieces)
            for n, array in zip(absent, embedded, strict=True):
                states[n] = array
                if self.cache:
                    self.cache.put(keys[n], array)
        return states

    def _load(self, name: str, precision: str, *, is_saved: bool) -> None:
        self.pretrained = Pretrained(
            name, pooled=self.pooled, precision=precision, device=torch_device(), is_saved=is_saved
        )

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        path = Path(path)
        if self.defers_saving:
            return
        # Training saves at every evaluation, and these weights never change.
        if not (path / "cfg").exists() or read_json(path / "cfg", _FORMAT_VERSION) != self.cfg:
            if self.cfg:  # before initialisation there are no weights
                self.pretrained.save(path / "weights")
            if self.pooling:
                self.pooling.save(path / "weights")
            write_json(path / "cfg", self.cfg)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        path = Path(path)
        self.cfg = read_json(path / "cfg", _FORMAT_VERSION)
        if self.cfg:
            self._load(str(path / "weights"), self._stored_precision(), is_saved=True)
        if sentence := self.cfg.get("sentence"):
            # Formats 1 and 2 took the mean for the modes that they did not know.
            if self.cfg["format_version"] < 3 and sentence["pooling"] not in _FIRST_MODES:
                sentence = sentence | {"pooling": "mean"}
            self.pooling = Pooling.from_saved(sentence, path / "weights")
        return self

    def _stored_precision(self) -> str:
        """Return the precision that the model was trained in, unless another is asked for."""
        if self.precision != "auto":
            return self.precision
        # Format 1 recorded none, and took bfloat16 wherever the CPU had it.
        stored: str = self.cfg.get("precision", "bfloat16")
        return "auto" if stored == "int8" else stored  # a GPU has no int8


make_encoder = Language.factory(
    "fairtrain_encoder",
    assigns=["doc.tensor"],
    default_config={
        "encoder": MINILM,
        "pooled": False,
        "precision": "auto",
        "pairs": False,
        "pieces": "first",
    },
    func=FrozenEncoder,
)
