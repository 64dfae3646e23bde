"""Choosing the report's figures, saving each, and giving it its caption and its data."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from ..audit import conclusions
from ..audit.display import ratio_label
from ..audit.findings.phrases import group_notes
from ..audit.headline import BALANCED, WHY_LEFT_OUT, labels_left_out
from ..fields.bins import MISSING
from ..metrics import ALL
from . import figures, gap_figures
from .elements import Data, SavedFigure, label_name
from .facts import Facts
from .figure_style import save_figure
from .gap_tables import RATIO_COLUMNS
from .score_tables import RATE_COLUMNS
from .summary import Summary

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
    key: str = ""


def save_figures(facts: Facts, summary: Summary, folder: Path) -> dict[str, list[SavedFigure]]:
    """Write the figures into `folder`, and return them by their kind."""

    def save(plot: _Plot) -> SavedFigure:
        data = Data.of(plot.rows.itertuples(), plot.columns or " ".join(plot.rows.columns))
        svg = save_figure(plot.figure, folder / plot.name)
        fields = plot.name, plot.caption, svg, data, plot.title, plot.key
        return SavedFigure(*fields, is_of_test=plot.name != "losses")

    kinds = {
        "groups": _groups(facts, summary),
        "ratios": _ratios(facts, summary),
        "trend": _trend(facts),
        "predictions": _predictions(facts),
        "rounds": _rounds(facts),
        "losses": _losses(facts),
        "calibration": _calibration(facts),
    }
    return {kind: list(map(save, plots)) for kind, plots in kinds.items()}


def _on_groups(rows: pd.DataFrame, facts: Facts, summary: Summary) -> str:
    """Say what a saved figure's reader cannot look up on the page."""
    on_missing = f" {group_notes([MISSING])[0]}"  # the caption says it once for all
    sentences = [
        f"By {facts.subject.attribute(name)}: {caption[0].lower()}{caption[1:]}"
        for name in dict.fromkeys(rows["attribute"])
        if (caption := summary.caption(name).removesuffix(on_missing))
    ]
    return " ".join([*sentences, conclusions.key(facts.audit.band)]) if sentences else ""


def _remarks(rows: pd.DataFrame) -> str:
    groups = rows[rows["attribute"] != ALL].drop_duplicates(["attribute", "group"])
    remarks = group_notes(groups["group"])
    if len(groups) > figures.MOST_ROWS:
        remarks = [f"The first {figures.MOST_ROWS} of {len(groups)} groups are drawn.", *remarks]
    return "".join(f" {each}" for each in remarks)


def _groups(facts: Facts, summary: Summary) -> Iterator[_Plot]:
    rows = gap_figures.scores_to_draw(facts.audit)
    score = gap_figures.scores_in_words(rows, facts.subject)
    caption = f"The {score} of all texts."
    if len(rows) > 1:
        caption = (
            f"The {score} of all texts and of each group. A group's mark is the "
            f"verdict on this one score, against its reference group.{_remarks(rows)}"
        )
    if set(facts.audit.rates["attribute"]) - set(rows["attribute"]):
        caption += " Crossed groups with no clear gap in this score are left to the tables."
    if BALANCED in set(rows["metric"]) and labels_left_out(facts.audit):
        caption += f" {WHY_LEFT_OUT}"
    figure = gap_figures.groups_figure(facts.audit, facts.subject)
    columns, key = f"{RATE_COLUMNS} reference conclusion note", _on_groups(rows, facts, summary)
    yield _Plot("groups", figure, caption, rows, columns, key=key)


def _ratios(facts: Facts, summary: Summary) -> Iterator[_Plot]:
    audit, label = facts.audit, ratio_label(facts.audit)
    rows = gap_figures.ratios_to_draw(audit)
    if rows.empty:
        return
    caption = (
        "Each group's scores divided by its reference group's, for "
        f"{label_name(label, audit.task_kind)}. An arrow means that an interval runs off the "
        f"axis.{_remarks(rows)}"
    )
    figure, key = gap_figures.ratios_figure(audit, facts.subject), _on_groups(rows, facts, summary)
    yield _Plot("ratios", figure, caption, rows, RATIO_COLUMNS, key=key)


def _trend(facts: Facts) -> Iterator[_Plot]:
    points = facts.audit.trend_points
    for number, name in enumerate(points["attribute"].unique()[:_MOST_OF_A_KIND], 1):
        rows = points[points["attribute"] == name]
        caption = (
            f"The {figures.trend_score(rows, facts.subject)} along "
            f"{facts.subject.attribute(name)}, with the fitted line. A larger dot stands for more "
            "text. The table of trends has the interval and the verdict."
        )
        figure = figures.trend_figure(rows, facts.subject)
        title = f"The trend along {facts.subject.attribute(name)}"
        yield _Plot(f"trend-{number}", figure, caption, rows, title=title)


def _predictions(facts: Facts) -> Iterator[_Plot]:
    rows = facts.tables.get("predictions.csv")
    if not (rows and facts.audit.task_kind.numeric):
        return
    caption = (
        f"The {facts.subject.axis}, predicted against true; each dot is a text. On the dotted "
        "line the prediction is right. Dots that lie flatter than the line mean that the model "
        "pulls its numbers towards the mean."
    )
    shown = figures.predictions_to_draw(rows)
    yield _Plot("predictions", figures.predictions_figure(rows, facts.subject), caption, shown)


def _rounds(facts: Facts) -> Iterator[_Plot]:
    if not facts.rounds or len(facts.rounds["table"]) < 2:
        return
    rows = pd.DataFrame(facts.rounds["table"])
    caption = "The score after each round of annotation, always on the latest test set."
    figure = figures.rounds_figure(facts.rounds["table"], facts.subject)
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
        title = "Calibration" if name == ALL else f"Calibration by {facts.subject.attribute(name)}"
        caption = (
            f"{title}: how often the model is right, against how sure it says it is. Below the "
            f"dotted line it is too sure.{_remarks(rows)}"
        )
        columns = "attribute group label predicted observed low high"
        figure = figures.calibration_figure(rows, facts.subject)
        yield _Plot(f"calibration-{number}", figure, caption, rows, columns, title)
