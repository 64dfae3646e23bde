"""The rows of the page's long sections, each cut to a budget so that the file stays small."""

import math
from collections import Counter
from itertools import chain, islice, pairwise, zip_longest
from typing import Any

import pandas as pd

from ..audit.display import ratio_label
from ..audit.mistakes import GROUP_PREFIX
from ..audit.result import Audit
from ..metrics import ALL, CRITERIA, METRICS
from .figures import AXIS

MOST_RATIOS = 3000
MOST_RATES = 6000
MOST_MISTAKES = 400
MOST_CONFUSED = 32
_LONGEST_CONTEXT = 500
_FOLDED_CHARACTERS = 200_000
CONCEPTS = {
    "separation": "Does the model make its errors equally often?",
    "sufficiency": "Does its answer mean the same for everyone?",
    "independence": "Does it give the label equally often? Groups can truly differ here.",
    "overall": "All errors taken together.",
}
KINDS = {
    "untagged": "missed",
    "false_hit": "false hit",
    "wrong_label": "wrong label",
    "wrong_boundary": "wrong boundary",
    "too_high": "too high",
    "too_low": "too low",
}


def position(ratio: float) -> float:
    """Place a ratio on the log axis, in per cent. The margins hold what lies beyond its ends."""
    low, high = AXIS
    return round(8 + 84 * math.log(min(max(ratio, low), high) / low) / math.log(high / low), 1)


def within_budget(table: pd.DataFrame, audit: Audit, most: int) -> tuple[pd.DataFrame, int]:
    """Return the rows of the commonest labels that fit, and how many labels that leaves out."""
    support = audit.overall[audit.overall["metric"] == "recall"].set_index("label")["denominator"]
    sizes = table["label"].value_counts()
    order = sorted(sizes.index, key=lambda label: (label != ALL, -support.get(label, 0), label))
    shown = [
        label for label, total in zip(order, sizes[order].cumsum(), strict=True) if total <= most
    ] or order[:1]
    return table[table["label"].isin(shown)].head(most), len(order) - len(shown)


def fairness(audit: Audit) -> tuple[list[dict[str, Any]], int]:
    """Nest the ratios by attribute, label, concept and criterion, and count the labels left out."""
    ratios, hidden = within_budget(audit.ratios, audit, MOST_RATIOS)
    base_rates = {
        (rate.attribute, rate.group, rate.label): rate.value
        for rate in audit.rates[audit.rates["metric"] == "base_rate"].itertuples()
    }
    by_size = audit.epsilon_star.dropna().sort_values("epsilon_star", ascending=False)
    furthest = {(row.attribute, row.label): row for row in by_size.itertuples()}
    tree: dict[str, dict[str, list[Any]]] = {}
    for row in ratios.itertuples():
        tree.setdefault(row.attribute, {}).setdefault(row.label, []).append(row)

    attributes = []
    for attribute, labels in tree.items():
        first_label = next(iter(labels))
        blocks = [
            {
                "label": label,
                "concepts": _by_concept(rows),
                "verdicts": Counter(row.verdict for row in rows if row.criterion != "signed_error"),
                "main": label in (first_label, ratio_label(audit)),
                "star": furthest.get((attribute, label)),
            }
            for label, rows in labels.items()
        ]
        reference = labels[first_label][0].reference
        attributes.append(
            {"name": attribute, "reference": reference, "labels": blocks, "base": base_rates}
        )
    return attributes, hidden


def _by_concept(ratios: list[Any]) -> dict[str, list[tuple[Any, list[Any]]]]:
    criteria: dict[str, dict[str, list[Any]]] = {concept: {} for concept in CONCEPTS}
    for row in ratios:
        criteria[row.concept].setdefault(row.criterion, []).append(row)
    return {
        concept: [(CRITERIA[name], rows) for name, rows in by_name.items()]
        for concept, by_name in criteria.items()
        if by_name
    }


