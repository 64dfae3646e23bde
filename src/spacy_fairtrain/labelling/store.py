"""The store: every round and every answer of a corpus, in one file of lines for each annotator.

A line is known by its id and names its author. So the files may be renamed, copied and merged.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

from filelock import FileLock

from ..config.corpus_file import CorpusFile
from ..corpus.decisions import Decision, Moves
from ..errors import InputError
from ..storage.files import is_hidden, write_text
from ..storage.journal import Journal, append, is_journal
from .answers import Answers, Offer, person_key
from .entries import ENTRY, Answer, Design, Entry, Import, Passage, Round

ANSWERS = "answers"
_LONGEST_QUOTED = 2000


def file_name_of(person: str) -> str:
    return f"by-{person_key(person)[:60]}" if person else "batches"


class Store:
    def __init__(self, folder: Path) -> None:
        """Read the store of the corpus whose rounds are in `folder`."""
        self.folder = folder
        self.rounds: list[Round] = []
        """In the order of drawing, with those that were taken back."""
        self.offers: dict[str, Offer] = {}
        self.answers: dict[str, Answers] = {}
        """By the passage's text, which no two passages share."""
        self.imports: list[Import] = []
        self.decisions: list[Decision] = []
        self.batch_folders: dict[str, Path] = {}
        """By the round's id, for the batches whose folder is still there."""
        self.ids: set[str] = set()
        self._waiting: list[tuple[Path, Answer]] = []
        self._taken: list[tuple[Path, Answer]] = []
        self._moved = Moves([])
        self._journals: dict[Path, Journal[Entry]] = {}
        self._backup = folder.parent / ".backup" / folder.name
        self.refresh()
        self._restore()

    def files(self) -> list[Path]:
        """List all that lies in the folder of the rounds, however deep."""
        paths = (path for path in self.folder.rglob("*") if path.is_file())
        return sorted(path for path in paths if not is_hidden(path.relative_to(self.folder)))

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def is_own(self, path: Path) -> bool:
        return path in self._journals

    def refresh(self) -> None:
        """Read what other programs, or colleagues, have added."""
        for path in self.files():
            if path not in self._journals and (not path.stat().st_size or not is_journal(path)):
                continue
            self._take(self._journals.setdefault(path, Journal(path, ENTRY)).new_entries(), path)

    def add(self, *entries: Entry) -> None:
        """Store entries for good."""
        by_file: dict[str, list[Entry]] = {}
        for entry in entries:
            if isinstance(entry, Answer):
                entry.text = self.offers[entry.passage].passage.text[:_LONGEST_QUOTED]
            if entry.id not in self.ids:
                by_file.setdefault(f"{file_name_of(entry.by)}.jsonl", []).append(entry)
        for name, own in by_file.items():
            path = self.folder / ANSWERS / name
            with self._lock():
                append(path, own)
                append(self._backup / name, own)
            self._take(own, path)

    def add_round(self, new: Round, corpus: CorpusFile) -> None:
        """Store a round, with only so much of its design as is new."""
        if new.design and (earlier := design_of(self.rounds, corpus)):
            new = new.model_copy(update={"design": new.design.since(earlier)})
        self.add(new)

    def _lock(self) -> FileLock:
        for path, text in (
            (self._backup.parent / ".gitignore", "*\n"),
            (self.folder / ANSWERS / ".gitattributes", "*.jsonl merge=union\n"),
        ):
            if not path.exists():
                write_text(path, text)
        return FileLock(self._backup.with_name(f"{self._backup.name}.lock"))

    def _take(self, entries: Iterable[Entry], path: Path) -> None:
        decided = len(self.decisions)
        for entry in entries:
            if entry.id in self.ids:
                continue
            self.ids.add(entry.id)
            if isinstance(entry, Answer):
                self._waiting.append((path, entry))
            elif isinstance(entry, Import):
                self.imports.append(entry)
            elif isinstance(entry, Decision):
                self.decisions.append(entry)
            else:
                self.rounds.append(entry)
                for passage in entry.passages:
                    if (
                        known := self.offers.get(passage.id)
                    ) is None or known.round.time < entry.time:
                        self.offers[passage.id] = Offer(entry, passage)
        self.rounds.sort(key=lambda each: (each.time, each.id))
        self.imports.sort(key=lambda each: each.time)
        if len(self.decisions) > decided and (moved := Moves.of(self.decisions)) != self._moved:
            self._moved, self.answers = moved, {}
            self._waiting, self._taken = self._taken + self._waiting, []
        waiting, self._waiting = self._waiting, []
        for place, answer in waiting:
            if offer := self.offers.get(answer.passage):
                self._taken.append((place, answer))
                if self._moved.steps:
                    marks = list(map(self._moved, answer.annotations))
                    answer = answer.model_copy(update={"annotations": marks})
                self.answers.setdefault(offer.passage.text, Answers(offer)).add(answer, offer)
            else:  # its round may be in a file that is read later
                self._waiting.append((place, answer))

    def require_all_rounds(self) -> None:
        if self._waiting:
            raise InputError(
                f"{len(self._waiting):,} answer(s) are to passages that no round here has offered.",
                f"Ask its author for all the files in their folder {ANSWERS}/, and put them beside "
                "it. If it is from another project, move it away.",
                file=self._waiting[0][0],
            )

    def _restore(self) -> None:
        """Put back what was entered here, if an older copy of a file has replaced it."""
        for backup in sorted(self._backup.glob("*.jsonl")):
            path = self.folder / ANSWERS / backup.name
            if path.is_file() and backup.read_bytes() in path.read_bytes():
                continue
            with self._lock():
                self.refresh()
                kept = Journal(backup, ENTRY).new_entries()
                lost = [each for each in kept if each.id not in self.ids]
                answers = sum(isinstance(each, Answer | Decision) for each in lost)
                if answers and not path.exists():
                    raise InputError(
                        f"The file is gone, and with it {answers:,} answer(s).",
                        f"To get them back, copy {backup} there. To do without them, delete that "
                        "backup too.",
                        file=path,
                    )
                if lost and (path.exists() or self._waiting):
                    append(path, lost)
                    print(f"{path} had lost {len(lost):,} line(s). They are back, from the backup.")
            self.refresh()

    def answers_to(self, passage: Passage) -> Answers | None:
        return self.answers.get(passage.text)

    @property
    def live_rounds(self) -> list[Round]:
        """Leave out the batches that were taken back: not begun, and with their folder deleted."""
        begun = self._answered_rounds()
        return [
            each
            for each in self.rounds
            if each.by or each.id in begun or each.id in self.batch_folders
        ]

    @property
    def rounds_that_count(self) -> list[Round]:
        """Leave out the rounds at the end that have no answer yet, and so change no result."""
        begun = self._answered_rounds()
        last = max(
            (place for place, each in enumerate(self.rounds) if each.id in begun), default=-1
        )
        return self.rounds[: last + 1]

    @property
    def open_batches(self) -> list[Round]:
        begun = self._answered_rounds()
        return [each for each in self.live_rounds if not each.by and each.id not in begun]

    def _answered_rounds(self) -> set[str]:
        answers = (answer for each in self.answers.values() for answer in each.history)
        return {self.offers[answer.passage].round.id for answer in answers}


def design_of(rounds: Sequence[Round], corpus: CorpusFile) -> Design | None:
    """Join the designs of the rounds that were drawn with today's unit, since any fresh start."""
    design = Design.joined(
        each.design for each in rounds if each.design and each.design.fits(corpus)
    )
    if design and any(each.unit not in design.units for each in drawn_passages(rounds, corpus)):
        raise InputError(
            "An earlier round is missing. It tells which units are for testing.",
            f"Restore its folder, or the file of {ANSWERS}/ that is gone. Or raise `split: "
            "{fresh_start: 1}` in the corpus file: your answers then train the model, and the "
            "test set begins anew.",
            file=corpus.rounds_folder,
        )
    return design


def drawn_passages(rounds: Sequence[Round], corpus: CorpusFile) -> list[Passage]:
    """List the passages that were drawn with today's unit, since any fresh start."""
    fitting = [each for each in rounds if each.design and each.design.fits(corpus)]
    return [passage for each in fitting for passage in each.passages]
