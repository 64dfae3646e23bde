"""The step `annotate`: running a model over a corpus, and counting with its errors allowed for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path

import pandas as pd
from spacy.vocab import Vocab

from ..annotate import messages as sentences
from ..annotate.answers import counting_for_task, questions_to_ask, write_answers
from ..annotate.counting import Counting
from ..annotate.exports import check_export
from ..annotate.exports import export as write_export
from ..annotate.run import annotate as annotate_texts
from ..console import bullets
from ..corpus.dataframes import as_path
from ..corpus.docbins import read_docs
from ..corpus.texts import Texts
from ..errors import InputError
from ..evaluation.held_out import predict_examples
from ..files import read_csv, read_json, write_frame, write_text
from ..messages import Message
from ..notebook_html import html_block, html_list, html_paragraph, html_table
from ..outputs import claim_folder
from ..report.terminal import counts_rows, counts_text
from ..workflow.annotation import counting_for, job_for
from .training import Model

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

    @property
    def table(self) -> pd.DataFrame:
        """A row for each annotation, with its document, metadata and context."""
        table = pd.DataFrame(read_csv(self.folder / "annotations.csv"))
        for name in table.columns.intersection(["start", "end", "score"]):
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
        lines = [f"The results are in {self.folder}"]
        if self._remarks:
            lines.append(f"ledger.csv there has {self._remarks} remark(s) on the input.")
        if self._failures:
            lines.append(self._failure_lines()[0])
        return lines

    def __repr__(self) -> str:
        return "\n\n".join(
            [counts_text(self.counts), bullets(self.notes), "\n".join(self._closing())]
        )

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
        raise InputError("No texts are named.", "Add: --vars.input PATH")
    formats = export.replace(",", " ").split() if isinstance(export, str) else export
    for name in formats:
        check_export(name, model.settings.task)
    asked = _questions(model, [questions] if isinstance(questions, str) else questions)
    folder = Path(output)
    model._require_unchanged()
    claim_folder(folder)

    bins = read_json(model._data / "conversion.json")["bins"]
    texts = Texts(source or model.settings.pool, model.settings, bins, is_pool=not source)
    job = job_for(model.folder / "model-best", model.settings, folder, model._recipe.gpu_id, asked)

    @cache
    def prepare_counting() -> tuple[Counting, Message]:
        import_module("..report.figures", __package__)  # matplotlib takes a second to load
        return counting_for(model._run) if model._run else _counting_on_test_set(model)

    annotated = annotate_texts(
        texts, job, workers=workers, scheduler=scheduler, meanwhile=prepare_counting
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
    counts, warnings = counting.table(annotated.documents())
    is_random = counting.is_drawn and not source
    assumption = sentences.sample_is_random() if is_random else sentences.random_sample_assumed()
    notes = list(map(str, [basis, assumption, *warnings]))
    write_frame(folder / "counts.csv", counts)
    write_text(folder / "counts.txt", bullets(notes) + "\n")
    _draw(counts, folder / "counts")
    return Annotations(folder, counts, notes, texts.remarks, texts.failures)


def _draw(counts: pd.DataFrame, stem: Path) -> None:
    from ..report.drawing import save_figure
    from ..report.figures import counts_figure

    save_figure(counts_figure(counts), stem)


def _questions(model: Model, given: Sequence[str]) -> tuple[str, ...]:
    settings = model.settings
    if settings.task_kind.level == "question":
        gold = read_docs(model._data / "all.spacy", Vocab())
        return questions_to_ask(given or settings.annotate.questions, gold)
    if given:
        raise InputError(f"`questions` are for qa, and the task is {settings.task}.")
    return ()


def _counting_on_test_set(model: Model) -> tuple[Counting, Message]:
    test = predict_examples(model.nlp, model._docs("test"))
    task = model.settings.task_kind
    counting = counting_for_task(task)(task, model.settings.groups, model._docs("all"), [test])
    return counting, sentences.errors_from_test_set_alone()
