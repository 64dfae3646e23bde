"""A pretrained encoder that is never updated, with a light network or learner on top."""

from collections.abc import Mapping
from typing import Any

from ..encoders.catalogue import ROBERTA, XLM_R
from ..encoders.hub import pinned
from ..encoders.pretrained import encoder_shape
from ..tasks import Task
from ..tasks.spans import Spans
from .base import ModelKind, describe_learner, describe_network

_LAYERS_KEPT = 3


class Frozen(ModelKind):
    name = "frozen"
    caches_embeddings = True

    def is_fitted_in_one_step(self, task: Task) -> bool:
        return task.keeps_texts_whole

    def default_encoder(self, task: Task, lang: str) -> str:
        if lang != "en" and not task.keeps_texts_whole:  # better on words, and quick if frozen
            return XLM_R
        if isinstance(task, Spans):
            return ROBERTA
        return super().default_encoder(task, lang)

    def config_parts(self, task: Task) -> list[str]:
        if self.is_fitted_in_one_step(task):
            return ["tasks/learner", "models/frozen-pooled"]
        return [f"tasks/{task.encoder_config_part or task.config_part}", "models/frozen"]

    def configure(self, config: dict[str, Any], head: dict[str, Any], encoder: str) -> None:
        config["components"]["encoder"]["encoder"] = pinned(encoder)
        if "model" in head:  # a network, and no scikit-learn learner
            width, _ = encoder_shape(encoder)
            head["model"]["tok2vec"]["input_width"] = _LAYERS_KEPT * width
        for_spans = config.pop("spans", None)  # an older project's config has none
        if for_spans and head["factory"] == "fairtrain_spans":
            _adapt_to_spans(config, head, for_spans)

    def describe(self, task: Task, settings: Mapping[str, Any], encoder: str | None) -> str:
        if self.is_fitted_in_one_step(task):
            return describe_learner(f"embeddings from the frozen encoder {encoder}", task, settings)
        return describe_network(f"a light network on the frozen encoder {encoder}", settings)


def _adapt_to_spans(config: dict[str, Any], head: dict[str, Any], settings: dict[str, Any]) -> None:
    config["budget"] |= {key: settings[key] for key in ("epochs", "fewest_steps")}
    config["components"]["encoder"]["pieces"] = settings["pieces"]
    head["model"]["members"] = settings["members"]
    head["model"]["tok2vec"] |= {key: settings[key] for key in ("width", "spelling")}
    config["training"]["optimizer"]["use_averages"] = settings["use_averages"]
    training_set = config["corpora"]["train"]
    if settings["ocr"] and not training_set["augmenter"]:  # the corpus file's `augment` wins
        damage = {"ocr": settings["ocr"], "copies": 1}
        training_set["augmenter"] = {"@augmenters": "fairtrain.Changes.v1", **damage}


class Quick(Frozen):
    """`frozen` on a small encoder, for when its own takes too long."""

    name = "quick"
    levels = ("span", "token")

    def default_encoder(self, task: Task, lang: str) -> str:
        return ModelKind.default_encoder(self, task, lang)


MODEL_KINDS = [Frozen(), Quick()]
