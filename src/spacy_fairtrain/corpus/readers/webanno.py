"""WebAnno TSV 3, from WebAnno and INCEpTION."""

import re

from ...errors import Faults
from ...storage.sources import MAX_TEXT_CHARACTERS, SourceFile
from ..offsets import to_characters
from ..records import Annotation, Record
from .inception import choose_layer, export_format
from .options import ReadOptions

_TOKEN = re.compile(r"\d+-\d+(\.\d+)?\t(\d{1,9})-(\d{1,9})\t")
_STACKED = re.compile(r"((?:\\.|[^\\|\[])*)(?:\[(\d+)\])?(?:\||$)")

Row = tuple[int, int, int, list[str]]


def _read(file: SourceFile, options: ReadOptions) -> Record:
    layers: dict[str, list[str]] = {}
    sentence: list[str] = []
    parts: list[str] = []
    rows: list[Row] = []
    starts, length = [], 0
    faults = Faults()
    for number, line in enumerate(file.lines(), 1):
        line = line.rstrip("\n")
        if line.startswith("#T_SP="):
            name, *features = line[6:].strip().split("|")
            layers[name.rpartition(".")[2]] = features or [""]
        elif line.startswith("#Text="):
            sentence.append(_unescape(line[6:]))
        elif match := _TOKEN.match(line):
            start = int(match[2])
            if sentence:
                if not length <= start <= MAX_TEXT_CHARACTERS:
                    raise file.error(
                        "The sentence's offset does not follow the last one's.", line=number
                    )
                text = "\n".join(sentence)
                parts += [" " * (start - length), text]
                starts.append(start)
                length, sentence = start + len(text.encode("utf-16-le")) // 2, []
            rows.append((number, start, int(match[3]), line.split("\t")[2:]))
        elif line.strip() and not line.startswith("#"):
            problem = "This is no line of WebAnno TSV 3."
            faults.add(file.error(problem, "Export the file again.", number))
    faults.raise_any()
    record = Record(file.path.stem, "".join(parts), file.name)
    index = to_characters(record.text, "utf16")
    record.sentence_starts = [index(start) for start in starts]
    if options.wants_spans or options.wants_tags:
        rows = [(line, index(start), index(end), cells) for line, start, end, cells in rows]
        _read_layer(file, record, layers, rows, options)
    return record


def _read_layer(
    file: SourceFile,
    record: Record,
    layers: dict[str, list[str]],
    rows: list[Row],
    options: ReadOptions,
) -> None:
    chosen = choose_layer(file, layers, options)
    if chosen is None:
        return
    layer, feature = chosen
    columns = [(name, other) for name, features in layers.items() for other in features]
    joined: dict[str, Annotation] = {}
    faults = Faults()
    for line, start, end, (word, *cells) in rows:
        if len(cells) < len(columns):
            faults.add(file.error("The line has fewer columns than the header names.", line=line))
            continue
        spellings = word.split(), _unescape(word).split()
        if start > end or record.text[start:end].split() not in spellings:
            problem = f"{word[:40]!r} is not what the #Text line has at these offsets."
            faults.add(file.error(problem, "Was the file edited? Export it again.", line))
        values = {
            other: _stacked(cell)
            for (name, other), cell in zip(columns, cells, strict=False)
            if name == layer
        }
        for position, (label, key) in enumerate(values.pop(feature)):
            if key in joined:
                joined[key].end = max(end, joined[key].end)
                continue
            # A layer without features marks its spans with * alone.
            span = Annotation(label if feature else layer, start, end)
            span.attributes = {
                name: s[position][0] for name, s in values.items() if position < len(s)
            }
            record.annotations.append(span)
            if key:
                joined[key] = span
    faults.raise_any()


def _stacked(cell: str) -> list[tuple[str, str]]:
    """List the values in a cell, each with the number that joins it to other words."""
    if cell in ("_", ""):
        return []
    values = _STACKED.findall(cell)
    return [("" if value == "*" else _unescape(value), key) for value, key in values if value]


def _unescape(text: str) -> str:
    controls = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}
    return re.sub(r"\\([\\\[\]|_;*tnrfb]|->)", lambda match: controls.get(match[1], match[1]), text)


FORMATS = [export_format("webanno", _read, lambda file: file.head.startswith("#FORMAT=WebAnno"))]
