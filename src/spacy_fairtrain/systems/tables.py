"""Auditing systems against gold rows. A system is a column, a file of its own, or a model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from rapidfuzz import fuzz

from ..audit import messages as auditing
from ..audit.columns import is_blank, texts_of, true_numbers
from ..audit.counts import Items
from ..audit.groups import as_text, coded
from ..audit.mistakes import COLUMNS, GROUP_PREFIX
from ..audit.table import CountedTable, count_table
from ..corpus.records import Annotation, Record
from ..errors import InputError, unknown
from ..files import write_csv
from ..folding import numbers_in
from ..tasks.counts import Array
from ..tasks.generation import Generation
from ..tasks.mistakes import Mistake
from ..values import find_name, split_labels
from . import messages as sentences
from .comparison import Tallied
from .default_unit import default_unit, possible_units
from .fitting import align, fit
from .gold_rows import GoldRows, read_gold_rows
from .missing import settle_numbers, texts_to_score
from .output import Output
from .reading import read_output
from .relabelling import chosen_classes, fold_classes, label_map
from .request import Request, Scored, System
from .rows import is_path

_FOR_A_CORPUS = ("layer", "question", "matching", "empty_texts", "unfinished_texts", "divide_at")
_SHIFTED_RUN = 5
_LEAST_LIKENESS = 50
"""In per cent. Unrelated sentences of one language have about 40."""
_CONTEXT_CHARACTERS = 4000


class _Added(NamedTuple):
    """A system whose predictions are in the gold's table."""

    output: Output
    column: str
    is_missing: Array


def score_on_rows(request: Request) -> list[Scored]:
    """Read the gold once, and audit each system's predictions of it."""
    for key in _FOR_A_CORPUS:
        if key in request.corpus:
            raise InputError(f"--{key.replace('_', '-')} is for a corpus, and not for a table.")
    gold = read_gold_rows(request, _only_columns_needed(request))
    fields = possible_units((str(name) for name in gold.frame if name not in gold.columns), request)
    values = {name: coded(gold.frame[name]).counts() for name in fields}
    if unit := default_unit(values, gold.account.notes):
        request = replace(request, corpus={**request.corpus, "unit": unit})
    gold.frame[gold.columns[0]] = _renamed(gold.frame[gold.columns[0]], request)
    for path in request.more_gold:
        gold.columns.append(_add_gold_file(path, gold, request))
    if request.inputs:
        gold.text = _add_gold_file(request.inputs, gold, request)
    added = [_add_system(system, gold, request) for system in request.systems]
    is_said_of_files = request.reading.field or request.reading.format
    outputs = [each.output for each in added]
    if (is_said_of_files or request.fitting.pairing.predicted_id) and not any(
        output.records for output in outputs
    ):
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
    return [_scored(each.output, each.column, gold, request) for each in added]


def _only_columns_needed(request: Request) -> list[str] | None:
    """List the columns to read from a table that holds everything, which may be very large."""
    is_outside = any(system.is_model or is_path(system.source) for system in request.systems)
    joins = any(key in request.corpus for key in ("metadata", "id", "text"))
    if is_outside or joins or not request.gold_columns or not request.task.has_labels:
        return None
    names = [*request.gold_columns, *(system.source for system in request.systems)]
    names += request.options.fields(request.groups)
    return names + list(filter(None, [request.corpus.get("unit"), request.probability]))


