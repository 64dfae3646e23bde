"""`fairtrain count`: corrected counts of a table's labels, and the sample to check for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..audit import messages as auditing
from ..audit.columns import column_of, is_blank
from ..audit.groups import CROSS, coded
from ..audit.table import task_for_table
from ..display.console import bullets, paragraph, table
from ..errors import InputError, listing
from ..estimation import messages as sentences
from ..estimation.checked_sample import KEY, Answers, draw_sample
from ..estimation.counted_labels import non_answers
from ..estimation.formulas import Formula
from ..estimation.row_keys import refuse_repeated_ids
from ..estimation.sample_sheet import read_answers
from ..estimation.sampling_weights import Drawn
from ..estimation.study import Study
from ..estimation.table_study import Columns, read_groups, study_of, table_regressions
from ..estimation.tables import check_width, estimate
from ..fields.values import find_name, require_name
from ..messages import Message
from ..predictions.frames import read_frame
from ..report.count_page import PAGE, REGRESSIONS, write_results
from ..report.count_sentences import CountSummary, group_name
from ..storage.files import free_name, write_frame, write_text
from ..storage.outputs import discard_written, shared_folder
from ..storage.sources import single_file

SAMPLE_FILE = "to-check.csv"
_MOST_ROWS = 30
_MOST_FINDINGS = 8
_NAME_THE_GOLD = "If your answers are in a column of another name, give that name as --gold."


@dataclass(frozen=True, kw_only=True)
class LabelledTable:
    """A file with a system's label for every text, and how to read it."""

    path: str
    columns: Columns
    checked: Sequence[str] = ()
    """The files of a drawn sample, filled in."""
    encoding: str | None = None
    sheet: str | None = None

    def read(self, notes: list[Message]) -> tuple[pd.DataFrame, Answers | None]:
        gold, predicted = self.columns.gold, self.columns.predicted
        file = single_file(self.path, self.encoding)
        frame = read_frame(file, [predicted, gold], sheet=self.sheet)
        notes += [auditing.about_file(file.path.name, remark) for remark in file.remarks]
        own = find_name(gold, frame.columns)
        for name in (predicted, *self.columns.groups, *filter(None, [self.columns.unit])):
            require_name("column", name, frame.columns, file=self.path)
        if not self.checked:
            return frame, None
        if own and not is_blank(coded(frame[own])).all():
            raise file.error(
                f"The table has checked labels of its own in {own!r}, beside those in "
                f"{listing(self.checked, quote=str)}.",
                "Leave out --checked, or give the sample's column another name with --gold.",
            )
        refuse_repeated_ids(frame, self.columns.unit)
        return frame, Answers.joined([self._answers(frame, x, notes) for x in self.checked])

    def _answers(self, frame: pd.DataFrame, path: str, notes: list[Message]) -> Answers:
        gold, predicted = self.columns.gold, self.columns.predicted
        file = single_file(path)
        sheet = read_frame(file, [KEY, gold])
        notes += [auditing.about_file(file.path.name, remark) for remark in file.remarks]
        remedies = {KEY: "Give the file that --draw wrote.", gold: _NAME_THE_GOLD}
        for name, remedy in remedies.items():
            if not find_name(name, sheet.columns):
                raise file.error(f"There is no column {name!r}.", remedy)
        marks = non_answers(
            coded(column_of(sheet, gold)),
            coded(column_of(frame, predicted)),
            self.columns.labels,
            task_for_table(self.columns.task),
        )
        return read_answers(
            frame, sheet, gold=gold, predicted=predicted, file=path, non_answers=marks
        )


@dataclass(frozen=True, kw_only=True)
class Questions:
    """What is asked beyond the counts."""

    formulas: list[str]
    positive: str | None = None
    family: str | None = None
    width: float | None = None


def write_sample(
    source: LabelledTable, output: Path, size: int, *, from_each_group: bool, seed: int
) -> str:
    """Sample the rows to check, and return what to tell the user."""
    columns = source.columns
    if from_each_group and not columns.groups:
        raise InputError("--draw-each needs a --group.")
    notes: list[Message] = []
    frame, earlier = source.read(notes)
    refuse_repeated_ids(frame, columns.unit)
    groups = read_groups(frame, columns.groups, columns.options, notes)
    strata = {name: each for name, each in groups.items() if from_each_group and CROSS not in name}
    sample = draw_sample(
        frame,
        size,
        strata,
        gold=columns.gold,
        predicted=columns.predicted,
        seed=seed,
        earlier=earlier,
    )
    path = free_name(output / SAMPLE_FILE, "") if earlier else output / SAMPLE_FILE
    with shared_folder(output) as scratch:
        write_frame(scratch / path.name, sample)
    kept = (
        f" The first {len(earlier.rows):,} are the earlier ones, with your answers."
        if earlier
        else ""
    )
    advice = (
        f"{len(sample):,} of {len(frame):,} rows are in {path}.{kept} Fill in its column "
        f"{columns.gold!r} from the top, and skip no row. Then run this command again, with "
        f"--checked and that file in the place of --draw{'-each' if from_each_group else ''}."
    )
    return "\n".join([paragraph(advice), bullets(notes)]).rstrip()


