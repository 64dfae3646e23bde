"""The corpus file: all that a user says about one corpus."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    PrivateAttr,
    StringConstraints,
    Tag,
    field_validator,
    model_validator,
)

from ..errors import NewerFormatError, unknown
from ..fields.values import spelling_key, tidy
from ..models import all_model_kinds
from ..storage.sources import single_file
from ..tasks import Task, get_task
from ..tasks.spans import Spans
from .language_model import LanguageModelSettings
from .network import Network
from .validation import Section, json_or_text, parse_yaml
from .validation import validated as validated

FORMAT_VERSION = 1
SPLITS = ("train", "dev", "test")
UNCHECKED = "unchecked"
NO_UNIT = "none"
LANGUAGE_MODEL = "language_model"
"""The entry of `start` that stands for the section of this name."""
REGISTER = "register"
"""The entry of `start` that stands for the names in the register."""
_OF_THOSE_NAMED = re.compile(".+ of the (person|place|organisation) named")
Names = Annotated[
    list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]


def _as_paths(value: Any) -> Any:
    paths = value if isinstance(value, list | tuple) else [value]
    return [str(path) if isinstance(path, Path) else path for path in paths]


Paths = Annotated[list[str], BeforeValidator(_as_paths)]


def _one_or_two(columns: str | list[str]) -> str | list[str]:
    if isinstance(columns, str):
        return columns
    if len(columns) == 1:
        return columns[0]
    if len(columns) != 2 or spelling_key(columns[0]) == spelling_key(columns[1]):
        raise ValueError("Name one column, or two different ones for pairs of texts.")
    return columns


TextColumns = Annotated[str | list[str], AfterValidator(_one_or_two)]
Share = Annotated[float, Field(gt=0, lt=1)]


class Download(Section):
    repository: str
    commit: str = Field(pattern="^[0-9a-f]{40}$")
    folder: str = Field(pattern=r"^\w[\w.-]*$")
    checksums: str
    archive: bool = False


class Metadata(Section):
    table: str | None = None
    sheet: str | None = None
    key: str | None = None
    match: str | None = None
    filename: str | None = None
    header: dict[str, str] = {}

    @field_validator("filename")
    @classmethod
    def _has_named_groups(cls, pattern: str | None) -> str | None:
        try:
            if pattern is not None and not re.compile(pattern).groupindex:
                raise ValueError(r"It needs a named part, as in (?P<year>\d{4}).")
        except re.error as error:
            raise ValueError(f"It is no regular expression: {error}.") from None
        return pattern


class Derived(Section):
    source: str = Field(alias="from")
    map: dict[str, str | None] = {}
    bins: float | list[float] | None = None


class MentionGroups(Section):
    words: str | None = None
    attribute: str | None = None
    labels: Names = []

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.words is None) == (self.attribute is None):
            raise ValueError("Give either `words` or `attribute`.")
        return self


class Split(Section):
    train: Share = 0.7
    dev: Share = 0.1
    test: Share = 0.2
    column: str | None = None
    near_copies: Literal["together", "ignore"] = "together"
    shared_units: Literal["keep", "leave_out"] | None = None
    fresh_start: int = Field(default=0, ge=0)

    @property
    def shares(self) -> list[float]:
        return [self.train, self.dev, self.test]

    @property
    def seeks_near_copies(self) -> bool:
        return self.near_copies == "together"

    def seed_for(self, seed: int) -> int:
        """Return the seed itself or, after a fresh start, one that no other start has."""
        return seed + 2**31 * self.fresh_start

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        if abs(self.train + self.dev + self.test - 1) > 1e-6:
            raise ValueError("The shares of train, dev and test must add up to 1.")
        return self


class Changes(Section):
    """The changes to a text that `probe` tries and that training can add."""

    names: str | None = None
    pairs: str | None = None
    ocr: float = Field(default=0, ge=0, le=1)
    old_spelling: float = Field(default=0, ge=0, le=1)


class Training(Section):
    model: str | None = None
    config: str | None = None
    encoder: str | None = None
    representation: Literal["tfidf", "counts", "vectors", "frequent_words"] = "tfidf"
    most_frequent: int = Field(default=500, ge=1, le=10_000)
    mask_names: bool = False
    vectors: str | None = None
    learner: Literal["logistic", "svm", "forest", "mlp"] = "logistic"
    select: Literal["score", "dev_loss", "worst_group"] = "score"
    epochs: float | None = Field(default=None, gt=0)
    oversample: Names = []
    augment: Changes = Changes()
    overrides: dict[str, Any] = {}

    @field_validator("model")
    @classmethod
    def _known_model(cls, name: str) -> str:
        if name not in all_model_kinds():
            raise unknown("model", name, all_model_kinds())
        return name

    @field_validator("overrides")
    @classmethod
    def _typed_like_spacy(cls, overrides: dict[str, Any]) -> dict[str, Any]:
        return {key: json_or_text(value) for key, value in overrides.items()}


class Mitigate(Section):
    attribute: str | None = None
    criterion: Literal[
        "equal_opportunity", "predictive_equality", "statistical_parity", "predictive_parity"
    ] = "equal_opportunity"
    augment: Changes = Changes(ocr=0.15)


class Annotate(Section):
    """How to read the unannotated corpus, where that differs, and what to ask of it."""

    format: str | None = None
    encoding: str | None = None
    text: TextColumns | None = None
    id: str | None = None
    sheet: str | None = None
    reading: Literal["editor", "source"] | None = None
    divide_at: str | None = None
    metadata: Metadata | None = None
    questions: Names = []
    formulas: Names = []
    width: float | None = None


class Rounds(Section):
    """What the batches of `suggest` offer."""

    labels: Names = []
    names: str | None = None
    test_share: float = Field(default=0.3, ge=0, le=1)

    @field_validator("labels")
    @classmethod
    def _one_label_each(cls, labels: list[str]) -> list[str]:
        if len(labels) == 1:  # typed without brackets: PER, LOC
            labels = labels[0].split(",")
        labels = [tidy(label) for label in labels if tidy(label)]
        if len(set(map(spelling_key, labels))) < len(labels):
            raise ValueError("It names one label twice.")
        return labels


class Entry(Section):
    """What the codebook says of one label."""

    description: str = ""
    spellings: Names = []
    examples: Names = []


def _with_whole_entries(codebook: Any) -> Any:
    if isinstance(codebook, str | Path):
        return str(codebook)
    if not isinstance(codebook, dict):
        raise ValueError("Give a table's path, or each label with its description: {PER: A person}")
    for label, entry in codebook.items():
        if entry is None:  # as YAML reads what follows the comma in {PER: A man, or a woman}
            raise ValueError(
                f"{label!r} has no description. Put quotes around one that has a comma, and "
                "write '' for none."
            )
    return {
        label: {"description": entry} if isinstance(entry, str) else entry
        for label, entry in codebook.items()
    }


Codebook = Annotated[
    Annotated[str, Tag("(table)")] | Annotated[dict[str, Entry], Tag("(entries)")],
    Discriminator(lambda value: "(table)" if isinstance(value, str) else "(entries)"),
    BeforeValidator(_with_whole_entries),
]


class Reading(Section):
    """The keys that decide what the converted corpus holds."""

    source: Names | dict[Literal["train", "dev", "test"], Names] = []
    unchecked: Names = []
    pool: Names = []
    register_files: Paths = Field(default=[], alias="register")  # classes have a `register`
    task: Annotated[str, StringConstraints(to_lower=True)]
    lang: str = "xx"
    tokens: Literal["language", "fine"] = "language"
    format: str | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    text: TextColumns | None = None
    question: str | None = None
    label: str | None = None
    id: str | None = None
    sheet: str | None = None
    layer: str | None = None
    offsets: Literal["characters", "utf16", "crlf", "utf16-crlf"] | None = None
    elements: Names = []
    reading: Literal["editor", "source"] = "editor"
    divide_at: str | None = None
    paratext: Literal["keep", "leave_out"] = "keep"
    labels: dict[str, str | None] = {}
    metadata: Metadata = Metadata()
    derive: dict[str, Derived] = {}
    only: dict[str, Names] = {}
    unit: str | None = None
    groups: Names = []
    passage_characters: int = Field(default=800, ge=20, le=500_000)
    empty_texts: Literal["keep", "leave_out"] | None = None
    unfinished_texts: Literal["keep", "leave_out"] | None = None

    @model_validator(mode="after")
    def _suits_the_task(self) -> Self:
        if not (self.source or self.unchecked or self.pool):
            raise ValueError("`source` is missing. For texts with no annotation, give a `pool`.")
        task = self.task_kind
        if self.paratext == "leave_out" and not task.takes("paratext"):
            raise ValueError(f"`paratext` is for whole texts, and the task is {self.task}.")
        if self.register_files and not isinstance(task, Spans):
            raise ValueError(f"A `register` is for names, and the task is {self.task}.")
        if self.question and not task.takes("question"):
            raise ValueError(f"`question` is for the task qa, and the task is {self.task}.")
        if task.pairs and not task.takes("pairs"):
            raise ValueError(f"Pairs of texts get classes or numbers, and the task is {self.task}.")
        if task.pairs and self.pool:
            raise ValueError("A `pool` is for single texts, and `text` names a pair.")
        if task.pairs and self.paratext == "leave_out":
            raise ValueError("`paratext` is for single texts, and `text` names a pair.")
        return self

    @field_validator("unit")
    @classmethod
    def _none_is_no_field(cls, name: str) -> str | None:
        return None if spelling_key(name) == NO_UNIT else name

    @property
    def has_decided_on_a_unit(self) -> bool:
        """Whether `unit` is given, even as `none`."""
        return "unit" in self.model_fields_set

    @field_validator("task")
    @classmethod
    def _known_task(cls, name: str) -> str:
        if not get_task(name).is_trainable:
            raise ValueError(
                f"No model can be trained for {name}. `fairtrain audit --task {name}` scores a "
                "system's outputs."
            )
        return get_task(name).name

    @property
    def task_kind(self) -> Task:
        """The task that `task` names."""
        return get_task(self.task).with_settings(pairs=isinstance(self.text, list))

    @property
    def text_columns(self) -> tuple[str | None, str | None]:
        """The column of the text and, for pairs, that of the second text."""
        return (self.text[0], self.text[1]) if isinstance(self.text, list) else (self.text, None)

    def sources(self) -> list[tuple[str, str]]:
        """List each annotated path, with the split that it is given for, or with UNCHECKED."""
        by_split = self.source.items() if isinstance(self.source, dict) else [("", self.source)]
        checked = [(path, split) for split, paths in by_split for path in paths]
        return checked + [(path, UNCHECKED) for path in self.unchecked]


class CorpusFile(Reading):
    version: int = Field(default=FORMAT_VERSION, ge=1, le=FORMAT_VERSION)
    title: str = ""
    credit: str = ""
    licence: str = ""
    note: str = ""
    outcome: str = ""
    download: Download | None = None
    labelled_by: Literal["people"] | None = None
    split: Split = Split()
    intersections: list[list[str]] = []
    reference: dict[str, str] = {}
    group_titles: dict[str, str] = {}
    trends: Names = []
    adjust_for: Names = []
    mention_groups: dict[str, MentionGroups] = {}
    positive: str | None = None
    person_labels: Names = []
    matching: Literal["exact", "overlap"] = "exact"
    epsilon: Share = 0.8
    max_groups: int = Field(default=50, ge=2)
    training: Training = Training()
    models: dict[Annotated[str, Field(pattern=r"^\w[\w.-]*$")], Training] = {}
    probe: Changes = Changes(ocr=0.05)
    mitigate: Mitigate = Mitigate()
    annotate: Annotate = Annotate()
    network: Network = Network()
    rounds: Rounds = Rounds()
    codebook: Codebook = {}
    language_model: LanguageModelSettings | None = None
    start: Names = []
    start_labels: dict[str, str | None] = {}
    _name: str = PrivateAttr("")
    """The file's name without its suffix, or "" for settings that come from no file."""

    @property
    def rounds_folder(self) -> Path | None:
        """Where the project keeps this corpus's batches and their answers."""
        return Path("rounds") / self._name if self._name else None

    @property
    def split_history(self) -> Path | None:
        """Where the project remembers which set each unit is in."""
        return Path("splits") / f"{self._name}.json" if self._name else None

    @property
    def task_kind(self) -> Task:
        """The task that `task` names, with the settings by which it is scored."""
        return super().task_kind.with_settings(
            matching=self.matching, person_labels=self.person_labels
        )

    def changed(self, **keys: Any) -> "CorpusFile":
        """Return these settings with other values for the keys that are not None."""
        changes = {key: value for key, value in keys.items() if value is not None}
        given = self.model_dump(by_alias=True, exclude_unset=True)
        if self.has_decided_on_a_unit:
            given["unit"] = self.unit or NO_UNIT
        settings = validated(CorpusFile, given | changes)
        settings._name = self._name
        return settings

    @field_validator("start")
    @classmethod
    def _none_is_no_start(cls, entries: list[str]) -> list[str]:
        entries = list(dict.fromkeys(entry.strip() for entry in entries))
        if not any(spelling_key(entry) in ("", "none") for entry in entries):
            return entries
        if len(entries) > 1:
            raise ValueError("Give either `none` or the names of models and lists.")
        return []

    @model_validator(mode="after")
    def _suits_a_start(self) -> Self:
        asks_for_classes = self.task_kind.has_classes and self.start == [LANGUAGE_MODEL]
        if asks_for_classes and self.start_labels:
            raise ValueError("`start_labels` are for spans. The language model is given your own.")
        if self.start and not (isinstance(self.task_kind, Spans) or asks_for_classes):
            raise ValueError(f"The model under `start` finds spans, and the task is {self.task}.")
        if REGISTER in self.start and not self.register_files:
            raise ValueError("`start` names the register, and there is no `register`.")
        if self.start_labels and not (self.start or self.register_files):
            raise ValueError("`start_labels` are for the model under `start`, and there is none.")
        return self

    @model_validator(mode="after")
    def _has_labels_to_describe(self) -> Self:
        task = self.task_kind
        if self.codebook and (task.numeric or not task.has_labels):
            raise ValueError(f"A `codebook` describes labels, and the task {task.name} has none.")
        return self

    @model_validator(mode="after")
    def _suits_rounds(self) -> Self:
        task = self.task_kind
        if self.pool and not task.has_rounds:
            raise ValueError(f"A `pool` is for spans and classes, and the task is {task.name}.")
        if self.rounds.names and not task.takes("rounds.names"):
            raise ValueError(f"A list of `names` suggests spans, and the task is {task.name}.")
        if self.pool and not self.source and self.split.column:
            raise ValueError("`split.column` divides a `source`. A pool's test units are drawn.")
        return self

    @model_validator(mode="after")
    def _suits_questions_and_pairs(self) -> Self:
        task = self.task_kind
        if self.annotate.text and isinstance(self.annotate.text, list) != task.pairs:
            raise ValueError("`annotate.text` must name as many columns as `text` does.")
        if self.annotate.questions and not task.takes("question"):
            raise ValueError(f"`annotate.questions` is for qa, and the task is {task.name}.")
        trainings = (self.training, *self.models.values())
        changes = (self.probe, self.mitigate.augment, *(each.augment for each in trainings))
        if task.takes("question") and any(each.names or each.pairs for each in changes):
            raise ValueError(
                "Swapping `names` or `pairs` of words would leave a question asking about someone "
                "whom the text no longer names. For qa, use `ocr` or `old_spelling`."
            )
        return self

    @model_validator(mode="after")
    def _refers_to_groups(self) -> Self:
        crossed = [" × ".join(names) for names in self.intersections]
        attributes = (*self.groups, *self.mention_groups, *crossed)
        for name in (*self.reference, *self.group_titles):
            of_register = self.register_files and _OF_THOSE_NAMED.fullmatch(name)
            if name not in attributes and not of_register:  # the audit checks those
                raise unknown("group attribute", name, attributes)
        named = [name for names in self.intersections for name in names]
        for name in filter(None, [*named, self.mitigate.attribute]):
            if name not in self.groups:
                raise unknown("group attribute", name, self.groups)
        return self


def load_corpus_file(path: Path) -> CorpusFile:
    text = single_file(path).text()
    data = parse_yaml(text, path)
    version = str(data.get("version", "")) if isinstance(data, dict) else ""
    if version.isdecimal() and int(version) > FORMAT_VERSION:  # before any key that is new to us
        raise NewerFormatError(version, FORMAT_VERSION, path)
    settings = validated(CorpusFile, data or {}, path, text)
    settings._name = path.stem
    return settings
