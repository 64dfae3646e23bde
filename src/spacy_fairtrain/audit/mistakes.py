"""Every disagreement between the gold annotation and the model, as rows of errors.csv."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..tasks import Task
from ..tasks.mistakes import Mistake
from .examples import metadata_column
from .groups import Options, make_groups

if TYPE_CHECKING:
    from spacy.training import Example

COLUMNS = (
    "document", "kind", "gold_label", "predicted_label", "confidence", "gold_text",
    "predicted_text", "gold_start", "gold_end", "predicted_start", "predicted_end", "context",
    "context_start",
)  # fmt: skip
GROUP_PREFIX = "group: "


def list_mistakes(
    examples: Sequence["Example"], task: Task, groups: Sequence[str]
) -> list[Mistake]:
    """List the mistakes with their document and groups, the most confident first."""
    docs = [example.reference for example in examples]
    columns = {name: metadata_column(docs, name) for name in groups}
    # Grouped as in the audit, so that the errors can be counted against its tables.
    attributes = make_groups(columns, None, Options(max_groups=len(docs)), [])
    mistakes = []
    for number, example in enumerate(examples, 1):
        blank: Mistake = dict.fromkeys(COLUMNS, "")
        blank["document"] = example.reference.user_data.get("id", number)
        for name, attribute in attributes.items():
            blank[GROUP_PREFIX + name] = attribute.names[attribute.codes[number - 1]]
        mistakes += [blank | mistake for mistake in task.mistakes(example)]
    return sorted(mistakes, key=lambda mistake: -(mistake["confidence"] or 0))
