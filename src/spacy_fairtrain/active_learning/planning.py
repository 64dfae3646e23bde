"""Putting one round together: its test passages, its training passages and their suggestions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from spacy.tokens import Doc

from ..config.corpus_file import CorpusFile
from ..corpus.records import Record
from ..errors import InputError
from ..fields.bins import MISSING
from ..fields.values import require_name
from ..labelling.batch import Item, interleaved, passage_id
from ..labelling.rounds import Design, Passage, Round, design_of, drawn_passages
from ..messages import Message
from ..predictors.base import Predictor
from ..predictors.pipeline import Pipeline
from ..schema import is_from_source, meta_of
from ..splitting.units import by_document, document_key, lasting_key, unit_value
from ..tasks.annotations import Annotation
from . import messages as sentences
from .exclusions import Barred, Use
from .passage_lookup import find_documents, with_renamed_units
from .pool import Census, Pool, PoolText, SourceText
from .sampling import Candidate, Seen, draw, passages_for_testing
from .selection import first_words, passages_for_training
from .test_units import Group, Role, extended, focused
from .uncertainty import doubts


@dataclass(kw_only=True)
class Knowledge:
    """What a project has so far."""

    rounds: Sequence[Round]
    sets: dict[str, list[Doc]] = field(default_factory=dict)
    """The split, where there is a source."""
    label_counts: dict[str, int] = field(default_factory=dict)
    predictor: Predictor | None = None
    """What suggests: the latest model, or before there is one a gazetteer."""

    def source_documents(self, name: str) -> dict[str, list[Doc]]:
        return by_document(filter(is_from_source, self.sets[name]))


@dataclass
class Plan:
    items: list[Item]
    design: Design
    census: Census
    notes: list[Message]


def plan_round(
    corpus: CorpusFile, known: Knowledge, folder: Path, *, words: int, focus: str, seed: int
) -> Plan:
    """Choose the passages of the next round. `focus` is as for the step `suggest`."""
    earlier = design_of(known.rounds, corpus)
    pool = Pool(corpus, earlier.run_characters if earlier else None)
    offered = drawn_passages(known.rounds, corpus)
    census, roles, documents = _survey(pool, known, offered)
    pool.require_a_decision(census)
    if earlier:
        earlier = with_renamed_units(earlier, offered, documents, census)
        offered = [_as_of_today(passage, documents.get(passage.id)) for passage in offered]
    design = extended(
        earlier or _first_design(pool, seed), census, roles, corpus.split.test, int(folder.name)
    )
    test_share, group = _read_focus(focus, corpus, census)
    strata = set(design.strata)
    if group:
        design, strata = focused(design, census, group)
    seen = _seen(known)
    barred = Barred.of(census, design, [*_source_uses(known, corpus), *map(_use, offered)])
    drawn = draw(pool, census, design, seen, barred, words)
    near = corpus.split.seeks_near_copies
    tested = [passage for passage in offered if passage.role == "test"]
    in_order = passages_for_testing(drawn.test, design, tested, strata)
    test = first_words(in_order, round(test_share * words), seen.texts, with_near_copies=near)
    train: list[Candidate] = []
    if test_share < 1:
        left = words - sum(candidate.words for candidate in test)
        candidates = [candidate for stratum in drawn.train.values() for candidate in stratum]
        ranked = rank(candidates, corpus, known, left)
        earlier_texts = [*seen.texts, *(candidate.text for candidate in test)]
        train = first_words(ranked, max(1, left), earlier_texts, with_near_copies=near)
    if not test and not train:
        raise InputError(*sentences.nothing_left(focus))
    items = interleaved(
        [Item(_passage(each, "test", folder), None) for each in test],
        [
            Item(_passage(each, "train", folder), suggestions)
            for each, suggestions in zip(train, _suggestions(train, known), strict=True)
        ],
        seed,
    )
    notes = _notes(known, earlier, design, census)
    if sum(candidate.words for candidate in test) < round(test_share * words):
        sentence = "The units that are set aside for testing have no more passages."
        notes.append(Message("test_units_used_up", sentence))
    return Plan(items, design, census, notes)


def _first_design(pool: Pool, seed: int) -> Design:
    split = pool.corpus.split
    return Design(
        unit=pool.corpus.unit,
        fresh_start=split.fresh_start,
        salt=split.seed_for(seed),
        run_characters=pool.run_characters,
    )


def rank(
    candidates: Sequence[Candidate], corpus: CorpusFile, known: Knowledge, words: int
) -> Iterator[Candidate]:
    """Order candidates by the model's doubt or, before there is a model, by their listed names."""
    texts, counts = [candidate.text for candidate in candidates], known.label_counts
    unsure = doubts(known.predictor, texts) if known.predictor else [[] for _ in texts]
    if not isinstance(known.predictor, Pipeline):
        counts = Counter(doubt.label for of_passage in unsure for doubt in of_passage)
    return passages_for_training(candidates, unsure, counts, corpus.task_kind, words)


