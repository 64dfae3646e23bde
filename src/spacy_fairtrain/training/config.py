"""Assembling a complete spaCy config from a task's part, a model's part and the corpus's size."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from confection import ConfigValidationError
from spacy.util import load_config, load_model_from_config
from thinc.api import Config

from ..components.pretrained import load_part
from ..corpus.fingerprint import fingerprint
from ..corpus.settings import CorpusFile, Training
from ..errors import InputError, unknown
from ..files import digest_path
from ..tasks import DOCUMENT_TASKS, SCORE_KEYS
from ..template import template_root
from .monitor import FACTORY

MODELS = ("cnn", "linear", "frozen", "transformer")
ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_WORD_ENCODER = "FacebookAI/xlm-roberta-base"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_SELECTION_KEYS = {"dev_loss": "negative_dev_loss", "worst_group": "worst_group_score"}
_TEXTS_PER_BATCH = 16


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """All that decides a model, apart from the data."""

    corpus: CorpusFile
    settings: Training
    seed: int = 0
    gpu_id: int = -1
    configs: Path = Path("configs")
    cache: Path = Path("training/.cache")

    @property
    def encoder(self) -> str:
        """The larger multilingual one is better on words, but too slow to fine-tune on a CPU."""
        on_words = self.settings.model == "frozen" and self.corpus.task not in DOCUMENT_TASKS
        multilingual = MULTILINGUAL_WORD_ENCODER if on_words else MULTILINGUAL_ENCODER
        return self.settings.encoder or (
            ENGLISH_ENCODER if self.corpus.lang == "en" else multilingual
        )

    @property
    def group_scoring(self) -> dict[str, Any]:
        """The settings of the audit that selection on the worst group follows, if any is set."""
        return self.corpus.model_dump(include={"matching", "positive"}, exclude_defaults=True)

    def fingerprint(self) -> list[object]:
        """Changes whenever the model would. The reference groups and the band play no part."""
        settings = self.settings
        files = [
            *self.parts(),
            settings.encoder,
            settings.vectors,
            settings.augment.names,
            settings.augment.pairs,
        ]
        keys = {"task", "lang", "tokens", "passage_characters"}
        if settings.select == "worst_group":
            keys |= {"groups", *self.group_scoring}
        keys |= {"person_labels"} if settings.augment.names else set()
        digests = [digest_path(Path(file)) for file in files if file]
        return [
            fingerprint(self.corpus, keys),
            fingerprint(settings),
            self.seed,
            self.gpu_id,
            digests,
        ]

    def parts(self) -> list[Path]:
        """The config files to merge, in order."""
        if self.settings.config:
            return [Path(self.settings.config)]
        task, model = self.corpus.task, self.settings.model
        if task in DOCUMENT_TASKS and model in ("linear", "frozen"):
            names = ["tasks/learner", *(["models/frozen-pooled"] if model == "frozen" else [])]
        else:
            spans = task == "spancat" or (task == "ner" and model != "cnn")
            names = [f"tasks/{'spans' if spans else task}", f"models/{model}"]
        return [self._part(name) for name in ("base", *names)]

    def _part(self, name: str) -> Path:
        """Find a config part in the project or, as an older project may lack it, the package."""
        own = self.configs / f"{name}.cfg"
        return own if own.exists() else template_root() / "configs" / f"{name}.cfg"


def model_settings(corpus: CorpusFile, name: str) -> tuple[str, Training]:
    """A model's name and settings. "default" is the corpus file's choice, or else the task's."""
    usual = corpus.training.model or ("linear" if corpus.task in DOCUMENT_TASKS else "cnn")
    if name == "default":
        name = "custom" if corpus.training.config else usual
    elif name not in (*MODELS, *corpus.models, *(["custom"] if corpus.training.config else [])):
        raise unknown("model", name, (*MODELS, *corpus.models))
    if name == "compare":
        raise InputError("`compare` cannot name a model: that folder holds the comparison.")
    own = corpus.models.get(name, Training())
    changes = {key: getattr(own, key) for key in own.model_fields_set}
    inherited = {"model": name if name in MODELS else usual} | (
        {} if name == "custom" else {"config": None}
    )
    overrides = {"overrides": corpus.training.overrides | own.overrides}
    settings = corpus.training.model_copy(update=inherited | changes | overrides)
    if settings.model == "linear" and corpus.task not in DOCUMENT_TASKS and not settings.config:
        raise InputError(
            f"The model `linear` judges whole texts, and cannot do {corpus.task}.",
            "Choose cnn, frozen or transformer.",
        )
    if settings.select == "worst_group" and not corpus.groups:
        raise InputError("`select: worst_group` needs `groups` in the corpus file.")
    return name, settings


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


def assemble_config(recipe: Recipe, data: Path, *, words: int, texts: int) -> Config:
    """`data` holds train.spacy and dev.spacy. `words` and `texts` count the training set."""
    parts = recipe.parts()
    with config_errors(parts[-1]):
        config = load_config(parts[0])
        for part in parts[1:]:
            config = config.merge(Config().from_disk(part, interpolate=False))
        if not recipe.settings.config:
            _fill_in(config, recipe, words, texts)
        config.setdefault("paths", {}).update(
            {name: (data / f"{name}.spacy").as_posix() for name in ("train", "dev")}
        )
        config.setdefault("system", {})["seed"] = recipe.seed
        _add_monitor(config, recipe)
        config = load_model_from_config(config, auto_fill=True).config
        _select_by(config, recipe)
        for key, value in recipe.settings.overrides.items():
            _override(config, key, value)
    return config


