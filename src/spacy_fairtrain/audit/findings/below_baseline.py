"""Taking back an audit's conclusions, for a model that does not beat the trivial baseline."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..conclusions import NOT_JUDGED, with_conclusions
from ..result import Audit
from .wording import findings_of


def without_conclusions(audit: Audit) -> Audit:
    """Keep every number, and withdraw the findings, the verdicts and the clear gaps."""
    if audit.ratios.empty and audit.trends.empty:
        return audit
    audit = replace(
        audit,
        ratios=_without_verdicts(audit.ratios),
        adjusted=_without_verdicts(audit.adjusted),
        trends=with_conclusions(audit.trends.assign(clear_gap="", reason=NOT_JUDGED)),
    )
    return replace(audit, findings=findings_of(audit))


def _without_verdicts(ratios: pd.DataFrame) -> pd.DataFrame:
    judged = ratios["verdict"] != "not_estimable"
    withdrawn = ratios.assign(
        verdict=ratios["verdict"].mask(judged, "inconclusive"),
        reason=ratios["reason"].mask(ratios["alpha"].notna(), NOT_JUDGED),
        more_units=np.nan,
        clear_gap="",
    )
    return with_conclusions(withdrawn)
