"""Silver labels: those that a gazetteer or a model made, and that nobody has checked."""

import codecs
import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

from ...config.corpus_file import CorpusFile, Reading
from ...errors import listing
from ...fields.values import spelling_key, split_labels
from ...storage.files import read_json
from ...storage.sources import SourceFile
from ...text.label_spellings import LabelFolder, bare, labels_among, numbers_in
from ..codebook import codebook_spellings
from ..ledger import NOTED, Ledger
from ..records import Annotation, Doubt, Mark, Record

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
LABELLED_BY_MODEL = "labelled_by_model"
"""The field in which `fairtrain prompt` names the language model."""
_BY_LANGUAGE_MODEL = (
    "a language model labelled it (when you have checked a text, write yes in a new field "
    "`checked`)"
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
Meanings = dict[str, tuple[list[str], list[str]]]
"""For each reply, the labels that it gives, and what it gives that is no label."""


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
        is_export = record.meta.keys() >= _TABLE_COLUMNS and record.meta.keys() & {
            "text",
            "context",
        }
        if is_export or record.meta.get(LABELLED_BY_MODEL):
            if record.meta.get("checked", "").lower() not in ("yes", "y", "x", "true", "1"):
                record.unchecked = _IN_TABLE if is_export else _BY_LANGUAGE_MODEL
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
    """Leave out the unchecked copies of checked texts."""
    checked = {record.text for record in records if not record.unchecked}
    kept = []
    for record in records:
        if record.unchecked and record.text in checked:
            ledger.leave_out_record(record, "a checked copy takes its place", "replaced")
            continue
        kept.append(record)
    return kept


def note_silver_labels(kept: Sequence[Record], ledger: Ledger) -> None:
    """Put in the ledger the unchecked texts that are left when all faults have been sifted."""
    for record in (record for record in kept if record.unchecked):
        reason = f"{record.unchecked}, so it may train a model, but never scores one"
        ledger.cautions.add(reason)
        ledger.note(record, "document", NOTED, record.text[:80], reason)


def fold_silver_labels(records: Sequence[Record], settings: Reading, ledger: Ledger) -> None:
    """Respell the silver labels, and leave out those that fit no label, such as a refusal."""
    task, unchecked = settings.task_kind, [record for record in records if record.unchecked]
    replies = Counter(each.label for record in unchecked for each in record.annotations)
    if not replies or not task.has_labels or task.level == "token":
        return
    meanings = _numbers(replies, settings) if task.numeric else _labels(replies, records, settings)
    unfit = Counter[str]()
    for reply, (_, others) in meanings.items():
        unfit.update(dict.fromkeys((" ".join(other.split()) for other in others), replies[reply]))
    shown = listing((f"{reply[:45]!r} ({times:,})" for reply, times in unfit.most_common()), 5, str)
    reason = f"an unchecked label fits none of the corpus: {shown}; rename it in `labels` to use it"
    ledger.cautions.update([reason] if unfit else [])
    for record in unchecked:
        replied, record.annotations = record.annotations, []
        for annotation in replied:
            labels, others = meanings[annotation.label]
            ledger.read += max(1, len(labels) + len(others)) - 1
            record.annotations += [_respelt(annotation, label) for label in labels]
            for other in others or ([] if labels else [annotation.label]):
                why = reason if others else "it says that the text has no label"
                ledger.leave_out(record, replace(annotation, label=other[:80]), why, "unfit_reply")
        if not record.annotations and any(meanings[each.label][1] for each in replied):
            ledger.events.blame(record, "unfit_reply")
            record.labelled = False  # a refusal does not say that the text has no label


def _respelt(annotation: Annotation, label: str) -> Annotation:
    is_as_given = label in (annotation.label.removesuffix(".0"), *split_labels(annotation.label))
    repairs = [] if is_as_given else [f"a model's spelling was read as {label!r}"]
    return replace(annotation, label=label, repairs=[*annotation.repairs, *repairs])


def _numbers(replies: Mapping[str, int], settings: Reading) -> Meanings:
    mapped = set(map(spelling_key, settings.labels))
    meanings: Meanings = {reply: ([], [reply]) for reply in replies}
    for reply, number in numbers_in(replies, settings.decimal).items():
        # A fraction keeps its decimal mark, which is read with those of the checked numbers.
        meanings[reply] = [str(int(number)) if number.is_integer() else bare(reply)], []
    return meanings | {reply: ([reply], []) for reply in replies if spelling_key(reply) in mapped}


def _labels(replies: Mapping[str, int], records: Sequence[Record], settings: Reading) -> Meanings:
    task = settings.task_kind
    checked = [record for record in records if not record.unchecked]
    known = {each.label for record in checked for each in record.annotations}
    known.update(label for record in checked for label in record.rejected_labels or ())
    if isinstance(settings, CorpusFile):
        known.update(settings.rounds.labels)
    spellings = codebook_spellings(settings)
    known.update(spellings.values())
    is_complete = task.has_classes and len(known) > 1
    known.update(filter(None, [*spellings, *settings.labels, *settings.labels.values()]))
    several = task.has_classes and not task.exclusive
    if not is_complete:  # so the replies themselves must tell
        known.update(labels_among(replies, known, several=several))
    folder = LabelFolder(known)
    if several:
        return {reply: folder.several(reply) for reply in replies}
    found = {reply: folder.one(reply) or (not task.has_classes and reply) for reply in replies}
    return {reply: ([label], []) if label else ([], [reply]) for reply, label in found.items()}
