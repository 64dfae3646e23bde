"""A pretrained question-answering (QA) model: as it is, or tuned on the corpus."""

from collections.abc import Mapping
from typing import Any, ClassVar

from ..encoders.hub import ENGLISH_READER, pinned
from ..encoders.torch_loading import require_transformers
from ..tasks import Task
from .base import ModelKind, describe_network

MULTILINGUAL_READER = "deepset/xlm-roberta-base-squad2"
_FOR_TRAINING = ("epochs", "select", "oversample", "augment")
_FOR_LEARNERS = ("learner", "representation", "vectors")


class PretrainedQa(ModelKind):
    name = "reader"
    levels = ("question",)
    extra = "transformers"
    learns = False
    unused_settings: ClassVar[tuple[str, ...]] = (*_FOR_TRAINING, *_FOR_LEARNERS)

    def is_fitted_in_one_step(self, task: Task) -> bool:
        return True

    def default_encoder(self, task: Task, lang: str) -> str:
        return ENGLISH_READER if lang == "en" else MULTILINGUAL_READER

    def config_parts(self, task: Task) -> list[str]:
        return [f"tasks/{task.config_part}", "models/reader"]

    def configure(self, config: dict[str, Any], head: dict[str, Any], encoder: str) -> None:
        require_transformers()
        head["reader"] = pinned(encoder)

    def describe(self, task: Task, settings: Mapping[str, Any], encoder: str | None) -> str:
        return (
            f"the pretrained reader {encoder}, with its weights unchanged; where the training set "
            "had five or more questions with an answer and five without, it decided how readily "
            "the reader gives none"
        )


class TunedQa(PretrainedQa):
    name = "tuned_reader"
    is_quick = False
    learns = True
    unused_settings = _FOR_LEARNERS

    def is_fitted_in_one_step(self, task: Task) -> bool:
        return False

    def config_parts(self, task: Task) -> list[str]:
        return [f"tasks/{task.config_part}", "models/tuned-reader"]

    def describe(self, task: Task, settings: Mapping[str, Any], encoder: str | None) -> str:
        return describe_network(f"the pretrained reader {encoder}, fine-tuned", settings)


MODEL_KINDS = [PretrainedQa(), TunedQa()]
