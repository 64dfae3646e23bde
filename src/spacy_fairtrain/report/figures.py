"""The figures, in sizes that suit a paper's column or page."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..audit.display import ratio_label
from ..audit.headline import headline_rows
from ..audit.result import Audit
from ..metrics import ALL, CRITERIA, METRICS
from ..text.books import spread
from .figure_style import BAND, COLOURS, MARKERS, VERDICTS, short, style

AXIS = (0.25, 4.0)
_MOST_ROWS = 60
_MOST_DOTS = 1500
_RIGHT_OF_ROW = ("axes fraction", "data")
_MOST_LINES = len(COLOURS)


def _dot(axes: Any, at: float, value: float, low: float, high: float, **look: Any) -> None:
    axes.plot([low, high], [at, at], color=look["color"], linewidth=1.4)
    axes.plot(value, at, linestyle="", markersize=5, **look)


def _group_legend(groups: Sequence[str]) -> list[str]:
    # The space keeps matplotlib from hiding a name that starts with an underscore.
    return ["all texts" if group == ALL else " " + short(group, 22) for group in groups]


def _line(axes: Any, x: Any, y: Any, number: int, **look: Any) -> list[Any]:
    """Draw one of several series, in the colour and marker of its number."""
    return list(axes.plot(x, y, color=COLOURS[number], marker=MARKERS[number], ms=4, **look))


def _band(axes: Any, epsilon: float) -> None:
    axes.axvspan(epsilon, 1 / epsilon, color=BAND, linewidth=0)
    axes.axvline(1, color="#999999", linewidth=0.8)


def _name_rows(axes: Any, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def _row_names(rows: Sequence[Any]) -> list[str]:
    return [short(f"{row.attribute}: {row.group}", 44) for row in rows]


def _under_headings(rows: Sequence[Any]) -> tuple[list[str], list[int]]:
    """List the names down the axis, with each attribute above its groups, and each row's place."""
    names, places, attribute = ["all texts"], [], None
    for row in rows:
        if row.attribute != attribute:
            names.append(short(row.attribute))
        names.append(short(row.group))
        places.append(len(names) - 1)
        attribute = row.attribute
    return names, places


def _height(names: Sequence[str]) -> float:
    return 1.0 + len(names) * (0.34 if any("\n" in name for name in names) else 0.22)


@style()
def groups_figure(audit: Audit) -> Figure:
    """Draw each group's headline score beside the overall one, leaving out groups of mentions."""
    overall = next(headline_rows(audit.overall, audit.task_kind).itertuples())
    rows = [
        row
        for row in headline_rows(audit.rates, audit.task_kind).itertuples()
        if row.metric == overall.metric
    ][:_MOST_ROWS]
    names, places = _under_headings(rows)
    figure = Figure((5.2, _height(names)))
    axes = figure.subplots()
    axes.axvline(overall.value, color="#999999", linestyle=":", linewidth=1)
    margin: dict[str, Any] = {"xytext": (30, 0), "textcoords": "offset points", "ha": "right"}
    for at, row in zip([0, *places], [overall, *rows], strict=True):
        look = {"color": COLOURS[0], "marker": "o"} if at else {"color": "black", "marker": "s"}
        if np.isnan(row.low):  # a bare dot would look like the surest of all
            look["markerfacecolor"] = "white"
            beside: dict[str, Any] = margin | {"xytext": (-6, -2)}
            axes.annotate("no interval", (row.value, at), fontsize=7, **beside)
        _dot(axes, at, row.value, row.low, row.high, **look)
        axes.annotate(f"{row.units:,}", (1, at), xycoords=_RIGHT_OF_ROW, va="center", **margin)
    axes.annotate("units", (1, 1), xycoords="axes fraction", **margin)
    _name_rows(axes, names)
    for at, label in enumerate(axes.get_yticklabels()):
        label.set_fontweight("normal" if at in places else "bold")
    axes.set_xlabel(f"{METRICS[overall.metric].words}, with 95% interval by {short(audit.unit)}")
    return figure


