"""The step `annotate`: running a model over a corpus, and counting with its errors allowed for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import pandas as pd
from spacy.training import Example
from spacy.vocab import Vocab

from ...annotate.answers import counting_for_task, questions_to_ask, write_answers
from ...annotate.exports import check_export
from ...annotate.exports import export as write_export
from ...annotate.run import Annotated
from ...annotate.run import annotate as annotate_texts
from ...annotate.shards import Job
from ...components.linker import read_linker, recogniser_digest
from ...config.fingerprint import fingerprint
from ...corpus.docbins import read_docs
from ...corpus.events import dropped_share
from ...corpus.tables.dataframes import as_path
from ...corpus.unannotated import Texts
from ...display.console import bullets
from ...display.notebook import html_block, html_list, html_paragraph, html_table
from ...errors import InputError
from ...estimation import messages as sentences
from ...estimation.counts import Counting, check_formulas
from ...estimation.tables import check_width
from ...evaluation.held_out import HeldOut, predict_examples
from ...messages import Message
from ...predictors.pipeline import Pipeline
from ...report.count_page import write_results
from ...report.count_sentences import summary_of_model
from ...report.figure_style import save_figure
from ...report.figures import counts_figure
from ...report.terminal import counts_rows, short_table
from ...storage.files import digest, read_csv, read_json, write_text
from ...storage.outputs import own_folder
from ...storage.versions import library_digest
from ...training.relinking import linker_inputs
from .. import inputs
from ..day_one import annotate_with_start, is_day_one
from ..people import all_gold
from ..run import Run
from ..staleness import has_changed
from .base import Step, all_steps, figure_files
from .train import Model

_MOST_FAILURES_SHOWN = 20


@dataclass(frozen=True, eq=False)
class Annotations:
    """What a model found in a corpus, and how often, corrected for its errors."""

    folder: Path
    counts: pd.DataFrame
    """Each label's count by group: as the model has it, and corrected, with an interval."""
    notes: list[str]
    """What the corrected counts rest on, and what speaks against them."""
    _remarks: int
    _failures: list[str]
    _model: Model
    _texts: Texts
    _annotated: Annotated

    @property
    def table(self) -> pd.DataFrame:
        """A row for each annotation, with its document, metadata and context."""
        table = pd.DataFrame(read_csv(self.folder / "annotations.csv"))
        for name in table.columns.intersection(["start", "end", "score", "entity_score"]):
            table[name] = pd.to_numeric(table[name])
        return table

    def require_all_read(self) -> None:
        """Raise an InputError that names each file that could not be read."""
        if self._failures:
            raise InputError("\n".join(self._failure_lines()))

    def _failure_lines(self) -> list[str]:
        opening = f"{len(self._failures)} file(s) could not be read; the others are done."
        return [opening, *self._failures[:_MOST_FAILURES_SHOWN]]

    def _closing(self) -> list[str]:
        lines = [f"The results are in {self.folder}", "Open counts.html there for the figures."]
        if self._remarks:
            lines.append(f"ledger.csv there has {self._remarks} remark(s) on the input.")
        if self._failures:
            lines.append(self._failure_lines()[0])
        return lines

    def __repr__(self) -> str:
        table = short_table(*counts_rows(self.counts))
        return "\n\n".join([table, bullets(self.notes), "\n".join(self._closing())])

    def _repr_html_(self) -> str:
        closing = map(html_paragraph, self._closing())
        return html_block(html_table(*counts_rows(self.counts)), html_list(self.notes), *closing)


def annotate(
    model: Model,
    source: str | Path | pd.DataFrame,
    output: str | Path,
    *,
    questions: Sequence[str] | str = (),
    export: Sequence[str] | str = (),
    workers: int = 1,
    scheduler: str = "",
) -> Annotations:
    """Run a model over unannotated texts, and count what it finds. An interrupted run resumes.

    Args:
        model: What `train` returned.
        source: The texts, as a file, folder, glob, zip or DataFrame. "" is the corpus's `pool`.
        output: The folder for the results: a new or empty one, or that of an earlier call.
        questions: For qa, what to ask of every text, in place of the corpus file's list.
        export: Also write any of "labelstudio", "brat" and "tei", for people to correct.
        workers: The number of processes.
        scheduler: The address of a Dask scheduler to use in their place.
    """
    source = as_path(source)
    if not source and not model.settings.pool:
        raise InputError("No texts are named.", "Add: --input PATH")
    formats = export.replace(",", " ").split() if isinstance(export, str) else export
    for name in formats:
        check_export(name, model.settings.task)
    asked = _questions(model, [questions] if isinstance(questions, str) else questions)
    model._require_unchanged()
    task, wanted = model.settings.task_kind, model.settings.annotate
    check_width(wanted.width, has_shares=task.keeps_texts_whole and not task.numeric)
    if wanted.formulas:
        check_formulas(wanted.formulas, task, model._setup.docs("all", Vocab()))
    with own_folder(Path(output)) as folder:
        return _annotate(model, source, folder, asked, formats, workers, scheduler)


