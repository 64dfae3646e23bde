"""Silver labels: those that a gazetteer or a model made, and that nobody has checked."""

import codecs
import hashlib
import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path

from ...storage.files import read_json
from ...storage.sources import SourceFile
from ..ledger import NOTED, Ledger
from ..records import Doubt, Mark, Record

AS_WRITTEN = ".as-written.json"
"""In a folder that `annotate` exported, the digest of each file as it was written."""
_MARK = re.compile(r"(?i)Model-labelled\s+names,\s*(\w*)(?:[^(]*\(as\s+written:\s*(\w+)\))?")
_HOW_TO_CHECK = "change the word 'unchecked' in it to 'checked'"
_MARKED = f"it is model-labelled (when you have checked a file, {_HOW_TO_CHECK})"
_UNMARKED = (
    "it is model-labelled, and has not changed since `annotate` wrote it (if you have checked "
    f"every text there, delete {AS_WRITTEN} and set `unfinished_texts: keep`)"
)
_IN_TABLE = (
    "it is model-labelled, from annotations.csv (when you have checked a row, write yes in a "
    "new column `checked`)"
)
_EDITED = Doubt(
    "it is model-labelled and has been edited, but is not marked as checked",
    keep=True,
    remedy=f"When you have checked all of a file, {_HOW_TO_CHECK}.",
)
_UNKNOWN = Doubt(
    "it is in a folder that `annotate` exported, and nothing says whether it was checked",
    keep=True,
    remedy="If nobody has checked the folder, name it as `unchecked` in place of `source`.",
)
_TABLE_COLUMNS = {"document", "file", "start", "end", "score"}
BRAT_HEADING = (
    "# A model made these spans. When you have checked all of a text, give any of its\n"
    "# spans the note 'all checked', or edit the first line of its .ann file.\n"
)
BRAT_ENDING = (
    "[relations]\n<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>\n"
    "[events]\n[attributes]\n"
)
# The first exports had no heading, and no mark inside their files.
_FIRST_BRAT_EXPORT = re.compile(rf"\[entities\]\n([\w-]+\n)*{re.escape(BRAT_ENDING)}")


def mark_for(names: Iterable[object]) -> str:
    """Return the sentence for a model-labelled file, with a digest that shows later edits."""
    return f"Model-labelled names, unchecked (as written: {_digest(names)})"


def find_mark(words: str, names: Iterable[object]) -> Mark | None:
    """Read the sentence of `mark_for`, if it is among `words`. `names` are the file's today."""
    if not (match := _MARK.search(words)):
        return None
    if match[1].lower() == "checked":
        return Mark.CHECKED
    if not match[2]:
        return Mark.UNCHECKED
    return Mark.AS_WRITTEN if match[2] == _digest(names) else Mark.EDITED


def _digest(names: Iterable[object]) -> str:
    return hashlib.sha256("\n".join(sorted(map(str, names))).encode()).hexdigest()[:12]


class Exports:
    """Recognises what `annotate` wrote, by its mark or, for the first exports, by its folder."""

    def __init__(self) -> None:
        self._as_written = cache(_as_written)

    def recognise(self, record: Record, file: SourceFile) -> None:
        if record.meta.keys() >= _TABLE_COLUMNS and record.meta.keys() & {"text", "context"}:
            if record.meta.get("checked", "").lower() not in ("yes", "y", "x", "true", "1"):
                record.unchecked = _IN_TABLE
            return
        if record.mark in (None, Mark.UNCHECKED):
            self._go_by_folder(record, file)
        if record.mark is Mark.CHECKED:
            record.if_empty = None
        elif record.mark is Mark.EDITED:  # one correction does not say that the rest was read
            record.if_empty, record.unfinished = None, _EDITED
        elif record.mark:
            record.unchecked = _MARKED

    def _go_by_folder(self, record: Record, file: SourceFile) -> None:
        if file.suffix == ".txt":
            file = file.siblings.get(file.path.with_suffix(".ann"), file)
        if file.suffix not in (".ann", ".xml"):
            return
        digests = self._as_written(Path(file.name).parent)
        configuration = file.siblings.get(file.path.with_name("annotation.conf"))
        head = configuration.head.replace("\r", "") if configuration else ""
        if digests and not digests.isdisjoint(_digests_of(file)):
            record.unchecked = _UNMARKED
        elif digests and record.mark:
            record.mark = Mark.EDITED
        # Other programs than brat drop the comment that is the mark.
        elif BRAT_HEADING in head or (not digests and _FIRST_BRAT_EXPORT.fullmatch(head)):
            record.if_empty, record.unfinished = None, _UNKNOWN


def _as_written(folder: Path) -> set[str]:
    path = folder / AS_WRITTEN
    return set(read_json(path).values()) if path.is_file() else set()


@lru_cache(maxsize=1)  # each text of a file asks
def _digests_of(file: SourceFile) -> set[str]:
    """Digest a file as it is, and as it was before an editor saved it for Windows."""
    content = file.content()
    plain = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    return {hashlib.sha256(each).hexdigest() for each in (content, plain)}


def settle_silver_labels(records: Sequence[Record], ledger: Ledger) -> list[Record]:
    """Leave out the unchecked copies of checked texts, and put the others in the ledger."""
    checked = {record.text for record in records if not record.unchecked}
    kept = []
    for record in records:
        if record.unchecked and record.text in checked:
            ledger.leave_out_record(record, "a checked copy takes its place")
            continue
        if record.unchecked:
            reason = f"{record.unchecked}, so it may train a model, but never scores one"
            ledger.cautions.add(reason)
            ledger.note(record, "document", NOTED, record.text[:80], reason)
        kept.append(record)
    return kept
