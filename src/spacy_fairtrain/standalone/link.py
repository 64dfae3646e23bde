"""`fairtrain link`: from any system's table of names to the entries of a register."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import get_args

from tqdm import tqdm

from ..corpus.ledger import Ledger
from ..corpus.registers import read_register, register_files
from ..display.console import bullets, table
from ..errors import InputError, listing, unknown
from ..fields.values import require_name
from ..linking.accuracy import cross_validated
from ..linking.linker import Linker
from ..linking.mentions import NO_LINK, Document, Link
from ..linking.own_ids import OwnIdsLinker, entries_of
from ..linking.proposals import PREFIX, propose
from ..linking.register import Entry, Kind, Register, kind_of
from ..schema import NIL
from ..storage.files import write_csv, write_text
from ..storage.outputs import shared_folder
from .link_cells import UNDECIDED, LinkCells
from .name_tables import GUESS, NameTable

LINKS, PROPOSED = "links.csv", "proposed.csv"
_DOUBTFUL = 0.5
_WORTH_A_FIGURE = 0.05
"""The share of the rows for which a second cross-validation is run."""


def link_table(
    names: NameTable, register_paths: Sequence[str], output: Path, labels: Mapping[str, str]
) -> str:
    """Write the links and the proposed entries, and return what to tell the user."""
    _refuse_to_replace_input(names, register_paths, output)
    ledger, kinds = Ledger(), _given_kinds(names, labels)
    listed = read_register(register_paths, ledger)
    cells = LinkCells(names, listed, kinds)
    known = cells.known
    positions = names.documents([_as_learnt(link, listed) for link in known])
    documents = [document for _, document in positions]
    linker = (Linker(listed, kinds=kinds) if listed else OwnIdsLinker(kinds)).fit(documents)
    register = linker.register
    links = [NO_LINK] * len(known)
    for numbers, document in tqdm(positions, "Linking", disable=None, delay=1, leave=False):
        for number, link in zip(numbers, linker.link(document), strict=True):
            links[number] = link
    proposed = _propose(names, known, links, linker)
    notes = [*names.remarks, *_register_notes(ledger), *cells.notes()]
    notes += _notes(names, known, links, linker)
    if register:
        notes += _accuracy(linker, documents)
    summary = f"{_counts(names, known, links, register)}\n\n{bullets(notes)}".rstrip()
    with shared_folder(output) as scratch:
        _write_links(scratch / LINKS, cells, links, {**register, **proposed})
        _write_proposed(scratch / PROPOSED, names, known, links, proposed)
        write_text(scratch / "links.txt", summary + "\n")
    where = f"The proposed entries ({len(proposed):,}) are in {output / PROPOSED}"
    return f"{summary}\n\nThe links are in {output / LINKS}\n{where}"


def _refuse_to_replace_input(names: NameTable, register_paths: Sequence[str], output: Path) -> None:
    read = [names.path, *(file.name for path in register_paths for file in register_files(path))]
    written = [path for name in (LINKS, PROPOSED) if (path := output / name).exists()]
    for path in map(Path, read):
        if path.exists() and any(map(path.samefile, written)):
            raise InputError(
                "The result would replace its own input.", "Choose another --output.", file=path
            )


def _propose(
    names: NameTable, known: Sequence[str], links: list[Link], linker: Linker | OwnIdsLinker
) -> dict[str, Entry]:
    """Give the NIL links the ids of proposed entries. Those that people have kept stay listed."""
    unlisted = {
        number: (kind, names.cell(row, "text"))
        for number, row in enumerate(names.rows)
        if links[number].entity == NIL and known[number] != NIL
        if (kind := linker.kind_of(names.cell(row, "label")))
    }
    # A row that is kept still counts, so that the group of its spelling keeps its id.
    proposals = propose(unlisted.values(), linker.register)
    kept = defaultdict[str, Counter[str]](Counter)
    for number, name in unlisted.items():
        if known[number]:
            kept[proposals.id_of(*name)][known[number]] += 1
    for number, name in unlisted.items():
        group = proposals.id_of(*name)
        group = next(iter(kept[group])) if len(kept[group]) == 1 else group
        links[number] = links[number]._replace(entity=known[number] or group)
    entries = entries_of((links[number].entity, *name) for number, name in unlisted.items())
    sizes = Counter(links[number].entity for number in unlisted)
    return {id: entries[id] for id in sorted(entries, key=lambda id: -sizes[id])}


def _given_kinds(names: NameTable, labels: Mapping[str, str]) -> dict[str, Kind]:
    present = {names.cell(row, "label") for row in names.rows}
    kinds: dict[str, Kind] = {kind: kind for kind in get_args(Kind)}
    for kind in set(labels.values()) - kinds.keys():
        raise unknown("kind", kind, kinds)
    return {require_name("label", x, sorted(present)): kinds[kind] for x, kind in labels.items()}


def _register_notes(ledger: Ledger) -> Iterator[str]:
    items = defaultdict[str, list[str]](list)
    for entry in ledger.entries:
        items[entry.reason].append(entry.item)
    for reason, own in items.items():
        yield f"In the register, {listing(own, 3, str)}: {reason}."


def _as_learnt(link: str, register: Register) -> str:
    """Without a register, a proposed id that people have kept is an id like their own."""
    if link == UNDECIDED:
        return ""
    return NIL if register and link.startswith(PREFIX) and link not in register else link


def _counts(
    names: NameTable, known: Sequence[str], links: Sequence[Link], register: Register
) -> str:
    outcomes = ("known", "linked", f"linked, under {_DOUBTFUL}", "proposed", "left empty")
    counts = defaultdict[str, Counter[int]](Counter)
    for row, given, link in zip(names.rows, known, links, strict=True):
        is_linked = link.entity in register
        if given == UNDECIDED:
            given, link, is_linked = "", NO_LINK, False
        cases = (given, is_linked and link.score >= _DOUBTFUL, is_linked, link.entity, True)
        counts[names.cell(row, "label")][list(map(bool, cases)).index(True)] += 1
    labels = sorted(counts, key=lambda label: (-counts[label].total(), label))[:20]
    rows = [[x, *(f"{counts[x][case]:,}" for case in range(len(outcomes)))] for x in labels]
    return table(["label", *outcomes], rows)


def _notes(
    names: NameTable, known: Sequence[str], links: Sequence[Link], linker: Linker | OwnIdsLinker
) -> Iterator[str]:
    register = linker.register
    if strays := [
        x for x in known if _as_learnt(x, register) not in ("", NIL) and x not in register
    ]:
        yield (
            f"{len(strays):,} row(s) have an entity that is not in the register: "
            f"{listing(dict.fromkeys(strays), 8)}. They are kept, and nothing is learnt from them."
        )
    if blank := sum(not names.cell(row, "text") for row in names.rows):
        yield f"{blank:,} row(s) have no text."
    labels = sorted({names.cell(row, "label") for row in names.rows if names.cell(row, "text")})
    if odd := [label for label in labels if not linker.kind_of(label)]:
        yield (
            f"The label(s) {listing(odd)} name no person, place or organisation as far as can be "
            f'told, and were not linked. If one does, add: --kind "{odd[0]}=person"'
        )
    for label in labels:
        if (kind := linker.kind_of(label)) and not kind_of(label):
            yield f"The label {label!r} was linked to entries of the kind {kind}."
    if any(link.entity.startswith(PREFIX) and link.entity not in register for link in links):
        yield (
            f"An entity that begins with {PREFIX} is in no register. It groups like spellings, and "
            "its score is the probability that the register lacks the name."
        )


def _accuracy(linker: Linker | OwnIdsLinker, documents: Sequence[Document]) -> Iterator[str]:
    """Say how often the links are right. It fits `linker` anew."""
    register, rows = linker.register, Counter[bool]()
    for document in documents:
        is_apart = not any(x.link in register or x.link == NIL for x in document.mentions)
        rows[is_apart] += sum(
            not x.link and bool(linker.kind_of(x.label)) for x in document.mentions
        )
    figures = {}
    if rows[False] > _WORTH_A_FIGURE * rows.total():
        figures[False] = cross_validated(linker, documents, register, by_document=False)
    if rows[True] > _WORTH_A_FIGURE * rows.total() or not figures.get(False):
        figures[True] = cross_validated(linker, documents, register, by_document=True)
    if not any(figures.values()):
        yield (
            "How often the links are right is not known. To learn that, and to improve them, fill "
            "in `entity` for 50 rows or more, chosen at random from at least 10 documents."
        )
        return
    for is_apart, found in figures.items():
        if found:
            how = "with their documents held out" if is_apart else "hidden a fifth at a time"
            whose = "documents with no known link" if is_apart else "documents with a known link"
            yield (
                f"For the {rows[is_apart]:,} row(s) in {whose}: {how}, "
                f"{found.accuracy:.1%} of {found.links:,} known links were found again (95% "
                f"interval {found.low:.1%} to {found.high:.1%}, from {found.documents:,} "
                f"documents). Looking the same words up found {found.lookup:.1%}."
            )
    if isinstance(linker, OwnIdsLinker):
        yield "Where no other known row had its id, a name counts as found if it was given none."
    yield (
        "That holds only if the known rows were chosen at random, and not for a low score or a "
        "wrong guess, and if a person has checked each."
    )


def _write_links(
    path: Path, cells: LinkCells, links: Sequence[Link], entries: Mapping[str, Entry]
) -> None:
    names = cells.names
    titles, columns = dict(names.titles), dict(names.columns)
    if GUESS not in columns:  # these are another system's, and stay under another name
        for name in columns.keys() & {"score", "entity_score", "entity_name"}:
            title = f"input_{name}"
            while title in titles:
                title += "_"
            titles[columns.pop(name)] = title
    added = ("entity", "score", "entity_name", GUESS)
    keys = [columns.get(name, f" {name}") for name in added]
    titles |= dict(zip(keys, added, strict=True))

    def written(row: dict[str, str], given: str, link: Link) -> list[object]:
        name = entries[key].name if (key := given or link.entity) in entries else ""
        own: tuple[object, ...]
        if given:
            own = (cells.as_known(row, given), "" if given == UNDECIDED else 1, name, "")
        else:
            id = cells.as_written(row, link.entity)
            own = (id, link.score if id else "", name, id)
        filled = row | dict(zip(keys, own, strict=True))
        return [filled[column] for column in titles]

    write_csv(path, list(titles.values()), map(written, names.rows, cells.known, links))


def _write_proposed(
    path: Path, names: NameTable, known: Sequence[str], links: Sequence[Link], proposed: Register
) -> None:
    places = defaultdict[str, list[str]](list)
    for row, given, link in zip(names.rows, known, links, strict=True):
        places[given or link.entity].append(names.cell(row, "document"))
    rows = (
        [x.id, x.kind, x.name, "; ".join(x.variants), len(places[x.id]), len(set(places[x.id]))]
        for x in proposed.values()
    )
    write_csv(path, ["id", "kind", "name", "variants", "mentions", "documents"], rows)
