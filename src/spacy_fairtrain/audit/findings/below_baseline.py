"""Taking back an audit's conclusions, for a model that has learnt nothing of use."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..result import Audit
from .finding import Finding

_REASON = "the model does not beat the trivial baseline"
_FINDING = (
    f"No conclusion on fairness is drawn, since {_REASON}. Groups can look equally well served "
    "only because all are served badly."
)


def without_conclusions(audit: Audit) -> Audit:
    """Keep every number, and withdraw the findings, the verdicts and the clear gaps."""
    if audit.ratios.empty and audit.trends.empty:
        return audit
    return replace(
        audit,
        ratios=_without_verdicts(audit.ratios),
        adjusted=_without_verdicts(audit.adjusted),
        trends=audit.trends.assign(clear_gap="", reason=_REASON),
        findings=[Finding("open", "", "", _FINDING)],
    )


def _without_verdicts(ratios: pd.DataFrame) -> pd.DataFrame:
    judged = ratios["verdict"] != "not_estimable"
    return ratios.assign(
        verdict=ratios["verdict"].mask(judged, "inconclusive"),
        reason=ratios["reason"].mask(judged, _REASON),
        more_units=np.nan,
        clear_gap="",
    )
