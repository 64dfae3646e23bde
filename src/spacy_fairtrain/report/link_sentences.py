"""What can be said of a model's links and connections. Without links, the lists are empty."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from ..display.formatting import counted, number, with_interval
from ..errors import listing
from ..fields.bins import MISSING
from ..metrics import ALL
from .facts import Facts
from .subject import in_words

Row = Mapping[str, Any]

_BRACKETS = "brackets give 95% intervals"
_NOT_MEASURED = "How many connections are missed or false was not measured"


def linking(facts: Facts) -> dict[str, Any]:
    return dict(facts.scores.get("linking", {}))


def _is_number(value: float | None) -> bool:
    return value is not None and not math.isnan(value)


def _rates(facts: Facts) -> dict[str, Row]:
    """Return the overall rates that could be estimated, by metric."""
    return {
        row["metric"]: row
        for row in linking(facts).get("rates", [])
        if row["attribute"] == row["label"] == ALL and _is_number(row["value"])
    }


def percent(value: float, low: float | None = None, high: float | None = None) -> str:
    """Write a share. Its interval is rounded outward, and only none is 0% and only all 100%."""
    digits = 1 if 0 < value < 0.01 or 0.99 < value < 1 else 0
    text = f"{min(max(value, 0.001), 0.999) if digits else value:.{digits}%}"
    if low is None or high is None or math.isnan(low):
        return text
    return f"{text} [{math.floor(100 * low + 1e-9)}, {math.ceil(100 * high - 1e-9)}]"


def _percent(row: Row) -> str:
    return percent(row["value"], row["low"], row["high"])


def _score(row: Row) -> str:
    return with_interval(row["value"], row["low"], row["high"])


def scored_labels(facts: Facts) -> str:
    return in_words([row["label"] for row in linking(facts)["labels"] if row["is_scored"]])


def link_sentences(facts: Facts) -> list[str]:
    """Say how well names are linked, alone and from end to end."""
    rates, sentences = _rates(facts), []
    if row := rates.get("link_accuracy"):
        lookup = rates.get("lookup_accuracy")
        beside = f", against {_percent(lookup)} for looking the same words up" if lookup else ""
        sentences.append(
            f"Given the annotators' {scored_labels(facts)} names in held-out texts, the linker "
            f"chose the right entry, or rightly none, for {_percent(row)}{beside}."
        )
    if recall := rates.get("link_recall"):
        sentence = (
            f"From end to end, the model found and rightly linked {_percent(recall)} of the "
            f"{scored_labels(facts)} names that have an entry"
        )
        if precision := rates.get("link_precision"):
            lookup = rates.get("lookup_f1")
            beside = f", against {number(lookup['value'])} with the look-up" if lookup else ""
            sentence += (
                f", and {_percent(precision)} of its links were right (F-score "
                f"{_score(rates['link_f1'])}{beside})"
            )
        sentences.append(f"{sentence}.")
    return sentences


def group_sentences(facts: Facts) -> list[str]:
    """Say how well each group of named persons is linked, with the audit's own verdict."""
    ratios = facts.audit.ratios
    rows = ratios[(ratios["criterion"] == "link_recall") & (ratios["group"] != MISSING)]
    sentences = []
    for attribute, own in rows[rows["ratio"].notna()].groupby("attribute", sort=False):
        first = own.iloc[0]
        others = (
            f"{percent(row.value)} for {row.group} (ratio "
            f"{with_interval(row.ratio, row.low, row.high)}; verdict: {row.conclusion})"
            for row in own.itertuples()
        )
        sentences.append(
            f"By the {attribute}, the share of names found and rightly linked is "
            f"{in_words(list(others))}, against {percent(first['reference_value'])} for "
            f"{first['reference']}."
        )
    return sentences


