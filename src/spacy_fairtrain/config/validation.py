"""Parsing and checking settings, with errors that name the key and its line."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from ..errors import InputError, unknown

S = TypeVar("S", bound=BaseModel)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data:
            if key not in keys:
                raise unknown("key", key, keys)
        return {key: value for key, value in data.items() if value is not None}


class _Loader(yaml.SafeLoader):
    """Keeps every value as typed: to YAML, the language `no` is false and the label 007 is 7."""

    yaml_implicit_resolvers = {
        first: [resolver for resolver in resolvers if resolver[0].endswith(":null")]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [str(key.value) for key, _ in node.value]
        for position, (key, _) in enumerate(node.value):
            if keys[position] in keys[:position]:
                raise yaml.MarkedYAMLError(
                    problem=f"{key.value!r} is set twice", problem_mark=key.start_mark
                )
        return super().construct_mapping(node, deep)


def parse_yaml(text: str, path: Path) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = f"The YAML cannot be read: {getattr(error, 'problem', error)}."
        remedy = "Indent with spaces, and put single quotes around a value with : # * or \\ in it."
        raise InputError(problem, remedy, file=path, line=mark.line + 1 if mark else None) from None


def validated(section: type[S], data: object, file: Path | None = None, text: str = "") -> S:
    """Check settings. An error names the key and, given the file's `text`, its line."""
    try:
        return section.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        keys = [str(key) for key in first["loc"] if re.fullmatch(r"[\w .-]+", str(key))]
        problem = (
            first["msg"].removeprefix("Value error, ").replace("Field required", "It is missing")
        )
        unknown_name = getattr(first.get("ctx", {}).get("error"), "unknown_name", None)
        line = _line_of_key(text, unknown_name) or _line_of_key(text, keys[-1] if keys else None)
        place = f"`{'.'.join(keys)}`: " if keys else ""
        raise InputError(f"{place}{problem.rstrip('.')}.", file=file, line=line) from None


def json_or_text(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: json_or_text(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [json_or_text(inner) for inner in value]
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value


def _line_of_key(text: str, key: str | None) -> int | None:
    found = re.search(rf"(?m)^[^#\n]*\b{re.escape(key)}\s*:", text) if key else None
    return text.count("\n", 0, found.start()) + 1 if found else None