def _fill_in(config: Config, recipe: Recipe, words: int, texts: int) -> None:
    task, settings = recipe.corpus.task, recipe.settings
    components = config["components"]
    head = components[task] = components.pop("head")
    config["nlp"] |= {
        "lang": recipe.corpus.lang,
        "pipeline": [*(name for name in components if name != task), task],
    }
    config["corpora"]["train"] |= {"task": task, "oversample": list(settings.oversample)}
    if recipe.corpus.tokens == "fine":
        config["initialize"]["before_init"] = {"@callbacks": "fairtrain.FineTokens.v1"}
    if changes := settings.augment.model_dump(exclude_defaults=True):
        labels = {"person_labels": recipe.corpus.person_labels}
        config["corpora"]["train"]["augmenter"] = {
            "@augmenters": "fairtrain.Changes.v1",
            "seed": recipe.seed,
            **changes,
            **labels,
        }
    if "encoder" in components:
        components["encoder"]["encoder"] = recipe.encoder
        config["initialize"]["components"]["encoder"] = {"cache": recipe.cache.as_posix()}
    if head["factory"] == "fairtrain_learner":
        head |= {
            "task": task,
            "learner": settings.learner,
            "representation": head["representation"] or settings.representation,
        }
        config["initialize"]["components"][task] = {
            "dev": "${paths.dev}",
            "seed": "${system.seed}",
            "vectors": settings.vectors,
        }
        return
    if head["factory"] == "fairtrain_spans":
        head["nested"] = task == "spancat"
    if settings.model in ("frozen", "transformer"):
        width = load_part("AutoConfig", recipe.encoder).hidden_size
        if settings.model == "frozen":
            head["model"]["tok2vec"]["input_width"] = 3 * width
        else:
            components["transformer"]["model"]["name"] = recipe.encoder
            config["budget"]["learn_rate"] *= (
                min(1, 384 / width) ** 1.5
            )  # wider encoders need smaller steps
            if "boost" in head["model"]:
                head["model"]["boost"] = 2e-3 / config["budget"]["learn_rate"]
    _plan(config, recipe, words, texts)


def _plan(config: Config, recipe: Recipe, words: int, texts: int) -> None:
    """Set the length of training from the [budget] section and the size of the corpus."""
    budget = config.pop("budget")
    batch = min(budget["batch_words"], max(50, words // 20))
    if recipe.corpus.task in DOCUMENT_TASKS:
        batch = min(_TEXTS_PER_BATCH * words // texts, 4 * budget["batch_words"])
    per_epoch = min(texts, words / batch)
    if recipe.settings.epochs:
        steps = recipe.settings.epochs * per_epoch
    else:
        epochs = min(budget["epochs"], max(1, budget["most_words"] / words))
        steps = max(epochs * per_epoch, budget["fewest_steps"])

    def overridden(name: str) -> int:
        """The schedule and the patience follow a length or frequency that the user sets."""
        value = recipe.settings.overrides.get(f"training.{name}")
        return max(0, value) if isinstance(value, int) else 0

    steps, evaluations = overridden("max_steps") or steps, budget["evaluations"]
    frequency = overridden("eval_frequency") or math.ceil(steps / evaluations)
    total = overridden("max_steps") or frequency * math.ceil(steps / frequency)
    training = config["training"]
    training |= {
        "max_steps": total,
        "eval_frequency": frequency,
        "patience": frequency * math.ceil(evaluations / 2),
    }
    training["batcher"]["size"] = batch
    schedule = {
        "initial_rate": budget["learn_rate"],
        "warmup_steps": max(1, total // 20),
        "total_steps": total + 1,
    }
    training["optimizer"]["learn_rate"] = {"@schedules": "warmup_linear.v1", **schedule}
    # A forward pass costs a third to a half of a training pass, so this adds under a tenth.
    # A small corpus pays more, since the loss of a handful of texts would mislead.
    sample = round(0.08 * frequency * batch)
    least = max(2000, 25 * words // texts) if recipe.corpus.task in DOCUMENT_TASKS else 2000
    config["components"]["monitor"] = {
        "factory": FACTORY,
        "train_words": max(sample, least),
        "dev_words": max(sample, 2 * least),
    }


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
    training["logger"] = {"@loggers": "fairtrain.Logger.v1", "score": SCORE_KEYS[corpus.task]}
    training["before_to_disk"] = training.get("before_to_disk") or {
        "@callbacks": "fairtrain.WithoutMonitor.v1"
    }


def _select_by(config: Config, recipe: Recipe) -> None:
    """spaCy blends in each component's default weights, so all but one are set to zero."""
    if recipe.settings.config and recipe.settings.select == "score":
        return
    weights = config["training"]["score_weights"]
    weights |= {key: 0.0 for key, weight in weights.items() if weight}
    weights[_SELECTION_KEYS.get(recipe.settings.select, SCORE_KEYS[recipe.corpus.task])] = 1.0


def _override(config: Config, key: str, value: Any) -> None:
    *sections, name = key.split(".")
    section: Any = config
    for part in [*sections, name]:
        if not isinstance(section, Mapping) or (
            part not in section and "score_weights" not in sections
        ):
            raise unknown(
                f"setting in {key!r} called", part, section if isinstance(section, Mapping) else []
            )
        parent, section = section, section.get(part)
    parent[name] = value  # type: ignore[index]
