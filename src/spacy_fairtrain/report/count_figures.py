"""Each label's raw and corrected rate over time, or by group."""

import io
import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ..estimation.comparisons import are_tiny, years_of
from ..tasks.counts import Array
from .count_sentences import CountSummary
from .figure_style import COLOURS, WIDTH, short, style

_RATES = ["raw_rate", "corrected_rate", "rate_low", "rate_high"]
_RAW = {"color": COLOURS[1], "marker": "x", "markersize": 5}
_CORRECTED = {"color": COLOURS[0], "marker": "o", "markersize": 4}


def tiny_periods(summary: CountSummary, rows: pd.DataFrame) -> list[str]:
    """List the periods whose few texts would set the figure's scale."""
    groups = rows.drop_duplicates("group")
    if (years := years_of(groups["group"].tolist())) is None:
        return []
    texts = groups["documents"].to_numpy()
    sizes = groups["words"].to_numpy() if summary.estimates.per > 1 else texts
    return list(groups["group"][are_tiny(texts, sizes) & ~np.isnan(years)])


@style()
def rates_svg(summary: CountSummary, rows: pd.DataFrame, labels: Sequence[str]) -> str:
    """Draw a panel for each label. Two stand side by side, so that a phone can show them."""
    groups = rows["group"].unique().tolist()
    years = years_of(groups)
    if years is not None:
        years[np.isin(groups, tiny_periods(summary, rows))] = np.nan
    columns = min(2, len(labels))
    lines = math.ceil(len(labels) / columns)
    height = 2.2 if years is not None else 1.0 + 0.3 * len(groups)
    figure = Figure((WIDTH, lines * height + 0.4))
    panels = figure.subplots(lines, columns, squeeze=False, sharey=years is None).ravel()
    for axes, label in zip(panels, labels, strict=False):
        rates = rows.loc[rows["label"] == label, _RATES].to_numpy(float).T * summary.scale
        axes.set_title(short(summary.name(label), 22 if columns > 1 else 40))
        if years is None:
            _by_group(axes, groups, rates)
            axes.set_xlabel(short(summary.measure, 20 if columns > 1 else 40, 3))
        else:
            _over_time(axes, years, rates)
            axes.set(xlabel=short(rows["attribute"].iloc[0], 24), ylabel=short(summary.measure, 26))
        if summary.estimates.kind != "number":
            (axes.set_xlim if years is None else axes.set_ylim)(0, None)
    for axes in panels[len(labels) :]:
        axes.set_visible(False)
    dashes: Any = "" if years is None else "--"
    handles = [
        Line2D([], [], label="corrected, with 95% interval", **_look(_CORRECTED)),
        Line2D([], [], label="uncorrected", linestyle=dashes, **_look(_RAW)),
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=2)
    stream = io.StringIO()
    with warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", ".*missing from font"
        )  # the browser's fonts draw the text
        figure.savefig(stream, format="svg", metadata={"Date": None})
    return stream.getvalue()[stream.getvalue().index("<svg") :]


def _look(look: dict[str, Any]) -> dict[str, Any]:
    return look | {"clip_on": False}


def _over_time(axes: Any, years: Array, rates: Array) -> None:
    order = np.argsort(years)[: np.isfinite(years).sum()]
    years, (raw, value, low, high) = years[order], rates[:, order]
    axes.fill_between(years, low, high, color=COLOURS[0], alpha=0.15, linewidth=0)
    # A period between two that have no estimate gets no band.
    axes.vlines(years, low, high, color=COLOURS[0], alpha=0.3, linewidth=1)
    axes.plot(years, raw, linestyle="--", linewidth=1, **_look(_RAW))
    axes.plot(years, value, **_look(_CORRECTED))
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
    axes.ticklabel_format(useOffset=False)


def _by_group(axes: Any, groups: Sequence[str], rates: Array) -> None:
    raw, value, low, high = rates
    places = np.arange(len(groups))
    axes.hlines(places, low, high, color=COLOURS[0], linewidth=1.4)
    axes.plot(value, places, linestyle="", **_look(_CORRECTED))
    axes.plot(raw, places, linestyle="", **_look(_RAW))
    axes.set_yticks(places, [short(group, 16) for group in groups])
    axes.set_ylim(len(groups) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
