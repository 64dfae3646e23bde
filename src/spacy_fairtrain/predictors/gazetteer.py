"""A gazetteer: a list of names, such as an index, as a predictor."""

import re
from collections.abc import Iterator, Sequence

from spacy.language import Language
from spacy.matcher import PhraseMatcher
from spacy.tokens import Span
from spacy.util import filter_spans

from ..config.corpus_file import CorpusFile
from ..corpus.records import Annotation, Record
from ..corpus.registers import read_register
from ..corpus.tables.rows import read_table
from ..errors import Faults, listing
from ..fields.values import find_any_name, find_name, tidy
from ..linking.register import kind_of
from ..storage.sources import SourceFile, single_file
from ..tasks import Task
from .base import Prediction
from .label_matching import by_name

_USUAL_LABELS = {"person": "PER", "place": "LOC", "org": "ORG"}
_NAME_COLUMNS = ("name", "names", "text", "entity", "term")
_LABEL_COLUMNS = ("label", "type", "category", "class")


def read_names(path: str, labels: Sequence[str], encoding: str | None = None) -> dict[str, str]:
    """Return the label of each name. With no `labels` given, the list may have any."""
    file = single_file(path, encoding)
    names: dict[str, str] = {}
    with Faults() as faults:
        for line, name, typed in _rows(file, labels):
            label = find_name(typed, labels or [*names.values(), typed]) if typed else None
            if not name:
                faults.add(file.error("The row has no name.", "Fill it in, or delete it.", line))
            elif label is None:
                problem = f"The label {typed!r} of {name!r} is not among {listing(labels)}."
                if not typed:
                    problem = f"{name!r} has no label."
                faults.add(file.error(problem, "Correct it, or delete the row.", line))
            else:
                names.setdefault(name, label)
    if not names:
        raise file.error("The list holds no name.")
    return names


def names_in_register(corpus: CorpusFile, labels: Sequence[str]) -> dict[str, str]:
    """Return the names of the register's entries, each with the user's label for its kind."""
    persons = corpus.person_labels
    label_of = {
        kind: by_name(usual, labels, persons)
        or next((label for label in labels if kind_of(label, persons) == kind), usual)
        for kind, usual in _USUAL_LABELS.items()
    }
    entries = read_register(corpus.register_files).values()
    named = [each for each in entries if each.name != each.id or not re.search(r"[\d_]", each.id)]
    names: dict[str, str] = {}
    for entry in named:
        for name in (entry.name, *entry.variants):
            names.setdefault(name, label_of[entry.kind])
    for entry in named:
        for surname in entry.surnames[:1]:
            names.setdefault(surname, label_of[entry.kind])
    return names


def _rows(file: SourceFile, labels: Sequence[str]) -> Iterator[tuple[int, str, str]]:
    """Yield the line, the name and the label of each row."""
    if file.suffix == ".txt" and len(labels) == 1:
        lines = enumerate(map(tidy, file.lines()), 1)
        yield from ((number, name, labels[0]) for number, name in lines if name)
        return
    table = read_table(file, (*_NAME_COLUMNS, *_LABEL_COLUMNS))
    name_column = find_any_name(_NAME_COLUMNS, table.columns)
    label_column = find_any_name(_LABEL_COLUMNS, table.columns)
    if name_column is None or (label_column is None and len(labels) != 1):
        raise file.error(
            f"The list needs the columns 'name' and 'label', and has {listing(table.columns)}.",
            "Put these two words in its first row.",
        )
    for line, row in table.rows:
        yield line, tidy(row[name_column]), tidy(row[label_column]) if label_column else labels[0]


class Gazetteer:
    """Marks the listed names in a text, as they are written or in capitals.

    A person's name takes in the initials before it, and any words beside it that the list has in
    persons' names. So "John Murray" is one name, even if the list has only "Murray" and "John".
    """

    def __init__(
        self, names: dict[str, str], nlp: Language, task: Task, person_labels: Sequence[str]
    ) -> None:
        self.nlp, self.task = nlp, task
        self.persons = {
            label for label in set(names.values()) if kind_of(label, person_labels) == "person"
        }
        forms = dict(names)
        for name, label in names.items():
            for form in _forms(name, of_person=label in self.persons):
                forms.setdefault(form, label)
        self.matcher = PhraseMatcher(nlp.vocab)
        self.name_words: set[str] = set()
        for form, label in forms.items():
            patterns = [nlp.tokenizer(form), nlp.tokenizer(form.upper())]
            self.matcher.add(label, patterns)
            if label in self.persons:
                words = [word.text for word in patterns[0] if word.is_title and len(word) > 1]
                self.name_words.update(words, map(str.upper, words))

    def predict(self, texts: Sequence[Record]) -> Iterator[Prediction]:
        for each in texts:
            doc = self.nlp.tokenizer(re.sub(r"\s", " ", each.text))  # a name may cross a line's end
            spans = filter_spans(map(self._whole_name, self.matcher(doc, as_spans=True)))
            yield Prediction([Annotation(s.label_, s.start_char, s.end_char) for s in spans])

    def _whole_name(self, span: Span) -> Span:
        if span.label_ not in self.persons:
            return span
        doc, start, end = span.doc, span.start, span.end
        while start and (
            doc[start - 1].text in self.name_words or _is_initial(doc[start - 1].text)
        ):
            start -= 1
        while end < len(doc) and doc[end].text in self.name_words:
            end += 1
        return Span(doc, start, end, span.label_)


def _is_initial(word: str) -> bool:
    return word.isupper() and bool(re.fullmatch(r"(\w\.)+", word))


def _forms(entry: str, *, of_person: bool) -> list[str]:
    """List how an index's entry stands in a text: "Marc, Franz (painter)" as Franz Marc or Marc."""
    name = tidy(re.sub(r"\(.*?\)|\[.*?\]", " ", entry))
    head, _, rest = (part.strip() for part in name.partition(","))
    forms = [name, head]
    if of_person and (rest := re.sub(r"(^|,)[^,]*\d.*", "", rest)):  # without the dates of a life
        forms.append(f"{rest} {head}")
    return [form for form in forms if len(form) > 1]
