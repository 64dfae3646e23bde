"""The tokenizer that conversion and the model share."""

import re
from collections.abc import Callable

import spacy
from spacy.language import Language
from spacy.tokenizer import Tokenizer

from ..errors import InputError
from ..spacy_internals import remember_more_words

_PUNCTUATION = r"[!-/:-@\[-`{-~¡§«¬»¿\u2010-\u2027\u2030-\u205e]"


def blank_language(lang: str, tokens: str = "language") -> Language:
    try:
        nlp = spacy.blank(lang)
    except ImportError as error:
        remedy = "Use a code such as en, de or fr, or xx for any language."
        raise InputError(
            f"The language {lang!r} cannot be loaded: {str(error).splitlines()[0]}", remedy
        ) from None
    if tokens == "fine" and not isinstance(nlp.tokenizer, Tokenizer):
        raise InputError(
            f"`tokens: fine` divides at spaces and punctuation, which does not suit {lang!r}.",
            "Leave it out: this language has a tokenizer of its own.",
        )
    return remember_more_words(use_fine_tokens(nlp) if tokens == "fine" else nlp)


def use_fine_tokens(nlp: Language) -> Language:
    """Make each punctuation mark a token. This is spaCy's own class, so a saved model keeps it."""
    nlp.tokenizer = Tokenizer(
        nlp.vocab,
        prefix_search=re.compile(f"^{_PUNCTUATION}").search,
        suffix_search=re.compile(f"{_PUNCTUATION}$").search,
        infix_finditer=re.compile(_PUNCTUATION).finditer,
    )
    return nlp


def fine_tokens_callback() -> Callable[[Language], Language]:
    return use_fine_tokens
