"""`fairtrain link`: from any system's table of names to the entries of a register."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import get_args

from tqdm import tqdm

from ..corpus.ledger import Ledger
from ..corpus.links import LinkResolver
from ..corpus.registers import read_register
from ..display.console import bullets, table
from ..errors import InputError, listing, unknown
from ..fields.scales import is_no_value
from ..fields.values import require_name
from ..linking.accuracy import cross_validated
from ..linking.linker import Linker
from ..linking.mentions import NO_LINK, Document, Link
from ..linking.proposals import PREFIX, Proposals, propose
from ..linking.register import Entry, Kind, Register, kind_of
from ..schema import NIL
from ..storage.files import write_csv, write_text
from ..storage.outputs import shared_folder
from .name_tables import GUESS, NameTable

LINKS, PROPOSED = "links.csv", "proposed.csv"
_DOUBTFUL = 0.5


def link_table(
    names: NameTable, register_paths: Sequence[str], output: Path, labels: Mapping[str, str]
) -> str:
    """Write the links and the proposed entries, and return what to tell the user."""
    if (output / LINKS).exists() and (output / LINKS).samefile(names.path):
        raise InputError("The result would replace its own input.", "Choose another --output.")
    ledger, kinds = Ledger(), _given_kinds(names, labels)
    register: Register = read_register(register_paths, ledger)
    notes = [*names.remarks, *_register_notes(ledger)]
    known = _known_links(names, register)
    if not register:
        register = _register_of_links(names, known, kinds)
    positions = names.documents([_as_learnt(link, register) for link in known])
    documents = [document for _, document in positions]
    linker = Linker(register, kinds=kinds).fit(documents)
    links = [NO_LINK] * len(known)
    for numbers, document in tqdm(positions, "Linking", disable=None, delay=1, leave=False):
        for number, link in zip(numbers, linker.link(document), strict=True):
            links[number] = link
    unlisted = {
        number: (kind, names.cell(row, "text"))
        for number, row in enumerate(names.rows)
        if links[number].entity == NIL and not known[number]
        if (kind := linker.kind_of(names.cell(row, "label")))
    }
    proposals = propose(unlisted.values(), register)
    for number, name in unlisted.items():
        links[number] = links[number]._replace(entity=proposals.id_of(*name))
    notes += _notes(names, known, links, linker)
    notes += _accuracy(linker, documents, kinds) if register else []
    summary = f"{_counts(names, known, links, register)}\n\n{bullets(notes)}".rstrip()
    with shared_folder(output) as scratch:
        _write_links(scratch / LINKS, names, known, links, {**register, **proposals.entries})
        _write_proposed(scratch / PROPOSED, names, known, links, proposals)
        write_text(scratch / "links.txt", summary + "\n")
    proposed = f"The proposed entries ({len(proposals.entries):,}) are in {output / PROPOSED}"
    return f"{summary}\n\nThe links are in {output / LINKS}\n{proposed}"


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


def _known_links(names: NameTable, register: Register) -> list[str]:
    """Give each row's known link as a bare id or NIL, or nothing."""
    resolver, known = LinkResolver(register), []
    for row in names.rows:
        cell = "" if names.is_guessed(row) else names.cell(row, "entity")
        ids = resolver.resolve(cell, names.cell(row, "label")) if cell else []
        link = next((each for each in ids if each in register or each == NIL), None)
        known.append(link or ("" if is_no_value(cell) else next(iter(ids), cell)))
    return known


def _as_learnt(link: str, register: Register) -> str:
    return NIL if link.startswith(PREFIX) and link not in register else link


