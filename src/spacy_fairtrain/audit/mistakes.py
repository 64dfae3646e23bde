"""Every disagreement between the gold annotation and the model, as rows of errors.csv."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..bins import MISSING
from ..doc_data import meta_of
from ..tasks import Task
from ..tasks.mistakes import Mistake
from ..values import find_name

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
    mistakes = []
    for number, example in enumerate(examples, 1):
        meta = meta_of(example.reference)
        blank: Mistake = dict.fromkeys(COLUMNS, "")
        blank["document"] = example.reference.user_data.get("id", number)
        for name in groups:
            blank[GROUP_PREFIX + name] = meta.get(find_name(name, meta) or "") or MISSING
        mistakes += [blank | mistake for mistake in task.mistakes(example)]
    return sorted(mistakes, key=lambda mistake: -(mistake["confidence"] or 0))
