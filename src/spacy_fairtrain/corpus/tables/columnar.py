"""The rows of a Parquet file or a DataFrame, with the plain values that JSON has."""

import datetime
import io
import json
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ...storage.sources import SourceFile

_BATCH_ROWS = 256


def parquet_rows(file: SourceFile) -> Iterator[dict[str, Any]]:
    """Yield the rows, with the names for which a Hugging Face data set's numbers stand."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        remedy = 'Install it with: pip install ".[parquet]"'
        raise file.error("Reading Parquet needs pyarrow.", remedy) from None
    with file.open() as stream:
        try:
            source = stream if stream.seekable() else io.BytesIO(file.content())
            table = pyarrow.parquet.ParquetFile(source)
            names = _class_names(table.schema_arrow.metadata or {})
            for batch in table.iter_batches(_BATCH_ROWS):
                for row in batch.to_pylist():
                    yield {
                        key: _named(plain(value), names.get(key))
                        for key, value in row.items()
                        if not key.startswith("__index_level_")  # pandas's row numbers
                    }
        except (pyarrow.ArrowException, OverflowError) as error:
            problem = f"The Parquet file is damaged: {str(error).rstrip('.')}."
            raise file.error(problem, "Export or download it again.") from None


def plain(value: Any) -> Any:
    """Return a cell as a string, a number, None, or a list or dict of those."""
    if isinstance(value, float):
        # A column of whole numbers becomes one of floats as soon as a cell is empty.
        return None if math.isnan(value) else int(value) if value.is_integer() else float(value)
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, Mapping):
        return {str(key): plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [plain(inner) for inner in value]
    if isinstance(value, bytes):
        with suppress(UnicodeError):
            return value.decode()
        return None  # a picture or a sound
    return plain(value.tolist()) if hasattr(value, "tolist") else str(value)


def _class_names(metadata: Mapping[bytes, bytes]) -> dict[str, list[str]]:
    names = {}
    with suppress(ValueError, LookupError, TypeError, AttributeError):  # they are optional
        for column, feature in json.loads(metadata[b"huggingface"])["info"]["features"].items():
            item = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if isinstance(item, dict) and item.get("_type") == "ClassLabel":
                names[column] = list(item["names"])
    return names


def _named(value: Any, names: list[str] | None) -> Any:
    if names and isinstance(value, list):
        return [_named(item, names) for item in value]
    if names and isinstance(value, int):
        return names[value] if 0 <= value < len(names) else None  # -1 is a text without a label
    return value