def _annotate(
    model: Model,
    source: str,
    folder: Path,
    asked: tuple[str, ...],
    formats: Sequence[str],
    workers: int,
    scheduler: str,
) -> Annotations:
    conversion = read_json(model._setup.data / "conversion.json")
    texts = Texts(
        source or model.settings.pool, model.settings, conversion["bins"], is_pool=not source
    )
    path, gpu_id = model.folder / "model-best", model._setup.recipe.gpu_id
    job = Job(
        model=path.resolve(),
        task=model.settings.task,
        passage_characters=model.settings.passage_characters,
        folder=folder.resolve(),
        gpu_id=gpu_id,
        questions=asked,
        key=digest(recogniser_digest(path), gpu_id, *asked, library_digest()),
    )
    prepare_counting = cache(partial(_counting, model))
    gold = all_gold(model.settings, model._setup.docs("all"))
    linker = read_linker(path)
    annotated = annotate_texts(
        texts,
        job,
        gold=gold,
        workers=workers,
        scheduler=scheduler,
        meanwhile=prepare_counting,
        make_linker=(lambda _: linker) if linker else None,
    )
    print(f"{annotated.shards} shard(s), of which {annotated.reused} were done already.")
    if asked:
        fields = {name: None for each in annotated.documents("Reading") for name in each["meta"]}
        documents = annotated.documents("Writing answers.csv")
        write_answers(folder / "answers.csv", asked, list(fields), documents)
    for name in formats:
        if remarks := write_export(name, texts, annotated):
            print(
                f"{remarks} span(s) or label(s) could not be exported as they are; see "
                f"export-{name}.csv."
            )

    counting, basis = prepare_counting()
    settings, task = model.settings, model.settings.task_kind
    is_random = counting.is_drawn and not source
    found = counting.estimates(
        annotated.documents(),
        unit=settings.unit,
        reference=settings.reference,
        formulas=settings.annotate.formulas,
        is_random=is_random,
        dropped_share=dropped_share(conversion) if task.has_classes and task.exclusive else 0,
    )
    assumption = sentences.sample_is_random() if is_random else sentences.random_sample_assumed()
    found.notes[:0] = [basis, assumption]
    counts, notes = found.counts, list(map(str, found.notes))
    summary = summary_of_model(found, settings, counting, is_random=is_random)
    notes[:0] = filter(None, [summary.what, *summary.withheld, summary.tally])
    write_results(summary, folder)
    write_text(folder / "counts.txt", bullets(notes) + "\n")
    save_figure(counts_figure(counts), folder / "counts")
    return Annotations(
        folder, counts, notes, texts.remarks, texts.failures, model, texts, annotated
    )


def _questions(model: Model, given: Sequence[str]) -> tuple[str, ...]:
    settings = model.settings
    if settings.task_kind.takes("question"):
        gold = read_docs(model._setup.data / "all.spacy", Vocab())
        return questions_to_ask(given or settings.annotate.questions, gold)
    if given:
        raise InputError(f"`questions` are for qa, and the task is {settings.task}.")
    return ()


def _counting(model: Model) -> tuple[Counting, Message]:
    """Prepare the correction of counts, and say on which predictions it rests."""
    folds, vocab, basis = held_out_folds(model)
    task, gold = model.settings.task_kind, model._setup.docs("all", vocab)
    return counting_for_task(task)(task, model.settings.groups, gold, folds), basis


def held_out_folds(model: Model) -> tuple[list[list[Example]], Vocab, Message]:
    """Give the predictions for texts that the model has not seen, and say which they are."""
    if run := model._setup.run:
        vocab = Vocab()
        folds, basis = _held_out_predictions(run, vocab)
        return folds, vocab, basis
    pipeline = Pipeline(model.nlp, model.settings.task_kind)
    test = predict_examples(pipeline, model._docs("test"))
    return [test], model.nlp.vocab, sentences.errors_from_test_set_alone()


def _held_out_predictions(run: Run, vocab: Vocab) -> tuple[list[list[Example]], Message]:
    """Take those of cross-validation if they are up to date, and else those on the test set."""
    crossval = run.output / "crossval"
    has_crossval = (crossval / "metrics.json").exists()
    has_pool = "pool" in read_json(run.data / "conversion.json")  # only its test set speaks for it
    if not has_pool and has_crossval and not has_changed(all_steps()["crossval"], run):
        count = len(read_json(crossval / "metrics.json")["folds"])
        folders = [crossval / f"fold-{number}" for number in range(1, count + 1)]
        folds = [HeldOut.from_disk(folder, folder, vocab).examples for folder in folders]
        return folds, sentences.errors_from_crossval()
    test = HeldOut.from_disk(run.data, run.output, vocab).examples
    if has_pool:
        return [test], sentences.errors_from_test_set_alone()
    return [test], sentences.errors_from_test_set(crossval_is_stale=has_crossval)


def _in_project(run: Run) -> None:
    if is_day_one(run):
        annotate_with_start(run, run.output / "annotations")
        return
    annotations = annotate(
        Model.of(run),
        run.input,
        run.output / "annotations",
        export=run.export,
        workers=run.processes,
        scheduler=run.scheduler,
    )
    print(f"\n{annotations}")
    annotations.require_all_read()


STEPS = [
    Step(
        name="annotate",
        function=_in_project,
        needs="evaluate",
        stands_alone=is_day_one,
        folder=lambda run: run.output / "annotations",
        inputs=lambda run: (
            inputs.start_settings(run) if is_day_one(run) else inputs.trained_model(run),
            fingerprint(run.corpus, {"groups", "annotate", "reference", "title"}),
            *(inputs.digests(run.data, "all.spacy", "ledger.csv") if run.corpus.pool else ()),
            *linker_inputs(run.corpus),
        ),
        outputs=("annotations.csv",),
        extras=(
            *("ledger.csv", "answers.csv", "counts.csv", "counts.txt", "labelstudio.json"),
            *("counts.html", "comparisons.csv", "regressions.csv"),
            *figure_files("counts"),
            *(f"export-{name}.csv" for name in ("labelstudio", "brat", "tei")),
        ),
        workfiles=(f"docs/{'[0-9]' * 6}.spacy", "brat", "tei"),
        progress=(".parts/*.json", ".parts/*.spacy"),
    )
]
