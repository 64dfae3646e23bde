"""A component that puts a frozen encoder's states in `doc.tensor`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch
from thinc.api import get_current_ops
from tqdm import tqdm

from ..files import digest, read_json, write_json
from .cache import ArrayCache
from .pretrained import ENGLISH_ENCODER, Pretrained, sentence_settings
from .storage import BytesThroughDisk


@Language.factory(
    "fairtrain_encoder",
    assigns=["doc.tensor"],
    default_config={"encoder": ENGLISH_ENCODER, "pooled": False, "precision": "auto"},
)
def make_encoder(
    nlp: Language, name: str, encoder: str, pooled: bool, precision: str
) -> "FrozenEncoder":
    if precision not in ("auto", "float32"):
        raise ValueError(f"precision must be 'auto' or 'float32', not {precision!r}.")
    return FrozenEncoder(encoder, pooled=pooled, precision=precision)


class FrozenEncoder(BytesThroughDisk):
    """Gives a Doc a row of states for each word or, if `pooled`, one. It saves its weights."""

    pretrained: Pretrained

    def __init__(self, encoder: str, *, pooled: bool, precision: str) -> None:
        self.encoder, self.pooled, self.precision = encoder, pooled, precision
        self.cfg: dict[str, Any] = {}
        self.cache: ArrayCache | None = None
        """Set for training, never on loading: a shipped model writes nothing."""
        self.embedded = 0
        """How many texts were not found in the cache."""

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        cache: str | None = None,
    ) -> None:
        self._load(self.encoder)
        sentence = sentence_settings(self.encoder) if self.pooled else None
        self.cfg = {
            "format_version": 1,
            "fingerprint": self.pretrained.fingerprint(),
            "sentence": sentence,
        }
        if cache:
            self.cache = ArrayCache(Path(cache))
            docs = sorted((example.predicted for example in get_examples()), key=len)
            for batch in minibatch(
                tqdm(docs, desc="Embedding", unit=" texts", disable=None, leave=False), 64
            ):
                self._states(batch)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 64) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            for doc, states in zip(docs, self._states(docs), strict=True):
                doc.tensor = states
                yield doc

    def _states(self, docs: Sequence[Doc]) -> list[Any]:
        texts = [doc.text for doc in docs]
        words = [
            np.cumsum(doc.to_array(["IDX", "LENGTH"]).reshape(-1, 2), axis=1, dtype=int)
            for doc in docs
        ]
        keys = [
            digest(self.cfg, self.pretrained.half, text, places.tolist())
            for text, places in zip(texts, words, strict=True)
        ]
        states = [self.cache.get(key) if self.cache else None for key in keys]
        if absent := [n for n, cached in enumerate(states) if cached is None]:
            self.embedded += len(absent)
            new = [texts[n] for n in absent]
            if self.pooled:
                embedded = self.pretrained.text_states(new, **self.cfg["sentence"])
            else:
                embedded = self.pretrained.word_states(new, [words[n] for n in absent])
            for n, array in zip(absent, embedded, strict=True):
                states[n] = array
                if self.cache:
                    self.cache.put(keys[n], array)
        return states

    def _load(self, name: str) -> None:
        device = "cuda" if get_current_ops().name == "cupy" else "cpu"
        self.pretrained = Pretrained(
            name, pooled=self.pooled, precision=self.precision, device=device
        )

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        path = Path(path)
        # Training saves at every evaluation, and these weights never change.
        if not (path / "cfg").exists() or read_json(path / "cfg") != self.cfg:
            if self.cfg:  # before initialisation there are no weights
                self.pretrained.save(path / "weights")
            write_json(path / "cfg", self.cfg)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        path = Path(path)
        self.cfg = read_json(path / "cfg")
        if self.cfg:
            self._load(str(path / "weights"))
        return self
