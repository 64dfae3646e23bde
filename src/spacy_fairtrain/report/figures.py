"""The figures, in sizes that suit a paper's column or page."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..metrics import ALL, METRICS
from ..text.books import spread
from .elements import score_name
from .figure_style import BAND, COLOURS, MARKERS, SMALL, WIDTH, short, style
from .subject import Subject

AXIS = (0.25, 4.0)
MOST_ROWS = 60
_MOST_DOTS = 1500
_MOST_LINES = len(COLOURS)


def dot(axes: Any, at: float, value: float, low: float, high: float, **look: Any) -> None:
    axes.plot([low, high], [at, at], color=look["color"], linewidth=1.4)
    axes.plot(value, at, linestyle="", markersize=5, **look)


def _group_legend(groups: Sequence[str]) -> list[str]:
    # The space keeps matplotlib from hiding a name that starts with an underscore.
    return ["all texts" if group == ALL else " " + short(group, 22) for group in groups]


def _line(axes: Any, x: Any, y: Any, number: int, **look: Any) -> list[Any]:
    """Draw one of several series, in the colour and marker of its number."""
    return list(axes.plot(x, y, color=COLOURS[number], marker=MARKERS[number], ms=4, **look))


def band(axes: Any, epsilon: float) -> None:
    axes.axvspan(epsilon, 1 / epsilon, color=BAND, linewidth=0)
    axes.axvline(1, color="#999999", linewidth=0.8)


def _name_rows(axes: Any, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def _row_names(rows: Sequence[Any]) -> list[str]:
    return [short(f"{row.attribute}: {row.group}", 44) for row in rows]


def _height(names: Sequence[str]) -> float:
    return 1.0 + len(names) * (0.34 if any("\n" in name for name in names) else 0.22)


def activity(subject: Subject) -> str:
    """Name what the model does, in a few words that can follow "in"."""
    return f"predicting {subject.outcome}" if subject.outcome else subject.task.kind_words


@style()
def loss_figure(log: Sequence[Mapping[str, Any]], best_step: int) -> Figure:
    figure = Figure((WIDTH, 2.7))
    axes = figure.subplots()
    steps = [row["step"] for row in log]
    losses = np.array([[row["train_loss"], row["dev_loss"]] for row in log], dtype=float)
    _line(axes, steps, losses[:, 0], 0, label="training loss")
    _line(axes, steps, losses[:, 1], 1, linestyle="--", label="dev loss")
    axes.axvline(best_step, color="black", linestyle=":", label=f"model-best (step {best_step})")
    # The untrained model's loss would flatten the rest.
    top = np.max(losses[1:], where=np.isfinite(losses[1:]), initial=0)
    axes.set(xlabel="training step", ylabel="loss", ylim=(0, 1.35 * top or None))
    figure.legend(loc="outside upper center", ncols=2)
    return figure


@style()
def calibration_figure(table: pd.DataFrame, subject: Subject) -> Figure:
    """Draw the calibration of one attribute's groups, for one label."""
    figure = Figure((WIDTH, 4.2))
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="#999999", linestyle=":")
    largest = table.groupby("group")["count"].sum().nlargest(_MOST_LINES).index
    groups = [group for group in dict.fromkeys(table["group"]) if group in largest]
    lines = []
    for n, group in enumerate(groups):
        rows = table[(table["group"] == group) & (table["count"] >= 5)]
        lines += _line(axes, rows["predicted"], rows["observed"], n, linewidth=1)
        bars = (rows["predicted"], rows["low"], rows["high"])
        axes.vlines(*bars, color=COLOURS[n], linewidth=0.7, alpha=0.6)
    attribute, label = table["attribute"].iloc[0], table["label"].iloc[0]
    given = f"probability that the model gave to {'its answer' if label == ALL else label}"
    axes.set(xlabel=short(f"{given}, in {activity(subject)}", 50, 3), xlim=(0, 1.02))
    found = "was right" if label == ALL else "has that label"
    axes.set(ylabel=f"share that {found}, with 95% interval", ylim=(0, 1.02))
    title = None if attribute == ALL else short(subject.attribute(attribute), 50)
    names = _group_legend(groups)
    figure.legend(lines, names, title=title, loc="outside upper center", ncols=2, fontsize=SMALL)
    return figure


