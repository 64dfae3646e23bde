"""The files that come with a corpus and are no part of it: scans, checksums, copies of pages."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import PurePosixPath

from ..errors import InputError
from ..storage.sources import SourceFile
from .readers import all_formats
from .readers.ocr import ocr_format
from .readers.volumes import TECHNICAL_WORDS, Folders, Volumes, page_folders
from .readers.xml import parse_xml, root_name

_ABOUT_THE_CORPUS = re.compile(
    r"(?i)(readme|licen[cs]e)(\.\w+)?|.*\.conf|typesystem\.xml|exportedproject.*\.json"
    r"|(bagit|bag-info|fetch)\.txt"
)
_CHECKSUM = re.compile(
    r"(?i)[0-9a-f]{32,128}[ \t,;]+\S.*|.*\S[ \t,;=:]+[0-9a-f]{32,128}|[0-9a-f]{32,128}"
)
_NAMES_A_FILE = re.compile(r"\w\.\w{2,4}\b")
_LISTS = {".txt", ".md5", ".sha1", ".sha256", ".sha512", ".chk", ""}
_SCANS = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".jp2", ".djvu"}
_DESCRIPTIONS = {"mets", "trpDocMetadata", "trpDoc", "DIDL"}
_RENDERINGS = {".txt", ".pdf", ".docx", ".epub"}
"""In these an export repeats its pages, without what the OCR formats know of them."""
_HREF = "{http://www.w3.org/1999/xlink}href"
_PREFERRED = ["pagexml", "alto", "hocr", "abbyy"]

Reasons = dict[PurePosixPath, str]
PageKey = tuple[Folders, str]


def find_companions(files: Sequence[SourceFile], named: str | None) -> Reasons:
    """Return why each such file is passed over. `named` is the format that the user asks for."""
    reasons: Reasons = {}
    for format in all_formats().values():
        reasons |= dict.fromkeys(format.leftovers(files), "it is nobody's work")
    pages = {file: found.name for file in files if (found := ocr_format(file))}
    for file in files:
        with suppress(InputError):  # it is reported when the file is read
            if file not in pages and (reason := _reason(file, beside_ocr=bool(pages))):
                reasons[file.path] = reason
    if pages and named in (None, *_PREFERRED):
        pages = {file: name for file, name in pages.items() if named in (None, name)}
        reasons = _copies(files, pages) | reasons
    return reasons


def _reason(file: SourceFile, *, beside_ocr: bool) -> str:
    if _ABOUT_THE_CORPUS.fullmatch(file.path.name):
        return "it is about the corpus"
    if file.suffix in _LISTS and _is_list_of_checksums(file):
        return "it is a list of checksums"
    if not beside_ocr:
        return ""
    if file.suffix in _SCANS:
        return "it is a scan"
    is_link = file.suffix == ".txt" and re.fullmatch(r"(https?://\S+\s*)+", file.head)
    is_description = file.suffix == ".xml" and root_name(file) in _DESCRIPTIONS
    is_log = file.path.name == "log.txt" or file.suffix == ".log"
    return "it is about the corpus" if is_link or is_description or is_log else ""


def _is_list_of_checksums(file: SourceFile) -> bool:
    lines = [line.strip()[:500] for line in file.head.splitlines()[:20]]
    lines = [line for line in lines if line and not line.startswith(("#", ";"))]
    sums = [line for line in lines if _CHECKSUM.fullmatch(line)]
    are_of_files = all(_NAMES_A_FILE.search(line) or line.isalnum() for line in sums)
    return len(sums) > len(lines) * 0.6 and are_of_files


def _copies(files: Sequence[SourceFile], pages: dict[SourceFile, str]) -> Reasons:
    """Find the files that hold a page, or a volume, which is read from another."""
    volumes = Volumes(files, pages.__contains__)
    reasons: Reasons = {}
    for copies in _versions(pages, volumes):
        if len(copies) > 1:
            best = max(copies, key=lambda file: _merit(file, pages[file]))
            others = (file.path for file in copies if file is not best)
            reasons |= dict.fromkeys(others, "another copy of its pages is read")
    covered = {key for file in pages for key in _wholes(file.path, volumes)}
    # A library's package, which has a METS file, is one volume: any PDF in it is that volume.
    mets = (file for file in files if file.suffix == ".xml" and "mets" in _words(file.path.stem))
    packages = {volumes.place(file.path) for file in mets}
    packages &= {volumes.place(file.path) for file in pages}
    for file in files:
        is_packed = file.suffix == ".pdf" and volumes.place(file.path) in packages
        if is_packed or (file.suffix in _RENDERINGS and _key(file.path, volumes) in covered):
            reasons[file.path] = "another copy of its pages is read"
    return reasons


def _key(path: PurePosixPath, volumes: Volumes) -> PageKey:
    """Return what the copies of a page have in common: OCR-D-GT/OCR-D-GT_01 is alto/01_alto."""
    stem = path.stem
    if path.parent.name not in (*volumes.place(path), *page_folders(path)):
        stem = stem.removeprefix(path.parent.name)
    return (*volumes.place(path), *page_folders(path)), "_".join(_words(stem))


def _words(name: str) -> list[str]:
    words = re.split(r"[-_. ]+", name.lower())
    return [word for word in words if word and word not in TECHNICAL_WORDS]


def _wholes(path: PurePosixPath, volumes: Volumes) -> Iterator[PageKey]:
    """Yield the keys of a page, and of the files that would hold its whole volume."""
    place, name = _key(path, volumes)
    yield place, name
    volume = volumes.place(path)
    if whole := re.fullmatch(r"(.+)_\d+", name):
        yield volume, whole[1]
    if volume:
        yield volume, "_".join(_words(volume[-1]))
        yield volume[:-1], "_".join(_words(volume[-1]))


def _versions(pages: dict[SourceFile, str], volumes: Volumes) -> list[list[SourceFile]]:
    """Group the files by page: by name or, in several folders, by METS or the scan they name."""
    by_name: dict[PageKey, list[SourceFile]] = {}
    folders: dict[Folders, set[PurePosixPath]] = {}
    for file in pages:
        place, name = _key(_original(file).path, volumes)
        by_name.setdefault((place, name), []).append(file)
        folders.setdefault(place, set()).add(file.path.parent)
    listed = _pages_in_mets(next(iter(pages)).siblings.values()) if pages else {}
    by_scan: dict[PageKey, list[list[SourceFile]]] = {}
    for (place, name), files in by_name.items():
        scans = chain((listed.get(file.path) for file in files), map(_scan, files))
        scan = next(filter(None, scans), "") if len(folders[place]) > 1 else ""
        by_scan.setdefault((place, scan or f"/{name}"), []).append(files)
    versions = []
    for groups in by_scan.values():
        homes = [folder for files in groups for folder in {file.path.parent for file in files}]
        # Pages of one folder that name the same scan have a placeholder for its name.
        is_one_page = len(homes) == len(set(homes))
        versions += [[file for files in groups for file in files]] if is_one_page else groups
    return versions


def _pages_in_mets(files: Iterable[SourceFile]) -> dict[PurePosixPath, str]:
    """Return the page of each file that a workspace's mets.xml lists."""
    pages: dict[PurePosixPath, str] = {}
    for mets in (file for file in files if file.path.name == "mets.xml"):
        with suppress(InputError):  # the files' names and scans still tell
            root = parse_xml(mets)
            paths = {
                location.getparent().get("ID"): mets.path.parent / location.get(_HREF, "")
                for location in root.iter("{*}FLocat")
            }
            for page in root.iterfind(".//{*}div[@TYPE='page']"):
                names = (pointer.get("FILEID") for pointer in page.iterchildren("{*}fptr"))
                pages |= {paths[name]: page.get("ID", "") for name in names if name in paths}
    return pages


