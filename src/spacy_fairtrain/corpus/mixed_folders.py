"""Telling Word, PDF and web documents that are the corpus from those that only lie beside it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import PurePosixPath

from tqdm import tqdm

from ..errors import InputError
from ..fields.values import find_any_name
from ..storage.sources import SourceFile
from .ledger import Ledger
from .readers import all_formats
from .readers.ocr import is_ocr
from .readers.options import ReadOptions
from .readers.word_lists import WORD_NAMES
from .tables.rows import read_table

COMPANION = "extra file"
"""The ledger's kind for a file that is rightly passed over, as against one that failed."""
_TEXTS, _PARQUET = "texts", "parquet"
_DOCUMENTS = ("docx", "epub", "html", "markdown", "pdf")
"""Of one text in several of these, the first is read."""
_PAGES = ("html", "markdown")
_FORMAT_FOLDERS = {*_DOCUMENTS, _TEXTS, "txt", "text", "md", "word", "pdfs", "scans"}
_ABOUT_A_PROJECT = re.compile(
    r"(?i)(readme([-_. ].*)?|licen[cs]e([-_.](mit|cc|apache|gpl|data|code).*)?|changelog"
    r"|contributing|code_of_conduct|citation)\.\w+"
)
_SAVE_AS = {
    **dict.fromkeys(
        (".doc", ".odt", ".rtf", ".wpd", ".pages"),
        "save it as .docx; LibreOffice converts many at once: soffice --convert-to docx FILES",
    ),
    **dict.fromkeys((".mobi", ".azw3", ".fb2"), "convert it to EPUB, as Calibre can"),
    **dict.fromkeys((".mht", ".mhtml", ".webarchive"), "save the page as HTML"),
}

Detected = dict[SourceFile, str | None]


def without_strays(
    files: list[tuple[SourceFile, str | None]], named: str | None, options: ReadOptions
) -> list[tuple[SourceFile, str | None]]:
    """Drop the documents that are not the corpus, and name each in the ledger."""
    detected = dict(files)
    if named:
        # A format that the user names has its own files, or else claims those of no sure format.
        others = {*_DOCUMENTS, _PARQUET} - {named}
        return [(file, None if name in others else name) for file, name in files]
    old = [file for file, name in files if name is None and file.suffix in _SAVE_AS]
    if old and not any(detected.values()):
        problem = f"The format {old[0].suffix} is not read."
        raise old[0].error(problem, f"Please {_SAVE_AS[old[0].suffix]}")
    for file in old:
        reason = f"the format {file.suffix} is not read; {_SAVE_AS[file.suffix]}"
        options.ledger.pass_over(file, reason)
        del detected[file]
    for find in (_about_the_corpus, _beside_other_formats, _copies, _beside_texts):
        for file, kind, reason in list(find(detected, options)) if len(detected) > 1 else ():
            options.ledger.pass_over(file, reason, kind)
            del detected[file]
    return list(detected.items())


_Strays = Iterator[tuple[SourceFile, str, str]]


def _having(detected: Mapping[SourceFile, str | None], *names: str) -> list[SourceFile]:
    return [file for file, name in detected.items() if name in names]


def _bare_formats(options: ReadOptions) -> list[str]:
    """List the formats whose files bring nothing but their text, as documents do."""
    if options.wants_spans or options.wants_tags:
        return [_TEXTS]
    return [_TEXTS, *(name for name, format in all_formats().items() if is_ocr(format))]


def _about_the_corpus(detected: Detected, options: ReadOptions) -> _Strays:
    for file in _having(detected, *_DOCUMENTS):
        is_saved_with_a_page = any(
            file.siblings.get(folder.with_name(f"{folder.name.removesuffix('_files')}{suffix}"))
            for folder in file.path.parents
            if folder.name.endswith("_files")
            for suffix in (".html", ".htm")
        )
        if _ABOUT_A_PROJECT.fullmatch(file.path.name):
            yield file, COMPANION, "it is about the corpus"
        elif is_saved_with_a_page:
            yield file, COMPANION, "a browser saved it along with a page"


