"""Assigning a source's units to the sets, such that each stays where it was before."""

from collections import Counter
from collections.abc import Iterator, Sequence

from spacy.tokens import Doc

from ..config.corpus_file import SPLITS, CorpusFile
from ..errors import InputError, listing
from ..messages import Message
from ..schema import drawn
from .assignment import Stratum, assign, can_fill
from .blocks import Blocks
from .history import History
from .units import RUN

START_AFRESH = "start afresh by raising `split: {fresh_start: 1}` in the corpus file"


def earlier_sets(sources: Sequence[Doc], docs: Sequence[Doc], history: History) -> list[str | None]:
    """List the set that each Doc of the source must stay in, by the history or by the rounds."""
    earlier = history.earlier_sets(sources)
    if history.current.unit == RUN:
        _divide_runs(sources, earlier)
    tests_last = sorted(filter(drawn, docs), key=lambda doc: drawn(doc)["role"] == "test")
    roles = {doc.user_data["unit"]: drawn(doc)["role"] for doc in tests_last}
    return [
        name or roles.get(doc.user_data["unit"]) for doc, name in zip(sources, earlier, strict=True)
    ]


def _divide_runs(docs: Sequence[Doc], earlier: Sequence[str | None]) -> None:
    """Divide each run whose passages were in several sets, as runs grow with the corpus."""
    sets: dict[str, set[str]] = {}
    for doc, name in zip(docs, earlier, strict=True):
        sets.setdefault(doc.user_data["unit"], set()).update(filter(None, [name]))
    for doc, name in zip(docs, earlier, strict=True):
        if len(sets[doc.user_data["unit"]]) > 1:
            doc.user_data["unit"] += f" ({name or 'new'})"


def assign_sets(
    blocks: Blocks,
    strata: Sequence[Counter[Stratum]],
    earlier: Sequence[str | None],
    corpus: CorpusFile,
    seed: int,
) -> list[str]:
    """Return each Doc's set. A block that was in several goes to the one held out most."""
    fixed: dict[int, int] = {}
    for block, name in zip(blocks.numbers, earlier, strict=True):
        if name:
            fixed[block] = max(fixed.get(block, 0), SPLITS.index(name))
    count = len(set(blocks.numbers))
    if not can_fill(len(SPLITS), count, fixed):  # the corpus has lost a whole set
        fixed = {block: part for block, part in fixed.items() if SPLITS[part] == "test"}
    if count >= len(SPLITS) and not can_fill(len(SPLITS), count, fixed):
        raise InputError(
            "Nearly every unit is, or shares a text with, one that was in the test set before.",
            f"Add others, or {START_AFRESH}.",
        )
    seed = corpus.split.seed_for(seed)
    return [
        SPLITS[n] for n in assign(blocks.numbers, strata, corpus.split.shares, seed, fixed=fixed)
    ]


def note_on_moves(
    docs: Sequence[Doc], earlier: Sequence[str | None], names: Sequence[str]
) -> Iterator[Message]:
    """Say how many units were new, and how many could not stay where they were."""
    places = list(zip((doc.user_data["unit"] for doc in docs), earlier, names, strict=True))
    known = {unit for unit, before, _ in places if before}
    new = {unit for unit, _, _ in places} - known
    moved = {unit for unit, before, now in places if before and before != now}
    if known and new:
        sentence = (
            f"{len(known - moved):,} earlier unit(s) stay in their sets, and {len(new):,} new "
            "one(s) were added."
        )
        yield Message("earlier_units_stay", sentence)
    if moved:
        sentence = (
            f"{len(moved)} unit(s) changed set, because they now share a text or a name "
            f"with a held-out one, or a set was empty: {listing(sorted(moved), 5)}. None left the "
            "test set."
        )
        yield Message("units_moved", sentence)
