"""The screen with which `all` ends: the score, for whom it is worse, and what to do."""

from ..audit.display import group_table, overall_paragraph
from ..audit.groups import CROSS
from ..display.console import bullets, paragraph, table
from .advice import advice
from .facts import Facts
from .summary import answers
from .terminal import advice_text, baseline_text

_MOST_GROUPS = 8


def screen(facts: Facts) -> str:
    scores = [paragraph(facts.title), overall_paragraph(facts.audit)]
    if not facts.fails_baseline:  # or it is among the warnings
        scores.append(baseline_text(facts.scores))
    scores += [paragraph(each) for each in facts.audit.messages if each.code == "correlation"]
    if facts.rounds:
        scores.append(paragraph(facts.rounds["verdict"]))
    found = answers(facts)
    sections = {
        "For whom is it worse?": bullets(
            filter(None, [found.for_whom, *found.gaps, found.ruled_out])
        ),
        "What needs attention?": bullets(facts.warnings),
        "What next?": advice_text(advice(facts)[:1]),
    }
    parts = ["\n".join(scores), _groups(facts)]
    parts += [f"{heading}\n{text}" for heading, text in sections.items() if text]
    return "\n\n".join(filter(None, parts))


def _groups(facts: Facts) -> str:
    """Tabulate the groups of as many whole attributes as fit, first those with a gap."""
    audit = facts.audit
    with_gap = [finding.attribute for finding in audit.findings if finding.kind == "gap"]
    rows: list[list[str]] = []
    for attribute in dict.fromkeys([*with_gap, *audit.rates["attribute"]]):
        header, groups = group_table(audit, attribute)
        if CROSS not in attribute and len(rows) + len(groups) <= _MOST_GROUPS:
            rows += [[f"{attribute} = {name}", units, score] for name, units, score, *_ in groups]
    return table(["group", *header[1:3]], rows) if rows else ""