def _survey(
    pool: Pool, known: Knowledge, offered: Sequence[Passage]
) -> tuple[Census, dict[str, Role], dict[str, PoolText]]:
    """Count the pool. Find the roles that the source has settled, and the passages' documents."""
    of_source = list(_source_uses(known, pool.corpus))
    by_text = {key: role for key, _, role in of_source}
    roles = {unit: role for _, unit, role in of_source}
    census = Census()

    def texts() -> Iterator[PoolText]:
        for text in pool.survey(census, _source_texts(known, pool.corpus)):
            if text.key in by_text:
                roles.setdefault(text.unit_at(0), by_text[text.key])
            yield text

    documents = find_documents(offered, texts(), pool)
    by_name = {census.same_units.get(unit): role for _, unit, role in of_source}
    for unit, name in census.same_units.items():
        if name in by_name:
            roles.setdefault(unit, by_name[name])
    return census, {key: role for key, role in roles.items() if key in census.units}, documents


def _source_texts(known: Knowledge, corpus: CorpusFile) -> Iterator[SourceText]:
    for name in known.sets:
        for docs in known.source_documents(name).values():
            value = unit_value(meta_of(docs[0]), corpus.unit)
            yield SourceText(document_key(docs), "".join(doc.text for doc in docs), value)


def _source_uses(known: Knowledge, corpus: CorpusFile) -> Iterator[Use]:
    for name in known.sets:
        for document, docs in known.source_documents(name).items():
            key, value = document_key(docs), unit_value(meta_of(docs[0]), corpus.unit)
            yield key, lasting_key(value, document, key), "test" if name == "test" else "train"


def _use(passage: Passage) -> Use:
    return passage.document_key, passage.unit, "test" if passage.role == "test" else "train"


def _as_of_today(passage: Passage, document: PoolText | None) -> Passage:
    if document is None:
        return passage
    today = {"document_key": document.key, "unit": document.unit_at(passage.start)}
    return passage.model_copy(update=today)


def _seen(known: Knowledge) -> Seen:
    offered = [passage for each in known.rounds for passage in each.manifest.passages]
    annotated = [docs for name in known.sets for docs in known.source_documents(name).values()]
    return Seen(offered, annotated)


def _read_focus(focus: str, corpus: CorpusFile, census: Census) -> tuple[float, Group | None]:
    """Return the share of the words that is for testing, and the one group to draw them from."""
    shares = {"": corpus.rounds.test_share, "training": 0.0, "train": 0.0, "test": 1.0}
    if focus.strip().lower() in shares:
        return shares[focus.strip().lower()], None
    name, equals, value = (part.strip() for part in focus.partition("="))
    if not equals:
        raise InputError(
            f"`focus` cannot be {focus!r}.", "Give training, test, or a group, as in gender=female."
        )
    attribute = require_name("group attribute", name, corpus.groups)
    groups = {group or MISSING for group in census.group_names[attribute].values()}
    return 1.0, (attribute, require_name(f"group in {attribute} called", value, sorted(groups)))


def _passage(candidate: Candidate, role: Role, folder: Path) -> Passage:
    return Passage(
        id=passage_id(folder, candidate.document, candidate.start, candidate.text),
        role=role,
        text=candidate.text,
        document=candidate.document,
        document_key=candidate.document_key,
        start=candidate.start,
        unit=candidate.unit,
    )


def _suggestions(chosen: Sequence[Candidate], known: Knowledge) -> list[list[Annotation]]:
    if not known.predictor:
        return [[] for _ in chosen]
    texts = [Record("", candidate.text, "") for candidate in chosen]
    return [each.annotations for each in known.predictor.predict(texts)]


def _notes(
    known: Knowledge, earlier: Design | None, design: Design, census: Census
) -> list[Message]:
    notes: list[Message] = []
    if earlier is None and any(each.manifest.design for each in known.rounds):
        sentence = (
            "WARNING: the `unit` or `fresh_start` has changed, so other units are now set aside, "
            "and the test set begins anew. Earlier passages train the model, unless they lie in "
            "those units."
        )
        notes.append(Message("design_begun_afresh", sentence, "warning"))
    roles = Counter(design.units[key][0] for key in census.units)
    if earlier is None or not census.units.keys() <= earlier.units.keys():
        sentence = (
            f"{roles['test']:,} of the pool's {roles.total():,} units are set aside for testing, "
            "and will stay so."
        )
        notes.append(Message("units_set_aside", sentence))
        if census.copies.units:
            sentence = (
                f"{len(census.copies.works):,} text(s) have a copy, a reprint or an excerpt "
                "elsewhere. Each serves for testing or for training, and never for both."
            )
            notes.append(Message("copies_in_the_pool", sentence))
    return notes
