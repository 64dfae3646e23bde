"""`fairtrain count`: corrected counts of a table's labels, and the sample to check for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ..audit import messages as auditing
from ..audit.columns import column_of
from ..audit.groups import Options
from ..display.console import bullets, paragraph, table
from ..errors import InputError
from ..estimation import messages as sentences
from ..estimation.checked_sample import KEY, checked_column, draw_sample
from ..estimation.table_counts import count_frame, read_groups
from ..fields.values import find_name
from ..messages import Message
from ..metrics import ALL
from ..predictions.frames import read_frame
from ..storage.files import write_frame, write_text
from ..storage.outputs import shared_folder
from ..storage.sources import single_file

SAMPLE_FILE = "to-check.csv"
_MOST_ROWS = 30


@dataclass(frozen=True, kw_only=True)
class LabelledTable:
    """A file with a system's label for every text, and how to read it."""

    path: str
    gold: str
    predicted: str
    groups: Sequence[str]
    unit: str | None
    options: Options
    encoding: str | None = None
    sheet: str | None = None

    def read(self, wanted: Sequence[str] | None, notes: list[Message]) -> pd.DataFrame:
        file = single_file(self.path, self.encoding)
        frame = read_frame(file, [self.predicted, self.gold], wanted=wanted, sheet=self.sheet)
        notes += [auditing.about_file(file.path.name, remark) for remark in file.remarks]
        return frame


def write_sample(
    source: LabelledTable, output: Path, size: int, *, from_each_group: bool, seed: int
) -> str:
    """Sample the rows to check, and return what to tell the user."""
    if from_each_group and not source.groups:
        raise InputError("--draw-each needs a --group.")
    notes: list[Message] = []
    frame = source.read(None, notes)
    column_of(frame, source.predicted)
    groups = read_groups(frame, source.groups, source.options, notes)
    strata = groups if from_each_group else {}
    sample = draw_sample(
        frame, size, strata, gold=source.gold, predicted=[source.predicted], seed=seed
    )
    with shared_folder(output) as scratch:
        write_frame(scratch / SAMPLE_FILE, sample)
    advice = (
        f"{len(sample):,} of {len(frame):,} rows are in {output / SAMPLE_FILE}. Fill in its column "
        f"{source.gold!r} from the top, and skip no row. Then run this command again, with "
        f"--checked and that file in the place of --draw{'-each' if from_each_group else ''}."
    )
    return "\n".join([paragraph(advice), bullets(notes)]).rstrip()


def write_counts(
    source: LabelledTable, output: Path, task: str, checked: str | None, labels: Sequence[str]
) -> str:
    """Correct the counts, write them, and return them as a table for the terminal."""
    notes: list[Message] = []
    needed = [source.gold, source.predicted, *source.groups, *filter(None, [source.unit])]
    frame = source.read(None if checked else needed, notes)
    if checked:
        _add_answers(frame, source, checked, notes)
    try:
        columns = (source.gold, source.predicted, source.groups, source.unit)
        counts = count_frame(frame, *columns, task, source.options, labels)
    except InputError as error:
        raise InputError(str(error), file=source.path) from None
    uncorrected = counts[counts["corrected"].isna()].itertuples()
    reasons = [f"{_name(row.attribute, row.group)}: {row.note}." for row in uncorrected]
    remarks = bullets([*notes, *dict.fromkeys(reasons), *counts.attrs["notes"]])
    with shared_folder(output) as scratch:
        write_frame(scratch / "counts.csv", counts)
        write_text(scratch / "counts.txt", f"{_laid_out(counts)}\n\n{remarks}\n")
    shown = _laid_out(counts[:_MOST_ROWS])
    if len(counts) > _MOST_ROWS:
        shown += f"\n({len(counts) - _MOST_ROWS} more rows)"
    return f"{shown}\n\n{remarks}\n\nThe counts are in {output / 'counts.csv'}"


def _add_answers(
    frame: pd.DataFrame, source: LabelledTable, path: str, notes: list[Message]
) -> None:
    own = find_name(source.gold, frame.columns)
    if own and frame[own].astype(str).str.strip().any():
        raise InputError(
            f"The table has checked labels of its own in {own!r}, beside those in {path}.",
            "Leave out --checked, or give the sample's column another name with --gold.",
            file=source.path,
        )
    file = single_file(path)
    sample = read_frame(file, [KEY, source.gold])
    notes += [auditing.about_file(file.path.name, remark) for remark in file.remarks]
    for name in (KEY, source.gold):
        if not find_name(name, sample.columns):
            raise file.error(f"There is no column {name!r}.", "Give the file that --draw wrote.")
    frame[own or source.gold], lacking = checked_column(
        frame, sample, gold=source.gold, predicted=[source.predicted], file=path
    )
    if lacking:
        notes.append(sentences.sample_unfinished(lacking))


def _name(attribute: str, group: str) -> str:
    return "all rows" if attribute == ALL else f"{attribute} = {group}"


def _laid_out(counts: pd.DataFrame) -> str:
    rows = [
        [
            f"{_name(row.attribute, row.group)}: {row.label}",
            f"{row.checked:,} of {row.documents:,}",
            f"{row.raw:,.0f}",
            "–" if pd.isna(row.low) else f"{row.corrected:,.0f} [{row.low:,.0f}, {row.high:,.0f}]",
        ]
        for row in counts.itertuples()
    ]
    return table(["group and label", "checked", "raw", "corrected [95%]"], rows)
