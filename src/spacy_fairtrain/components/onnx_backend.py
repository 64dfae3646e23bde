"""Running an encoder without torch, on all the cores that this process may use."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ..files import write_json, write_text
from ..parallel import usable_cores
from .checkpoint import (
    TOKENIZER,
    WEIGHTS,
    encoder_file,
    has_tokenizer,
    read_config,
    read_settings,
    read_tokenizer,
    read_weights,
)
from .graph import Graph, fits_graph


def why_torch_is_needed(name: str) -> str | None:
    """Say what keeps an encoder from running on ONNX Runtime, if anything does."""
    config = read_config(name)
    if not fits_graph(config):
        return f"is no plain BERT, RoBERTa or XLM-R (its type is {config.get('model_type')})"
    if not has_tokenizer(name):
        return f"has no {TOKENIZER}"
    if not encoder_file(name, WEIGHTS):
        return f"has no {WEIGHTS}"
    return None


class OnnxBackend:
    """Gives the states after each of `layers`, in "int8" or "float32"."""

    def __init__(self, name: str, layers: Sequence[int], *, precision: str) -> None:
        config = read_config(name)
        self.precision = precision
        self.tokenizer = read_tokenizer(name)
        self._weights = read_weights(name)
        self._settings = {
            file: read_settings(name, file) for file in ("config.json", "tokenizer_config.json")
        }
        self._tokenizer_text = self.tokenizer.to_str()
        # RoBERTa counts two positions that it cannot use.
        positions = config["max_position_embeddings"] - 2
        stated = self._settings["tokenizer_config.json"].get("model_max_length")
        self.longest = int(min(stated or positions, positions))
        self.graph = Graph(config, self._weights, layers, int8=precision == "int8")

    def fingerprint(self) -> str:
        digest = hashlib.sha256(self._tokenizer_text.encode())
        for _, weights in sorted(self._weights.items()):
            digest.update(weights.reshape(-1).view("uint8"))
        return digest.hexdigest()

    def save(self, folder: Path) -> None:
        """Write the weights as they came, so that any precision and transformers can read them."""
        from safetensors.numpy import save_file

        write_text(folder / TOKENIZER, self._tokenizer_text)
        for file, settings in self._settings.items():
            write_json(folder / file, settings)
        save_file(self._weights, folder / WEIGHTS, {"format": "pt"})

    def run(self, windows: Sequence[list[int]]) -> Iterator[list[Any]]:
        """Yield each window's states, an array for each layer."""
        threads = int(os.environ.get("OMP_NUM_THREADS") or usable_cores())
        with ThreadPoolExecutor(threads) as pool:
            yield from pool.map(self.graph, windows)