def gold_link_sentences(facts: Facts) -> list[str]:
    """Say which held-out names could not be scored, and why."""
    if not (scores := linking(facts)):
        return []
    labels = scores["labels"]
    if not scores["has_predictions"]:
        return ["Linking was not scored, since the model gave no links."]
    if all(row["without_link"] == row["mentions"] for row in labels):
        return ["Linking was not scored, since no held-out name has a gold link."]
    sentences = [
        f"The linking of {row['label']} was not scored: {_lacking([row])} held-out names have no "
        "gold link to score by, and the others may be the easy ones."
        for row in labels
        if not row["is_scored"]
    ]
    scored = [row for row in labels if row["is_scored"]]
    if lacking := sum(row["without_link"] + row["no_entry"] for row in scored):
        sentence = (
            f"There is no gold link to score by for {_lacking(scored)} held-out "
            f"{scored_labels(facts)} names, which count as neither right nor wrong"
        )
        if alone := _rates(facts).get("link_accuracy"):
            worst = alone["value"] * (1 - lacking / sum(row["mentions"] for row in scored))
            sentence += (
                f"; were they all linked wrongly, linking alone would score about {percent(worst)}"
            )
        sentences.append(f"{sentence}.")
    if pointers := scores["no_entry"]:
        sentences.append(
            f"The register has no entry for {counted(sum(pointers.values()), 'link')} in the "
            f"held-out annotations, to {listing(pointers, 3)}."
        )
    return sentences


def _lacking(labels: Sequence[Row]) -> str:
    lacking = sum(row["without_link"] + row["no_entry"] for row in labels)
    return f"{lacking:,} of the {sum(row['mentions'] for row in labels):,}"


def link_advice(facts: Facts) -> list[str]:
    """Say how to get the figures that were refused."""
    scores = linking(facts)
    refused = [row for row in scores.get("labels", []) if not row["is_scored"]]
    if not refused or not scores["has_predictions"]:
        return []
    if sum(row["no_entry"] - row["without_link"] for row in refused) > 0:
        return ["To score them, add the missing entries to the register, or mend the pointers."]
    return ["To score them, link every name of the test set, as `fairtrain label` lets you."]


def connection_sentence(facts: Facts) -> str:
    """Give the shares of missed and of false connections, or say why there are none."""
    scores, rates = linking(facts), _rates(facts)
    if "connections" not in scores:
        return f"{_NOT_MEASURED}, since {_why_not(scores)}."
    within, places = scores["connections"]["within"], scores["connections"]["places"]
    missed, false = rates.get("connections_missed"), rates.get("connections_false")
    persons = "persons of the register" if scores["entries"] else "identified persons"
    if not missed:
        return f"{_NOT_MEASURED}, since no held-out {within} names two {persons}."
    setting = f"In {counted(places, within).replace(' ', ' held-out ', 1)}"
    if facts.folds:
        setting = f"In {len(facts.folds)}-fold cross-validation over {counted(places, within)}"
    if scores["is_weighted"]:
        setting += ", weighted to stand for the pool"
    made_up = f"{_percent(false)} of those that it gave were false" if false else "it gave none"
    has_interval = [_is_number(row["low"]) for row in (missed, false) if row]
    closing = _BRACKETS if all(has_interval) else "a share that rests on one unit has no interval"
    if any(has_interval) and not all(has_interval):
        closing = f"{_BRACKETS}, and {closing}"
    return (
        f"{setting}, the model missed {_percent(missed)} of the annotated connections, and "
        f"{made_up} (a connection is a pair of {persons} named in one {within}, counted once for "
        f"each such {within}; {closing}).{_at_worst(scores, false)}"
    )


def _at_worst(scores: Row, false: Row | None) -> str:
    worst = scores["connections"].get("false_at_worst")
    if not worst or (false and percent(worst) == percent(false["value"])):
        return ""
    return (
        " That leaves out the names that have no gold link to score by; were the model's "
        f"links for those all wrong, {percent(worst)} would be false."
    )


def _why_not(scores: Row) -> str:
    if not scores:
        return "that needs a register, and held-out names that are linked to it"
    if not (persons := [row for row in scores["labels"] if row["kind"] == "person"]):
        return "the register, or the held-out annotation, has no persons"
    if not scores["has_predictions"]:
        return "the model gave no links"
    return f"{_lacking(persons)} held-out names of persons have no gold link to score by"


