"""An encoder's states for the words of a text, or for all of it, whatever its length."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from .checkpoint import WINDOW, read_config, sentence_settings
from .onnx_backend import OnnxBackend, why_torch_is_needed
from .torch_backend import (
    TorchBackend,
    has_bfloat16,
    has_transformers,
    load_part,
    longest_input,
    require_transformers,
)

__all__ = [
    "ENGLISH_ENCODER",
    "PRECISIONS",
    "Pretrained",
    "encoder_shape",
    "has_bfloat16",
    "load_part",
    "longest_input",
    "require_transformers",
    "sentence_settings",
]

ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
PRECISIONS = ("auto", "int8", "float32", "bfloat16")


class Window(NamedTuple):
    """As much of a text as the encoder reads at once."""

    text: int
    """The text's place in its batch."""
    ids: list[int]
    offsets: Any
    """Each wordpiece's first and end character."""


def encoder_shape(name: str) -> tuple[int, int]:
    """Return an encoder's width and its number of layers."""
    config = read_config(name)
    if "hidden_size" in config and "num_hidden_layers" in config:
        return config["hidden_size"], config["num_hidden_layers"]
    require_transformers(f"The encoder {name!r}, of the type {config.get('model_type')},")
    translated = load_part("AutoConfig", name)
    return translated.hidden_size, translated.num_hidden_layers


def _backend(
    name: str, layers: Sequence[int], precision: str, device: str
) -> OnnxBackend | TorchBackend:
    """Choose ONNX Runtime where it can serve. "auto" is int8 there, and float32 in torch."""
    reason = why_torch_is_needed(name)
    if reason:
        require_transformers(f"The encoder {name!r} {reason}, and so")
    elif device != "cpu":
        reason = "is to run on a GPU"
        require_transformers("An encoder on a GPU")
    if reason and precision == "int8":
        raise InputError(f"The encoder {name!r} {reason}, and so cannot run in int8.", "Use auto.")
    if reason or (precision == "bfloat16" and has_transformers() and has_bfloat16()):
        return TorchBackend(name, layers, precision=precision, device=device)
    is_int8 = precision in ("auto", "int8")
    return OnnxBackend(name, layers, precision="int8" if is_int8 else "float32")


class Pretrained:
    """An encoder that is never updated. Nothing is truncated: long texts are read in windows."""

    def __init__(self, name: str, *, pooled: bool, precision: str, device: str) -> None:
        self.width, depth = encoder_shape(name)
        layers = (depth,) if pooled else (0, depth // 2, max(1, depth - 1))
        self.backend = _backend(name, layers, precision, device)
        self.precision = self.backend.precision

    def fingerprint(self) -> str:
        return self.backend.fingerprint()

    def save(self, folder: Path) -> None:
        self.backend.save(folder)

    def word_states(
        self, texts: Sequence[str], words: Sequence[Any], pieces: str = "first"
    ) -> list[Any]:
        """Return three layers' states for each (start, end) in `words`.

        They are those of a word's "first" wordpiece, or the "mean" of all its wordpieces.
        """
        results = [np.zeros((len(places), 3 * self.width), dtype="float16") for places in words]
        margins = [np.full(len(places), -1) for places in words]
        for (text, _, offsets), layers in self._run(texts, WINDOW, WINDOW // 4):
            real = np.flatnonzero(offsets[:, 1] > offsets[:, 0])
            if not len(real):
                continue
            starts, ends = words[text].T
            piece = np.minimum(np.searchsorted(offsets[real, 1], starts, "right"), len(real) - 1)
            covered = (offsets[real[piece], 0] < ends) & (offsets[real[piece], 1] > starts)
            # Of the windows that hold a word, the one with the most context on both sides wins.
            last = piece
            if pieces == "mean":
                last = np.maximum(np.searchsorted(offsets[real, 0], ends) - 1, piece)
            margin = np.minimum(piece, len(real) - 1 - last)
            better = covered & (margin > margins[text])
            firsts, lasts = real[piece[better]], real[last[better]]
            results[text][better] = np.hstack(
                [_standardised(_sums(states, firsts, lasts)) for states in layers]
            )
            margins[text][better] = margin[better]
        return results

    def text_states(
        self, texts: Sequence[str], pooling: str, normalize: bool, window: int
    ) -> list[Any]:
        """Return one row for each text: its windows' embeddings, averaged by their length."""
        sums = np.zeros((len(texts), self.width))
        lengths = np.zeros((len(texts), 1))
        for (text, ids, _), (rows,) in self._run(texts, window, 0):
            pooled = {"cls": rows[0], "max": rows.max(axis=0), "lasttoken": rows[-1]}.get(
                pooling, rows.mean(axis=0)
            )
            sums[text] += len(ids) * pooled
            lengths[text] += len(ids)
        sums /= np.linalg.norm(sums, axis=1, keepdims=True) if normalize else lengths
        return list(sums.astype("float32")[:, None])

    def _run(
        self, texts: Sequence[str], size: int, overlap: int
    ) -> Iterator[tuple[Window, list[Any]]]:
        """Yield the windows of the texts, each with its states."""
        size, tokenizer = min(size, self.backend.longest), self.backend.tokenizer
        tokenizer.enable_truncation(size, stride=min(overlap, size // 4))
        windows = [
            Window(number, part.ids, np.array(part.offsets))
            for number, first in enumerate(map(tokenizer.encode, texts))
            for part in (first, *first.overflowing)
        ]
        windows.sort(key=lambda window: -len(window.ids))
        yield from zip(windows, self.backend.run([window.ids for window in windows]), strict=True)


def _sums(states: Any, firsts: Any, lasts: Any) -> Any:
    """Add up the rows from each first to its last. Standardised, a sum is as good as a mean."""
    sums = states[firsts]
    for step in range(1, (lasts - firsts).max(initial=0) + 1):
        longer = np.flatnonzero(firsts + step <= lasts)
        sums[longer] += states[firsts[longer] + step]
    return sums


def _standardised(rows: Any) -> Any:
    centred = rows - rows.mean(axis=1, keepdims=True)
    variances = np.einsum("ij,ij->i", centred, centred) / rows.shape[1]
    return centred / np.sqrt(variances + 1e-5)[:, None]
