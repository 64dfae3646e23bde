"""The folders of the rounds: what each offered, and which files hold the answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from ..config.corpus_file import CorpusFile
from ..corpus.tables.rows import WORKBOOK_SUFFIXES
from ..errors import InputError, NewerFormatError
from ..storage.files import digest_path, is_hidden, read_json

MANIFEST = "round.json"
TASKS = "batch.json"
SHEET = "batch.csv"
FINDINGS = "review.csv"
TABLE_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES)

Role = Literal["train", "test", "review"]


class Passage(BaseModel):
    """A passage that a round offered."""

    id: str
    role: Role
    text: str
    document: str
    """The id of the document that it is from."""
    document_key: str = ""
    """A digest of that document's text."""
    start: int
    unit: str = ""


class Design(BaseModel):
    """Which units of the pool are set aside for testing, and with what chance they are drawn."""

    unit: str | None
    fresh_start: int
    salt: int
    """With it, each unit and passage has one random number for all rounds."""
    run_characters: int
    units: dict[str, tuple[Literal["train", "test"], str]] = {}
    """The role and the stratum of each unit. Some stored rounds have only the new ones."""
    texts: dict[str, str] = {}
    """For each unit of the pool, the key of its longest document."""
    strata: dict[str, int] = {}
    """The size of each stratum in the pool, in characters or, for classes, in documents."""

    def fits(self, corpus: CorpusFile) -> bool:
        return (self.unit, self.fresh_start) == (corpus.unit, corpus.split.fresh_start)


class Manifest(BaseModel):
    format_version: int = 1
    task: str
    labels: list[str]
    design: Design | None = None
    """None for a review."""
    empty_sheet: str = ""
    """A digest of the spreadsheet as it was written."""
    passages: list[Passage]


@dataclass(frozen=True)
class Round:
    folder: Path
    manifest: Manifest

    @property
    def number(self) -> int:
        return int(self.folder.name)

    def answer_files(self) -> list[Path]:
        """List the exports and sheets that the user has saved here, under any name."""
        paths = [path for path in sorted(self.folder.iterdir()) if not is_hidden(Path(path.name))]
        return [
            path
            for path in paths
            if path.suffix.lower() in (".json", ".jsonl", *TABLE_SUFFIXES)
            and path.name not in (MANIFEST, TASKS, FINDINGS)
            and digest_path(path) != self.manifest.empty_sheet
        ]


def read_rounds(corpus: CorpusFile) -> list[Round]:
    """List a corpus's rounds in order."""
    if corpus.rounds_folder is None:
        return []
    folders = [path for path in corpus.rounds_folder.glob("*") if path.name.isdecimal()]
    folders.sort(key=lambda folder: int(folder.name))
    for manifest in sorted(corpus.rounds_folder.glob(f"[!.]*/{MANIFEST}")):
        other = manifest.parent
        if other not in folders and not _contents([other]) <= _contents(folders):
            raise InputError(
                "This folder holds a round, but its name is no number, so it would be passed over.",
                "Give it its number again. If it is a copy, put any answers that you want into "
                "the round's own folder, and move it elsewhere.",
                file=other,
            )
    return [Round(folder, _read_manifest(folder / MANIFEST)) for folder in folders]


def _contents(folders: Sequence[Path]) -> set[str]:
    return {digest_path(path) for folder in folders for path in folder.glob("[!.]*")}


def _read_manifest(path: Path) -> Manifest:
    try:
        return Manifest.model_validate(read_json(path))
    except NewerFormatError:
        raise
    except (OSError, ValidationError, InputError):
        raise InputError(
            "The file is missing or damaged. It tells which passages are for testing.",
            "Restore it from a backup, or move this round's folder elsewhere.",
            file=path,
        ) from None


def up_to_last_answer(rounds: Sequence[Round]) -> list[Round]:
    """Leave out the rounds at the end that have no answer yet, and so change no result."""
    answered = [position for position, each in enumerate(rounds) if each.answer_files()]
    return list(rounds[: answered[-1] + 1]) if answered else []


def design_of(rounds: Sequence[Round], corpus: CorpusFile) -> Design | None:
    """Join the designs of the rounds that were drawn with today's unit, since any fresh start."""
    designs = [each.manifest.design for each in rounds if each.manifest.design]
    designs = [design for design in designs if design.fits(corpus)]
    if not designs:
        return None
    units = {key: place for design in designs for key, place in design.units.items()}
    if any(passage.unit not in units for passage in drawn_passages(rounds, corpus)):
        raise InputError(
            "An earlier round's folder is missing. It tells which units are for testing.",
            f"Restore its {MANIFEST}. Or raise `split: {{fresh_start: 1}}` in the corpus file: "
            "your answers then train the model, and the test set begins anew.",
            file=corpus.rounds_folder,
        )
    return designs[-1].model_copy(update={"units": units})


def drawn_passages(rounds: Sequence[Round], corpus: CorpusFile) -> list[Passage]:
    """List the passages that were drawn with today's unit, since any fresh start."""
    manifests = [each.manifest for each in rounds]
    fitting = [each for each in manifests if each.design and each.design.fits(corpus)]
    return [passage for manifest in fitting for passage in manifest.passages]
