"""From what `annotate` has stored to the files of entities, network, map and TEI."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from ..annotate.edits import remember_as_written
from ..annotate.exports import REMARK_COLUMNS, Document, documents_of, naming_of, write_tei
from ..annotate.run import Annotated
from ..annotate.shards import annotations_in
from ..annotate.tei import Remarks
from ..annotate.tei_naming import Naming
from ..config.corpus_file import CorpusFile
from ..config.network import within_of
from ..corpus.detection import detect_format
from ..corpus.further_names import further_names
from ..corpus.records import Annotation
from ..corpus.unannotated import Texts
from ..evaluation.connections import Within
from ..linking.register import Register
from ..storage.files import scratch_folder, write_csv
from .dates import DateFields, Dates
from .edges import Edge, Edges, refuse_crowds
from .entities import Entities, write_entities
from .graph_files import write_graph
from .makers import Maker, characters_read
from .places import write_places
from .tei_register import write_register

ENTITIES, TEI, TEI_REMARKS = "entities.csv", "tei", "export-tei.csv"
NEW_REGISTERS = {"proposed": "proposed.xml", "added": "added.xml"}
_ORIGINS = {
    "proposed": "Names in no register, grouped by their spelling. Nobody has checked the groups.",
    "added": "Entries that people made while they annotated.",
}
_MOST_EDGES_KEPT, _MOST_EVIDENCE_KEPT = 10_000, 10


@dataclass(frozen=True, kw_only=True)
class Built:
    """What the page and the terminal tell of a network."""

    entities: Entities
    within: Within
    passage_characters: int
    documents: int
    dates: Dates
    degrees: Counter[str]
    weights: Counter[int]
    """The number of edges that have each weight."""
    edges_outside: int
    """How many edges have a person who is in no register."""
    makers: Counter[Maker]
    """The weight of the other edges, by whose work it is."""
    share_read: float
    """How much of the text people annotated for persons."""
    heaviest: list[Edge]
    """The first edges, each with no more than its earliest evidence."""
    tei_remarks: Remarks | None
    """None if no text came from TEI."""

    @property
    def edges(self) -> int:
        return self.weights.total()


def build(
    texts: Texts,
    annotated: Annotated,
    corpus: CorpusFile,
    register: Register,
    added: Iterable[str],
    folder: Path,
) -> Built:
    """Write the files into an empty folder. `added` are the ids that people made on the page."""
    within = within_of(corpus)
    naming, fields = naming_of(texts, annotated, register), DateFields(corpus.network.date)

    stretches: list[Sequence[Sequence[Any]]] = []

    def all_names() -> Iterator[Annotation]:
        for stored in annotated.documents("Collecting the names"):
            fields.add(stored["meta"])
            stretches.append(stored.get("read", ()))
            yield from _with_further(annotations_in(stored))

    entities = Entities(all_names(), naming.kinds, register, added)
    dates = fields.choose()
    if within == "document":
        refuse_crowds(_persons_in_each(annotated, entities))
    naming = _write_new_registers(entities, naming, folder)
    proposed = {key for key, each in entities.by_id.items() if each.status == "proposed"}
    outside = {key for key, each in entities.by_id.items() if not each.is_in_register}
    of_persons = {label for label, kind in naming.kinds.items() if kind == "person"}
    count, read, characters, remarks = 0, 0, 0, Remarks()

    with (
        scratch_folder(folder / ".evidence") as scratch,
        closing(Edges(scratch / "evidence.sqlite", within, corpus.passage_characters)) as edges,
    ):
        stream = documents_of(texts, annotated, "Joining the names")
        for file, of_file in groupby(stream, lambda document: document[0]):
            is_tei, kept = detect_format(file) == "tei", list[Document]()
            for _, record, found in of_file:
                names = list(map(entities.linked, _with_further(found)))
                date = dates.date(record.meta)
                entities.count(names, date)
                edges.add(record, date, list(filter(entities.is_person, names)), proposed)
                own, size = characters_read(record.text, stretches[count], of_persons)
                count, read, characters = count + 1, read + own, characters + size
                if is_tei:
                    kept.append((file, record, names[: len(found)]))
            write_tei(kept, folder / TEI, texts.settings, naming, remarks)
        degrees = edges.finish()
        write_graph(folder, entities.mentioned("person"), edges, degrees)
        heaviest = [
            replace(edge, evidence=edge.evidence[:_MOST_EVIDENCE_KEPT])
            for edge in islice(edges, _MOST_EDGES_KEPT)
        ]
        weights, makers, edges_outside = Counter[int](), Counter[Maker](), 0
        for source, target, weight in edges.weights():
            weights[weight] += 1
            edges_outside += source in outside or target in outside
        for source, target, maker, weight in edges.makers():
            if source not in outside and target not in outside:
                makers[maker] += weight

    write_entities(folder / ENTITIES, entities.ranked())
    write_places(folder, entities.mentioned("place"))
    if has_tei := (folder / TEI).is_dir():
        remember_as_written(folder / TEI)
        write_csv(folder / TEI_REMARKS, REMARK_COLUMNS, remarks)
    return Built(
        entities=entities,
        within=within,
        passage_characters=corpus.passage_characters,
        documents=count,
        dates=dates,
        degrees=degrees,
        weights=weights,
        edges_outside=edges_outside,
        makers=makers,
        share_read=read / characters,
        heaviest=heaviest,
        tei_remarks=remarks if has_tei else None,
    )


def _with_further(names: list[Annotation]) -> list[Annotation]:
    return [*names, *(further for name in names for further in further_names(name))]


def _persons_in_each(annotated: Annotated, entities: Entities) -> Iterator[tuple[str, int]]:
    for stored in annotated.documents("Counting the persons"):
        names = map(entities.linked, _with_further(annotations_in(stored)))
        yield stored["id"], len({name.link for name in names if entities.is_person(name)})


def _write_new_registers(entities: Entities, naming: Naming, folder: Path) -> Naming:
    """List the entries that the edition lacks, and let the names in TEI point to them."""
    files: dict[str, str] = {}
    for status, name in NEW_REGISTERS.items():
        if entries := [each.entry for each in entities.by_id.values() if each.status == status]:
            write_register(folder / name, entries, f"{status.title()} entries", _ORIGINS[status])
            files |= {entry.id: f"../{name}" for entry in entries}
    return replace(naming, files=files)