def write_counts(source: LabelledTable, output: Path, questions: Questions) -> str:
    """Correct the counts, write them and their page, and return what to tell the user."""
    summary = _summary(source, questions)
    counts = summary.estimates.counts
    remarks = bullets([*summary.withheld, *summary.estimates.notes])
    opening, tally = paragraph(f"{summary.what} {summary.sample}"), paragraph(summary.tally)
    with shared_folder(output) as scratch:
        write_results(summary, scratch)
        findings = [each.text for each in summary.findings]
        parts = [opening, _laid_out(summary, counts), tally, bullets(findings), remarks]
        write_text(scratch / "counts.txt", "\n\n".join(filter(None, parts)) + "\n")
    if not summary.coefficients:
        discard_written(output, [REGRESSIONS])
    rows = counts if len(counts) <= _MOST_ROWS + 1 else counts[:_MOST_ROWS]
    shown = _laid_out(summary, rows)
    if len(rows) < len(counts):
        shown += f"\n({len(counts) - len(rows)} more rows)"
    ranked = summary.findings
    first = ranked if len(ranked) <= _MOST_FINDINGS + 1 else ranked[:_MOST_FINDINGS]
    said = bullets(each.text for each in first)
    if len(first) < len(ranked):
        said += f"\n({len(ranked) - len(first)} more on the page)"
    closing = f"The counts are in {output / 'counts.csv'}\nThe page of results is {output / PAGE}"
    return "\n\n".join(filter(None, [opening, shown, tally, said, remarks, closing]))


def _summary(source: LabelledTable, questions: Questions) -> CountSummary:
    columns, formulas = source.columns, [Formula(text) for text in questions.formulas]
    notes: list[Message] = []
    frame, answers = source.read(notes)
    drawn = None
    if answers:
        if not any(answers.labels):
            problem, files = f"Its column {columns.gold!r} is empty.", ", ".join(source.checked)
            raise InputError(problem, f"Fill it in, and save it. {_NAME_THE_GOLD}", file=files)
        done = answers.finished_part()
        drawn = done.drawn()
        frame[find_name(columns.gold, frame.columns) or columns.gold] = done.column(len(frame))
        if len(done.entries) < answers.size:
            notes.append(sentences.sample_unfinished(len(done.entries), answers.size))
    elif not find_name(columns.gold, frame.columns):
        raise InputError(
            f"There is no column {columns.gold!r}.",
            f"{_NAME_THE_GOLD} Give a drawn sample as --checked, or draw one with --draw 200.",
            file=source.path,
        )
    try:
        study = study_of(frame, columns, notes, drawn)
        check_width(questions.width, has_shares=study.kind == "share")
        named = dict.fromkeys([*study.groupings, *(x for each in formulas for x in each.right)])
        reference = {
            require_name("group attribute", name, named): group
            for name, group in columns.options.reference.items()
        }
        estimates = estimate(study, reference=reference)
        for formula in formulas:
            estimates.regressions += table_regressions(
                frame,
                study,
                columns,
                formula,
                positive=questions.positive,
                family=questions.family,
                notes=notes,
                may_be_several=True,
                reference=reference,
            )
    except InputError as error:
        raise InputError(str(error), file=source.path) from None
    if not drawn:
        notes.append(sentences.random_rows_assumed(has_unit=bool(columns.unit)))
    estimates.notes = list(dict.fromkeys(notes))
    more = (
        "To add to the sample and keep your answers, run the same command in the same folder, "
        "with its `--checked` and with `--draw N` for the whole table, or with `--draw-each N` and "
        "one `--group` for that attribute's groups. N is the number in all. Leave out `--formula` "
        "and the other options that only counting takes."
        if drawn
        else "Choose them at random. `fairtrain count --draw N` draws a new sample for you."
    )
    return CountSummary(
        estimates=estimates,
        title=f"“{columns.predicted}” in {Path(source.path).name}",
        system="the automatic system",
        subject=f"“{columns.predicted}”",
        sample=_how_checked(study, drawn, columns.unit, notes),
        unit=columns.unit,
        width=questions.width,
        more=more,
    )


def _how_checked(study: Study, drawn: Drawn | None, unit: str | None, notes: list[Message]) -> str:
    checked, texts = len(study.sample.sizes), len(study.sizes)
    if checked == texts:
        return "Every text was checked."
    units = f" (from {len(np.unique(study.sample.units)):,} values of {unit})" if unit else ""
    opening = f"{checked:,} of the {texts:,} texts{units} were checked"
    if not drawn and any(note.code == "sample_weighted" for note in notes):
        return f"{opening}, weighted to match the table, and otherwise assumed to be random."
    if not drawn:
        return f"{opening}, and are assumed to be a random sample."
    how = f" within each group of {listing(drawn.by, quote=str)}, and weighted accordingly"
    source = f" from the {drawn.rows:,} that the table then had" * (drawn.rows != texts)
    return f"{opening}; they were drawn at random{source}{how * bool(drawn.by)}."


def _laid_out(summary: CountSummary, counts: pd.DataFrame) -> str:
    def cells(row: Any) -> list[str]:
        if summary.is_mean:  # a sum of years means nothing
            values = (row.raw_rate, row.corrected_rate, row.rate_low, row.rate_high)
            raw, value, low, high = map(summary.rate, values)
        else:
            raw, value, low, high = (
                f"{x:,.0f}" for x in (row.raw, row.corrected, row.low, row.high)
            )
        name = group_name(row) + f": {row.label}" * (not summary.is_mean)
        corrected = "–" if pd.isna(row.low) else f"{value} [{low}, {high}]"
        return [name, f"{row.checked:,} of {row.documents:,}", raw, corrected]

    first, what = ("group", " mean") if summary.is_mean else ("group and label", "")
    header = [first, "checked", f"raw{what}", f"corrected{what} [95%]"]
    return table(header, [cells(row) for row in counts.itertuples()])
