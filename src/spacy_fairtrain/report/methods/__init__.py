"""The methods for a paper. Each sentence tells one event that a step recorded."""

from ..facts import Facts
from . import annotation, corpus, held_out, model, scoring, statistics
from .events import Events, Sentence
from .references import cited_in

_SECTIONS = (corpus, annotation, held_out, model, scoring, statistics)


def sentences(facts: Facts) -> list[Sentence]:
    events = Events(facts)
    return [sentence for each in _SECTIONS for sentence in each.section.sentences(events)]


def methods(facts: Facts) -> str:
    """Describe the task, the data, the model and the statistics."""
    return " ".join(sentence.text for sentence in sentences(facts))


def references(facts: Facts) -> list[str]:
    """List the works that the methods cite."""
    return cited_in(methods(facts))
