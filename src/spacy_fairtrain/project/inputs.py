"""What the steps' results depend on, as plain data. Projects hold digests of it: keep its form."""

import hashlib
from pathlib import Path

from ..config.corpus_file import CorpusFile, Reading
from ..config.fingerprint import fingerprint
from ..config.network import within_of
from ..corpus.codebook import codebook_spellings, read_codebook
from ..corpus.decisions import decisions_of
from ..corpus.registers import register_files
from ..evaluation.scoring import AUDIT_KEYS
from ..labelling.importing import open_store
from ..predictors.start import start_fingerprint
from ..storage.files import digest_path
from ..storage.sources import SourceFile, find_files
from .run import Run

_NEVER_READ = {".tif", ".tiff", ".jpg", ".jpeg", ".jp2", ".png"}
"""Scans beside a pool's texts, which may be a thousand times their size."""


def files_named(corpus: CorpusFile) -> list[str]:
    """List every file, folder and glob that the steps may read on a corpus file's word."""
    trainings = (corpus.training, *corpus.models.values())
    changes = (corpus.probe, corpus.mitigate.augment, *(each.augment for each in trainings))
    paths = [
        *(path for path, _ in corpus.sources()),
        *corpus.pool,
        *corpus.register_files,
        *(each.table for each in (corpus.metadata, corpus.annotate.metadata) if each),
        *(rule.words for rule in corpus.mention_groups.values()),
        *(path for each in changes for path in (each.names, each.pairs)),
        *(path for each in trainings for path in (each.config, each.encoder, each.vectors)),
        corpus.download and corpus.download.checksums,
        corpus.rounds.names,
        isinstance(corpus.codebook, str) and corpus.codebook,
        *corpus.start,
        corpus.rounds_folder,
    ]
    return [str(path) for path in paths if path]


def digests(folder: Path, *names: str) -> list[str]:
    return [digest_path(folder / name) for name in names]


def _word_lists(*paths: str | None) -> list[str]:
    return [digest_path(Path(path)) for path in paths if path]


def sources(run: Run) -> object:
    paths = [path for path, _ in run.corpus.sources()]
    if run.corpus.metadata.table:
        paths.append(run.corpus.metadata.table)
    checksums = [_checksum(file) for path in paths for file in find_files(path)]
    if spellings := codebook_spellings(run.corpus):  # descriptions and examples change no label
        checksums.append(sorted(spellings.items()))
    return fingerprint(run.corpus, Reading.model_fields), checksums + register(run) + _answers(run)


def register(run: Run) -> list[object]:
    """Describe the register, with the page's entries and links. Without any it adds nothing."""
    files = (file for path in run.corpus.register_files for file in register_files(path))
    return [*map(_checksum, files), *decisions_of(run.corpus).fingerprint()]


def _checksum(file: SourceFile) -> object:
    with file.open() as stream:
        return file.name, hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]


def _answers(run: Run) -> list[object]:
    """Describe the answered rounds and their pool. A batch that is still open changes nothing."""
    corpus = run.corpus
    store = open_store(corpus)
    if not store.answers:
        return []
    answers = sorted(answer.id for each in store.answers.values() for answer in each.history)
    table = corpus.annotate.metadata.table if corpus.annotate.metadata else None
    pool = [file for path in corpus.pool for file in find_files(path)]
    return [
        ([each.id for each in store.rounds_that_count], answers),
        [_checksum(file) for file in pool if file.suffix not in _NEVER_READ],
        (fingerprint(corpus.annotate), corpus.split.fresh_start, _word_lists(table)),
        *([] if corpus.split.seeks_near_copies else [corpus.split.near_copies]),
    ]


def split_settings(run: Run) -> object:
    return fingerprint(run.corpus, {"split", "unit", "groups"})


def audit_settings(run: Run) -> object:
    lists = _word_lists(*(rule.words for rule in run.corpus.mention_groups.values()))
    return fingerprint(run.corpus, {*AUDIT_KEYS, "mention_groups"}), lists


def link_settings(run: Run) -> list[object]:
    """Describe what links are scored by. Without a register it adds nothing."""
    return [*files, within_of(run.corpus)] if (files := register(run)) else []


def start_settings(run: Run) -> list[object]:
    """Describe the starting model. Without one it adds nothing, so older digests hold."""
    return [start_fingerprint(run.corpus)] if run.corpus.start else []


def scoring_settings(run: Run) -> object:
    return fingerprint(run.corpus, {"groups", "matching", "positive"})


def description(run: Run) -> object:
    keys = {"title", "credit", "licence", "note"}
    codebook = [(label, fingerprint(entry)) for label, entry in read_codebook(run.corpus).items()]
    return fingerprint(run.corpus, keys), digests(run.data, "conversion.json"), *codebook


def trained_on(run: Run) -> object:
    return run.recipe.fingerprint(), digests(run.data, "train.spacy", "dev.spacy")


def trained_model(run: Run) -> object:
    """Stand for the model by its training.json, which is far quicker to digest than weights."""
    return digests(run.output, "training.json"), digests(run.data, "test.spacy")


def augmentations(run: Run, section: str) -> object:
    """Describe the model, and the changes to texts that `probe` or `mitigate` makes."""
    changes = run.corpus.probe if section == "probe" else run.corpus.mitigate.augment
    settings = fingerprint(run.corpus, {section, "person_labels"})
    lists = _word_lists(changes.names, changes.pairs)
    return trained_model(run), scoring_settings(run), (settings, lists)
