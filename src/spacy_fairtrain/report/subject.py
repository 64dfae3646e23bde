"""What the model does, in words: its task, its outcome with the unit, and its labels."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from ..display.formatting import number
from ..metrics import ALL
from ..tasks import Task

if TYPE_CHECKING:  # `fairtrain count` does not wait for spaCy
    from ..audit.result import Audit
    from ..config.corpus_file import CorpusFile

_MOST_LABELS = 12
_CROSSED = " × "
_WITH_UNIT = re.compile(r"(?P<name>.*?\S)\s*[(\[](?P<unit>[^()\[\]]+)[)\]]")
_YEAR = re.compile(r"(?i)(?<!per )(?<!a )(?<!each )\b(year|jahr|jaar|année|año|anno)\b")
_SAYS_NOTHING = re.compile(
    r"(?i)(gold|true|actual|correct|y)? ?(labels?|class(es)?|value|target|truth|true|folder|gold|y)"
)
_OF_A_NAME = re.compile(r"(?!the ).+ of the \w+ named")
_OPENS_A_PHRASE = re.compile(r"(?i)(the|an?|its|each|whether|how|which|what|who) ")
_PARTICIPLE = re.compile(r"(?i)born|died|written|sent|sold|paid|\w{2,}[^e\W]ed")
_PERSONS = ("per", "pers", "person")


@dataclass(frozen=True)
class Subject:
    """What a report is about. Whatever is not known is empty, and no phrase then claims it."""

    task: Task
    outcome: str = ""
    """What is predicted, without its unit: "the poet's year of birth", or a column's name."""
    unit: str = ""
    """What differences in a number are measured in: "years"."""
    is_year: bool = False
    labels: Mapping[str, str] = field(default_factory=dict)
    """Each label with its description, which may be empty."""
    attributes: Mapping[str, str] = field(default_factory=dict)
    """The plain names of those attributes whose own names could mislead."""

    @classmethod
    def of(
        cls,
        audit: Audit,
        corpus: CorpusFile | None = None,
        *,
        outcome: str = "",
        column: str = "",
        labels: Sequence[str] = (),
        descriptions: Mapping[str, str] | None = None,
    ) -> Subject:
        """Describe a model by its audit and, if there is one, its corpus file."""
        task = corpus.task_kind if corpus else audit.task_kind
        described = {
            label: " ".join((descriptions or {}).get(label, "").split())
            for label in (labels or _labels_scored(audit))
            if task.has_labels and not task.numeric
        }
        attributes = _plain_attributes(corpus) if corpus else {}
        return replace(cls.named(task, outcome, column), labels=described, attributes=attributes)

    @classmethod
    def named(cls, task: Task, outcome: str, column: str) -> Subject:
        """Name the outcome as given, or else by the column that holds it."""
        if not outcome and (task.has_classes or task.numeric):
            outcome = " ".join(column.replace("_", " ").split())
            outcome = "" if _SAYS_NOTHING.fullmatch(outcome) else outcome
            outcome = f"the value of “{outcome}”" if _PARTICIPLE.fullmatch(outcome) else outcome
        outcome, unit = outcome.strip(), ""
        if task.numeric and (match := _WITH_UNIT.fullmatch(outcome)):
            outcome, unit = match["name"], match["unit"].strip()
        is_year = task.numeric and bool(_YEAR.fullmatch(unit) if unit else _YEAR.search(outcome))
        return cls(task, outcome, "years" if is_year else unit, is_year)

    @property
    def the_outcome(self) -> str:
        """The outcome as a sentence has it."""
        needs_article = self.outcome and not _OPENS_A_PHRASE.match(self.outcome)
        return f"the {self.outcome}" if needs_article else self.outcome

    @property
    def noun(self) -> str:
        """The shortest word for one prediction: "year", "number", "class"."""
        if self.task.numeric:
            return "year" if self.is_year else "number"
        if not self.task.has_labels:
            return "answer" if self.task.is_trainable else "output"
        return "class" if self.task.has_classes and self.task.exclusive else "label"

    @property
    def axis(self) -> str:
        """The outcome as an axis or a column shows it: "price (pounds)"."""
        name = re.sub(r"(?i)^(the|an?) ", "", self.outcome) or self.noun
        return name if _YEAR.search(name) and self.is_year else self.with_unit(name)

    @property
    def does(self) -> str:
        """What the model does, as a predicate without the labels: "predicts the year from …"."""
        task = self.task
        text = "pair of texts" if task.pairs else "text"
        outcome = self.the_outcome
        if task.numeric:
            unit = f", in {self.unit}," if self.unit and not self.is_year else ""
            return f"predicts {outcome or 'a number'}{unit} from a {text}"
        if task.has_classes:
            if outcome:
                return f"predicts {outcome} from a {text}"
            return f"gives each {text} {'one class' if task.exclusive else 'any number of labels'}"
        if task.level == "span":
            nested = "" if task.exclusive else ", which may overlap"
            return f"finds and labels {outcome or 'spans of words'} in a text{nested}"
        if task.level == "token":
            return f"predicts {outcome} of each word" if outcome else "gives each word a tag"
        if task.level == "question":
            return "answers a question with words from a text"
        return f"writes {outcome or 'a text'} for each input"

    @property
    def sentence(self) -> str:
        """What the model does, with its labels, for a first screen."""
        return f"The model {self.does}. {self.labels_sentence()}".strip()

    def labels_sentence(self, *, described: bool = False) -> str:
        """Name the labels, or so many of them, and if asked what the codebook says of each."""
        if not self.labels:
            return ""
        names = [
            f"{label} ({text.rstrip('.')})" if described and text else label
            for label, text in list(self.labels.items())[:_MOST_LABELS]
        ]
        if len(self.labels) == 1:
            return f"The one {self.noun} is {names[0]}."
        plural = "classes" if self.noun == "class" else "labels"
        verb = "include" if len(self.labels) > _MOST_LABELS else "are"
        return f"The {len(self.labels):,} {plural} {verb} {in_words(names)}."

    def with_unit(self, title: str) -> str:
        """Add the unit to the title of an axis or column of errors: "mean error (years)"."""
        return f"{title} ({self.unit})" if self.unit else title

    def value(self, value: float | str) -> str:
        """Write a value of the outcome. A year is the one in which the moment lies."""
        value = float(value)
        if not math.isfinite(value):
            return number(value)
        if self.is_year:
            return str(math.floor(value))
        if value.is_integer():
            return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.0f}"
        return f"{value:.2g}" if abs(value) < 0.1 else number(value)

    def amount(self, difference: float) -> str:
        """Write an error or a difference with its unit: "12.3 years"."""
        return f"{number(difference)} {self.unit}".strip()

    def attribute(self, name: str) -> str:
        """Return an attribute's plain name, which can follow "by"."""
        parts = [name] if name in self.attributes else name.split(_CROSSED)
        plain = (f"the {part}" if _OF_A_NAME.fullmatch(part) else part for part in parts)
        return _CROSSED.join(map(self.attributes.get, parts, plain))


