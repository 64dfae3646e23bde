"""The options for a language model, which `audit` and `prompt` share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

from .options import pairs_in, section

OPTIONS = ("address", "instructions", "max-requests", "max-characters", "parallel", "replies")


def add_language_model(parser: ArgumentParser) -> tuple[Callable[..., Any], Callable[..., Any]]:
    add, add_repeated = section(parser, "a language model")
    add("address", "URL", "its OpenAI-compatible address, such as http://localhost:11434/v1")
    add("instructions", "TEXT", "what its prompt should say beside the codebook")
    add("max-requests", "N", "send nothing if more are needed (default: 1000)", type=int)
    add("max-characters", "N", "per request (default: 2000 for spans, 6000 for classes)", type=int)
    add("parallel", "N", "how many requests to send at once (default: 1)", type=int)
    add_repeated("parameter", "NAME=VALUE", "a further field of each request; null takes one out")
    add("replies", "DIR", "where every reply is kept (default: model-replies)")
    return add, add_repeated


def language_model_keys(args: Namespace) -> dict[str, Any]:
    """Return the options that were given, as keys of the section `language_model`."""
    names = [option.replace("-", "_") for option in OPTIONS]
    keys = {name: getattr(args, name) for name in names}
    keys["parameters"] = pairs_in(args.parameter, "parameter") or None
    return {name: value for name, value in keys.items() if value is not None}
