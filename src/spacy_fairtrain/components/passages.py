"""A first and a last component, between which a pipeline sees a long text as its passages."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..errors import InputError, unknown
from ..spacy_internals import TRANSFORMER_OUTPUT
from ..tasks import get_task
from ..text.books import MOST_PASSAGES
from .long_texts import PassageReading, Reading, TextReading

DIVIDER = "fairtrain_divider"
JOINER = "fairtrain_joiner"
_WHOLE = "fairtrain_whole"
_PARATEXT = ("keep", "leave_out")


@dataclass
class _Whole:
    """A text that waits for its passages, each of which carries this in its user data."""

    doc: Doc
    reading: Reading
    count: int
    done: list[Doc] = field(default_factory=list)


def divided(nlp: Language, reading: Reading, docs: Iterable[Doc]) -> Iterator[Doc]:
    """Yield the passages of each Doc, which may be the Doc itself."""
    for doc in docs:
        parts = reading.divide(nlp, doc)
        whole = _Whole(doc, reading, len(parts))
        for part in parts:
            part.user_data[_WHOLE] = whole
        yield from parts


def joined(parts: Iterable[Doc]) -> Iterator[Doc]:
    """Yield each Doc that was divided, once it has the results of all its passages."""
    for part in parts:
        whole = part.user_data.pop(_WHOLE, None)
        if whole is None:
            yield part
            continue
        if part is not whole.doc:
            drop_hidden_states(part)
        whole.done.append(part)
        if len(whole.done) == whole.count:
            whole.reading.join(whole.doc, whole.done)
            yield whole.doc


def drop_hidden_states(doc: Doc) -> None:
    """Let go of an encoder's hidden states, which are many times the size of the Doc."""
    doc.tensor = doc.tensor[:0].copy()
    doc.user_data.pop(TRANSFORMER_OUTPUT, None)


@Language.factory(
    DIVIDER,
    default_config={
        "task": "ner",
        "passage_characters": 800,
        "most_passages": MOST_PASSAGES,
        "mask_names": False,
        "pairs": False,
        "paratext": "keep",
        "pool": True,
    },
)
def make_divider(
    nlp: Language,
    name: str,
    task: str,
    passage_characters: int,
    most_passages: int,
    mask_names: bool,
    pairs: bool,
    paratext: str,
    pool: bool,
) -> "Divider":
    if paratext not in _PARATEXT:
        raise unknown("value of `paratext`", paratext, _PARATEXT)
    if min(passage_characters, most_passages) < 1:
        raise InputError("`passage_characters` and `most_passages` must be above 0.")
    nlp.max_length = sys.maxsize  # spaCy's limit guards the memory of models that read texts whole
    reading: Reading = PassageReading(passage_characters)
    if get_task(task).has_classes or get_task(task).numeric:
        reading = TextReading(
            task=task,
            most_passages=most_passages,
            mask_names=mask_names,
            pairs=pairs,
            paratext=paratext,
            pool=pool,
        )
    return Divider(nlp, name, reading)


@Language.factory(JOINER)
def make_joiner(nlp: Language, name: str) -> "Joiner":
    return Joiner()


class Divider:
    """Hands the components after it a text's passages in the text's place."""

    def __init__(self, nlp: Language, name: str, reading: Reading) -> None:
        self.nlp, self.name, self._reading = nlp, name, reading

    @property
    def reading(self) -> Reading:
        """The settings, with the margin that training measured and left in the meta."""
        measured = TextReading.of(self.nlp.meta)
        if measured and isinstance(self._reading, TextReading):
            return replace(self._reading, margin=measured.margin)
        return self._reading

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 0) -> Iterator[Doc]:
        self._up_to_the_joiner()
        return divided(self.nlp, self.reading, stream)

    def __call__(self, doc: Doc) -> Doc:
        """Return the last passage, since a call can pass on one Doc only. The rest go first."""
        *earlier, last = self.pipe([doc])
        if earlier:
            others = set(self.nlp.pipe_names) - set(self._up_to_the_joiner())
            list(self.nlp.pipe(earlier, disable=others))
        return last

    def _up_to_the_joiner(self) -> list[str]:
        """Name the components that see the passages."""
        names = self.nlp.pipe_names
        later = names[names.index(self.name) + 1 :] if self.name in names else []
        for position, name in enumerate(later):
            if isinstance(self.nlp.get_pipe(name), Joiner):
                return later[: position + 1]
        raise InputError(
            f"The component {self.name!r} needs a {JOINER} after it.",
            "Add or enable one, or disable both.",
        )


class Joiner:
    """Puts the passages' results on the Doc that the divider took."""

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 0) -> Iterator[Doc]:
        return joined(stream)

    def __call__(self, doc: Doc) -> Doc:
        return next(joined([doc]))


def divider_config(reading: TextReading) -> dict[str, Any]:
    """Return the settings of a divider that reads whole texts in this way."""
    return {key: value for key, value in reading.to_meta().items() if key != "margin"}


def reading_of(nlp: Language) -> Reading | None:
    """Return how a pipeline reads. An earlier release's model says so in its meta alone."""
    dividers = (pipe.reading for _, pipe in nlp.pipeline if isinstance(pipe, Divider))
    return next(dividers, None) or TextReading.of(nlp.meta)


def passage_pipes(nlp: Language) -> list[str]:
    """Name a pipeline's divider and joiner."""
    return [name for name, pipe in nlp.components if isinstance(pipe, Divider | Joiner)]
