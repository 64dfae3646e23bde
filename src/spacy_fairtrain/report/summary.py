"""One summary of a report's facts. The page, the terminal and the statement all quote it."""

from collections.abc import Iterator
from functools import cached_property

from ..audit.findings import claims
from ..audit.findings.claims import Claim
from ..audit.findings.finding import Comparison, Finding, Trend
from ..audit.findings.selection import claims_of
from ..audit.findings.wording import Wording
from ..audit.groups import CROSS
from ..audit.headline import lead_rate
from ..display.formatting import number, with_interval
from ..fields.bins import MISSING
from ..metrics import ALL, METRICS
from . import score_sentences as scores
from . import statement
from .facts import Facts

_MOST_GAPS = 3
_MOST_ATTRIBUTES = 4
_QUALIFIERS = (claims.Fragile, claims.StoredAsFragile, claims.Adjusted)


class Summary:
    """An audit's claims, worded once, and arranged for each place that shows them."""

    def __init__(self, facts: Facts) -> None:
        self.facts, self.rate = facts, lead_rate(facts.audit)
        self.claims = claims_of(facts.audit)
        self._wording = Wording(facts.audit, facts.subject.attribute, facts.subject.unit)
        self.findings = list(map(self._wording.finding, self.claims))

    def worded(self, *kinds: type[Claim]) -> list[tuple[Claim, Finding]]:
        """List the claims of these kinds with their sentences."""
        pairs = zip(self.claims, self.findings, strict=True)
        return [(claim, finding) for claim, finding in pairs if isinstance(claim, kinds)]

    def briefs(self, *kinds: type[Claim]) -> list[str]:
        return [finding.brief for _, finding in self.worded(*kinds) if finding.brief]

    def caption(self, attribute: str) -> str:
        """Say what a table or figure by this attribute needs in order to stand alone."""
        return self._wording.caption(attribute)

    @property
    def does(self) -> str:
        return self.facts.subject.sentence

    @property
    def metric(self) -> str:
        return METRICS[self.rate.metric].words

    @property
    def score(self) -> str:
        """The one number that sums up the model."""
        return scores.with_unit(number(self.rate.value), self.facts)

    @property
    def how_good(self) -> list[str]:
        facts = self.facts  # a baseline that is not beaten is among the warnings
        baseline = [] if facts.fails_baseline else scores.baseline_sentences(facts)
        return [*scores.score_sentences(facts), *self.briefs(claims.Unfound), *baseline]

    @property
    def for_whom(self) -> str:
        """Answer in one sentence, unless there are gaps to list."""
        audit = self.facts.audit
        if audit.ratios.empty and audit.trends.empty:
            return "No groups were compared, so this report cannot say."
        if self.facts.fails_baseline:
            return "That cannot be said while the model does not beat the trivial baseline."
        if self.gaps:
            return ""
        if not (self.facts.comparisons or self.worded(claims.Bound)):
            return "The data are too few to say."
        if self.worded(claims.UnequalShares, claims.FurtherShares):
            rates = "how often the model gives a label"
            if audit.task_kind.density_level:
                rates = "rates per token, which also depend on how much is annotated"
            return f"No group is clearly served worse. Groups differ clearly only in {rates}."
        return "No comparison shows a clear gap."

    @cached_property
    def gaps(self) -> list[str]:
        """The first clear gaps and trends with what qualifies each, and who else has one."""
        rows: list[Comparison | Trend] = []
        gaps, further = [], []
        for claim, finding in zip(self.claims, self.findings, strict=True):
            if isinstance(claim, claims.Gap | claims.Drift):
                rows.append(claim.row)
                gaps.append(finding.brief)
            elif isinstance(claim, _QUALIFIERS) and finding.brief:
                gaps[-1] += f" {finding.brief}"
            elif isinstance(claim, claims.FurtherGaps):
                further = list(claim.rows)
        named = set(map(_whose, rows[:_MOST_GAPS]))
        rest = tuple(row for row in (*rows[_MOST_GAPS:], *further) if _whose(row) not in named)
        closing = [self._wording.finding(claims.FurtherGaps(rest)).brief] if rest else []
        return [*gaps[:_MOST_GAPS], *closing]

    @property
    def ruled_out(self) -> str:
        """Say how large a gap in the leading score could be, where none is clear."""
        if self.facts.fails_baseline:
            return ""
        worded = [
            (claim, finding)
            for claim, finding in self.worded(claims.Bound, claims.TooFew)
            if isinstance(claim, claims.Bound | claims.TooFew) and _is_of_named_groups(claim.rows)
        ]
        first = list(dict.fromkeys(finding.attribute for _, finding in worded))[:_MOST_ATTRIBUTES]
        worded = [(claim, finding) for claim, finding in worded if finding.attribute in first]
        bounds = [finding.brief for claim, finding in worded if isinstance(claim, claims.Bound)]
        rest = [finding.brief for claim, finding in worded if isinstance(claim, claims.TooFew)]
        return " ".join([*bounds, *[scores.beyond_a_bound(self.facts)] * bool(bounds), *rest])

    @property
    def how_sure(self) -> list[str]:
        if one_unit := self.briefs(claims.OneUnit):
            return one_unit
        return [*self._interval(), *self.briefs(claims.Dominated), *self._evidence()]

    @property
    def further(self) -> list[str]:
        return scores.further_sentences(self.facts)

    @property
    def statement(self) -> str:
        return statement.paragraph(self)

    @property
    def card(self) -> list[str]:
        """The opening of a model card, which the findings follow."""
        baseline = scores.baseline_sentences(self.facts)
        rest = [scores.overall_sentence(self.facts), *scores.score_sentences(self.facts)]
        ordered = [*baseline, *rest] if self.facts.fails_baseline else [*rest, *baseline]
        return [self.does, *ordered, *self.further]

    def _interval(self) -> Iterator[str]:
        low, high = number(self.rate.low), scores.with_unit(number(self.rate.high), self.facts)
        yield (
            "Other texts of this kind would give another score. The true one is very likely "
            f"between {low} and {high} (the 95% interval)."
        )

    def _evidence(self) -> Iterator[str]:
        facts = self.facts
        if facts.folds:
            yield (
                f"It rests on all {facts.units}, each tested by a model that learnt from others "
                "(cross-validation)."
            )
        elif facts.training:
            yield f"It rests on {facts.units} that the model never saw (the test set)."
        else:
            yield f"It rests on {facts.units}."
        if facts.test_audit and (test := lead_rate(facts.test_audit)).metric == self.rate.metric:
            score = with_interval(test.value, test.low, test.high)
            yield f"The saved model scores {score} on its own, smaller test set."
        if facts.comparisons > 1 and not facts.fails_baseline:
            yield (
                "A gap is called clear only if chance is unlikely to explain it, allowing for all "
                f"{facts.comparisons:,} comparisons made."
            )


def _whose(row: Comparison | Trend) -> tuple[str, str]:
    return row.attribute, getattr(row, "group", ALL)


def _is_of_named_groups(rows: tuple[Comparison, ...]) -> bool:
    return CROSS not in rows[0].attribute and any(row.group != MISSING for row in rows)


def summarise(facts: Facts) -> Summary:
    return Summary(facts)
