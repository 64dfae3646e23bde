"""Gold that is no corpus to train on: a table of labels, or the references of generated text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import pandas as pd

from ..audit import messages as auditing
from ..audit.groups import as_text
from ..config.corpus_file import Metadata
from ..corpus.prepare.metadata import Describer
from ..corpus.readers.json_rows import as_meta
from ..corpus.readers.options import LABEL_NAMES, TEXT_NAMES
from ..corpus.records import Record
from ..errors import InputError, listing
from ..fields.values import find_any_name, find_name, require_name
from ..messages import Message
from ..storage.sources import SourceFile, find_files, single_file
from .frames import read_frame
from .keys import Keys
from .output import Output
from .reading import read_texts
from .request import Request
from .rows import COLUMNS, LINES, ONLY_VALUE, ROW_IDS, TABLE, layout_of, read_rows

_REFERENCE_NAMES = ("reference", "references", "ref", "target", "translation", "summary", "text")
_INPUT_NAMES = ("source", "input", "original", "src", *TEXT_NAMES)


@dataclass
class GoldRows:
    frame: pd.DataFrame
    columns: list[str]
    """Those with the gold."""
    id: str | None
    text: str | None
    """The column of what the systems were given."""
    is_lines: bool
    account: Output
    """The notes on reading it, and the ledger."""

    @property
    def cells(self) -> pd.Series:
        """The gold, or the first of several references."""
        return self.frame[self.columns[0]]

    def records(self, file: str) -> list[Record]:
        """Make of each row what tells a prediction that it is for this row."""
        ids, texts = (
            self.frame[name].map(as_text).tolist() if name else [""] * len(self.frame)
            for name in (self.id, self.text)
        )
        fields = self.fields(without=[self.text])
        return [
            Record(name.strip(), text, file, line, meta={key: fields[key][n] for key in fields})
            for n, (name, text, line) in enumerate(zip(ids, texts, self.frame.index, strict=True))
        ]

    def fields(self, without: Sequence[str | None] = ()) -> dict[str, list[str]]:
        """Return the columns that describe the rows, which are neither gold nor added here."""
        return {
            str(name): [_as_text(cell) for cell in self.frame[name]]
            for name in self.frame
            if name not in (*self.columns, *without) and not str(name).startswith("(")
        }


def _as_text(cell: object) -> str:
    return "" if isinstance(cell, list | dict) else as_text(cell)


def has_no_texts(request: Request) -> bool:
    """Tell whether a source gives the labels of whole texts, but not the texts."""
    keys = request.corpus
    files = find_files(request.source, keys.get("encoding"))
    layout = layout_of(files, keys.get("format"))
    if request.task.level != "text" or layout is None or "text" in keys:
        return False
    expected = [*TEXT_NAMES, *_gold_names(request)]
    _, first = next(read_rows(files[0], layout, expected, keys.get("sheet")), (None, {}))
    return not find_any_name([*TEXT_NAMES, "tokens"], first)


def read_gold_rows(request: Request, wanted: Sequence[str] | None = None) -> GoldRows:
    """Read the gold, with its metadata. `wanted` are the only columns that will be needed."""
    keys, account = request.corpus, Output("gold", [])
    files = find_files(request.source, keys.get("encoding"))
    layout = layout_of(files, keys.get("format"))
    is_named = request.gold_columns and not request.gold_columns[0].isdecimal()
    if is_named and len(files) == 1 and layout in (None, LINES, COLUMNS):
        layout = TABLE  # only a table has columns, whatever its suffix
    frame = _frame(files, layout, request, wanted, account)
    for file in files:
        account.notes += [auditing.about_file(file.path.name, remark) for remark in file.remarks]
    names = [str(name) for name in frame.columns]
    columns = _gold_columns(request, names)
    others = [name for name in names if name not in columns]
    identifier = _column(keys.get("id"), ROW_IDS, others, request)
    text = keys.get("text")
    if isinstance(text, list):
        raise InputError("Pairs of texts are read from a corpus.", "Give --label, and not --gold.")
    text = _column(text, _INPUT_NAMES, others, request)
    gold = GoldRows(frame, columns, identifier, text, layout in (LINES, COLUMNS), account)
    if metadata := keys.get("metadata"):
        _join_metadata(gold, metadata["table"], request)
    _require_fields(gold, request)
    return gold


def _require_fields(gold: GoldRows, request: Request) -> None:
    """Refuse a group or unit that is not there, before a model has run for minutes."""
    known = [str(name) for name in gold.frame.columns if name != ONLY_VALUE]
    for name in filter(None, [*request.options.fields(request.groups), request.corpus.get("unit")]):
        if not known:
            remedy = "Give a table with a row for each line, as --metadata."
            raise InputError(f"Lines of text have no {name!r}.", remedy, file=request.source)
        require_name("column", name, known, file=request.source)


def _frame(
    files: list[SourceFile],
    layout: str | None,
    request: Request,
    wanted: Sequence[str] | None,
    account: Output,
) -> pd.DataFrame:
    keys, expected = request.corpus, [*_gold_names(request), *(wanted or ())[:2]]
    if layout == TABLE and len(files) == 1 and not expected[0].isdecimal():
        return read_frame(
            files[0],
            expected,
            wanted=wanted,
            more=request.possible_units,
            numeric=_numeric_columns(request),
            sheet=keys.get("sheet"),
            decimal=keys.get("decimal"),
        )
    if layout is None:
        records = read_texts(files, keys.get("format"), account)
        rows = [{**each.meta, "id": each.id, ONLY_VALUE: each.text} for each in records]
        return pd.DataFrame(
            rows, pd.Index([each.id for each in records], name="document"), dtype=object
        )
    lines: list[int] = []
    rows = []
    for file in files:
        for line, row in read_rows(file, layout, expected, keys.get("sheet")):
            lines.append(line or len(lines) + 1)
            inner = (row[key] for key in ("meta", "metadata") if isinstance(row.get(key), dict))
            rows.append(
                row | {name: cell for meta in inner for name, cell in as_meta(meta).items()}
            )
    while layout in (LINES, COLUMNS) and rows and not "".join(rows[-1].values()).strip():
        del rows[-1], lines[-1]
    if not rows:
        raise InputError("There is no text here.", file=request.source)
    return pd.DataFrame(rows, pd.Index(lines, name="line"), dtype=object)


def _numeric_columns(request: Request) -> list[str]:
    names = [request.probability] if request.probability else []
    if request.task.numeric and not (request.rename or request.fitting.rename):
        names += [*request.gold_columns, *(system.source for system in request.systems)]
    return [name for name in names if not find_name(name, request.options.fields(request.groups))]


def _gold_names(request: Request) -> list[str]:
    if named := list(request.gold_columns or filter(None, [request.corpus.get("label")])):
        return named
    return [ONLY_VALUE, "gold", *(LABEL_NAMES if request.task.has_labels else _REFERENCE_NAMES)]


def _gold_columns(request: Request, columns: Sequence[str]) -> list[str]:
    names = _gold_names(request)
    if names[0] != ONLY_VALUE:
        return [require_name("column", name, columns, file=request.source) for name in names]
    if column := find_any_name(names, columns):
        return [column]
    if all(name.isdecimal() for name in columns):
        raise InputError(
            f"The lines have {len(columns)} columns.",
            "Say which column holds the gold, as in --gold 2. If each line is one text, give "
            "--format lines.",
            file=request.source,
        )
    raise InputError(
        f"No column is called {names[2]!r}; the columns are {listing(columns)}.",
        "Say which one holds the gold, with --gold. With no header, give the column's number.",
        file=request.source,
    )


def _column(
    chosen: str | None, usual: Sequence[str], columns: Sequence[str], request: Request
) -> str | None:
    if chosen:
        return require_name("column", chosen, columns, file=request.source)
    return find_any_name(usual, columns)


def _join_metadata(gold: GoldRows, table: str, request: Request) -> None:
    """Add a table's columns: by id, by any other key, or else with a row for each line."""
    encoding, fields = request.corpus.get("encoding"), request.options.fields(request.groups)
    if gold.id:
        describer = Describer(Metadata(table=table), gold.account.ledger, encoding)
        records = [replace(record, text="") for record in gold.records(request.source)]
        for record in records:
            describer.describe(record, PurePosixPath(record.id))
        describer.report_unused()
        added = pd.DataFrame([record.meta for record in records], dtype=object)
    else:
        file = single_file(table, encoding)
        added = read_frame(file, list(filter(None, [*fields, request.corpus.get("unit")])))
        gold.account.notes += [auditing.about_file(file.path.name, each) for each in file.remarks]
        added = _beside_the_gold(added, gold, file)
    for name in added:
        if name not in (*gold.columns, gold.id, gold.text):
            gold.frame[find_name(name, gold.frame.columns) or name] = added[name].to_numpy()


