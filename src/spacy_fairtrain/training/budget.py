"""Setting the length of training from a model's [budget] section and the size of the corpus."""

import math
from typing import Any

from .monitor import FACTORY
from .recipe import Recipe

_TEXTS_PER_BATCH = 16


def plan_training(config: dict[str, Any], recipe: Recipe, words: int, texts: int) -> None:
    """Replace [budget] by the steps, batches, schedule and monitor that it stands for."""
    budget, least = config.pop("budget"), 2000
    if recipe.text_reading:
        batch = min(_TEXTS_PER_BATCH * words // texts, 4 * budget["batch_words"])
        least = max(least, 25 * words // texts)
    else:
        batch = min(budget["batch_words"], max(50, words // 20))
    steps_per_epoch = min(texts, words / batch)
    if recipe.settings.epochs:
        steps = recipe.settings.epochs * steps_per_epoch
    else:
        epochs = min(budget["epochs"], max(1, budget["most_words"] / words))
        steps = max(epochs * steps_per_epoch, budget["fewest_steps"])
    # The schedule and the patience follow a length or a frequency that the user sets.
    max_steps, evaluations = _overridden(recipe, "max_steps"), budget["evaluations"]
    frequency = _overridden(recipe, "eval_frequency") or math.ceil(
        (max_steps or steps) / evaluations
    )
    total = max_steps or frequency * math.ceil(steps / frequency)
    training = config["training"]
    training["max_steps"] = total
    training["eval_frequency"] = frequency
    training["patience"] = frequency * math.ceil(evaluations / 2)
    training["batcher"]["size"] = batch
    training["optimizer"]["learn_rate"] = {
        "@schedules": "warmup_linear.v1",
        "initial_rate": budget["learn_rate"],
        "warmup_steps": max(1, total // 20),
        "total_steps": total + 1,
    }
    # A forward pass costs a third to a half of a training pass, so this adds under a tenth.
    # A small corpus pays more, since the loss of a handful of texts would mislead.
    sample = round(0.08 * frequency * batch)
    config["components"]["monitor"] = {
        "factory": FACTORY,
        "train_words": max(sample, least),
        "dev_words": max(sample, 2 * least),
    }


def _overridden(recipe: Recipe, name: str) -> int:
    value = recipe.settings.overrides.get(f"training.{name}")
    return max(0, value) if isinstance(value, int) else 0
