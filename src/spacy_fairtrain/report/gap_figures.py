"""The figures that set groups side by side: their scores, and their ratios."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..audit.conclusions import LOOKS, look_of
from ..audit.display import ratio_label
from ..audit.groups import CROSS
from ..audit.headline import BALANCED, labels_left_out, lead_rows
from ..audit.result import Audit
from ..fields.bins import MISSING
from ..metrics import ALL, CRITERIA, METRICS
from .elements import label_name, score_name
from .figure_style import MARKS, SMALL, WIDTH, short, style
from .figures import AXIS, MOST_ROWS, activity, band, dot
from .score_tables import mention_labels
from .subject import Subject

_INCHES_A_LINE = 0.155
_LONGEST_LABELS = 70
_OTHER_LOOKS = {"plain": "all texts, or a reference", "unsure": "no interval, or no verdict"}
_MARKS = MARKS | {
    "plain": {"color": "black", "marker": "s"},
    "unsure": {"color": "#777777", "marker": "x"},
}
_RIGHT_OF_ROW = ("axes fraction", "data")


class _Line(NamedTuple):
    """A name down the axis."""

    name: str
    row: Any = None
    """None for a heading."""


def _bare(subject: Subject, attribute: str) -> str:
    """Name an attribute as a heading does, without the article."""
    return subject.attribute(attribute).removeprefix("the ")


def _places(lines: Sequence[_Line]) -> tuple[list[float], float]:
    """Return each line's place and their whole height, in lines of type."""
    heights = np.array([line.name.count("\n") + (1.4 if line.row else 1.7) for line in lines])
    return list(heights.cumsum() - heights / 2), float(heights.sum())


def _name_lines(axes: Any, lines: Sequence[_Line]) -> None:
    places, height = _places(lines)
    axes.set_yticks(places, [line.name for line in lines], fontsize=SMALL)
    axes.set_ylim(height, 0)
    axes.tick_params(axis="y", length=0)
    for line, label in zip(lines, axes.get_yticklabels(), strict=True):
        label.set_fontweight("normal" if line.row else "bold")


def _legend(figure: Figure, looks: set[str]) -> None:
    handles = [
        Line2D([], [], label=words, markersize=5, **_MARKS[look])
        for look, words in (LOOKS | _OTHER_LOOKS).items()
        if look in looks
    ]
    if handles:
        columns = 3 if looks <= set(LOOKS) else 2
        layout: dict[str, Any] = {"ncols": columns, "fontsize": SMALL, "columnspacing": 1.2}
        figure.legend(handles=handles, loc="outside upper center", **layout)


def scores_to_draw(audit: Audit) -> pd.DataFrame:
    """Pick the leading score of all texts and of each group, with its verdict."""
    parts = [lead_rows(audit, table) for table in (audit.overall, audit.rates)]
    scores = pd.concat(parts, ignore_index=True)
    ratios = {(x.attribute, x.group): x for x in lead_rows(audit, audit.ratios).itertuples()}
    references = dict(zip(audit.ratios["attribute"], audit.ratios["reference"], strict=True))
    compared = [ratios.get((row.attribute, row.group)) for row in scores.itertuples()]
    looks = (look_of(row) if row else "plain" for row in compared)
    # A group of one unit can lack the score that the others have, and is then drawn without any.
    lead = scores["metric"].iloc[0]
    scores["drawn_metric"] = scores.groupby("attribute")["metric"].transform(
        lambda metrics: lead if lead in set(metrics) else metrics.iloc[0]
    )
    scores = scores.assign(
        reference=[references.get(name, "") for name in scores["attribute"]],
        conclusion=[row.conclusion if row else "" for row in compared],
        # With no bar, any other mark would look like the surest of all.
        look=[
            look if look in _MARKS and not np.isnan(low) else "unsure"
            for look, low in zip(looks, scores["low"], strict=True)
        ],
    )
    # Crossed groups repeat the same texts in smaller parts, so only a gap earns them a place.
    with_gap = scores.loc[scores["look"] == "gap", "attribute"]
    names = set(scores["attribute"])
    repeats = [name for name in names if CROSS in name and set(name.split(CROSS)) <= names]
    return scores[~scores["attribute"].isin(set(repeats) - set(with_gap))]


