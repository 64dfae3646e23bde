"""What the page knows of the register: its entries, a search of them, and a linker.

Reading and learning happen in a thread, so that no register is too large for the page to open.
"""

import threading
import time
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from ..config.corpus_file import CorpusFile
from ..corpus.decisions import CANNOT_TELL, AnyLinked, Decisions, Excerpt
from ..corpus.registers import read_register, register_files
from ..errors import InputError
from ..labelling.answers import Answers
from ..labelling.changed_entries import Change, changed_entries, description
from ..labelling.entries import Mark, Passage
from ..labelling.labels import todays_names
from ..labelling.store import Store
from ..linking.linker import Linker
from ..linking.mentions import Document, Link, Mention
from ..linking.names import parse
from ..linking.register import Entry, Kind, kind_of
from ..schema import NIL
from .known_links import SURE_ENOUGH, documents_to_learn_from, mentions_in, training_answers
from .search import Index, search
from .workspace import Drafts, SourceLinks, Workspace

View = dict[str, Any]

_RANKED, _LISTED = 9, 40
_WITHOUT_ENTRY = {NIL: "not in the register", CANNOT_TELL: "cannot tell"}
_LONGEST_WAIT, _UNNOTICED = 3, 0.25
"""Seconds: for the register to be read, and for the linker to learn from the last answer."""


