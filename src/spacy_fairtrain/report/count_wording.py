"""How a count, a rate or a coefficient is named and written."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from ..estimation.tables import Estimates, Fitted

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


@dataclass(frozen=True, kw_only=True)
class Wording:
    estimates: Estimates
    subject: str
    """What a number is of, for a task that has no labels."""
    number_unit: str = ""
    """What that number is measured in, if that is known."""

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
        if self.is_mean:
            return f"mean per text ({self.number_unit})" if self.number_unit else "mean per text"
        return f"mentions per {self.estimates.per:,.0f} words"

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

    def as_level(self, value: float) -> str:
        return self.rate(value) + "%" * self.is_share

    @property
    def unit_of_change(self) -> str:
        if self.is_share:
            return " percentage points"
        return f" {self.number_unit if self.is_mean else self.measure}".rstrip()

    def model(self, fitted: Fitted) -> str:
        label = f", for “{fitted.label}”" if fitted.label and not self.is_mean else ""
        return f"{_MODELS[fitted.family]} regression {fitted.formula}{label}"


def figure(value: float, *, sign: bool = False) -> str:
    """Write a number with three significant digits, or with one decimal if that is more."""
    if not math.isfinite(value):
        return "–"
    digits = 2 - math.floor(math.log10(abs(value))) if abs(value) > 1e-9 else 1
    return _signed(f"{value:.{max(1, digits)}f}", sign)


def _signed(text: str, sign: bool) -> str:
    return text.replace("-", "−") if text.startswith("-") else "+" * sign + text


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
