"""Train, dev and test sets that share no unit and no text, and the folds of cross-validation."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy.tokens import Doc

from ..bins import group_order
from ..errors import InputError, listing
from ..files import staged, write_csv, write_json
from ..tasks import DOCUMENT_TASKS, meta_of
from ..values import require_name, spelling_key
from .blocks import Blocks, find_blocks
from .dealing import LABEL, SIZE, Stratum, deal, share_error, strata_of
from .docbins import write_docs
from .settings import CorpusFile
from .units import assign_units

SPLITS = ("train", "dev", "test")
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


def split_corpus(docs: Sequence[Doc], corpus: CorpusFile, seed: int) -> Splits:
    unit, notes = assign_units(docs, corpus.unit, corpus.task)
    strata, blocks = strata_of(docs, corpus), find_blocks(docs, corpus)
    shares = [corpus.split.train, corpus.split.dev, corpus.split.test]
    given = _given_splits(docs, corpus)
    if given is None:
        names = [SPLITS[part] for part in deal(blocks.numbers, strata, shares, seed)]
        notes += _shares_missed(blocks, strata, names, shares, unit)
    else:
        names = list(given)
        if "dev" not in names:
            _take_dev_from_train(names, blocks, strata, corpus, seed)
            notes.append("The given split has no dev set, so one was taken from its training set.")
    parts = _parts(docs, names)
    balance = _balance(strata, names)
    if corpus.task == "textcat":
        notes += _sets_of_one_class(balance)
    summary = {
        "format_version": 1,
        "seed": seed,
        "given": given is not None,
        "unit": unit,
        "measure": "documents" if corpus.task in DOCUMENT_TASKS else "words",
        "sizes": {name: _sizes(part) for name, part in parts.items()},
        "balance": balance,
        "notes": notes + _leaks(docs, blocks, names, unit) + _too_rare(balance),
    }
    return Splits(parts, summary)


def make_folds(
    docs: Sequence[Doc], corpus: CorpusFile, folds: int, seed: int
) -> list[dict[str, list[Doc]]]:
    """Each Doc is in the test set of one fold. Each fold takes its own dev set from the rest."""
    assign_units(docs, corpus.unit, corpus.task)
    strata, blocks = strata_of(docs, corpus), find_blocks(docs, corpus)
    fold_of = deal(blocks.numbers, strata, [1 / folds] * folds, seed, labels_first=False)
    splits = []
    for fold in range(folds):
        names = ["test" if other == fold else "train" for other in fold_of]
        _take_dev_from_train(names, blocks, strata, corpus, seed + fold)
        splits.append(_parts(docs, names))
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


def _shares_missed(
    blocks: Blocks,
    strata: Sequence[Counter[Stratum]],
    names: Sequence[str],
    shares: Sequence[float],
    unit: str,
) -> list[str]:
    """Say why the sets could not get their shares, if they could not."""
    by_set: Counter[str] = Counter()
    by_block: Counter[int] = Counter()
    for block, held, name in zip(blocks.numbers, strata, names, strict=True):
        by_set[name] += held[SIZE]
        by_block[block] += held[SIZE]
    sizes = [by_set[name] for name in SPLITS]
    if share_error(sizes, shares) <= 1:
        return []
    largest = max(by_block.values()) / sum(sizes)
    if largest >= min(shares):
        cause = (
            f"each {unit} stays whole, and there are {len(by_block)}, of which the largest holds "
            f"{largest:.0%} of the corpus. Name a smaller `unit`, annotate more, or use `crossval`."
        )
        if blocks.near_copies:
            cause += (
                " Units that share a near-copy count as one. If the texts only follow one formula, "
                "set `split: {near_copies: ignore}`."
            )
    else:
        cause = (
            "every label must reach the training set, and many occur in very few units. Merge or "
            "leave out rare labels with `labels`."
        )
    asked, got = ("/".join(f"{100 * n / sum(each):.0f}" for n in each) for each in (shares, sizes))
    return [f"WARNING: the shares cannot be held, and are {got} in place of {asked}: {cause}"]


def _sets_of_one_class(balance: list[dict[str, Any]]) -> list[str]:
    labels = [row for row in balance if row["attribute"] == "label"]
    return [
        f"WARNING: all texts of the {name} set have one class, so its scores say nothing of others."
        for name in SPLITS
        if len(labels) > 1 and sum(row[name] > 0 for row in labels) == 1
    ]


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
    return distinct | {"words": sum(map(len, docs))}


def _balance(strata: Sequence[Counter[Stratum]], names: Sequence[str]) -> list[dict[str, Any]]:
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


def _too_rare(balance: list[dict[str, Any]]) -> list[str]:
    absent = {
        name: [f"{row['attribute']} {row['value']}" for row in balance if not row[name]]
        for name in SPLITS
    }
    return [
        f"Too rare to reach the {name} set: {listing(rare, 30)}."
        for name, rare in absent.items()
        if rare
    ]


def _leaks(docs: Sequence[Doc], blocks: Blocks, names: Sequence[str], unit: str) -> list[str]:
    split_of = {id(doc): name for doc, name in zip(docs, names, strict=True)}
    places = Counter(
        name for name, _ in {(doc.user_data["unit"], split_of[id(doc)]) for doc in docs}
    )
    notes = []
    if shared := sorted(name for name, count in places.items() if count > 1):
        notes.append(
            f"Leak: the given split puts the same {unit} in several sets, which flatters the "
            f"scores: {listing(shared, 5)}."
        )
    for families, kind in (
        (blocks.identical, "identical texts"),
        (blocks.near_copies, "near-copies"),
    ):
        ids = [" = ".join(copy[0].user_data["id"] for copy in family[:2]) for family in families]
        parted = [
            name
            for name, family in zip(ids, families, strict=True)
            if len({split_of[id(copy[0])] for copy in family}) > 1
        ]
        if parted:
            notes.append(
                f"Leak: the given split puts {kind} in several sets: {listing(parted, 5)}."
            )
        elif families:
            notes.append(
                f"{len(families)} text(s) occur more than once as {kind}, which are in the same "
                f"set: {listing(ids, 3)}."
            )
    return notes