@style()
def curve_figure(table: pd.DataFrame) -> Figure:
    attributes = list(dict.fromkeys(table["attribute"]))
    figure = Figure((6.2, 2.2 * len(attributes)))
    panels = figure.subplots(len(attributes), squeeze=False)[:, 0]
    for axes, attribute in zip(panels, attributes, strict=True):
        part = table[table["attribute"] == attribute]
        lines = []
        groups = list(dict.fromkeys(part["group"]))[:_MOST_LINES]
        for n, group in enumerate(groups):
            rows = part[part["group"] == group]
            lines += _line(axes, rows["units"], rows["value"], n)
            interval = (rows["units"], rows["low"], rows["high"])
            axes.fill_between(*interval, color=COLOURS[n], alpha=0.12, linewidth=0)
        axes.set(xlabel="training units", ylabel=f"dev {METRICS[table['metric'].iloc[0]].words}")
        title = None if attribute == ALL else short(attribute)
        axes.legend(
            lines, _group_legend(groups), title=title, loc="upper left", bbox_to_anchor=(1, 1)
        )
    return figure


@style()
def counts_figure(table: pd.DataFrame) -> Figure:
    """Draw the raw and corrected rates by group, in a panel for each of the commonest labels."""
    labels = table[table["attribute"] == ALL].nlargest(6, "raw")["label"].tolist()
    groups = list(table.drop_duplicates(["attribute", "group"]).itertuples())[:MOST_ROWS]
    names = ["all texts", *_row_names(groups[1:])]
    columns = min(3, len(labels))
    lines = math.ceil(len(labels) / columns)
    figure = Figure((2.6 + 2.1 * max(2, columns), lines * _height(names) + 0.4))
    panels = figure.subplots(lines, columns, sharey=True, squeeze=False).ravel()
    for axes, label in zip(panels, labels, strict=False):
        for at, row in enumerate(list(table[table["label"] == label].itertuples())[:MOST_ROWS]):
            estimate = (row.corrected_rate, row.rate_low, row.rate_high)
            dot(axes, at, *estimate, color=COLOURS[0], marker="o")
            axes.plot(row.raw_rate, at, color=COLOURS[1], marker="x", markersize=6)
        axes.set(title=short(label), xlabel=f"per {table['rate_per'].iloc[0]}")
    for axes in panels[len(labels) :]:
        axes.set_visible(False)
    _name_rows(panels[0], names)
    handles = [
        Line2D([], [], color=COLOURS[1], marker="x", linestyle="", label="as the model counts"),
        Line2D([], [], color=COLOURS[0], marker="o", label="corrected, with 95% interval"),
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=2)
    return figure


@style()
def mitigation_figure(table: pd.DataFrame, epsilon: float) -> Figure:
    figure = Figure((6.2, 3.6))
    axes = figure.subplots()
    first = next(table.itertuples())
    band(axes, epsilon)
    for row, colour, marker in zip(table.itertuples(), ["black", *COLOURS], MARKERS, strict=False):
        across = ([row.ratio_low, row.ratio_high], [row.overall] * 2)
        upright = ([row.ratio] * 2, [row.overall_low, row.overall_high])
        axes.plot(*across, *upright, color=colour, linewidth=0.9)
        label = f"{row.remedy} (chosen)" if row.chosen else row.remedy
        axes.plot(row.ratio, row.overall, color=colour, marker=marker, linestyle="", label=label)
    words = METRICS[first.metric].words
    ratio = f"{words} of {short(first.worse_group)} over that of {short(first.better_group)}"
    axes.set(xlabel=f"{ratio} (1 is no gap)", ylabel=f"overall {words}")
    figure.legend(loc="outside right upper", title="remedy")
    return figure