def _renamed(column: pd.Series, request: Request) -> pd.Series:
    if not (rename := request.rename):
        return column
    cells = coded(column)
    labels = [_labels(cell, request) for cell in cells.names]
    known = sorted({label for cell in labels for label in cell})
    for old in rename:
        if not find_name(old, known):
            raise unknown(f"label in {column.name} called", old, known)
    new = label_map(known, rename)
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
    cells: Any
    if own:
        if own in gold.columns:
            output.notes.append(sentences.equals_the_gold())
        cells, is_missing = _from_column(gold.frame[own], output, gold, request)
        if cells is None:
            return _Added(output, own, is_missing)
    elif system.is_model:
        cells = _generated(system, output, gold, request)
        is_missing = np.zeros(len(cells), dtype=bool)
    elif is_path(system.source):
        output = read_output(system.source, system.name, request.reading)
        cells, is_missing = _aligned(output, gold, request)
    else:
        columns = [str(name) for name in gold.frame.columns if not str(name).startswith("(")]
        if not columns:
            raise InputError("There is no file here.", "Check the path.", file=system.source)
        raise unknown("file or column", system.source, columns, file=request.source)
    gold.frame[column] = cells
    return _Added(output, column, is_missing)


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
    if not task.has_labels or not (how.rename or is_missing.any()):
        return None, is_missing
    labels = [
        label
        for cell in coded(gold.frame[gold.columns[0]]).names
        for label in _labels(cell, request)
    ]
    folded = fold_classes(labels, cells.counts(), output, task, how.rename)
    texts = [";".join(folded[cell]) for cell in cells.names]
    return np.array(texts, dtype=object)[cells.codes], is_missing


def _labels(cell: str, request: Request) -> list[str]:
    return [cell] if request.task.exclusive else split_labels(cell)


def _gold_numbers(gold: GoldRows, request: Request) -> Array:
    try:
        return true_numbers(gold.frame, gold.columns[0], request.options.decimal)
    except InputError as error:
        raise InputError(str(error), file=request.source) from None


def _aligned(output: Output, gold: GoldRows, request: Request) -> tuple[list[Any], Array]:
    """Return a file's predictions in the order of the gold's rows, and which are missing."""
    task, records = request.task, gold.records(request.source)
    if not task.has_labels:
        texts = [x[0].quote or "" if x else "" for x in align(records, output, request.fitting)]
        return texts, np.array([not text.strip() for text in texts])
    cells = gold.frame[gold.columns[0]].map(as_text).tolist()
    if task.numeric:
        cells = list(map(repr, _gold_numbers(gold, request).tolist()))
    for record, cell in zip(records, cells, strict=True):
        record.annotations = [Annotation(label) for label in _labels(cell, request)]
    predictions = align(records, output, request.fitting)
    fit(records, predictions, output, request.fitting)
    is_missing = np.array([each is None for each in predictions])
    if task.numeric:
        return [float(each[0].label) if each else np.nan for each in predictions], is_missing
    chosen = [";".join(chosen_classes(each or [], task)) for each in predictions]
    if chosen == cells:
        output.notes.insert(0, sentences.equals_the_gold())
    return chosen, is_missing


def _generated(system: System, output: Output, gold: GoldRows, request: Request) -> list[str]:
    from .pretrained import generate

    if request.task.has_labels or not gold.text:
        remedy = "Name their column with --text, or their file with --input."
        if request.task.has_labels:
            remedy = "Name their column with --text, and that of the labels with --label."
        raise InputError("A model needs texts to work on.", remedy, file=request.source)
    records: list[Record] = gold.records(request.source)
    asked = [record for record in records if record.text.strip()]
    inputs = [request.prompt + each.text for each in asked]
    written = iter(generate(system.source, inputs, output, truncate=request.truncate))
    texts = [next(written) if record.text.strip() else "" for record in records]
    output.keep(records, [[Annotation("", quote=text)] for text in texts], request.task)
    output.notes.append(auditing.perhaps_trained_on_these())
    return texts


def _lines_with_text(gold: GoldRows, columns: Sequence[str]) -> Array:
    is_written = gold.frame[columns].map(lambda cell: bool(as_text(cell).strip())).any(axis=1)
    if not is_written.all():
        gold.account.notes.append(sentences.empty_lines_skipped(int((~is_written).sum())))
    return np.array(is_written, dtype=bool)


def _scored(output: Output, column: str, gold: GoldRows, request: Request) -> Scored:
    try:
        counted = count_table(
            gold.frame,
            gold.columns,
            column,
            request.groups,
            request.corpus.get("unit"),
            task=request.task.name,
            probability=request.probability,
            options=request.options,
        )
        audit = counted.audit()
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
    mistakes: Mapping[int, Mistake], gold: GoldRows, counted: CountedTable, request: Request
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


def _tally(counted: CountedTable) -> Tallied:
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
