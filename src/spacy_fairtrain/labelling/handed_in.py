"""What a reader makes of an export or a sheet, and whose work a file's name says it is."""

import re
from dataclasses import dataclass, field
from datetime import datetime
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
_FILLER = (
    r"project-\d+-at-.*|\d{4}-?\d\d-?\d\d|(?<![^\W\d_])"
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
        marks = [(mark.key, mark.attributes) for mark in self.annotations]
        who = (self.annotator, self.account, self.origin, self.is_curated)
        return digest(self.offer.passage.id, who, marks, self.labels, self.skipped)[:10]


class FileName(NamedTuple):
    person: str
    is_correction: bool
    is_copy: bool
    """Such as "batch (1)", which may as well be a correction as a colleague's."""


def read_name(stem: str) -> FileName:
    """Tell "anna" from "batch_anna corrected"."""
    rest, corrections = re.subn(_CORRECTION, " ", stem, flags=re.IGNORECASE)
    rest, copies = re.subn(_COPY, " ", rest, flags=re.IGNORECASE)
    rest = " ".join(re.findall(r"[^\W_]+", re.sub(_FILLER, " ", rest, flags=re.IGNORECASE)))
    person = f"{UNNAMED} {rest}".strip() if not rest or rest.isdecimal() else rest
    return FileName(person, bool(corrections), bool(copies))
