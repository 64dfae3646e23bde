"""Downloading a public corpus at a pinned commit, with every file checked."""

import os
import shutil
import tarfile
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import quote

from tqdm import tqdm

from ..config.corpus_file import Download
from ..display.console import paragraph
from ..errors import InputError
from ..storage.files import atomic, digest_path, free_name
from ..storage.sources import MAX_FILE_BYTES, single_file
from ..storage.template import own_or_packaged
from .downloader import REMEDY, Body, Downloader, DownloadError

FILE_URL = "https://raw.githubusercontent.com/{repository}/{commit}/"
ARCHIVE_URL = "https://github.com/{repository}/archive/{commit}.tar.gz"
MOST_SINGLE_FILES = 50
"""More come in one archive, since GitHub limits the requests of those who are not logged in."""
LARGEST_UNASKED_ARCHIVE = 100 * 10**6


def fetch(download: Download, assets: Path) -> int:
    """Make `assets/<folder>` hold the listed files and no altered one. Returns how many it got."""
    folder = assets / download.folder
    needed = {
        name: sha
        for name, sha in _checksums(download.checksums).items()
        if digest_path(folder / name) != sha
    }
    count = len(needed)
    _set_aside([name for name in needed if (folder / name).exists()], folder)
    mirror = os.environ.get("FAIRTRAIN_MIRROR", "")
    address = download.model_dump(include={"repository", "commit"})
    base = f"{mirror.rstrip('/')}/{download.folder}/" if mirror else FILE_URL.format(**address)
    with Downloader() as downloader:
        if needed and not mirror:
            _from_archive(download, needed, folder, downloader)
        for name, sha in tqdm(
            needed.items(), desc="Fetching", unit=" files", disable=None if needed else True
        ):
            if base.startswith(("http://", "https://")):
                keep = partial(_keep, target=folder / name, sha=sha)
                downloader.download(base + quote(name), keep, limit=MAX_FILE_BYTES)
            else:
                _copy(Path(base.removeprefix("file://")) / name, folder / name, sha)
    return count


def _set_aside(altered: list[str], folder: Path) -> None:
    """Move altered files out of the corpus. They may hold the user's corrections."""
    for name in altered:
        aside = folder.with_name(f"{folder.name}-edited") / name
        aside.parent.mkdir(parents=True, exist_ok=True)
        copy = free_name(aside, digest_path(folder / name))
        (folder / name).replace(copy)
        print(paragraph(f"{name} differs from the published file. It is kept as {copy}"))


def _checksums(path: str) -> dict[str, str]:
    """Read a list in the form that sha256sum writes."""
    file = single_file(own_or_packaged(path))
    checksums: dict[str, str] = {}
    for number, line in enumerate(file.lines(), 1):
        sha, _, name = (part.strip() for part in line.partition(" "))
        name = name.removeprefix("*")  # sha256sum marks every file so on Windows
        if sha and (
            len(sha) != 64 or not name or name[0] == "/" or ".." in PurePosixPath(name).parts
        ):
            raise file.error("Expected a SHA-256 and a path inside the repository.", line=number)
        checksums |= {name: sha.lower()} if sha else {}
    return checksums


def _from_archive(
    download: Download, needed: dict[str, str], folder: Path, downloader: Downloader
) -> None:
    """Take files from the repository's archive, where that is asked for or spares many requests.

    Those that arrive are removed from `needed`.
    """
    url = ARCHIVE_URL.format(repository=download.repository, commit=download.commit)
    unpack = partial(_unpack, needed=needed, folder=folder)
    if download.archive:
        downloader.download(url, unpack, limit=MAX_FILE_BYTES)
        if needed:
            raise InputError(f"The archive lacks {next(iter(needed))}.", REMEDY, file=url)
    elif "archive" not in download.model_fields_set and len(needed) > MOST_SINGLE_FILES:
        try:
            downloader.download(url, unpack, limit=LARGEST_UNASKED_ARCHIVE)
        except DownloadError as error:
            print(paragraph(f"The archive did not serve. {error.problem} Trying file by file."))


def _unpack(body: Body, needed: dict[str, str], folder: Path) -> None:
    """Read an archive as far as the last file needed. Its own bytes change, so check the files."""
    try:
        with tarfile.open(fileobj=body, mode="r|gz") as archive:  # type: ignore[call-overload]
            for member in archive:
                name = member.name.partition("/")[2]
                if name in needed and member.isfile() and member.size <= MAX_FILE_BYTES:
                    _keep(archive.extractfile(member), folder / name, needed[name])
                    del needed[name]
                if not needed:
                    break
    except tarfile.TarError as error:
        raise ConnectionError(f"The archive is damaged: {error}.") from None


def _copy(source: Path, target: Path, sha: str) -> None:
    try:
        with source.open("rb") as stream:
            _keep(stream, target, sha)
    except FileNotFoundError:
        remedy = "Check FAIRTRAIN_MIRROR, or unset it to download the corpus."
        raise InputError("The mirror lacks this file.", remedy, file=source) from None
    except ConnectionError as error:
        raise InputError(str(error), "Copy it to the mirror again.", file=source) from None


def _keep(stream: IO[bytes] | Body, target: Path, sha: str) -> None:
    with atomic(target) as scratch:
        with scratch.open("wb") as file:
            shutil.copyfileobj(stream, file)
        if digest_path(scratch) != sha:
            raise ConnectionError(
                f"{target.name} does not match its SHA-256 checksum: it was cut short or altered."
            )
