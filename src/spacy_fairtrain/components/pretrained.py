"""Loading a Hugging Face encoder, and running it quickly over texts of any length."""

import copy
import hashlib
import json
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError

ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
WINDOW = 256
_BATCH_PIECES = 1536


def require_transformers() -> None:
    if find_spec("spacy_transformers") is None:
        raise InputError(
            "Pretrained encoders need the extra `transformers`.",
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


def sentence_settings(name: str) -> dict[str, Any]:
    """Read how a sentence encoder pools, and how much it reads at once. Others take the mean."""

    def read(file: str) -> Any:
        path = _encoder_file(name, file)
        return json.loads(path.read_bytes()) if path else {}

    modules = {module["type"].rpartition(".")[2]: module["path"] for module in read("modules.json")}
    if "Pooling" not in modules:
        return {"pooling": "mean", "normalize": False, "window": WINDOW}
    pooling = read(f"{modules['Pooling']}/config.json")
    modes = {"cls": "cls_token", "max": "max_tokens", "lasttoken": "lasttoken"}
    flagged = (mode for mode, key in modes.items() if pooling.get(f"pooling_mode_{key}"))
    window = read("sentence_bert_config.json").get("max_seq_length") or WINDOW
    return {
        "pooling": pooling.get("pooling_mode") or next(flagged, "mean"),
        "normalize": "Normalize" in modules,
        "window": window,
    }


def _encoder_file(name: str, file: str) -> Path | None:
    """Find one of an encoder's files. None means that it has none, never that we cannot tell."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    if Path(name).is_dir():
        return Path(name, file) if Path(name, file).is_file() else None
    try:
        return Path(hf_hub_download(name, file))
    except LocalEntryNotFoundError:
        if try_to_load_from_cache(name, file) is not None:  # the cache knows that there is none
            return None
        raise InputError(
            f"The encoder {name!r} is only partly downloaded. Without its {file}, it is not known "
            "how it pools a text.",
            "Connect to the network for one run, or name a folder that holds the whole encoder.",
        ) from None
    except EntryNotFoundError:
        return None


class Pretrained:
    """An encoder that is never updated. Nothing is truncated: long texts are read in windows."""

    def __init__(self, name: str, *, pooled: bool, precision: str, device: str) -> None:
        self.tokenizer = load_part("AutoTokenizer", name)
        import torch

        self.model = load_part("AutoModel", name, dtype=torch.float32).eval()
        self.device = device
        self.half = precision == "auto" and device == "cpu" and has_bfloat16()
        self.depth = self.model.config.num_hidden_layers
        self.runner = copy.deepcopy(self.model).to(
            device, torch.bfloat16 if self.half else torch.float32
        )
        if not pooled and self.depth > 1:  # words take nothing from the last layer
            for module in self.runner.modules():
                if isinstance(module, torch.nn.ModuleList) and len(module) == self.depth:
                    del module[-1]
                    self.runner.config.num_hidden_layers -= 1
                    break

    def fingerprint(self) -> str:
        digest = hashlib.sha256(json.dumps(sorted(self.tokenizer.get_vocab().items())).encode())
        for name, weights in sorted(self.model.state_dict().items()):
            if not name.startswith("pooler"):  # unused, and random where the checkpoint has none
                digest.update(weights.contiguous().numpy().data)
        return digest.hexdigest()

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def word_states(self, texts: Sequence[str], words: Sequence[Any]) -> list[Any]:
        """Return three layers' states at the first wordpiece of each (start, end) in `words`."""
        import torch

        width = self.model.config.hidden_size
        results = [np.zeros((len(places), 3 * width), dtype="float16") for places in words]
        margins = [np.full(len(places), -1) for places in words]
        for batch, output in self._run(texts, WINDOW, WINDOW // 4):
            layers = torch.stack(
                [output.hidden_states[n] for n in (0, self.depth // 2, max(1, self.depth - 1))],
                dim=2,
            )
            states = (
                torch.nn.functional.layer_norm(layers.float(), (width,))
                .flatten(2)
                .half()
                .cpu()
                .numpy()
            )
            for (text, _, offsets), rows in zip(batch, states, strict=True):
                real = np.flatnonzero(offsets[:, 1] > offsets[:, 0])
                if not len(real):
                    continue
                starts, ends = words[text].T
                piece = np.minimum(
                    np.searchsorted(offsets[real, 1], starts, "right"), len(real) - 1
                )
                covered = (offsets[real[piece], 0] < ends) & (offsets[real[piece], 1] > starts)
                # Of the windows that hold a word, the one with the most context on both sides wins.
                margin = np.minimum(piece, len(real) - 1 - piece)
                better = covered & (margin > margins[text])
                results[text][better], margins[text][better] = (
                    rows[real[piece[better]]],
                    margin[better],
                )
        return results

    def text_states(
        self, texts: Sequence[str], pooling: str, normalize: bool, window: int
    ) -> list[Any]:
        """Return one row for each text: its windows' embeddings, averaged by their length."""
        sums = np.zeros((len(texts), self.model.config.hidden_size))
        lengths = np.zeros((len(texts), 1))
        for batch, output in self._run(texts, window, 0):
            for (text, ids, _), padded in zip(
                batch, output.last_hidden_state.float().cpu().numpy(), strict=True
            ):
                rows = padded[: len(ids)]
                pooled = {"cls": rows[0], "max": rows.max(axis=0), "lasttoken": rows[-1]}.get(
                    pooling, rows.mean(axis=0)
                )
                sums[text] += len(ids) * pooled
                lengths[text] += len(ids)
        sums /= np.linalg.norm(sums, axis=1, keepdims=True) if normalize else lengths
        return list(sums.astype("float32")[:, None])

    def _run(
        self, texts: Sequence[str], window: int, overlap: int
    ) -> Iterator[tuple[list[Any], Any]]:
        """Yield batches of (text's number, wordpiece ids, offsets), each with its output."""
        import torch

        window = min(window, longest_input(self.tokenizer, self.model.config))
        encoded = self.tokenizer(
            list(texts),
            truncation=True,
            max_length=window,
            stride=min(overlap, window // 4),
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )
        columns = (
            encoded["overflow_to_sample_mapping"],
            encoded["input_ids"],
            map(np.array, encoded["offset_mapping"]),
        )
        windows = sorted(zip(*columns, strict=True), key=lambda item: -len(item[1]))
        at = 0
        while at < len(windows):
            longest = len(windows[at][1])
            batch = windows[at : at + max(1, _BATCH_PIECES // longest)]
            at += len(batch)
            pad = self.tokenizer.pad_token_id or 0
            ids = torch.tensor([item[1] + [pad] * (longest - len(item[1])) for item in batch])
            mask = torch.arange(longest) < torch.tensor([[len(item[1])] for item in batch])
            with torch.inference_mode():
                output = self.runner(
                    input_ids=ids.to(self.device),
                    attention_mask=mask.to(self.device),
                    output_hidden_states=True,
                )
            yield batch, output


def longest_input(tokenizer: Any, config: Any) -> int:
    # RoBERTa counts two positions that it cannot use.
    return int(min(tokenizer.model_max_length, getattr(config, "max_position_embeddings", 514) - 2))
