"""Writing outputs whole or not at all, and telling whether files have changed."""

import csv
import glob
import hashlib
import io
import json
import math
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

from ..errors import InputError, NewerFormatError

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1

# Leading apostrophes count too, so that the guard can be taken off again.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def scratch_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder, whatever a killed run left there, and remove it afterwards."""
    remove(path)
    path.mkdir(parents=True)
    try:
        yield path
    finally:
        remove(path)


@contextmanager
def staged(folder: Path, name: str = "outputs") -> Iterator[Path]:
    """Yield a scratch folder whose entries move into `folder` only if the block succeeds."""
    restore_interrupted(folder)
    with scratch_folder(folder / f".{name}.partial") as scratch:
        yield scratch
        for entry in sorted(scratch.iterdir()):
            target, previous = folder / entry.name, folder / f".{entry.name}.previous"
            if target.is_dir():
                target.rename(previous)
            entry.replace(target)
            remove(previous)


def restore_interrupted(folder: Path) -> None:
    """Put back a folder that was set aside to be swapped, if the run was killed just then."""
    for previous in folder.glob(".*.previous"):
        target = folder / previous.name[1:].removesuffix(".previous")
        if target.exists():
            remove(previous)
        else:
            previous.rename(target)


def files_of(source: Path) -> tuple[Path, list[Path]]:
    """Return the folder that a source's paths start from, and its files."""
    if source.is_dir():
        return source, [path for path in source.rglob("*") if path.is_file() or not path.exists()]
    if source.is_file():
        # A brat document is two files, whichever of them was named.
        pair = [source.with_suffix(suffix) for suffix in (".ann", ".txt")]
        return source.parent, pair if source in pair and all(map(Path.is_file, pair)) else [source]
    matches = [Path(match) for match in glob.glob(str(source), recursive=True)]  # noqa: PTH207
    root = next(up for up in (*source.parents, Path()) if not re.search(r"[*?[]", str(up)))
    paths = {path for match in matches if match.exists() for path in files_of(match)[1]}
    return root, sorted(paths)


def is_hidden(path: PurePath) -> bool:
    """Tell whether a path is, or lies in, a hidden file or what an editor or system left behind."""
    leftovers = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")
    return any(part.startswith(leftovers) and part != ".." for part in path.parts)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_bytes(path: Path, data: bytes) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(data)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: Path, data: object, *, plain: bool = False) -> None:
    """Write JSON. `plain` is quick, for bulky data that hold no NaN and that no person reads."""
    if plain:
        text = json.dumps(data, allow_nan=False)
    else:
        text = json.dumps(strict(data), ensure_ascii=False, indent=1, allow_nan=False) + "\n"
    write_text(path, text)


def read_json(path: Path, newest: int = FORMAT_VERSION) -> Any:
    """Read one of our own JSON files, refusing a format that is newer than `newest`."""
    try:
        data = json.loads(path.read_bytes())
    except ValueError:
        remedy = "Run the step that wrote it again."
        raise InputError("The file is damaged.", remedy, file=path) from None
    check_version(data, path, newest)
    return data


def check_version(stored: object, file: object, newest: int = FORMAT_VERSION) -> None:
    """Refuse stored data whose `format_version` this release does not know."""
    version = stored.get("format_version", 1) if isinstance(stored, dict) else 1
    if version not in range(1, newest + 1):
        raise NewerFormatError(version, newest, file)


def strict(data: Any) -> Any:
    """Replace NaN by null and infinity by "Infinity", since JSON has neither."""
    if isinstance(data, dict):
        return {key: strict(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [strict(value) for value in data]
    if hasattr(data, "tolist"):
        return strict(data.tolist())
    if isinstance(data, float) and not math.isfinite(data):
        return None if math.isnan(data) else json.dumps(data)
    return data


@contextmanager
def csv_writer(path: Path, columns: Sequence[str]) -> Iterator[Callable[[Iterable[object]], None]]:
    """Write a table that opens in Excel with its accents, and with no cell as a formula."""
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(map(_cell, columns))
        yield lambda row: writer.writerow(map(_cell, row))


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with csv_writer(path, columns) as write_row:
        for row in rows:
            write_row(row)


def csv_text(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return a table as `write_csv` would write it, without the byte order mark."""
    stream = io.StringIO()
    csv.writer(stream).writerows(map(_cell, row) for row in (columns, *rows))
    return stream.getvalue()


def write_frame(path: Path, frame: "pd.DataFrame") -> None:
    write_csv(path, list(frame.columns), frame.itertuples(index=False))


def read_csv(path: Path) -> list[dict[str, str]]:
    """Read back what `write_csv` wrote."""
    csv.field_size_limit(2**31 - 1)
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return [
            {name: cell.removeprefix("'") if _FORMULA.match(cell) else cell for name, cell in row}
            for row in map(dict.items, csv.DictReader(stream))
        ]


def _cell(value: object) -> object:
    if isinstance(value, str):
        return "'" + value if _FORMULA.match(value) else value
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.12g}"
    return value


def digest(*values: object) -> str:
    """Return the SHA-256 of plain data."""
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()


def digest_path(path: Path) -> str:
    """Return the SHA-256 of a file or a whole folder, or an empty string if there is neither."""
    if path.is_dir():
        entries = sorted(entry for entry in path.iterdir() if entry.name != "__pycache__")
        return digest([(entry.name, digest_path(entry)) for entry in entries])
    if not path.is_file():
        return ""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def free_name(wanted: Path, content_digest: str) -> Path:
    """Add a number to a name until it is free, or already holds this very content."""
    path, number = wanted, 1
    while digest_path(path) not in ("", content_digest):
        number += 1
        path = wanted.with_stem(f"{wanted.stem}-{number}")
    return path
