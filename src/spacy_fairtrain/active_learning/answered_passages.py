"""Making the answered passages of the pool into records of the corpus."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..config.corpus_file import CorpusFile
from ..corpus.ledger import Ledger
from ..corpus.records import Record
from ..labelling.answers import Offer, offers_of
from ..labelling.rounds import Design, Round, design_of, drawn_passages
from ..text.cutting import count_words
from .passage_lookup import find_documents, with_renamed_units
from .pool import Census, Pool, PoolText

_MUCH_CHANGED = 0.05


@dataclass
class DrawnPassages:
    records: list[Record]
    census: Census
    summary: dict[str, Any]
    """What conversion.json says of the pool."""


def place_answers(
    answers: Sequence[Record], rounds: Sequence[Round], corpus: CorpusFile, ledger: Ledger
) -> DrawnPassages:
    """Give each answered passage its document's id, today's metadata, and its role."""
    offers, design = offers_of(rounds), design_of(rounds, corpus)
    pool, census = Pool(corpus, design.run_characters if design else None), Census()
    passages = [offer.passage for offer in offers.values()]
    texts = find_documents(passages, pool.survey(census), pool)
    pool.require_a_decision(census)
    if design:
        design = with_renamed_units(design, drawn_passages(rounds, corpus), texts, census)
    for (kind, action, reason), count in census.remarks.items():
        if kind in ("file", "encoding"):
            ledger.caution("", "pool", f"{count} {kind}(s) {action}", f"in the pool, {reason}")
    records, words = [], Counter[tuple[int, str]]()
    for record in answers:
        offer, text = offers[record.id], texts.get(record.id)
        if text is None:
            reason = "its document is no longer in the pool"
        else:
            reason = _reason_to_leave_out(record, offer, text, design, corpus)
        if text is None or reason:
            ledger.cautions.add(reason)
            ledger.leave_out_record(record, reason)
            continue
        facts = _how_drawn(offer, text, design, corpus)
        record.id, record.offset = text.record.id, offer.passage.start
        record.meta, record.user_data = dict(text.record.meta), {"drawn": facts}
        if works := census.copies.works.get(text.key):
            record.user_data["works"] = sorted(works)
        if unbinned := text.record.user_data.get("unbinned"):
            record.user_data["unbinned"] = unbinned
        words[offer.round.number, facts["role"]] += count_words(record.text)
        records.append(record)
    _note_new_labels(rounds, ledger)
    summary = {
        "documents": census.documents,
        "words": census.words,
        "units": len(census.units),
        "rounds": [
            {"round": number, "train": words[number, "train"], "test": words[number, "test"]}
            for number in sorted({number for number, _ in words})
        ],
    }
    if design:
        _note_what_is_untested(records, design, census, ledger)
        summary["spare_test_units"] = _spare_test_units(records, design, census)
    return DrawnPassages(records, census, summary)


def _is_for_testing(offer: Offer, corpus: CorpusFile) -> bool:
    design = offer.round.manifest.design
    return offer.passage.role == "test" and design is not None and design.fits(corpus)


def _reason_to_leave_out(
    record: Record, offer: Offer, text: PoolText, design: Design | None, corpus: CorpusFile
) -> str:
    if _is_for_testing(offer, corpus):
        if record.was_prompted or record.unchecked:
            return "it is a test passage, but was shown with suggestions, which people accept"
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


def _note_new_labels(rounds: Sequence[Round], ledger: Ledger) -> None:
    answered = [each for each in rounds if each.manifest.design and each.answer_files()]
    for earlier in answered:
        if new := set(answered[-1].manifest.labels) - set(earlier.manifest.labels):
            reason = (
                f"round {earlier.number} did not offer {', '.join(sorted(new))}, so its passages "
                "count as having none, unless you have added them"
            )
            ledger.caution(str(earlier.folder), "label", ", ".join(sorted(new)), reason)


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
