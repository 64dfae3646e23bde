"""Telling from its path which volume or issue a page belongs to."""

import re
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath

from ...storage.sources import SourceFile
from .options import ReadOptions

Folders = tuple[str, ...]

_FORMATS = {"alto", "page", "pagexml", "hocr", "ocr", "xml", "fulltext"}
TECHNICAL_WORDS = _FORMATS | {
    "pages", "text", "txt", "plaintext", "pdf", "html", "chocr", "abbyy", "djvu", "searchtext",
    "gt", "htr", "tesseract", "calamari", "kraken", "data",
}  # fmt: skip
_PAGE_FOLDER = re.compile(r"(?i)(seq|p|pg|page|seite|pagina|folio|img|image|scan)[-_. ]?\d+[rv]?")
_COUNTERS = re.compile(
    r"(?i)ed|edition|vol|volume|band|bd|tome|deel|no|nr|issue|heft|part|box|reel|[ivx]+"
    r"|jan(uary?)?|feb(ruary?)?|mar(ch)?|apr(il)?|ma[yi]|jun[ei]?|jul[yi]?|aug(ust)?"
    r"|(sep|nov|de[cz])(t?ember)?|o[ck]t(ober)?"
)
_FEWEST_DIGITS_OF_AN_ID = 5


def is_label(options: ReadOptions) -> bool:
    """Tell whether the field `folder` will be taken for the class."""
    if not options.wants_classes or options.label_elsewhere:
        return False
    return (options.label or "folder").lower() == "folder"


def label_folder(path: PurePosixPath) -> str:
    names = reversed(path.parent.parts[: len(path.parent.parts) - len(page_folders(path))])
    return next((name for name in names if name.lower() not in _FORMATS), "")


def folder_of_text(path: PurePosixPath) -> str:
    """Return a plain text's own folder or, if that is only for its page or format, its volume."""
    own = path.parent.name
    if is_technical(own) or (page_folders(path) and is_technical(path.stem)):
        return Volumes([], bool).name(path) or own
    return own


def is_technical(name: str) -> bool:
    """Tell a name that says how pages are stored, such as alto or OCR-D-GT-PAGE."""
    words = set(re.split(r"[-_. ]+", name.lower()))
    return words <= TECHNICAL_WORDS or name.upper().startswith("OCR-D-")


def page_folders(path: PurePosixPath) -> Folders:
    """Return the folder that is for this page alone, if it has one, as in seq-2/ocr.xml."""
    name = path.parent.name
    is_numbered = re.fullmatch(r"0\d{2,}", name) and is_technical(path.stem)
    return (name,) if is_numbered or _PAGE_FOLDER.fullmatch(name) else ()


class Volumes:
    """The volumes of a source, whose pages are the files that `is_page` accepts."""

    def __init__(self, files: Iterable[SourceFile], is_page: Callable[[SourceFile], bool]) -> None:
        files = list(files)
        self._workspaces = {file.path.parent for file in files if file.path.name == "mets.xml"}
        self._subfolders: set[str] = set()
        places: set[Folders] = set()
        for file in files:
            if (place := self.place(file.path)) not in places and is_page(file):
                places.add(place)
        self._subfolders = _subfolders_of_all(places)
        self._namesakes: dict[Folders, set[Folders]] = {}
        for place in map(self._without_subfolder, places):
            self._namesakes.setdefault(_from_its_title(place), set()).add(place)

    def place(self, path: PurePosixPath) -> Folders:
        """Return the folders down to a file's volume, without the technical ones."""
        folder = path.parent.parent if page_folders(path) else path.parent
        if folder.name.isupper() and path.stem.startswith(folder.name):
            # OCR-D names its files after their group, and a group may have any name.
            folder = folder.parent if folder.parent in self._workspaces else folder
        return self._without_subfolder(tuple(x for x in folder.parts if not is_technical(x)))

    def name(self, path: PurePosixPath) -> str:
        """Return the volume's folder, with as many above it as it takes to tell it from others."""
        place = self.place(path)
        name = _from_its_title(place)
        # One title in two places may be one volume, which must not be divided.
        is_title = len(name) == 1 and _has_a_title(name[0])
        return "/".join(name if is_title or len(self._namesakes.get(name, ())) <= 1 else place)

    def _without_subfolder(self, place: Folders) -> Folders:
        return place[:-1] if len(place) > 1 and place[-1] in self._subfolders else place


def _from_its_title(place: Folders) -> Folders:
    """Go up from a folder such as 15 or ed-1, to one with a title, a whole date or a shelfmark."""
    for start in reversed(range(len(place))):
        name = place[start]
        if _has_a_title(name) or sum(map(str.isdigit, name)) >= _FEWEST_DIGITS_OF_AN_ID:
            return place[start:]
    return place


def _has_a_title(name: str) -> bool:
    return not all(map(_COUNTERS.fullmatch, re.findall(r"[^\W\d_]+", name)))


def _subfolders_of_all(places: set[Folders]) -> set[str]:
    """Find the names under which several volumes each keep all their pages."""
    children: dict[Folders, set[str]] = {}
    for place in places:
        if len(place) > 1:
            children.setdefault(place[:-1], set()).add(place[-1])
    are_alone: dict[str, list[bool]] = {}
    for names in children.values():
        for name in names:
            are_alone.setdefault(name, []).append(len(names) == 1)
    return {
        name
        for name, alone in are_alone.items()
        if len(alone) > 1 and all(alone) and _has_a_title(name) and not re.search(r"\d\d", name)
    }
