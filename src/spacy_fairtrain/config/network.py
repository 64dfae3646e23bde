"""The corpus file's section `network`."""

from typing import TYPE_CHECKING, Literal

from .validation import Section

if TYPE_CHECKING:
    from .corpus_file import CorpusFile


class Network(Section):
    """Which names count as occurring together, and which field dates them."""

    within: Literal["passage", "document"] | None = None
    date: str | None = None


def within_of(corpus: "CorpusFile") -> Literal["passage", "document"]:
    """Return the setting or else, of the two, the larger on which errors can be measured.

    Of a pool, people annotate passages and no whole document.
    """
    has_passages_alone = bool(corpus.pool) and not corpus.sources()
    return corpus.network.within or ("passage" if has_passages_alone else "document")