def _register_of_links(
    names: NameTable, known: Sequence[str], kinds: Mapping[str, Kind]
) -> Register:
    """Without a register, each id that people have filled in is an entry."""
    spellings = defaultdict[str, Counter[tuple[Kind, str]]](Counter)
    for row, link in zip(names.rows, known, strict=True):
        label, text = names.cell(row, "label"), names.cell(row, "text")
        if link not in ("", NIL) and text and (kind := kinds.get(label) or kind_of(label)):
            spellings[link][kind, text] += 1
    register = {}
    for link, own in sorted(spellings.items()):
        (kind, name), *others = sorted(own, key=lambda x: (-len(x[1].split()), -own[x], x))
        variants = tuple(text for _, text in others)
        register[link] = Entry(id=link, kind=kind, name=name, variants=variants)
    return register


def _counts(
    names: NameTable, known: Sequence[str], links: Sequence[Link], register: Register
) -> str:
    outcomes = ("known", "linked", f"linked, under {_DOUBTFUL}", "proposed", "left empty")
    counts = defaultdict[str, Counter[int]](Counter)
    for row, given, link in zip(names.rows, known, links, strict=True):
        is_linked = link.entity in register
        cases = (given, is_linked and link.score >= _DOUBTFUL, is_linked, link.entity, True)
        counts[names.cell(row, "label")][list(map(bool, cases)).index(True)] += 1
    labels = sorted(counts, key=lambda label: (-counts[label].total(), label))[:20]
    rows = [[x, *(f"{counts[x][case]:,}" for case in range(len(outcomes)))] for x in labels]
    return table(["label", *outcomes], rows)


def _notes(
    names: NameTable, known: Sequence[str], links: Sequence[Link], linker: Linker
) -> Iterator[str]:
    register = linker.register
    if strays := [
        x for x in known if _as_learnt(x, register) not in ("", NIL) and x not in register
    ]:
        yield (
            f"{len(strays):,} row(s) have an entity that is not in the register: "
            f"{listing(dict.fromkeys(strays), 8)}. They are kept, and nothing is learnt from them."
        )
    if guessed := sum(map(names.is_guessed, names.rows)):
        column = GUESS if GUESS in names.columns else "entity_score"
        yield (
            f"{guessed:,} row(s) had an earlier guess as their entity, and were linked anew. "
            f"To keep one that you have checked, empty its `{column}`."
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


def _accuracy(
    linker: Linker, documents: Sequence[Document], kinds: Mapping[str, Kind]
) -> Iterator[str]:
    if not (found := cross_validated(linker.register, documents, kinds)):
        yield (
            "How often the links are right is not known. To learn that, and to improve them, fill "
            "in `entity` for 50 rows or more, chosen at random from at least 10 documents."
        )
        return
    yield (
        f"With their documents held out, {found.accuracy:.1%} of the {found.links:,} known links "
        f"were found again (95% interval {found.low:.1%} to {found.high:.1%}, from "
        f"{found.documents:,} documents). Looking the same words up found {found.lookup:.1%}. "
        "This holds for the other rows only if the known ones are a random sample."
    )


def _write_links(
    path: Path,
    names: NameTable,
    known: Sequence[str],
    links: Sequence[Link],
    entries: Mapping[str, Entry],
) -> None:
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

    def cells(row: dict[str, str], given: str, link: Link) -> list[object]:
        name = entries[key].name if (key := given or link.entity) in entries else ""
        own: tuple[object, ...] = (
            link.entity,
            link.score if link.entity else "",
            name,
            link.entity,
        )
        if given:
            own = (row[columns["entity"]], 1, name, "")
        filled = row | dict(zip(keys, own, strict=True))
        return [filled[column] for column in titles]

    write_csv(path, list(titles.values()), map(cells, names.rows, known, links))


def _write_proposed(
    path: Path, names: NameTable, known: Sequence[str], links: Sequence[Link], proposals: Proposals
) -> None:
    places = defaultdict[str, list[str]](list)
    for row, given, link in zip(names.rows, known, links, strict=True):
        places[given or link.entity].append(names.cell(row, "document"))
    rows = (
        [x.id, x.kind, x.name, "; ".join(x.variants), len(places[x.id]), len(set(places[x.id]))]
        for x in proposals.entries.values()
    )
    write_csv(path, ["id", "kind", "name", "variants", "mentions", "documents"], rows)
