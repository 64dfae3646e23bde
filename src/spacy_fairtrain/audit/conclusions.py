"""The one verdict of a comparison, in the words that every table, figure and file shows.

It answers two questions: is there a clear gap (`clear_gap`), and is it large (`verdict`)?
"""

from typing import Any

import pandas as pd

NOT_JUDGED = "the model does not beat the trivial baseline"
"""The `reason` of a row whose verdict was withdrawn."""
LOOKS = {"gap": "clear gap", "within": "within the band", "inconclusive": "inconclusive"}
"""What a legend calls each look that is drawn."""


def with_conclusions(table: pd.DataFrame) -> pd.DataFrame:
    """Add the column `conclusion` to ratios or trends."""
    word = _of_ratio if "verdict" in table else _of_trend
    words = [word(row) for row in table.itertuples()]
    return table.assign(conclusion=pd.Series(words, table.index, dtype=str))


def is_marked(row: Any) -> bool:
    """Tell whether a row shows a gap. The earliest releases stored `outside` alone."""
    return bool(row.clear_gap) or getattr(row, "verdict", "") == "outside"


def look_of(row: Any) -> str:
    """Sort a ratio for its colour and marker: gap, within, inconclusive or not_estimable."""
    if is_marked(row):
        return "gap"
    return "inconclusive" if row.conclusion == "no clear difference" else str(row.verdict)


def key(band: str) -> str:
    """Explain the conclusions, for a caption."""
    return (
        "Worse, better, higher and lower mark a clear gap: one that survives a Bonferroni "
        "correction for all comparisons. A ratio is within or outside if its whole 95% interval "
        f"is within or outside {band}. If that is not settled, a clear gap has its size open, and "
        "any other ratio is inconclusive."
    )


def _of_ratio(row: Any) -> str:
    if row.reason == NOT_JUDGED:
        return "not judged"
    if row.criterion == "signed_error" and pd.notna(row.difference_low):
        return str(row.clear_gap or "no clear difference")
    if not row.clear_gap:
        return str(row.verdict.replace("_", " "))
    return f"{row.clear_gap}, {'size open' if row.verdict == 'inconclusive' else row.verdict}"


def _of_trend(row: Any) -> str:
    if row.reason:
        return "not judged" if row.reason == NOT_JUDGED else "not estimable"
    return str(row.clear_gap or "no clear trend")
