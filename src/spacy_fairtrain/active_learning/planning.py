"""Putting one round together: its test passages, its training passages and their suggestions."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..config.corpus_file import CorpusFile
from ..errors import InputError
from ..fields.bins import MISSING
from ..fields.values import require_name
from ..labelling.entries import Design, Passage, Round, now_but_after, passage_id
from ..messages import Message
from ..predictors.pipeline import Pipeline
from . import messages as sentences
from .exclusions import Barred, Use
from .knowledge import Knowledge, survey
from .pool import Census, Pool
from .sampling import Candidate, draw, passages_for_testing
from .selection import first_words, passages_for_training
from .test_units import Group, Role, extended, focused
from .uncertainty import doubts


@dataclass(frozen=True, kw_only=True)
class Request:
    """What the next round is to be."""

    number: int
    labels: Sequence[str]
    words: int = 0
    passages: int = 0
    """About how many, in the place of `words`."""
    focus: str = ""
    """As for the step `suggest`."""
    seed: int = 0
    person: str = ""
    """Whose page it is for. A batch is for anybody."""


class Plan(NamedTuple):
    round: Round
    census: Census
    notes: list[Message]


class PoolUsedUpError(InputError):
    """No passage is left to offer."""


def plan_round(corpus: CorpusFile, known: Knowledge, request: Request) -> Plan:
    """Choose the passages of the next round."""
    today = survey(corpus, known)
    pool, census, earlier, offered = today.pool, today.census, today.design, today.offered
    first = earlier or _first_design(pool, request.seed)
    design = extended(first, census, today.roles, corpus.split.test, request.number)
    test_share, group = _read_focus(request.focus, corpus, census)
    strata = set(design.strata)
    if group:
        design, strata = focused(design, census, group)
    seen, words = known.seen(), request.words or request.passages * _passage_words(pool, census)
    barred = Barred.of(census, design, [*known.source_uses(corpus), *map(_use, offered)])
    drawn = draw(pool, census, design, seen, barred, words, request.person)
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
        raise PoolUsedUpError(*sentences.nothing_left(request.focus))
    passages = _interleaved(
        [_passage(each, "test", request.number) for each in test],
        [_passage(each, "train", request.number) for each in train],
        request.seed,
    )
    notes = _notes(known, earlier, design, census)
    if sum(candidate.words for candidate in test) < round(test_share * words):
        sentence = "The units that are set aside for testing have no more passages."
        notes.append(Message("test_units_used_up", sentence))
    new = Round(
        by=request.person,
        time=now_but_after(each.time for each in known.store.rounds),
        task=corpus.task,
        labels=list(request.labels),
        design=design,
        passages=passages,
        chosen_by=known.chooser,
        suggested_by=known.suggesters,
    )
    return Plan(new, census, notes)


def _passage_words(pool: Pool, census: Census) -> int:
    """Guess how many words a passage has."""
    words = max(1, census.words // census.documents)
    return words if pool.is_for_classes else min(words, pool.corpus.passage_characters // 7)


def _interleaved(test: Sequence[Passage], train: Sequence[Passage], seed: int) -> list[Passage]:
    """Mix the two evenly and keep each in its order, so that half a batch is a good batch."""
    rng = random.Random(seed)
    places = [
        ((position + rng.random()) / len(passages), passage)
        for passages in (test, train)
        for position, passage in enumerate(passages)
    ]
    return [passage for _, passage in sorted(places, key=lambda pair: pair[0])]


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


def _use(passage: Passage) -> Use:
    return passage.document_key, passage.unit, "test" if passage.role == "test" else "train"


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
    # A printed command has a question mark for each sign that a shell would take for its own.
    pattern = re.escape(value).replace(r"\?", r'[?"$`%!\\]')
    value = next((group for group in sorted(groups) if re.fullmatch(pattern, group)), value)
    return 1.0, (attribute, require_name(f"group in {attribute} called", value, sorted(groups)))


def _passage(candidate: Candidate, role: Role, number: int) -> Passage:
    return Passage(
        id=passage_id(number, role, candidate.document, candidate.start, candidate.text),
        role=role,
        text=candidate.text,
        document=candidate.document,
        document_key=candidate.document_key,
        start=candidate.start,
        unit=candidate.unit,
        before=candidate.surroundings[0],
        after=candidate.surroundings[1],
        fields=candidate.fields,
    )


def _notes(
    known: Knowledge, earlier: Design | None, design: Design, census: Census
) -> list[Message]:
    notes: list[Message] = []
    if earlier is None and any(each.design for each in known.store.live_rounds):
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
