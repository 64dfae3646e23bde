"""An encoder's hidden states for the words of a text, or for all of it, whatever its length."""

import copy
import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..storage.files import write_json, write_text
from .checkpoint import read_config, read_settings, usable_length
from .hub import shown
from .onnx_backend import OnnxBackend, why_torch_is_needed
from .onnx_graph import fits_graph
from .pooling import WINDOW, Pooling
from .tokenizer import (
    TOKENIZER,
    TOKENIZER_CONFIG,
    build_tokenizer,
    read_tokenizer_file,
    why_transformers_is_needed,
)
from .torch_backend import TorchBackend
from .torch_loading import (
    has_bfloat16,
    has_transformers,
    load_config,
    load_tokenizer,
    no_encoder,
    require_torch_for_weights,
    require_transformers,
)

PRECISIONS = ("auto", "int8", "float32", "bfloat16")


class Window(NamedTuple):
    """As much of a text as the encoder reads at once."""

    text: int
    """The text's place in its batch."""
    ids: list[int]
    offsets: Any
    """Each subword's first and end character."""


def encoder_shape(name: str) -> tuple[int, int]:
    """Return an encoder's width and its number of layers."""
    config = read_config(name)
    if config.get("is_encoder_decoder"):
        raise no_encoder(name, "it writes texts")
    if "hidden_size" in config and "num_hidden_layers" in config:
        return config["hidden_size"], config["num_hidden_layers"]
    require_transformers(f"The encoder {shown(name)}, of the type {config.get('model_type')},")
    translated = load_config(name)
    try:
        return translated.hidden_size, translated.num_hidden_layers
    except AttributeError:
        raise no_encoder(name, "it states no width and depth") from None


def _tokenizer(name: str) -> Any:
    if reason := why_transformers_is_needed(name):
        require_transformers(f"The encoder {shown(name)} {reason}, and so")
        return copy.deepcopy(load_tokenizer(name).backend_tokenizer)
    return build_tokenizer(name)


def _backend(
    name: str, layers: Sequence[int], precision: str, device: str
) -> OnnxBackend | TorchBackend:
    """Choose ONNX Runtime where it can serve. "auto" is int8 there, and float32 in torch."""
    reason = why_torch_is_needed(name)
    if reason and fits_graph(read_config(name)):
        require_torch_for_weights(name)
    elif reason:
        require_transformers(f"The encoder {shown(name)} {reason}, and so")
    elif device != "cpu":
        reason = "is to run on a GPU"
        require_transformers("An encoder on a GPU")
    if reason and precision == "int8":
        problem = f"The encoder {shown(name)} {reason}, and so cannot run in int8."
        raise InputError(problem, "Use auto.")
    if reason or (precision == "bfloat16" and has_transformers() and has_bfloat16()):
        return TorchBackend(name, layers, precision=precision, device=device)
    is_int8 = precision in ("auto", "int8")
    return OnnxBackend(name, layers, precision="int8" if is_int8 else "float32")


class Pretrained:
    """An encoder that is never updated. Nothing is truncated: long texts are read in windows.

    One that `is_saved` in a trained model keeps the tokenizer that it had in training.
    """

    def __init__(
        self, name: str, *, pooled: bool, precision: str, device: str, is_saved: bool = False
    ) -> None:
        self.width, depth = encoder_shape(name)
        self.tokenizer = read_tokenizer_file(name) if is_saved else _tokenizer(name)
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self._tokenizer_text = self.tokenizer.to_str()
        self._tokenizer_config = read_settings(name, TOKENIZER_CONFIG)
        layers = (depth,) if pooled else (0, depth // 2, max(1, depth - 1))
        self.backend = _backend(name, layers, precision, device)
        self.precision = self.backend.precision
        stated = self._tokenizer_config.get("model_max_length")
        self.longest = usable_length(stated, self.backend.positions)
        self._vocabulary_size = read_config(name).get("vocab_size") or np.inf

    def fingerprint(self, pooling: Pooling | None = None) -> str:
        digest = hashlib.sha256(self._tokenizer_text.encode())
        for weights in (*self.backend.weights(), *(pooling.weights.values() if pooling else ())):
            digest.update(weights.reshape(-1).view("uint8"))
        return digest.hexdigest()

    def save(self, folder: Path) -> None:
        write_text(folder / TOKENIZER, self._tokenizer_text)
        write_json(folder / TOKENIZER_CONFIG, self._tokenizer_config)
        self.backend.save(folder)

    def word_states(
        self, texts: Sequence[str], words: Sequence[Any], pieces: str = "first"
    ) -> list[Any]:
        """Return three layers' hidden states for each (start, end) in `words`.

        They are those of a word's "first" subword, or the "mean" of all its subwords.
        """
        results = [np.zeros((len(places), 3 * self.width), dtype="float16") for places in words]
        margins = [np.full(len(places), -1) for places in words]
        for (text, _, offsets), layers in self.run(texts, WINDOW, WINDOW // 4):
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

    def text_states(self, texts: Sequence[str], pooling: Pooling) -> list[Any]:
        """Return one row for each text: its windows' embeddings, averaged by their length."""
        sums = np.zeros((len(texts), len(pooling(np.zeros((1, self.width))))))
        lengths = np.zeros((len(texts), 1))
        prepared = list(map(pooling.prepared, texts))
        for (text, ids, _), (rows,) in self.run(prepared, pooling.window, 0):
            sums[text] += len(ids) * pooling(rows)
            lengths[text] += len(ids)
        sizes = np.linalg.norm(sums, axis=1, keepdims=True) if pooling.normalize else lengths
        return list((sums / np.maximum(sizes, 1e-12)).astype("float32")[:, None])

    def run(
        self, texts: Sequence[str], size: int, overlap: int
    ) -> Iterator[tuple[Window, list[Any]]]:
        """Yield the windows of the texts, each with its states."""
        size = min(size, self.longest)
        self.tokenizer.enable_truncation(size, stride=min(overlap, size // 4))
        windows = [
            Window(number, part.ids, np.array(part.offsets))
            for number, first in enumerate(map(self.tokenizer.encode, texts))
            for part in (first, *first.overflowing)
            if len(part)
        ]
        highest = max((max(window.ids) for window in windows), default=0)
        if highest >= self._vocabulary_size:
            raise InputError(
                f"The encoder's tokenizer knows {self.tokenizer.id_to_token(highest)!r}, for "
                "which its weights have no embedding.",
                "The two do not belong together. Choose another encoder, or mend its files.",
            )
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