def scores_in_words(scores: pd.DataFrame, subject: Subject) -> str:
    """Name the leading score, and any that an attribute has in its place."""
    names = scores["drawn_metric"].unique()
    lead, *others = (score_name(METRICS[name], subject) for name in names)
    return f"{lead} (or, where marked, {' or '.join(others)})" if others else lead


@style()
def groups_figure(audit: Audit, subject: Subject) -> Figure:
    """Draw each group's leading score beside the overall one."""
    scores = scores_to_draw(audit).head(MOST_ROWS + 1)
    overall, *rows = scores.itertuples()
    lines, mentions = [_Line("all texts", overall)], mention_labels(audit)
    left_out = labels_left_out(audit)
    for attribute in dict.fromkeys(row.attribute for row in rows):
        groups = [row for row in rows if row.attribute == attribute]
        metric = groups[0].drawn_metric
        score = METRICS[metric].words
        if covered := mentions.get(attribute):
            score += f" for {', '.join(covered)}"
        other_score = "" if metric == overall.metric else f"\n{short(f'({score})', 22)}"
        lines.append(_Line(short(_bare(subject, attribute), 22, 3) + other_score))
        for row in groups:
            remark = "reference" if row.group == row.reference else row.conclusion
            is_told = row.look == "gap" or row.group == row.reference
            name = short(row.group, 24) + f"\n({remark})" * is_told
            name = name.replace("\n", " ") if len(name) <= 24 else name
            if row.metric == BALANCED and (lacking := left_out.get((attribute, row.group))):
                name += f"\n{short(f'({lacking})', 24)}"
            lines.append(_Line(name, row if row.metric == metric else row._replace(value=np.nan)))
    places, height = _places(lines)
    figure = Figure((WIDTH, 1.55 + _INCHES_A_LINE * height))
    axes = figure.subplots()
    margin: dict[str, Any] = {"xytext": (30, 0), "textcoords": "offset points", "ha": "right"}
    margin["fontsize"] = SMALL
    for at, (_, row) in zip(places, lines, strict=True):
        if row:
            if row.metric == overall.metric:
                axes.plot([overall.value] * 2, [at - 0.7, at + 0.7], ":", color="#999999", lw=1)
            _score(axes, at, row)
            size = f"{row.units:,}"
            axes.annotate(size, (1, at), xycoords=_RIGHT_OF_ROW, va="center", **margin)
    axes.locator_params(axis="x", nbins=6)
    axes.annotate("units", (1, 1), xycoords="axes fraction", **margin)
    _name_lines(axes, lines)
    has_band = any("within" in each or "outside" in each for each in scores["conclusion"])
    remarks = f"Bars: 95% intervals. Each {audit.unit} is one unit."
    remarks += f" The band is {audit.band} times the reference's score." * has_band
    remarks += _on_missing(scores)
    title = _score_title(scores_in_words(scores, subject), subject)
    figure.supxlabel(f"{short(title, 62, 4)}\n{short(remarks, 62, 4)}")
    marked = (line.row for line in lines if line.row and not np.isnan(line.row.value))
    _legend(figure, {row.look for row in marked} if rows else set())
    return figure


def _on_missing(rows: pd.DataFrame) -> str:
    return f" {MISSING}: no value is known." * any(MISSING in group for group in rows["group"])


def _score(axes: Any, at: float, row: Any) -> None:
    if np.isnan(row.value):
        look = {"fontsize": SMALL, "style": "italic", "va": "center"}
        axes.annotate("not estimable", (0.03, at), xycoords=_RIGHT_OF_ROW, **look)
    else:
        dot(axes, at, row.value, row.low, row.high, **_MARKS[row.look])


def _score_title(score: str, subject: Subject) -> str:
    """Title the axis so that the figure needs no caption."""
    labels = ", ".join(subject.labels)
    if len(labels) > _LONGEST_LABELS:
        labels = f"{len(subject.labels):,} labels"
    return f"{score} in {activity(subject)}" + f" ({labels})" * bool(labels)


