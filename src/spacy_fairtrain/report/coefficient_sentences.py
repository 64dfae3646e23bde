"""What a coefficient of a regression on corrected labels means, in words."""

import math
from typing import Any

from ..estimation.tables import Fitted
from .count_wording import VERDICTS, Finding, Wording, capital, figure
from .subject import in_words


def term(words: Wording, fitted: Fitted, row: Any) -> Finding:
    """Say what one coefficient means."""
    topic = row.term.partition("[")[0] + ":" * row.term.count(":")
    what = f"In the {words.model(fitted)}, the coefficient of {fitted.in_words(row.term)}"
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
    if words.estimates.verdict_of_difference(fitted, row.term) == row.verdict != "clear":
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
    elif name == fitted.variable and words.is_share:
        case = f"for texts with “{fitted.label}”, compared with those without"
    elif name in fitted.years:
        step, case = 10, "with every ten years" + f" of {name}" * (len(fitted.years) > 1)
    values = [step * each for each in (row.estimate, row.low, row.high)]
    if fitted.family == "linear":
        is_own = not fitted.outcome
        what = words.quantity(fitted.label) if is_own else f"the mean of {fitted.outcome}"
        if is_own and not words.is_mean and not words.is_share:
            values = [each * words.estimates.per for each in values]
        value, low, high = (
            words.rate(each, sign=True) if is_own else figure(each, sign=True) for each in values
        )
        change = f"{what} differs by an estimated {value}{words.unit_of_change * is_own}"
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
            what = f"{own or words.quantity(fitted.label)} is"
        value, low, high = _factors(values)
        change = f"{what} multiplied by an estimated {value}"
    others = [each for each in fitted.predictors if each != name]
    held = f"holding {in_words(others)} equal, " if others else ""
    text = f"{held}{change} {case} (95% interval {low} to {high})."
    return Finding(f"{capital(text)} {verdict}", row.verdict, topic)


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
