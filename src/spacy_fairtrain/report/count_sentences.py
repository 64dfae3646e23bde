"""What corrected counts say, in words. The page and the terminal take their sentences from here."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from ..display.formatting import counted
from ..errors import listing
from ..estimation.estimator import ALL_KNOWN
from ..estimation.tables import Estimates, Fitted
from ..metrics import ALL

if TYPE_CHECKING:  # `fairtrain count` does not wait for spaCy
    from ..config.corpus_file import CorpusFile
    from ..estimation.counts import Counting

VERDICTS = {
    "clear": "statistically clear",
    "tentative": "tentative: among so many comparisons, it may be chance",
    "inconclusive": "inconclusive: there may be no real difference",
}
_MODELS = {"linear": "linear", "logistic": "logistic", "poisson": "Poisson"}


class Finding(NamedTuple):
    text: str
    verdict: str
    topic: str = ""
    """The variable that it is about."""


def by_turns(findings: Sequence[Finding]) -> list[Finding]:
    """Put the clear findings first, but give each topic a turn before any has its second."""
    seen, turns = Counter[str](), []
    for each in sorted(findings, key=lambda x: (x.verdict != "clear", x.verdict not in VERDICTS)):
        seen[each.topic] += 1
        turns.append((seen[each.topic], each))
    return [each for _, each in sorted(turns, key=lambda pair: pair[0])]


@dataclass(frozen=True, kw_only=True)
class CountSummary:
    """Estimates, with what must be said of where they come from."""

    estimates: Estimates
    title: str
    system: str
    """Such as "the system" or "the model"."""
    subject: str
    """What a number is of, for a task that has no labels."""
    sample: str
    """A sentence on the checked texts, that says only what was recorded."""
    unit: str | None
    width: float | None = None
    more: str = ""
    """How to get more checked texts."""

    @property
    def is_share(self) -> bool:
        return self.estimates.kind == "share"

    @property
    def is_mean(self) -> bool:
        return not self.is_share and self.estimates.per == 1

    @property
    def scale(self) -> int:
        return 100 if self.is_share else 1

    @property
    def measure(self) -> str:
        if self.is_share:
            return "share of texts (%)"
        return "mean per text" if self.is_mean else f"mentions per {self.estimates.per:,.0f} words"

    @cached_property
    def overall(self) -> pd.DataFrame:
        """The labels in the whole corpus, the commonest first."""
        counts = self.estimates.counts
        return counts[counts["attribute"] == ALL].sort_values("raw", ascending=False, kind="stable")

    @cached_property
    def coefficients(self) -> list[tuple[Fitted, pd.DataFrame]]:
        """Each regression with its rows, whose verdicts allow for the terms of all."""
        if not self.estimates.regressions:
            return []
        table, start, parts = self.estimates.coefficients, 0, []
        for each in self.estimates.regressions:
            parts.append((each, table[start : (start := start + len(each.table))]))
        return parts

    @property
    def setting(self) -> str:
        """What a caption must add to stand alone."""
        texts = (
            counted(self.estimates.counts["documents"].max(), "text") if len(self.overall) else ""
        )
        return f"Corpus: {self.title}, {texts}. {self.sample} Intervals are 95%{self._by_unit}."

    @property
    def _by_unit(self) -> str:
        return f", and count each {self.unit} as one observation" if self.unit else ""

    def name(self, label: str) -> str:
        return self.subject if self.is_mean else label

    def quantity(self, label: str) -> str:
        if self.is_share:
            return f"the share of “{label}”"
        return f"the mean of {self.subject}" if self.is_mean else f"the rate of “{label}”"

    def rate(self, value: float, *, sign: bool = False) -> str:
        if math.isnan(value):
            return "–"
        if not self.is_share:
            return figure(value, sign=sign)
        # A limit just beside zero must not read as zero.
        return _signed(f"{100 * value:.{3 if 1e-9 < abs(value) < 0.0005 else 1}f}", sign)

    def _level(self, value: float) -> str:
        return self.rate(value) + "%" * self.is_share

    @property
    def _unit_of_change(self) -> str:
        if self.is_share:
            return " percentage points"
        return "" if self.is_mean else f" {self.measure}"

    def level(self, row: Any) -> str:
        """Say how common one label is in the whole corpus."""
        opening = _capital(self.quantity(row.label))
        per = "" if self.is_share or self.is_mean else f" {self.measure}"
        raw = f"Uncorrected, {self.system} gives {self._level(row.raw_rate)}."
        if math.isnan(row.corrected):
            return f"{opening} is {row.note}. {raw}"
        among = f"Among all {counted(row.documents, 'text')}, {self.quantity(row.label)}"
        value = f"{self._level(row.corrected_rate)}{per}"
        if row.note == ALL_KNOWN:
            return f"{among} is {value}, as people annotated them. {raw}"
        limits = f"{self._level(row.rate_low)} to {self._level(row.rate_high)}"
        return f"{among} is an estimated {value} (95% interval {limits}). {raw}"

    def _compared(self, row: Any) -> str:
        if row.comparison == "trend":
            return f"the trend in {self.quantity(row.label)} by {row.attribute}"
        groups = f"{row.attribute} = {row.group} and {row.reference}"
        return f"the difference in {self.quantity(row.label)} between {groups}"

    def comparison(self, row: Any) -> Finding:
        if row.verdict == "not_estimable":
            text = f"{_capital(self._compared(row))} cannot be estimated, since {row.note}."
            return Finding(text, row.verdict, f"by {row.attribute}")
        size = f"{self.rate(abs(row.estimate))}{self._unit_of_change}"
        limits = f"{self.rate(row.low, sign=True)} to {self.rate(row.high, sign=True)}"
        if row.comparison == "trend":
            text = (
                f"From {row.reference} to {row.group}, a straight line through "
                f"{self.quantity(row.label)} {'rises' if row.estimate >= 0 else 'falls'} by an "
                f"estimated {size} every ten years"
            )
        else:
            text = (
                f"{_capital(self.quantity(row.label))} is an estimated {size} "
                f"{'higher' if row.estimate >= 0 else 'lower'} where {row.attribute} is "
                f"{row.group} than where it is {row.reference}"
            )
        note = f" The line is fitted {row.note}." if row.note else ""
        text = f"{text} (95% interval {limits}). This is {VERDICTS[row.verdict]}.{note}"
        return Finding(text, row.verdict, f"by {row.attribute}")

    @cached_property
    def comparisons(self) -> list[Finding]:
        return [self.comparison(row) for row in self.estimates.comparisons.itertuples()]

    def model(self, fitted: Fitted) -> str:
        label = f", for “{fitted.label}”" if fitted.label and not self.is_mean else ""
        return f"{_MODELS[fitted.family]} regression {fitted.formula}{label}"

    def term(self, fitted: Fitted, row: Any) -> Finding:
        """Say what one coefficient means."""
        topic = row.term.partition("[")[0] + ":" * row.term.count(":")
        what = f"In the {self.model(fitted)}, the coefficient of {fitted.in_words(row.term)}"
        condition = fitted.conditions.get(row.term)
        if row.verdict == "not_estimable":
            return Finding(f"{what} rests on too few texts for an estimate.", row.verdict, topic)
        if condition and not condition.is_real:
            text = (
                f"{what} holds only where {condition.text}, which no text is near. Put center() "
                "around that number in the formula, to get it at the average."
            )
            return Finding(text, row.verdict, topic)
        verdict = f"This is {VERDICTS[row.verdict]}."
        if self.estimates.verdict_of_difference(fitted, row.term) == row.verdict != "clear":
            verdict = f"Like the plain difference, this is {VERDICTS[row.verdict]}."
        if row.term not in fitted.terms:
            limits = f"{figure(row.low, sign=True)} to {figure(row.high, sign=True)}"
            where = f", but only where {condition.text}" if condition else ""
            text = f"{what} is {figure(row.estimate, sign=True)} (95% interval {limits}){where}."
            return Finding(f"{text} {verdict}", row.verdict, topic)
        name, level, reference = fitted.terms[row.term]
        step, case = 1, f"for each increase of 1 in {name}"
        if level:
            case = f"where {name} is {level}, compared with {reference}"
        elif name == fitted.variable and self.is_share:
            case = f"for texts with “{fitted.label}”, compared with those without"
        elif name in fitted.years:
            step, case = 10, "with every ten years" + f" of {name}" * (len(fitted.years) > 1)
        values = [step * each for each in (row.estimate, row.low, row.high)]
        if fitted.family == "linear":
            is_own = not fitted.outcome
            what = self.quantity(fitted.label) if is_own else f"the mean of {fitted.outcome}"
            if is_own and not self.is_mean and not self.is_share:
                values = [each * self.estimates.per for each in values]
            value, low, high = (
                self.rate(each, sign=True) if is_own else figure(each, sign=True) for each in values
            )
            change = f"{what} differs by an estimated {value}{self._unit_of_change * is_own}"
            if fitted.has_binary_outcome:
                value, low, high = (figure(100 * each, sign=True) for each in values)
                change = (
                    f"the share of texts with {fitted.outcome} differs by an estimated {value} "
                    "percentage points"
                )
        else:
            what = f"the odds of {fitted.outcome or f'“{fitted.label}”'} are"
            if fitted.family == "poisson":
                own = f"the mean of {fitted.outcome}" if fitted.outcome else None
                what = f"{own or self.quantity(fitted.label)} is"
            value, low, high = _factors(values)
            change = f"{what} multiplied by an estimated {value}"
        others = [each for each in fitted.predictors if each != name]
        held = f"holding {_joined(others)} equal, " if others else ""
        text = f"{held}{change} {case} (95% interval {low} to {high})."
        return Finding(f"{_capital(text)} {verdict}", row.verdict, topic)

    def terms(self, fitted: Fitted, table: pd.DataFrame) -> list[Finding]:
        return [self.term(fitted, row) for row in table.itertuples() if row.term != "Intercept"]

    @cached_property
    def misleading(self) -> list[str]:
        """List where the raw figure lies outside the corrected interval."""
        sentences = []
        for row in self.estimates.comparisons.itertuples():
            if _is_outside(row.raw, row.low, row.high):
                raw, value, low, high = (
                    self.rate(x, sign=True) for x in (row.raw, row.estimate, row.low, row.high)
                )
                per = " every ten years" * (row.comparison == "trend")
                sentences.append(
                    f"Uncorrected, {self._compared(row)} is {raw}{self._unit_of_change}{per}; "
                    f"corrected, it is {value} ({low} to {high})."
                )
        for fitted, table in self.coefficients:
            for row in table.itertuples():
                if row.verdict and _is_outside(row.raw, row.low, row.high):
                    raw, value, low, high = (
                        figure(x, sign=True) for x in (row.raw, row.estimate, row.low, row.high)
                    )
                    sentences.append(
                        f"Uncorrected, the coefficient of {fitted.in_words(row.term)} in the "
                        f"{self.model(fitted)} is {raw}; corrected, it is {value} "
                        f"({low} to {high})."
                    )
        for row in self.estimates.counts.itertuples():
            limits = (row.rate_low, row.rate_high)
            if _is_outside(row.raw_rate, *limits):
                where = f"where {row.attribute} is {row.group}"
                low, high = map(self._level, limits)
                sentences.append(
                    f"Uncorrected, {self.quantity(row.label)} "
                    f"{'in all texts' if row.attribute == ALL else where} is "
                    f"{self._level(row.raw_rate)}; corrected, it is "
                    f"{self._level(row.corrected_rate)}{f' ({low} to {high})' * (low != high)}."
                )
        return sentences

    @property
    def methods(self) -> str:
        counts, compared = self.estimates.counts, self.estimates.comparisons
        if counts.empty:
            return f"{_capital(self.system)} found nothing to count."
        what = f"a number ({self.subject}) to each of"
        if not self.is_mean:
            labels = listing(self.overall["label"], 12, "“{}”".format)
            what = f"the labels {labels} to {'' if self.is_share else 'mentions in '}".rstrip()
        texts = counted(counts["documents"].max(), "text")
        sentences = [f"{_capital(self.system)} assigned {what} {texts}.", self.sample]
        if (counts["note"] == "").any():
            sentences.append(
                "Where a person had labelled a text, that label was counted. For the others, the "
                "predictions were "
                "calibrated on the checked sample and corrected by their weighted mean residual in "
                "each group (a model-assisted difference estimator); where that was less precise "
                "than the checked sample alone, the latter was used. The 95% intervals of these "
                f"figures describe this corpus{self._by_unit}."
            )
        if tested := int((compared["verdict"] != "not_estimable").sum()):
            sentences.append(
                f"We made {counted(tested, 'comparison')} of the corrected figures, with intervals "
                "that also allow for chance variation between texts"
                + (
                    ", and call one clear if it holds after Holm's correction."
                    if tested > 1
                    else "."
                )
            )
        for fitted in self.estimates.regressions:
            how = "by design-based supervised learning (Egami, Hinck, Stewart and Wei 2023)"
            how = f"to {counted(fitted.texts, 'text')} {how}, with sandwich standard errors"
            if fitted.basis == "checked":
                how = (
                    f"to the {fitted.checked:,} checked texts alone, with sampling "
                    f"weights and jackknife standard errors, since the predictions did not help"
                )
            elif fitted.basis == "gold":
                how = f"to {fitted.texts:,} annotated texts, with robust standard errors"
            by_unit = f" clustered by {self.unit}" if self.unit else ""
            how = how.replace("standard errors", f"standard errors{by_unit}")
            sentences.append(f"We fitted the {self.model(fitted)}{',' * bool(fitted.label)} {how}.")
        if sum(len(self.terms(*each)) for each in self.coefficients) > 1:
            sentences.append("We call a coefficient clear if it holds after Holm's correction.")
        return " ".join(sentences)


def summary_of_model(
    estimates: Estimates, settings: "CorpusFile", counting: "Counting", *, is_random: bool
) -> CountSummary:
    """Describe the counts of a model that was trained here."""
    noun = "text" if settings.task_kind.keeps_texts_whole else "passage"
    units = len({doc.user_data["unit"] for doc in counting.held_out})
    sample = f"The model's errors were measured on {counted(len(counting.held_out), noun)}"
    if units < len(counting.held_out):
        sample += f" from {counted(units, settings.unit or 'unit')}"
    sample += " by cross-validation" if counting.fold_of.any() else " of the test set"
    if is_random:
        sample += ", drawn at random from these texts and weighted by their chance of being drawn."
        more = "In the project's folder, `fairtrain run suggest` draws more test passages."
    else:
        sample += ", which are assumed to be like a random sample of the counted texts."
        more = "Annotate texts that are chosen at random, and run `crossval` before `annotate`."
    return CountSummary(
        estimates=estimates,
        title=settings.title or "the counted texts",
        system="the model",
        subject=settings.label if isinstance(settings.label, str) else "the predicted number",
        sample=sample,
        unit=settings.unit,
        width=settings.annotate.width,
        more=more,
    )


def figure(value: float, *, sign: bool = False) -> str:
    """Write a number with three significant digits, or with one decimal if that is more."""
    if not math.isfinite(value):
        return "–"
    digits = 2 - math.floor(math.log10(abs(value))) if abs(value) > 1e-9 else 1
    return _signed(f"{value:.{max(1, digits)}f}", sign)


def _signed(text: str, sign: bool) -> str:
    return text.replace("-", "−") if text.startswith("-") else "+" * sign + text


def _factors(logarithms: list[float]) -> list[str]:
    """Write ratios with equal digits, and enough that none near 1 is rounded to it."""
    nearest = max(min(map(abs, logarithms)), 1e-6)
    digits = max(2, -math.floor(math.log10(nearest)))
    return [
        "∞"
        if each > 20
        else f"{math.exp(each):.{digits}f}"
        if each > -2
        else figure(math.exp(each))
        for each in logarithms
    ]


def _is_outside(value: float, low: float, high: float) -> bool:
    slack = 1e-9 * max(1, abs(value))
    return value < low - slack or value > high + slack


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _joined(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