def _original(file: SourceFile) -> SourceFile:
    """Return 0001.xml for 0001.normalised.xml, if there is such a file of the same scan."""
    path = file.path
    stem, _, variant = path.stem.rpartition(".")
    other = file.siblings.get(path.with_stem(stem)) if stem and variant.isalpha() else None
    return other if other and ocr_format(other) and _scan(file) == _scan(other) != "" else file


def _scan(file: SourceFile) -> str:
    match = re.search(r"""imageFilename=["']([^"']+)|fileName>([^<]+)<""", file.head)
    return PurePosixPath((match[1] or match[2]).replace("\\", "/")).stem if match else ""


def _merit(file: SourceFile, format: str) -> tuple[int, ...]:
    """Rank a page's copies. Most steps of OCR-D only find regions and lines, and have no text."""
    has_text, has_tags, steps = True, False, 0
    if format == "pagexml":
        try:
            content = file.content().replace(b"\0", b"")
        except InputError:
            content = b""
        has_text = bool(re.search(rb"<(?:\w+:)?Unicode>\s*[^<\s]", content))
        has_tags, steps = b"{offset:" in content, content.count(b"processingStep")
    is_ground_truth = "gt" in re.split(r"[-_ ]", file.path.parent.name.lower())
    rank = _PREFERRED.index(format) if format in _PREFERRED else len(_PREFERRED)
    return has_text, is_ground_truth, -rank, has_tags, steps, -len(file.path.name)
