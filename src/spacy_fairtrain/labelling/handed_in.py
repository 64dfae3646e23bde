"""What a reader makes of an export or a sheet, and whose work a file's name says it is."""

import math
import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath
from typing import NamedTuple

from ..storage.files import digest
from .answers import Offer
from .entries import Mark

UNNAMED = "unnamed"
_CORRECTION = (
    r"(?<![^\W\d_])(?:corr(?:ected|ections?|ig[ée]e?|egido|etto)?|fixed|final|revised|rev|updated|new|"
    r"edited|korr(?:igiert|ektur)?|neu|v(?:ersion)?[ _]?\d+)(?![^\W\d_])"
)
_COPY = r"(?<![^\W\d_])(?:copy(?: of)?|backup|old|kopie|copie|copia)(?![^\W\d_])(?: \d+)?|\(\d+\)"
_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])[a-z]*"
_DATE = rf"\d{{8}}|\d+[.-]\d+(?:[.-]\d+)?|\d+(?:st|nd|rd|th|\.)?[ _-]?{_MONTH}(?:[ _-]?\d+)?"
_FILLER = (
    rf"project-\d+-at-.*|{_DATE}|(?<![^\W\d_])"
    r"(?:round[ _-]?\d*|batch|export|done|labels|labell?ed|answers)(?![^\W\d_])"
)


@dataclass
class Row:
    """One answer in a file."""

    offer: Offer
    annotations: list[Mark]
    annotator: str = ""
    """The person's name, where the file gives it."""
    account: str = ""
    """Otherwise, what tells the file's people apart."""
    origin: str = ""
    time: datetime | None = None
    suggested: bool = False
    skipped: str = ""
    is_curated: bool = False
    labels: list[str] = field(default_factory=list)

    @property
    def digest(self) -> str:
        marks = [(x.key, x.attributes, *filter(None, [x.link])) for x in self.annotations]
        who = (self.annotator, self.account, self.origin, self.is_curated)
        return digest(self.offer.passage.id, who, marks, self.labels, self.skipped)[:10]


class FileName(NamedTuple):
    person: str
    is_correction: bool
    is_copy: bool
    """Such as "batch (1)", which may as well be a correction as a colleague's."""
    version: float
    """Orders the corrections that arrive together. "final" is the last."""


def read_name(file: str) -> FileName:
    """Find "anna" in "01/batch_anna corrected.csv", or in "01/anna/batch.csv"."""
    path = PurePosixPath(file)
    folders = [re.sub(r"^\d+", "", part) for part in reversed(path.parent.parts)]
    person = next(filter(None, map(_person_in, [path.stem, *folders])), "")
    if not person or person.isdecimal():
        person = f"{UNNAMED} {person}".strip()
    whole = " ".join([*folders, path.stem]).lower()
    numbers = re.findall(r"(?<![^\W\d_])v(?:ersion)?[ _]?(\d+)", whole)
    version = math.inf if "final" in whole else max(map(int, numbers), default=0)
    return FileName(
        person, bool(re.search(_CORRECTION, whole)), bool(re.search(_COPY, whole)), version
    )


def _person_in(name: str) -> str:
    for pattern in (_CORRECTION, _COPY, _FILLER):
        name = re.sub(pattern, " ", name, flags=re.IGNORECASE)
    return " ".join(re.findall(r"[^\W_]+", name))