def ratios_to_draw(audit: Audit) -> pd.DataFrame:
    """Pick the four fairness criteria or, for a task that has none, its own measures."""
    ratios = audit.ratios[audit.ratios["label"] == ratio_label(audit)]
    of_fairness = ratios[ratios["concept"] != "overall"]
    return of_fairness if len(of_fairness) else ratios[ratios["criterion"] != "signed_error"]


@style()
def ratios_figure(audit: Audit) -> Figure:
    ratios = ratios_to_draw(audit)
    criteria = [name for name in CRITERIA if (ratios["criterion"] == name).any()]
    groups = list(ratios.drop_duplicates(["attribute", "group"]).itertuples())[:_MOST_ROWS]
    names = _row_names(groups)
    figure = Figure((2.8 + 1.6 * max(2, len(criteria)), _height(names) + 0.8))
    panels = figure.subplots(1, max(1, len(criteria)), sharey=True, squeeze=False)[0]
    for axes, criterion in zip(panels, criteria, strict=False):
        rows = {
            (row.attribute, row.group): row
            for row in ratios[ratios["criterion"] == criterion].itertuples()
        }
        _ratio_axis(axes, audit.epsilon)
        first = next(iter(rows.values()))
        level = "\n(per token)" if first.level == "token" else ""
        axes.set_title(f"{CRITERIA[criterion].words}{level}", fontsize=8)
        for at, group in enumerate(groups):
            if row := rows.get((group.attribute, group.group)):
                _ratio(axes, at, row)
    _name_rows(panels[0], names)
    handles = [
        Line2D([], [], label=verdict, markersize=5, **look) for verdict, look in VERDICTS.items()
    ]
    subject = audit.task_kind.all_words if ratio_label(audit) == ALL else short(ratio_label(audit))
    title = f"Ratio to the reference group for {subject}, with 95% interval"
    figure.legend(handles=handles, loc="outside lower center", ncols=3, title=title)
    return figure


def _ratio_axis(axes: Any, epsilon: float) -> None:
    axes.set_xscale("log")
    axes.set_xlim(AXIS[0] / 1.25, AXIS[1] * 1.25)
    axes.set_xticks([0.25, 0.5, 1, 2, 4], ["¼", "½", "1", "2", "4"])
    axes.minorticks_off()
    _band(axes, epsilon)


def _ratio(axes: Any, at: int, row: Any) -> None:
    write = partial(axes.text, ha="center", va="center", fontsize=7)
    if row.verdict == "not_estimable":
        write(1, at, "not estimable", style="italic")
        return
    look = VERDICTS[row.verdict]
    value, low, high = np.clip([row.ratio, row.low, row.high], *AXIS)
    on_axis = value == row.ratio
    _dot(axes, at, value if on_axis else np.nan, low, high, **look)
    for edge, beyond, arrow in (
        (AXIS[0], row.low < AXIS[0], "<"),
        (AXIS[1], row.high > AXIS[1], ">"),
    ):
        if beyond:
            axes.plot(edge, at, marker=arrow, markersize=4, color=look["color"])
    if not on_axis:
        word = "∞" if np.isinf(row.ratio) else f"{row.ratio:.2g}"
        write(value, at, word, color=look["color"], bbox={"color": "white", "pad": 0.8})


@style()
def loss_figure(log: Sequence[Mapping[str, Any]], best_step: int) -> Figure:
    figure = Figure((5.6, 2.9))
    axes = figure.subplots()
    steps = [row["step"] for row in log]
    losses = np.array([[row["train_loss"], row["dev_loss"]] for row in log], dtype=float)
    _line(axes, steps, losses[:, 0], 0, label="training loss")
    _line(axes, steps, losses[:, 1], 1, linestyle="--", label="dev loss")
    axes.axvline(best_step, color="black", linestyle=":", label=f"model-best (step {best_step})")
    # The untrained model's loss would flatten the rest.
    top = np.max(losses[1:], where=np.isfinite(losses[1:]), initial=0)
    axes.set(xlabel="step", ylabel="loss", ylim=(0, 1.35 * top or None))
    figure.legend(loc="outside upper center", ncols=3)
    return figure


