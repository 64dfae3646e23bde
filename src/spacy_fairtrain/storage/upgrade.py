"""Reading the JSON summaries of any release in today's form.

Earlier releases stored messages as bare sentences. Only this module may recognise one by its words.
"""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..messages import RERUN, Command, Message
from .files import read_json

_CODE_BY_OPENING = {
    "Leak": "leak",
    "The given split has [0-9]": "shared_units_left_out",
    r"[\d,]+ text\(s\) or passage\(s\) are in no set": "copies_left_out",
    "With only": "runs_as_units",
    "No unit is named": "documents_as_units",
    "A span counts as found if it overlaps": "overlap_counts",
}
_LATER_RATIO_COLUMNS = {"clear_gap": "", "alpha": None, "adjusted_for": ""}
_KEY_COLUMNS = ["attribute", "label", "metric", "level"]
_TREND_COLUMNS = [*_KEY_COLUMNS, "slope", "low", "high", "clear_gap", "alpha"]


def read_metrics(folder: Path) -> dict[str, Any]:
    metrics: dict[str, Any] = read_json(folder / "metrics.json")
    audit = metrics["fairness"]
    _add_messages(audit, audit["notes"])
    for finding in audit["findings"]:
        finding.setdefault("cites_band", " the band" in finding["text"])
    if "adjusted" not in audit:
        columns = audit["columns"]
        columns["ratios"] += _LATER_RATIO_COLUMNS
        columns |= {"adjusted": columns["ratios"], "trends": _TREND_COLUMNS}
        columns["trend_points"] = ["attribute"]
        audit["ratios"] = [row | _LATER_RATIO_COLUMNS for row in audit["ratios"]]
        audit |= {"adjusted": [], "trends": [], "trend_points": []}
    if rounds := metrics.get("rounds"):
        _add_messages(rounds, re.split(" (?=The score is least certain)", rounds["advice"]))
    return metrics


def read_split(folder: Path) -> dict[str, Any]:
    split: dict[str, Any] = read_json(folder / "split.json")
    _add_messages(split, split["notes"])
    return split


def read_conversion(folder: Path) -> dict[str, Any]:
    conversion: dict[str, Any] = read_json(folder / "conversion.json")
    reasons = (change["reason"] for change in conversion["changes"])
    conversion.setdefault("reviewed", any(reason.startswith("a review") for reason in reasons))
    return conversion


def read_training(folder: Path) -> dict[str, Any]:
    training: dict[str, Any] = read_json(folder / "training.json")
    training["augmenter"] = training.get("augmenter") or training["settings"]["augment"]
    return training


def _add_messages(stored: dict[str, Any], sentences: list[str]) -> None:
    if "messages" not in stored:
        stored["messages"] = [asdict(_message(sentence)) for sentence in sentences]


def _message(sentence: str) -> Message:
    codes = (code for opening, code in _CODE_BY_OPENING.items() if re.match(opening, sentence))
    is_warning = sentence.startswith(("WARNING", "Leak", "With only"))
    code, command = next(codes, "unknown"), _command(sentence)
    return Message(code, sentence, "warning" if is_warning else "info", command)


def _command(sentence: str) -> Command | None:
    if focus := re.search(r'`--vars\.focus "?(.+?)"?`', sentence):
        return Command("suggest", focus[1])
    if "`suggest`" in sentence:
        return Command("suggest") if "as it is" in sentence else None
    if "`crossval`" in sentence:
        return Command("crossval")
    return RERUN if re.search(r"`[a-z_.]+`", sentence) else None
