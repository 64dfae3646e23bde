"""`annotate` before anything is annotated: the starting model's names, marked as unchecked."""

import contextlib
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..annotate.exports import check_export, export
from ..annotate.links import sample_to_fit
from ..annotate.run import Annotated, annotate
from ..annotate.shards import Job, annotations_in
from ..config.corpus_file import LANGUAGE_MODEL, CorpusFile
from ..corpus.decisions import decisions_of
from ..corpus.registers import register_of
from ..corpus.unannotated import Texts
from ..display.console import bullets, paragraph, table
from ..encoders.catalogue import download_notice
from ..errors import InputError
from ..fields.values import tidy
from ..linking.linker import Linker
from ..linking.register import Register
from ..predictors.start import StartingModel, starting_model
from ..storage.files import digest, write_text
from ..storage.versions import library_digest
from ..tasks.spans import Spans
from .people import all_gold
from .run import Run

_NAMES_SHOWN = 3
_MOST_FAILURES_SHOWN = 20
_loaded: dict[str, StartingModel] = {}


def is_day_one(run: Run) -> bool:
    """Tell whether a project has as yet nothing better than a starting model."""
    corpus = run.corpus
    return not corpus.sources() and not (run.output / "model-best").is_dir()


@dataclass(frozen=True)
class _Loader:
    """Gives each process its own copy of the starting model."""

    corpus: CorpusFile
    root: Path
    key: str

    def __call__(self) -> StartingModel:
        if self.key not in _loaded:
            _loaded.clear()
            with contextlib.chdir(self.root):  # on a cluster, the worker started elsewhere
                start = starting_model(self.corpus)
                assert start
                start.load()
            _loaded[self.key] = start
        return _loaded[self.key]


def run_start(run: Run, folder: Path) -> tuple[Texts, Annotated]:
    """Annotate with the starting model. Files that could not be read are left to the caller."""
    corpus = run.corpus
    if not corpus.start:
        raise InputError(
            "No model is trained yet, and the corpus file names none to `start` from.",
            f"Annotate some passages with `fairtrain label`, and run: {run.command('all')}",
        )
    if LANGUAGE_MODEL in corpus.start:  # the workers would share no cap, and hide its refusals
        raise InputError(
            "No model is trained yet, and `annotate` sends no corpus to a language model.",
            f'To do so: fairtrain prompt "{run.input or corpus.pool[0]}" --corpus '
            f'"{run.corpus_file.as_posix()}" --output labelled',
        )
    start = starting_model(corpus)
    assert start
    if not any(start.label_maps):
        raise InputError(
            f"The starting model {start.name} is of no use yet.", start.describe_labels()
        )
    print(
        paragraph(f"No model is trained yet, so {start.name} annotates. {start.describe_labels()}")
    )
    key = digest(start.identity, library_digest())
    loader = _Loader(corpus, Path.cwd(), key)
    if any(download_notice(member.name) for member in start.members):
        loader()  # or every worker would download it
    job = Job(
        model=loader,
        task=corpus.task,
        passage_characters=corpus.passage_characters,
        folder=folder.resolve(),
        gpu_id=-1,
        key=key,
    )
    texts = Texts(run.input or corpus.pool, corpus, {}, is_pool=not run.input)
    gold = all_gold(corpus, [])  # too little to train on, perhaps, but it still counts
    register = register_of(corpus) if isinstance(corpus.task_kind, Spans) else {}
    annotated = annotate(
        texts,
        job,
        gold=gold,
        workers=run.processes,
        scheduler=run.scheduler,
        make_linker=partial(_first_linker, corpus, register) if register else None,
    )
    write_text(folder / "counts.txt", bullets(_cautions(run)) + "\n")
    return texts, annotated


def _cautions(run: Run) -> list[str]:
    start = starting_model(run.corpus)
    assert start
    return [
        f"The model's names are unchecked. They come from {start.name}, which has seen none of "
        "your annotation. Nothing is known yet of how many it misses or gets wrong, so there is no "
        "counts.csv: use them to explore, and cite no number.",
        f"To measure and improve them, annotate: fairtrain label --corpus {run.corpus_name}",
    ]


def _first_linker(corpus: CorpusFile, register: Register, annotated: Annotated) -> Linker:
    """Fit a linker on the names that were found, and on whatever people have linked of them."""
    linker, documents = Linker(register, corpus.person_labels), annotated.documents("Reading")
    return linker.fit(sample_to_fit(documents), decisions_of(corpus).always)


def annotate_with_start(run: Run, folder: Path) -> None:
    formats = run.export.replace(",", " ").split()
    for name in formats:
        check_export(name, run.corpus.task)
    texts, annotated = run_start(run, folder)
    notes = _cautions(run)
    for name in formats:
        if remarks := export(name, texts, annotated):
            notes.append(
                f"export-{name}.csv lists {remarks} span(s) or label(s) that were changed."
            )
    if texts.remarks:
        notes.append(f"ledger.csv has {texts.remarks} remark(s) on the input.")
    print(f"\n{_commonest_names(annotated)}\n\n{bullets(notes)}\n\nThe results are in {folder}")
    if texts.failures:
        opening = f"{len(texts.failures)} file(s) could not be read; the others are done."
        raise InputError("\n".join([opening, *texts.failures[:_MOST_FAILURES_SHOWN]]))


def _commonest_names(annotated: Annotated) -> str:
    names: dict[str, Counter[str]] = {}
    for document in annotated.documents():
        for span in annotations_in(document):
            names.setdefault(span.label, Counter())[tidy(span.quote or "")] += 1
    rows = [
        [label, f"{found.total():,}", ", ".join(x[:18] for x, _ in found.most_common(_NAMES_SHOWN))]
        for label, found in sorted(names.items())
    ]
    return table(["label", "mentions", "commonest"], rows) if rows else "It found no name."
