"""Telling each file's format, and which files of a source are the corpus."""

from dataclasses import replace

from ..errors import InputError, listing, unknown
from ..storage.sources import SourceFile
from .companions import find_companions
from .ledger import Ledger
from .mixed_folders import COMPANION, without_strays
from .readers import Format, all_formats
from .readers.documents import FAMILY
from .readers.ocr import is_ocr
from .readers.options import ReadOptions

_TEXTS, _TABLE = "texts", "table"
_PICTURES = {".jpg", ".jpeg", ".png", ".gif", ".tif", ".tiff", ".jp2", ".heic"}

Detected = list[tuple[SourceFile, str | None]]
"""Each file with the name of its format, if it has one."""


def detect_format(file: SourceFile) -> str | None:
    """Name a file's format, by its content or else its suffix."""
    formats = sorted(all_formats().values(), key=lambda format: -format.priority)
    for format in formats:
        if format.recognise(file):
            return format.name
    return next((format.name for format in formats if file.suffix in format.suffixes), None)


def assign_formats(
    files: list[SourceFile], named: str | None, options: ReadOptions
) -> list[tuple[SourceFile, Format]]:
    """Pair the corpus's files with their formats. Any other file goes in the ledger."""
    formats = all_formats()
    if named is not None and named not in formats:
        raise unknown("format", named, formats)
    if len(files) == 1 and named:
        return [(files[0], formats[named])]
    detected = _detect_all(_without_companions(files, named, options), options)
    if not (named or options.annotated):
        detected = _without_other_data(detected, options)
    detected = without_strays(detected, named, options)
    present = {name for _, name in detected if name}
    wanted = _mistakable_for(formats[named], present) if named else _main_formats(detected, options)
    by_use_of_texts = {formats[name].plain_texts: formats[name] for name in wanted if name}
    pairs = []
    for file, name in detected:
        if name == _TEXTS and "documents" in by_use_of_texts:
            pairs.append((file, by_use_of_texts["documents"]))
        elif name in wanted:
            pairs.append((file, formats[named or str(name)]))
        elif file.suffix in _PICTURES:
            options.ledger.pass_over(file, "it is a picture", COMPANION)
        elif name is None:
            options.ledger.pass_over(file, "the file's format is unknown")
        elif not (name == _TEXTS and "linked" in by_use_of_texts):
            options.ledger.pass_over(file, "the file is not in the corpus's format")
    if not pairs:
        sought = f"the format {named!r}" if named else "a format that can be read"
        remedy = f"Set `format` to one of: {', '.join(formats)}."
        raise InputError(f"No file is in {sought}.", remedy, file=files[0].name if files else None)
    return pairs


def _without_companions(
    files: list[SourceFile], named: str | None, options: ReadOptions
) -> list[SourceFile]:
    """Drop what exports and editions bring along, such as a licence, scans or checksums."""
    reasons = find_companions(files, named) if len(files) > 1 else {}
    for file in files:
        if file.path in reasons:
            options.ledger.pass_over(file, reasons[file.path], COMPANION)
    return [file for file in files if file.path not in reasons]


def _detect_all(files: list[SourceFile], options: ReadOptions) -> Detected:
    detected = []
    for file in files:
        try:
            detected.append((file, detect_format(file)))
        except InputError as error:
            if options.annotated:
                raise
            options.ledger.pass_over(file, str(error))
    return detected


def _without_other_data(detected: Detected, options: ReadOptions) -> Detected:
    """Drop stray JSON and XML that holds no text, lest it be taken for the corpus."""
    formats = {file: all_formats()[name] for file, name in detected if name}
    data = [file for file, each in formats.items() if each.family == "json" or each.name == "tei"]
    documents = sum(each.family == FAMILY for each in formats.values())
    quiet, failed = replace(options, ledger=Ledger()), set()
    for file in data if len(data) < documents else ():
        try:
            next(formats[file].read(file, quiet), None)
        except InputError as error:
            options.ledger.pass_over(file, str(error))
            failed.add(file)
    return [(file, name) for file, name in detected if file not in failed]


def _mistakable_for(format: Format, present: set[str]) -> set[str | None]:
    """Return what detection may have called the files of a format that the user named."""
    family: set[str | None] = {format.name}
    if format.family:
        family |= {other.name for other in all_formats().values() if other.family == format.family}
    return family if family & present else {format.name, _TEXTS, "csv", None}


def _main_formats(detected: Detected, options: ReadOptions) -> set[str | None]:
    """Choose the formats of the corpus itself, and refuse a mixture that is unclear."""
    present = {name: file for file, name in reversed(detected) if name}
    formats = [all_formats()[name] for name in present]
    uses_of_texts = {format.plain_texts for format in formats} - {"foreign"}
    if not options.annotated:
        uses_of_texts.discard("linked")
    if uses_of_texts:
        formats = [format for format in formats if format.name != _TEXTS]
    formats = [format for format in formats if options.wanted in format.levels] or formats
    families = {_family(format, options) for format in formats}
    # Texts to be annotated may come in any mixture, unless a table may be their metadata.
    if len(families) > 1 and (options.annotated or _TABLE in families):
        raise InputError(
            f"The files are in several formats: {listing(sorted(each.name for each in formats))}.",
            "Name one as `format`. If a table describes the texts, name it as the metadata table.",
            file=present[min(formats, key=lambda each: each.family != _TABLE).name].name,
        )
    return {format.name for format in formats}


def _family(format: Format, options: ReadOptions) -> str:
    """For classes, pages mix with any other texts that take theirs from a folder or a table."""
    return FAMILY if options.wants_classes and is_ocr(format) else format.family or format.name
