"""Taking the files among a corpus's rounds into the store. None is passed over in silence."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pydantic import ValidationError

from ..config.corpus_file import CorpusFile
from ..corpus.tables.rows import WORKBOOK_SUFFIXES
from ..display.console import paragraph
from ..errors import InputError, NewerFormatError, listing
from ..storage.files import digest_path, is_hidden, read_json
from ..storage.sources import single_file
from ..tasks import get_task
from .answers import same_person
from .authors import name_authors
from .entries import Answer, Import, Round
from .handed_in import Row, read_name
from .label_studio import read_export
from .labels import labels_to_offer, todays_names
from .sheets import read_sheet
from .store import Store

MANIFEST = "round.json"
_SHEETS = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES)
_EXPORTS = (".json", ".jsonl")
_NOTES = (".md", ".png", ".jpg")
_MOMENT = timedelta(microseconds=1)


def open_store(corpus: CorpusFile) -> Store:
    """Read a corpus's store, and take in whatever has been saved among its rounds."""
    if corpus.rounds_folder is None:
        raise InputError("Annotating needs a project with a corpus file.", "Run: fairtrain init")
    store = Store(corpus.rounds_folder)
    files = [path for path in store.files() if not store.is_own(path) and not _is_a_note(path)]
    manifests = [path for path in files if _is_a_manifest(path)]
    _take_in_rounds(manifests, store)
    store.require_all_rounds()
    _refuse_strays(store)
    others = (path for path in files if path not in manifests)
    for path in sorted(others, key=lambda each: _turn(each, store)):
        _take_in(path, store, corpus)
    require_fitting_settings(store, corpus)
    return store


def _head(path: Path, size: int = 2000) -> bytes:
    with path.open("rb") as stream:
        return stream.read(size).replace(b"\0", b"")  # as in UTF-16


def _is_a_note(path: Path) -> bool:
    """Tell whether a file is for reading, and cannot hold answers."""
    suffix, head = path.suffix.lower(), _head(path, 20_000)
    if suffix == ".txt":
        return not re.search(rb"(?i)\br\d+-[0-9a-f]{8}", head)
    is_empty_journal = (
        suffix == ".jsonl" and b"\n" not in head and head.startswith(b'{"format_v'[: len(head)])
    )
    return suffix in _NOTES or is_empty_journal or (suffix == ".xml" and b"<View" in head)


def _is_a_manifest(path: Path) -> bool:
    opening = rb'\s*\{\s*"format_version"'
    return path.name == MANIFEST or bool(re.match(opening, _head(path)))


def _saved(path: Path) -> datetime:
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)


def _turn(path: Path, store: Store) -> tuple[bool, float, datetime]:
    """Let corrections come last, since copying and unpacking spoil the files' times."""
    name = read_name(store.name_of(path))
    return name.is_correction, name.version, _saved(path)


def _take_in_rounds(paths: Sequence[Path], store: Store) -> None:
    found = []
    for path in paths:
        try:
            found.append((Round.model_validate({"time": _saved(path)} | read_json(path)), path))
        except NewerFormatError:
            raise
        except (TypeError, ValidationError, InputError):
            raise InputError(
                "The file is damaged. It tells which passages are for testing.",
                "Restore it from a backup, or delete it: the store may have its content.",
                file=path,
            ) from None
    for each, path in sorted(found, key=lambda pair: (pair[0].number, pair[0].time)):
        store.batch_folders.setdefault(each.id, path.parent)
        if each.id not in store.ids:
            # A folder that was copied has lost the time of its drawing.
            earlier = [other.time for other in store.rounds if other.number < each.number]
            each.time = max([each.time, *(time + _MOMENT for time in earlier)])
            store.add(each)


def _refuse_strays(store: Store) -> None:
    """Stop for a file that was saved beside the corpus's folder, and so belongs to no corpus."""
    for path in sorted(store.folder.parent.glob("*")):
        if path.is_file() and not is_hidden(Path(path.name)) and not _is_a_note(path):
            remedy = f"Move it into {store.folder.as_posix()}, or the folder of its own corpus."
            raise InputError("This file would be passed over.", remedy, file=path)


