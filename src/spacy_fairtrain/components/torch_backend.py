"""Running an encoder through torch and transformers: on a GPU, or where the graph cannot."""

import copy
import hashlib
import json
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..errors import InputError

_BATCH_PIECES = 1536


def has_transformers() -> bool:
    return find_spec("spacy_transformers") is not None


def require_transformers(subject: str = "This model") -> None:
    if not has_transformers():
        raise InputError(
            f"{subject} needs torch, which comes with the extra `transformers`.",
            "In the folder of spacy-fairtrain's source, run:\n"
            "  pip install uv && python -m uv pip install torch --torch-backend cpu\n"
            '  pip install ".[transformers]"\n'
            "The first line gets the small CPU build of torch. Leave it out for a GPU.",
        )


def load_part(kind: str, name: str, **options: Any) -> Any:
    """Load an encoder's config, weights or tokenizer with the transformers class `kind`."""
    require_transformers()
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return getattr(transformers, kind).from_pretrained(name, **options)
    except (OSError, ValueError) as error:
        remedy = (
            "Give a Hugging Face model's name or a folder that holds one, and check the connection."
        )
        raise InputError(
            f"The encoder {name!r} cannot be loaded: {str(error).splitlines()[0]}", remedy
        ) from None


def has_bfloat16() -> bool:
    """Tell whether the CPU has bfloat16 instructions, without which float32 is faster."""
    import torch

    capabilities: Any = getattr(torch.cpu, "get_capabilities", dict)()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def longest_input(tokenizer: Any, config: Any) -> int:
    # RoBERTa counts two positions that it cannot use.
    return int(min(tokenizer.model_max_length, getattr(config, "max_position_embeddings", 514) - 2))


class TorchBackend:
    """Gives the states after each of `layers`. bfloat16 is used only where it is the faster."""

    def __init__(self, name: str, layers: Sequence[int], *, precision: str, device: str) -> None:
        self._tokenizer = load_part("AutoTokenizer", name)
        import torch

        self.tokenizer = copy.deepcopy(self._tokenizer.backend_tokenizer)
        self.tokenizer.no_padding()
        self.model = load_part("AutoModel", name, dtype=torch.float32).eval()
        self.longest = longest_input(self._tokenizer, self.model.config)
        is_half = precision == "bfloat16" and device == "cpu" and has_bfloat16()
        self.precision = "bfloat16" if is_half else "float32"
        self._layers, self._device = layers, device
        self._runner = copy.deepcopy(self.model).to(device, getattr(torch, self.precision))
        depth = self.model.config.num_hidden_layers
        if max(layers) < depth:
            for module in self._runner.modules():
                if isinstance(module, torch.nn.ModuleList) and len(module) == depth:
                    del module[max(layers) :]
                    self._runner.config.num_hidden_layers = max(layers)
                    break

    def fingerprint(self) -> str:
        digest = hashlib.sha256(json.dumps(sorted(self._tokenizer.get_vocab().items())).encode())
        for name, weights in sorted(self.model.state_dict().items()):
            if not name.startswith("pooler"):  # unused, and random where the checkpoint has none
                digest.update(weights.contiguous().numpy().data)
        return digest.hexdigest()

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)

    def run(self, windows: Sequence[list[int]]) -> Iterator[list[Any]]:
        """Yield each window's states, an array for each layer. The longest must come first."""
        import torch

        pad, at = self._tokenizer.pad_token_id or 0, 0
        while at < len(windows):
            longest = len(windows[at])
            batch = windows[at : at + max(1, _BATCH_PIECES // longest)]
            at += len(batch)
            padded = torch.tensor([ids + [pad] * (longest - len(ids)) for ids in batch])
            mask = torch.arange(longest) < torch.tensor([[len(ids)] for ids in batch])
            with torch.inference_mode():
                output = self._runner(
                    input_ids=padded.to(self._device),
                    attention_mask=mask.to(self._device),
                    output_hidden_states=True,
                )
            layers = [output.hidden_states[n].float().cpu().numpy() for n in self._layers]
            for row, ids in enumerate(batch):
                yield [states[row, : len(ids)] for states in layers]
