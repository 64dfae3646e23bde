"""The methods on the model: what it is, and what it learnt from."""

import json
from collections.abc import Mapping
from typing import Any

from ...models import all_model_kinds
from ...models.base import describe_network
from ..subject import in_words
from .events import Events, Section

section = Section()

_AUGMENTATIONS = {
    "names": "other names",
    "pairs": "swapped words",
    "old_spelling": "old spellings at a rate of {}",
    "ocr": "simulated OCR errors at a rate of {}",
}


@section.tells("training.model")
def _model(name: str, events: Events) -> str:
    settings = events.get("training.settings") | {"tuned": "training.tuned" in events}
    if kind := all_model_kinds().get(name):
        encoder = events.get("training.encoder")
        if commit := events.get("training.encoder_revision"):
            encoder = f"{encoder} (revision {commit})"
        model = kind.describe(events.task, settings, encoder)
    else:
        model = describe_network("trained from our own configuration", settings)
    selections = {fold["settings"]["select"] for fold in events.get("scores.folds", [])}
    which = "The first fold's model" if len(selections) > 1 else "The model"
    return (
        f"{which} (seed {events.get('training.seed', 0)}), in spaCy "
        f"{events.get('training.versions')['spacy']} (Honnibal et al. 2020), was {model}."
    )


@section.tells("training.precision")
def _precision(precision: str, _: Events) -> str:
    return "The encoder was quantised to 8-bit integers." if precision == "int8" else ""


@section.tells("training.silver")
def _silver(silver: Mapping[str, Any], events: Events) -> str:
    which = "the first fold's model" if "scores.folds" in events else "it"
    return (
        f"Before our annotations, {which} learnt from {silver['words']:,} words outside the test "
        f"and development units, as labelled by {silver['start']}."
    )


@section.tells("training.settings")
def _settings(settings: Mapping[str, Any], _: Events) -> str:
    sentences = []
    if settings.get("mask_names"):
        sentences.append("Words that are capitalised within a sentence were masked as names.")
    if fields := settings["oversample"]:
        sentences.append(f"The training set was oversampled by {in_words(fields)}.")
    overrides = settings.get("overrides", {})
    if (epochs := settings.get("epochs")) and "training.max_steps" not in overrides:
        sentences.append(f"Training was limited to {epochs:g} epoch{'s' * (epochs != 1)}.")
    if overrides:
        changes = [f"{key} = {json.dumps(value)}" for key, value in overrides.items()]
        sentences.append(f"We departed from its usual configuration in {in_words(changes)}.")
    return " ".join(sentences)


@section.tells("training.augmenter")
def _augmentation(changes: Mapping[str, Any], _: Events) -> str:
    made = [text.format(changes[key]) for key, text in _AUGMENTATIONS.items() if changes.get(key)]
    if not made:
        return ""
    return f"The model was also trained on copies of the training texts with {in_words(made)}."


@section.tells("scores.baseline")
def _baseline(baseline: Mapping[str, Any], _: Events) -> str:
    return f"We compared it with a trivial baseline: {baseline['description']}."


@section.tells("scores.start")
def _start(start: Mapping[str, Any], _: Events) -> str:
    return f"We also scored the starting model alone ({start['name']}) on the test set."


section.tells("about.language_model")(lambda description, _: description)
