"""brat standoff: a .txt file with an .ann file beside it."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ...errors import Faults
from ...storage.sources import SourceFile
from ..offsets import resolve_offsets
from ..prepare.silver_labels import find_mark, mark_for
from ..records import Annotation, Doubt, Mark, Record
from .base import Format, Priority
from .options import ReadOptions

_SPAN = re.compile(r"(T\S*)\s+(\S+) (\d{1,12} \d{1,12}(?:;\d{1,12} \d{1,12})*)(?:\s(.*))?")
_NORMALISATION = re.compile(r"N\S*\s+\S+ (T\S*) (\S+)")
_NOTE_CHECKED = re.compile(r"(?i)#\S*\s+AnnotatorNotes \S+\s+all checked\.?")
_EMPTY = Doubt("its .ann file has no span, as for a text that nobody has opened", keep=True)


def read(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    if file.suffix == ".ann":
        if file.path.with_suffix(".txt") not in file.siblings:
            raise file.error(
                f"Its text, {file.path.stem}.txt, is missing.", "Put it beside this file."
            )
        return
    standoff = file.siblings.get(file.path.with_suffix(".ann"))
    folder = file.path.parent
    record = Record(file.path.stem, file.text(), (standoff or file).name, annotator=str(folder))
    if folder.name:
        record.meta["folder"] = folder.name
    if standoff is None:
        record.unusable = "the text has no .ann file"
    elif options.wants_spans:
        record.if_empty = _EMPTY
        _read_spans(standoff, record, options)
        record.mark = _mark_in(list(standoff.lines()))
        file.remarks.update(standoff.remarks)
    yield record


def marked_as_unchecked(lines: Sequence[str]) -> list[str]:
    """Return an .ann file's lines after one that says that a model made them."""
    # brat wants a comment to be about something that exists, and deletes it with that. This one
    # is about itself, so that it outlasts every edit and needs no span.
    return [f"#1\tSTATUS #1\t{mark_for(_spans_in(lines))}\n", *lines]


def _mark_in(lines: Sequence[str]) -> Mark | None:
    comments = [line for line in lines if line.startswith("#")]
    mark = find_mark("".join(comments), _spans_in(lines))
    # brat's own page cannot edit the mark, but it can put a note on a span.
    if mark and any(_NOTE_CHECKED.fullmatch(line.strip()) for line in comments):
        return Mark.CHECKED
    return mark


def _spans_in(lines: Sequence[str]) -> list[str]:
    matches = (_SPAN.fullmatch(line.strip()) for line in lines)
    return [f"{match[2]} {match[3]}" for match in matches if match]


def _read_spans(file: SourceFile, record: Record, options: ReadOptions) -> None:
    fragments: dict[str, list[Annotation]] = {}
    attributes = []
    links: dict[str, list[str]] = {}
    with Faults() as faults:
        for number, line in enumerate(file.lines(), 1):
            if match := _SPAN.fullmatch(line.strip()):
                name, label, offsets, quote = match.groups()
                if name in fragments:
                    remedy = "Give each span its own id."
                    faults.add(file.error(f"{name} is defined twice.", remedy, number))
                fragments[name] = _fragments(name, label, offsets, quote)
            elif match := _NORMALISATION.match(line):
                links.setdefault(match[1], []).append(match[2])
            elif re.match(r"[AM]\S*\s+\S+ \S+", line):
                attributes.append(line.split()[1:])
            elif line.strip() and not re.match(r"([REN]\d\S*|[#*]\S*)\s", line):
                problem = f"{line.strip()[:60]!r} is no brat annotation."
                remedy = "A span looks like: T1<tab>Person 0 5<tab>Alice"
                faults.add(file.error(problem, remedy, number))
    record.annotations = [part for parts in fragments.values() for part in parts]
    resolve_offsets([record], forced=options.offsets)
    record.annotations = []
    for name, target, *value in attributes:
        if target in fragments:
            fragments[target][0].attributes[name] = " ".join(value) or "true"
    for parts in fragments.values():
        span = parts[0]
        if any(record.text[a.end : b.start].strip() for a, b in pairwise(parts)):
            item = f"{span.name} {span.label}"
            options.ledger.leave_out_unread(
                record, item, "the span is in pieces with words between them"
            )
        else:
            span.end, span.link = parts[-1].end, " ".join(links.get(span.name, ()))
            record.annotations.append(span)


def _fragments(name: str, label: str, offsets: str, quote: str | None) -> list[Annotation]:
    """List a span's fragments in text order. brat quotes them joined by single spaces."""
    pairs = [tuple(map(int, pair.split())) for pair in offsets.split(";")]
    if len(pairs) == 1:
        return [Annotation(label, pairs[0][0], pairs[0][1], quote, name)]
    lengths = [end - start for start, end in pairs]
    # The lengths divide the quotation only if they are in characters.
    divisible = quote is not None and len(quote) == sum(lengths) + len(pairs) - 1
    parts, at = [], 0
    for (start, end), length in zip(pairs, lengths, strict=True):
        piece = quote[at : at + length] if quote and divisible else None
        if quote and not divisible:
            units = quote.encode("utf-16-le")[2 * at : 2 * (at + length)]
            piece = units.decode("utf-16-le", "replace")
        parts.append(Annotation(label, start, end, piece, name))
        at += length + 1
    return sorted(parts, key=lambda part: part.start)


def _recognise(file: SourceFile) -> bool:
    has_standoff = file.suffix == ".txt" and file.path.with_suffix(".ann") in file.siblings
    return file.suffix == ".ann" or has_standoff


FORMATS = [
    Format(
        name="brat",
        read=read,
        recognise=_recognise,
        priority=Priority.FILE_NAME,
        settings=("offsets",),
        plain_texts="documents",
    )
]