@style()
def calibration_figure(table: pd.DataFrame) -> Figure:
    """Draw the calibration of one attribute's groups, for one label."""
    figure = Figure((5.6, 3.3))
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
    axes.set(xlabel="probability that the model gave", xlim=(0, 1.02))
    axes.set(ylabel="share that was right", ylim=(0, 1.02))
    figure.legend(lines, _group_legend(groups), loc="outside right upper")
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
    groups = list(table.drop_duplicates(["attribute", "group"]).itertuples())[:_MOST_ROWS]
    names = ["all texts", *_row_names(groups[1:])]
    columns = min(3, len(labels))
    lines = math.ceil(len(labels) / columns)
    figure = Figure((2.6 + 2.1 * max(2, columns), lines * _height(names) + 0.4))
    panels = figure.subplots(lines, columns, sharey=True, squeeze=False).ravel()
    for axes, label in zip(panels, labels, strict=False):
        for at, row in enumerate(list(table[table["label"] == label].itertuples())[:_MOST_ROWS]):
            estimate = (row.corrected_rate, row.rate_low, row.rate_high)
            _dot(axes, at, *estimate, color=COLOURS[0], marker="o")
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
    _band(axes, epsilon)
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
def rounds_figure(rows: Sequence[Mapping[str, Any]]) -> Figure:
    """Draw the score after each round against the words annotated for training."""
    table = pd.DataFrame(list(rows))
    numbers = table[["training_words", "value", "low", "high", "worst"]].astype(float)
    words = numbers["training_words"]
    figure = Figure((5.2, 2.8))
    axes = figure.subplots()
    axes.fill_between(words, numbers["low"], numbers["high"], color=COLOURS[0], alpha=0.15, lw=0)
    axes.plot(words, numbers["value"], color=COLOURS[0], marker="o", label="all texts [95%]")
    if numbers["worst"].notna().any():
        axes.plot(words, numbers["worst"], "s--", color=COLOURS[1], ms=4, label="worst group")
    score = METRICS[table["metric"].iloc[0]].words
    axes.set(xlabel="words annotated for training", ylabel=f"test {score}", ylim=(0, 1))
    axes.set_xlim(left=0)
    axes.legend(loc="best")
    return figure


@style()
def trend_figure(points: pd.DataFrame) -> Figure:
    figure = Figure((5.2, 2.9))
    axes = figure.subplots()
    areas = 4 + 70 * points["denominator"] / points["denominator"].max()
    axes.scatter(
        points["place"], points["value"], areas, color=COLOURS[0], alpha=0.45, linewidths=0
    )
    axes.plot(points["place"], points["fitted"], color="black", linewidth=1.4)
    first = next(points.itertuples())
    axes.set(xlabel=short(first.attribute), ylabel=METRICS[first.metric].words)
    axes.ticklabel_format(useOffset=False)
    return figure


def predictions_to_draw(rows: Sequence[Mapping[str, str]]) -> pd.DataFrame:
    shown = pd.DataFrame([rows[position] for position in spread(len(rows), _MOST_DOTS)])
    return shown[["gold", "prediction", "low", "high"]].apply(pd.to_numeric)


@style()
def predictions_figure(rows: Sequence[Mapping[str, str]]) -> Figure:
    """Draw predicted against true numbers, with their intervals where there are few."""
    table = predictions_to_draw(rows)
    figure = Figure((4.4, 4.2))
    axes = figure.subplots()
    is_sparse = len(table) <= _MOST_ROWS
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
    axes.set(xlabel=f"true{sample}", ylabel="predicted")
    return figure
