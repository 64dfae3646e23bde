"""Assembling a complete spaCy config from a task's part, a model's part and the corpus's size."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from confection import ConfigValidationError
from spacy.util import load_config, load_model_from_config
from thinc.api import Config

from ..components.passages import DIVIDER, JOINER, divider_config
from ..errors import InputError, unknown
from ..text.books import MOST_PASSAGES
from .budget import plan_training
from .monitor import FACTORY
from .recipe import Recipe
from .unknown_labels import allow_for_unknown_labels

_SELECTION_KEYS = {"dev_loss": "negative_dev_loss", "worst_group": "worst_group_score"}


@contextmanager
def config_errors(file: object) -> Iterator[None]:
    try:
        yield
    except (ConfigValidationError, FileNotFoundError) as error:
        problem = " ".join(str(error).split())[:400]
        raise InputError(
            f"The training config is not valid: {problem}",
            "Check `training` in the corpus file.",
            file=file,
        ) from None


def assemble_config(
    recipe: Recipe,
    data: Path,
    *,
    words: int,
    texts: int,
    book_passages: int | None = None,
    silver: Path | None = None,
    keeps_last: bool = False,
) -> Config:
    """Make the complete config for the DocBins in `data`, whose training set has this size.

    `book_passages` is how many passages each book gave, if there are books. `silver` is a DocBin
    of labels to learn before the gold. With `keeps_last`, the dev set chooses no step.
    """
    parts = recipe.parts()
    with config_errors(parts[-1]):
        config = load_config(parts[0])
        for part in parts[1:]:
            config = config.merge(Config().from_disk(part, interpolate=False))
        if not recipe.settings.config:
            _fill_in(config, recipe, words, texts, silver)
        config.setdefault("paths", {}).update(
            {name: (data / f"{name}.spacy").as_posix() for name in ("train", "dev")}
        )
        config.setdefault("system", {})["seed"] = recipe.seed
        _add_divider(config, recipe, book_passages)
        _add_monitor(config, recipe)
        allow_for_unknown_labels(config, data / "train.spacy")
        config = load_model_from_config(config, auto_fill=True).config
        _select_by(config, recipe)
        if keeps_last:  # of equal scores, spaCy keeps the later
            weights = config["training"]["score_weights"]
            weights |= {key: 0.0 for key, weight in weights.items() if weight}
            config["training"]["patience"] = 0
        for key, value in recipe.settings.overrides.items():
            _override(config, key, value)
    return config


def _fill_in(config: Config, recipe: Recipe, words: int, texts: int, silver: Path | None) -> None:
    """Complete the merged parts with the corpus's language and task, and the model's settings."""
    task, settings = recipe.corpus.task, recipe.settings
    components = config["components"]
    head = components[task] = components.pop("head")
    config["nlp"] |= {
        "lang": recipe.corpus.lang,
        "pipeline": [*(name for name in components if name != task), task],
    }
    config["corpora"]["train"] |= {"task": task, "oversample": list(settings.oversample)}
    if settings.mask_names:
        for corpus in ("train", "dev"):
            config["corpora"][corpus]["mask_names"] = True
    if recipe.text_reading:
        is_weighted = recipe.kind.is_fitted_in_one_step(recipe.corpus.task_kind)
        config["corpora"]["train"]["even_books"] = not is_weighted or settings.learner == "mlp"
    if recipe.corpus.tokens == "fine":
        config["initialize"]["before_init"] = {"@callbacks": "fairtrain.FineTokens.v1"}
    if changes := settings.augment.model_dump(exclude_defaults=True):
        config["corpora"]["train"]["augmenter"] = {
            "@augmenters": "fairtrain.Changes.v1",
            "seed": recipe.seed,
            **changes,
            "person_labels": recipe.corpus.person_labels,
        }
    recipe.kind.configure(config, head, recipe.encoder)
    if "encoder" in components:
        config["initialize"]["components"]["encoder"] = {"cache": recipe.cache.as_posix()}
    if head["factory"] == "fairtrain_spans":
        head["nested"] = not recipe.corpus.task_kind.exclusive
    after_silver = config.pop("silver", {})  # a user's copy of the model's config may lack it
    if silver:
        _start_with_silver(config, task, silver, after_silver)
    if head["factory"] == "fairtrain_learner":
        _set_up_learner(config, head, recipe)
    elif not recipe.kind.is_fitted_in_one_step(recipe.corpus.task_kind):
        plan_training(config, recipe, words, texts)


def _start_with_silver(config: Config, task: str, path: Path, settings: Mapping[str, Any]) -> None:
    first: dict[str, Any] = {"silver": path.as_posix()}
    if settings:
        first["silver_steps"] = settings["steps"]
        config["training"]["dropout"] = settings["dropout"]
        config["budget"] |= {key: settings[key] for key in ("learn_rate", "fewest_steps")}
    config["initialize"]["components"][task] = first


def _set_up_learner(config: Config, head: dict[str, Any], recipe: Recipe) -> None:
    task, settings = recipe.corpus.task, recipe.settings
    head["task"] = task
    head["learner"] = settings.learner
    if recipe.corpus.task_kind.pairs:
        for component in config["components"].values():
            component["pairs"] = True
    head["representation"] = head["representation"] or settings.representation
    config["initialize"]["components"][task] = {
        "dev": "${paths.dev}",
        "seed": "${system.seed}",
        "vectors": settings.vectors,
        "most_frequent": settings.most_frequent,
        "mask_names": settings.mask_names,
    }


def _add_divider(config: Config, recipe: Recipe, book_passages: int | None) -> None:
    """Make the pipeline itself read a long text as `annotate` does."""
    corpus, components = recipe.corpus, config.setdefault("components", {})
    if DIVIDER in str(components) or (recipe.settings.config and not book_passages):
        return
    settings: dict[str, Any]
    if reading := recipe.text_reading:
        reader = config.get("corpora", {}).get("train", {}).get("@readers")
        most, pool = book_passages or MOST_PASSAGES, reader == "fairtrain.Corpus.v1"
        settings = divider_config(replace(reading, most_passages=most, pool=pool))
    elif corpus.task_kind.keeps_texts_whole:  # a QA model has its own windows
        return
    elif any(
        "fairtrain" in str(part) for part in components.values() if part["factory"] != FACTORY
    ):
        settings = {"task": corpus.task, "passage_characters": corpus.passage_characters}
    else:  # spaCy's own small network sees only a few words around each, and needs only spaCy
        return
    components |= {"divider": {"factory": DIVIDER, **settings}, "joiner": {"factory": JOINER}}
    config["nlp"]["pipeline"] = ["divider", *config["nlp"].get("pipeline", []), "joiner"]


def _add_monitor(config: Config, recipe: Recipe) -> None:
    components, corpus = config.setdefault("components", {}), recipe.corpus
    name = next(
        (name for name, part in components.items() if part.get("factory") == FACTORY), "monitor"
    )
    monitor = components.setdefault(name, {"factory": FACTORY})
    config["nlp"]["pipeline"] = [
        *(other for other in config["nlp"].get("pipeline", []) if other != name),
        name,
    ]
    if recipe.settings.select == "dev_loss":
        monitor["dev_words"] = 0
    if recipe.settings.select == "worst_group":
        monitor["scorer"] = {
            "@scorers": "fairtrain.GroupScorer.v1",
            "task": corpus.task,
            "groups": list(corpus.groups),
            **recipe.group_scoring,
        }
    training = config.setdefault("training", {})
    training["logger"] = {"@loggers": "fairtrain.Logger.v1", "score": corpus.task_kind.score_key}
    training["before_to_disk"] = training.get("before_to_disk") or {
        "@callbacks": "fairtrain.WithoutMonitor.v1"
    }


def _select_by(config: Config, recipe: Recipe) -> None:
    """Put all the weight on one score, since spaCy blends in each component's defaults."""
    if recipe.settings.config and recipe.settings.select == "score":
        return
    weights = config["training"]["score_weights"]
    weights |= {key: 0.0 for key, weight in weights.items() if weight}
    weights[_SELECTION_KEYS.get(recipe.settings.select, recipe.corpus.task_kind.score_key)] = 1.0


def _override(config: Config, key: str, value: Any) -> None:
    """Set a dotted key, which must exist unless it is the weight of a score."""
    *path, name = key.split(".")
    section: Any = config
    for part in path:
        section = _entry(section, part, key)
    if "score_weights" not in path:
        _entry(section, name, key)
    section[name] = value


def _entry(section: object, name: str, key: str) -> Any:
    entries = section if isinstance(section, Mapping) else {}
    if name not in entries:
        raise unknown(f"setting in {key!r} called", name, entries)
    return entries[name]
