"""All that decides a model, apart from its data."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from spacy.tokens import Doc

from ..components.long_texts import TextReading
from ..config.corpus_file import CorpusFile, Training
from ..config.fingerprint import fingerprint
from ..errors import InputError, unknown
from ..models import ModelKind, all_model_kinds
from ..models.frozen import Quick
from ..predictors.start import start_fingerprint
from ..storage.files import digest, digest_path
from ..storage.template import template_root
from ..storage.versions import training_digest

CUSTOM = "custom"
"""The name of the model that `training.config` describes."""


class Unlabelled(Protocol):
    """Texts that nobody has annotated, for the starting model to label."""

    def passages(self, held_out: Sequence[Doc]) -> list[str]:
        """List passages in a random order, without any that would give a held-out Doc away."""

    def fingerprint(self) -> object:
        """Return plain data that change with the passages."""


@dataclass(frozen=True, kw_only=True)
class Recipe:
    corpus: CorpusFile
    settings: Training
    seed: int = 0
    gpu_id: int = -1
    configs: Path = Path("configs")
    cache: Path = Path("training/.cache")
    needs_probabilities: bool = False
    """Whether to take the task's other component, where the usual one gives no probabilities."""
    unlabelled: Unlabelled | None = None
    """The texts for silver labels. Without them, the training set's own serve."""

    @property
    def kind(self) -> ModelKind:
        return all_model_kinds()[self.settings.model or self.corpus.task_kind.default_model]

    @property
    def encoder(self) -> str:
        default = self.kind.default_encoder(self.corpus.task_kind, self.corpus.lang)
        return self.settings.encoder or default

    @property
    def text_reading(self) -> TextReading | None:
        """How a model that judges whole texts reads a long one. None for any other model."""
        task = self.corpus.task_kind
        if task.level != "text":
            return None
        masks, paratext = self.settings.mask_names, self.corpus.paratext
        return TextReading(task=task.name, mask_names=masks, pairs=task.pairs, paratext=paratext)

    @property
    def has_frozen_encoder(self) -> bool:
        return self.kind.caches_embeddings and not self.settings.config

    @property
    def learns_silver(self) -> bool:
        """Whether the model learns the starting model's labels before the gold."""
        finds_spans = not self.corpus.task_kind.has_classes
        return bool(self.corpus.start) and finds_spans and self.has_frozen_encoder

    @property
    def group_scoring(self) -> dict[str, Any]:
        """The settings of the audit that selection on the worst group follows, if any is set."""
        return self.corpus.model_dump(include={"matching", "positive"}, exclude_defaults=True)

    def require_learning(self, step: str) -> None:
        """Refuse a step that trains in several ways, for a model that is used as it is."""
        if not self.kind.learns and not self.settings.config:
            kinds, task = all_model_kinds().values(), self.corpus.task_kind
            other = next(kind.name for kind in kinds if kind.learns and kind.supports(task))
            raise InputError(
                f"`{step}` is for a model that learns, and `{self.kind.name}` is used as it is.",
                f"Add: --model {other}",
            )

    def fingerprint(self) -> list[object]:
        """Return plain data that change with any of the user's settings for the model."""
        settings, pool = self.settings, self.unlabelled
        keys = {"task", "lang", "tokens", "passage_characters", "paratext"}
        if settings.select == "worst_group":
            keys |= {"groups", *self.group_scoring}
        if settings.augment.names:
            keys.add("person_labels")
        word_lists = (settings.augment.names, settings.augment.pairs)
        own_parts = [part for part in self.parts() if not self._is_packaged(part)]
        files = (*own_parts, settings.encoder, settings.vectors, *word_lists)
        digests = [digest_path(Path(file)) for file in files if file]
        return [
            fingerprint(self.corpus, keys),
            fingerprint(settings),
            self.seed,
            self.gpu_id,
            digests,
            *([start_fingerprint(self.corpus)] if self.learns_silver else []),
            *([pool.fingerprint()] if pool else []),
        ]

    def code(self) -> str:
        """Digest our share in the model: the training code and the packaged config parts."""
        packaged = [digest_path(part) for part in self.parts() if self._is_packaged(part)]
        return digest(training_digest(), packaged)

    def _is_packaged(self, part: Path) -> bool:
        return not self.settings.config and part.is_relative_to(template_root())

    def parts(self) -> list[Path]:
        """List the config files to merge, in order."""
        if self.settings.config:
            return [Path(self.settings.config)]
        task = self.corpus.task_kind
        names = ["base", *self.kind.config_parts(task)]
        if self.needs_probabilities and task.encoder_config_part:
            usual, other = f"tasks/{task.config_part}", f"tasks/{task.encoder_config_part}"
            names = [other if name == usual else name for name in names]
        return [self._part(f"{name}.cfg") for name in names]

    def _part(self, name: str) -> Path:
        own = self.configs / name
        return own if own.exists() else template_root() / "configs" / name


def model_settings(
    corpus: CorpusFile, name: str, extra: Training | None = None
) -> tuple[str, Training]:
    """Return a model's name and settings. "default" is the corpus file's choice, or the task's.

    The keys that are set in `extra` take the place of the corpus file's.
    """
    kinds, shared = all_model_kinds(), corpus.training
    usual = shared.model or corpus.task_kind.default_model
    if name == "default":
        name = CUSTOM if shared.config else usual
    elif name not in (*kinds, *corpus.models) and not (name == CUSTOM and shared.config):
        raise unknown("model", name, (*kinds, *corpus.models))
    if name == "compare":
        raise InputError("`compare` cannot name a model: that folder holds the comparison.")
    own = corpus.models.get(name, Training())
    # A corpus file may have given the name to a model of its own before it was a kind's.
    is_a_kind = name in kinds and not (name == Quick.name and name in corpus.models)
    changes: dict[str, Any] = {"model": name if is_a_kind else usual}
    if name != CUSTOM:
        changes["config"] = None
    overrides = shared.overrides
    for layer in (own, extra or Training()):
        changes |= {key: getattr(layer, key) for key in layer.model_fields_set}
        overrides = overrides | layer.overrides
    changes["overrides"] = overrides
    settings = shared.model_copy(update=changes)
    _check(settings, corpus)
    return name, settings


def _check(settings: Training, corpus: CorpusFile) -> None:
    suitable = [kind.name for kind in all_model_kinds().values() if kind.supports(corpus.task_kind)]
    if settings.model not in suitable and not settings.config:
        on_pairs = " on pairs of texts" if corpus.task_kind.pairs else ""
        problem = f"The model `{settings.model}` cannot do {corpus.task}{on_pairs}."
        raise InputError(problem, f"Choose from: {', '.join(suitable)}.")
    for key in () if settings.config else all_model_kinds()[str(settings.model)].unused_settings:
        if getattr(settings, key) != getattr(Training(), key):
            problem = f"`{key}` has no effect on the model `{settings.model}`."
            raise InputError(problem, "Leave it out, or give it to one model under `models`.")
    if settings.mask_names and (not corpus.task_kind.takes("mask_names") or settings.config):
        raise InputError("`mask_names` is for whole texts, and for the built-in models.")
    sets_most_frequent = settings.most_frequent != Training().most_frequent
    if sets_most_frequent and settings.representation != "frequent_words":
        raise InputError("`most_frequent` needs `representation: frequent_words`.")
    if settings.select == "worst_group" and not corpus.groups:
        raise InputError("`select: worst_group` needs `groups` in the corpus file.")
