"""Groups of gold spans, such as the gender of the person named. They have no false hits."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..fields.values import find_name, spelling_key
from ..messages import Message
from ..metrics import ALL
from ..schema import span_key
from ..tasks import Task
from ..tasks.counts import Block
from .groups import Coded, Options, coded, make_groups
from .stats.intervals import Array
from .stats.unit_counts import Items

if TYPE_CHECKING:
    from spacy.tokens import Span
    from spacy.training import Example

MentionGroup = Callable[["Span"], object] | str | Mapping[str, str]
"""A function of a gold span, the name of a span attribute, or a word list from word to group.

A function that gives None leaves the span out, and one that gives "" puts it among the missing.
"""


@dataclass(frozen=True)
class LinkedGroup:
    """A rule whose groups are also compared by how well their spans are linked."""

    group_of: Callable[["Span"], object]
    outcomes: Mapping[str, Callable[["Span"], bool]]
    """For each metric, whether a gold span counts as right."""

    def __call__(self, span: "Span") -> object:
        return self.group_of(span)


class MentionAttribute(NamedTuple):
    """An attribute whose items are gold spans, with counts of their own."""

    name: str
    groups: Coded
    items: Items
    blocks: list[Block]
    texts: Array
    """The number of the text that each span is in."""
    spans: list["Span"]


class _Mention(NamedTuple):
    example: int
    span: "Span"
    is_found: bool


def named_apart(
    rules: Mapping[str, MentionGroup], groups: Sequence[str]
) -> dict[str, MentionGroup]:
    """Rename a rule that has the name of a group of texts, as "gender" may, so that both show."""
    return {
        f"{name} of the mention" if name in groups else name: rule for name, rule in rules.items()
    }


def group_mentions(
    examples: Sequence["Example"],
    task: Task,
    rules: Mapping[str, MentionGroup],
    items: Items,
    options: Options,
    notes: list[Message],
) -> list[MentionAttribute]:
    """Sort the gold spans into groups by each rule."""
    if not rules:
        return []
    mentions = [
        _Mention(number, span, is_found)
        for number, example in enumerate(examples)
        for span, is_found in task.gold_mentions(example)
    ]
    attributes = []
    for name, rule in rules.items():
        if grouped := _with_groups(mentions, _as_function(rule)):
            attribute = _attribute(name, grouped, items, options, notes)
            if isinstance(rule, LinkedGroup):
                attribute.blocks[0] = _with_outcomes(attribute.blocks[0], attribute.spans, rule)
            attributes.append(attribute)
        else:
            notes.append(Message("no_mention_has_value", f"No gold span has a value for {name}."))
    return attributes


def _with_outcomes(block: Block, spans: Sequence["Span"], rule: LinkedGroup) -> Block:
    counts = {name: np.array(list(map(test, spans))) for name, test in rule.outcomes.items()}
    return block._replace(counts={**block.counts, **counts}, metrics=[*block.metrics, *counts])


def word_list_group(
    words: Mapping[str, str], labels: Sequence[str] = ()
) -> Callable[["Span"], str | None]:
    """Return a function that gives a span the group of its first listed word.

    A possessor, as in "the king's wife", is passed over.
    """
    groups = {spelling_key(word).rstrip("."): group for word, group in words.items()}

    def group_of(span: "Span") -> str | None:
        if labels and span.label_ not in labels:
            return None
        keys = [spelling_key(token.text).rstrip(".") for token in span]
        for position, key in enumerate(keys):
            is_possessor = "'s" in keys[position + 1 : -1][:3]
            if key in groups and not is_possessor:
                return groups[key]
        return ""

    return group_of


def _as_function(rule: MentionGroup) -> Callable[["Span"], object]:
    if isinstance(rule, str):
        return lambda span: _span_attribute(span, rule)
    return word_list_group(rule) if isinstance(rule, Mapping) else rule


def _span_attribute(span: "Span", name: str) -> object:
    if span.has_extension(name):
        value = span._.get(name)
        return "" if value is None else value
    stored = span.doc.user_data.get("span_attributes", {}).get(span_key(span), {})
    return stored.get(find_name(name, stored), "")


def _with_groups(
    mentions: Sequence[_Mention], group_of: Callable[["Span"], object]
) -> list[tuple[_Mention, object]]:
    """Pair mentions with their groups, for those labels of which any mention has a group."""
    pairs = [(mention, group_of(mention.span)) for mention in mentions]
    labels = {mention.span.label_ for mention, group in pairs if group not in (None, "")}
    return [
        (mention, group)
        for mention, group in pairs
        if group is not None and mention.span.label_ in labels
    ]


def _attribute(
    name: str,
    grouped: Sequence[tuple[_Mention, object]],
    items: Items,
    options: Options,
    notes: list[Message],
) -> MentionAttribute:
    mentions, values = zip(*grouped, strict=True)
    groups = make_groups({name: coded(values)}, None, Options(max_groups=options.max_groups), notes)
    labels = np.array([mention.span.label_ for mention in mentions])
    is_found = np.array([mention.is_found for mention in mentions])
    blocks = [Block(ALL, "span", {"tp": is_found, "fn": ~is_found}, ["recall"])]
    for label in sorted(set(labels.tolist())):
        cells = {"tp": (labels == label) & is_found, "fn": (labels == label) & ~is_found}
        blocks.append(Block(label, "span", cells, ["recall"]))
    owners = [mention.example for mention in mentions]
    units = None if items.units is None else items.units[owners]
    own_items = Items(np.ones(len(mentions)), units, items.sampling_of(owners))
    spans = [mention.span for mention in mentions]
    return MentionAttribute(name, groups[name], own_items, blocks, np.array(owners), spans)