@style()
def rounds_figure(rows: Sequence[Mapping[str, Any]], subject: Subject) -> Figure:
    """Draw the score after each round against the words annotated for training."""
    table = pd.DataFrame(list(rows))
    numbers = table[["training_words", "value", "low", "high", "worst"]].astype(float)
    words = numbers["training_words"]
    figure = Figure((WIDTH, 3))
    axes = figure.subplots()
    axes.fill_between(words, numbers["low"], numbers["high"], color=COLOURS[0], alpha=0.15, lw=0)
    axes.plot(words, numbers["value"], color=COLOURS[0], marker="o", label="all texts")
    if numbers["worst"].notna().any():
        axes.plot(words, numbers["worst"], "s--", color=COLOURS[1], ms=4, label="worst group")
    metric = METRICS[table["metric"].iloc[0]]
    score = score_name(metric, subject)
    axes.set_xlabel(short(f"words annotated for training, in {activity(subject)}", 50))
    axes.set(ylabel=f"test {score},\nwith 95% interval", ylim=(0, 1 if metric.proportion else None))
    axes.set_xlim(left=0)
    axes.legend(loc="best")
    return figure


def trend_score(points: pd.DataFrame, subject: Subject) -> str:
    first = next(points.itertuples())
    score = score_name(METRICS[first.metric], subject)
    return score if first.label == ALL else f"{score} for {first.label}"


@style()
def trend_figure(points: pd.DataFrame, subject: Subject) -> Figure:
    figure = Figure((WIDTH, 2.9))
    axes = figure.subplots()
    areas = 4 + 70 * points["denominator"] / points["denominator"].max()
    axes.scatter(
        points["place"], points["value"], areas, color=COLOURS[0], alpha=0.45, linewidths=0
    )
    axes.plot(points["place"], points["fitted"], color="black", linewidth=1.4, label="fitted line")
    attribute = subject.attribute(points["attribute"].iloc[0])
    score = f"{trend_score(points, subject)} in {activity(subject)}"
    axes.set(xlabel=short(attribute, 50), ylabel=short(score, 34, 3))
    axes.legend(loc="best")
    axes.ticklabel_format(useOffset=False)
    return figure


def predictions_to_draw(rows: Sequence[Mapping[str, str]]) -> pd.DataFrame:
    shown = pd.DataFrame([rows[position] for position in spread(len(rows), _MOST_DOTS)])
    return shown[["gold", "prediction", "low", "high"]].apply(pd.to_numeric)


@style()
def predictions_figure(rows: Sequence[Mapping[str, str]], subject: Subject) -> Figure:
    """Draw predicted against true numbers, with their intervals where there are few."""
    table = predictions_to_draw(rows)
    figure = Figure((WIDTH, 4.2))
    axes = figure.subplots()
    is_sparse = len(table) <= MOST_ROWS
    if is_sparse and table["low"].notna().all():
        bars = (table["gold"], table["low"], table["high"])
        axes.vlines(*bars, color=COLOURS[0], alpha=0.25, linewidth=1, label="90% interval")
        axes.legend(loc="upper left")
    size, alpha = (4, 1) if is_sparse else (2.5, 0.35)
    axes.plot(
        table["gold"], table["prediction"], "o", color=COLOURS[0], ms=size, alpha=alpha, mew=0
    )
    ends = [table["gold"].min(), table["gold"].max()]
    axes.plot(ends, ends, ":", color="grey")
    sample = f" ({len(table):,} of {len(rows):,} texts)" if len(table) < len(rows) else ""
    axes.set_xlabel(short(f"{subject.axis}: true{sample}", 50))
    axes.set_ylabel(short(f"{subject.axis}: predicted", 50))
    axes.ticklabel_format(useOffset=False)
    return figure
