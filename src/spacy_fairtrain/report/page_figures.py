"""Choosing the report's figures, saving each, and giving it its caption and its data."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from ..audit.display import ratio_label
from ..audit.headline import headline_rows
from ..metrics import ALL, METRICS
from . import figures
from .elements import Data, SavedFigure, label_name
from .facts import Facts
from .figure_style import save_figure
from .gap_tables import RATIO_COLUMNS, verdict_key
from .score_tables import RATE_COLUMNS

_MOST_OF_A_KIND = 6


class _Plot(NamedTuple):
    name: str
    """The name of its files."""
    figure: Figure
    caption: str
    rows: pd.DataFrame
    columns: str = ""
    """The columns to save, if not all."""
    title: str = ""


def save_figures(facts: Facts, folder: Path) -> dict[str, list[SavedFigure]]:
    """Write the figures into `folder`, and return them by their kind."""

    def save(plot: _Plot) -> SavedFigure:
        data = Data.of(plot.rows.itertuples(), plot.columns or " ".join(plot.rows.columns))
        svg = save_figure(plot.figure, folder / plot.name)
        return SavedFigure(plot.name, plot.caption, svg, data, plot.title)

    kinds = (_groups, _ratios, _trend, _predictions, _rounds, _losses, _calibration)
    return {kind.__name__.lstrip("_"): list(map(save, kind(facts))) for kind in kinds}


def _groups(facts: Facts) -> Iterator[_Plot]:
    audit, task = facts.audit, facts.audit.task_kind
    rows = pd.concat([headline_rows(table, task) for table in (audit.overall, audit.rates)])
    metric = rows["metric"].iloc[0]
    caption = f"The {METRICS[metric].words} of all texts (the dotted line) and of each group."
    rows = rows[rows["metric"] == metric]
    yield _Plot("groups", figures.groups_figure(audit), caption, rows, RATE_COLUMNS)


def _ratios(facts: Facts) -> Iterator[_Plot]:
    audit, label = facts.audit, ratio_label(facts.audit)
    rows = figures.ratios_to_draw(audit)
    if rows.empty:
        return
    caption = (
        f"Each group's rates over its reference group's, for {label_name(label, audit.task_kind)}. "
        "The band is shaded, and an arrow means that an interval runs off the axis. "
        f"{verdict_key(audit)}"
    )
    yield _Plot("ratios", figures.ratios_figure(audit), caption, rows, RATIO_COLUMNS)


def _trend(facts: Facts) -> Iterator[_Plot]:
    points = facts.audit.trend_points
    for number, name in enumerate(points["attribute"].unique()[:_MOST_OF_A_KIND], 1):
        rows = points[points["attribute"] == name]
        caption = (
            f"The {METRICS[rows['metric'].iloc[0]].words} along {name}, with the fitted line. A "
            "larger dot stands for more text."
        )
        yield _Plot(f"trend-{number}", figures.trend_figure(rows), caption, rows)


def _predictions(facts: Facts) -> Iterator[_Plot]:
    rows = facts.tables.get("predictions.csv")
    if not (rows and facts.audit.task_kind.numeric):
        return
    caption = (
        "Predicted against true numbers; each dot is a text. On the dotted line the prediction is "
        "right. Dots that lie flatter than the line mean that the model pulls its numbers towards "
        "the mean."
    )
    shown = figures.predictions_to_draw(rows)
    yield _Plot("predictions", figures.predictions_figure(rows), caption, shown)


def _rounds(facts: Facts) -> Iterator[_Plot]:
    if not facts.rounds or len(facts.rounds["table"]) < 2:
        return
    rows = pd.DataFrame(facts.rounds["table"])
    caption = "The score after each round of annotation, always on the latest test set."
    figure = figures.rounds_figure(facts.rounds["table"])
    yield _Plot("rounds", figure, caption, rows)


def _losses(facts: Facts) -> Iterator[_Plot]:
    if not facts.training or len(facts.log) < 2:
        return
    caption = (
        f"The loss during training{' of the first fold' if facts.folds else ''}, on texts that the "
        "model learns from and on the development set. The first point can lie above the figure."
    )
    figure = figures.loss_figure(facts.log, facts.training["best_step"])
    yield _Plot(
        "losses", figure, caption, pd.DataFrame(facts.log), "step train_loss dev_loss score"
    )


def _calibration(facts: Facts) -> Iterator[_Plot]:
    table: Any = facts.audit.calibration
    table = table[table["label"] == next(iter(table["label"]), None)]
    attributes = list(dict.fromkeys(table["attribute"]))
    if len(attributes) > 1:
        attributes.remove(ALL)
    for number, name in enumerate(attributes[:_MOST_OF_A_KIND], 1):
        rows = table[table["attribute"] == name]
        title = "Calibration" if name == ALL else f"Calibration by {name}"
        caption = (
            f"{title}: how often the model is right, against how sure it says it is. Below the "
            "dotted line it is too sure."
        )
        columns = "attribute group label predicted observed low high"
        figure = figures.calibration_figure(rows)
        yield _Plot(f"calibration-{number}", figure, caption, rows, columns, title)
