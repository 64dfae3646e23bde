"""Train, dev and test sets that share no unit and no text, and the folds of cross-validation."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy.tokens import Doc

from ..config.corpus_file import SPLITS, CorpusFile
from ..corpus.docbins import write_docs
from ..corpus.shared_texts import count_tokens
from ..errors import InputError, listing
from ..fields.bins import group_order
from ..messages import Message, dump_messages
from ..schema import LABEL_STRATUM, is_from_source
from ..storage.files import staged, write_csv, write_json
from ..storage.outputs import STEP_RECORDS
from .additions import is_sampled_for_testing, place_additions, remove_leaks
from .assignment import SIZE, Stratum, assign, strata_of, varying
from .balance import copies_kept_together, sets_of_one_class, shares_missed, too_rare
from .blocks import Blocks, find_blocks
from .confounds import label_follows_a_field
from .given_split import given_sets, settle_shared_units
from .history import History
from .leaks import Parts, leave_out_copies
from .stable_split import assign_sets, earlier_sets, note_on_moves
from .unit_choice import require_a_decision
from .units import assign_units


@dataclass
class Splits:
    parts: Parts
    summary: dict[str, Any]
    history: History | None = None

    def to_disk(self, folder: Path) -> None:
        rows = {
            (d.user_data["id"], d.user_data["unit"], name)
            for name, docs in self.parts.items()
            for d in docs
        }
        with staged(folder) as scratch:
            for name, docs in self.parts.items():
                write_docs(scratch / f"{name}.spacy", docs)
            write_csv(scratch / "splits.csv", ("id", "unit", "split"), sorted(rows))
            write_json(scratch / "split.json", self.summary)
        if self.history and (folder / STEP_RECORDS).is_dir():  # a notebook only tries splits out
            self.history.save()


def split_corpus(
    docs: Sequence[Doc], corpus: CorpusFile, seed: int, remember: Path | None = None
) -> Splits:
    """Divide the Docs into the three sets, or follow the split that the corpus gives.

    A unit stays in the set that the project's history, or the file `remember`, has it in.
    """
    task = corpus.task_kind
    unit, notes = assign_units(docs, corpus.unit, task)
    history = History.load(remember or corpus.split_history, corpus, seed, unit)
    sources = list(filter(is_from_source, docs))
    require_a_decision(sources, corpus)
    given = given_sets(sources, corpus) if sources else None
    if given is None and corpus.split.shared_units == "leave_out":
        raise InputError("`shared_units: leave_out` is for a given split.", "Leave it out.")
    parts, events = _parts([], []), dict[str, Any]()
    if given is not None:
        parts = _follow(given, sources, corpus, seed, unit, notes)
    elif sources:
        if history.is_first_with_this_unit:
            sentence = f"The unit is now the {unit}, so this is a new split, with another test set."
            notes.append(Message("new_unit_new_split", sentence))
        earlier = earlier_sets(sources, docs, history)
        parts, events["assigned"] = _assign(sources, earlier, history, corpus, seed, notes)
    if len(sources) < len(docs):
        notes += place_additions(parts, docs, history, corpus, seed)
    history.add(parts)
    notes += label_follows_a_field(sources, corpus)
    balance = _balance(parts, corpus)
    if task.has_classes and task.exclusive:
        notes += sets_of_one_class(balance)
    summary = {
        "format_version": 1,
        "seed": seed,
        "given": given is not None,
        "unit": unit,
        "measure": f"{task.item}s" if task.keeps_texts_whole else "words",
        "sizes": {name: _sizes(part) for name, part in parts.items()},
        "balance": balance,
        **events,
        "in_no_set": len(docs) - sum(map(len, parts.values())),
        "near_copies_ignored": not corpus.split.seeks_near_copies,
        **dump_messages([*notes, *too_rare(balance)]),
    }
    if corpus.split.fresh_start:
        summary["fresh_start"] = corpus.split.fresh_start
    return Splits(parts, summary, history if given is None else None)


def _assign(
    docs: Sequence[Doc],
    earlier: Sequence[str | None],
    history: History,
    corpus: CorpusFile,
    seed: int,
    notes: list[Message],
) -> tuple[Parts, dict[str, Any]]:
    """Return the sets, and what split.json records of how they were made."""
    strata, blocks, unit = strata_of(docs, corpus), find_blocks(docs, corpus), history.current.unit
    names = assign_sets(blocks, strata, earlier, corpus, seed)
    notes += shares_missed(blocks, strata, names, corpus.split.shares, unit, any(earlier))
    notes += [*note_on_moves(docs, earlier, names), *copies_kept_together(blocks)]
    parts = _parts(docs, names)
    notes += _note_on_copies(_leave_out_untied(parts, blocks, corpus))
    _require_all_sets(parts)
    return parts, {
        "stratified_by": history.stratify(varying(strata), is_new=not any(earlier)),
        "identical": len(blocks.identical),
        "near_copies": len(blocks.near_copies),
    }


def _leave_out_untied(parts: Parts, blocks: Blocks, corpus: CorpusFile) -> list[Doc]:
    """Leave out the copies that the blocks have not kept together, such as single passages."""
    among = blocks.untied if corpus.task_kind.keeps_texts_whole else None
    return leave_out_copies(parts, corpus, among)


def _follow(
    names: list[str],
    docs: Sequence[Doc],
    corpus: CorpusFile,
    seed: int,
    unit: str,
    notes: list[Message],
) -> Parts:
    parts = _parts(docs, names)
    copies = leave_out_copies(parts, corpus)
    _require_all_sets(parts, ["train"])
    notes += settle_shared_units(parts, corpus, unit)
    if not parts["dev"] and (train := parts["train"]):
        sets, blocks = ["train"] * len(train), find_blocks(train, corpus)
        _take_dev_from_train(sets, blocks, strata_of(train, corpus), corpus, seed)
        parts = _parts(train, sets) | {"test": parts["test"]}
        copies += _leave_out_untied(parts, blocks, corpus)
        sentence = "The given split has no dev set, so one was taken from its training set."
        notes.append(Message("dev_taken_from_train", sentence))
    notes += _note_on_copies(copies)
    _require_all_sets(parts)
    return parts


def _note_on_copies(left_out: Sequence[Doc]) -> list[Message]:
    ids = list(dict.fromkeys(doc.user_data["id"] for doc in left_out))
    sentence = (
        f"{len(left_out):,} text(s) or passage(s) are in no set, because they repeat the test or "
        f"dev set. They are from {listing(ids, 5)}."
    )
    return [Message("copies_left_out", sentence)] if left_out else []


def _require_all_sets(parts: Parts, names: Sequence[str] = SPLITS) -> None:
    for name in names:
        if not parts[name]:
            raise InputError(
                f"Nothing is left of the {name} set, since all of it shares a text or a unit with "
                "one that is held out.",
                "Check that no file is named twice. If the texts only follow one formula, set "
                "`split: {near_copies: ignore}`.",
            )


def make_folds(docs: Sequence[Doc], corpus: CorpusFile, folds: int, seed: int) -> list[Parts]:
    """Split for each fold, so that each Doc of the source is tested once.

    A fold's dev set is its own. Any other Docs can only train.
    """
    assign_units(docs, corpus.unit, corpus.task_kind)
    sources = list(filter(is_from_source, docs))
    if not sources:
        raise InputError(
            "Cross-validation needs a checked `source`. A round's training passages were chosen "
            "for being hard, so scores on them would not hold for the pool.",
            "For narrower intervals, run: fairtrain run suggest --focus test",
        )
    require_a_decision(sources, corpus)
    additions = [doc for doc in docs if not is_from_source(doc)]
    strata, blocks = strata_of(sources, corpus), find_blocks(sources, corpus)
    fold_of = assign(blocks.numbers, strata, [1 / folds] * folds, seed, labels_first=False)
    splits = []
    for fold in range(folds):
        names = ["test" if other == fold else "train" for other in fold_of]
        _take_dev_from_train(names, blocks, strata, corpus, seed + fold)
        parts = _parts(sources, names)
        _leave_out_untied(parts, blocks, corpus)
        if additions:
            parts["train"] += [doc for doc in additions if not is_sampled_for_testing(doc)]
            remove_leaks(parts, corpus)
        _require_all_sets(parts)
        splits.append(parts)
    return splits


def describe_folds(
    docs: Sequence[Doc], folds: Sequence[Parts], corpus: CorpusFile
) -> dict[str, Any]:
    """Return what metrics.json records of the folds that `make_folds` made of these Docs."""
    sources = list(filter(is_from_source, docs))
    used = [sum(is_from_source(doc) for part in fold.values() for doc in part) for fold in folds]
    return {
        "stratified_by": list(varying(strata_of(sources, corpus))),
        "has_additions": any(not is_from_source(doc) for fold in folds for doc in fold["train"]),
        "copies_left_out": min(used) < len(sources),
        "near_copies_ignored": not corpus.split.seeks_near_copies,
    }


def _parts(docs: Sequence[Doc], names: Sequence[str]) -> Parts:
    parts: Parts = {name: [] for name in SPLITS}
    for doc, name in zip(docs, names, strict=True):
        parts[name].append(doc)
    return parts


def _take_dev_from_train(
    names: list[str],
    blocks: Blocks,
    strata: Sequence[Counter[Stratum]],
    corpus: CorpusFile,
    seed: int,
) -> None:
    """Change "train" to "dev" in `names`, for the dev set's share of the training blocks."""
    train = [index for index, name in enumerate(names) if name == "train"]
    parts = assign(
        [blocks.numbers[index] for index in train],
        [strata[index] for index in train],
        [corpus.split.train, corpus.split.dev],
        seed,
    )
    for index, part in zip(train, parts, strict=True):
        names[index] = SPLITS[part]


def _sizes(docs: Sequence[Doc]) -> dict[str, int]:
    units, documents = (len({doc.user_data[key] for doc in docs}) for key in ("unit", "id"))
    return {"units": units, "documents": documents, "words": count_tokens(docs)}


def _balance(parts: Parts, corpus: CorpusFile) -> list[dict[str, Any]]:
    names = [name for name in SPLITS for _ in parts[name]]
    strata = strata_of([doc for name in SPLITS for doc in parts[name]], corpus)
    totals: dict[str, Counter[Stratum]] = {name: Counter() for name in SPLITS}
    for held, name in zip(strata, names, strict=True):
        totals[name].update(held)
    order = sorted(
        {s for held in totals.values() for s in held} - {SIZE},
        key=lambda s: (s[0] != LABEL_STRATUM, s[0], group_order(s[1])),
    )
    return [
        {
            "attribute": "label" if kind == LABEL_STRATUM else kind,
            "value": value,
            **{name: totals[name][kind, value] for name in SPLITS},
        }
        for kind, value in order
    ]
