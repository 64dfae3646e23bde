"""Train, dev and test sets that share no unit and no text, and the folds of cross-validation."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy.tokens import Doc

from ..bins import group_order
from ..doc_data import meta_of
from ..errors import InputError, listing
from ..files import staged, write_csv, write_json
from ..notes import splitting as sentences
from ..values import require_name, spelling_key
from .blocks import Blocks, find_blocks
from .dealing import LABEL, SIZE, Stratum, deal, strata_of
from .docbins import write_docs
from .settings import SPLITS, CorpusFile
from .split_checks import leaks, sets_of_one_class, shares_missed, too_rare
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
    """Divide the Docs into the three sets, or follow the split that the corpus gives."""
    unit, notes = assign_units(docs, corpus.unit, corpus.task_kind)
    strata, blocks = strata_of(docs, corpus), find_blocks(docs, corpus)
    shares = [corpus.split.train, corpus.split.dev, corpus.split.test]
    given = _given_splits(docs, corpus)
    if given is None:
        names = [SPLITS[part] for part in deal(blocks.numbers, strata, shares, seed)]
        notes += shares_missed(blocks, strata, names, shares, unit)
    else:
        names = list(given)
        if "dev" not in names:
            _take_dev_from_train(names, blocks, strata, corpus, seed)
            notes.append(sentences.dev_taken_from_train())
    parts = _parts(docs, names)
    balance = _balance(strata, names)
    task = corpus.task_kind
    if task.level == "text" and task.exclusive and not task.numeric:
        notes += sets_of_one_class(balance)
    summary = {
        "format_version": 1,
        "seed": seed,
        "given": given is not None,
        "unit": unit,
        "measure": "documents" if task.level == "text" else "words",
        "sizes": {name: _sizes(part) for name, part in parts.items()},
        "balance": balance,
        "notes": notes + leaks(docs, blocks, names, unit) + too_rare(balance),
    }
    return Splits(parts, summary)


def make_folds(
    docs: Sequence[Doc], corpus: CorpusFile, folds: int, seed: int
) -> list[dict[str, list[Doc]]]:
    """Split for each fold, so that each Doc is tested once. A fold's dev set is its own."""
    assign_units(docs, corpus.unit, corpus.task_kind)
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
