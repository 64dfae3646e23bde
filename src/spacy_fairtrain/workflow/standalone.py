"""`fairtrain audit`: an audit and its report, with no project around them."""

from pathlib import Path
from typing import Any

import pandas as pd

from ..audit.result import Audit
from ..audit.table import audit_table
from ..corpus.sources import single_file
from ..corpus.tables import WORKBOOK_SUFFIXES, read_table
from ..errors import InputError
from ..notes import auditing
from ..outputs import shared_folder
from ..report.facts import Facts
from ..report.page import write_report


def audit_predictions(
    path: Path,
    output: Path,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    **options: Any,
) -> Audit:
    """Audit a file of predictions and write its report. `options` are those of `audit_table`."""
    file = single_file(path, encoding)
    if sheet and file.suffix not in WORKBOOK_SUFFIXES:
        raise file.error("The file is no workbook, and has no sheets.", "Leave out --sheet.")
    table = read_table(file, [options["gold"], options["predicted"]], sheet)
    lines, rows = [], []
    for line, row in table.rows:
        lines.append(line)
        rows.append(tuple(row.values()))
    try:
        audit = audit_table(
            pd.DataFrame(rows, pd.Index(lines, name="line"), table.columns, dtype=object), **options
        )
    except InputError as error:
        raise InputError(str(error), file=path) from None
    audit.notes.extend(auditing.about_file(path.name, remark) for remark in file.remarks)
    with shared_folder(output, replace_all=True) as scratch:
        audit.write_tables(scratch)
        write_report(Facts(title=f"Audit of {path.name}", audit=audit, scores={}), scratch)
    return audit


def audit_pipeline(
    model: str, output: Path, settings: dict[str, Any], spans_key: str | None = None
) -> Audit:
    """Run a pipeline on a corpus and write its report. `settings` are keys of the corpus file."""
    from ..components.loading import load_model
    from ..corpus.convert import convert
    from ..corpus.settings import CorpusFile, validated
    from ..corpus.units import assign_units
    from ..evaluation.scoring import evaluate_model
    from ..report.terminal import conversion_text

    nlp = load_model(model)
    trained = nlp.meta.get("fairtrain", {})
    corpus = validated(
        CorpusFile, {"passage_characters": trained.get("passage_characters")} | settings
    )
    if spans_key and (corpus.task_kind.level != "span" or corpus.task_kind.exclusive):
        raise InputError(f"--spans-key is for the task spancat, and the task is {corpus.task}.")
    conversion = convert(corpus, nlp=nlp)
    print(conversion_text(conversion.summary), end="\n\n")
    unit, notes = assign_units(conversion.docs, corpus.unit, corpus.task_kind)
    evaluation = evaluate_model(nlp, conversion.docs, [], corpus, unit, spans_key=spans_key)
    evaluation.audit.notes.extend([*notes, auditing.perhaps_trained_on_these()])
    with shared_folder(output, replace_all=True) as scratch:
        evaluation.to_disk(scratch)
        conversion.write_ledger(scratch)
        facts = Facts.from_disk(
            scratch, f"Audit of {Path(model).name} on {Path(settings['source']).name}", corpus
        )
        facts.conversion = conversion.summary
        write_report(facts, scratch)
    return evaluation.audit
