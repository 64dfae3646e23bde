"""What the steps print."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ..audit.findings import number, with_interval
from ..audit.metrics import ALL, METRICS
from ..console import paragraph, table
from ..corpus.splitting import SPLITS
from ..errors import listing
from .prose import change_sentence, comparison_rows

_MOST_ROWS = 30


def bullets(lines: Sequence[str]) -> str:
    return "\n".join(paragraph(line, "- ") for line in lines)


def _short_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    return table(header, rows[:_MOST_ROWS]) + (
        f"\n({len(rows) - _MOST_ROWS} more rows)" if len(rows) > _MOST_ROWS else ""
    )


def conversion_text(summary: Mapping[str, Any]) -> str:
    totals, changes = summary["annotations"], summary["changes"]
    lines = [change_sentence(change) for change in changes[:10]]
    lines += [f"{len(changes) - 10} more kinds of change are in ledger.csv."] * (len(changes) > 10)
    if advice := summary.get("token_advice"):
        lines.append(advice)
    lines += [
        f"{name} has many values, and was put in bins. Choose others with `derive`."
        for name in summary["bins"]
    ]
    if agreement := summary["agreement"]:
        lines.append(
            f"Annotators' agreement on {agreement['documents']} document(s): "
            f"{agreement['measure']} {number(agreement['value'])}."
        )
    if summary["suggested_groups"]:
        lines.append(
            "No `groups` are named in the corpus file. These fields could serve: "
            f"{listing(summary['suggested_groups'])}."
        )
    head = (
        f"{summary['documents']:,} documents, {summary['words']:,} tokens.\n"
        f"Annotations: {totals['read']:,} read = {totals['kept']:,} kept + {totals['repaired']:,} "
        f"repaired + {totals['left_out']:,} left out."
    )
    return f"{head}\n{bullets(lines)}".rstrip()


def balance_rows(summary: Mapping[str, Any]) -> tuple[list[str], list[list[str]]]:
    amounts = {
        name: [summary["sizes"][split][name] for split in SPLITS]
        for name in ("units", "documents", "words")
    }
    amounts |= {
        f"{row['attribute']} {row['value']}"[:80]: [row[split] for split in SPLITS]
        for row in summary["balance"]
    }
    rows = [
        [name, *(f"{n:,} ({n / max(1, sum(counts)):.0%})" for n in counts)]
        for name, counts in amounts.items()
    ]
    return [f"split by {summary['unit']}", *SPLITS], rows


def split_text(summary: Mapping[str, Any]) -> str:
    return (
        f"{_short_table(*balance_rows(summary))}\nGroups are counted in "
        f"{summary['measure']}.\n{bullets(summary['notes'])}"
    ).rstrip()


def baseline_text(scores: Mapping[str, Any]) -> str:
    baseline = scores["baseline"]
    return paragraph(
        f"Baseline ({baseline['description']}): {METRICS[baseline['metric']].words} "
        f"{number(baseline['value'], 3)}."
    )


def comparison_text(frame: pd.DataFrame) -> str:
    """In two tables, since one would not fit."""
    header, rows = comparison_rows(frame)
    return "\n\n".join(
        table([header[n] for n in part], [[row[n] for n in part] for row in rows])
        for part in ((0, 1, 2), (0, 4, 5, 3))
    )


def curve_text(frame: pd.DataFrame) -> str:
    rows = [
        ["all texts" if attribute == ALL else f"{attribute} = {group}", *map(number, part["value"])]
        for (attribute, group), part in frame.groupby(["attribute", "group"], sort=False)
    ]
    return _short_table(
        [
            f"dev {METRICS[frame['metric'].iloc[0]].words}",
            *(f"{n} units" for n in frame.drop_duplicates("share")["units"]),
        ],
        rows,
    )


def counts_text(frame: pd.DataFrame) -> str:
    rows = []
    for row in frame[frame["attribute"] == ALL].itertuples():
        mean = row.label == "value"
        corrected = (
            with_interval(row.corrected_rate, row.rate_low, row.rate_high)
            if mean
            else f"{row.corrected:,.0f} [{row.low:,.0f}, {row.high:,.0f}]"
        )
        rows.append(
            [
                "mean" if mean else row.label,
                number(row.raw_rate) if mean else f"{row.raw:,.0f}",
                "–" if pd.isna(row.corrected) else corrected,
            ]
        )
    return _short_table(["label", "as the model counts", "corrected [95%]"], rows)


def probe_text(frame: pd.DataFrame) -> str:
    rows = [
        [
            row.change + ("" if row.against == "original" else f", less {row.against}"),
            row.texts,
            with_interval(row.difference, row.low, row.high, 3),
            with_interval(row.flipped, row.flipped_low, row.flipped_high),
        ]
        for row in frame.itertuples()
    ]
    return table(["change", "texts", "change in score [95%]", "flipped [95%]"], rows)


def remedies_text(frame: pd.DataFrame) -> str:
    rows = [
        [
            row.remedy + "*" * row.chosen,
            with_interval(row.overall, row.overall_low, row.overall_high),
            number(row.worse),
            number(row.better),
            with_interval(row.ratio, row.ratio_low, row.ratio_high),
        ]
        for row in frame.itertuples()
    ]
    return (
        table(["remedy", "overall [95%]", "worse", "better", "worse/better [95%]"], rows)
        + "\n* chosen on dev"
    )
