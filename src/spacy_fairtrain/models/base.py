"""What every kind of model says about itself, and what it does."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from ..encoders.catalogue import MINILM, MULTILINGUAL_MINILM
from ..encoders.torch_loading import has_transformers
from ..tasks import Level, Task

_LEARNERS = {
    "logistic": "logistic regression",
    "svm": "a linear support vector machine",
    "forest": "a random forest",
    "mlp": "a multilayer perceptron",
}
_SELECTION = {
    "score": "the best score",
    "dev_loss": "the lowest loss",
    "worst_group": "the best score for the worst group",
}


class ModelKind(ABC):
    name: ClassVar[str]
    levels: ClassVar[tuple[Level, ...]] = ("span", "token", "text")
    """The tasks that it can learn, by what their annotations are about."""
    extra: ClassVar[str | None] = None
    """The optional dependencies that it needs."""
    caches_embeddings: ClassVar[bool] = False
    """Whether its component `encoder` embeds each text once for all runs."""
    is_quick: ClassVar[bool] = True
    """Whether `compare` may train it unasked."""
    learns: ClassVar[bool] = True
    """False for one that is used as it is, which more or other training texts cannot improve."""
    unused_settings: ClassVar[tuple[str, ...]] = ()
    """The keys under `training` that it refuses, since they would have no effect."""

    def supports(self, task: Task) -> bool:
        """Tell whether it can learn a task. Only the learners compare the texts of a pair."""
        return task.level in self.levels and (not task.pairs or self.is_fitted_in_one_step(task))

    def is_installed(self) -> bool:
        return self.extra is None or has_transformers()

    def is_fitted_in_one_step(self, task: Task) -> bool:
        """Tell whether it is fitted when it is initialised, and so has no steps to choose among."""
        return False

    def default_encoder(self, task: Task, lang: str) -> str:
        """Name the pretrained encoder to use, if this kind uses one."""
        return MINILM if lang == "en" else MULTILINGUAL_MINILM

    @abstractmethod
    def config_parts(self, task: Task) -> list[str]:
        """List the files in configs/ to merge over base.cfg, without their suffix."""

    def configure(self, config: dict[str, Any], head: dict[str, Any], encoder: str) -> None:  # noqa: B027
        """Fill in what the merged parts leave open. `head` is the task's component."""

    @abstractmethod
    def describe(self, task: Task, settings: Mapping[str, Any], encoder: str | None) -> str:
        """Say what the model is, for a methods paragraph. `settings` are those under `training`."""


def describe_network(network: str, settings: Mapping[str, Any]) -> str:
    if settings["select"] == "last":  # as training.json has it where the dev set was too small
        return f"{network}, and we kept the last checkpoint"
    selection = _SELECTION[settings["select"]]
    return f"{network}, and we kept the checkpoint with {selection} on the development set"


def describe_learner(basis: str, task: Task, settings: Mapping[str, Any]) -> str:
    learner = _LEARNERS[settings["learner"]]
    if task.numeric and settings["learner"] == "logistic":
        learner = "ridge regression"
    if "mask_names" not in settings:  # trained by the first release
        return f"{learner} on {basis}, with its regularisation chosen on the development set"
    if not settings.get("tuned"):  # too few texts to hold any out, or it was not recorded
        return f"{learner} on {basis}"
    chosen = "settings" if task.numeric else "settings and thresholds"
    return (
        f"{learner} on {basis}, with its {chosen} chosen on held-out training or development texts"
    )
