"""What every task says about itself, and what it does."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from ..errors import InputError
from ..messages import Message
from ..metrics import ALL
from ..schema import unknown_labels
from .annotations import Annotation, Copy, commonest_at_each_place, made_by_majority, pairwise_f
from .counts import Array, Counts
from .mistakes import Mistake

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span
    from spacy.training import Example

Level = Literal["span", "token", "text", "question"]
"""What an annotation is about: some words, each word, a whole text, or a question on a text."""

AS_IF_NOTHING_FOUND = (
    "are scored as if the system had found nothing in them. Recall counts their misses; "
    "precision is that of the other texts"
)


class CountErrors(NamedTuple):
    """How far a model's count of one label is off, with an entry for each held-out Doc."""

    residual: Array
    """The gold count less the predicted one."""
    noise: Array
    """The variance of the residual if errors were independent."""
    known: Array | bool
    """Whether the gold annotation says anything of this label."""


@dataclass(frozen=True, kw_only=True)
class Task(ABC):
    """A kind of annotation to learn. A subclass's fields are its settings, such as `matching`."""

    name: ClassVar[str]
    level: ClassVar[Level]
    exclusive: ClassVar[bool] = True
    """Whether a word or text has at most one annotation."""
    numeric: ClassVar[bool] = False
    """Whether an annotation's label is a number."""
    keeps_case: ClassVar[bool] = False
    """Whether labels that differ in letter case are different labels."""
    has_classes: ClassVar[bool] = False
    """Whether it puts whole texts in classes, each with a probability in `doc.cats`."""
    has_labels: ClassVar[bool] = True
    """False where the answers are free text."""
    is_trainable: ClassVar[bool] = True
    """False for a task whose outputs come from elsewhere, and are only audited here."""
    most_labels: ClassVar[int | None] = 500
    score_key: ClassVar[str]
    """The spaCy score by which training is judged."""
    headline_metric: ClassVar[str]
    """The one rate by which an audit sums up a model."""
    has_macro_average: ClassVar[bool] = False
    density_level: ClassVar[str | None] = None
    """The level of the counts whose rates mostly show how dense the annotations are."""
    errors_have_size: ClassVar[bool] = False
    """Whether errors are ranked by their size, and not by the model's confidence."""
    default_model: ClassVar[str]
    config_part: ClassVar[str]
    """The file in configs/tasks/ with the component that learns this task."""
    encoder_config_part: ClassVar[str | None] = None
    """The file to use in its place on top of a pretrained encoder."""
    baseline_words: ClassVar[str]
    """What the trivial baseline predicts."""
    exports: ClassVar[Collection[str]] = ()
    """The formats in which predictions can be handed out for correction."""
    has_rounds: ClassVar[bool] = False
    """Whether `suggest` and `review` can write batches for it."""
    annotations_word: ClassVar[str] = "labels"
    """What a message calls the annotations."""
    without_prediction_words: ClassVar[str] = "count as wrong"
    """What becomes of the texts for which a system gave nothing."""
    special_settings: ClassVar[Collection[str]] = ()
    """Which it takes of the corpus file's settings that make no sense for every task."""
    hub_head: ClassVar[str] = "TokenClassification"
    """The head that a Hugging Face model needs for it."""
    pairs: bool = False
    """Whether each text is a pair of texts."""

    @property
    def item(self) -> str:
        """The word for what one record of the corpus is."""
        return "pair" if self.pairs else "document"

    @property
    def kind_words(self) -> str:
        """The field's name for the task."""
        if self.level == "span":
            return "named-entity recognition" if self.exclusive else "span categorisation"
        if self.has_classes:
            return "classification" if self.exclusive else "multi-label classification"
        if self.level == "text":
            return self.name if self.has_labels else "text generation"
        return "tagging" if self.level == "token" else "question answering"

    @property
    def all_words(self) -> str:
        """The name of the scores that are for no single label."""
        return "all labels" if self.has_labels and not self.numeric else f"all {self.item}s"

    @property
    def keeps_texts_whole(self) -> bool:
        """Whether a text is one Doc and counts once, or is cut in passages and counts in words."""
        return self.level in ("text", "question")

    @property
    def shares_texts(self) -> bool:
        """Whether it is usual for several Docs to have a text in common."""
        return self.pairs

    @property
    def samples_books(self) -> bool:
        """Whether a very long text is kept only as a sample of its passages."""
        return False

    def takes(self, setting: str) -> bool:
        return setting in self.special_settings

    def with_settings(self, **settings: Any) -> Self:
        """Return this task with those of the settings that it has."""
        own = {field.name for field in fields(self)}
        return replace(self, **{name: value for name, value in settings.items() if name in own})

    def has_setting(self, name: str) -> bool:
        return any(field.name == name for field in fields(self))

    def require_matching(self, matching: str) -> None:
        if matching != "exact" and not self.has_setting("matching"):
            raise InputError(
                f"`matching` is for spans, and the task is {self.name}.", "Leave it out."
            )

    # Annotations on a Doc

    @abstractmethod
    def set_gold(self, doc: Doc, annotations: Sequence[Annotation], absent: Sequence[str]) -> None:
        """Put annotations on a Doc whose tokens fit them. `absent` are classes that it lacks."""

    @abstractmethod
    def annotations(self, doc: Doc) -> list[Annotation]:
        """List the annotations that a Doc has, or that a model gave it."""

    @abstractmethod
    def is_annotated(self, doc: Doc) -> bool:
        """Tell whether a gold Doc says anything on this task, even if that is "none"."""

    def labels(self, doc: Doc) -> list[str]:
        """List one label for each annotation on a Doc."""
        return [annotation.label for annotation in self.annotations(doc)]

    def strata(self, docs: Sequence[Doc]) -> list[list[str]]:
        """List for each Doc the labels that a split shares out evenly."""
        return [self.labels(doc) for doc in docs]

    def size(self, doc: Doc) -> int:
        """Return how much of a corpus a Doc is: one document, or its number of words."""
        return 1 if self.keeps_texts_whole else len(doc)

    def amount(self, score: float | None) -> float:
        """Return what one annotation with this score adds to its label's count in a corpus."""
        return 1

    # Annotations on a text

    def is_answered(self, annotations: Sequence[Annotation], *, was_asked: bool) -> bool:
        """Tell whether a text's annotations say anything, as even none do where none is right."""
        return bool(annotations) or (was_asked and not self.exclusive)

    def trim(self, annotation: Annotation, text: str) -> bool:
        """Take the white space off an annotation's edges, and tell whether anything is left."""
        words = text[annotation.start : annotation.end]
        if (trimmed := words.strip()) and trimmed != words:
            annotation.start += len(words) - len(words.lstrip())
            annotation.end = annotation.start + len(trimmed)
            annotation.repairs.append("whitespace was trimmed from the span's edge")
        return bool(trimmed)

    def tokens_of(self, annotations: Sequence[Annotation]) -> list[tuple[int, int]] | None:
        """Return the tokens that annotations dictate, or None if any tokenizer will do."""
        return None

    def as_json(self, annotations: Sequence[Annotation], text: str) -> dict[str, Any]:
        """Return the keys under which predictions.jsonl has a model's annotations of a text."""
        return {"prediction": annotations[0].quote}

    # Several annotators

    def merge(self, copies: Sequence[Copy]) -> list[Annotation]:
        """Choose the annotations that stand when several people annotated one text."""
        if self.exclusive and self.level != "span":
            return commonest_at_each_place(copies)
        return made_by_majority(copies)

    def agreement(self, documents: Sequence[Sequence[Copy]]) -> tuple[str, float | None]:
        """Return the name and value of a measure of how far the annotators agree."""
        return "pairwise F", pairwise_f(documents)

    # Scoring

    @abstractmethod
    def count(self, examples: Sequence[Example], known: Sequence[Collection[str]] = ()) -> Counts:
        """Count hits and errors for each example and label. The first block covers all labels.

        `known` gives, for each example, the names that its model saw in training.
        """

    @abstractmethod
    def mistakes(self, example: Example) -> Iterator[Mistake]:
        """Yield each disagreement between the gold annotation and the prediction."""

    @abstractmethod
    def baseline(self, train: Sequence[Doc]) -> Callable[[Doc], None]:
        """Return a function that puts on a Doc the trivial prediction that a model must beat."""

    @abstractmethod
    def spacy_scores(self, examples: Sequence[Example], **options: Any) -> dict[str, Any]:
        """Return the scores that spaCy's own component for this task reports.

        Unlike spaCy's, they allow for sampling weights, as an audit does.
        """

    def flips(self, before: Sequence[Example], after: Sequence[Example]) -> list[tuple[int, int]]:
        """Count, for each text, the predictions that a change to it altered, and all of them."""

        def labels(example: Example) -> list[str]:
            unknown = unknown_labels(example.reference)
            return [label for label in self.labels(example.predicted) if label not in unknown]

        pairs = zip(map(labels, before), map(labels, after), strict=True)
        return [(int(old != new), 1) for old, new in pairs]

    def count_errors(self, examples: Sequence[Example]) -> dict[str, CountErrors]:
        """Measure for each label how far the model's count is from the gold one."""
        errors = {}
        for block in self.count(examples).blocks:
            if block.label != ALL and "recall" in block.metrics:
                cells = {name: values.astype(float) for name, values in block.counts.items()}
                known = sum(cells.values()) > 0 if self.has_classes else True
                missed, false = cells["fn"], cells["fp"]
                errors[block.label] = CountErrors(missed - false, missed + false, known)
        unknown = [unknown_labels(example.reference) for example in examples]
        zeros = np.zeros(len(examples))
        for label in sorted({label for labels in unknown for label in labels}):
            own = errors.get(label, CountErrors(zeros, zeros, known=True))
            is_offered = np.array([label not in labels for labels in unknown])
            errors[label] = own._replace(known=own.known & is_offered)
        return errors

    def check_predictions(self, examples: Sequence[Example]) -> list[Message]:
        """Refuse predictions that cannot be meant, and return what an audit should say of them."""
        return []

    def names(self, docs: Sequence[Doc]) -> set[str]:
        """Collect the annotated words, for recall on names that were seen in training."""
        return set()

    def gold_mentions(self, example: Example) -> list[tuple[Span, bool]]:
        """List each gold span, and whether it was found, for groups of mentions."""
        raise InputError(f"Groups of mentions need spans, and the task is {self.name}.")

    def label_studio_results(self, annotations: Sequence[Annotation]) -> list[dict[str, Any]]:
        """Return the `type` and `value` of each result by which Label Studio shows annotations."""
        raise NotImplementedError


class WholeTexts(Task):
    """A task whose annotations are about a whole text, and have no place in it."""

    level = "text"
    special_settings = ("mask_names", "pairs", "paratext")
    hub_head = "SequenceClassification"

    @property
    def samples_books(self) -> bool:
        return not self.pairs

    def trim(self, annotation: Annotation, text: str) -> bool:
        return True
