"""What the steps print."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..audit.messages import what_is_clear
from ..config.corpus_file import SPLITS
from ..display.console import bullets, paragraph, table
from ..display.formatting import counted, number, with_interval
from ..errors import listing
from ..metrics import ALL, METRICS
from ..schema import VALUE_KEY
from .advice import Advice
from .facts import change_message
from .score_sentences import books_sentence

if TYPE_CHECKING:
    from ..active_learning.pool import Census

_MOST_ROWS = 30
_MOST_CHANGES = 10
Table = tuple[list[str], list[list[str]]]


def short_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    shown = table(header, rows[:_MOST_ROWS])
    return f"{shown}\n({len(rows) - _MOST_ROWS} more rows)" if len(rows) > _MOST_ROWS else shown


def conversion_totals(summary: Mapping[str, Any]) -> list[str]:
    """Say how large a corpus is, and what became of its annotations."""
    totals = summary["annotations"]
    items = counted(summary["documents"], summary.get("item", "document"))
    size = f"{items}, {summary['words']:,} tokens."
    if books := summary.get("books"):
        size += f"\n{paragraph(books_sentence(books))}"
    return [
        size,
        f"Annotations: {totals['read']:,} read = {totals['kept']:,} kept + {totals['repaired']:,} "
        f"repaired + {totals['left_out']:,} left out.",
    ]


def conversion_remarks(summary: Mapping[str, Any]) -> list[str]:
    """List the commonest changes that a conversion made, and its advice."""
    changes = summary["changes"]
    remarks = [change_message(change).text for change in changes[:_MOST_CHANGES]]
    if len(changes) > _MOST_CHANGES:
        remarks.append(f"{len(changes) - _MOST_CHANGES} more kinds of change are in ledger.csv.")
    if advice := summary.get("token_advice"):
        remarks.append(advice)
    for name in summary["bins"]:
        remarks.append(f"{name} has many values, and was put in bins. Choose others with `derive`.")
    if agreement := summary["agreement"]:
        remarks.append(
            f"Annotators' agreement on {agreement['documents']} document(s): "
            f"{agreement['measure']} {number(agreement['value'])}."
        )
    if summary["suggested_groups"]:
        remarks.append(
            "No `groups` are named. These fields could serve: "
            f"{listing(summary['suggested_groups'])}."
        )
    return remarks


def conversion_text(summary: Mapping[str, Any]) -> str:
    return "\n".join([*conversion_totals(summary), bullets(conversion_remarks(summary))]).rstrip()


def balance_rows(summary: Mapping[str, Any]) -> Table:
    items = "documents" if summary["measure"] == "words" else summary["measure"]
    amounts = {
        name: [summary["sizes"][split][key] for split in SPLITS]
        for name, key in (("units", "units"), (items, "documents"), ("words", "words"))
    }
    amounts |= {
        f"{row['attribute']} {row['value']}"[:80]: [row[split] for split in SPLITS]
        for row in summary["balance"]
    }
    rows = [
        [name, *(f"{n:,} ({n / max(1, sum(counts)):.0%})" for n in counts)]
        for name, counts in amounts.items()
    ]
    return [f"split by {summary['unit']}", *SPLITS], rows


def pool_remarks(census: "Census") -> list[str]:
    """List what reading a pool left out or noted, most often first."""
    return [
        change_message({"count": count, "kind": kind, "action": action, "reason": reason}).text
        for (kind, action, reason), count in census.remarks.most_common(_MOST_CHANGES)
    ]


def rounds_rows(rounds: Mapping[str, Any]) -> Table:
    score = METRICS[rounds["table"][0]["metric"]].words
    rows = [
        [
            str(row["round"] or "source"),
            f"{row['training_words']:,} + {row['test_words']:,}",
            with_interval(row["value"], row["low"], row["high"]),
            f"{number(row['worst'])} {row['worst_group']}".strip(),
        ]
        for row in rounds["table"]
    ]
    return ["round", "training + test words", f"{score} [95%]", "worst group"], rows


def rounds_text(rounds: Mapping[str, Any]) -> str:
    return f"{table(*rounds_rows(rounds))}\n{bullets([rounds['verdict'], rounds['advice']])}"


def findings_text(frame: pd.DataFrame) -> str:
    """Tabulate the first findings of a review."""
    rows = [
        [
            (row.text or row.proposed_text or row.context)[:30],
            row.kind.replace("_", " "),
            row.label[:16] or "–",
            row.proposed_label[:16] or "–",
        ]
        for row in frame.head(10).itertuples()
    ]
    return table(["most suspect", "kind", "annotated", "proposed"], rows)


def _whole(value: float) -> str:
    return "–" if pd.isna(value) else f"{value:,.0f}"


def comparison_rows(frame: pd.DataFrame) -> Table:
    """Tabulate models or systems. The first is the one that the others are compared with."""
    score, first = METRICS[frame["metric"].iloc[0]].words, frame["model"].iloc[0]
    costs = {"training_seconds": "train s", "words_per_second": "words/s"}
    costs = {column: title for column, title in costs.items() if column in frame}
    header = ["model", f"{score} [95%]", f"less {first} [95%]", "verdict", "worst group"]
    rows = [
        [
            row.model,
            with_interval(row.value, row.low, row.high, 3),
            with_interval(row.difference, row.difference_low, row.difference_high, 3),
            "" if row.model == first else row.clear_gap or "not clear",
            f"{number(row.worst_value)} {row.worst_group}".strip(),
            *(_whole(getattr(row, column)) for column in costs),
        ]
        for row in frame.itertuples()
    ]
    return [*header, *costs.values()], rows


def comparison_rule(frame: pd.DataFrame) -> str:
    seeds = int(frame["seeds"].min()) if "seeds" in frame else None
    return what_is_clear(len(frame) - 1, seeds).text


def comparison_text(frame: pd.DataFrame) -> str:
    """Lay out a comparison of models in two tables, since one would not fit."""
    header, rows = comparison_rows(frame)
    tables = [
        table([header[n] for n in part], [[row[n] for n in part] for row in rows])
        for part in ((0, 1, 2, 3), (0, *range(5, len(header)), 4))
    ]
    return "\n\n".join([*tables, paragraph(comparison_rule(frame))])


def advice_text(pieces: Sequence[Advice]) -> str:
    """Word advice with each command on a line of its own, so that it can be copied whole."""
    lines = []
    for text, commands in pieces:
        lines += [paragraph(text), *(f"  {command}" for command in commands)]
    return "\n".join(lines)


def curve_text(frame: pd.DataFrame) -> str:
    rows = [
        ["all texts" if attribute == ALL else f"{attribute} = {group}", *map(number, part["value"])]
        for (attribute, group), part in frame.groupby(["attribute", "group"], sort=False)
    ]
    sizes = [f"{n} units" for n in frame.drop_duplicates("share")["units"]]
    return short_table([f"dev {METRICS[frame['metric'].iloc[0]].words}", *sizes], rows)


def counts_rows(frame: pd.DataFrame) -> Table:
    """Tabulate each label's count in the whole corpus or, for numbers, the means by group."""
    overall = frame[frame["attribute"] == ALL]
    is_mean = overall["label"].tolist() == [VALUE_KEY]
    rows = []
    for row in (frame if is_mean else overall).itertuples():
        if is_mean:
            corrected = with_interval(row.corrected_rate, row.rate_low, row.rate_high)
            name = "mean" if row.attribute == ALL else f"{row.attribute} = {row.group}"
            rows.append([name, number(row.raw_rate), corrected])
        elif pd.isna(row.corrected):
            rows.append([row.label, f"{row.raw:,.0f}", "–"])
        else:
            corrected = f"{row.corrected:,.0f} [{row.low:,.0f}, {row.high:,.0f}]"
            rows.append([row.label, f"{row.raw:,.0f}", corrected])
    return ["label", "as the model counts", "corrected [95%]"], rows


