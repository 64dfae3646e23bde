"""The results in one paragraph that a paper can quote, and that stands alone."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from ..audit.findings import claims
from ..audit.groups import CROSS
from ..audit.messages import correlation
from . import score_sentences as scores
from .facts import Facts
from .link_sentences import statement_sentences
from .paper_words import as_fact

if TYPE_CHECKING:
    from .summary import Summary

_CLEAR = (
    claims.Gap,
    claims.Drift,
    claims.Fragile,
    claims.StoredAsFragile,
    claims.Adjusted,
    claims.FurtherGaps,
)


def paragraph(summary: "Summary") -> str:
    """Say what the model does and how well, which gaps are clear, and what the rest rule out."""
    facts = summary.facts
    sentences = [
        summary.does,
        scores.overall_sentence(facts),
        *scores.baseline_sentences(facts, in_a_paper=True),
        *_correlation(facts),
        *summary.briefs(claims.Unfound, claims.OneUnit, claims.Dominated, claims.NotJudged),
    ]
    if not facts.fails_baseline:
        sentences += _on_groups(summary)
    sentences += statement_sentences(facts)
    # Whoever quotes the rest must not lose a warning on the way.
    warnings = (
        x for x in (*facts.audit.messages, *facts.split_messages) if x.severity == "warning"
    )
    return " ".join(filter(None, [*sentences, *_conventions(summary), *map(as_fact, warnings)]))


def _correlation(facts: Facts) -> Iterator[str]:
    """Papers on pairs of texts compare by rank, and not by the size of the errors."""
    row = facts.scores.get("correlation", {})
    if pd.notna(row.get("spearman")):
        yield correlation((row["spearman"], row["spearman_low"], row["spearman_high"]))


def _on_groups(summary: "Summary") -> Iterator[str]:
    clear = summary.worded(*_CLEAR)
    yield from (finding.text for claim, finding in clear if not _qualifies_no_gap(claim))
    with_gap = {claim.row.key[:2] for claim in summary.claims if isinstance(claim, claims.Gap)}
    for claim, finding in zip(summary.claims, summary.findings, strict=True):
        groups = claim.groups if isinstance(claim, claims.Dominated) else ()
        if any((finding.attribute, each.group) in with_gap for each in groups):
            yield finding.text
    yield from _bounds(summary)
    for kind in (claims.TooFew, claims.NoClearDrift):
        yield from (each.text for _, each in summary.worded(kind) if CROSS not in each.attribute)
    yield from (finding.text for claim, finding in clear if _qualifies_no_gap(claim))
    yield from (finding.text for _, finding in summary.worded(claims.UnequalShares))
    for claim, finding in summary.worded(claims.FurtherShares):
        assert isinstance(claim, claims.FurtherShares)
        if not {row.key[:2] for row in claim.rows} <= with_gap:  # or it adds nothing
            yield finding.text


def _bounds(summary: "Summary") -> Iterator[str]:
    """Give each group's score for the first bound, and for any whose interval hints at a gap."""
    bounds = [pair for pair in summary.worded(claims.Bound) if CROSS not in pair[1].attribute]
    for place, (claim, finding) in enumerate(bounds):
        assert isinstance(claim, claims.Bound)
        has_hint = any(row.high < 1 or row.low > 1 for row in claim.rows)
        yield finding.text if has_hint or not place else finding.brief
    if bounds:
        yield scores.beyond_a_bound(summary.facts)


def _qualifies_no_gap(claim: claims.Claim) -> bool:
    """Tell an adjustment that belongs after the plain comparison, since no gap brings it up."""
    return isinstance(claim, claims.Adjusted) and claim.gap is None


def _conventions(summary: "Summary") -> Iterator[str]:
    facts = summary.facts
    if facts.comparisons and not facts.fails_baseline:
        correction = f"a weighted Bonferroni correction for all {facts.comparisons:,} comparisons"
        yield (
            "Square brackets give 95% intervals, and a gap is called clear if it survives "
            f"{correction if facts.comparisons > 1 else 'a test at the 5% level'}."
        )
    elif pd.notna(summary.rate.low):
        yield "Square brackets give 95% intervals."
    if any(finding.cites_band for finding in summary.findings):
        yield f"The band is ratios of {facts.audit.band}, taken as a small difference."
