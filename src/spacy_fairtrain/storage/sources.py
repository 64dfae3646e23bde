"""Finding a corpus's files in a file, folder, glob or zip, and turning their bytes into text.

Archives are read in place and never unpacked, so no name in one can reach the disk.
"""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import product
from pathlib import Path, PurePosixPath
from typing import IO, Any

from ..errors import InputError
from .decoding import ENCODING_REMEDY, find_encoding, is_utf8
from .files import files_of, is_hidden

MAX_FILE_BYTES = 2 * 2**30
MAX_WHOLE_BYTES = 512 * 2**20
"""For what cannot be read line by line: XML, JSON, workbooks, DocBins and archives."""
MAX_FILES = 1_000_000
MAX_ARCHIVE_DEPTH = 2
MAX_COMPRESSION = 200
MAX_TEXT_CHARACTERS = 20_000_000
STREAM_FROM_BYTES = 16 * 2**20


@dataclass(frozen=True, eq=False)
class SourceFile:
    name: str
    """As the user would find it."""
    path: PurePosixPath
    """Below the folder or archive that was named."""
    size: int
    opener: Callable[[], IO[bytes]]
    encoding: str | None = None
    siblings: dict[PurePosixPath, "SourceFile"] = field(
        default_factory=dict, repr=False, compare=False
    )
    remarks: set[str] = field(default_factory=set, repr=False, compare=False)
    """What reading had to assume, which the user is to be told."""

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def error(self, problem: str, remedy: str = "", line: int | None = None) -> InputError:
        return InputError(problem, remedy, file=self.name, line=line)

    @contextmanager
    def open(self, limit: int = MAX_FILE_BYTES) -> Iterator[IO[bytes]]:
        self._check_size(self.size, limit)
        try:
            with self.opener() as stream:
                yield stream
        except UnicodeError as error:
            raise self.error(f"The text cannot be decoded: {error}.", ENCODING_REMEDY) from None
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
            raise self.error(f"The file cannot be read: {error}.") from None

    def content(self) -> bytes:
        with self.open(MAX_WHOLE_BYTES) as stream:
            data = stream.read(MAX_WHOLE_BYTES + 1)
        self._check_size(len(data), MAX_WHOLE_BYTES)  # a gzipped file holds more than its size
        return data

    @property
    def head(self) -> str:
        """The ASCII of the first lines, which is enough to tell the format by."""
        return _head(self)

    def text(self) -> str:
        """Read the whole text, with its line ends as they are."""
        with self._decoded(MAX_WHOLE_BYTES, newline="") as stream:
            text = stream.read(MAX_WHOLE_BYTES + 1)
        self._check_size(len(text), MAX_WHOLE_BYTES)
        return text.removeprefix("\ufeff")

    def lines(self, newline: str | None = None) -> Iterator[str]:
        """Yield the lines, which end at CR, LF or CRLF and nowhere else."""
        with self._decoded(MAX_FILE_BYTES, newline) as stream:
            read_line = partial(stream.readline, 4 * MAX_TEXT_CHARACTERS)
            for number, line in enumerate(iter(read_line, ""), 1):
                if len(line) == 4 * MAX_TEXT_CHARACTERS:
                    raise self.error(
                        "The line is over the limit of 80 million characters.", line=number
                    )
                yield line.removeprefix("\ufeff") if number == 1 else line

    @contextmanager
    def _decoded(self, limit: int, newline: str | None) -> Iterator[IO[str]]:
        encoding = self.encoding or self._encoding()
        with self.open(limit) as stream:
            yield io.TextIOWrapper(stream, encoding, newline=newline)

    def _encoding(self) -> str:
        if self.size > STREAM_FROM_BYTES:
            return "utf-8"
        with self.open() as stream:
            data = stream.read(STREAM_FROM_BYTES + 1)
        if len(data) > STREAM_FROM_BYTES or is_utf8(data):
            return "utf-8"
        encoding = find_encoding(data, self.name)
        if not encoding.startswith("utf"):
            self.remarks.add(
                f"the file is not UTF-8, and was read as {encoding.replace('cp125', 'Windows-125')}"
                "; if its letters come out wrong, name its `encoding`"
            )
        return encoding

    def _check_size(self, size: int, limit: int) -> None:
        if size > limit:
            raise self.error(f"The file is over the limit of {limit >> 20} MB.", "Divide it.")


@lru_cache(maxsize=1)  # every format asks for it in turn
def _head(file: SourceFile) -> str:
    with file.open() as stream:
        return stream.read(32_768).decode("ascii", "ignore").replace("\0", "").lstrip()


def find_files(source: str | Path, encoding: str | None = None) -> list[SourceFile]:
    """List a source's files in sorted order, without hidden ones and editors' leftovers."""
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}.", "Try utf-8 or cp1250.") from None
    root, paths = files_of(Path(source).expanduser())
    files: dict[PurePosixPath, SourceFile] = {}
    for path in sorted(paths, key=lambda path: (path.suffix.lower() == ".zip", path)):
        relative = PurePosixPath(path.relative_to(root).as_posix())
        if len(paths) == 1 or not is_hidden(relative):
            opener: Any = partial(path.open, "rb")
            size = path.stat().st_size if path.exists() else 0  # a broken link fails when read
            _add(SourceFile(str(path), relative, size, opener, encoding, files), depth=0)
    if not files:
        raise InputError("There is no file here.", "Check the path.", file=source)
    return sorted(files.values(), key=lambda file: file.path)


