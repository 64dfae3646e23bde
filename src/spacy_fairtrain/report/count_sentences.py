"""What corrected counts say, in words. The page and the terminal take their sentences from here."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..display.formatting import counted
from ..estimation.estimator import ALL_KNOWN
from ..estimation.tables import Estimates, Fitted
from ..metrics import ALL
from .coefficient_sentences import term
from .count_methods import how_estimated
from .count_wording import VERDICTS, Finding, Wording, capital, figure
from .paper_words import as_fact
from .subject import Subject, in_words

if TYPE_CHECKING:  # `fairtrain count` does not wait for spaCy
    from ..config.corpus_file import CorpusFile
    from ..estimation.counts import Counting

_MOST_LABELS = 12
_MOST_STATED = 5
_FEWEST_STATED = 2
_CAVEATS = {
    "tentative": "A tentative one has an interval that excludes zero, but may still be chance.",
    "inconclusive": "An inconclusive one does not show that there is no difference.",
}
_ON_THE_METHOD = ("sample_unfinished", "fits_no_label", "rows_without_prediction", "rows_left_out")


def by_turns(findings: Sequence[Finding]) -> list[Finding]:
    """Put the clear findings first, but give each topic a turn before any has its second."""
    seen, turns = Counter[str](), []
    for each in sorted(findings, key=lambda x: (x.verdict != "clear", x.verdict not in VERDICTS)):
        seen[each.topic] += 1
        turns.append((seen[each.topic], each))
    return [each for _, each in sorted(turns, key=lambda pair: pair[0])]


@dataclass(frozen=True, kw_only=True)
class CountSummary(Wording):
    """Estimates, with what must be said of where they come from."""

    title: str
    """Where the labels come from."""
    system: str
    """Such as "the system" or "the model"."""
    outcome: str = ""
    """What the labels stand for, if that is known."""
    are_questions: bool = False
    """Whether each label is a question, which a text answers or not."""
    sample: str
    """A sentence on the checked texts, that says only what was recorded."""
    unit: str | None
    width: float | None = None
    more: str = ""
    """How to get more checked texts."""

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

    @cached_property
    def compared(self) -> pd.DataFrame:
        """The comparisons. One that a coefficient repeats shares its verdict, the more cautious."""
        table, order = self.estimates.comparisons.copy(), list(VERDICTS)
        for fitted, rows in self.coefficients:
            for row in rows[rows["verdict"].isin(order)].itertuples():
                if self.estimates.verdict_of_difference(fitted, row.term):
                    name, *pair = fitted.terms[row.term]
                    is_same = (table["attribute"] == name) & (table["label"] == fitted.label)
                    is_same &= table["group"].isin(pair) & table["reference"].isin(pair)
                    verdicts = [row.verdict, *table.loc[is_same, "verdict"]]
                    table.loc[is_same, "verdict"] = max(verdicts, key=order.index)
        return table

    @property
    def what(self) -> str:
        """Say what is counted, and in what."""
        if self.overall.empty:
            return f"{capital(self.system)} found nothing to count."
        texts = counted(self.overall["documents"].max(), "text")
        if self.is_mean:
            return f"We took the mean of {self.subject} over {texts}, as {self.system} gives it."
        labels = [f"“{label}”" for label in self.overall["label"]]
        if len(labels) > _MOST_LABELS:
            labels[_MOST_LABELS - 1 :] = [f"{len(labels) - _MOST_LABELS + 1:,} others"]
        if self.are_questions:
            return f"We counted how many of {texts} answer {in_words(labels)}, by {self.system}."
        named = f"label{'s' * (len(labels) > 1)} {in_words(labels)}"
        named += f" for {self.outcome}" * bool(self.outcome)
        if self.is_share:
            return f"We counted how many of {texts} have the {named}, as {self.system} gives them."
        return f"We counted the mentions with the {named} that {self.system} finds in {texts}."

    @property
    def withheld(self) -> list[str]:
        """Say, for each reason, which groups have a figure that is not corrected."""
        counts, sentences = self.estimates.counts, []
        for why, rows in counts[counts["corrected"].isna()].groupby("note", sort=False):
            groups = [
                group_name(row) for row in rows.drop_duplicates(["attribute", "group"]).itertuples()
            ]
            if len(groups) > _MOST_STATED:
                groups[_MOST_STATED - 1 :] = [f"{len(groups) - _MOST_STATED + 1:,} other groups"]
            sentences.append(f"A figure with a dash, for {in_words(groups)}, is {why}.")
        return sentences

    @property
    def setting(self) -> str:
        """What a caption must add to stand alone."""
        source = f"Labels from {self.title}."
        if len(self.overall):
            source = f"{source[:-1]}, for {counted(self.overall['documents'].max(), 'text')}."
        return f"{source} {self.sample} Intervals are 95%{self._by_unit}."

    @property
    def _by_unit(self) -> str:
        return f", and count each {self.unit} as one observation" if self.unit else ""

    def level(self, row: Any) -> str:
        """Say how common one label is in the whole corpus."""
        opening = capital(self.quantity(row.label))
        per = "" if self.is_share or self.is_mean else f" {self.measure}"
        raw = f"Uncorrected, {self.system} gives {self.as_level(row.raw_rate)}."
        if math.isnan(row.corrected):
            return f"{opening} is {row.note}. {raw}"
        among = f"Among all {counted(row.documents, 'text')}, {self.quantity(row.label)}"
        value = f"{self.as_level(row.corrected_rate)}{per}"
        if row.note == ALL_KNOWN:
            return f"{among} is {value}, as people annotated them. {raw}"
        limits = f"{self.as_level(row.rate_low)} to {self.as_level(row.rate_high)}"
        return f"{among} is an estimated {value} (95% interval {limits}). {raw}"

    def _compared(self, row: Any) -> str:
        if row.comparison == "trend":
            return f"the trend in {self.quantity(row.label)} by {row.attribute}"
        groups = f"{row.attribute} = {row.group} and {row.reference}"
        return f"the difference in {self.quantity(row.label)} between {groups}"

    def comparison(self, row: Any) -> Finding:
        if row.verdict == "not_estimable":
            text = f"{capital(self._compared(row))} cannot be estimated, since {row.note}."
            return Finding(text, row.verdict, f"by {row.attribute}")
        size = f"{self.rate(abs(row.estimate))}{self.unit_of_change}"
        limits = f"{self.rate(row.low, sign=True)} to {self.rate(row.high, sign=True)}"
        if row.comparison == "trend":
            text = (
                f"From {row.reference} to {row.group}, a straight line through "
                f"{self.quantity(row.label)} {'rises' if row.estimate >= 0 else 'falls'} by an "
                f"estimated {size} every ten years"
            )
        else:
            text = (
                f"{capital(self.quantity(row.label))} is an estimated {size} "
                f"{'higher' if row.estimate >= 0 else 'lower'} where {row.attribute} is "
                f"{row.group} than where it is {row.reference}"
            )
        note = f" The line is fitted {row.note}." if row.note else ""
        is_own = row.verdict == self.estimates.comparisons.loc[row.Index, "verdict"]
        verdict = (
            f"{'This is' if is_own else 'Like its coefficient, this is'} {VERDICTS[row.verdict]}"
        )
        signed = self.rate(row.estimate, sign=True)
        opening = f"that is, {signed}; " * signed.startswith("−")  # as the interval has it
        text = f"{text} ({opening}95% interval {limits}). {verdict}.{note}"
        return Finding(text, row.verdict, f"by {row.attribute}")

    @cached_property
    def comparisons(self) -> list[Finding]:
        return [self.comparison(row) for row in self.compared.itertuples()]

    def terms(self, fitted: Fitted, table: pd.DataFrame) -> list[Finding]:
        return [term(self, fitted, row) for row in table.itertuples() if row.term != "Intercept"]

    @cached_property
    def findings(self) -> list[Finding]:
        """Every comparison and coefficient, the most telling first."""
        terms = [each for pair in self.coefficients for each in self.terms(*pair)]
        return by_turns([*terms, *self.comparisons])

    @property
    def clear(self) -> list[Finding]:
        return [each for each in self.findings if each.verdict == "clear"]

    @property
    def tally(self) -> str:
        """Say how many findings have each verdict, so that none is denied for not being shown."""
        verdicts = Counter(each.verdict for each in self.findings if each.verdict)
        if not verdicts:
            return ""
        total, parts = verdicts.total(), []
        for verdict in (each for each in (*VERDICTS, "not_estimable") if verdicts[each]):
            words = VERDICTS["clear"] if verdict == "clear" else verdict.replace("_", " ")
            parts.append(
                f"{verdicts[verdict]:,} {'is' if verdicts[verdict] == 1 else 'are'} {words}"
            )
        noun = counted(total, "comparison") + " and coefficients" * bool(self.coefficients)
        caveats = "".join(f" {text}" for verdict, text in _CAVEATS.items() if verdicts[verdict])
        return f"Of {noun}, {in_words(parts)}.{caveats}"

    @property
    def statement(self) -> str:
        """The results in one paragraph. Whoever quotes it must not lose a warning on the way."""
        levels = [self.level(row) for row in self.overall[:_MOST_STATED].itertuples()]
        clear = [each.text for each in self.clear[:_MOST_STATED]]
        if len(clear) < len(self.clear):
            clear.append(f"The tables have {len(self.clear) - len(clear):,} more that are clear.")
        others = [x for name in _CAVEATS for x in self.findings if x.verdict == name]
        clear += [each.text for each in others[: max(0, _FEWEST_STATED - len(clear))]]
        warnings = [as_fact(each) for each in self.estimates.notes if each.severity == "warning"]
        opening = [self.what, self.sample] if levels else [self.what]
        return " ".join(filter(None, [*opening, *levels, self.tally, *clear, *warnings]))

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
                    f"Uncorrected, {self._compared(row)} is {raw}{self.unit_of_change}{per}; "
                    f"corrected, it is {value} ({low} to {high})."
                )
        for fitted, table in self.coefficients:
            for row in table.itertuples():
                if _is_outside(row.raw, row.low, row.high):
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
                low, high = map(self.as_level, limits)
                sentences.append(
                    f"Uncorrected, {self.quantity(row.label)} "
                    f"{'in all texts' if row.attribute == ALL else where} is "
                    f"{self.as_level(row.raw_rate)}; corrected, it is "
                    f"{self.as_level(row.corrected_rate)}{f' ({low} to {high})' * (low != high)}."
                )
        return sentences

    @property
    def methods(self) -> str:
        if self.overall.empty:
            return self.what
        notes = [as_fact(each) for each in self.estimates.notes if each.code in _ON_THE_METHOD]
        return " ".join([self.what, self.sample, *how_estimated(self, self.unit), *notes])


def group_name(row: Any) -> str:
    return "all texts" if row.attribute == ALL else f"{row.attribute} = {row.group}"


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
    sample += _on_label_map(settings)
    subject = Subject.named(settings.task_kind, settings.outcome, settings.label or "")
    return CountSummary(
        estimates=estimates,
        title=f"the model for {settings.title}" if settings.title else "the model",
        system="the model",
        subject=subject.the_outcome or "the predicted number",
        number_unit=subject.unit,
        outcome=subject.the_outcome if settings.task_kind.has_classes else "",
        are_questions=settings.task_kind.takes("question"),
        sample=sample,
        unit=settings.unit,
        width=settings.annotate.width,
        more=more,
    )


def _on_label_map(settings: "CorpusFile") -> str:
    """Say what the counted classes stand for, and which texts the correction has never seen."""
    task, sources = settings.task_kind, dict[str, list[str]]()
    if not task.has_classes:
        return ""
    for old, new in settings.labels.items():
        if old != new:
            sources.setdefault(new or "", []).append(f"“{old}”")
    dropped = sources.pop("", [])
    merged = [f"“{new}” covers {in_words(old)}" for new, old in sources.items() if old[1:]]
    text = f" The label {in_words(merged)}." if merged else ""
    if dropped and task.exclusive:
        text += (
            f" Texts labelled {' or '.join(dropped)} were left out of training and of that "
            "measurement, so any such text is counted under another label. The intervals of shares "
            "are widened by the share of such texts among the annotated ones."
        )
    return text


def _is_outside(value: float, low: float, high: float) -> bool:
    slack = 1e-9 * max(1, abs(value))
    return value < low - slack or value > high + slack
