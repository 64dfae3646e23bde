"""The tab-separated format of the HIPE shared tasks. It has no quoting."""

import re
from collections.abc import Iterator

from ...fields.values import require_name
from ...storage.sources import SourceFile
from ..records import Record
from .base import Format
from .options import ReadOptions
from .tagged import TaggedText, word_per_line

_COMMENT = re.compile(r"#\s+(?:[\w.-]+:)?([^=\t]+?)\s*=\s*(.*)")


def _read(file: SourceFile, options: ReadOptions, text: TaggedText) -> Iterator[Record]:
    lines = ((number, line.rstrip("\n")) for number, line in enumerate(file.lines(), 1))
    header = next((line for _, line in lines if line.strip()), "").strip().split("\t")
    layers = [require_name("column", options.layer or "NE-COARSE-LIT", header, file=file.name)]
    if not options.task.exclusive and "NE-NESTED" in header and "NE-NESTED" not in layers:
        layers.append("NE-NESTED")
    columns = [header.index(layer) for layer in layers] if options.wants_spans else []
    misc = header.index("MISC") if "MISC" in header else -1
    links = "NEL-METO" if layers[0].endswith("METO") else "NEL-LIT"
    has_links = bool(columns) and links in header and layers[0].endswith(("LIT", "METO"))
    unannotated = 0
    for number, line in lines:
        cells = line.split("\t")
        comment = _COMMENT.match(line)
        if text.parts and (not line.strip() or (comment and comment[1] == "document_id")):
            yield from _finish(text, unannotated)
            unannotated = 0
            text = text.following(number + (not comment))
        if comment:
            text.record.meta.setdefault(comment[1], comment[2].strip())
        elif not line.strip() or line.startswith("# ") or cells[:2] == header[:2]:
            continue
        elif not len(header) - 1 <= len(cells) <= len(header):  # editors trim an empty last column
            problem = f"The line has {len(cells)} columns, but the header has {len(header)}."
            text.faults.add(file.error(problem, "Separate the columns by single tabs.", number))
        else:
            cells += [""] * (len(header) - len(cells))
            at = text.add_word(cells[0], "NoSpaceAfter" not in cells[misc])
            unannotated += any(cells[column] == "_" for column in columns[:1])
            for column in columns:
                text.add_tag(cells[column].strip(), column, at, number)
            if has_links and (link := cells[header.index(links)].strip()) not in ("", "_", "-"):
                for span in text.open_spans.get(columns[0], ()):
                    span.link = span.link or link
            if "EndOfSentence" in cells[misc]:
                text.end_sentence(ends_spans=False)
    yield from _finish(text, unannotated)


def _finish(text: TaggedText, unannotated: int) -> list[Record]:
    text.record.id = text.record.meta.get("document_id", text.record.id)
    if unannotated:
        text.record.unusable = "some or all of its words are marked as not annotated (_)"
    return text.finish()


FORMATS = [
    Format(
        name="hipe",
        read=word_per_line(_read, line=2),
        recognise=lambda file: file.head.startswith("TOKEN\tNE-"),
        settings=("layer",),
    )
]
