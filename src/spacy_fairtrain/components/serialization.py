"""What the components share in saving and loading themselves."""

import io
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from spacy.pipeline import TrainablePipe

from ..storage.files import check_version, read_json


class BytesThroughDisk:
    """Gives a component `to_bytes` and `from_bytes`, as a zip of what `to_disk` writes."""

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        raise NotImplementedError

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        raise NotImplementedError

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        buffer = io.BytesIO()
        with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(buffer, "w") as archive:
            self.to_disk(folder, exclude=exclude)
            for path in sorted(filter(Path.is_file, Path(folder).rglob("*"))):
                undated = zipfile.ZipInfo(path.relative_to(folder).as_posix())
                archive.writestr(undated, path.read_bytes())
        return buffer.getvalue()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        # Windows cannot delete weights that are still mapped into memory.
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            zipfile.ZipFile(io.BytesIO(data)).extractall(folder)
            return self.from_disk(folder, exclude=exclude)


class VersionedPipe(TrainablePipe):  # type: ignore[misc]
    """A trainable component that checks the stored format before it loads any weights."""

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Any:
        read_json(Path(path) / "cfg")
        return super().from_disk(Path(path), exclude=exclude)

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Any:
        super().from_bytes(data, exclude=[*exclude, "model", "vocab"])
        check_version(self.cfg, f"The component {self.name!r}")
        return super().from_bytes(data, exclude=exclude)
