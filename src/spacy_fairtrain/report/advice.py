"""What to do next, each piece with its whole command."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..audit.groups import CROSS
from ..audit.headline import lead_rows
from ..display.formatting import counted
from ..fields.bins import MISSING
from ..messages import Message, load_messages
from ..models import all_model_kinds
from .facts import Facts

_OF_OCR = re.compile(r"(?i)ocr|htr|quality|noise|scan")
_OF_TIME = re.compile(r"(?i)year|date|period|decade|century|spelling")
_OF_GENDER = re.compile(r"(?i)gender|sex")
_OF_THE_WRITER = re.compile(r"(?i)author|writer|poet")


class Advice(NamedTuple):
    text: str
    commands: tuple[str, ...] = ()
    """Empty outside a project."""


def with_commands(messages: Sequence[Message], facts: Facts) -> Advice:
    """Join messages into one piece of advice, with their commands spelt out."""
    commands = [
        facts.command(command.step, **({"focus": command.focus} if command.focus else {}))
        for message in messages
        if facts.command and (command := message.command)
    ]
    return Advice(" ".join(map(str, messages)), tuple(commands))


def advice(facts: Facts) -> list[Advice]:
    """List what is worth doing, the most useful first."""
    pieces = [with_commands(load_messages(facts.rounds), facts)] if facts.rounds else []
    if facts.command and facts.corpus:
        for text, step, variables in _steps_to_take(facts):
            pieces.append(Advice(text, (facts.command(step, **variables),)))
    return pieces + [Advice(text) for text in _without_a_step(facts)]


def _steps_to_take(facts: Facts) -> Iterator[tuple[str, str, dict[str, str]]]:
    corpus, task = facts.corpus, facts.audit.task_kind
    assert corpus
    if facts.fails_baseline:
        yield "See whether another model does better on these texts.", "compare", {}
        yield "See whether more annotation would help.", "curve", {}
        return
    if facts.split and corpus.source:
        yield _why_study(facts), "study", {}
    kind = all_model_kinds().get((facts.training or {}).get("model", ""))
    learns = kind is None or kind.learns
    gaps = [
        finding.attribute
        for finding in facts.audit.findings
        if finding.kind in ("gap", "trend") and finding.group != MISSING
    ]
    if testable := [name for name in gaps if _can_probe(name, facts)]:
        by = facts.subject.attribute(testable[0])
        yield (
            f"To test a cause of the gap by {by}, alter the texts and watch the model.",
            "probe",
            {},
        )
    if learns and (mendable := [name for name in gaps if name in corpus.groups]):
        yield _why_mitigate(mendable, corpus.mitigate.attribute or corpus.groups[0]), "mitigate", {}
    if corpus.pool:
        yield "Run the model on all your texts, and count what it finds.", "annotate", {}
    else:
        text = "Run the model on your other texts. Put their folder in the place of my-texts."
        yield text, "annotate", {"input": "my-texts"}
    if learns and not facts.rounds:
        yield "See whether more annotation would raise the score.", "curve", {}
    if task.has_rounds and not corpus.task_kind.pairs and facts.mistakes:
        yield "Some errors may be slips in the annotation. List the likeliest.", "review", {}


def _can_probe(attribute: str, facts: Facts) -> bool:
    """Tell whether a change that `probe` is set to make imitates what the attribute stands for."""
    assert facts.corpus
    changes, name = facts.corpus.probe, facts.subject.attribute(attribute)
    if CROSS in attribute:
        return any(_can_probe(part, facts) for part in attribute.split(CROSS))
    # Swapping names and words changes whom a text is about, and not who wrote it.
    is_of_persons = attribute not in facts.corpus.groups
    if facts.audit.task_kind.level == "text":
        is_of_persons = not _OF_THE_WRITER.search(name)
    return bool(
        (changes.ocr and _OF_OCR.search(name))
        or (changes.old_spelling and _OF_TIME.search(name))
        or ((changes.names or changes.pairs) and is_of_persons and _OF_GENDER.search(name))
    )


def _why_mitigate(with_gap: Sequence[str], chosen: str) -> str:
    if chosen in with_gap:
        return f"Try remedies for the gap by {chosen}, and see what each costs."
    return (
        f"To try remedies for the gap by {with_gap[0]}, add this to the corpus file: "
        f"`mitigate: {{attribute: {with_gap[0]}}}`. Then run:"
    )


def _why_study(facts: Facts) -> str:
    assert facts.split
    every_unit = sum(size["units"] for size in facts.split["sizes"].values())
    verdicts = lead_rows(facts.audit, facts.audit.ratios)["verdict"]
    if verdicts.isin(["inconclusive", "not_estimable"]).any():
        return (
            f"The test set's {facts.units} are too few to settle every comparison. To test on all "
            f"{every_unit:,}, and get a statement for your paper, run:"
        )
    return f"For a paper, test on all {counted(every_unit, facts.audit.unit)}, and not a part:"


def _without_a_step(facts: Facts) -> Iterator[str]:
    audit = facts.audit
    if audit.unit == "row":
        yield "If rows share an author or a source, name that column as the unit, and audit again."
    if audit.task_kind.numeric and not facts.subject.unit:
        how = "`outcome: price (pounds)` in the corpus file" if facts.command else "--outcome"
        yield f"For a paper, name what is predicted and its unit, as with {how}."
    if audit.rates.empty:
        where = "under `groups` in the corpus file" if facts.command else "as groups"
        yield f"To learn for whom it works worse, name some metadata fields {where}."
    rows = lead_rows(audit, audit.ratios)
    open_rows = [
        row
        for row in rows.itertuples()
        if CROSS not in row.attribute and row.group != MISSING and math.isfinite(row.more_units)
    ]
    if open_rows and not facts.split and not facts.rounds:
        row = min(open_rows, key=lambda row: row.more_units)
        yield (
            f"To settle {row.attribute} = {row.group} against {row.reference}, annotate about "
            f"{counted(row.more_units, audit.unit, more=True)}, from both."
        )
    if facts.mistakes:
        yield "Read some of the errors in the report: a score does not show what kind they are."
