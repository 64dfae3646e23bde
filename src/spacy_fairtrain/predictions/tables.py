"""Auditing systems against gold rows. A system is a column, a file of its own, or a model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from rapidfuzz import fuzz

from ..audit.analysis import Counted, analyse
from ..audit.columns import is_blank, labels_in, texts_of, true_numbers
from ..audit.contrast import Tallied
from ..audit.default_unit import default_unit
from ..audit.error_rows import COLUMNS, GROUP_PREFIX
from ..audit.groups import as_text, coded
from ..audit.stats.unit_counts import Items
from ..audit.table import count_table
from ..corpus.records import Annotation, Record
from ..errors import InputError, listing, unknown
from ..fields.values import find_name
from ..messages import Message
from ..predictors.replies.cells import read_cell
from ..storage.files import write_csv
from ..tasks.counts import Array
from ..tasks.generation import Generation
from ..tasks.mistakes import Mistake
from ..text.label_spellings import numbers_in
from . import messages as sentences
from .alignment import align, fit
from .gold_rows import GoldRows, read_gold_rows
from .label_mapping import chosen_classes, class_scores, fold_classes, has_scores, label_map
from .missing import settle_numbers, texts_to_score
from .output import Output, Predictions
from .predicting import predictions_of
from .reading import read_output
from .request import Request, Scored, System
from .rows import is_path

_FOR_A_CORPUS = ("layer", "question", "matching", "empty_texts", "unfinished_texts", "divide_at")
_SAMPLE_ROWS = 1000
_SHIFTED_RUN = 5
_LEAST_LIKENESS = 50
"""In per cent. Unrelated sentences of one language have about 40."""
_CONTEXT_CHARACTERS = 4000


class _Added(NamedTuple):
    """A system whose predictions are in the gold's table."""

    output: Output
    column: str
    is_missing: Array
    scores: pd.DataFrame | None = None
    """For classes, a column of probabilities for each. A bare label has none."""


def score_on_rows(request: Request) -> list[Scored]:
    """Read the gold once, and audit each system's predictions of it."""
    for key in _FOR_A_CORPUS:
        if key in request.corpus:
            raise InputError(f"--{key.replace('_', '-')} is for a corpus, and not for a table.")
    gold = read_gold_rows(request, _only_columns_needed(request))
    fields = request.possible_units(str(name) for name in gold.frame if name not in gold.columns)
    if unit := default_unit({name: coded(gold.frame[name]).counts() for name in fields}):
        gold.account.notes.append(sentences.unit_taken(unit))
        request = replace(request, corpus={**request.corpus, "unit": unit})
    gold.frame[gold.columns[0]] = _renamed(gold.cells, request, gold.account.notes)
    for path in request.more_gold:
        gold.columns.append(_add_gold_file(path, gold, request))
    if request.inputs:
        gold.text = _add_gold_file(request.inputs, gold, request)
    added = [_add_system(system, gold, request) for system in request.systems]
    outputs, how = [each.output for each in added], request.reading
    is_said_of_files = how.field or how.format or request.fitting.pairing.predicted_id
    if is_said_of_files and not any(output.records for output in outputs):
        raise InputError(
            "--predicted-field, --predicted-format and --predicted-id are for a file, not a column."
        )
    kept = np.ones(len(gold.frame), dtype=bool)
    if gold.is_lines and not request.task.has_labels:
        kept = _lines_with_text(gold, [*gold.columns, *(each.column for each in added)])
    lacking = [each.is_missing[kept] for each in added]
    kept[kept] = texts_to_score(lacking, outputs, request.task, request.fitting.missing)
    if not kept.all():
        gold.frame = gold.frame[kept]
        added = [x if x.scores is None else x._replace(scores=x.scores[kept]) for x in added]
    return [_scored(each, gold, request) for each in added]


