"""Several systems on the same texts: each one's score, and its paired difference from the first."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..audit.averages import label_means
from ..audit.contrast import Scores
from ..audit.counts import Cells, Items, errors_by_item
from ..audit.groups import Coded, whole
from ..audit.intervals import Sample
from ..console import paragraph, table
from ..errors import InputError
from ..formatting import with_interval
from ..metrics import ALL, METRICS
from ..tasks import Task
from ..tasks.counts import Block, block_with
from . import messages as sentences

COLUMNS = [
    "model", "attribute", "group", "metric", "value", "low", "high", "against", "difference",
    "difference_low", "difference_high", "clear_gap",
]  # fmt: skip
_MEANS_OF_LABELS = ("macro_f1", "balanced_accuracy")
_MOST_GROUPS_SHOWN = 12


@dataclass(frozen=True)
class Tallied:
    """One system's counts. Its items are single texts or passages, in the gold's order."""

    task: Task
    blocks: list[Block]
    """The first is of the label that is audited."""
    items: Items
    attributes: Mapping[str, Coded]

    def scores(self, metric: str) -> Scores:
        scores = Scores({}, metric)
        for name, column in {ALL: whole(len(self.items.weights)), **self.attributes}.items():
            cells = Cells(self.items, column.codes, len(column.names))
            if metric in _MEANS_OF_LABELS and self.task.has_macro_average:
                for code, sample in self._means(cells)[metric].items():
                    scores.samples[name, column.names[code]] = sample
                continue
            block = block_with([b for b in self.blocks if b.label == self.blocks[0].label], metric)
            errors = errors_by_item(block) * self.items.counted(column.codes)
            for code, sample in enumerate(cells.samples(block)):
                scores.samples[name, column.names[code]] = sample
                if METRICS[metric].is_counted:
                    scores.errors[name, column.names[code]] = errors[column.codes == code]
        if (ALL, ALL) not in scores.samples:
            raise InputError(
                f"{metric} needs two classes and two units.", "Choose another --metric."
            )
        return scores

    def _means(self, cells: Cells) -> dict[str, dict[int, Sample]]:
        compared = np.flatnonzero(np.diff(cells.edges) > 1).tolist()
        samples = [cells.samples(block) for block in self.blocks]
        return label_means(self.blocks, samples, compared, self.task, ())[1]


def compare_systems(scores: Mapping[str, Scores]) -> pd.DataFrame:
    """Tabulate every system, overall and by group, beside the first.

    A gap is clear if it survives Bonferroni's correction. The overall differences share one 5%,
    and those within groups another, so that many groups cannot drown a plain overall gap.
    """
    (first_name, first), *others = scores.items()
    rows = []
    for key in first.samples:
        family = len(others) * (1 if key == (ALL, ALL) else len(first.samples) - 1)
        for name, own in scores.items():
            row = dict.fromkeys(("against", "clear_gap"), "") | own.score(key)._asdict()
            row |= {"model": name, "attribute": key[0], "group": key[1], "metric": own.metric}
            if own is not first:
                row |= {"against": first_name, **own.minus(first, key).columns("difference")}
                row["clear_gap"] = own.clear_gap(first, family, key)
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
    hidden = max(0, len(gaps) - _MOST_GROUPS_SHOWN)
    return "\n\n".join([*parts, paragraph(sentences.differences_explained(first, hidden))])
