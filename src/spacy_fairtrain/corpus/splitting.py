"""Train, dev and test sets that share no unit and no text, and the folds of cross-validation."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy.tokens import Doc

from ..bins import group_order
from ..doc_data import is_from_source, meta_of
from ..errors import InputError, listing
from ..files import staged, write_csv, write_json
from ..notes import splitting as sentences
from ..outputs import STEP_RECORDS
from ..values import require_name, spelling_key
from .additions import Parts, is_drawn_for_testing, place_additions, remove_leaks
from .blocks import Blocks, find_blocks
from .confounds import label_follows_a_field
from .dealing import LABEL, SIZE, Stratum, deal, strata_of
from .docbins import write_docs
from .history import History
from .settings import SPLITS, CorpusFile
from .split_checks import leaks, sets_of_one_class, shares_missed, too_rare
from .staying import deal_sets, earlier_sets, note_on_moves
from .ties import count_tokens
from .units import assign_units

_SPLIT_NAMES = {
    "training": "train",
    "development": "dev",
    "val": "dev",
    "valid": "dev",
    "validation": "dev",
    "testing": "test",
}


@dataclass
class Splits:
    parts: dict[str, list[Doc]]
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
    given = _given_splits(sources, corpus) if sources else None
    parts = _parts([], [])
    if given is not None:
        parts = _follow(given, sources, corpus, seed, unit, notes)
    elif sources:
        if history.is_first_with_this_unit:
            notes.append(sentences.new_unit_new_split(unit))
        parts = _deal(sources, earlier_sets(sources, docs, history), corpus, seed, unit, notes)
    if len(sources) < len(docs):
        notes += place_additions(parts, docs, history, corpus, seed)
    history.add(parts)
    notes += label_follows_a_field(sources, corpus)
    balance = _balance(parts, corpus)
    if task.level == "text" and task.exclusive and not task.numeric:
        notes += sets_of_one_class(balance)
    summary = {
        "format_version": 1,
        "seed": seed,
        "given": given is not None,
        "unit": unit,
        "measure": f"{task.item}s" if task.keeps_texts_whole else "words",
        "sizes": {name: _sizes(part) for name, part in parts.items()},
        "balance": balance,
        "notes": notes + too_rare(balance),
    }
    if corpus.split.fresh_start:
        summary["fresh_start"] = corpus.split.fresh_start
    return Splits(parts, summary, history if given is None else None)


def _deal(
    docs: Sequence[Doc],
    earlier: Sequence[str | None],
    corpus: CorpusFile,
    seed: int,
    unit: str,
    notes: list[str],
) -> Parts:
    strata, blocks = strata_of(docs, corpus), find_blocks(docs, corpus)
    names = deal_sets(blocks, strata, earlier, corpus, seed)
    notes += shares_missed(blocks, strata, names, corpus.split.shares, unit, any(earlier))
    notes += note_on_moves(docs, earlier, names) + leaks(docs, blocks, names, unit)
    return _parts(docs, names)


def _follow(
    names: list[str],
    docs: Sequence[Doc],
    corpus: CorpusFile,
    seed: int,
    unit: str,
    notes: list[str],
) -> Parts:
    if corpus.split.fresh_start and not corpus.pool:
        raise InputError("`split.fresh_start` has no effect on a given split.", "Leave it out.")
    blocks = find_blocks(docs, corpus)
    if "dev" not in names:
        _take_dev_from_train(names, blocks, strata_of(docs, corpus), corpus, seed)
        notes.append(sentences.dev_taken_from_train())
    notes += leaks(docs, blocks, names, unit)
    return _parts(docs, names)


def make_folds(
    docs: Sequence[Doc], corpus: CorpusFile, folds: int, seed: int
) -> list[dict[str, list[Doc]]]:
    """Split for each fold, so that each Doc of the source is tested once.

    A fold's dev set is its own. Any other Docs can only train.
    """
    assign_units(docs, corpus.unit, corpus.task_kind)
    sources = list(filter(is_from_source, docs))
    if not sources:
        raise InputError(*sentences.nothing_to_cross_validate())
    additions = [doc for doc in docs if not is_from_source(doc)]
    strata, blocks = strata_of(sources, corpus), find_blocks(sources, corpus)
    fold_of = deal(blocks.numbers, strata, [1 / folds] * folds, seed, labels_first=False)
    splits = []
    for fold in range(folds):
        names = ["test" if other == fold else "train" for other in fold_of]
        _take_dev_from_train(names, blocks, strata, corpus, seed + fold)
        parts = _parts(sources, names)
        if additions:
            parts["train"] += [doc for doc in additions if not is_drawn_for_testing(doc)]
            remove_leaks(parts, with_near_copies=corpus.split.near_copies == "together")
        splits.append(parts)
    return splits


def _parts(docs: Sequence[Doc], names: Sequence[str]) -> dict[str, list[Doc]]:
    parts: dict[str, list[Doc]] = {name: [] for name in SPLITS}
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
    parts = deal(
        [blocks.numbers[index] for index in train],
        [strata[index] for index in train],
        [corpus.split.train, corpus.split.dev],
        seed,
    )
    for index, part in zip(train, parts, strict=True):
        names[index] = SPLITS[part]


def _given_splits(docs: Sequence[Doc], corpus: CorpusFile) -> list[str] | None:
    if corpus.split.column:
        column = require_name(
            "metadata field", corpus.split.column, {key: 0 for d in docs for key in meta_of(d)}
        )
        keys = [spelling_key(meta_of(doc).get(column, "")) for doc in docs]
        names = [_SPLIT_NAMES.get(key, key) for key in keys]
    elif isinstance(corpus.source, dict):
        names = [doc.user_data["split"] for doc in docs]
    else:
        return None
    if not {"train", "test"} <= set(names) <= set(SPLITS):
        problem = f"The given split has the parts {listing(sorted(set(names)))}."
        raise InputError(problem, "Put every document in train, dev or test; dev is optional.")
    return names


def _sizes(docs: Sequence[Doc]) -> dict[str, int]:
    distinct = {
        f"{name}s": len({doc.user_data[key] for doc in docs})
        for name, key in (("unit", "unit"), ("document", "id"))
    }
    return distinct | {"words": count_tokens(docs)}


def _balance(parts: Parts, corpus: CorpusFile) -> list[dict[str, Any]]:
    names = [name for name in SPLITS for _ in parts[name]]
    strata = strata_of([doc for name in SPLITS for doc in parts[name]], corpus)
    totals: dict[str, Counter[Stratum]] = {name: Counter() for name in SPLITS}
    for held, name in zip(strata, names, strict=True):
        totals[name].update(held)
    order = sorted(
        {s for held in totals.values() for s in held} - {SIZE},
        key=lambda s: (s[0] != LABEL, s[0], group_order(s[1])),
    )
    return [
        {
            "attribute": "label" if kind == LABEL else kind,
            "value": value,
            **{name: totals[name][kind, value] for name in SPLITS},
        }
        for kind, value in order
    ]
