"""A DataFrame in the place of a file."""

import atexit
import json
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import pandas as pd

from ...errors import InputError, listing
from .columnar import plain

_NAME = "DataFrame.jsonl"


def as_path(source: str | Path | pd.DataFrame) -> str:
    """Return a source's path. A DataFrame becomes JSON Lines, kept until Python ends.

    So every step reads it as it reads a file, and a line's number is that of the row.
    """
    if not isinstance(source, pd.DataFrame):
        return str(source)
    named = [name for name in source.index.names if name is not None and name not in source.columns]
    frame = source.reset_index(named) if named else source
    if twice := [name for name, count in Counter(map(str, frame.columns)).items() if count > 1]:
        raise InputError(f"The DataFrame has the column {listing(twice)} twice.", "Rename one.")
    if frame.empty:
        raise InputError("The DataFrame is empty.")
    folder = Path(tempfile.mkdtemp(prefix="fairtrain-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with (folder / _NAME).open("w", encoding="utf-8") as stream:
        for cells in frame.itertuples(index=False, name=None):
            values = (None if cell is pd.NA or cell is pd.NaT else plain(cell) for cell in cells)
            print(json.dumps(dict(zip(map(str, frame.columns), values, strict=True))), file=stream)
    return str(folder / _NAME)
