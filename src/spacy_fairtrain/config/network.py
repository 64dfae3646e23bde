"""The corpus file's section `network`."""

from typing import Literal

from .validation import Section


class Network(Section):
    """Which names count as occurring together."""

    within: Literal["passage", "document"] = "document"
