"""From the states of a text's subwords to one embedding, as sentence-transformers computes it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..errors import InputError
from .checkpoint import read_settings, read_weights
from .hub import CONFIG, WEIGHTS, model_file, shown
from .torch_loading import read_torch_weights

WINDOW = 256
_SENTENCE_WINDOW = 512
_DENSE_FILE = "dense.safetensors"

_MODES: dict[str, Callable[[Any], Any]] = {
    "cls": lambda rows: rows[0],
    "max": lambda rows: rows.max(axis=0),
    "mean": lambda rows: rows.mean(axis=0),
    "mean_sqrt_len_tokens": lambda rows: rows.sum(axis=0) / math.sqrt(len(rows)),
    "weightedmean": lambda rows: np.average(rows, axis=0, weights=np.arange(len(rows)) + 1),
    "lasttoken": lambda rows: rows[-1],
}
_OLDER_FLAGS = {
    "cls_token": "cls",
    "max_tokens": "max",
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean_tokens": "weightedmean",
    "lasttoken": "lasttoken",
}
_ACTIVATIONS: dict[str, Callable[[Any], Any]] = {
    "Identity": lambda row: row,
    "Tanh": np.tanh,
    "ReLU": lambda row: np.maximum(row, 0),
    "Sigmoid": lambda row: (1 + np.tanh(row / 2)) / 2,
    "GELU": lambda row: row * (1 + np.vectorize(math.erf)(row / math.sqrt(2))) / 2,
}


@dataclass(frozen=True, kw_only=True)
class Pooling:
    """What a sentence encoder does around its transformer. Any other encoder takes the mean."""

    pooling: str | Sequence[str] = "mean"
    """One of `_MODES`, or several, whose results stand side by side."""
    normalize: bool = False
    window: int = WINDOW
    lowercase: bool = False
    prompt: str = ""
    activations: Sequence[str] = ()
    """One for each Dense layer."""
    weights: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """Those of the Dense layers, as in "0.weight"."""

    @classmethod
    def of_encoder(cls, name: str) -> Self:
        """Read an encoder's modules.json, and refuse what we would compute otherwise."""
        listed = read_settings(name, "modules.json")
        modules = [(each["type"].rpartition(".")[2], each["path"]) for each in listed]
        modules = [each for each in modules if each[0] not in ("Transformer", "Dropout")]
        if not modules:
            return cls()
        normalize = modules[-1][0] == "Normalize"
        for number, (kind, _) in enumerate(modules[: len(modules) - normalize] or modules):
            if kind != ("Dense" if number else "Pooling"):
                raise _unknown_step(name, f"a module {kind} in its modules.json")
        pooling = read_settings(name, f"{modules[0][1]}/{CONFIG}")
        reading = read_settings(name, "sentence_bert_config.json")
        whole = read_settings(name, "config_sentence_transformers.json")
        prompt = (whole.get("prompts") or {}).get(whole.get("default_prompt_name")) or ""
        if prompt and not pooling.get("include_prompt", True):
            raise _unknown_step(name, "a prompt that is left out of the pooling")
        dense = [_read_dense(name, path) for kind, path in modules if kind == "Dense"]
        return cls(
            pooling=_modes(name, pooling),
            normalize=normalize,
            window=reading.get("max_seq_length") or _SENTENCE_WINDOW,
            lowercase=bool(reading.get("do_lower_case")),
            prompt=prompt,
            activations=[activation for activation, _ in dense],
            weights={
                f"{number}.{part}": array
                for number, (_, weights) in enumerate(dense)
                for part, array in weights.items()
            },
        )

    @classmethod
    def from_saved(cls, settings: Mapping[str, Any], folder: Path) -> Self:
        weights = read_weights(str(folder), _DENSE_FILE) if settings.get("activations") else {}
        return cls(**settings, weights=weights)

    def settings(self) -> dict[str, Any]:
        """Return all but the weights, as JSON has it."""
        settings = asdict(replace(self, activations=list(self.activations), weights={}))
        del settings["weights"]
        return settings

    def save(self, folder: Path) -> None:
        from safetensors.numpy import save_file

        if self.weights:
            save_file(dict(self.weights), folder / _DENSE_FILE)

    def prepared(self, text: str) -> str:
        return (self.prompt + text).lower() if self.lowercase else self.prompt + text

    def __call__(self, rows: Any) -> Any:
        """Embed one window, short of normalising."""
        modes = [self.pooling] if isinstance(self.pooling, str) else self.pooling
        row = np.concatenate([_MODES[mode](rows) for mode in modes])
        for number, activation in enumerate(self.activations):
            weight, bias = self.weights[f"{number}.weight"], self.weights.get(f"{number}.bias", 0)
            row = _ACTIVATIONS[activation](weight @ row + bias)
        return row


def _modes(name: str, settings: Mapping[str, Any]) -> list[str]:
    flagged = [mode for flag, mode in _OLDER_FLAGS.items() if settings.get(f"pooling_mode_{flag}")]
    stated = settings.get("pooling_mode") or flagged
    modes = [stated] if isinstance(stated, str) else stated
    if not modes or not set(modes) <= set(_MODES):
        raise _unknown_step(name, f"the pooling {stated!r}" if modes else "no settings for pooling")
    return modes


def _read_dense(name: str, path: str) -> tuple[str, dict[str, Any]]:
    settings = read_settings(name, f"{path}/{CONFIG}")
    activation = settings.get("activation_function", "Tanh").rpartition(".")[2]
    if activation not in _ACTIVATIONS:
        raise _unknown_step(name, f"a Dense layer with the activation {activation}")
    ends = {settings.get(f"module_{end}_name") for end in ("input", "output")}
    if settings.get("use_residual") or ends - {None, "sentence_embedding"}:
        raise _unknown_step(name, "a Dense layer of an unusual kind")
    if model_file(name, f"{path}/{WEIGHTS}"):
        weights = read_weights(name, f"{path}/{WEIGHTS}")
    else:
        weights = read_torch_weights(name, path)
    parts = {key.removeprefix("linear."): each.astype("float32") for key, each in weights.items()}
    return activation, parts


def _unknown_step(name: str, step: str) -> InputError:
    return InputError(
        f"The sentence encoder {shown(name)} has {step}, which cannot be computed here.",
        "Choose another encoder.",
    )
