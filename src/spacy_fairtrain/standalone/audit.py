"""`fairtrain audit`: an audit and its report, with no project around them."""

from pathlib import Path

import pandas as pd

from ..audit.result import Audit
from ..display.console import bullets
from ..errors import InputError
from ..evaluation.comparison import compare_systems, comparison_text, overall_rows
from ..predictions.gold_rows import has_no_texts
from ..predictions.request import Request, Scored, folder_name
from ..predictions.tables import score_on_rows
from ..report.facts import Facts
from ..report.page import write_report
from ..report.screen import in_full
from ..report.subject import Subject
from ..report.terminal import conversion_text
from ..storage.files import write_frame
from ..storage.outputs import shared_folder


def audit_systems(request: Request, output: Path) -> list[Audit]:
    """Audit each system, write the reports, and print their gist."""
    _keep_earlier_predictions(request, output)
    systems = score_systems(request)
    _write_and_show(systems, request, output)
    return [system.audit for system in systems]


def _keep_earlier_predictions(request: Request, output: Path) -> None:
    """Refuse to replace the audit whose model's predictions are now being read."""
    for path in (Path(system.source).resolve() for system in request.systems):
        is_of_an_audit = path.stem == "predictions" and (path.parent / "metrics.json").exists()
        if is_of_an_audit and path.is_file() and path.is_relative_to(output.resolve()):
            raise InputError(
                "This file belongs to an earlier audit, which the new one would replace.",
                "Choose another folder for the output.",
                file=path,
            )


def score_systems(request: Request) -> list[Scored]:
    if request.gold_columns or not request.task.is_trainable or has_no_texts(request):
        return score_on_rows(request)  # the gold is only labels or references
    from ..predictions.corpora import score_on_corpus

    return score_on_corpus(request)


def _write_and_show(systems: list[Scored], request: Request, output: Path) -> None:
    first, *others = systems
    parts = [conversion_text(first.conversion)] if first.conversion else []
    folders = [Path(), *(Path("systems", folder_name(each.output.name)) for each in others)]
    with shared_folder(output, replace_all=True) as scratch:
        overall = None
        if others:
            metric = request.metric or first.audit.lead_metric
            scores = {each.output.name: each.tally().scores(metric) for each in systems}
            comparison = compare_systems(scores)
            write_frame(scratch / "comparison.csv", comparison)
            overall = overall_rows(comparison, scores)
        written = [
            _write(system, request, scratch / folder, overall if system is first else None)
            for system, folder in zip(systems, folders, strict=True)
        ]
    parts.append(f"== {first.output.name} ==\n\n" * bool(others) + in_full(written[0]))
    for system in others:
        if notes := system.output.all_notes():
            parts.append(f"== {system.output.name} ==\n\n{bullets(notes)}")
    if others:
        parts.append(f"== Comparison ==\n\n{comparison_text(comparison)}")
    parts.append(f"The report is {output / 'report.html'}")
    if others:
        parts[-1] += f"\nThose of the other systems are in {output / 'systems'}"
    print(*parts, sep="\n\n")


def _write(
    system: Scored, request: Request, folder: Path, comparison: pd.DataFrame | None
) -> Facts:
    folder.mkdir(parents=True, exist_ok=True)
    system.write_tables(folder)
    system.output.write_tables(folder)
    title = f"Audit of {system.output.name} on {Path(request.source).name}"
    facts = Facts.from_disk(folder, title, system.corpus)
    facts.conversion, facts.comparison = system.conversion, comparison
    facts.system = system.output.name, Path(request.source).name
    facts.language_model, facts.prompt = system.output.methods, system.output.prompt
    facts.subject = Subject.of(
        facts.audit,
        system.corpus,
        outcome=request.outcome,
        column=request.reading.gold_field or (system.conversion or {}).get("label_field", ""),
        descriptions={name: entry.description for name, entry in request.fitting.codebook.items()},
    )
    write_report(facts, folder)
    return facts
