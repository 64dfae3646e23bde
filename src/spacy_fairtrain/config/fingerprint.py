"""Settings as plain data for a digest, such that a new key leaves older digests as they were."""

from collections.abc import Collection
from typing import Any

from pydantic import BaseModel

# Step records of format version 1 digest these keys whatever their values. Never add to them:
# any later key counts only where it departs from its default.
_FIRST_KEYS = {
    "CorpusFile": (
        "source task lang tokens format encoding decimal text label id sheet layer offsets "
        "elements reading labels metadata derive only unit groups passage_characters title credit "
        "licence note split intersections reference mention_groups positive person_labels "
        "matching epsilon"
    ),
    "Metadata": "table sheet key match filename header",
    "Derived": "source map bins",
    "MentionGroups": "words attribute labels",
    "Split": "train dev test column",
    "Changes": "names pairs ocr old_spelling",
    "Training": (
        "model config encoder representation vectors learner select epochs oversample augment "
        "overrides"
    ),
}


def fingerprint(settings: Any, keys: Collection[str] | None = None) -> Any:
    """Return the settings, or only those of `keys`, as dicts and lists."""
    if isinstance(settings, dict):
        return {name: fingerprint(value) for name, value in settings.items()}
    if not isinstance(settings, BaseModel):
        return settings
    first_keys = _FIRST_KEYS.get(type(settings).__name__, "").split()
    counted = {}
    for name, field in type(settings).model_fields.items():
        value = getattr(settings, name)
        if (keys is None or name in keys) and (name in first_keys or value != field.default):
            counted[name] = fingerprint(value)
    return counted
