"""Labels that a list or a model made, and that nobody has checked."""

import codecs
import hashlib
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from ..files import read_json
from .ledger import NOTED, Ledger
from .records import Doubt, Mark, Record
from .sources import SourceFile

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
# The configuration of the brat exports that had no mark inside their files.
_UNMARKED_EXPORT = re.compile(
    r"\[entities\]\n([\w-]+\n)*\[relations\]\n"
    r"<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>\n\[events\]\n\[attributes\]\n"
)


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
        self.folders: dict[Path, tuple[set[str], bool]] = {}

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
        folder = Path(file.name).parent
        if folder not in self.folders:
            listed = read_json(folder / AS_WRITTEN) if (folder / AS_WRITTEN).is_file() else {}
            self.folders[folder] = set(listed.values()), _is_in_unmarked_export(file)
        digests, is_export = self.folders[folder]
        if not digests:
            if is_export:
                record.if_empty, record.unfinished = None, _UNKNOWN
        elif not digests.isdisjoint(_digests_of(file)):
            record.unchecked = _UNMARKED
        elif record.mark:
            record.mark = Mark.EDITED


def _is_in_unmarked_export(file: SourceFile) -> bool:
    configuration = file.siblings.get(file.path.with_name("annotation.conf"))
    return bool(configuration and _UNMARKED_EXPORT.fullmatch(configuration.head.replace("\r", "")))


@lru_cache(maxsize=1)  # each text of a file asks
def _digests_of(file: SourceFile) -> set[str]:
    """Digest a file as it is, and as it was before an editor saved it for Windows."""
    content = file.content()
    plain = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    return {hashlib.sha256(each).hexdigest() for each in (content, plain)}


def settle_unchecked(records: Sequence[Record], ledger: Ledger) -> list[Record]:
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
