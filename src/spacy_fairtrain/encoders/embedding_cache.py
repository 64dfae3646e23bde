"""Embeddings on disk, a file each, so that memory does not grow with the corpus."""

import io
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..storage.files import write_bytes


@dataclass(frozen=True)
class ArrayCache:
    folder: Path

    def get(self, key: str) -> Any:
        """Return the stored array, or None if it is absent or damaged."""
        try:
            data = self._path(key).read_bytes()
        except FileNotFoundError:
            return None
        checksum, stored = data[:4], data[4:]
        return np.load(io.BytesIO(stored)) if stored and checksum == _checksum(stored) else None

    def put(self, key: str, array: Any) -> None:
        buffer = io.BytesIO()
        np.save(buffer, array)
        write_bytes(self._path(key), _checksum(buffer.getvalue()) + buffer.getvalue())

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / key


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)