def _beside_the_gold(added: pd.DataFrame, gold: GoldRows, file: SourceFile) -> pd.DataFrame:
    """Give a table of metadata one row for each of the gold's."""
    described = {str(name): list(map(as_text, added[name])) for name in added}
    try:
        key = Keys(described, gold.fields(), may_repeat=True).best()
    except InputError:
        remedy = "Call the column that they share `id` in both."
        raise file.error("It is unclear which row is for which text of the gold.", remedy) from None
    if key:
        if lacking := [
            name for name, row in zip(key.predicted_ids, key.gold_rows, strict=True) if row is None
        ]:
            sentence = (
                f"The metadata table has no row for {len(lacking):,} text(s): "
                f"{listing(lacking, 3)}."
            )
            gold.account.notes.append(Message("rows_without_metadata", sentence))
        return added.reset_index(drop=True).reindex(
            [-1 if row is None else row for row in key.gold_rows]
        )
    written = gold.cells.map(as_text).str.strip() != ""
    if len(added) == written.sum():
        return added.set_axis(gold.frame.index[written]).reindex(gold.frame.index)
    if len(added) != len(gold.frame):
        raise file.error(
            f"The table has {len(added):,} rows, and the gold has {len(gold.frame):,} lines.",
            "Give one row for each line, in their order, below a header.",
        )
    return added
