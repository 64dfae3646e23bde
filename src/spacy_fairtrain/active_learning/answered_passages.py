"""Making the answered passages of the pool into records of the corpus."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..config.corpus_file import CorpusFile
from ..corpus.ledger import Ledger
from ..corpus.records import Record
from ..labelling.answers import Offer
from ..labelling.entries import Design
from ..labelling.store import Store, design_of, drawn_passages
from ..schema import ANNOTATORS
from ..text.cutting import count_words
from .passage_lookup import find_documents, with_renamed_units
from .pool import Census, Pool, PoolText
from .test_units import with_units

_MUCH_CHANGED = 0.05
_NEARLY_ALL = 0.9


@dataclass
class DrawnPassages:
    records: list[Record]
    census: Census
    summary: dict[str, Any]
    """What conversion.json says of the pool."""


def place_answers(
    answers: Sequence[Record], store: Store, corpus: CorpusFile, ledger: Ledger
) -> DrawnPassages:
    """Give each answered passage its document's id, today's metadata, and its role."""
    offers, rounds = store.offers, store.rounds_that_count
    design = design_of(rounds, corpus)
    pool, census = Pool(corpus, design.run_characters if design else None), Census()
    passages = [each for one in rounds if one.design for each in one.passages]
    texts = find_documents(passages, pool.survey(census), pool)
    pool.require_a_decision(census)
    if design:
        live = {each.id for each in store.live_rounds}
        offered = drawn_passages([each for each in rounds if each.id in live], corpus)
        design = with_renamed_units(design, offered, texts, census)
        design = with_units(design, design.units, census)
    for (kind, action, reason), count in census.remarks.items():
        if kind in ("file", "encoding"):
            ledger.caution("", "pool", f"{count} {kind}(s) {action}", f"in the pool, {reason}")
    records, words = [], Counter[tuple[int, str]]()
    chosen_by, suggested_by = Counter[str](), list[str]()
    for record in answers:
        offer, text = offers[record.id], texts.get(record.id)
        if text is None:
            reason = "its document is no longer in the pool"
        else:
            reason = _reason_to_leave_out(offer, text, design, corpus)
        if text is None or reason:
            ledger.cautions.add(reason)
            ledger.leave_out_record(record, reason)
            continue
        facts = _how_drawn(offer, text, design, corpus)
        record.id, record.offset = text.record.id, offer.passage.start
        record.meta, record.user_data["drawn"] = dict(text.record.meta), facts
        if works := census.copies.works.get(text.key):
            record.user_data["works"] = sorted(works)
        if unbinned := text.record.user_data.get("unbinned"):
            record.user_data["unbinned"] = unbinned
        words[offer.round.number, facts["role"]] += count_words(record.text)
        records.append(record)
        if facts["role"] == "train":
            chosen_by["test" if offer.passage.role == "test" else offer.round.chosen_by] += 1
        if record.was_prompted:
            suggested_by += offer.round.suggested_by
    summary = {
        "documents": census.documents,
        "words": census.words,
        "units": len(census.units),
        "rounds": [
            {"round": number, "train": words[number, "train"], "test": words[number, "test"]}
            for number in sorted({number for number, _ in words})
        ],
        "annotators": len({name for record in records for name in record.user_data[ANNOTATORS]}),
        "with_suggestions": sum(record.was_prompted for record in records),
        "passages": len(records),
        "chosen_by": dict(chosen_by),
        "suggested_by": list(dict.fromkeys(suggested_by)),
        "on_page": bool(rounds[-1].by),
    }
    if design:
        _note_what_is_untested(records, design, census, ledger)
        summary["spare_test_units"] = _spare_test_units(records, design, census)
        roles = (design.units[key][0] for key in census.units if key in design.units)
        summary["test_units"] = sum(role == "test" for role in roles)
        summary["used_up"] = _roles_used_up(records, design, census)
    return DrawnPassages(records, census, summary)


def _is_for_testing(offer: Offer, corpus: CorpusFile) -> bool:
    design = offer.round.design
    return offer.passage.role == "test" and design is not None and design.fits(corpus)


def _reason_to_leave_out(
    offer: Offer, text: PoolText, design: Design | None, corpus: CorpusFile
) -> str:
    if _is_for_testing(offer, corpus):
        return ""
    role, _ = (design.units if design else {}).get(text.unit_at(offer.passage.start), ("", ""))
    return "its unit has since been set aside for testing" if role == "test" else ""


def _how_drawn(
    offer: Offer, text: PoolText, design: Design | None, corpus: CorpusFile
) -> dict[str, Any]:
    passage = offer.passage
    facts = {
        "round": offer.round.number,
        "role": "train",
        "unit": text.unit_at(passage.start),
        "run": text.run_at(passage.start),
        "document": passage.document_key,
    }
    if design and _is_for_testing(offer, corpus):
        _, stratum = design.units[text.unit_at(passage.start)]
        size = design.strata.get(stratum, len(passage.text))
        facts |= {"role": "test", "stratum": stratum, "stratum_size": size}
    return facts


def _note_what_is_untested(
    records: Sequence[Record], design: Design, census: Census, ledger: Ledger
) -> None:
    tested = {record.user_data["drawn"].get("stratum") for record in records}
    sizes = Counter[bool]()
    for key, unit in census.units.items():
        sizes[key in design.units and design.units[key][1] in tested] += unit.size
    if sizes[True] and (share := sizes[False] / sizes.total()) > _MUCH_CHANGED:
        reason = (
            f"{share:.0%} of the pool is new, or belongs to groups without an annotated test "
            "passage, so the scores do not speak for it. Annotate more test passages"
        )
        ledger.caution("", "pool", "", reason)


def _spare_test_units(
    records: Sequence[Record], design: Design, census: Census
) -> dict[str, dict[str, int]]:
    """Count for each group the units that are set aside, and have no annotated passage yet."""
    used = {record.user_data["drawn"]["unit"] for record in records}
    spare = {
        name: dict.fromkeys(sorted(filter(None, set(groups.values()))), 0)
        for name, groups in census.group_names.items()
    }
    for key, (role, _) in design.units.items():
        if role == "test" and key in census.units and key not in used:
            for name, group in census.groups_of(census.units[key].values).items():
                spare[name][group] = spare[name].get(group, 0) + 1
    return spare


def _roles_used_up(records: Sequence[Record], design: Design, census: Census) -> list[str]:
    """List "train" and "test", if their units have hardly a passage left."""
    left = {"train": 0.0, "test": 0.0}
    for key, unit in census.units.items():
        if key in design.units:
            left[design.units[key][0]] += _NEARLY_ALL * unit.characters
    for record in records:
        left[record.user_data["drawn"]["role"]] -= len(record.text)
    return [role for role, characters in left.items() if characters <= 0]
