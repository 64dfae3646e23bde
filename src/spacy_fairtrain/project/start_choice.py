"""The starting model that `fairtrain init` chooses for a language, and what it says of it."""

from spacy.util import is_package

from ..config.corpus_file import CorpusFile
from ..corpus.codebook import named_labels
from ..encoders.catalogue import ENGLISH_RECOGNISER, LISTINGS, with_size
from ..predictors.start import starting_model

_FOR_ANY_LANGUAGE = "xx_ent_wiki_sm"


def choose_start(lang: str) -> tuple[str, str]:
    """Return the value for `start`, and what to say. Nothing is downloaded or installed."""
    if lang == "en":
        return ENGLISH_RECOGNISER, (
            f"The starting model is {with_size(ENGLISH_RECOGNISER)}, which is downloaded when it "
            "is first needed. To do without it, set `start: none` in the corpus file."
        )
    sizes = (f"{lang}_core_news_{size}" for size in ("md", "lg", "sm"))
    if installed := next(filter(is_package, [*sizes, _FOR_ANY_LANGUAGE]), None):
        return installed, (
            f"The starting model is spaCy's {with_size(installed)}. To do without it, set "
            "`start: none` in the corpus file."
        )
    best = own if (own := f"{lang}_core_news_md") in LISTINGS else _FOR_ANY_LANGUAGE
    return "none", (
        "No starting model is installed for this language, so there are no names before you have "
        f"annotated. spaCy's {with_size(best)} would give them. For that, run `python -m spacy "
        f"download {best}`, and set `start: {best}` in the corpus file."
    )


def describe_start(corpus: CorpusFile) -> str:
    """Say what the user's own choice will give. It stops at one that cannot be had."""
    start = starting_model(corpus) if corpus.start else None
    if start is None:
        return ""
    names = " and ".join(with_size(member.name) for member in start.members)
    on_labels = start.describe_labels() if named_labels(corpus) else ""
    return f"The starting model is {names}. {on_labels}".strip()