def rate_tables(rates: pd.DataFrame, by: str) -> list[dict[str, Any]]:
    """Make a table for each level, since counts of spans and of tokens must not share one."""
    tables: dict[str, dict[str, dict[str, Any]]] = {}
    for rate in rates.itertuples():
        tables.setdefault(rate.level, {}).setdefault(getattr(rate, by), {})[rate.metric] = rate
    return [
        {
            "level": level,
            "metrics": [
                metric
                for name, metric in METRICS.items()
                if any(name in row for row in rows.values())
            ],
            "rows": rows,
        }
        for level, rows in tables.items()
    ]


def scores_by_group(audit: Audit) -> tuple[dict[str, dict[str, list[dict[str, Any]]]], int]:
    rates, hidden = within_budget(audit.rates, audit, MOST_RATES)
    tables: dict[str, dict[str, list[dict[str, Any]]]] = {}
    for (attribute, label), part in rates.groupby(["attribute", "label"], sort=False):
        tables.setdefault(attribute, {})[label] = rate_tables(part, "group")
    return tables, hidden


def confusion(audit: Audit) -> dict[str, Any]:
    cells = {(row.gold, row.predicted): row[3] for row in audit.confusion.itertuples()}
    sizes: Counter[str] = Counter()
    totals: Counter[str] = Counter()
    for (gold, predicted), count in cells.items():
        sizes.update({gold: count, predicted: count})
        totals[gold] += count
    labels = sorted(
        (label for label, _ in sizes.most_common(MOST_CONFUSED)),
        key=lambda label: (label == "(none)", label),
    )
    return {"labels": labels, "cells": cells, "totals": totals, "hidden": len(sizes) - len(labels)}


def mistakes(rows: list[dict[str, str]]) -> dict[str, Any]:
    """Choose the most confident of each kind, label and group, so that every filter shows some."""
    columns = [name for name in (rows[0] if rows else []) if name.startswith(GROUP_PREFIX)]
    numeric = bool(rows) and rows[0]["kind"].startswith("too_")

    def tags(row: dict[str, str]) -> list[tuple[str, str]]:
        named = [] if numeric else dict.fromkeys((row["gold_label"], row["predicted_label"]))
        labels = [("label", label) for label in named if label]
        groups = [("group", f"{name.removeprefix(GROUP_PREFIX)} = {row[name]}") for name in columns]
        return [*groups, *labels, ("kind", KINDS[row["kind"]])]

    queues: dict[tuple[str, str], list[int]] = {}
    for number, row in enumerate(rows):
        for tag in tags(row):
            queues.setdefault(tag, []).append(number)
    in_turn = (
        number
        for number in chain.from_iterable(zip_longest(*queues.values()))
        if number is not None
    )
    chosen = sorted(
        islice(
            dict.fromkeys(chain(range(min(len(rows), MOST_MISTAKES // 4)), in_turn)), MOST_MISTAKES
        )
    )
    index = {
        tag: n
        for n, tag in enumerate(sorted({tag for number in chosen for tag in tags(rows[number])}))
    }
    filters: dict[str, list[tuple[int, str]]] = {}
    for (kind, name), number in index.items():
        filters.setdefault(kind, []).append((number, name))
    shown = [
        rows[n]
        | {
            "tags": " ".join(str(index[tag]) for tag in tags(rows[n])),
            "parts": _marked(rows[n]),
            "folded": rows[n]["context"][_LONGEST_CONTEXT:][: _FOLDED_CHARACTERS // len(chosen)],
            "groups": [rows[n][c] for c in columns[:4]],
        }
        for n in chosen
    ]
    return {
        "rows": shown,
        "filters": filters,
        "total": len(rows),
        "numeric": numeric,
        "scored": any(row["confidence"] for row in rows),
    }


def _marked(row: dict[str, str]) -> list[tuple[str, str]]:
    """Cut the context in pieces, each with the sides (gold, predicted) whose span covers it."""
    text, origin = row["context"][:_LONGEST_CONTEXT], int(row["context_start"] or 0)
    spans = {
        side: (int(row[f"{side}_start"]) - origin, int(row[f"{side}_end"]) - origin)
        for side in ("gold", "predicted")
        if row[f"{side}_start"]
    }
    edges = sorted({0, len(text), *(min(at, len(text)) for span in spans.values() for at in span)})
    return [
        (text[a:b], " ".join(side for side, (start, end) in spans.items() if start <= a < end))
        for a, b in pairwise(edges)
    ]
