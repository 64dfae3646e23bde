"""The step `suggest`: active learning, which chooses the next batch for people to annotate."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ...active_learning import messages as sentences
from ...active_learning.knowledge import Knowledge
from ...active_learning.planning import Request, plan_round
from ...active_learning.uncertainty import gives_probabilities
from ...config.corpus_file import SPLITS, CorpusFile, load_corpus_file
from ...corpus.tokens import blank_language
from ...display.console import bullets, paragraph
from ...errors import InputError
from ...experiments.trials import trained_model
from ...labelling.batch import next_number, numbered, write_batch
from ...labelling.entries import Round
from ...labelling.importing import open_store
from ...labelling.labels import labels_to_offer, require_enough_labels
from ...messages import Message
from ...predictors.gazetteer import Gazetteer, read_names
from ...predictors.pipeline import Pipeline
from ...predictors.start import starting_model
from ...report.terminal import pool_remarks
from ...spacy_internals import remember_more_words
from ...storage.files import read_json
from ...text.cutting import count_words
from ..cache import require
from ..records import is_current
from ..run import Run
from .base import Step, chain_to, or_with_a_run, printing
from .convert import convert
from .split import split
from .train import Model

_COLUMNS = {"id", "role", "text", "document", "start", "unit"}


@dataclass(frozen=True, eq=False)
class Batch:
    """A batch to annotate. Printed, it says what it holds and what to do with it."""

    folder: Path | None
    """None where a review has found nothing to offer."""
    table: pd.DataFrame
    """A row for each passage or, of a review, for each annotation, the most suspect first."""
    _paragraphs: list[str]

    def __repr__(self) -> str:
        return "\n\n".join(filter(None, self._paragraphs))


def _in_project(run: Run) -> Batch:
    corpus = _with_a_pool(run.corpus)
    known = Knowledge(store=open_store(corpus))
    if corpus.source:
        require("split", run)
        known.sets = {name: run.docs(name) for name in SPLITS}
    known.label_counts = label_counts(run.data)
    if (run.output / "model-best").is_dir():
        known.predictor = trained_model(run.output, run.recipe)
    return _suggest(corpus, known, run, run.words, run.focus, run.seed)


@or_with_a_run(_in_project)
def suggest(
    corpus_file: str | Path,
    *,
    model: Model | None = None,
    words: int = 5000,
    focus: str = "",
    seed: int = 0,
) -> Batch:
    """Choose the pool's next passages to annotate, and write them as a batch.

    Args:
        corpus_file: A corpus file with a `pool`. The batch goes to rounds/ under its name.
        model: What `train` returned for the rounds so far. It chooses passages and suggests labels.
        words: The size of the batch.
        focus: "training", "test", or one group's test passages, as in "gender=female".
        seed: Decides the draw and, without a model, the split of any `source`.
    """
    corpus = _with_a_pool(load_corpus_file(Path(corpus_file)))
    known = Knowledge(store=open_store(corpus))
    if model:
        known.predictor = Pipeline(model.nlp, corpus.task_kind)
        known.label_counts = label_counts(model._setup.data)
        known.sets = {name: model._docs(name) for name in SPLITS if corpus.source}
    elif corpus.source:
        converted = convert(corpus_file=corpus_file)
        sets = split(converted, seed=seed)
        known.label_counts = dict(converted._conversion.summary["labels"])
        known.sets = {name: sets._docs(name) for name in SPLITS}
    return _suggest(corpus, known, None, words, focus, seed)


def _with_a_pool(corpus: CorpusFile) -> CorpusFile:
    task = corpus.task_kind
    if not task.has_rounds or task.pairs:
        what = f"{task.name} on pairs" if task.pairs else task.name
        raise InputError(f"`suggest` is for spans and classes of single texts, and not for {what}.")
    if not corpus.pool:
        remedy = "Name your unannotated texts as `pool` in the corpus file."
        raise InputError("This corpus has no pool to choose from.", remedy)
    return corpus


def ready_to_suggest(corpus: CorpusFile, known: Knowledge, run: Run | None) -> list[str]:
    """Take the starting model where there is no other yet, and return the labels to offer."""
    task, labels = corpus.task_kind, labels_to_offer(corpus, known.label_counts)
    if isinstance(known.predictor, Pipeline):
        remember_more_words(known.predictor.nlp)
    else:
        if corpus.rounds.names:
            names = read_names(corpus.rounds.names, labels)
            nlp = blank_language(corpus.lang, corpus.tokens)
            known.predictor = Gazetteer(names, nlp, task, corpus.person_labels)
        gold, cache = known.sets.get("train", ()), run.recipe.cache if run else None
        known.start = starting_model(corpus, labels, gold=gold, cache=cache)
        labels = labels or sorted(known.start.labels if known.start else ())
    require_enough_labels(labels, task)
    return labels


def _suggest(
    corpus: CorpusFile, known: Knowledge, run: Run | None, words: int, focus: str, seed: int
) -> Batch:
    labels, number = ready_to_suggest(corpus, known, run), next_number(known.store)
    request = Request(number=number, labels=labels, words=words, focus=focus, seed=seed)
    batch, census, notes = plan_round(corpus, known, request)
    remarks = [*notes, *pool_remarks(census), *_notes_on_knowledge(corpus, known, run)]
    suggestions = known.suggestions(batch.passages)
    folder, steps = write_batch(batch, suggestions, corpus, known.store, after_annotating(run))
    table = pd.DataFrame([each.model_dump(include=_COLUMNS) for each in batch.passages])
    return Batch(folder, table, [_contents(batch, known), bullets(remarks), numbered(steps)])


def after_annotating(run: Run | None) -> str:
    return run.command("all") if run else "api.convert, api.split and api.train"


def label_counts(data: Path) -> dict[str, int]:
    summary = data / "conversion.json"
    return dict(read_json(summary)["labels"]) if summary.exists() else {}


def _notes_on_knowledge(corpus: CorpusFile, known: Knowledge, run: Run | None) -> list[Message]:
    notes: list[Message] = []
    if open_rounds := [each.number for each in known.store.open_batches]:
        notes.append(sentences.rounds_without_answer(open_rounds))
    has_annotations = corpus.source or any(
        each.offer.round.design and each.offer.round.design.fits(corpus)
        for each in known.store.answers.values()
    )
    if run and has_annotations and not all(is_current(step, run) for step in chain_to("train")):
        notes.append(sentences.model_lags_behind(run.command("all")))
    if isinstance(known.predictor, Pipeline) and not gives_probabilities(known.predictor):
        notes.append(sentences.model_gives_no_probabilities())
    return notes


def _contents(batch: Round, known: Knowledge) -> str:
    passages, words = Counter[str](), Counter[str]()
    for passage in batch.passages:
        passages[passage.role] += 1
        words[passage.role] += count_words(passage.text)
    chosen = "spread over the pool"
    if isinstance(known.predictor, Pipeline):
        chosen = "chosen by the model's doubt, and carry its suggestions"
    elif known.start:
        chosen = f"spread over the pool, and carry suggestions from {known.start.name}"
    lines = [
        f"Round {batch.number} has {len(batch.passages):,} passages with {words.total():,} words."
    ]
    if passages["train"]:
        lines.append(f"{passages['train']:,} are for training. They were {chosen}.")
    if passages["test"]:
        lines.append(
            f"{passages['test']:,} are for testing. They were drawn at random, and carry no "
            "suggestion."
        )
    return paragraph(" ".join(lines))


STEPS = [Step(name="suggest", function=printing(_in_project))]