def ratios_to_draw(audit: Audit) -> pd.DataFrame:
    """Pick the four fairness criteria or, for a task that has none, its own measures."""
    ratios = audit.ratios[audit.ratios["label"] == ratio_label(audit)]
    of_fairness = ratios[ratios["concept"] != "overall"]
    return of_fairness if len(of_fairness) else ratios[ratios["criterion"] != "signed_error"]


@style()
def ratios_figure(audit: Audit, subject: Subject) -> Figure:
    """Draw a panel for each criterion. Two stand side by side, so that a phone can show them."""
    ratios = ratios_to_draw(audit)
    criteria = [name for name in CRITERIA if (ratios["criterion"] == name).any()]
    lines, attribute, mentions = [], None, mention_labels(audit)
    for row in ratios.drop_duplicates(["attribute", "group"]).head(MOST_ROWS).itertuples():
        if row.attribute != attribute:
            name = short(_bare(subject, attribute := row.attribute), 20, 3)
            if covered := mentions.get(attribute):
                name += "\n" + short(f"({', '.join(covered)}; recall only)", 20)
            lines.append(_Line(f"{name}\n{short(f'against {row.reference}', 20)}"))
        lines.append(_Line(short(row.group, 22), row))
    places, height = _places(lines)
    columns = min(2, len(criteria))
    tiers = math.ceil(len(criteria) / columns)
    figure = Figure((WIDTH, 1.1 + tiers * (0.65 + _INCHES_A_LINE * height)))
    panels = figure.subplots(tiers, columns, sharey=True, squeeze=False)
    for axes, criterion in zip(panels.ravel(), criteria, strict=False):
        part = ratios[ratios["criterion"] == criterion]
        rows = {(row.attribute, row.group): row for row in part.itertuples()}
        _ratio_axis(axes, audit.epsilon)
        level = " (per token)" if part["level"].iloc[0] == "token" else ""
        axes.set_title(
            short(score_name(CRITERIA[criterion], subject) + level, 44 // columns), size=SMALL
        )
        for at, line in zip(places, lines, strict=True):
            if line.row and (row := rows.get((line.row.attribute, line.row.group))):
                _ratio(axes, at, row)
    for axes in panels.ravel()[len(criteria) :]:
        axes.set_visible(False)
    for axes in panels[:, 0]:
        _name_lines(axes, lines)
    label = ratio_label(audit)
    scope = label_name(label, audit.task_kind) if label == ALL else f"the {subject.noun} {label}"
    title = (
        f"Ratio to the reference group for {scope}, in {activity(subject)}. Bars: 95% "
        f"intervals by {audit.unit}. Shaded: the band, {audit.band}.{_on_missing(ratios)}"
    )
    figure.supxlabel(short(title, 60, 6))
    _legend(figure, set(map(look_of, ratios.itertuples())) & set(LOOKS))
    return figure


def _ratio_axis(axes: Any, epsilon: float) -> None:
    axes.set_xscale("log")
    axes.set_xlim(AXIS[0] / 1.25, AXIS[1] * 1.25)
    axes.set_xticks([0.25, 0.5, 1, 2, 4], ["¼", "½", "1", "2", "4"])
    axes.minorticks_off()
    axes.tick_params(axis="y", length=0)
    band(axes, epsilon)


def _ratio(axes: Any, at: float, row: Any) -> None:
    write = partial(axes.text, ha="center", va="center", fontsize=SMALL)
    if not (look := MARKS.get(look_of(row))):
        write(1, at, row.conclusion, style="italic")
        return
    value, low, high = np.clip([row.ratio, row.low, row.high], *AXIS)
    on_axis = value == row.ratio
    dot(axes, at, value if on_axis else np.nan, low, high, **look)
    for edge, beyond, arrow in (
        (AXIS[0], row.low < AXIS[0], "<"),
        (AXIS[1], row.high > AXIS[1], ">"),
    ):
        if beyond:
            axes.plot(edge, at, marker=arrow, markersize=4, color=look["color"])
    if not on_axis:
        word = "∞" if np.isinf(row.ratio) else f"{row.ratio:.2g}"
        write(value, at, word, color=look["color"], bbox={"color": "white", "pad": 0.8})
