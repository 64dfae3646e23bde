"""A pretrained encoder, fine-tuned through spacy-transformers."""

from collections.abc import Mapping
from typing import Any

from ..encoders.hub import pinned
from ..encoders.pretrained import encoder_shape
from ..encoders.torch_loading import require_transformers
from ..tasks import Task
from .base import ModelKind, describe_network

_WIDTH_OF_BUDGET = 384
"""The learning rate in configs/models/transformer.cfg is for an encoder of this width."""
_HEAD_LEARN_RATE = 2e-3


class Transformer(ModelKind):
    name = "transformer"
    extra = "transformers"
    is_quick = False

    def config_parts(self, task: Task) -> list[str]:
        return [f"tasks/{task.encoder_config_part or task.config_part}", "models/transformer"]

    def configure(self, config: dict[str, Any], head: dict[str, Any], encoder: str) -> None:
        require_transformers("Fine-tuning")
        config["components"]["transformer"]["model"]["name"] = pinned(encoder)
        width, _ = encoder_shape(encoder)
        budget = config["budget"]
        budget["learn_rate"] *= min(1, _WIDTH_OF_BUDGET / width) ** 1.5  # wider needs smaller steps
        if "boost" in head["model"]:
            head["model"]["boost"] = _HEAD_LEARN_RATE / budget["learn_rate"]

    def describe(self, task: Task, settings: Mapping[str, Any], encoder: str | None) -> str:
        return describe_network(f"the encoder {encoder}, fine-tuned", settings)


MODEL_KINDS = [Transformer()]
