"""A methods paragraph for a paper, true to the run."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .. import __version__
from ..audit.result import Audit
from ..metrics import ALL
from ..models import all_model_kinds
from ..models.base import describe_network
from ..notes import Note
from .facts import Facts
from .prose import books_sentence


def methods(facts: Facts) -> str:
    """Describe the data, the model and the statistics."""
    sentences = [*_corpus(facts), *_held_out_texts(facts)]
    if facts.training:
        sentences += _model(facts.audit, facts.training)
    return " ".join([*sentences, *_statistics(facts)])


def _has_note(notes: Iterable[str], kind: str) -> bool:
    return any(Note.from_stored(note).kind == kind for note in notes)


def _corpus(facts: Facts) -> Iterator[str]:
    if facts.corpus and facts.conversion:
        credit = f" [{facts.corpus.credit}]" if facts.corpus.credit else ""
        size = (
            f"{facts.conversion['documents']:,} documents and {facts.conversion['words']:,} tokens"
        )
        pool = facts.conversion.get("pool")
        if pool:
            of_pool = f"a pool of {pool['documents']:,} documents and {pool['words']:,} words"
            size = f"{size} annotated, and {of_pool}" if facts.corpus.sources() else of_pool
        yield f"We used {facts.corpus.title or 'our corpus'}{credit}, with {size}."
        if facts.corpus.paratext == "leave_out":
            yield "Title pages, tables of contents, and front and back matter were left out."
        if books := facts.conversion.get("books"):
            yield books_sentence(books)
            yield "Each text counted equally, and its passages' predictions were averaged."
        if unchecked := facts.conversion.get("unchecked_words"):
            yield f"{unchecked:,} tokens had unchecked labels, and served only for training."
        if any(change["reason"].startswith("a review") for change in facts.conversion["changes"]):
            yield "Annotations that out-of-fold predictions called into doubt were checked again."
        if facts.corpus.note:
            yield facts.corpus.note.strip()


def _held_out_texts(facts: Facts) -> Iterator[str]:
    if facts.folds:
        yield (
            f"We ran {len(facts.folds)}-fold cross-validation (seed {facts.folds[0]['seed']}), "
            f"stratified by label and group and with each {facts.audit.unit} "
            "kept within one fold. Each fold chose its model on a development set of its own, "
            "and we scored the pooled held-out predictions."
        )
    elif facts.split:
        if not facts.corpus or facts.corpus.source:
            yield from _split(facts.split)
        if pool := (facts.conversion or {}).get("pool"):
            yield from _rounds(pool, facts.split["unit"])
    else:
        yield f"We audited predictions on {facts.audit.groups['items'].iloc[0]:,} texts."


def _rounds(pool: Mapping[str, Any], unit: str) -> Iterator[str]:
    train, test = (sum(each[role] for each in pool["rounds"]) for role in ("train", "test"))
    yield (
        f"We annotated passages from the pool in {len(pool['rounds'])} round(s), having assigned "
        f"each {unit} at random, within groups, to "
        f"either training or testing. The training passages ({train:,} words) were chosen for "
        "variety and, once there was a model, by its uncertainty, and could carry suggestions."
    )
    if test:
        yield (
            f"The test passages ({test:,} words) were drawn at random and annotated without "
            "suggestions, and the scores weight them by the inverse of their sampling rate."
        )


def _split(split: Mapping[str, Any]) -> Iterator[str]:
    train, dev, test = (split["sizes"][name]["documents"] for name in ("train", "dev", "test"))
    how = "We followed the given split"
    if not split["given"]:
        how = (
            f"Keeping each {split['unit']} whole, and stratifying by label and group (seed "
            f"{split['seed']}), we split it"
        )
    yield (
        f"{how} into {train:,} training, {dev:,} development and {test:,} test documents, and "
        "report scores on the test set."
    )
    if _has_note(split["notes"], "leak"):
        yield "This split shares units or texts between its sets, which may raise the scores."


def _model(audit: Audit, training: Mapping[str, Any]) -> Iterator[str]:
    settings = training["settings"]
    if kind := all_model_kinds().get(training["model"]):
        model = kind.describe(audit.task_kind, settings, training["encoder"])
    else:
        model = describe_network("trained from our own configuration", settings)
    yield f"The model (spaCy {training['versions']['spacy']}, seed {training['seed']}) was {model}."
    if settings.get("mask_names"):
        yield "Words that are capitalised within a sentence were masked as proper names."
    if settings["oversample"]:
        yield f"The training set was oversampled by {', '.join(settings['oversample'])}."
    if any(settings["augment"].values()):
        yield "It was trained on altered copies of the texts as well."


def _statistics(facts: Facts) -> Iterator[str]:
    audit, task = facts.audit, facts.audit.task_kind
    if task.level == "span":
        boundaries = "overlap" if _has_note(audit.notes, "overlap_counts") else "match exactly"
        yield f"A span counts as found if its label matches and its boundaries {boundaries}."
    intervals = (
        "Wilson intervals at a jackknife-based effective sample size, joined by the MOVER "
        "method for ratios"
    )
    if task.numeric:
        intervals = "jackknife t intervals"
    yield (
        f"The 95% intervals, computed with spacy-fairtrain {__version__}, treat each {audit.unit} "
        f"(n = {audit.groups['units'].iloc[0]:,}) as one independent observation; they are "
        f"{intervals}."
    )
    if rare := facts.scores.get("rare_labels"):
        yield f"Means over labels leave out {len(rare)} with fewer than five training texts."
    if facts.training:
        yield "They do not include the variation between training runs."
    if len(audit.ratios) and not facts.fails_baseline:
        references = audit.groups[audit.groups["reference"] & (audit.groups["attribute"] != ALL)]
        compared = "; ".join(
            f"{row.attribute} against {row.group}" for row in references.itertuples()
        )
        yield (
            f"We compared each group with a reference group ({compared}) by ratios of rates, set "
            f"against the conventional band of {audit.epsilon:.2g} to {1 / audit.epsilon:.3g}, and "
            "report a gap only where it survives a Bonferroni correction at 5%."
        )
