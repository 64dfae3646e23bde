"""The methods of corrected counts, each sentence from what the estimates show was done."""

from collections.abc import Iterator

import pandas as pd

from ..display.formatting import counted
from ..estimation.estimator import ALL_KNOWN
from ..estimation.tables import Fitted
from .count_wording import Wording
from .subject import in_words


def how_estimated(words: Wording, unit: str | None) -> Iterator[str]:
    estimates = words.estimates
    yield from _correction(estimates.counts, unit)
    yield from _comparisons(estimates.comparisons, has_mirror=_has_mirror(words))
    for fitted in estimates.regressions:
        yield f"We fitted the {words.model(fitted)}{',' * bool(fitted.label)} {_fit(fitted, unit)}."
    if estimates.regressions:
        verdicts = estimates.coefficients["verdict"]
        if (tested := int((~verdicts.isin(["", "not_estimable"])).sum())) > 1:
            yield (
                "We call a coefficient clear only if it holds after Holm's correction over all "
                f"{tested} coefficients."
            )
    terms = ((each, term) for each in estimates.regressions for term in each.terms)
    if any(estimates.verdict_of_difference(*each) for each in terms):
        yield "Where a coefficient repeats a comparison, both have the more cautious verdict."


def _correction(counts: pd.DataFrame, unit: str | None) -> Iterator[str]:
    is_known, is_withheld = counts["note"] == ALL_KNOWN, counts["corrected"].isna()
    if is_known.all():
        yield "All figures are those of the annotations, and need no correction."
    if not (is_known | is_withheld).all():
        by_unit = f", and count each {unit} as one observation" if unit else ""
        yield (
            "Any text that a person had labelled was counted by that label. For the others, the "
            "predictions were calibrated on the checked sample and corrected by their weighted "
            "mean residual in each group (a model-assisted difference estimator); where that was "
            "less precise than the checked sample alone, the latter was used. The 95% intervals "
            f"of these figures describe this corpus{by_unit}."
        )
    if is_withheld.any():
        yield f"Of the {len(counts):,} figures, {is_withheld.sum():,} could not be corrected."


def _has_mirror(words: Wording) -> bool:
    counts, compared = words.estimates.counts, words.estimates.comparisons
    return bool(counts["label"].nunique() == 2 and compared["label"].nunique() == 1)


def _comparisons(compared: pd.DataFrame, *, has_mirror: bool) -> Iterator[str]:
    tested = compared[compared["verdict"] != "not_estimable"]
    if tested.empty:
        return
    yield (
        f"We made {counted(len(tested), 'comparison')} of the corrected figures, with intervals "
        f"that also allow for chance variation between texts."
    )
    if len(tested) > 1:
        yield "We call a comparison clear only if it holds after Holm's correction over these."
    if untested := len(compared) - len(tested):
        yield f"Another {untested:,} could not be estimated."
    if has_mirror:
        label = tested["label"].iloc[0]
        yield f"Of the two classes, which mirror each other, we compared “{label}”."
    is_trend = tested["comparison"] == "trend"
    if pairs := list(tested[~is_trend].drop_duplicates("attribute").itertuples()):
        references = in_words([f"“{row.reference}” for {row.attribute}" for row in pairs])
        yield f"Differences are from a reference group: {references}."
    if names := list(tested.loc[is_trend, "attribute"].unique()):
        yield (
            f"A trend by {in_words(names)} is a straight line through the periods' figures, "
            "weighted by their size."
        )


def _fit(fitted: Fitted, unit: str | None) -> str:
    errors = f"standard errors clustered by {unit}" if unit else "standard errors"
    if fitted.basis == "checked":
        return (
            f"to the {fitted.checked:,} checked texts alone, with sampling weights and jackknife "
            f"{errors}"
        )
    if fitted.basis == "gold":
        return f"to {fitted.texts:,} annotated texts, with robust {errors}"
    return (
        f"to {counted(fitted.texts, 'text')} by design-based supervised learning (Egami, Hinck, "
        f"Stewart and Wei 2023), with sandwich {errors}"
    )
