"""Several systems on the same texts: each one's score, and its paired difference from the first."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..audit.contrast import Scores
from ..audit.stats.paired_difference import NO_NOISE, Noise
from ..display.console import paragraph, table
from ..display.formatting import with_interval
from ..metrics import ALL, METRICS

COLUMNS = [
    "model", "attribute", "group", "metric", "value", "low", "high", "against", "difference",
    "difference_low", "difference_high", "clear_gap",
]  # fmt: skip
_MOST_GROUPS_SHOWN = 12


def compare_systems(
    scores: Mapping[str, Scores], seed_noise: Mapping[str, Noise] | None = None
) -> pd.DataFrame:
    """Tabulate every system, overall and by group, beside the first.

    A gap is significant if it survives Bonferroni's correction. The overall differences share one
    5%, and those within groups another, so that many groups cannot drown a plain overall gap.
    `seed_noise` is how much a system's score varies from one training to the next.
    """
    (first_name, first), *others = scores.items()
    rows, seed_noise = [], seed_noise or {}
    for key in first.samples:
        family = len(others) * (1 if key == (ALL, ALL) else len(first.samples) - 1)
        for name, own in scores.items():
            row = dict.fromkeys(("against", "clear_gap"), "") | own.score(key)._asdict()
            row |= {"model": name, "attribute": key[0], "group": key[1], "metric": own.metric}
            if own is not first:
                seeds = seed_noise.get(first_name, NO_NOISE).plus(seed_noise.get(name, NO_NOISE))
                row |= own.minus(first, key, seeds=seeds).columns("difference")
                row["against"] = first_name
                row["clear_gap"] = own.clear_gap(first, family, key, seeds)
            rows.append(row)
    return pd.DataFrame(rows, columns=COLUMNS)


def overall_rows(comparison: pd.DataFrame, scores: Mapping[str, Scores]) -> pd.DataFrame:
    """Return each system's overall row with its worst group, as the report shows them."""

    def worst(name: str) -> dict[str, Any]:
        if ranked := scores[name].ranked_groups():
            return {"group": " = ".join(ranked[0]), "value": scores[name].score(ranked[0]).value}
        return {"group": "", "value": np.nan}

    rows = comparison[comparison["attribute"] == ALL].reset_index(drop=True)
    return rows.join(pd.DataFrame(map(worst, rows["model"])).add_prefix("worst_"))


def comparison_text(comparison: pd.DataFrame) -> str:
    """Lay out the overall scores, and the groups in which a system clearly differs."""
    metric, first = METRICS[comparison["metric"].iloc[0]], comparison["model"].iloc[0]

    def lay_out(title: str, names: pd.Series) -> str:
        rows = [
            [
                name,
                with_interval(row.value, row.low, row.high, metric.digits),
                with_interval(
                    row.difference, row.difference_low, row.difference_high, metric.digits
                ),
                row.clear_gap,
            ]
            for name, row in zip(names, comparison.loc[names.index].itertuples(), strict=True)
        ]
        return table([title, f"{metric.words} [95%]", "difference [95%]", "clearly"], rows)

    is_overall = comparison["attribute"] == ALL
    parts = [lay_out("system", comparison["model"][is_overall])]
    gaps = comparison[~is_overall & (comparison["clear_gap"] != "")]
    if len(gaps):
        names = gaps["model"] + ", " + gaps["attribute"] + " = " + gaps["group"]
        parts.append(lay_out("within groups", names[:_MOST_GROUPS_SHOWN]))
    hidden = len(gaps) - _MOST_GROUPS_SHOWN
    legend = (
        f"A difference is a system's score less that of {first}, on the same units. To be called "
        "clear, it must pass a test that allows for the number of comparisons. comparison.csv has "
        f"every group{f', with {hidden} more that are clear' if hidden > 0 else ''}."
    )
    return "\n\n".join([*parts, paragraph(legend)])