def connection_cautions(facts: Facts) -> list[str]:
    """Say what the shares of missed and false connections are not."""
    scores = linking(facts)
    if "connections_missed" not in _rates(facts):
        return link_advice(facts)
    measured = scores["connections"]
    within, cautions = measured["within"], []
    if within != measured["network_within"]:
        cautions.append(
            "The network joins the persons of a whole document, but only parts of documents are "
            "held out, so its own error is not known. These figures hold for a network made with "
            "`network: {within: passage}`."
        )
    edges = (
        f"The shares of connections are not those of the network's distinct edges: an edge that "
        f"several {within}s attest is lost only if it is missed in all of them."
    )
    if not scores["is_weighted"]:
        distinct = measured["distinct"]
        edges += (
            f" The network of the scored {within}s alone lacks {distinct['missed']:,} of its "
            f"{distinct['gold']:,} annotated edges, and {distinct['false']:,} of the model's "
            f"{distinct['predicted']:,} are false."
        )
    return [
        *cautions,
        edges,
        "The error was not measured for persons who are not in the register, and does not apply "
        "to texts that people have annotated and linked.",
    ]


def _measured_connections(facts: Facts) -> list[str]:
    if "connections" not in (scores := linking(facts)):
        return []
    measured = scores["connections"]
    is_other = measured["within"] != measured["network_within"]
    unknown = "The error of connections within whole documents is not known."
    return [connection_sentence(facts), *([unknown] if is_other else [])]


def statement_sentences(facts: Facts) -> list[str]:
    return [
        *link_sentences(facts),
        *group_sentences(facts),
        *_measured_connections(facts),
        *gold_link_sentences(facts),
    ]


def terminal_lines(facts: Facts) -> list[str]:
    return [*statement_sentences(facts), *link_advice(facts)]


def method_sentences(facts: Facts) -> list[str]:
    if not (rates := _rates(facts)):
        return []
    sentences = [
        "From end to end, a link counted as right if its span overlapped an annotated name with "
        "the same entry, one to one, so that a slip in the boundary was no error. Names without a "
        "gold link were left out on both sides."
    ]
    if "lookup_f1" in rates:
        sentences.append(
            "The look-up took the entry to which the same words were most often linked in "
            "training, and else the only entry of that name."
        )
    return sentences


def share_sentences(counts: pd.DataFrame) -> list[str]:
    """Give each field's corrected shares over all texts, from `count_by_fields`."""
    overall = counts[counts["attribute"] == ALL]
    return [
        text
        for field, rows in overall.groupby("field", sort=False)
        for text in _shares(str(field), rows)
    ]


def are_as_annotated(rows: pd.DataFrame) -> bool:
    """Tell whether shares are people's own counts, with nothing estimated."""
    return bool(rows["share"].notna().any() and (rows["low"] == rows["high"]).all())


def _shares(field: str, rows: pd.DataFrame) -> Iterator[str]:
    opening = f"Of the mentions for which the register gives the {field}"
    known, raw = rows[rows["share"].notna()], rows[rows["raw_share"].notna()]
    uncorrected = in_words([f"{percent(x.raw_share)} {x.value}" for x in raw.itertuples()])
    if known.empty:
        if len(raw):
            yield f"{opening}, the model has {uncorrected}; these are {raw['note'].iloc[0]}."
    elif are_as_annotated(known):
        shares = in_words([f"{percent(x.share)} are {x.value}" for x in known.itertuples()])
        yield f"{opening}, {shares}, as annotated."
    else:
        shares = in_words(
            [
                f"{percent(x.share, x.share_low, x.share_high)} are {x.value}"
                for x in known.itertuples()
            ]
        )
        beside = f"; the model alone has {uncorrected}" if len(raw) else ""
        yield (
            f"{opening}, {shares}, corrected for missed and wrongly linked names "
            f"({_BRACKETS}{beside})."
        )
