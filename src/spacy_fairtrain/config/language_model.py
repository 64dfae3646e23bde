"""The settings of a language model: where it answers, and how much may be asked of it."""

from typing import Any
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from .validation import Section, json_or_text

_EXAMPLE = "http://localhost:11434/v1"
_OURS_TO_SET = ("model", "messages", "stream", "n")


class LanguageModelSettings(Section):
    address: str
    model: str = Field(min_length=1)
    instructions: str = ""
    """What the prompt should say beside the codebook."""
    max_requests: int = Field(default=1000, ge=0)
    max_characters: int | None = Field(default=None, ge=100)
    """The most of a text that one request holds. None leaves it to the task."""
    parallel: int = Field(default=1, ge=1, le=64)
    parameters: dict[str, Any] = {}
    """Further fields of each request. None takes one out."""
    replies: str = Field(default="model-replies", min_length=1)
    """The folder in which every reply is kept."""

    @property
    def deciding(self) -> dict[str, Any]:
        """Those of the settings that can change a reply."""
        return self.model_dump(exclude={"max_requests", "parallel"})

    @field_validator("address")
    @classmethod
    def _plain_address(cls, address: str) -> str:
        # No message repeats the address, which may hold a password.
        try:
            parts = urlsplit(address.strip())
            is_whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_whole = False
        if not is_whole:
            raise ValueError(f"Write it in full, with http:// or https://, as in {_EXAMPLE}")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError(
                "It may hold no password and nothing after a ? or #. A key comes from the "
                "environment."
            )
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        return f"{parts.scheme}://{parts.netloc.lower()}{path}"

    @field_validator("parameters")
    @classmethod
    def _typed_parameters(cls, parameters: dict[str, Any]) -> dict[str, Any]:
        for name in parameters:
            if name in _OURS_TO_SET:
                raise ValueError(f"{name!r} cannot be set here.")
            if name.lower().replace("-", "_") in ("api_key", "key", "authorization"):
                raise ValueError("A key comes from the environment, and is written nowhere.")
        return {name: json_or_text(value) for name, value in parameters.items()}
