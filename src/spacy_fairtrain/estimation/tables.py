"""A study's counts and comparisons as tables, and how many more texts would narrow them."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from ..audit.groups import Coded, Options, reference_of
from ..errors import InputError
from ..messages import Message
from ..metrics import ALL
from ..tasks.counts import Array
from . import comparisons
from .comparisons import Cells, Comparer, are_tiny, verdicts
from .estimator import Count, LabelEstimator, adding_up
from .study import Kind, Study

USUAL_WIDTH = 10.0
_FIRST_SAMPLE = 30
_CAUTION = ["clear", "tentative", "inconclusive", "not_estimable"]


class Condition(NamedTuple):
    """Where a term holds that is also part of an interaction."""

    text: str
    is_real: bool
    """Whether that lies among the texts, as the year 0 does not."""


@dataclass(frozen=True, kw_only=True)
class Fitted:
    """One regression, and what its coefficients mean."""

    formula: str
    label: str
    """The label that the formula's variable stands for, or "" for all classes or a number."""
    family: str
    outcome: str
    """The outcome's name, or "" where it is the label."""
    variable: str
    """The formula's name for what the system gives."""
    predictors: Sequence[str]
    years: Collection[str]
    """The predictors that are dates."""
    table: pd.DataFrame
    terms: Mapping[str, tuple[str, str, str]]
    """For each plain term: its variable, and for a category the level and the reference."""
    is_thin: Array
    """Marks the terms that rest on too few texts for an interval."""
    conditions: Mapping[str, Condition]
    has_binary_outcome: bool
    texts: int
    checked: int
    basis: Literal["both", "checked", "gold"]
    """The system and the sample; the sample alone, where that is more precise; or all gold."""

    def in_words(self, term: str) -> str:
        name, level, reference = self.terms.get(term, (term, "", ""))
        if level:
            return f"{name} = {level} (against {reference})"
        crossed = re.sub(r":(?![^\[]*\])", " × ", "the intercept" if term == "Intercept" else term)
        return re.sub(r"\[T\.([^\]]*)\]", r" = \1", re.sub(r"C\(([^,()]+)[^\[]*", r"\1", crossed))


@dataclass(kw_only=True)
class Estimates:
    """All that the files, the terminal and the page say."""

    kind: Kind
    per: float
    """A rate is for so many texts or words."""
    counts: pd.DataFrame
    comparisons: pd.DataFrame
    regressions: list[Fitted] = field(default_factory=list)
    notes: list[Message] = field(default_factory=list)

    @property
    def coefficients(self) -> pd.DataFrame:
        """All regressions in one table."""
        tables = [
            each.table.assign(formula=each.formula, label=each.label, family=each.family)
            for each in self.regressions
        ]
        table = pd.concat(tables, ignore_index=True)
        is_thin = np.concatenate([each.is_thin for each in self.regressions])
        table.loc[is_thin, ["estimate", "error", "low", "high"]] = np.nan
        terms = [(each, term) for each in self.regressions for term in each.table["term"]]
        is_tested = [
            term != "Intercept" and (term not in each.conditions or each.conditions[term].is_real)
            for each, term in terms
        ]
        table["verdict"] = ""
        table.loc[is_tested, "verdict"] = verdicts(table[is_tested])
        for place, (each, term) in enumerate(terms):
            if other := self.verdict_of_difference(each, term):
                own = table.loc[place, "verdict"]
                table.loc[place, "verdict"] = max(own, other, key=_CAUTION.index)
        first = ["formula", "label", "family"]
        return table[[*first, *table.columns.drop(first)]]

    def verdict_of_difference(self, fitted: Fitted, term: str) -> str | None:
        """Return the verdict of the comparison that asks the same as a term, if there is one."""
        if fitted.outcome or len(fitted.predictors) > 1 or term not in fitted.terms:
            return None
        name, *pair = fitted.terms[term]
        for row in self.comparisons.dropna(subset="estimate").itertuples():
            is_same = (row.attribute, row.label) == (name, fitted.label)
            if is_same and {row.group, row.reference} == set(pair):
                return str(row.verdict)
        return None


