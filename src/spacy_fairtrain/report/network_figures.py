"""The figures of a network's page: its places, and shares by a field of the register."""

import io
import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from ..network.entities import Entity
from .figure_style import COLOURS, short, style

_WIDTH = 4.6
"""Inches. A wider figure's type is too small on a phone."""
_MOST_NAMED, _MOST_TRIED = 18, 60
_CORE = 0.8
_LEAST_DEGREES = 0.05


def _coordinates(places: Sequence[Entity]) -> Any:
    return np.array([(each.entry.longitude, each.entry.latitude) for each in places], float)


def core_of(places: Sequence[Entity]) -> list[Entity]:
    """Find where most mentions lie, if a few far places would squeeze that into a corner."""
    points, weights = _coordinates(places), np.array([each.mentions for each in places])
    centre = np.median(np.repeat(points, weights, axis=0), axis=0)
    distances = np.abs(points - centre).max(axis=1)
    reach = np.quantile(np.repeat(distances, weights), _CORE, method="higher")
    if not 0 < 3 * reach < distances.max():
        return []
    return [each for each, distance in zip(places, distances, strict=True) if distance <= reach]


@style()
def places_svg(places: Sequence[Entity], most_mentions: int) -> str:
    """Plot places, the commonest first, and name as many as find room."""
    points = _coordinates(places)
    low, high = points.min(axis=0), points.max(axis=0)
    stretch = 1 / max(0.2, math.cos(math.radians((low[1] + high[1]) / 2)))
    width, height = np.maximum(high - low, _LEAST_DEGREES)
    figure = Figure((_WIDTH, float(np.clip(_WIDTH * stretch * height / width, 2.6, 4.4))))
    axes = figure.subplots()
    areas = [max(3, 260 * each.mentions / most_mentions) for each in places]
    axes.scatter(points[:, 0], points[:, 1], s=areas, color=COLOURS[0], alpha=0.5, linewidths=0)
    axes.set(xlabel="longitude", ylabel="latitude")
    axes.set_aspect(stretch, adjustable="datalim")
    axes.margins(0.1)
    axes.ticklabel_format(useOffset=False)
    taken: list[Bbox] = []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*missing from font")
        figure.draw_without_rendering()
        middle = sum(axes.get_xlim()) / 2
        for place, point in zip(places[:_MOST_TRIED], points, strict=False):
            side = 1 if point[0] < middle else -1
            look: dict[str, Any] = {"ha": "left" if side > 0 else "right", "fontsize": 8}
            name = short(place.entry.name, 22)
            label = axes.annotate(name, point, (3 * side, 2), textcoords="offset points", **look)
            label.set_in_layout(False)
            box = label.get_window_extent().padded(2)
            if len(taken) == _MOST_NAMED or box.count_overlaps(taken):
                label.remove()
            else:
                taken.append(box)
    return _svg(figure)


@style()
def shares_svg(rows: pd.DataFrame, values: Sequence[str], title: str, *, is_annotated: bool) -> str:
    """Draw a panel for each value, with its share in each group: corrected, or as annotated."""
    groups = rows["group"].unique().tolist()
    figure = Figure((_WIDTH, len(values) * (0.7 + 0.24 * len(groups)) + 0.5))
    panels = figure.subplots(len(values), squeeze=False, sharex=True).ravel()
    for axes, value in zip(panels, values, strict=True):
        own = rows[rows["value"] == value].set_index("group").reindex(groups)
        raw, share, low, high = (
            100 * own[name].to_numpy(float)
            for name in ("raw_share", "share", "share_low", "share_high")
        )
        at = np.arange(len(groups))
        axes.hlines(at, low, high, color=COLOURS[0], linewidth=1.4)
        look: dict[str, Any] = {"markersize": 5, "clip_on": False}
        label = "as annotated" if is_annotated else "corrected, with 95% interval"
        if not rows["share"].isna().all():
            axes.plot(share, at, "o", color=COLOURS[0], label=label, **look)
        if not is_annotated:
            axes.plot(raw, at, "x", color=COLOURS[1], label="uncorrected", **look)
        axes.set_yticks(at, [short(group, 22) for group in groups])
        axes.set(
            ylim=(len(groups) - 0.5, -0.5), xlim=(0, 100), ylabel=short(own["attribute"].max())
        )
        axes.set_title(short(f"{title}: {value}", 44))
        axes.tick_params(axis="y", length=0)
    panels[-1].set_xlabel("% of the mentions")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return _svg(figure)


def _svg(figure: Figure) -> str:
    stream = io.StringIO()
    with warnings.catch_warnings():  # the browser's fonts draw the text
        warnings.filterwarnings("ignore", ".*missing from font")
        figure.savefig(stream, format="svg", metadata={"Date": None})
    return stream.getvalue()[stream.getvalue().index("<svg") :]