def _beside_other_formats(detected: Detected, options: ReadOptions) -> _Strays:
    """Find the guidelines, papers and originals that come with an export, a table or an edition."""
    documents = _having(detected, *_DOCUMENTS)
    others = {file: name for file, name in detected.items() if name not in (None, *_DOCUMENTS)}
    if set(others.values()) - {_PARQUET}:
        for file in _having(others, _PARQUET):
            yield file, "file", _passed_over(file)
            del others[file]
    texts = _having(others, *_bare_formats(options))
    kinds = set(others.values()) - set(_bare_formats(options))
    if not documents or not kinds:
        return
    if kinds == {"tei"} and not options.annotated:
        editions = {_stem(file.path) for file in _having(others, "tei")}
        is_own = sum(_stem(file.path) not in editions for file in documents) + len(texts)
        if is_own > len(editions):
            return
    tables = [file for file, name in others.items() if name in ("csv", "xlsx", _PARQUET)]
    if len(tables) + len(texts) == len(others) and not _holds_texts(tables[0], options):
        return  # the table describes them, and the user is asked to name it as such
    for file in documents:
        yield file, COMPANION if detected[file] in _PAGES else "file", _passed_over(file)


def _holds_texts(table: SourceFile, options: ReadOptions) -> bool:
    names = [*options.text_names, *WORD_NAMES]
    try:
        return bool(options.text or find_any_name(names, read_table(table, names).columns))
    except InputError:  # it is reported when the table is read
        return True


def _beside_texts(detected: Detected, options: ReadOptions) -> _Strays:
    """Find a page or two among plain texts, and a codebook above the folders of the classes."""
    texts, documents = _having(detected, *_bare_formats(options)), _having(detected, *_DOCUMENTS)
    if len(documents) > len(texts):
        return
    depth = min(len(file.path.parts) for file in texts) if texts else 0
    for file in documents:
        if detected[file] in _PAGES or (options.annotated and len(file.path.parts) < depth):
            yield file, COMPANION, _passed_over(file)


def _passed_over(file: SourceFile) -> str:
    return (
        "the corpus is in another format; to read such files too, list the pattern "
        f"FOLDER/**/*{file.suffix} beside it"
    )


def _copies(detected: Detected, options: ReadOptions) -> _Strays:
    """Find a text that is there again in another format, as a PDF beside its plain text."""
    first: dict[tuple[str, ...], SourceFile] = {}
    pairs = []
    for name in (_TEXTS, *_DOCUMENTS):
        for file in _having(detected, name):
            if detected[original := first.setdefault(_stem(file.path), file)] != name:
                pairs.append((original, file))

    def is_copy(pair: tuple[SourceFile, SourceFile]) -> bool:
        one, other = (_opening(file, str(detected[file]), options) for file in pair)
        # Half of the one that is dropped must be in the other, which may be a mere heading.
        return bool(one) and 2 * len(one & other) >= len(other)

    for _, file in filter(is_copy, tqdm(pairs, "Comparing", disable=None, delay=1, leave=False)):
        yield file, COMPANION, "the same text is read from a file in another format"


def _stem(path: PurePosixPath) -> tuple[str, ...]:
    folders = [name for name in path.parent.parts if name.lower() not in _FORMAT_FOLDERS]
    return *folders, path.stem.casefold()


def _opening(file: SourceFile, format: str, options: ReadOptions) -> set[tuple[str, ...]]:
    """Return the runs of three words with which a file begins, or none if it has no text."""
    quiet = replace(options, annotated=False, ledger=Ledger())
    try:
        text = next(all_formats()[format].read(file, quiet)).text
    except InputError:
        return set()
    words = [word[0] for word in islice(re.finditer(r"\w+", text.casefold()), 2_000)]
    return {tuple(words[start : start + 3]) for start in range(max(len(words) - 2, bool(words)))}
