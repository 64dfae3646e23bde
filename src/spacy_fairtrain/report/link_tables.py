"""The tables on links, on connections, and on mentions by a field of the register."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from ..display.formatting import counted
from ..metrics import ALL
from . import link_sentences as sentences
from .elements import Cell, Data, Heading, Table, display_name, estimate_cell
from .facts import Facts

_LINKS = {
    "link_accuracy": "linking alone",
    "lookup_accuracy": "look-up alone",
    "link_recall": "recall",
    "link_precision": "precision",
    "link_f1": "F-score",
    "lookup_f1": "F-score with the look-up",
}
_CONNECTIONS = {"connections_missed": "share missed", "connections_false": "share false"}

Row = Mapping[str, Any]


class Section(NamedTuple):
    """What linking.html shows."""

    results: list[str]
    links: list[Table]
    connection_sentence: str
    cautions: list[str]
    connections: list[Table]


def linking_section(facts: Facts) -> Section | None:
    if not sentences.linking(facts):
        return None
    results = [
        *sentences.link_sentences(facts),
        *sentences.group_sentences(facts),
        *sentences.gold_link_sentences(facts),
        *sentences.link_advice(facts),
    ]
    cautions = [text for text in sentences.connection_cautions(facts) if text not in results]
    quotable = sentences.connection_sentence(facts)
    return Section(results, link_tables(facts), quotable, cautions, connection_tables(facts))


def link_tables(facts: Facts) -> list[Table]:
    """Make the table of all texts by label, and one by the texts' groups."""
    if not (rows := _rows(facts, _LINKS)):
        return []
    meaning = (
        "“Alone” is the share of the annotators' names that get the right entry, or rightly none. "
        "The other columns are from end to end: a name must be found, with any overlap, and given "
        "the right entry."
    )
    labels = sentences.scored_labels(facts)
    overall = [row | {"group": row["label"]} for row in rows if row["attribute"] == ALL]
    tables = [_table(facts, "Linking", f"Linking. {meaning}", "label", overall, _LINKS, labels)]
    if grouped := [row for row in rows if row["attribute"] != ALL]:
        caption = f"Linking of {labels} names, by group of texts. {meaning}"
        tables.append(_table(facts, "Linking by group", caption, "group", grouped, _LINKS))
    return tables


def connection_tables(facts: Facts) -> list[Table]:
    """Make the table of missed and false connections, by the texts' and the persons' groups."""
    rows = _rows(facts, _CONNECTIONS)
    if not any(row["denominator"] for row in rows):
        return []
    within = sentences.linking(facts)["connections"]["within"]
    caption = (
        "The share of the annotated connections that the model missed, and the share of its own "
        f"that were false. A connection is a pair of persons of the register named in one "
        f"{within}, counted once for each such {within}. Differences between these groups were "
        "not tested."
    )
    return [_table(facts, "Connections", caption, "group", rows, _CONNECTIONS, "all connections")]


def _rows(facts: Facts, metrics: Mapping[str, str]) -> list[dict[str, Any]]:
    """List the rates with NaN where JSON has null."""
    return [
        {key: math.nan if value is None else value for key, value in row.items()}
        for row in sentences.linking(facts).get("rates", [])
        if row["metric"] in metrics
    ]


def _table(
    facts: Facts,
    name: str,
    caption: str,
    title: str,
    rates: Sequence[Row],
    words: Mapping[str, str],
    total: str = "",
) -> Table:
    metrics = [metric for metric in words if any(row["metric"] == metric for row in rates)]
    attributes: dict[str, dict[str, dict[str, Row]]] = {}
    for row in rates:
        attributes.setdefault(row["attribute"], {}).setdefault(row["group"], {})[row["metric"]] = (
            row
        )
    rows: list[Sequence[Cell] | Heading] = []
    for attribute, groups in attributes.items():
        if attribute != ALL:
            rows.append(Heading(f"By {facts.subject.attribute(attribute)}"))
        for group, own in groups.items():
            first = Cell(total if group == ALL else display_name(group))
            rows.append([first, *(_rate_cell(own[metric]) for metric in metrics)])
    if sentences.linking(facts)["is_weighted"]:
        caption += " The counts are weighted to stand for the pool, and rounded."
    data = Data(list(rates[0]), [list(row.values()) for row in rates])
    return Table(name, caption, [title, *(words[metric] for metric in metrics)], rows, data)


def _rate_cell(row: Row) -> Cell:
    note = row["note"]
    if not math.isnan(row["value"]):
        counts = f"{row['numerator']:,.0f} of {row['denominator']:,.0f}"
        units = "" if note else counted(row["units"], "unit")  # the note says that it is one
        note = "; ".join(filter(None, [units if row["metric"].endswith("f1") else counts, note]))
    return estimate_cell(row["value"], row["low"], row["high"], note=note)


def share_tables(counts: pd.DataFrame) -> list[Table]:
    """Make a table for each field of the register, from `count_by_fields`."""
    tables = []
    for field, own in counts.groupby("field", sort=False):
        rows: list[Sequence[Cell] | Heading] = []
        for attribute, part in own.groupby("attribute", sort=False):
            if attribute != ALL:
                rows.append(Heading(f"By {attribute}"))
            for group, values in part.groupby("group", sort=False):
                first = Cell("all texts" if group == ALL else display_name(group))
                size = Cell(f"{values['documents'].iloc[0]:,.0f}")
                rows.append([first, size, *map(_share_cell, values.itertuples())])
        how = "corrected for missed and wrongly linked names, with 95% intervals"
        caption = (
            f"Mentions by the {field}, as shares of those for which the register gives it, "
            f"{'as annotated' if sentences.are_as_annotated(own) else how}."
        )
        header = ["group", "texts", *map(display_name, own["value"].unique())]
        data = Data.of(own.itertuples(), " ".join(own.columns))
        tables.append(Table(f"Mentions by the {field}", caption, header, rows, data))
    return tables


def _share_cell(row: Any) -> Cell:
    raw = "" if math.isnan(row.raw_share) else f"the model alone: {row.raw_share:.2f}"
    note = "; ".join(filter(None, [row.note, raw]))
    is_exact = row.share_low == row.share_high
    return estimate_cell(
        row.share, math.nan if is_exact else row.share_low, row.share_high, note=note
    )
