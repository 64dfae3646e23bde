"""Train, dev and test sets that share no unit and no text, and the folds of cross-validation."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from spacy.tokens import Doc

from ..bins import MISSING, group_order
from ..errors import InputError, listing
from ..files import staged, write_csv, write_json
from ..tasks import DOCUMENT_TASKS, VALUE_KEY, labels_of, meta_of
from ..values import require_name, spelling_key
from .docbins import write_docs
from .settings import CorpusFile
from .stratify import stratify
from .units import assign_units, blocks_of, identical_texts

SPLITS = ("train", "dev", "test")
MAX_GROUPS = 50
_SPLIT_NAMES = {
    "training": "train",
    "development": "dev",
    "val": "dev",
    "valid": "dev",
    "validation": "dev",
    "testing": "test",
}
_MOST_CROSSED = 200

Stratum = tuple[str, str]
"""What is balanced: ("label", "PER"), ("gender", "female") or SIZE."""
LABEL = "(label)"
SIZE: Stratum = ("(all)", "size")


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
    strata = strata_of(docs, corpus)
    shares = [corpus.split.train, corpus.split.dev, corpus.split.test]
    given = _given_splits(docs, corpus)
    if given is None:
        names = [SPLITS[part] for part in deal(docs, strata, shares, seed)]
    else:
        names = list(given)
        if "dev" not in names:
            rest = [index for index, name in enumerate(names) if name == "train"]
            for index, part in zip(
                rest,
                deal([docs[i] for i in rest], [strata[i] for i in rest], shares[:2], seed),
                strict=True,
            ):
                names[index] = SPLITS[part]
            notes.append("The given split has no dev set, so one was taken from its training set.")
    parts = {
        name: [doc for doc, part in zip(docs, names, strict=True) if part == name]
        for name in SPLITS
    }
    balance = _balance(strata, names)
    summary = {
        "format_version": 1,
        "seed": seed,
        "given": given is not None,
        "unit": unit,
        "measure": "documents" if corpus.task in DOCUMENT_TASKS else "words",
        "sizes": {name: _sizes(part) for name, part in parts.items()},
        "balance": balance,
        "notes": notes + _leaks(docs, names, unit) + _too_rare(balance),
    }
    return Splits(parts, summary)


def make_folds(
    docs: Sequence[Doc], corpus: CorpusFile, folds: int, seed: int
) -> list[dict[str, list[Doc]]]:
    """Each Doc is in the test set of one fold. Each fold takes its own dev set from the rest."""
    assign_units(docs, corpus.unit, corpus.task)
    strata = strata_of(docs, corpus)
    fold_of = deal(docs, strata, [1 / folds] * folds, seed, labels_first=False)
    result = []
    for fold in range(folds):
        rest = [index for index, other in enumerate(fold_of) if other != fold]
        inner = deal(
            [docs[i] for i in rest],
            [strata[i] for i in rest],
            [corpus.split.train, corpus.split.dev],
            seed + fold,
        )
        parts = {
            name: [docs[i] for i, part in zip(rest, inner, strict=True) if part == n]
            for n, name in enumerate(SPLITS[:2])
        }
        result.append(
            parts
            | {"test": [doc for doc, other in zip(docs, fold_of, strict=True) if other == fold]}
        )
    return result


def strata_of(docs: Sequence[Doc], corpus: CorpusFile) -> list[Counter[Stratum]]:
    """How much of each label and group each Doc holds.

    A number's label is its fifth of the range.
    """
    labels = [labels_of(doc, corpus.task) for doc in docs]
    if corpus.task == "regression":
        values = [doc.cats[VALUE_KEY] for doc in docs]
        edges = np.unique(np.quantile(values, [0, 0.2, 0.4, 0.6, 0.8], method="lower"))
        labels = [
            [f"from {edge:.6g}"] for edge in edges[np.searchsorted(edges, values, "right") - 1]
        ]
    for attribute in corpus.groups:
        if len(groups := {meta_of(doc).get(attribute) for doc in docs}) > MAX_GROUPS:
            raise InputError(
                (
                    f"{attribute!r} has {len(groups):,} values, and at most {MAX_GROUPS} groups "
                    "can be compared."
                ),
                "Name it as the `unit` instead, or merge its values with `derive`.",
            )
    strata = []
    for doc, names in zip(docs, labels, strict=True):
        size = 1 if corpus.task in DOCUMENT_TASKS else len(doc)
        groups_of_doc = [
            (attribute, meta_of(doc).get(attribute) or MISSING) for attribute in corpus.groups
        ]
        strata.append(
            Counter((LABEL, name) for name in names)
            + Counter(dict.fromkeys([SIZE, *groups_of_doc], size))
        )
    return strata


def deal(
    docs: Sequence[Doc],
    strata: Sequence[Counter[Stratum]],
    shares: Sequence[float],
    seed: int,
    *,
    labels_first: bool = True,
) -> list[int]:
    """The part of each Doc. With `labels_first`, every label reaches the first part."""
    blocks = blocks_of(docs)
    if (count := max(blocks) + 1) < len(shares):
        raise InputError(
            f"There are only {count} separate unit(s), too few for {len(shares)} parts. "
            "Units that share a text count as one.",
            "Annotate more, or name a smaller `unit`.",
        )
    columns = {stratum: n for n, stratum in enumerate(sorted({s for held in strata for s in held}))}
    amounts = np.zeros((count, len(columns)))
    crossed: Counter[tuple[int, int, int]] = Counter()
    for block, held in zip(blocks, strata, strict=True):
        groups = [columns[s] for s in held if s[0] != LABEL and s != SIZE]
        for stratum, amount in held.items():
            amounts[block, columns[stratum]] += amount
            for group in groups if stratum[0] == LABEL else []:
                crossed[block, columns[stratum], group] += amount
    # Labels within groups matter less than either alone. So does the number of units in a
    # group, on which the width of its intervals depends.
    pairs = {
        pair: n
        for n, (pair, _) in enumerate(
            Counter(key[1:] for key in crossed).most_common(_MOST_CROSSED)
        )
    }
    within = np.zeros((count, len(pairs)))
    for (block, label, group), amount in crossed.items():
        if (label, group) in pairs:
            within[block, pairs[label, group]] = amount
    label_columns = [n for stratum, n in columns.items() if stratum[0] == LABEL]
    presence = np.delete(amounts, label_columns, axis=1) > 0
    importance = (
        [3.0 if stratum == SIZE else 1.0 for stratum in columns]
        + [0.1] * len(pairs)
        + [0.3] * presence.shape[1]
    )
    pinned: list[int] = []
    rng = np.random.default_rng(seed)
    for column in (
        sorted(label_columns, key=lambda n: np.count_nonzero(amounts[:, n])) if labels_first else []
    ):
        if not amounts[pinned, column].any():
            pinned.append(int(rng.choice(np.flatnonzero(amounts[:, column]))))
    due = np.asarray(shares) / sum(shares)
    parts = stratify(
        np.hstack([amounts, within, presence]),
        np.array(importance),
        list(due),
        seed,
        pinned[: count - len(shares) + 1],
    )
    return [int(parts[block]) for block in blocks]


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


def _leaks(docs: Sequence[Doc], names: Sequence[str], unit: str) -> list[str]:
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
    twins = identical_texts(docs)
    if parted := [
        same[0][0].user_data["id"] for same in twins if len({split_of[id(d[0])] for d in same}) > 1
    ]:
        notes.append(
            f"Leak: the given split puts identical texts in several sets: {listing(parted, 5)}."
        )
    elif twins:
        notes.append(f"{len(twins)} text(s) occur more than once; the copies are in the same set.")
    return notes
