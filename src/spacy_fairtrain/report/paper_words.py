"""A message to the user, as a paper can quote it."""

import re

from ..messages import Message

_ADVICE = re.compile(r"`| --\w|^--|\?$|^(Annotate|Choose|Give|Merge|Name|Run|Set|Use|If|To) ")
_FOR_A_PAPER = {"shares_missed": "The sets could not be given the sizes that were planned."}
"""Warnings whose fact and advice are in one sentence."""


def as_fact(warning: Message) -> str:
    """Keep what a warning reports, without its capitals and its advice to the user."""
    text = _FOR_A_PAPER.get(warning.code, re.sub(r"^(WARNING|Leak): ", "", warning.text))
    text = re.sub(r", as `\w+` says,", ",", text)
    text = re.sub(r"\b(1 (?:\w+ )?\w+)\(s\)", r"\1", text).replace("(s)", "s")
    first, *others = re.split(r"(?<=[.?]) (?=[A-Z-])", text)
    text = " ".join([first, *(each for each in others if not _ADVICE.search(each))])
    return text[:1].upper() + text[1:]
