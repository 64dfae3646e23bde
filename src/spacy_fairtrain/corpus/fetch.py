"""Downloading a public corpus at a pinned commit, with every file checked."""

import os
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from tqdm import tqdm

from ..console import paragraph
from ..errors import InputError
from ..files import atomic, digest_path, free_name
from .settings import Download
from .sources import MAX_FILE_BYTES, single_file

FILE_URL = "https://raw.githubusercontent.com/{repository}/{commit}/"
ARCHIVE_URL = "https://github.com/{repository}/archive/{commit}.tar.gz"
RETRIES = 2
_REMEDY = "Check the connection and run the step again, or set FAIRTRAIN_MIRROR to a copy."


def fetch(download: Download, assets: Path) -> int:
    """Make `assets/<folder>` hold the listed files and no altered one. Returns how many it got."""
    folder = assets / download.folder
    needed = {
        name: sha
        for name, sha in _checksums(download.checksums).items()
        if digest_path(folder / name) != sha
    }
    _set_aside([name for name in needed if (folder / name).exists()], folder)
    mirror = os.environ.get("FAIRTRAIN_MIRROR", "")
    address = download.model_dump(include={"repository", "commit"})
    if needed and download.archive and not mirror:
        _unpack(ARCHIVE_URL.format(**address), needed, folder)
        return len(needed)
    base = f"{mirror.rstrip('/')}/{download.folder}/" if mirror else FILE_URL.format(**address)
    for name, sha in tqdm(
        needed.items(), desc="Fetching", unit=" files", disable=None if needed else True
    ):
        with atomic(folder / name) as scratch:
            if base.startswith(("http://", "https://")):
                _download(base + quote(name), scratch, sha)
            else:
                shutil.copyfile(Path(base.removeprefix("file://")) / name, scratch)
                _verify(scratch, sha, base + name)
    return len(needed)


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
    file = single_file(path)
    checksums: dict[str, str] = {}
    for number, line in enumerate(file.lines(), 1):
        sha, _, name = (part.strip() for part in line.partition(" "))
        if sha and (
            len(sha) != 64 or not name or name[0] == "/" or ".." in PurePosixPath(name).parts
        ):
            raise file.error("Expected a SHA-256 and a path inside the repository.", line=number)
        checksums |= {name: sha} if sha else {}
    return checksums


def _download(url: str, target: Path, sha: str | None) -> None:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    store = pooch.create(
        target.parent,
        base_url="",
        registry={target.name: sha},
        urls={target.name: url},
        retry_if_failed=RETRIES,
    )
    try:
        store.fetch(
            target.name, downloader=pooch.HTTPDownloader(progressbar=sha is None, timeout=60)
        )
    except ValueError:
        raise _altered(url) from None
    except OSError as error:
        raise InputError(f"The download failed: {error}.", _REMEDY, file=url) from None


def _unpack(url: str, needed: Mapping[str, str], folder: Path) -> None:
    """Unpack an archive and check its files, since its own bytes change over time."""
    waiting = dict(needed)
    with tempfile.TemporaryDirectory() as temporary:
        _download(url, Path(temporary) / "archive", None)
        try:
            with tarfile.open(Path(temporary) / "archive") as archive:
                for member in archive:
                    name = member.name.partition("/")[2]
                    if (
                        name in waiting
                        and member.size <= MAX_FILE_BYTES
                        and (stream := archive.extractfile(member))
                    ):
                        with atomic(folder / name) as scratch:
                            scratch.write_bytes(stream.read())
                            _verify(scratch, waiting.pop(name), f"{url}: {name}")
        except (tarfile.TarError, EOFError, zlib.error) as error:
            raise InputError(f"The archive is damaged: {error}.", _REMEDY, file=url) from None
    if waiting:
        raise InputError(f"The archive lacks {next(iter(waiting))}.", _REMEDY, file=url)


def _verify(path: Path, sha: str, source: str) -> None:
    if digest_path(path) != sha:
        raise _altered(source)


def _altered(source: str) -> InputError:
    return InputError(
        "The file does not match its SHA-256 checksum: it was cut short or altered.",
        _REMEDY,
        file=source,
    )