def _only_columns_needed(request: Request) -> list[str] | None:
    """List the columns to read from a table that holds everything, which may be very large."""
    is_outside = any(system.is_model or is_path(system.source) for system in request.systems)
    joins = any(key in request.corpus for key in ("metadata", "id", "text"))
    if is_outside or joins or not request.gold_columns or not request.task.has_labels:
        return None
    names = [*request.gold_columns, *(system.source for system in request.systems)]
    names += request.options.fields(request.groups)
    return names + list(filter(None, [request.corpus.get("unit"), request.probability]))


def _renamed(column: pd.Series, request: Request, notes: list[Message]) -> pd.Series:
    rename, codebook = request.rename, request.fitting.codebook
    if not (rename or codebook):
        return column
    cells = coded(column)
    labels = [labels_in(cell, request.task) for cell in cells.names]
    known = sorted({label for cell in labels for label in cell})
    for old in rename:
        if not find_name(old, known):
            raise unknown(f"label in {column.name} called", old, known)
    spellings = {x: label for label, entry in codebook.items() for x in (label, *entry.spellings)}
    new = label_map(known, spellings | dict(rename))
    if changes := [f"{a} as {b}" if b else f"{a} left out" for a, b in new.items() if a != b]:
        sentence = f"The gold labels were read anew: {listing(changes, quote=str)}."
        notes.append(Message("gold_labels_renamed", sentence))
    texts = [";".join(filter(None, map(new.get, cell))) for cell in labels]
    return pd.Series(np.array(texts, dtype=object)[cells.codes], column.index, name=column.name)


def _add_gold_file(path: str, gold: GoldRows, request: Request) -> str:
    """Add further references, or the systems' inputs, as a column, and return its name."""
    how = replace(request.reading, field=None, format=request.corpus.get("format"))
    output = read_output(path, path, how)
    fitting = replace(request.fitting, pairing=replace(request.fitting.pairing, predicted_id=None))
    texts = align(gold.records(request.source), output, fitting, may_be_partial=True)
    for entry in output.ledger.entries:
        reason = f"{path} and the gold do not both have it" if entry.kind == "document" else ""
        gold.account.ledger.entries.append(entry._replace(reason=reason or entry.reason))
    gold.frame[f"({path})"] = [each[0].quote if each else "" for each in texts]
    return f"({path})"


def _add_system(system: System, gold: GoldRows, request: Request) -> _Added:
    output, column = Output(system.name, []), f"({system.name})"
    own = None if system.is_model else find_name(system.source, map(str, gold.frame.columns))
    task = request.task
    if own in gold.columns:
        output.notes.append(sentences.equals_the_gold())
    if own and not _holds_scores(gold.frame[own], request):  # quick, for millions of rows
        cells, is_missing = _from_column(gold.frame[own], output, gold, request)
        if cells is not None:
            gold.frame[column] = cells
        return _Added(output, own if cells is None else column, is_missing)
    if system.is_model and not gold.text:
        remedy = "Name their column with --text or, for generation, their file with --input."
        raise InputError("A model needs texts to work on.", remedy, file=request.source)
    if not own and not system.is_model:
        output = _read_file(system, gold, request)
    records = _gold_records(gold, request)
    if own:
        predictions = _read_cells(gold.frame[own], records, request)
        fit(records, predictions, output, request.fitting)
    else:
        predictions = predictions_of(system, output, records, request)
    is_missing, scores = np.array([each is None for each in predictions]), None
    if not task.has_labels:
        gold.frame[column] = [each[0].quote or "" if each else "" for each in predictions]
        is_missing = is_blank(coded(gold.frame[column])) & (not system.is_model)
    elif task.numeric:
        gold.frame[column] = [float(each[0].label) if each else np.nan for each in predictions]
    else:
        gold.frame[column] = [";".join(chosen_classes(each or [], task)) for each in predictions]
        if output.records and (gold.frame[column] == gold.cells.map(as_text)).all():
            output.notes.insert(0, sentences.equals_the_gold())
        rows = [class_scores(x, task) if x and has_scores(x, task) else {} for x in predictions]
        scores = pd.DataFrame(rows, gold.frame.index)
    return _Added(output, column, is_missing, scores)