def probe_text(frame: pd.DataFrame) -> str:
    rows = [
        [
            row.change + ("" if row.against == "original" else f", less {row.against}"),
            row.texts,
            with_interval(row.difference, row.low, row.high, 3),
            row.clear_gap or "not clear",
            with_interval(row.flipped, row.flipped_low, row.flipped_high),
        ]
        for row in frame.itertuples()
    ]
    header = ["change", "texts", "change in score [95%]", "verdict", "flipped [95%]"]
    return f"{table(header, rows)}\n{paragraph(what_is_clear(int((frame['texts'] > 0).sum())))}"


def mitigation_text(frame: pd.DataFrame) -> str:
    rows = [
        [
            f"{row.remedy}*" if row.chosen else row.remedy,
            with_interval(row.overall, row.overall_low, row.overall_high),
            number(row.worse),
            number(row.better),
            with_interval(row.ratio, row.ratio_low, row.ratio_high),
        ]
        for row in frame.itertuples()
    ]
    changes = [
        [
            row.remedy,
            with_interval(row.worse_change, row.worse_change_low, row.worse_change_high, 3),
            row.worse_clear_gap or "not clear",
            row.better_clear_gap or "not clear",
        ]
        for row in frame[1:].itertuples()
    ]
    scores = table(["remedy", "overall [95%]", "worse", "better", "worse/better [95%]"], rows)
    header = ["remedy", "worse group's change [95%]", "its verdict", "better group's"]
    return f"{scores}\n* chosen on dev\n\n{table(header, changes)}"
