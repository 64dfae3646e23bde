"""Which reader a file needs, told from its content."""

import re
from collections.abc import Callable, Iterator

from ...errors import InputError, listing, unknown
from ..records import Record
from ..sources import SourceFile
from ..tables import WORKBOOK_SUFFIXES
from . import (
    brat,
    conll,
    conllu,
    docbin,
    hipe,
    inception,
    jsonl,
    labelstudio,
    prodigy,
    table,
    tei,
    texts,
    webanno,
    xmi,
)
from .options import ReadOptions
from .tagged import ENTITY_TAG

Reader = Callable[[SourceFile, ReadOptions], Iterator[Record]]

READERS: dict[str, Reader] = {
    "brat": brat.read,
    "conll": conll.read,
    "conllu": conllu.read,
    "csv": table.read,
    "docbin": docbin.read,
    "doccano": jsonl.read_doccano,
    "hipe": hipe.read,
    "jsonl": jsonl.read,
    "labelstudio": labelstudio.read,
    "ods": table.read,
    "prodigy": prodigy.read,
    "tei": tei.read,
    "texts": texts.read,
    "tsv": table.read,
    "webanno": webanno.read,
    "xlsx": table.read,
    "xmi": xmi.read,
}
TABLES = {"csv", "tsv", "xlsx", "ods"}
_JSON_FORMATS = ("jsonl", "doccano", "prodigy", "labelstudio")
FORMAT_SETTINGS = {
    "text": ("csv", "xlsx", *_JSON_FORMATS),
    "id": ("csv", "xlsx", *_JSON_FORMATS),
    "sheet": ("xlsx",),
    "layer": ("conll", "conllu", "docbin", "hipe", "jsonl", "labelstudio", "webanno", "xmi"),
    "offsets": ("brat", *_JSON_FORMATS),
    "elements": ("tei",),
    "reading": ("tei",),
}
"""The keys of the corpus file that only some formats use."""
_JSON = set(_JSON_FORMATS)
_SUFFIXES = {
    ".txt": "texts",
    ".text": "texts",
    ".csv": "csv",
    ".tsv": "csv",
    ".tab": "csv",
    ".conllu": "conllu",
    ".jsonl": "jsonl",
    ".json": "jsonl",
    ".tei": "tei",
}
_SUFFIXES |= dict.fromkeys((".conll", ".iob", ".iob2", ".bio"), "conll")
_COMPANIONS = re.compile(
    r"(?i)(readme|licen[cs]e)(\.\w+)?|.*\.conf|typesystem\.xml|exportedproject.*\.json"
)


def detect_format(file: SourceFile) -> str | None:
    if file.suffix in WORKBOOK_SUFFIXES:
        return "xlsx"
    if file.suffix == ".spacy":
        return "docbin"
    if file.suffix == ".ann" or (
        file.suffix == ".txt" and file.path.with_suffix(".ann") in file.siblings
    ):
        return "brat"
    head = file.head().lstrip()
    if head.startswith("#FORMAT=WebAnno"):
        return "webanno"
    if head.startswith("TOKEN\tNE-"):
        return "hipe"
    if head.startswith("<") and (root := re.search(r"<(?:\w+:)?(XMI|TEI|teiCorpus)\b", head)):
        return "xmi" if root[1] == "XMI" else "tei"
    if re.match(r'\{\s*"|\[\s*(\{|\[\s*")', head):
        return _json_format(head)
    rows = [line.split() for line in head.splitlines()[:200] if line.strip() and line[0] != "#"]
    first_word = re.search(r"(?m)^1\t([^\t\n]+\t){8}[^\t\n]+$", head)
    if first_word and all(row[0][0].isdigit() for row in rows):
        head_column = first_word[0].split("\t")[6]
        return "conll" if ENTITY_TAG.fullmatch(head_column) else "conllu"
    if file.suffix != ".csv" and conll.has_sentence_per_line(head.splitlines()[:20]):
        return "conll"
    # The bare O tells CoNLL from a table whose labels happen to look like tags.
    tagged = [row for row in rows if len(row) < 12 and any(map(ENTITY_TAG.fullmatch, row[-2:]))]
    if (
        file.suffix != ".csv"
        and len(tagged) > max(1, 0.7 * len(rows))
        and any("O" in row for row in tagged)
    ):
        return "conll"
    return "tei" if file.suffix == ".xml" else _SUFFIXES.get(file.suffix)


def _json_format(head: str) -> str:
    if re.search(r'"_input_hash"\s*:|"answer"\s*:\s*"(accept|reject|ignore)"', head):
        return "prodigy"
    if re.search(
        r'"from_name"\s*:|"data"\s*:\s*\{|"(completed_by|annotation_id|lead_time)"\s*:', head
    ):
        return "labelstudio"
    doccano = r'"(Comments|start_offset|annotation_approver)"\s*:|"labels?"\s*:\s*\['
    return "doccano" if re.search(doccano, head) else "jsonl"


def assign_readers(
    files: list[SourceFile], format: str | None, options: ReadOptions
) -> list[tuple[SourceFile, Reader]]:
    """Pair the corpus's files with their readers. Any other file goes in the ledger."""
    if format is not None and format not in READERS:
        raise unknown("format", format, READERS)
    if len(files) == 1 and format:
        return [(files[0], READERS[format])]
    files = [file for file in files if len(files) == 1 or not _COMPANIONS.fullmatch(file.path.name)]
    imported = inception.imported_files(files)
    files = [file for file in files if file.path not in imported]
    found = {}
    for file in files:
        try:
            found[file.path] = detect_format(file)
        except InputError as error:
            if options.annotated:
                raise
            options.ledger.note_file(file.name, "file", file.path.name, str(error))
    files = [file for file in files if file.path in found]
    kinds = set(filter(None, found.values()))
    wanted = _family(format, kinds) if format else _main_formats(kinds, files, options)
    chosen: list[tuple[SourceFile, Reader]] = []
    for file in files:
        kind = found[file.path]
        if kind == "texts" and "brat" in wanted:
            chosen.append((file, brat.read))
        elif kind in wanted:
            chosen.append((file, READERS[format or str(kind)]))
        elif not (kind == "texts" and "labelstudio" in wanted):  # its tasks may link to them
            reason = (
                "the file is not in the corpus's format" if kind else "the file's format is unknown"
            )
            options.ledger.note_file(file.name, "file", file.path.name, reason)
    if not chosen:
        raise InputError(
            f"No file is in {f'the format {format!r}' if format else 'a format that can be read'}.",
            f"Set `format` to one of: {', '.join(READERS)}.",
            file=files[0].name if files else None,
        )
    return chosen


def _family(format: str, kinds: set[str]) -> set[str | None]:
    """What detection may have called the files of a format that the user named."""
    family: set[str | None] = {
        *next((group for group in (TABLES, _JSON) if format in group), {format})
    }
    return family if family & kinds else {format, "texts", "csv", None}


def _main_formats(
    kinds: set[str], files: list[SourceFile], options: ReadOptions
) -> set[str | None]:
    if kinds & {"brat", "webanno", "xmi"} or (options.annotated and "labelstudio" in kinds):
        kinds = kinds - {"texts"}
    if kinds - TABLES and (options.wants_spans or options.wants_tags):
        kinds = kinds - TABLES
    mixable = kinds <= TABLES or kinds <= _JSON or not (options.annotated or kinds & TABLES)
    if len(kinds) > 1 and not mixable:
        raise InputError(
            f"The files are in several formats: {listing(sorted(kinds))}.",
            "Name one as `format`. If a table describes the texts, name it as the metadata table.",
            file=files[0].name,
        )
    return {*kinds}
