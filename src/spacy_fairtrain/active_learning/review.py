"""Finding the annotations most likely to be wrong, by models that never saw them."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
from spacy.tokens import Doc

from ..errors import InputError
from ..experiments.trials import Trial, run_trials, trained_model
from ..labelling.entries import Mark, Passage, passage_id
from ..schema import is_unchecked, meta_of
from ..tasks import Task
from ..tasks.annotations import Annotation
from ..text.cutting import count_words
from ..training.recipe import Recipe
from . import messages as sentences
from .label_errors import Suspect, Usage, suspect_classes, suspect_spans
from .uncertainty import span_candidates

WORTH_A_LOOK = 0.5
"""Up to this suspicion, the model has no more to say than that it would not have marked a span."""
_CONTEXT = 60
_COLUMNS = [
    "rank", "suspicion", "kind", "document", "start", "end", "text", "label",
    "proposed_text", "proposed_label", "context",
]  # fmt: skip


@dataclass(frozen=True)
class Finding:
    doc: Doc
    suspect: Suspect

    def words(self, annotation: Annotation | None) -> str:
        return self.doc.text[annotation.start : annotation.end] if annotation else ""

    def row(self) -> list[object]:
        suspicion, kind, gold, proposal = self.suspect
        span, text, offset = gold or proposal, self.doc.text, self.doc.user_data["offset"]
        place: list[int | None] = [None, None]
        context = text[: 4 * _CONTEXT]
        if span and span.start >= 0:
            place = [offset + span.start, offset + span.end]
            context = text[max(0, span.start - _CONTEXT) : span.end + _CONTEXT]
        sides = [cell for a in (gold, proposal) for cell in (self.words(a), a.label if a else "")]
        return [round(suspicion, 4), kind, self.doc.user_data["id"], *place, *sides, context]


def find_suspects(
    docs: Sequence[Doc], recipe: Recipe, folder: Path, *, folds: int, workers: int
) -> list[Finding]:
    """Rank every checked annotation of the Docs, with those that seem to be missing.

    Nothing is scored here, so the folds need not keep units whole. A model that knows a book's
    other pages is the better judge of this one.
    """
    task = recipe.corpus.task_kind
    checked = [doc for doc in docs if not is_unchecked(doc)]
    if folds < 2 or len(checked) < 2 * folds:
        raise InputError(
            f"A review needs 2 folds or more, and two passages for each. There are {folds} fold(s) "
            f"and {len(checked)} passage(s).",
            "Annotate more, or change `folds`.",
        )
    random.Random(recipe.seed).shuffle(checked)
    recipe = replace(recipe, needs_probabilities=True)
    trials = []
    for fold in range(folds):
        rest = [doc for position, doc in enumerate(checked) if position % folds != fold]
        size = max(1, len(rest) // 10)
        parts = {"train": rest[size:], "dev": rest[:size], "test": checked[fold::folds]}
        trials.append(Trial.prepare(recipe, parts, folder / f"fold-{fold + 1}"))
    run_trials(trials, workers=workers)
    findings = [
        finding
        for fold, trial in enumerate(trials)
        for finding in _findings(trial, checked[fold::folds], task)
    ]
    if not task.has_classes:
        usage = Usage(checked, task)
        findings = [Finding(f.doc, usage.judged(f.suspect, f.doc.text)) for f in findings]
    return sorted(findings, key=lambda finding: -finding.suspect.suspicion)


def _findings(trial: Trial, gold: Sequence[Doc], task: Task) -> Iterator[Finding]:
    if task.has_classes:
        for doc, example in zip(gold, trial.held_out().examples, strict=True):
            yield from (Finding(doc, s) for s in suspect_classes(doc, example.predicted, task))
        return
    nlp = trained_model(trial.folder, trial.recipe).nlp
    blanks = [nlp.tokenizer(doc.text) for doc in gold]
    for doc, blank, spans in zip(gold, blanks, span_candidates(nlp, task, blanks), strict=True):
        candidates = [
            Annotation(label, blank[start].idx, blank[start:end].end_char, score=score)
            for start, end, label, score in spans
        ]
        yield from (Finding(doc, s) for s in suspect_spans(task.annotations(doc), candidates, task))


def findings_table(findings: Sequence[Finding]) -> pd.DataFrame:
    rows = [[rank, *finding.row()] for rank, finding in enumerate(findings, 1)]
    return pd.DataFrame(rows, columns=_COLUMNS)


def passages_to_review(
    findings: Sequence[Finding], reviewed: set[str], task: Task, number: int, words: int
) -> list[Passage]:
    """Take the passages with the strongest findings, apart from the texts in `reviewed`."""
    by_passage: dict[int, list[Finding]] = {}
    for finding in findings:
        if finding.suspect.suspicion > WORTH_A_LOOK:
            by_passage.setdefault(id(finding.doc), []).append(finding)
    passages = []
    for of_passage in by_passage.values():
        doc = of_passage[0].doc
        if words > 0 and doc.text.strip() not in reviewed:
            reviewed = reviewed | {doc.text.strip()}
            passages.append(_passage(doc, of_passage, task, number))
            words -= count_words(doc.text)
    return passages


def _passage(doc: Doc, findings: Sequence[Finding], task: Task, number: int) -> Passage:
    text, document = doc.text.strip(), doc.user_data["id"]
    indent = len(doc.text) - len(doc.text.lstrip())
    start = doc.user_data["offset"] + indent
    present = task.annotations(doc)
    if not task.has_classes:
        present = [replace(a, start=a.start - indent, end=a.end - indent) for a in present]
    notes = []
    for finding in findings[:3]:
        _, kind, gold, proposal = finding.suspect
        sides = [(finding.words(a), a.label) if a else None for a in (gold, proposal)]
        notes.append(sentences.what_looks_wrong(kind, *sides))
    return Passage(
        id=passage_id(number, "review", document, start, text),
        role="review",
        text=text,
        document=document,
        start=start,
        fields={name: value for name, value in meta_of(doc).items() if value},
        note=" ".join(notes),
        present=list(map(Mark.of, present)),
    )
