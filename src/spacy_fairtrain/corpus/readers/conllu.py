"""CoNLL-U, as Universal Dependencies uses it.

Read line by line, since only three columns matter and an error must name its line.
"""

import re
from collections.abc import Iterator

from ...errors import unknown
from ..records import Annotation, Record
from ..sources import SourceFile
from .options import ReadOptions
from .tagged import ENTITY_TAG, start_text

_TAG_COLUMNS = {"upos": 3, "xpos": 4}
_ENTITY_KEYS = ("NER=", "ner=", "NE=", "name=")
_SENTENCE_COMMENTS = ("sent_id", "text", "newpar", "translit")


def read(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    layer = (options.layer or "upos").lower()
    if layer not in _TAG_COLUMNS:
        raise unknown("layer", options.layer, _TAG_COLUMNS, file=file.name)
    count, contracted_until, contraction_misc = 1, "", [""]
    text = start_text(file, count, 1)
    for number, line in enumerate(file.lines(), 1):
        if line.isspace():
            text.end_sentence()
            continue
        if line.startswith("#"):
            key, _, value = (part.strip() for part in line[1:].partition("="))
            if key.startswith("newdoc") and text.parts:
                yield from text.finish()
                count += 1
                text = start_text(file, count, number)
            if key in ("newdoc id", "newdoc_id"):
                text.record.id = value or text.record.id
            elif value and not text.parts and not key.startswith(_SENTENCE_COMMENTS):
                text.record.meta[key.removeprefix("meta::").removeprefix("newdoc ")] = value
            continue
        cells = line.strip().split("\t")
        if len(cells) != 10 or not re.fullmatch(r"\d+([-.]\d+)?", cells[0]):
            problem = "A word's line needs its number and ten columns in all, separated by tabs."
            raise file.error(problem, f"This one has {len(cells)}.", number)
        misc = cells[9].split("|")
        if "-" in cells[0]:
            contracted_until, contraction_misc = cells[0].partition("-")[2], misc
        if not cells[0].isdigit():
            continue
        if cells[0] == contracted_until:
            misc, contracted_until = misc + contraction_misc, ""
        at = text.add_word(cells[1], "SpaceAfter=No" not in misc)
        if options.wants_spans:
            text.add_tag(_entity_tag(misc), 0, at, number)
        elif options.wants_tags and (tag := cells[_TAG_COLUMNS[layer]]) != "_":
            text.record.annotations.append(Annotation(tag, *at))
    yield from text.finish()


def _entity_tag(misc: list[str]) -> str:
    for item in misc:
        if item.startswith(_ENTITY_KEYS):
            return item.partition("=")[2]
    return next((item for item in misc if "=" not in item and ENTITY_TAG.fullmatch(item)), "O")