def _take_in(path: Path, store: Store, corpus: CorpusFile) -> None:
    name, content = store.name_of(path), digest_path(path)
    before = next((each for each in reversed(store.imports) if each.file == name), None)
    if before and before.digest == content:
        return
    person, saved = before.by if before else read_name(name).person, _saved(path)
    # The order of a file's states must hold even if an older one is put back.
    noted = max(saved, before.time + _MOMENT) if before else saved
    twin = next((each for each in reversed(store.imports) if each.digest == content), None)
    if twin and not before and (author := _author_of_copy(twin, path, store)):
        store.add(Import(by=author, time=noted, file=name, digest=content, rows=twin.rows))
        return
    if not (rows := _read(path, store, corpus)):
        return
    digests, unchanged = [row.digest for row in rows], set(before.rows if before else ())
    changed = [row for row in rows if row.digest not in unchanged]
    name_authors(changed, rows, person, path, store, is_new=before is None)
    is_later = before is not None or read_name(name).is_correction
    count = 0
    for curated in (False, True):  # a curated answer overrules those that are there
        answers = [
            _answer(
                row, name, saved, store, is_later=is_later, unsigned="" if row.origin else person
            )
            for row in changed
            if row.is_curated == curated
        ]
        store.add(*filter(None, answers))
        count += sum(map(bool, answers))
    store.add(Import(by=person, time=noted, file=name, digest=content, rows=digests))
    people = " and ".join(sorted({row.annotator for row in changed})) or person
    print(paragraph(f"Took in {count:,} answer(s) by {people} from {path.as_posix()}."))


def _author_of_copy(twin: Import, path: Path, store: Store) -> str | None:
    """Say whose a file is that equals an earlier one, or None if two people may simply agree."""
    name = read_name(store.name_of(path))
    if not (store.folder / twin.file).exists():  # it was renamed
        return twin.by
    is_copy = name.is_copy or same_person(name.person, twin.by) or twin.time == _saved(path)
    return name.person if is_copy else None


def _read(path: Path, store: Store, corpus: CorpusFile) -> list[Row]:
    suffix = path.suffix.lower()
    if suffix not in (*_SHEETS, *_EXPORTS):
        raise InputError(
            "This file is no JSON export of Label Studio, and no sheet.",
            "If it holds answers, unpack it, or save it as one of these. If not, move it away.",
            file=path,
        )
    read = read_export if suffix in _EXPORTS else read_sheet
    rows = read(single_file(path), store.offers, corpus)
    # A label that was added to a round afterwards shows by being used.
    offered: dict[str, set[str]] = {}
    for row in rows:
        offered.setdefault(row.offer.round.id, set(row.offer.round.labels)).update(
            mark.label for mark in row.annotations
        )
    for row in rows:
        row.labels = sorted(offered[row.offer.round.id])
    return rows


def _answer(
    row: Row, file: str, saved: datetime, store: Store, *, is_later: bool, unsigned: str
) -> Answer | None:
    """Make the answer for a row, unless the person has handed in just this before."""
    passage, time = row.offer.passage, row.time or saved
    known = store.answers_to(passage)
    last = known.last_by(row.annotator, from_a_file=True) if known else None
    if row.skipped and known and (own := known.last_by(row.annotator)) and not own.skipped:
        return None  # to skip a review of one's own answer does not withdraw it
    if last and is_later and not row.time:
        time = max(time, last.time + _MOMENT)
    overruled = []
    if known and not row.skipped and (row.is_curated or passage.role == "review"):
        overruled = [
            each.id for each in known.standing if row.is_curated or each.passage != passage.id
        ]
    if known and row.annotator != unsigned and not row.skipped:  # the file has been signed since
        overruled += [
            each.id for each in known.standing if (each.file, each.by) == (file, unsigned)
        ]
    answer = Answer(
        by=row.annotator,
        time=time,
        passage=passage.id,
        annotations=row.annotations,
        labels=row.labels,
        suggested=row.suggested or passage.role == "review",
        skipped=row.skipped,
        overrules=sorted({*overruled, *(last.overrules if last and not row.skipped else ())}),
        file=file,
        origin=row.origin,
    )
    is_repeated = last and last.passage == passage.id and last.content == answer.content
    return None if is_repeated and not row.is_curated else answer


def require_fitting_settings(store: Store, corpus: CorpusFile) -> None:
    """Stop if the task has changed, or a label that is in use has been struck off."""
    task = corpus.task_kind
    for name in {each.offer.round.task for each in store.answers.values()}:
        if not task.has_rounds or get_task(name).has_classes != task.has_classes:
            problem = f"These answers are for {name}, and the task is now {task.name}."
            remedy = "Give the new task a corpus file of its own."
            raise InputError(problem, remedy, file=store.folder)
    if corpus.source or not (listed := labels_to_offer(corpus)):
        return
    today = todays_names(corpus)
    used = {
        mark.label
        for each in store.answers.values()
        for answer in each.given
        for mark in answer.annotations
        if mark.label in each.offer.round.labels
    }
    if gone := sorted(label for label in used if today(label) and today(label) not in listed):
        raise InputError(
            f"The answers have the label {listing(gone)}, which the corpus file no longer lists.",
            f"List it again. Or rename it, as in `labels: {{{gone[0]}: NEW-NAME}}`, or leave it "
            f"out with `labels: {{{gone[0]}: null}}`.",
        )
