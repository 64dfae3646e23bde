"""A pretrained encoder that is never updated, with a light network or learner on top."""

from collections.abc import Mapping
from typing import Any

from ..components.pretrained import load_part
from ..tasks import Task
from .base import ModelKind, describe_learner, describe_network

MULTILINGUAL_WORD_ENCODER = "FacebookAI/xlm-roberta-base"
_LAYERS_KEPT = 3


class Frozen(ModelKind):
    name = "frozen"
    extra = "transformers"
    caches_embeddings = True

    def is_fitted_in_one_step(self, task: Task) -> bool:
        return task.level == "text"

    def default_encoder(self, task: Task, lang: str) -> str:
        if lang != "en" and task.level != "text":  # better on words, and quick enough if frozen
            return MULTILINGUAL_WORD_ENCODER
        return super().default_encoder(task, lang)

    def config_parts(self, task: Task) -> list[str]:
        if self.is_fitted_in_one_step(task):
            return ["tasks/learner", "models/frozen-pooled"]
        return [f"tasks/{task.encoder_config_part or task.config_part}", "models/frozen"]

    def configure(self, config: dict[str, Any], head: dict[str, Any], encoder: str) -> None:
        config["components"]["encoder"]["encoder"] = encoder
        if "model" in head:  # a network, and no scikit-learn learner
            width = load_part("AutoConfig", encoder).hidden_size
            head["model"]["tok2vec"]["input_width"] = _LAYERS_KEPT * width

    def describe(self, task: Task, settings: Mapping[str, Any], encoder: str | None) -> str:
        if self.is_fitted_in_one_step(task):
            return describe_learner(f"embeddings from the frozen encoder {encoder}", task, settings)
        return describe_network(f"a light network on the frozen encoder {encoder}", settings)


MODEL_KINDS = [Frozen()]
