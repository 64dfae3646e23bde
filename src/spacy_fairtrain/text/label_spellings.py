"""Reading a language model's reply as the label or the number that it means."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from ..fields.dates import parse_date
from ..fields.values import (
    common_spellings,
    find_any_name,
    parse_numbers,
    spelling_key,
    split_labels,
)
from .replies import (
    ANSWER_KEYS,
    REMARK_KEYS,
    answer_lines,
    json_values,
    stated_in,
    unwrapped,
    without_reasoning,
)

NONE_OF_THEM = ("none", "-", "no label", "no labels", "none of the above", "[]")
"""What says that a text has none of several labels."""
BROKEN_OFF = "<reasoning without an answer>"
_NO_ANSWERS = re.compile(
    r"(n/?a|nan|null|none|unknown|unclear|unsure|uncertain|undetermined|not sure|no idea)$"
    r"|(i|i'm|sorry|cannot|can't|unable|error|refus(al|ed))\b"
)
# Between digits, and at either end, a mark has a meaning: 1-5 is not 15, nor is A- the grade A.
_JOINT = re.compile(r"(?<=[^\W\d_])[\s_/\\-]+(?=[^\W_])|(?<=\d)[\s_-]+(?=[^\W\d_])")
_AND = re.compile(r"[\s_]*&[\s_]*")
_QUALIFIER = re.compile(r"(?<=.)\(([^\W\d_][^()]*)\)$")
_IN_A_LIST = re.compile(r"[,，、]|\sand\s")
_USUAL_WORDS = 3
_LONGEST_DATE = len("30 September 1820")
_MOST_YEARS = 10


class LabelFolder:
    """Tells which of the known labels a reply means. Labels that differ are never taken for one."""

    def __init__(self, labels: Iterable[str]) -> None:
        self.labels = set(labels)
        self._most_words = max([_USUAL_WORDS, *(len(label.split()) for label in self.labels)])
        self._most_characters = 50 + 3 * max(map(len, self.labels), default=0)
        self._by_spelling = {spelling_key(label): label for label in sorted(self.labels)}
        self._by_letters: dict[str, list[str]] = {}
        for label in self._by_spelling.values():
            self._by_letters.setdefault(_letters(label), []).append(label)

    def one(self, reply: str) -> str | None:
        """Return the label that a reply gives. One that gives several gives none."""
        if label := self._spelt(reply):
            return label
        labels = set(filter(None, map(self._in_line, self._parts(reply))))
        return labels.pop() if len(labels) == 1 else None

    def several(self, reply: str) -> tuple[list[str], list[str]]:
        """Return the labels that a reply lists, and what else it lists in a label's place."""
        if label := self._spelt(reply):
            return [label], []
        cells = (cell for part in self._parts(reply) for cell in split_labels(part))
        items = [item for cell in cells for item in self._items(cell)]
        found = {item: self._in_line(item) for item in items}
        labels = list(dict.fromkeys(filter(None, found.values())))
        others = [bare(item) for item in items if not found[item] and not _says_none(item)]
        # Beside labels, a sentence is only the model's comment.
        return labels, [other for other in others if not labels or self.could_be_label(other)]

    def could_be_label(self, text: str) -> bool:
        """Tell a word that a model made up, or that the gold lacks, from a refusal or prose."""
        is_short = 0 < len(text.split()) <= self._most_words and not re.search(r"[:?<{]", text)
        return is_short and not _NO_ANSWERS.match(spelling_key(text))

    def _parts(self, reply: str) -> list[str]:
        """List what may be the answer. Sentences are read only where no label stands by itself."""

        def gives_label(part: str) -> bool:
            return any(map(self._in_line, self._items(part)))

        parts = _answer_parts(reply)
        if any(map(gives_label, parts)):
            return parts
        return list(filter(gives_label, map(stated_in, parts))) or parts

    def _items(self, line: str) -> list[str]:
        """Divide a line at its commas, if it is a list of labels and no sentence."""
        if not self._in_line(line):
            for form in reversed(list(unwrapped(line))):
                items = [item.strip() for item in _IN_A_LIST.split(form) if item.strip()]
                fits = [self._in_line(item) or self.could_be_label(bare(item)) for item in items]
                if all(fits) and any(map(self._in_line, items)):
                    return items
        return [line]

    def _in_line(self, line: str) -> str | None:
        for form in unwrapped(line):
            if label := self._spelt(form):
                return label
            if ":" in form and self._spelt(form.partition(":")[0]):  # a label is no preamble
                break
        return None

    def _spelt(self, text: str) -> str | None:
        if text in self.labels:
            return text
        if len(text) > self._most_characters:
            return None
        alike = self._by_letters.get(_letters(text), [])
        return self._by_spelling.get(spelling_key(text), alike[0] if len(alike) == 1 else None)


