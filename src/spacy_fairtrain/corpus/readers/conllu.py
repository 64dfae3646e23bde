"""CoNLL-U, as Universal Dependencies uses it.

Read line by line, since only three columns matter and an error must name its line.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...errors import unknown
from ...storage.sources import SourceFile
from ..records import Annotation, Record
from ..tag_schemes import ENTITY_TAG
from .base import Format, Priority
from .options import ReadOptions
from .tagged import TaggedText, conllu_head_column, word_per_line

_TAG_COLUMNS = {"upos": 3, "xpos": 4}
_ENTITY_KEYS = ("NER=", "ner=", "NE=", "name=")
_SENTENCE_COMMENTS = ("sent_id", "text", "newpar", "translit")
_DIVIDED = (
    "a written token of several words, as du is of de and le, was divided so that each has its "
    "tag; the scores hold for text that is divided likewise"
)


class _Contraction(NamedTuple):
    """A written token that stands for several words, as "du" does for "de le"."""

    last_word: str
    misc: list[str]
    place: tuple[int, int]


def _read(file: SourceFile, options: ReadOptions, text: TaggedText) -> Iterator[Record]:
    layer = (options.layer or "upos").lower()
    if layer not in _TAG_COLUMNS:
        raise unknown("layer", options.layer, _TAG_COLUMNS, file=file.name)
    contraction: _Contraction | None = None
    for number, line in enumerate(file.lines(), 1):
        line = line.replace("\ufeff", "").strip()
        cells = line.split("\t")
        if not line:
            text.end_sentence()
            contraction = None
        elif line.startswith("#"):
            key, _, value = (part.strip() for part in line[1:].partition("="))
            if key.startswith("newdoc") and text.parts:
                yield from text.finish()
                text = text.following(number)
            if key in ("newdoc id", "newdoc_id"):
                text.record.id = value or text.record.id
            elif value and not text.parts and not key.startswith(_SENTENCE_COMMENTS):
                text.record.meta[key.removeprefix("meta::").removeprefix("newdoc ")] = value
        elif len(cells) != 10 or not re.fullmatch(r"\d+([-.]\d+)?", cells[0]):
            problem = f"The line has {len(cells)} columns."
            remedy = "A word's line needs its number and ten columns in all, separated by tabs."
            text.faults.add(file.error(problem, remedy, number))
        elif "-" in cells[0]:
            contraction = _start_contraction(text, cells, options)
        elif cells[0].isdigit():
            misc = cells[9].split("|")
            ends_contraction = contraction is not None and cells[0] == contraction.last_word
            if contraction and ends_contraction:
                misc += contraction.misc
            if contraction and not options.wants_tags:
                at = contraction.place
            else:
                at = text.add_word(cells[1], "SpaceAfter=No" not in misc)
            if options.wants_spans:
                text.add_tag(_entity_tag(misc), 0, at, number)
            elif options.wants_tags and (tag := cells[_TAG_COLUMNS[layer]]) != "_":
                text.record.annotations.append(Annotation(tag, *at))
            if ends_contraction:
                contraction = None
    yield from text.finish()


def _start_contraction(text: TaggedText, cells: list[str], options: ReadOptions) -> _Contraction:
    """Add the written form to the text, unless each of its words needs a tag of its own."""
    last_word, misc = cells[0].partition("-")[2], cells[9].split("|")
    if options.wants_tags:
        options.ledger.caution(text.file.name, "token", cells[1], _DIVIDED)
        return _Contraction(last_word, misc, (text.length, text.length))
    return _Contraction(last_word, misc, text.add_word(cells[1], "SpaceAfter=No" not in misc))


def _entity_tag(misc: list[str]) -> str:
    for item in misc:
        if item.startswith(_ENTITY_KEYS):
            return item.partition("=")[2]
    return next((item for item in misc if "=" not in item and ENTITY_TAG.fullmatch(item)), "O")


def _recognise(file: SourceFile) -> bool:
    head_column = conllu_head_column(file)
    return head_column is not None and not ENTITY_TAG.fullmatch(head_column)


FORMATS = [
    Format(
        name="conllu",
        read=word_per_line(_read),
        recognise=_recognise,
        priority=Priority.SYNTAX,
        suffixes=(".conllu",),
        settings=("layer",),
    )
]
