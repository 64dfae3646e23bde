"""Running an encoder without torch, on all the cores that this process may use."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ..parallel import usable_cores
from ..storage.files import write_json
from .checkpoint import read_config, read_settings, read_weights
from .hub import CONFIG, WEIGHTS, model_file
from .onnx_graph import Graph, fits_graph
from .torch_loading import lacks_weights


def why_torch_is_needed(name: str) -> str | None:
    """Say what keeps an encoder from running on ONNX Runtime, if anything does."""
    config = read_config(name)
    if not fits_graph(config):
        return f"is no plain BERT, RoBERTa or XLM-R (its type is {config.get('model_type')})"
    if not model_file(name, WEIGHTS):
        return f"has no {WEIGHTS}"
    return None


class OnnxBackend:
    """Gives the hidden states after each of `layers`, in "int8" or "float32"."""

    def __init__(self, name: str, layers: Sequence[int], *, precision: str) -> None:
        config = read_config(name)
        self.precision = precision
        self.positions = config["max_position_embeddings"]
        self._weights, self._config = read_weights(name), read_settings(name, CONFIG)
        try:
            self.graph = Graph(config, self._weights, layers, int8=precision == "int8")
        except KeyError as error:
            raise lacks_weights(name, list(error.args)) from None

    def weights(self) -> Iterator[Any]:
        return (weights for _, weights in sorted(self._weights.items()))

    def save(self, folder: Path) -> None:
        """Write the weights as they came, so that any precision and transformers can read them."""
        from safetensors.numpy import save_file

        write_json(folder / CONFIG, self._config)
        save_file(self._weights, folder / WEIGHTS, {"format": "pt"})

    def run(self, windows: Sequence[list[int]]) -> Iterator[list[Any]]:
        """Yield each window's hidden states, an array for each layer."""
        threads = int(os.environ.get("OMP_NUM_THREADS") or usable_cores())
        with ThreadPoolExecutor(threads) as pool:
            yield from pool.map(self.graph, windows)
