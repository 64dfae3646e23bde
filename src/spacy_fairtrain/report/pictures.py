"""Choosing the report's figures, saving each, and giving it its caption and its data."""

from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from ..audit.display import ratio_label
from ..audit.headline import headline_rows
from ..metrics import ALL, METRICS
from . import figures
from .drawing import save_figure
from .exhibits import Data, Picture, label_name
from .facts import Facts
from .gap_tables import RATIO_COLUMNS, verdict_key
from .score_tables import RATE_COLUMNS

_MOST_OF_A_KIND = 6


def pictures(facts: Facts, folder: Path) -> dict[str, list[Picture]]:
    """Write the figures into `folder`, and return them by their kind."""

    def picture(
        name: str, figure: Figure, caption: str, rows: pd.DataFrame, columns: str
    ) -> Picture:
        data = Data.of(rows.itertuples(), columns)
        return Picture(name, caption, save_figure(figure, folder / name), data)

    kinds = (_groups, _ratios, _trend, _predictions, _rounds, _losses, _calibration)
    return {kind.__name__.lstrip("_"): [picture(*each) for each in kind(facts)] for kind in kinds}


Drawn = list[tuple[str, Figure, str, pd.DataFrame, str]]
"""For each figure: its file's name, itself, its caption, its data, and the columns to save."""


def _groups(facts: Facts) -> Drawn:
    audit, task = facts.audit, facts.audit.task_kind
    rows = pd.concat([headline_rows(table, task) for table in (audit.overall, audit.rates)])
    metric = rows["metric"].iloc[0]
    caption = f"The {METRICS[metric].words} of all texts (the dotted line) and of each group."
    return [
        (
            "groups",
            figures.groups_figure(audit),
            caption,
            rows[rows["metric"] == metric],
            RATE_COLUMNS,
        )
    ]


def _ratios(facts: Facts) -> Drawn:
    audit, label = facts.audit, ratio_label(facts.audit)
    rows = figures.ratios_to_draw(audit)
    if rows.empty:
        return []
    caption = (
        f"Each group's rates over its reference group's, for {label_name(label, audit.task_kind)}. "
        "The band is shaded, and an arrow means that an interval runs off the axis. "
        f"{verdict_key(audit)}"
    )
    return [("ratios", figures.ratios_figure(audit), caption, rows, RATIO_COLUMNS)]


def _trend(facts: Facts) -> Drawn:
    points = facts.audit.trend_points
    drawn: Drawn = []
    for name in list(dict.fromkeys(points["attribute"]))[:_MOST_OF_A_KIND]:
        rows = points[points["attribute"] == name]
        caption = (
            f"The {METRICS[rows['metric'].iloc[0]].words} along {name}, with the fitted line. A "
            "larger dot stands for more text."
        )
        figure = figures.trend_figure(rows)
        drawn.append((f"trend-{len(drawn) + 1}", figure, caption, rows, " ".join(points.columns)))
    return drawn


def _predictions(facts: Facts) -> Drawn:
    rows = facts.tables.get("predictions.csv")
    if not (rows and facts.audit.task_kind.numeric):
        return []
    caption = (
        "Predicted against true numbers; each dot is a text. On the dotted line the prediction is "
        "right. Dots that lie flatter than the line mean that the model pulls its numbers towards "
        "the mean."
    )
    shown = figures.predictions_to_draw(rows)
    return [
        ("predictions", figures.predictions_figure(rows), caption, shown, " ".join(shown.columns))
    ]


def _rounds(facts: Facts) -> Drawn:
    if not facts.rounds or len(facts.rounds["table"]) < 2:
        return []
    rows = pd.DataFrame(facts.rounds["table"])
    caption = "The score after each round of annotation, always on the latest test set."
    figure = figures.rounds_figure(facts.rounds["table"])
    return [("rounds", figure, caption, rows, " ".join(rows.columns))]


def _losses(facts: Facts) -> Drawn:
    if not facts.training or len(facts.log) < 2:
        return []
    caption = (
        f"The loss during training{' of the first fold' if facts.folds else ''}, on texts that the "
        "model learns from and on the development set. The first point can lie above the figure."
    )
    figure = figures.loss_figure(facts.log, facts.training["best_step"])
    return [("losses", figure, caption, pd.DataFrame(facts.log), "step train_loss dev_loss score")]


def _calibration(facts: Facts) -> Drawn:
    table: Any = facts.audit.calibration
    table = table[table["label"] == next(iter(table["label"]), None)]
    attributes = list(dict.fromkeys(table["attribute"]))
    if len(attributes) > 1:
        attributes.remove(ALL)
    drawn: Drawn = []
    for name in attributes[:_MOST_OF_A_KIND]:
        rows = table[table["attribute"] == name]
        caption = (
            f"Calibration{'' if name == ALL else f' by {name}'}: how often the model is right, "
            "against how sure it says it is. Below the dotted line it is too sure."
        )
        columns = "attribute group label predicted observed low high"
        drawn.append(
            (
                f"calibration-{len(drawn) + 1}",
                figures.calibration_figure(rows),
                caption,
                rows,
                columns,
            )
        )
    return drawn
