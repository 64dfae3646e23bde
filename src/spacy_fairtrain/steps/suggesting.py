"""The steps `suggest` and `review`, which each write a batch for people to annotate."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ..components.loading import load_model
from ..console import bullets, paragraph
from ..corpus.rounds import FINDINGS, Round, read_rounds
from ..corpus.settings import SPLITS
from ..corpus.tokens import blank_language
from ..cutting import count_words
from ..errors import InputError
from ..files import read_json, write_frame
from ..messages import Message
from ..report.terminal import findings_text, pool_remarks
from ..rounds import messages as sentences
from ..rounds.batch import Item, next_folder, numbered, require_enough_labels, write_batch
from ..rounds.doubt import gives_probabilities
from ..rounds.names import NameList, read_names
from ..rounds.planning import Knowledge, plan_round
from ..rounds.review import find_suspects, findings_table, review_items
from ..spacy_internals import remember_more_words
from ..workflow.catalogue import STEPS, chain_to
from ..workflow.records import is_current
from ..workflow.run import Run
from ..workflow.steps import require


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


def suggest(run: Run) -> Batch:
    """Choose the pool's next passages to annotate, and write them as a batch."""
    corpus, task = run.corpus, run.corpus.task_kind
    if not task.has_rounds or task.pairs:
        what = f"{task.name} on pairs" if task.pairs else task.name
        raise InputError(f"`suggest` is for spans and classes of single texts, and not for {what}.")
    if not corpus.pool:
        remedy = f"Name your unannotated texts as `pool` in {run.corpus_file.as_posix()}."
        raise InputError("This corpus has no pool to choose from.", remedy)
    known, labels = _knowledge(run)
    folder = next_folder(corpus, known.rounds)
    plan = plan_round(corpus, known, folder, words=run.words, focus=run.focus, seed=run.seed)
    steps = write_batch(folder, plan.items, task, labels, run.command("all"), design=plan.design)
    notes = [*plan.notes, *pool_remarks(plan.census), *_notes_on_knowledge(run, known)]
    passages = [item.passage.model_dump(exclude={"document_key"}) for item in plan.items]
    opening = _contents(int(folder.name), plan.items, known)
    return Batch(folder, pd.DataFrame(passages), [opening, bullets(notes), numbered(steps)])


def _knowledge(run: Run) -> tuple[Knowledge, list[str]]:
    """Gather what the project has so far, and the labels to offer."""
    corpus = run.corpus
    known = Knowledge(rounds=read_rounds(corpus))
    if corpus.source:
        require("split", run)
        known.sets = {name: run.docs(name) for name in SPLITS}
    known.label_counts, labels = _label_counts(run), _labels_to_offer(run)
    if (run.output / "model-best").is_dir():
        model = run.output / "model-best"
        known.model = load_model(model, gpu_id=run.gpu_id, cache=run.recipe.cache)
        remember_more_words(known.model)
    elif corpus.rounds.names:
        names = read_names(corpus.rounds.names, labels)
        nlp = blank_language(corpus.lang, corpus.tokens)
        known.names = NameList(names, nlp, corpus.person_labels)
        labels = labels or sorted(set(names.values()))
    require_enough_labels(labels, corpus.task_kind)
    return known, labels


def _label_counts(run: Run) -> dict[str, int]:
    summary = run.data / "conversion.json"
    return dict(read_json(summary)["labels"]) if summary.exists() else {}


def _labels_to_offer(run: Run) -> list[str]:
    """List the labels of the corpus file, as `labels` renames them, and any others in the data."""
    named = [run.corpus.labels.get(label, label) for label in run.corpus.rounds.labels]
    return list(dict.fromkeys(filter(None, [*named, *sorted(_label_counts(run))])))


def _notes_on_knowledge(run: Run, known: Knowledge) -> list[Message]:
    notes: list[Message] = []
    if open_rounds := [each.number for each in known.rounds if not each.answer_files()]:
        notes.append(sentences.rounds_without_answer(open_rounds))
    has_annotations = run.corpus.source or len(open_rounds) < len(known.rounds)
    if has_annotations and not all(is_current(step, run) for step in chain_to("train")):
        notes.append(sentences.model_lags_behind(run.command("all")))
    if known.model and not gives_probabilities(known.model, run.corpus.task_kind):
        notes.append(sentences.model_gives_no_probabilities())
    return notes


def _contents(number: int, items: Sequence[Item], known: Knowledge) -> str:
    passages, words = Counter[str](), Counter[str]()
    for item in items:
        passages[item.passage.role] += 1
        words[item.passage.role] += count_words(item.passage.text)
    chosen = "spread over the pool"
    if known.model:
        chosen = "chosen by the model's doubt, and carry its suggestions"
    elif known.names:
        chosen = "spread over the pool, and carry suggestions from the list of names"
    lines = [f"Round {number} has {len(items):,} passages with {words.total():,} words."]
    if passages["train"]:
        lines.append(f"{passages['train']:,} are for training. They were {chosen}.")
    if passages["test"]:
        lines.append(
            f"{passages['test']:,} are for testing. They were drawn at random, and carry no "
            "suggestion."
        )
    return paragraph(" ".join(lines))


def review(run: Run) -> Batch:
    """List the annotations most likely to be wrong, and write their passages as a batch."""
    corpus, task, work = run.corpus, run.corpus.task_kind, STEPS["review"].folder(run)
    if not task.has_rounds:
        raise InputError(f"A review is for spans and classes, and the task is {task.name}.")
    rounds = read_rounds(corpus)
    findings = find_suspects(
        [*run.docs("train"), *run.docs("dev")],
        run.recipe,
        work,
        folds=run.folds,
        workers=run.processes,
    )
    table = findings_table(findings)
    write_frame(work / FINDINGS, table)
    folder = next_folder(corpus, rounds)
    items = review_items(findings, _reviewed_texts(rounds), task, folder, run.words)
    listed = [findings_text(table), bullets([sentences.test_set_not_reviewed()])]
    if not items:
        closing = f"No new passage looks wrong enough for a batch. The list is {work / FINDINGS}"
        return Batch(None, table, [*listed, closing])
    steps = write_batch(
        folder,
        items,
        task,
        _labels_to_offer(run),
        run.command("all"),
        write_more=lambda scratch: write_frame(scratch / FINDINGS, table),
    )
    opening = paragraph(
        f"Round {int(folder.name)} holds the {len(items):,} most suspect passages. The whole list "
        f"is {(folder / FINDINGS).as_posix()}."
    )
    return Batch(folder, table, [*listed, opening, numbered(steps)])


def _reviewed_texts(rounds: Sequence[Round]) -> set[str]:
    passages = (passage for each in rounds for passage in each.manifest.passages)
    return {passage.text for passage in passages if passage.role == "review"}