def _read_file(system: System, gold: GoldRows, request: Request) -> Output:
    if is_path(system.source):
        return read_output(system.source, system.name, request.reading)
    columns = [str(name) for name in gold.frame.columns if not str(name).startswith("(")]
    if not columns:
        raise InputError("There is no file here.", "Check the path.", file=system.source)
    raise unknown("file or column", system.source, columns, file=request.source)


def _holds_scores(column: pd.Series, request: Request) -> bool:
    cells = coded(column.head(_SAMPLE_ROWS)).names if request.task.has_macro_average else []
    return any(cell.startswith(("{", "[{")) for cell in cells)


def _read_cells(column: pd.Series, gold: Sequence[Record], request: Request) -> Predictions:
    rows = [replace(record, annotations=[]) for record in gold]
    for row, cell in zip(rows, column, strict=True):
        read_cell(row, cell if isinstance(cell, list | dict) else as_text(cell), request.task)
    return [None if row.unusable else row.annotations for row in rows]


def _from_column(
    column: pd.Series, output: Output, gold: GoldRows, request: Request
) -> tuple[Array | None, Array]:
    """Return a column's predictions, or None if they need no change, and which are missing."""
    task, how = request.task, request.fitting
    if task.numeric:
        if pd.api.types.is_numeric_dtype(column):
            numbers = column.to_numpy(dtype=float, na_value=np.nan, copy=True)
        else:
            cells = coded(column)
            read = numbers_in(cells.names, how.decimal)
            numbers = np.array([read.get(cell, np.nan) for cell in cells.names])[cells.codes]
        places = [f"{column.index.name} {n}" for n in column.index[~np.isfinite(numbers)][:3]]
        numbers = settle_numbers(_gold_numbers(gold, request), numbers, places, output, how.missing)
        return numbers, ~np.isfinite(numbers)
    cells = coded(column)
    is_missing = is_blank(cells) & task.exclusive
    if how.codebook:
        cells = cells.renamed(list(how.respelt(cells.names).values()))
    if not task.has_labels or not (how.rename or how.codebook or is_missing.any()):
        return None, is_missing
    known = coded(gold.cells).names
    labels = [label for cell in known for label in labels_in(cell, task)]
    folded = fold_classes(labels, cells.counts(), output, task, how.rename)
    texts = [";".join(folded[cell]) for cell in cells.names]
    return np.array(texts, dtype=object)[cells.codes], is_missing


def _gold_numbers(gold: GoldRows, request: Request) -> Array:
    try:
        return true_numbers(gold.frame, gold.columns[0], request.options.decimal)
    except InputError as error:
        raise InputError(str(error), file=request.source) from None


def _gold_records(gold: GoldRows, request: Request) -> list[Record]:
    records, cells = gold.records(request.source), gold.cells.map(as_text).tolist()
    if request.task.numeric:
        cells = list(map(repr, _gold_numbers(gold, request).tolist()))
    for record, cell in zip(records, cells, strict=True) if request.task.has_labels else ():
        record.annotations = [Annotation(label) for label in labels_in(cell, request.task)]
    return records


def _probabilities(system: _Added, gold: GoldRows, request: Request) -> dict[str, str]:
    """Add a column for each class that occurs, if every text that is scored has probabilities."""
    if system.scores is None:
        return {}
    scores = system.scores
    if scores.isna().all(axis=1).any() or scores.fillna(0).isin((0, 1)).all(axis=None):
        return {}
    cells = (cell for name in (gold.columns[0], system.column) for cell in gold.frame[name])
    labels = {label for cell in set(map(as_text, cells)) for label in labels_in(cell, request.task)}
    columns = {x: f"({system.output.name}: {x})" for x in sorted(labels.intersection(scores))}
    for label, column in columns.items():
        gold.frame[column] = scores[label].fillna(0).to_numpy()
    return columns


def _lines_with_text(gold: GoldRows, columns: Sequence[str]) -> Array:
    is_written = gold.frame[columns].map(lambda cell: bool(as_text(cell).strip())).any(axis=1)
    if not is_written.all():
        sentence = (
            f"{int((~is_written).sum()):,} line(s) are empty in every file, and were not scored."
        )
        gold.account.notes.append(Message("empty_lines_skipped", sentence))
    return np.array(is_written, dtype=bool)