def estimate(
    study: Study, *, per: float = 1, reference: Mapping[str, object] | None = None
) -> Estimates:
    """Count each label in each group and, if `reference` is given, compare the groups."""
    counts: dict[str, dict[str, list[Count]]] = {name: {} for name in study.groupings}
    for label in study.labels:
        estimator = LabelEstimator(study, study.amounts(label))
        for name, grouping in study.groupings.items():
            is_unlike = label in grouping.unlike_labels
            counts[name][label] = list(estimator.counts(grouping, is_unlike=is_unlike))
    rows = []
    for name, grouping in study.groupings.items():
        documents, sizes = grouping.sums().tolist(), grouping.sums(study.sizes).tolist()
        for code, group in enumerate(grouping.names):
            own = [counts[name][label][code] for label in study.labels]
            own = own if study.classes is None else adding_up(own, sizes[code])
            for label, count in zip(study.labels, own, strict=True):
                counts[name][label][code] = count
                place = {"attribute": name, "group": group, "label": label}
                scale = per / sizes[code] if sizes[code] else math.nan
                rows.append(place | {"documents": documents[code]} | _cells(count, scale))
    compared = pd.DataFrame(
        [] if reference is None else _compared(study, counts, reference),
        columns=comparisons.COLUMNS,
    )
    numbers = ["estimate", "low", "high", "raw"]
    compared[numbers] = compared[numbers].astype(float) * per
    compared["verdict"] = verdicts(compared)
    table = pd.DataFrame(rows, columns=_COLUMNS)
    return Estimates(kind=study.kind, per=per, counts=table, comparisons=compared)


_COLUMNS = [
    "attribute", "group", "label", "documents", "checked", "raw", "corrected", "low", "high",
    "raw_rate", "corrected_rate", "rate_low", "rate_high", "annotated_units", "note",
    "checked_only", "checked_only_low", "checked_only_high",
]  # fmt: skip


def _cells(count: Count, scale: float) -> dict[str, Any]:
    totals = [count.raw, *count.corrected]
    rates = [total * scale for total in totals]
    cells = [count.checked, *totals, *rates, count.units, count.note, *count.alone]
    return dict(zip(_COLUMNS[4:], cells, strict=True))


def _compared(
    study: Study, counts: Mapping[str, Mapping[str, list[Count]]], reference: Mapping[str, object]
) -> list[dict[str, Any]]:
    groupings = {name: each for name, each in study.groupings.items() if len(each.names) > 1}
    cells = {name: Cells(study, grouping) for name, grouping in groupings.items()}
    labels = list(study.labels)
    if study.classes is not None and len(labels) == 2:  # each mirrors the other
        labels = [min(labels, key=lambda label: counts[ALL][label][0].raw)]
    rows = []
    for label in labels if groupings else ():
        estimator = LabelEstimator(study, study.amounts(label))
        best = estimator.amounts.known + estimator.expected
        for name, grouping in groupings.items():
            sizes, attribute = grouping.sums(study.sizes), Coded(grouping.codes, [*grouping.names])
            base = reference_of(name, attribute, sizes, Options(reference))
            comparer = Comparer(
                grouping.names,
                counts[name][label],
                sizes,
                cells[name].variation(best),
                are_tiny(grouping.sums(), sizes),
            )
            place = {"attribute": name, "label": label, "group": "", "reference": "", "note": ""}
            rows += [place | row for row in comparer.rows(base)]
    return sorted(rows, key=lambda row: list(groupings).index(row["attribute"]))


def check_width(width: float | None, *, has_shares: bool) -> None:
    if width is not None and not has_shares:
        raise InputError("`width` is for shares of texts, and this task has none.", "Leave it out.")
    if width is not None and not 0.1 <= width < 100:
        raise InputError(
            f"`width` must be at least 0.1 and under 100, and is {width:g}.",
            "It is in percentage points: 10 asks for an interval such as 25% to 35%.",
        )


def texts_to_check(estimates: Estimates, width: float | None) -> pd.DataFrame:
    """Say for each group how many more texts would bring its widest interval down to `width`.

    `width` is in percentage points. What is no share is to have its interval halved.
    """
    rows = []
    for (attribute, group), own in estimates.counts.groupby(["attribute", "group"], sort=False):
        texts, checked = int(own["documents"].iloc[0]), int(own["checked"].min())
        now = float((own["rate_high"] - own["rate_low"]).max())
        wanted = (width or USUAL_WIDTH) / 100 if estimates.kind == "share" else now / 2
        if math.isnan(now) or not checked:
            needed = float(max(min(texts, _FIRST_SAMPLE), checked))
        elif now <= wanted:
            needed = checked
        elif estimates.per > 1 or checked >= texts:  # the sample is of passages, or other texts
            needed = checked * (now / wanted) ** 2
        else:
            # Wilson's interval grows more slowly than the standard error, which this undoes.
            ratio = (wanted / now) ** 2 * (1 - now**2 if estimates.kind == "share" else 1)
            needed = 1 / ((1 / checked - 1 / texts) * ratio + 1 / texts)
        rows.append((attribute, group, texts, checked, now, int(np.ceil(needed)) - checked))
    return pd.DataFrame(
        rows, columns=["attribute", "group", "documents", "checked", "width", "more"]
    )
