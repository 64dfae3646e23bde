"""The events that a run's files record, and the means to tell each in a sentence.

A sentence is given the events, and never the corpus file: a setting may have had no effect, or may
have changed since. An event that an earlier release did not record is not told.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...audit.headline import labels_left_out
from ...corpus.ledger import LEFT_OUT
from ...display.formatting import counted
from ...messages import Message
from ..facts import Facts
from ..link_sentences import method_sentences
from ..subject import in_words

_MOST_NAMED = 8
_TABLES = ("overall", "groups", "ratios", "adjusted", "trends")


class Sentence(NamedTuple):
    event: str
    text: str


class Events:
    """By names such as "split.given", all that happened. What did not happen has no entry."""

    def __init__(self, facts: Facts) -> None:
        conversion = facts.conversion or {}
        records: dict[str, Mapping[str, Any]] = {
            "about": _description(facts),
            "conversion": conversion,
            "source": conversion.get("source", {}),
            "pool": conversion.get("pool", {}),
            "left_out": _left_out(conversion.get("changes", [])),
            "split": (facts.split or {}) | _by_code(facts.split_messages),
            "folds": facts.scores.get("fold_design", {}),
            "training": facts.training or {},
            "scores": facts.scores,
            "audit": {name: getattr(facts.audit, name) for name in _TABLES}
            | _by_code(facts.audit.messages)
            | {"comparisons": facts.comparisons, "fails_baseline": facts.fails_baseline}
            | {"means_lack_labels": labels_left_out(facts.audit)},
        }
        self.recorded = {
            f"{record}.{key}": value
            for record, values in records.items()
            for key, value in values.items()
            if (len(value) if hasattr(value, "__len__") else value)
        }
        self.subject, self.task = facts.subject, facts.subject.task
        self.unit, self.band = facts.audit.unit, facts.audit.band
        self.item: str = conversion.get("item", "document" if conversion else "text")
        self.piece = self.item if self.task.keeps_texts_whole else "passage"
        """What one scored Doc is."""

    def __contains__(self, event: str) -> bool:
        return event in self.recorded

    def get(self, event: str, default: Any = None) -> Any:
        return self.recorded.get(event, default)

    def items(self, count: float) -> str:
        return counted(count, self.item)


def _description(facts: Facts) -> dict[str, Any]:
    """Gather what is told in the words of the user, or of another part of the report."""
    given = facts.corpus.model_dump(include={"title", "credit", "note"}) if facts.corpus else {}
    return given | {
        "task": facts.audit.task,
        "system": facts.system,
        "language_model": facts.language_model,
        "links": method_sentences(facts),
    }


def _left_out(changes: Sequence[Mapping[str, Any]]) -> dict[str, int]:
    counts: dict[str, int] = {}
    for change in (each for each in changes if each["action"] == LEFT_OUT):
        kind = "text" if change["kind"] in ("words", "page") else change["kind"]
        counts[kind] = counts.get(kind, 0) + change["count"]
    return counts


def _by_code(messages: Sequence[Message]) -> dict[str, list[str]]:
    texts: dict[str, list[str]] = {}
    for message in messages:
        texts.setdefault(message.code, []).append(message.text)
    return texts


Teller = Callable[[Any, Events], str]
"""From an event's value, and the other events, to its words. They may be empty."""


class Section:
    """A part of the methods: the events that it tells, in order."""

    def __init__(self) -> None:
        self.tellers: list[tuple[str, Teller]] = []

    def tells(self, event: str) -> Callable[[Teller], Teller]:
        def register(teller: Teller) -> Teller:
            self.tellers.append((event, teller))
            return teller

        return register

    def says(self, event: str, sentence: str) -> None:
        """Tell an event by a sentence that is always the same."""
        self.tells(event)(lambda *_: sentence)

    def quotes(self, *events: str) -> None:
        """Tell events by the messages that recorded them."""
        for event in events:
            self.tells(event)(lambda texts, _: " ".join(map(_for_a_paper, texts)))

    def sentences(self, events: Events) -> Iterator[Sentence]:
        for event, teller in self.tellers:
            if event in events and (text := teller(events.get(event), events)):
                yield Sentence(event, text)


def _for_a_paper(message: str) -> str:
    text = re.sub(r"^WARNING: | \(see --[^)]*\)| as asked", "", message)
    text = re.sub(r"(?<![\d,])(1 (?:\w+ )?\w+)\(s\)", r"\1", text).replace("(s)", "s")
    return text[:1].upper() + text[1:] + "." * (not text.endswith("."))


def quoted(names: Sequence[str]) -> str:
    """List names in quotation marks, and of many only the first."""
    shown = [f"“{name}”" for name in names]
    if len(shown) > _MOST_NAMED:
        shown[_MOST_NAMED - 1 :] = [f"{len(shown) - _MOST_NAMED + 1:,} others"]
    return in_words(shown)


def were(count: float) -> str:
    return "was" if count == 1 else "were"