def single_file(path: str | Path, encoding: str | None = None) -> SourceFile:
    if not Path(path).expanduser().is_file():
        raise InputError("There is no such file.", "Check the path.", file=path)
    return find_files(path, encoding)[0]


def open_archive(file: SourceFile) -> zipfile.ZipFile:
    """Open a zip or a workbook, refusing one that unpacks to far more than any corpus would."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(file.content()))
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError):
        kind = "archive" if file.suffix == ".zip" else "file"
        raise file.error(f"The {kind} is damaged.", "Export or download it again.") from None
    _check_unpacked_size(file, sum(member.file_size for member in archive.infolist()))
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise file.error("The archive has a password.", "Unpack it and name the folder.")
    return archive


def files_within(file: SourceFile) -> dict[str, SourceFile]:
    """Return the parts of a document that is a zip, by their names in it."""
    archive, parts = open_archive(file), {}
    for member in archive.infolist():
        name = member.filename.replace("\\", "/")
        path, opener = file.path / name.lstrip("/"), partial(archive.open, member)
        parts[name] = SourceFile(f"{file.name}/{name}", path, member.file_size, opener)
    return parts


def _fail(error: InputError) -> IO[bytes]:
    raise error


def _open_gzip(file: SourceFile) -> IO[bytes]:
    return io.BufferedReader(_Unpacking(file))


class _Unpacking(io.RawIOBase):
    """A gzipped file's content. Its header does not tell the size, so the bytes are counted."""

    def __init__(self, file: SourceFile) -> None:
        self.file, self.packed = file, file.opener()
        self.stream = gzip.GzipFile(fileobj=self.packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self.stream.readinto(buffer)
        _check_unpacked_size(self.file, self.stream.tell())
        return count

    def close(self) -> None:
        self.packed.close()
        super().close()


def _check_unpacked_size(file: SourceFile, size: int) -> None:
    if size > min(MAX_FILE_BYTES, max(MAX_COMPRESSION * file.size, STREAM_FROM_BYTES)):
        raise file.error(
            f"The archive unpacks to more than the limit of {MAX_FILE_BYTES >> 20} MB or "
            f"{MAX_COMPRESSION} times its size.",
            "If that is right, unpack it first.",
        )


def _add(file: SourceFile, depth: int) -> None:
    """Add a file to its siblings or, if it is a zip, the files in it."""
    # An unpacked copy beside it is the one that the user works with.
    is_unpacked = file.path.with_suffix("") in file.siblings
    if file.suffix == ".gz" and not (is_unpacked or file.path.stem.endswith(".tar")):
        # It keeps the name that the user knows.
        file = replace(file, path=file.path.with_suffix(""), opener=partial(_open_gzip, file))
    if len(file.siblings) >= MAX_FILES:
        raise file.error(f"The source has more than the limit of {MAX_FILES:,} files.")
    if file.suffix != ".zip":
        if file.siblings.setdefault(file.path, file) is not file:
            raise file.error("The source holds two files of this name.", "Remove one.")
        return
    if depth == MAX_ARCHIVE_DEPTH:
        raise file.error(f"Archives are nested beyond the limit of {depth}.", "Unpack them.")
    try:
        archive = open_archive(file)
    except InputError as error:  # raised when the file is read, so that `annotate` can go on
        file.siblings[file.path] = replace(file, opener=partial(_fail, error))
        return
    members = [
        (inner, member)
        for member in sorted(archive.infolist(), key=lambda member: member.filename)
        if (inner := PurePosixPath(member.filename.replace("\\", "/").lstrip("/"))).name
        and not (member.is_dir() or is_hidden(inner))
    ]
    unpacked = _unpacked(file, {inner: member.file_size for inner, member in members})
    for inner, member in members:
        if inner not in unpacked:
            name, path = f"{file.name}/{inner}", file.path.with_suffix("") / inner
            opener = partial(archive.open, member)
            part = SourceFile(name, path, member.file_size, opener, file.encoding, file.siblings)
            _add(part, depth + 1)


def _unpacked(archive: SourceFile, sizes: dict[PurePosixPath, int]) -> set[PurePosixPath]:
    """Return the members that lie unpacked beside a zip, if most of them do so unchanged."""
    # It may have been unpacked into a folder of its name, and may have one folder around it all.
    for folder, top in product((archive.path.with_suffix(""), archive.path.parent), (0, 1)):
        places = {each: folder.joinpath(*each.parts[top:]) for each in sizes}
        found = {
            each: archive.siblings[at] for each, at in places.items() if at in archive.siblings
        }
        if 2 * sum(file.size == sizes[each] for each, file in found.items()) > len(sizes):
            return set(found)
    return set()
