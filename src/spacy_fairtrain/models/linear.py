"""A scikit-learn learner on word and character features."""

from collections.abc import Mapping
from typing import Any

from ..tasks import Task
from .base import ModelKind, describe_learner

_REPRESENTATIONS = {
    "tfidf": "TF-IDF weights of words, word pairs and character n-grams",
    "counts": "counts of words and word pairs",
    "frequent_words": "standard scores of the {most_frequent} most frequent words",
    "vectors": "averaged word vectors",
}


class Linear(ModelKind):
    name = "linear"
    levels = ("text",)

    def is_fitted_in_one_step(self, task: Task) -> bool:
        return True

    def config_parts(self, task: Task) -> list[str]:
        return ["tasks/learner"]

    def describe(self, task: Task, settings: Mapping[str, Any], encoder: str | None) -> str:
        basis = _REPRESENTATIONS[settings["representation"]].format_map(settings)
        return describe_learner(basis, task, settings)


MODEL_KINDS = [Linear()]
