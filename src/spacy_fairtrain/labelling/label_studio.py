"""Reading the answers in an export of Label Studio."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from ..config.corpus_file import CorpusFile
from ..corpus.ledger import Ledger
from ..corpus.prepare.unfinished import finished_work
from ..corpus.readers import labelstudio
from ..corpus.readers.json_rows import json_rows
from ..corpus.readers.options import ReadOptions
from ..corpus.records import Annotation, Record
from ..errors import Faults
from ..storage.sources import SourceFile
from .answers import Offer
from .entries import Mark
from .handed_in import Row

Work = dict[str, Any]
"""What Label Studio calls an annotation."""


def read_export(file: SourceFile, offers: Mapping[str, Offer], corpus: CorpusFile) -> list[Row]:
    """Read an export, which holds the tasks of several rounds if they share a project."""
    task = corpus.task_kind
    options = ReadOptions(task=task, text="text", ledger=Ledger())
    records = iter(list(labelstudio.read(file, options)))
    by_text = {offer.passage.text: offer for offer in offers.values()}
    submitted: list[tuple[Record, Work, Offer]] = []
    rows = []
    with Faults() as faults:
        for _, item in labelstudio.full_tasks(json_rows(file)):
            works = item.get("annotations") or item.get("completions") or []
            done = [work for work in works if not work.get("was_cancelled")]
            own = [next(records) for _ in done or [None]]
            if not (offer := _offer_of(own[0], offers, by_text, faults)):
                continue
            submitted += [(record, work, offer) for record, work in zip(own, done, strict=False)]
            for work in (work for work in works if work.get("was_cancelled")):
                rows.append(_row(offer, work, [], skipped="it was skipped in Label Studio"))
    # A copy of the suggestions on which nobody has spent time is no answer.
    checked = [record for record, _, _ in submitted if not record.unchecked]
    if any(record.if_empty for record in checked):
        checked = finished_work(checked, corpus, Ledger())
    identities = set(map(id, checked))
    for record, work, offer in (each for each in submitted if id(each[0]) in identities):
        if task.has_classes and not record.labelled and record.meta.get("label"):
            record.annotations = [Annotation(record.meta["label"])]
        is_answered = task.is_answered(record.annotations, was_asked=True)
        row = _row(offer, work, record.annotations, "" if is_answered else "no label was chosen")
        row.suggested, row.is_curated = record.was_prompted, record.curated
        rows.append(row)
    return rows


def _offer_of(
    record: Record, offers: Mapping[str, Offer], by_text: Mapping[str, Offer], faults: Faults
) -> Offer | None:
    name = record.meta.get("passage")
    offer = offers.get(name) if name else by_text.get(record.text)
    if offer is None:
        remedy = "Is this the right export? Other annotations belong under `source`."
        faults.add(record.error("No round has offered this text.", remedy))
    elif record.text != offer.passage.text:
        remedy = "Import batch.json as it is, since spans count its characters."
        faults.add(record.error("The text is not the one that was offered.", remedy))
    return offer


def _row(offer: Offer, work: Work, annotations: list[Annotation], skipped: str) -> Row:
    # Every installation numbers its people and tasks from 1, so only these tell two apart.
    origin = _time(work.get("created_at")) or work.get("unique_id") or ""
    user = work.get("completed_by")
    email = user.get("email") if isinstance(user, dict) else user
    return Row(
        offer,
        [Mark.of(annotation) for annotation in annotations],
        annotator=email if isinstance(email, str) and "@" in email else "",
        account=str(user.get("id") if isinstance(user, dict) else user),
        origin=str(origin),
        time=_time(work.get("updated_at")),
        skipped=skipped,
    )


def _time(value: object) -> datetime | None:
    try:
        time = datetime.fromisoformat(str(value))
    except ValueError:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
