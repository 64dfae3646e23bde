"""A report in the terminal: the screen with which `all` ends, and the findings in full."""

from ..audit.display import audit_html, audit_text, group_table, overall_paragraph
from ..audit.findings import claims
from ..audit.findings.phrases import group_notes, joined
from ..audit.groups import CROSS
from ..display.console import bullets, paragraph, table
from ..display.formatting import counted
from ..display.notebook import html_paragraph
from ..metrics import METRICS
from .advice import advice
from .facts import Facts
from .link_sentences import terminal_lines
from .score_sentences import baseline_sentences
from .summary import Summary, summarise
from .terminal import advice_text

_MOST_GROUPS = 8


def screen(facts: Facts) -> str:
    summary = summarise(facts)
    scores = [paragraph(facts.title), paragraph(summary.does), overall_paragraph(facts.audit)]
    if not facts.fails_baseline:  # or it is among the warnings
        scores.append(paragraph(" ".join(baseline_sentences(facts))))
    scores += [paragraph(each) for each in facts.audit.messages if each.code == "correlation"]
    scores += map(paragraph, summary.briefs(claims.Unfound, claims.OneUnit, claims.Dominated))
    if facts.rounds:
        scores.append(paragraph(facts.rounds["verdict"]))
    sections = {
        "For whom is it worse?": bullets(
            filter(None, [summary.for_whom, *summary.gaps, summary.ruled_out])
        ),
        "How well are names linked?": bullets(terminal_lines(facts)),
        "What needs attention?": bullets(facts.warnings),
        "What next?": advice_text(advice(facts)[:1]),
    }
    parts = ["\n".join(filter(None, scores)), *_groups(summary)]
    parts += [f"{heading}\n{text}" for heading, text in sections.items() if text]
    return "\n\n".join(filter(None, parts))


def in_full(facts: Facts) -> str:
    """Give every group's score, and the findings in the words of the page."""
    summary = summarise(facts)
    parts = [*map(paragraph, _opening(summary)), audit_text(facts.audit, summary.findings)]
    return "\n".join(filter(None, [*parts, bullets(terminal_lines(facts))]))


def in_full_html(facts: Facts) -> list[str]:
    """Give the same for a notebook."""
    summary = summarise(facts)
    parts = [*map(html_paragraph, _opening(summary)), audit_html(facts.audit, summary.findings)]
    return [*parts, *map(html_paragraph, terminal_lines(facts))]


def _opening(summary: Summary) -> list[str]:
    facts = summary.facts
    rest = [summary.does, " ".join(baseline_sentences(facts))]
    return list(filter(None, [facts.title, *(rest[::-1] if facts.fails_baseline else rest)]))


def _groups(summary: Summary) -> list[str]:
    """Tabulate the groups of as many whole attributes as fit, first those with a gap.

    Each score has its own table, since groups of mentions have only recall.
    """
    audit = summary.facts.audit
    with_gap = [finding.attribute for _, finding in summary.worded(claims.Gap)]
    by_score: dict[str, list[list[str]]] = {}
    names: list[str] = []
    others = []
    for attribute in dict.fromkeys([*with_gap, *audit.rates["attribute"]]):
        header, groups = group_table(audit, attribute)
        if CROSS not in attribute and len(names) + len(groups) <= _MOST_GROUPS:
            rows = [[f"{attribute} = {name}", units, score] for name, units, score, *_ in groups]
            by_score.setdefault(header[2], []).extend(rows)
            names += [name for name, *_ in groups]
        elif CROSS not in attribute:
            others.append(attribute)
    units, unit = counted(2, audit.unit)[2:], summary.facts.subject.unit
    tables = []
    for score, rows in by_score.items():
        title = score.replace("mean error", METRICS["mae"].words)
        title = title.replace(" [95%]", f", {unit} [95%]") if unit else title
        tables.append(table(["group", units, title], rows))
    more = [f"The groups by {joined(others)} are in the report."] if others else []
    return [*tables, paragraph(" ".join([*group_notes(names), *more]))]
