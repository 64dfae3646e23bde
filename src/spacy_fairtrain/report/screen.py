"""The screen with which `all` ends: the score, for whom it is worse, and what to do."""

from ..audit.display import group_table, overall_paragraph
from ..audit.findings import claims
from ..audit.findings.phrases import group_notes
from ..audit.groups import CROSS
from ..display.console import bullets, paragraph, table
from .advice import advice
from .facts import Facts
from .summary import Summary, summarise
from .terminal import advice_text, baseline_text

_MOST_GROUPS = 8


def screen(facts: Facts) -> str:
    summary = summarise(facts)
    scores = [paragraph(facts.title), overall_paragraph(facts.audit)]
    if not facts.fails_baseline:  # or it is among the warnings
        scores.append(baseline_text(facts.scores))
    scores += [paragraph(each) for each in facts.audit.messages if each.code == "correlation"]
    scores += map(paragraph, summary.briefs(claims.Unfound, claims.OneUnit, claims.Dominated))
    if facts.rounds:
        scores.append(paragraph(facts.rounds["verdict"]))
    sections = {
        "For whom is it worse?": bullets(
            filter(None, [summary.for_whom, *summary.gaps, summary.ruled_out])
        ),
        "What needs attention?": bullets(facts.warnings),
        "What next?": advice_text(advice(facts)[:1]),
    }
    parts = ["\n".join(filter(None, scores)), *_groups(summary)]
    parts += [f"{heading}\n{text}" for heading, text in sections.items() if text]
    return "\n\n".join(filter(None, parts))


def _groups(summary: Summary) -> list[str]:
    """Tabulate the groups of as many whole attributes as fit, first those with a gap.

    Each score has its own table, since groups of mentions have only recall.
    """
    audit = summary.facts.audit
    with_gap = [finding.attribute for _, finding in summary.worded(claims.Gap)]
    by_score: dict[str, list[list[str]]] = {}
    names: list[str] = []
    for attribute in dict.fromkeys([*with_gap, *audit.rates["attribute"]]):
        header, groups = group_table(audit, attribute)
        if CROSS not in attribute and len(names) + len(groups) <= _MOST_GROUPS:
            rows = [[f"{attribute} = {name}", units, score] for name, units, score, *_ in groups]
            by_score.setdefault(header[2], []).extend(rows)
            names += [name for name, *_ in groups]
    tables = [table(["group", "units", score], rows) for score, rows in by_score.items()]
    return [*tables, paragraph(" ".join(group_notes(names)))]
