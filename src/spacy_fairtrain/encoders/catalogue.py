"""What the user is told of a pretrained model before it is downloaded or run."""

from typing import NamedTuple

from ..display.formatting import duration
from .hub import is_downloaded

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ROBERTA = "FacebookAI/roberta-base"
XLM_R = "FacebookAI/xlm-roberta-base"
ENGLISH_RECOGNISER = "dslim/bert-base-NER"


class Listing(NamedTuple):
    megabytes: int
    licence: str
    words_per_second: int
    """On one core of a processor without VNNI, which is at the slow end of today's laptops."""


LISTINGS = {
    MINILM: Listing(90, "Apache 2.0", 3500),
    MULTILINGUAL_MINILM: Listing(470, "Apache 2.0", 1400),
    ROBERTA: Listing(500, "MIT", 550),
    XLM_R: Listing(1100, "MIT", 450),
    ENGLISH_RECOGNISER: Listing(430, "MIT", 500),
    "de_core_news_md": Listing(60, "MIT", 5000),
    "es_core_news_md": Listing(50, "GPL 3.0", 5000),
    "fr_core_news_md": Listing(70, "LGPL-LR", 5000),
    "it_core_news_md": Listing(50, "CC BY-NC-SA 3.0", 5000),
    "nl_core_news_md": Listing(60, "CC BY-SA 4.0", 5000),
    "pt_core_news_md": Listing(50, "CC BY-SA 4.0", 5000),
    "xx_ent_wiki_sm": Listing(40, "MIT", 10_000),
}


def with_size(name: str) -> str:
    """Name a model, with its size and licence if they are known."""
    known = LISTINGS.get(name)
    return f"{name} ({known.megabytes:,} MB, licence {known.licence})" if known else name


def reading_time(name: str, words: int) -> str:
    """Say how long a model takes for so many words on one core, or nothing if that is unknown."""
    known = LISTINGS.get(name)
    return duration(words / known.words_per_second) if known else ""


def download_notice(name: str) -> str:
    """Say that one of our defaults is about to be downloaded, if it is."""
    if name not in LISTINGS or "/" not in name or is_downloaded(name):
        return ""
    return f"Downloading {with_size(name)} from Hugging Face, once."
