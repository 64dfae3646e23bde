"""spacy-transformers' model, set up for a CPU and so that no text is truncated."""

from collections.abc import Callable
from typing import Any

import numpy as np
from spacy.tokens import Doc, Span
from thinc.api import Model

from ..encoders.hub import hub_source, pinned
from ..encoders.torch_loading import (
    has_bfloat16,
    load_encoder,
    load_tokenizer,
    local_folder,
    longest_input,
    require_transformers,
)
from ..errors import unknown

_PRECISIONS = ("auto", "float32")
_SLACK = 8  # special tokens, and words that are divided otherwise at a window's edge
# Weights that were saved in half precision cannot be trained on a CPU.
_FULL_PRECISION = {"dtype": "float32"}


def transformer(name: str, window: int = 256, precision: str = "auto") -> Model[Any, Any]:
    """Build an encoder to fine-tune, whose `window` counts subwords and not words."""
    require_transformers("Fine-tuning")
    from spacy_transformers.layers import TransformerModel

    def get_spans(docs: list[Doc]) -> list[list[Span]]:
        # This runs before every forward pass, which makes it the first moment with weights.
        if not hasattr(model.transformer, "tuned_for_cpu"):
            _tune(model.transformer, precision)
        size = min(window, longest_input(model.tokenizer, model.transformer.config)) - _SLACK
        return [_windows(doc, model.tokenizer, size) for doc in docs]

    def initialize(model: Any, X: Any = None, Y: Any = None) -> None:
        if precision not in _PRECISIONS:
            raise unknown("precision for fine-tuning", precision, _PRECISIONS)
        if not model.attrs["has_transformer"]:
            _load(model, pinned(name), lambda: load_by_name(model, X, Y))

    model: Any = TransformerModel(name, get_spans, {"use_fast": True}, _FULL_PRECISION.copy())
    load_by_name, model.init = model.init, initialize
    return model  # type: ignore[no-any-return]


def _load(model: Any, name: str, load_by_name: Callable[[], None]) -> None:
    """Give spacy-transformers a folder, since it knows no revisions and checks nothing."""
    load_encoder(name)
    load_tokenizer(name)
    model.attrs["name"] = str(local_folder(name))
    load_by_name()
    model.attrs.update({"name": name, "source": hub_source(name)})
    model.transformer.config.name_or_path = name  # and not a path in the user's home folder


def _tune(encoder: Any, precision: str) -> None:
    import torch

    encoder.tuned_for_cpu = True
    # The word embeddings are most of the weights, and a small corpus touches few of them.
    encoder.get_input_embeddings().requires_grad_(False)
    # Dropping attention weights rules out torch's fused kernel, which is faster on a CPU.
    for module in encoder.modules():
        if type(module).__name__.endswith("SelfAttention"):
            for part in module.children():
                if isinstance(part, torch.nn.Dropout):
                    part.p = 0.0
    if precision == "auto" and encoder.device.type == "cpu" and has_bfloat16():
        forward = torch.autocast("cpu", torch.bfloat16)(encoder.forward)

        def in_float32(*args: Any, **kwargs: Any) -> Any:
            output = forward(*args, **kwargs)
            return type(output)(
                **{key: value.float() for key, value in output.items() if torch.is_tensor(value)}
            )

        encoder.forward = in_float32


def _windows(doc: Doc, tokenizer: Any, size: int) -> list[Span]:
    offsets = tokenizer(
        doc.text, add_special_tokens=False, return_offsets_mapping=True, verbose=False
    )["offset_mapping"]
    before = np.append(
        np.searchsorted([end for _, end in offsets], [token.idx for token in doc], "right"),
        len(offsets),
    )
    spans, start = [], 0
    while start < len(doc):
        end = max(start + 1, int(np.searchsorted(before, before[start] + size, "right")) - 1)
        spans.append(doc[start:end])
        start = end if end == len(doc) else end - (end - start) // 8
    return spans