def bare(reply: str) -> str:
    """Return a reply's answer without its markup, or the reply if it has no single answer."""
    parts = _answer_parts(reply)
    return _innermost(parts[0]).strip() if len(parts) == 1 else reply.strip()


def labels_among(replies: Mapping[str, int], known: Collection[str], *, several: bool) -> list[str]:
    """List the further labels that replies give, each in its commonest plain spelling."""
    folder, counts = LabelFolder(known), Counter[str]()
    for reply, times in replies.items():
        if several:
            others = [item for other in folder.several(reply)[1] for item in other.split(",")]
        else:
            others = [] if folder.one(reply) else [bare(reply)]
        if all(map(folder.could_be_label, others)):
            counts.update(dict.fromkeys(map(str.strip, others), times))
    spellings, best = common_spellings(counts), dict[str, str]()
    for label, _ in counts.most_common():
        best.setdefault(_letters(label), spellings[label])
    return list(best.values())


def numbers_in(replies: Iterable[str], decimal: str | None) -> dict[str, float]:
    """Read the replies that give exactly one number, such as "**1820**" or "Year: c. 1820"."""
    distinct = set(replies)
    if len(plain := parse_numbers(distinct, decimal)) == len(distinct):
        return plain
    answers = {reply: list(map(_innermost, _answer_parts(reply))) for reply in distinct}
    numbers = parse_numbers({part for parts in answers.values() for part in parts}, decimal)
    for part in {part for parts in answers.values() for part in parts} - numbers.keys():
        date = parse_date(part) if len(part) <= _LONGEST_DATE else None
        if date and date.length <= _MOST_YEARS:
            numbers[part] = date.middle
    given = {
        reply: {numbers[part] for part in parts if part in numbers}
        for reply, parts in answers.items()
    }
    return {reply: values.pop() for reply, values in given.items() if len(values) == 1}


def _innermost(line: str) -> str:
    return [line, *unwrapped(line)][-1]


def _says_none(item: str) -> bool:
    return any(spelling_key(form) in NONE_OF_THEM for form in unwrapped(item))


def _letters(text: str) -> str:
    return _JOINT.sub("", _AND.sub(" and ", _QUALIFIER.sub(r" \1", spelling_key(text))))


def _answer_parts(reply: str) -> list[str]:
    """List the lines of a reply, or the values of its JSON, that may be its answer."""
    if (answer := without_reasoning(reply)) is None:
        return [BROKEN_OFF]
    values = json_values(answer)
    is_json = values and isinstance(values[-1], list | dict)
    return _texts_in(values[-1]) if is_json else answer_lines(answer)


def _texts_in(value: Any) -> list[str]:
    if isinstance(value, dict):
        if key := find_any_name(ANSWER_KEYS, map(str, value)):
            return _texts_in(value[key])
        if len(value) > 1 and all(isinstance(each, bool) for each in value.values()):
            return [str(label) for label, is_given in value.items() if is_given]
        return _texts_in([value[key] for key in value if str(key).lower() not in REMARK_KEYS])
    if isinstance(value, list | tuple):
        return [text for item in value for text in _texts_in(item)]
    return [] if value is None else [str(value)]
