"""spaCy's small convolutional network, trained from scratch."""

from collections.abc import Mapping
from typing import Any

from ..tasks import Task
from .base import ModelKind, describe_network


class Cnn(ModelKind):
    name = "cnn"

    def config_parts(self, task: Task) -> list[str]:
        return [f"tasks/{task.config_part}", "models/cnn"]

    def describe(self, task: Task, settings: Mapping[str, Any], encoder: str | None) -> str:
        return describe_network("a convolutional network trained from scratch", settings)


MODEL_KINDS = [Cnn()]