def _scored(system: _Added, gold: GoldRows, request: Request) -> Scored:
    output, column = system.output, system.column
    try:
        counted = count_table(
            gold.frame,
            gold.columns,
            column,
            request.groups,
            request.corpus.get("unit"),
            task=request.task.name,
            probability=request.probability or _probabilities(system, gold, request),
            options=request.options,
        )
        audit = analyse(counted)
    except InputError as error:
        raise InputError(str(error), file=request.source) from None
    mistakes = None
    if isinstance(counted.task, Generation):
        references, texts = texts_of(gold.frame, gold.columns, column)
        found = counted.task.mistakes_in_texts(references, texts, counted.counts)
        mistakes = _described(dict(found), gold, counted, request)
        start = None if request.fitting.pairing.in_order else _start_of_shift(references, texts)
        if start is not None:
            raise InputError(
                f"From {gold.frame.index.name} {gold.frame.index[start]} on, the outputs of "
                f"{output.name} are more like the next or the previous reference than their own.",
                "Look for a line that was lost or added. If none was, give --in-order.",
                file=request.source,
            )
    output.ledger.entries[:0] = gold.account.ledger.entries
    audit.messages[:0] = [*output.all_notes(), *gold.account.notes]

    def write_tables(folder: Path) -> None:
        audit.write_tables(folder)
        if mistakes is not None:
            header = list(mistakes[0]) if mistakes else COLUMNS
            write_csv(folder / "errors.csv", header, (list(row.values()) for row in mistakes))

    return Scored(output, audit, partial(_tally, counted), write_tables)


def _described(
    mistakes: Mapping[int, Mistake], gold: GoldRows, counted: Counted, request: Request
) -> list[Mistake]:
    """Make the rows of errors.csv, the worst output first."""
    records, rows = gold.records(request.source), []
    for position, mistake in mistakes.items():
        record = records[position]
        row: Mistake = dict.fromkeys(COLUMNS, "") | mistake
        row["document"] = record.id or f"{gold.frame.index.name} {record.line}"
        row |= {"context": record.text[:_CONTEXT_CHARACTERS], "context_start": 0}
        for name in request.groups:
            attribute = counted.attributes[name]
            row[GROUP_PREFIX + name] = attribute.names[attribute.codes[position]]
        rows.append(row)
    return sorted(rows, key=lambda row: -row["confidence"])


def _start_of_shift(references: Sequence[Sequence[str]], outputs: Sequence[str]) -> int | None:
    """Find the first run of outputs that are each much more like a neighbour's reference."""
    openings = [each[0][:300] for each in references]

    def likeness(step: int) -> pd.Series:
        pairs = zip(outputs, np.roll(np.array(openings, dtype=object), step), strict=True)
        return pd.Series([fuzz.ratio(output[:300], opening) for output, opening in pairs])

    least = np.maximum(likeness(0) + 10, _LEAST_LIKENESS)
    runs = [(likeness(step) > least).rolling(_SHIFTED_RUN).sum() for step in (1, -1)]
    ends = np.flatnonzero((runs[0] == _SHIFTED_RUN) | (runs[1] == _SHIFTED_RUN))
    return int(ends[0]) - _SHIFTED_RUN + 1 if len(ends) else None


def _tally(counted: Counted) -> Tallied:
    """Give each row its own counts again, since another system's rows are merged otherwise."""
    rows, units = counted.item_of_row, counted.items.units
    blocks = [
        block._replace(counts={name: values[rows] for name, values in block.counts.items()})
        for block in counted.counts.blocks
    ]
    items = Items(
        np.ones(len(rows)), None if units is None else units[rows], counted.items.sampling_of(rows)
    )
    attributes = {name: column.take(rows) for name, column in counted.attributes.items()}
    return Tallied(counted.task, blocks, items, attributes)
