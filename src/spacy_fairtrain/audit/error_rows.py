"""Every disagreement between the gold annotation and the model, as rows of errors.csv."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..tasks import Task
from ..tasks.mistakes import Mistake
from .examples import metadata_column
from .groups import Options, make_groups
from .mentions import MentionAttribute, MentionGroup, group_mentions, named_apart
from .stats.unit_counts import Items

if TYPE_CHECKING:
    from spacy.training import Example

COLUMNS = (
    "document", "kind", "gold_label", "predicted_label", "confidence", "gold_text",
    "predicted_text", "gold_start", "gold_end", "predicted_start", "predicted_end", "context",
    "context_start",
)  # fmt: skip
GROUP_PREFIX = "group: "

_Place = tuple[int, object, object, object]
"""A text's position in the examples, and a gold span's start, end and label."""


def list_mistakes(
    examples: Sequence["Example"],
    task: Task,
    groups: Sequence[str],
    mention_groups: Mapping[str, MentionGroup] | None = None,
) -> list[Mistake]:
    """List the mistakes with their document and groups, the most confident first."""
    docs = [example.reference for example in examples]
    columns = {name: metadata_column(docs, name) for name in groups}
    # Grouped as in the audit, so that the errors can be counted against its tables.
    attributes = make_groups(columns, None, Options(max_groups=len(docs)), [])
    items, any_number = Items(np.ones(len(docs)), None), Options(max_groups=sum(map(len, docs)))
    rules = named_apart(mention_groups or {}, groups)
    of_mentions = {
        attribute.name: _groups_by_place(attribute)
        for attribute in group_mentions(examples, task, rules, items, any_number, [])
    }
    mistakes = []
    for position, example in enumerate(examples):
        blank: Mistake = dict.fromkeys(COLUMNS, "")
        blank["document"] = example.reference.user_data.get("id", position + 1)
        for name, attribute in attributes.items():
            blank[GROUP_PREFIX + name] = attribute.names[attribute.codes[position]]
        for mistake in task.mistakes(example):
            row = blank | mistake
            place = (position, row["gold_start"], row["gold_end"], row["gold_label"])
            for name, group_at in of_mentions.items():
                row[GROUP_PREFIX + name] = group_at.get(place, "")
            mistakes.append(row)
    return sorted(mistakes, key=lambda mistake: -(mistake["confidence"] or 0))


def _groups_by_place(attribute: MentionAttribute) -> dict[_Place, str]:
    group_at: dict[_Place, str] = {}
    for text, span, code in zip(
        attribute.texts.tolist(), attribute.spans, attribute.groups.codes, strict=True
    ):
        offset = span.doc.user_data.get("offset", 0)
        place = (text, offset + span.start_char, offset + span.end_char, span.label_)
        group_at[place] = attribute.groups.names[code]
    return group_at
