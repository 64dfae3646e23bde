"""Running an encoder through torch and transformers: on a GPU, or where the graph cannot."""

import copy
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from .torch_loading import has_bfloat16, load_encoder

_BATCH_TOKENS = 1536


class TorchBackend:
    """Gives the states after each of `layers`. bfloat16 is used only where it is the faster."""

    def __init__(self, name: str, layers: Sequence[int], *, precision: str, device: str) -> None:
        self.model = load_encoder(name)
        import torch

        self.positions = getattr(self.model.config, "max_position_embeddings", None)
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

    def weights(self) -> Iterator[Any]:
        for name, weights in sorted(self.model.state_dict().items()):
            if not name.startswith("pooler"):  # unused, and random where the checkpoint has none
                yield weights.contiguous().numpy()

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)

    def run(self, windows: Sequence[list[int]]) -> Iterator[list[Any]]:
        """Yield each window's states, an array for each layer. The longest must come first."""
        import torch

        pad, at = getattr(self.model.config, "pad_token_id", None) or 0, 0
        while at < len(windows):
            longest = len(windows[at])
            batch = windows[at : at + max(1, _BATCH_TOKENS // longest)]
            at += len(batch)
            padded = torch.tensor([ids + [pad] * (longest - len(ids)) for ids in batch])
            mask = torch.arange(longest) < torch.tensor([[len(ids)] for ids in batch])
            with torch.inference_mode():
                output = self._runner(
                    input_ids=padded.to(self._device),
                    attention_mask=mask.long().to(self._device),
                    output_hidden_states=True,
                )
            layers = [output.hidden_states[n].float().cpu().numpy() for n in self._layers]
            for row, ids in enumerate(batch):
                yield [states[row, : len(ids)] for states in layers]