class Linking:
    def __init__(self, workspace: Workspace, store: Store) -> None:
        self.workspace, self.store = workspace, store
        self.problem = ""
        self._listed: Index | None = None
        self._linker: Linker | None = None
        self._spare: Linker | None = None
        """The one that learns while the other answers."""
        self._documents: list[Document] = []
        self._decided = -1
        self._files: object = None
        self._learnt: object = None
        self._worker: threading.Thread | None = None
        self._changes: tuple[object, list[Change]] = None, []
        self._seconds = 0.0
        self._is_read = threading.Event()

    def refresh(self, corpus: CorpusFile, labels: Sequence[str]) -> None:
        self.corpus, self._today = corpus, todays_names(corpus)
        self._labels = [] if corpus.task_kind.has_classes else list(labels)
        self.catch_up()

    def catch_up(self) -> None:
        """Take in new decisions, and begin to learn from whatever is new."""
        if self._decided != len(self.store.decisions):
            self._decided = len(self.store.decisions)
            self.decisions = Decisions(self.store.decisions, self.corpus)
            self._made = Index(self.decisions.entries(held_back=True).values())
            self._made_at: dict[str, datetime] = {
                entry.id: line.time
                for line in reversed(self.decisions.lines)
                for entry in line.entries
            }
        if not self.is_on or (self._worker and self._worker.is_alive()):
            return
        files = self._state_of_files()
        state = (files, len(self.store.ids), self.workspace.changed_at(SourceLinks), self._labels)
        if state != self._learnt:
            self._learnt = state
            arguments = files, training_answers(self.store, self.corpus), self.decisions
            self._worker = threading.Thread(target=self._learn, args=arguments, daemon=True)
            self._worker.start()

    def _state_of_files(self) -> object:
        try:
            files = [file for path in self.corpus.register_files for file in register_files(path)]
            # Sorting a file, or swapping two ids, leaves its size as it was.
            paths = map(Path, [*self.corpus.register_files, *(file.name for file in files)])
            times = [path.stat().st_mtime_ns for path in paths if path.is_file()]
            return [(file.name, file.size) for file in files], times
        except (InputError, OSError) as error:  # reading it says so on the page
            return str(error)

    def _learn(self, files: object, answered: Sequence[Answers], decisions: Decisions) -> None:
        corpus, linker = self.corpus, self._spare
        if files != self._files:
            self._files = files
            try:
                self._listed = Index(read_register(corpus.register_files).values())
                self.problem = ""
            except (InputError, OSError) as error:
                self.problem = str(error)
            self._is_read.set()
        if self._listed is None:
            return
        started, register = time.monotonic(), self._listed.entries | decisions.entries()
        labels = tuple(corpus.person_labels)
        if not linker or (linker.register, linker.person_labels) != (register, labels):
            linker = Linker(register, labels)
        documents = documents_to_learn_from(answered, decisions, corpus, self.workspace)
        linker.fit(documents, always=decisions.always)
        linker.link(Document("", tuple(Mention("x", x) for x in self._labels)))  # builds indexes
        self._linker, self._spare = linker, self._linker
        self._documents = documents
        self._seconds = time.monotonic() - started

    def wait(self) -> None:
        """Give the thread a moment, if that may be enough."""
        self.catch_up()
        if self._worker and self._seconds < _UNNOTICED:
            self._worker.join(_UNNOTICED if self._is_read.is_set() else _LONGEST_WAIT)

    @property
    def kinds(self) -> dict[str, Kind]:
        """What the labels stand for, by their names or as the linker has learnt."""
        by_name = partial(kind_of, person_labels=self.corpus.person_labels)
        kind = self._linker.kind_of if self._linker else by_name
        return {label: own for label in self._labels if (own := kind(label))}

    @property
    def is_on(self) -> bool:
        return bool(self._labels and (self.corpus.register_files or self._made.entries))

    @property
    def expected(self) -> list[str]:
        """The labels whose names are to be linked: those of a kind that the register has."""
        kinds = self._made.kinds | (self._listed.kinds if self._listed else set())
        is_unread = self.is_on and not self._listed and not self.problem
        return [label for label, kind in self.kinds.items() if kind in kinds or is_unread]

    def entry(self, link: str) -> Entry | None:
        listed = self._listed.entries.get(link) if self._listed else None
        return listed or self._made.entries.get(link)

    def name_of(self, link: str) -> str:
        entry = self.entry(link := self.decisions.resolved(link))
        return entry.name if entry else _WITHOUT_ENTRY.get(link, link)

    def signed(self, linked: AnyLinked) -> AnyLinked:
        """Note beside a link who has its id in the register's files today."""
        entry = self._listed.entries.get(linked.link) if self._listed else None
        return linked.model_copy(update={"linked_as": description(entry) if entry else ""})

    @property
    def changes(self) -> list[Change]:
        """The ids that people have linked, and that have since left their entries."""
        listed = self._listed
        if listed and self._changes[0] != (state := (listed, len(self.store.ids))):
            drafts = self.workspace.read(Drafts).by_passage.values()
            drafted = [self.decisions.moved(x) for each in drafts for x in each.annotations]
            found = changed_entries(self.store, self.decisions, listed.entries, drafted)
            self._changes = state, found
        return self._changes[1]

    def excerpt_at(self, passage: Passage, start: int, end: int) -> Excerpt | None:
        """Find a name of a passage among those that were linked in the list of names."""
        place = passage.document_key, passage.start + start, passage.start + end
        excerpt = self.decisions.outside_the_tests(place)
        return excerpt if excerpt and excerpt.link != CANNOT_TELL else None

    def excerpts_in(self, passage: Passage) -> list[Mark]:
        spans = (
            (start - passage.start, end - passage.start)
            for key, start, end in self.decisions.excerpts
            if key == passage.document_key
        )
        return [
            Mark(label=excerpt.label, start=start, end=end, link=excerpt.link)
            for start, end in spans
            if start >= 0 and end <= len(passage.text)
            if (excerpt := self.excerpt_at(passage, start, end))
        ]

    def contradicting(self, passage: Passage, marks: Iterable[Mark]) -> list[tuple[Mark, Excerpt]]:
        """Pair the marks with the excerpts that have another link for the same words."""
        return [
            (mark, excerpt)
            for mark in marks
            if mark.link not in ("", CANNOT_TELL)
            if (excerpt := self.excerpt_at(passage, mark.start, mark.end))
            if excerpt.link != self.decisions.resolved(mark.link)
        ]

    def described(self, links: Iterable[str]) -> dict[str, View]:
        return {link: describe(entry) for link in links if (entry := self.entry(link))}

    def open_names(self, answers: Answers, expected: Sequence[str]) -> list[Mark]:
        """List the names with no link, or that were in no register before a like entry was made."""
        links, text = answers.links, answers.offer.passage.text
        return [
            mark
            for answer in answers.given[:1]
            for mark in answer.annotations
            if (label := self._today(mark.label) or "") in expected
            for link in [links.get(mark.key)]
            if not link
            or (
                link == NIL and self._has_a_later_entry(text[mark.start : mark.end], label, answers)
            )
        ]

    def _has_a_later_entry(self, name: str, label: str, answers: Answers) -> bool:
        if not self._made.entries:
            return False
        kind, answered = self.kinds[label], answers.history[-1].time
        words = 2 * sum(len(word) > 1 for word in set(parse(name, kind == "person").words))
        alike = self._made.sharing_words(name, kind).items()
        return any(shared >= words and self._made_at[each] > answered for each, shared in alike)

    def _ranked(self, passage: Passage, marks: Sequence[Mark]) -> list[list[Link]]:
        if not self._linker:
            return [[] for _ in marks]
        own, end = mentions_in(passage, marks), passage.start + len(passage.text)
        earlier = (
            x for each in self._documents if each.id == passage.document for x in each.mentions
        )
        others = [each for each in earlier if not passage.start <= each.start < end]
        mentions = sorted([*own, *others], key=lambda each: each.start)
        ranked = self._linker.candidates(
            Document(passage.document, tuple(mentions), passage.fields)
        )
        by_mention = dict(zip(mentions, ranked, strict=True))
        return [by_mention[each] for each in own]

    def suggestions(self, passage: Passage, marks: Sequence[Mark]) -> list[str]:
        """Give each unlinked mark the entry of which the linker is sure enough, or ""."""
        return [
            ranked[0].entity
            if ranked
            and not mark.link
            and ranked[0].score >= SURE_ENOUGH
            and ranked[0].entity != NIL
            else ""
            for mark, ranked in zip(marks, self._ranked(passage, marks), strict=True)
        ]

    def candidates(
        self, passage: Passage, marks: Sequence[Mark], place: int, query: str, *, may_rank: bool
    ) -> View:
        """List the entries for one of a passage's marks."""
        mark = marks[place]
        ranked = self._ranked(passage, marks)[place] if may_rank and not query else []
        name = passage.text[mark.start : mark.end]
        return self.found(name, mark.label, query, ranked) | {"is_ranked": bool(ranked)}

    def found(self, name: str, label: str, query: str, ranked: Sequence[Link] = ()) -> View:
        """Search the register. Without a query, the ranked entries come before the name's."""
        if label not in self.kinds:
            raise InputError(f"The label {label[:40]!r} names no person, place or organisation.")
        if self.corpus.register_files and not self._listed:
            raise InputError(self.problem or "The register is still being read. Try again shortly.")
        indexes = [each for each in (self._listed, self._made) if each]
        entries, total = search(indexes, name, self.kinds[label], query, _LISTED)
        rows = {
            entry.id: describe(entry) | {"score": link.score}
            for link in (() if query.strip() else ranked[:_RANKED])
            if (entry := self.entry(self.decisions.resolved(link.entity)))
        }
        rows |= {entry.id: describe(entry) for entry in entries if entry.id not in rows}
        return {"rows": list(rows.values()), "more": total - len(entries)}

    def links_given(self, label: str, text: str, but: Iterable[Excerpt]) -> set[str]:
        """Return all that people have linked some words to, outside the test set."""
        excerpts = (each.as_mention() for each in self.decisions.excerpts.values())
        mentions = chain(excerpts, *(each.mentions for each in self._documents))
        replaced = {(x.start, x.before, x.after) for x in but}
        return {
            x.link
            for x in mentions
            if (x.label, x.text.split()) == (label, text.split())
            if (x.start, x.before, x.after) not in replaced
        }

    def require_known(self, link: str) -> None:
        if link not in (NIL, CANNOT_TELL) and not self.entry(link):
            raise InputError(f"The register has no entry {link[:40]!r}.")


def describe(entry: Entry) -> View:
    """Give what tells an entry from its namesakes."""
    life = "–".join("" if year is None else str(year) for year in (entry.birth, entry.death))
    place = "" if entry.latitude is None else f"{entry.latitude:.2f}, {entry.longitude or 0:.2f}"
    return {
        "id": entry.id,
        "kind": entry.kind,
        "name": entry.name,
        "life": "" if life == "–" else life,
        "facts": [*filter(None, [*entry.fields.values(), place])][:4],
        "variants": entry.variants[:6],
        "note": entry.note[:400],
    }
