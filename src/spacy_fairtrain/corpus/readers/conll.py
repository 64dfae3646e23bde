"""CoNLL: a word per line, with its entity tags in the last columns."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ...storage.sources import SourceFile
from ..records import Annotation, Record
from ..tag_schemes import ENTITY_TAG
from .base import Format, Priority
from .options import ReadOptions
from .tagged import TaggedText, conllu_head_column, word_per_line

_DOCSTART = re.compile(r"-*DOC[-_]?START-*([\s|]|$)", re.IGNORECASE)
_WORD_WITH_TAGS = re.compile(r".+\|(O|[BIMELSUW]-[^|]+)")
_CHUNK_TAG = re.compile(r"O|[BI]-(NP|VP|PP|NC|VC|PC|ADVP|ADJP|SBAR|PRT|CONJP|INTJ|LST|UCP)")


def _read(file: SourceFile, options: ReadOptions, text: TaggedText) -> Iterator[Record]:
    separator, width, word_column, tag_columns = _layout(file, options)
    wants_spans, wants_tags = options.wants_spans, options.wants_tags
    for number, line in _word_lines(file):
        cells = line.split(separator)
        if not line:
            text.end_sentence()
        elif line[0] in "-Dd" and _DOCSTART.match(line):
            yield from text.finish()
            text = text.following(number)
        elif line[0] == "#" and _is_comment(cells, width):
            key, equals, value = (part.strip() for part in line[1:].partition("="))
            if key.startswith("newdoc") and text.parts:
                yield from text.finish()
                text = text.following(number)
            if equals and not text.parts:
                text.record.meta[key] = value
        elif len(cells) != width:
            problem = f"The line has {len(cells)} columns, where the others have {width}."
            remedy = (
                "Give every word its tag, and separate columns by tabs if a word holds a space."
            )
            text.faults.add(file.error(problem, remedy, number))
        else:
            at = text.add_word(cells[word_column].strip())
            for column in tag_columns:
                tag = cells[column]
                if wants_spans and (tag != "O" or text.open_spans):
                    text.add_tag(tag.strip(), column, at, number)
                elif wants_tags:
                    text.record.annotations.append(Annotation(tag.strip(), *at))
    yield from text.finish()


def has_sentence_per_line(lines: Iterable[str]) -> bool:
    """Tell whether lines hold items such as Edda|NNP|I-PER, as WikiNER's do."""
    items = [item for line in lines if not _DOCSTART.match(line) for item in line.split()]
    tagged = [item for item in items if _WORD_WITH_TAGS.fullmatch(item)]
    return len(tagged) > max(1, 0.9 * len(items))


def _word_lines(file: SourceFile) -> Iterator[tuple[int, str]]:
    """Yield a line for each word with its number in the file, and "" between sentences."""
    # Joining files leaves their byte order marks inside.
    lines = (line.replace("\ufeff", "").strip() for line in file.lines())
    opening = list(islice(lines, 20))
    numbered = enumerate(chain(opening, lines), 1)
    if not has_sentence_per_line(opening):
        yield from numbered
        return
    counts = Counter(item.count("|") for line in opening for item in line.split())
    bars = counts.most_common(1)[0][0]
    for number, line in numbered:
        for item in line.split():
            yield number, "\t".join(item.rsplit("|", bars))
        yield number, ""


def _is_comment(cells: list[str], width: int) -> bool:
    """Tell a comment from the word #, whose line has the usual columns and ends in a tag."""
    return len(cells) != width or cells[0].startswith("# ") or "=" in cells[1:]


def _layout(file: SourceFile, options: ReadOptions) -> tuple[str | None, int, int, list[int]]:
    """Find the separator, the number of columns, the column of words and those of tags."""
    lines = (line for _, line in islice(_word_lines(file), 20_000))
    sample = [line for line in lines if line and line[0] != "#" and not _DOCSTART.match(line)]
    separator = "\t" if any("\t" in line for line in sample) else None
    rows = [line.split(separator) for line in sample]
    if not rows:
        return separator, 2, 0, []
    width = Counter(map(len, rows)).most_common(1)[0][0]
    columns = [
        [cell.strip() for cell in cells]
        for cells in zip(*(row for row in rows if len(row) == width), strict=True)
    ]
    word_column = int(width > 2 and all(cell.isdigit() for cell in columns[0]))
    if not options.wants_spans and not options.wants_tags:
        return separator, width, word_column, []
    if width == 1:
        raise file.error("The words have no tags beside them.")
    if options.layer:
        if options.layer not in map(str, range(word_column + 2, width + 1)):
            raise file.error(f"`layer` must be the number of a column of tags, at most {width}.")
        return separator, width, word_column, [int(options.layer) - 1]
    if options.wants_tags:
        return separator, width, word_column, [word_column + 1]
    tagged = [i for i in range(word_column + 1, width) if _are_mostly_tags(columns[i])]
    # CoNLL-2003 has syntactic chunks before the entities, in the same notation.
    chunks = [i for i in tagged[:-1] if _are_chunk_tags(columns[i])]
    return separator, width, word_column, [i for i in tagged if i not in chunks] or [width - 1]


def _are_mostly_tags(cells: list[str]) -> bool:
    return sum(bool(ENTITY_TAG.fullmatch(cell)) for cell in cells) > len(cells) / 2


def _are_chunk_tags(cells: list[str]) -> bool:
    return set(cells) != {"O"} and all(map(_CHUNK_TAG.fullmatch, cells))


def _recognise(file: SourceFile) -> bool:
    lines = file.head.splitlines()
    if file.suffix == ".csv":
        return False
    if has_sentence_per_line(lines[:20]) or ENTITY_TAG.fullmatch(conllu_head_column(file) or ""):
        return True
    rows = [line.split() for line in lines[:200] if line.strip() and line[0] != "#"]
    tagged = [row for row in rows if len(row) < 12 and any(map(ENTITY_TAG.fullmatch, row[-2:]))]
    # The bare O tells CoNLL from a table whose labels happen to look like tags.
    return len(tagged) > max(1, 0.7 * len(rows)) and any("O" in row for row in tagged)


FORMATS = [
    Format(
        name="conll",
        read=word_per_line(_read),
        recognise=_recognise,
        priority=Priority.RESEMBLANCE,
        suffixes=(".conll", ".iob", ".iob2", ".bio"),
        settings=("layer",),
    )
]
