"""What a project knows so far, and how that stands to today's pool."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from spacy.tokens import Doc

from ..config.corpus_file import CorpusFile
from ..corpus.records import Record
from ..labelling.entries import Design, Passage
from ..labelling.store import Store, design_of, drawn_passages
from ..predictors.base import Predictor
from ..predictors.pipeline import Pipeline
from ..predictors.start import StartingModel
from ..predictors.suggestions import worth_suggesting
from ..schema import is_from_source, meta_of
from ..splitting.units import by_document, document_key, lasting_key, unit_value
from ..tasks.annotations import Annotation
from .exclusions import Use
from .passage_lookup import find_documents, with_renamed_units
from .pool import Census, Pool, PoolText, SourceText
from .sampling import Seen
from .test_units import Role
from .uncertainty import gives_probabilities


@dataclass(kw_only=True)
class Knowledge:
    """What a project has so far."""

    store: Store
    sets: dict[str, list[Doc]] = field(default_factory=dict)
    """The split, where there is a source."""
    label_counts: dict[str, int] = field(default_factory=dict)
    predictor: Predictor | None = None
    """What chooses the passages: the latest model, or before there is one a gazetteer."""
    start: StartingModel | None = None
    """What suggests until there is a model. It is too slow to read all candidates."""

    @property
    def chooser(self) -> str:
        """What ranks the training passages, as a round records it."""
        if isinstance(self.predictor, Pipeline):
            return "model" if gives_probabilities(self.predictor) else ""
        return "list" if self.predictor else "variety"

    @property
    def suggesters(self) -> list[str]:
        if self.start:
            return [member.source for member in self.start.members]
        if isinstance(self.predictor, Pipeline):
            return ["the model trained so far"]
        return ["a list of names"] if self.predictor else []

    def source_documents(self, name: str) -> dict[str, list[Doc]]:
        return by_document(filter(is_from_source, self.sets[name]))

    def source_uses(self, corpus: CorpusFile) -> Iterator[Use]:
        for name in self.sets:
            for document, docs in self.source_documents(name).items():
                key, value = document_key(docs), unit_value(meta_of(docs[0]), corpus.unit)
                yield key, lasting_key(value, document, key), "test" if name == "test" else "train"

    def source_texts(self, corpus: CorpusFile) -> Iterator[SourceText]:
        for name in self.sets:
            for docs in self.source_documents(name).values():
                value = unit_value(meta_of(docs[0]), corpus.unit)
                yield SourceText(document_key(docs), "".join(doc.text for doc in docs), value)

    def seen(self) -> Seen:
        offered = [passage for each in self.store.live_rounds for passage in each.passages]
        annotated = [docs for name in self.sets for docs in self.source_documents(name).values()]
        return Seen(offered, annotated)

    def suggestions(self, passages: Sequence[Passage]) -> dict[str, list[Annotation]]:
        """Predict the training passages, by their ids. A test passage gets no suggestion."""
        chosen = [passage for passage in passages if passage.role == "train"]
        suggester = self.start or self.predictor
        if not suggester or not chosen:
            return {}
        predictions = suggester.predict([Record("", each.text, "") for each in chosen])
        return {
            passage.id: worth_suggesting(prediction.annotations)
            for passage, prediction in zip(chosen, predictions, strict=True)
        }


class Survey(NamedTuple):
    pool: Pool
    census: Census
    design: Design | None
    """That of the earlier rounds, under the units' present names."""
    offered: list[Passage]
    """What was drawn under that design, with today's documents and units."""
    roles: dict[str, Role]
    """Those that the source has settled."""


def survey(corpus: CorpusFile, known: Knowledge) -> Survey:
    """Count the pool, and find in it the source's texts and the earlier rounds' passages."""
    live = known.store.live_rounds
    offered = drawn_passages(live, corpus)
    design = design_of(known.store.rounds, corpus) if offered else None
    pool, census = Pool(corpus, design.run_characters if design else None), Census()
    of_source = list(known.source_uses(corpus))
    by_text = {key: role for key, _, role in of_source}
    roles = {unit: role for _, unit, role in of_source}

    def texts() -> Iterator[PoolText]:
        for text in pool.survey(census, known.source_texts(corpus)):
            if text.key in by_text:
                roles.setdefault(text.unit_at(0), by_text[text.key])
            yield text

    documents = find_documents(offered, texts(), pool)
    pool.require_a_decision(census)
    by_name = {census.same_units.get(unit): role for _, unit, role in of_source}
    for unit, name in census.same_units.items():
        if name in by_name:
            roles.setdefault(unit, by_name[name])
    if design:
        design = with_renamed_units(design, offered, documents, census)
        offered = [_as_of_today(passage, documents.get(passage.id)) for passage in offered]
    roles = {key: role for key, role in roles.items() if key in census.units}
    return Survey(pool, census, design, offered, roles)


def _as_of_today(passage: Passage, document: PoolText | None) -> Passage:
    if document is None:
        return passage
    today = {"document_key": document.key, "unit": document.unit_at(passage.start)}
    return passage.model_copy(update=today)