def in_words(parts: Sequence[str]) -> str:
    """Join the parts of a list as a sentence does, with semicolons if any has a comma."""
    if len(parts) < 2:
        return "".join(parts)
    if any(", " in part for part in parts):
        return f"{'; '.join(parts[:-1])}; and {parts[-1]}"
    return f"{', '.join(parts[:-1])} and {parts[-1]}"


def _labels_scored(audit: Audit) -> list[str]:
    """List the gold labels. A system may also give labels that are none."""
    rows = audit.overall[audit.overall["label"] != ALL]
    absent = rows[(rows["metric"] == "recall") & rows["value"].isna()]
    return [label for label in dict.fromkeys(rows["label"]) if label not in set(absent["label"])]


def _plain_attributes(corpus: CorpusFile) -> dict[str, str]:
    """Tell an attribute of whole texts from the like one of the spans in them."""
    names = {}
    for name, rule in corpus.mention_groups.items():
        persons = corpus.person_labels or _PERSONS
        is_person = rule.labels and {*map(str.lower, rule.labels)} <= {*map(str.lower, persons)}
        bare = re.sub(r"(?i)^(a|the) person['’]s ", "", name)
        if name in corpus.groups or bare != name:
            owner = "person named" if is_person or bare != name else "mention"
            audited = f"{name} of the mention" if name in corpus.groups else name
            names[audited] = f"the {bare} of the {owner}"
        if bare in corpus.groups:
            names[bare] = f"the {bare} recorded for the whole text"
    return names | corpus.group_titles
