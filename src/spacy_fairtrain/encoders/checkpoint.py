"""Reading a pretrained model's settings and weights, without torch."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ..errors import InputError
from .hub import CONFIG, WEIGHTS, lacks_config, model_file

_UNSTATED_LENGTH = 512


def read_settings(name: str, file: str) -> Any:
    """Read one of a model's JSON files. One that it lacks is empty."""
    path = model_file(name, file)
    try:
        return json.loads(path.read_bytes()) if path else {}
    except ValueError:
        raise damaged(path) from None


def damaged(path: Path | None) -> InputError:
    remedy = "Delete it, and download or copy it again. With git, that needs git-lfs."
    if path and "snapshots" in path.parts:
        # The cache holds a link, which it would only make again.
        remedy = f"Run the step again after you delete this file:\n  {path.resolve()}"
    return InputError("This file of the model is damaged or incomplete.", remedy, file=path)


def read_config(name: str) -> dict[str, Any]:
    """Read config.json, giving DistilBERT's settings the names that the others use."""
    config: dict[str, Any] = read_settings(name, CONFIG)
    if not config:
        raise lacks_config(name)
    usual = {
        "dim": "hidden_size",
        "n_layers": "num_hidden_layers",
        "n_heads": "num_attention_heads",
        "activation": "hidden_act",
    }
    return {usual[key]: value for key, value in config.items() if key in usual} | config


def read_weights(name: str, file: str = WEIGHTS, *, only: Collection[str] = ()) -> dict[str, Any]:
    import ml_dtypes  # noqa: F401  It teaches numpy to read bfloat16.
    from safetensors import SafetensorError, safe_open

    path = model_file(name, file)
    try:
        with safe_open(str(path), "numpy") as opened:
            keys = opened.keys()
            return {key: opened.get_tensor(key) for key in keys if key in only or not only}
    except SafetensorError:
        raise damaged(path) from None


def usable_length(stated: int | None, positions: int | None) -> int:
    """Return how many subwords a model reads at once, by its tokenizer and by its config."""
    # RoBERTa counts two positions that it cannot use.
    longest = positions - 2 if positions and positions > 0 else _UNSTATED_LENGTH
    return int(min(stated or longest, longest))
